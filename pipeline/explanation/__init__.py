"""A verdict, with a picture of what the method saw."""

from pipeline.explanation.explaining import Explanation, explain

__all__ = ["Explanation", "explain"]
