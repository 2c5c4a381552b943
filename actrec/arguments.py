"""Defaults and checks of the arguments that several of the library's calls take."""

import io
import math
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, cast

from numpy.typing import ArrayLike

from actrec.errors import ConflictingInputsError, InvalidParameterError
from actrec.video import EncodedClip, RgbFrames
from pipeline.errors import InputError, InvalidFpsError
from pipeline.store import DEFAULT_STORE, ModelStore
from pipeline.store.durable import storage_errors

PathArgument = str | os.PathLike[str]
Video = PathArgument | bytes | bytearray | memoryview | IO[bytes] | Iterable[ArrayLike]
"""A video file's path, its content or the open file; or RGB frames, which need `fps`."""

_UNNAMED = "The video"


def open_store(store: PathArgument | None) -> ModelStore:
    return ModelStore(Path(store or os.environ.get("ACTREC_STORE") or DEFAULT_STORE).expanduser().absolute())


def check_threshold(threshold: float | None) -> float | None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise InvalidParameterError(f"The threshold is {threshold}. Give a confidence from 0 to 1.")
    return threshold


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
    with ExitStack() as stack:
        with storage_errors(f"make a temporary copy of {name}"):
            copy = stack.enter_context(tempfile.NamedTemporaryFile(prefix="actrec-video-"))
            if hasattr(file, "seekable") and file.seekable():
                file.seek(0)
            shutil.copyfileobj(file, copy)
            copy.flush()
        yield EncodedClip(name, Path(copy.name))
