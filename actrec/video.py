"""The forms in which callers give video. Only `open` imports a decoder, which a server's front process must not."""

import io
import math
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike

from actrec.errors import ConflictingInputsError
from pipeline.arrays import Pixels
from pipeline.errors import EmptyInputError, InputError, InvalidFpsError, MixedFrameSizesError, UnreadableFrameError
from pipeline.store.durable import storage_errors
from pipeline.video.encoded import EncodedImage
from pipeline.video.limits import Limits

if TYPE_CHECKING:
    from pipeline.video.frame import Source

Video = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | Iterable[ArrayLike]
"""A video file's path, its content or the open file; or RGB frames, which need `fps`."""

_MICROSECONDS_PER_S = 1_000_000
_UNNAMED = "The video"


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


@contextmanager
def accept_video(video: Video, fps: float | None) -> Iterator[EncodedClip | RgbFrames]:
    """What the caller gave, in one of two forms. It can be read until the block ends."""
    if not isinstance(video, str | os.PathLike | bytes | bytearray | memoryview) and not hasattr(video, "read"):
        if not isinstance(video, Iterable):
            raise InputError(f"{video!r:.60} is not video. Give a path, bytes, an open file, or RGB frames with fps.")
        if fps is None or not 0 < fps < math.inf:
            raise InvalidFpsError(f"fps is {fps}. Give the frames' rate as a positive number, such as 25.")
        yield RgbFrames(video, float(fps))
    elif fps is not None:
        raise ConflictingInputsError("A video file has its own frame rate. Give fps only with frames.")
    elif isinstance(video, str | os.PathLike):
        yield EncodedClip(Path(video).name or str(video), Path(video))
    elif isinstance(video, bytes | bytearray | memoryview):
        yield EncodedClip(_UNNAMED, bytes(video))
    else:
        with _copied(cast(IO[bytes], video)) as clip:
            yield clip


@contextmanager
def _copied(file: IO[Any]) -> Iterator[EncodedClip]:
    """A decoder must seek, and a client may have to send twice. A pipe or a download allows neither."""
    name = Path(path).name if isinstance(path := getattr(file, "name", None), str) else _UNNAMED
    if isinstance(file, io.TextIOBase) or getattr(file, "closed", False):
        raise InputError(f"{name} is closed, or open as text. Open it with the mode 'rb'.")
    with storage_errors(f"make a temporary copy of {name}"):
        copy = tempfile.NamedTemporaryFile(prefix="actrec-video-")  # noqa: SIM115
    with copy:
        with storage_errors(f"make a temporary copy of {name}"):
            if hasattr(file, "seekable") and file.seekable():
                file.seek(0)
            shutil.copyfileobj(file, copy)
            copy.flush()
        yield EncodedClip(name, Path(copy.name))
