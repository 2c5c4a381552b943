"""Measuring a model as it is used: on untrimmed video, by the events that its timeline finds, misses and invents."""
