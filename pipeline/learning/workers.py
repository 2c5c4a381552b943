"""The public name of the `workers` that training and evaluation take."""

from pipeline.processes.workers import Workers, local_workers

__all__ = ["Workers", "local_workers"]
