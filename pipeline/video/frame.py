"""What every kind of video input hands to the rest of the pipeline."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from pydantic import Field

from pipeline.arrays import Pixels
from pipeline.parameters import Parameters
from pipeline.results import VideoInfo


class FrameParameters(Parameters):
    rate_hz: float = Field(default=12.5, ge=0.1, le=1000)
    """Frames are taken at this rate at most. A slower video gives each of its frames once."""
    max_short_side_px: int = Field(default=720, ge=16, le=8192)
    """A larger picture is halved until its shorter side fits."""
    colour: bool = False


@dataclass(frozen=True, slots=True)
class Frame:
    """One sampled picture: upright, with square pixels, and of the same size as every other frame of its source."""

    time_s: float
    """The picture's own time since the first one. Strictly increasing."""
    grey: Pixels
    """Luma, shape (row, column), C-contiguous and writable. Never changed afterwards, so stages may keep it."""
    colour: Pixels | None
    """BGR, shape (row, column, 3), when the parameters ask for it."""
    displayed_per_px: float
    """Multiplies a length in this frame into displayed pixels."""


class Source(Protocol):
    """A clip or a batch of frames. Cheap to make and to pickle: nothing is opened until `frames` is iterated."""

    def frames(self, parameters: FrameParameters) -> Iterator[Frame]:
        """Decode lazily, in constant memory. Raises an `InputError` where the input is unusable."""

    @property
    def info(self) -> VideoInfo:
        """Known once `frames` is exhausted."""
