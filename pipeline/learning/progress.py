"""How long work reports on itself."""

from collections.abc import Callable
from typing import Literal

Stage = Literal["reading", "extracting", "fitting", "judging"]

ProgressCallback = Callable[[Stage, int, int], None]
"""Called with the stage, the steps done and the steps in all, on the caller's thread. Raising from it cancels."""


def no_progress(stage: Stage, done: int, total: int) -> None:
    """The default."""
