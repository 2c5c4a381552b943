"""The documented name of a Dask cluster's workers."""

from pipeline.processes.cluster import cluster_workers

__all__ = ["cluster_workers"]
