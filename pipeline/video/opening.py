"""A path as a source of frames, whether it is a video file or a folder of numbered images."""

from collections.abc import Callable
from pathlib import Path

from pipeline.video.batch import FrameBatch
from pipeline.video.clip import Clip
from pipeline.video.encoded import folder_frames
from pipeline.video.files import is_folder
from pipeline.video.limits import DEFAULT_LIMITS, Limits


def open_path(
    path: Path,
    *,
    name: str | None = None,
    fps: float | None = None,
    start_s: float | None = None,
    end_s: float | None = None,
    limits: Limits = DEFAULT_LIMITS,
    ship: Callable[[Path], Path | bytes] = Path.absolute,
) -> Clip | FrameBatch:
    """`ship` turns each file into what the process that decodes it can read."""
    name = name or path.name
    if is_folder(path):
        images, fps = folder_frames(path, fps, ship)
        return FrameBatch(images, fps=fps, name=name, start_s=start_s, end_s=end_s, limits=limits)
    return Clip(ship(path), name=name, fps=fps, start_s=start_s, end_s=end_s, limits=limits)
