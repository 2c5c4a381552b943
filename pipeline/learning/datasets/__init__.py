"""Labelled clips, from a folder of label folders, a label file, or a zip of either."""

from pipeline.learning.datasets.dataset import Dataset, LabelledClip, SkippedClip, check_spelling
from pipeline.learning.datasets.opening import open_dataset

__all__ = ["Dataset", "LabelledClip", "SkippedClip", "check_spelling", "open_dataset"]
