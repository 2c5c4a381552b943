"""Video that has not been decoded. Only `open` imports a decoder, which a server's front process must not."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from pipeline.arrays import Pixels
from pipeline.errors import EmptyInputError, MixedFrameSizesError, UnreadableFrameError
from pipeline.video.encoded import EncodedImage
from pipeline.video.limits import Limits

if TYPE_CHECKING:
    from pipeline.video.frame import Source

_MICROSECONDS_PER_S = 1_000_000


@dataclass(frozen=True, slots=True)
class EncodedClip:
    name: str
    data: Path | bytes
    threads: int = 1
    fps: float | None = None
    """Overrides the file's own timing."""

    def open(self, limits: Limits) -> "Source":
        from pipeline.video.clip import Clip

        return Clip(self.data, name=self.name, fps=self.fps, limits=limits, threads=self.threads)

    def stated_duration_s(self) -> float | None:
        """What the header says, which is good enough for a progress bar."""
        from pipeline.video.container import open_bytes, open_container

        with open_bytes(self.data, self.name) as file, open_container(file, self.name) as container:
            return None if self.fps else max(container.duration or 0, 0) / _MICROSECONDS_PER_S or None


@dataclass(frozen=True, slots=True)
class EncodedFrames:
    images: Sequence[EncodedImage]
    fps: float

    def open(self, limits: Limits) -> "Source":
        from pipeline.video.batch import FrameBatch

        return FrameBatch(self.images, fps=self.fps, limits=limits)

    def stated_duration_s(self) -> float | None:
        return len(self.images) / self.fps if self.fps > 0 else None


EncodedVideo = EncodedClip | EncodedFrames


@dataclass(frozen=True, slots=True)
class RgbFrames:
    """Arrays from a Python caller, which are checked as they are iterated."""

    pictures: Iterable[ArrayLike]
    fps: float

    def open(self, limits: Limits) -> "Source":
        from pipeline.video.arrays import FrameArrays

        return FrameArrays(self, fps=self.fps, limits=limits)

    def __iter__(self) -> Iterator[Pixels]:
        first = None
        for number, picture in enumerate(self.pictures, 1):
            rgb = np.asarray(picture)
            if rgb.dtype != np.uint8 or rgb.shape[2:] != (3,) or not rgb.size:
                raise UnreadableFrameError(
                    f"Frame {number} is {rgb.dtype} of shape {rgb.shape}. Give a sequence of frames, each of them "
                    "RGB from 0 to 255, as uint8 of shape (height, width, 3)."
                )
            if rgb.shape != (first := first or rgb.shape):
                raise MixedFrameSizesError(
                    f"Frame {number} has the shape {rgb.shape}, but the first has {first}. Give frames of one size."
                )
            yield rgb
        if first is None:
            raise EmptyInputError("There are no frames. If they come from a generator, it may have been used up.")
