"""Video that is still encoded. The front process makes these; only `open` imports a decoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pipeline.video.encoded import EncodedImage
from pipeline.video.limits import Limits

if TYPE_CHECKING:
    from pipeline.video.frame import Source


@dataclass(frozen=True, slots=True)
class ClipFootage:
    name: str
    data: Path | bytes
    threads: int = 1

    def open(self, limits: Limits) -> "Source":
        from pipeline.video.clip import Clip

        return Clip(self.data, name=self.name, limits=limits, threads=self.threads)


@dataclass(frozen=True, slots=True)
class BatchFootage:
    images: Sequence[EncodedImage]
    fps: float

    def open(self, limits: Limits) -> "Source":
        from pipeline.video.batch import FrameBatch

        return FrameBatch(self.images, fps=self.fps, limits=limits)


Footage = ClipFootage | BatchFootage
