"""Work in other processes.

`child` is such a process from the inside, and `worker` from the outside. `workers` spreads a batch of tasks over
several of them, and `cluster` over other machines. `cores` keeps each to one core.
"""
