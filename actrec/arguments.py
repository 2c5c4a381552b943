"""Defaults and checks of the arguments that several of the library's calls take."""

import io
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, cast

from numpy.typing import ArrayLike

from actrec.errors import InvalidParameterError
from actrec.video import EncodedClip, EncodedFrames, RgbFrames
from pipeline.errors import InputError, InvalidFpsError
from pipeline.store import DEFAULT_STORE, ModelStore
from pipeline.store.durable import storage_errors
from pipeline.video.encoded import folder_frames
from pipeline.video.files import is_folder, spelled_on_disk
from pipeline.video.limits import check_fps

PathArgument = str | os.PathLike[str]
Video = PathArgument | bytes | bytearray | memoryview | IO[bytes] | Iterable[ArrayLike]
"""A video file's path, its content or the open file; or RGB frames or a folder of images, which need `fps`."""

_UNNAMED = "The video"


def open_store(store: PathArgument | None) -> ModelStore:
    return ModelStore(Path(store or os.environ.get("ACTREC_STORE") or DEFAULT_STORE).expanduser().absolute())


def check_threshold(threshold: float | None) -> float | None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise InvalidParameterError(f"The threshold is {threshold}. Give a confidence from 0 to 1.")
    return threshold


@contextmanager
def accept_video(video: Video, fps: float | None) -> Iterator[EncodedClip | EncodedFrames | RgbFrames]:
    """What the caller gave, in one of three forms. It can be read until the block ends."""
    check_fps(fps)
    if not isinstance(video, str | os.PathLike | bytes | bytearray | memoryview) and not hasattr(video, "read"):
        if not isinstance(video, Iterable):
            raise InputError(f"{video!r:.60} is not video. Give a path, bytes, an open file, or RGB frames with fps.")
        if fps is None:
            raise InvalidFpsError("Frames have no rate of their own. Set fps, such as to 25.")
        yield RgbFrames(video, float(fps))
    elif isinstance(video, str | os.PathLike):
        path = spelled_on_disk(Path(video))
        yield EncodedFrames(*folder_frames(path, fps)) if is_folder(path) else EncodedClip(path.name, path, fps=fps)
    elif isinstance(video, bytes | bytearray | memoryview):
        yield EncodedClip(_UNNAMED, bytes(video), fps=fps)
    else:
        with _copied(cast(IO[bytes], video)) as clip:
            yield replace(clip, fps=fps)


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
