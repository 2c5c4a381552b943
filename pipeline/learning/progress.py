"""How long work reports on itself."""

from collections.abc import Callable
from typing import Literal

TrainingPhase = Literal["reading", "extracting", "fitting", "judging", "watching"]

ProgressCallback = Callable[[TrainingPhase, int, int], None]
"""Called with the phase, the steps done and the steps in all, on the caller's thread. Raising from it cancels."""


def no_progress(phase: TrainingPhase, done: int, total: int) -> None:
    """The default."""
