"""A verdict, with a picture of what the method saw."""

from pipeline.explanation.explaining import explain

__all__ = ["explain"]
