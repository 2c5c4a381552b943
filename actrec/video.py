"""Video that is still encoded. The front process makes these; only their methods import a decoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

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

    def open(self, limits: Limits) -> "Source":
        from pipeline.video.clip import Clip

        return Clip(self.data, name=self.name, limits=limits, threads=self.threads)

    def stated_duration_s(self) -> float | None:
        """What the header says, which is good enough for a progress bar."""
        from pipeline.video.container import open_bytes, open_container

        with open_bytes(self.data, self.name) as file, open_container(file, self.name) as container:
            return max(container.duration or 0, 0) / _MICROSECONDS_PER_S or None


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
