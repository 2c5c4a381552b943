"""The formats that are read, and finding them on a disk. It imports no decoder, so a server's front may use it."""

import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

VIDEO_FORMATS = {
    "mov": "mp4 m4v mov qt 3gp 3g2 f4v ismv mj2 lrv",
    "matroska": "mkv webm",
    "avi": "avi divx",
    "mpegts": "ts mts m2ts m2t tod",
    "mpeg": "mpg mpeg vob ps mod",
    "flv": "flv",
    "asf": "wmv asf",
    "ogg": "ogv ogg ogm",
    "mxf": "mxf",
    "nut": "nut",
    "rm": "rm rmvb",
    "dv": "dv dif",
    "gif": "gif",
    "apng": "apng",
    "ivf": "ivf",
    "obu": "obu av1",
    "yuv4mpegpipe": "y4m",
    "dhav": "dav",
    "ifv": "ifv",
    "h264": "h264 264 avc h26l",
    "hevc": "h265 265 hevc",
    "m4v": "m4v",
    "mpegvideo": "m1v m2v mpv",
    "mjpeg": "mjpeg mjpg",
    "mpjpeg": "mjpeg mjpg",
}
"""Each FFmpeg demuxer that may open a clip, with the extensions by which its files are found in a folder."""

_RAW_FORMATS = ("h264", "hevc", "obu", "mjpeg")
_VIDEO_SUFFIXES = frozenset(f".{each}" for extensions in VIDEO_FORMATS.values() for each in extensions.split())
_IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff"})
_CLUTTER = frozenset({"__macosx", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin", "lost+found", "icon\r"})
_NUMBER = re.compile(r"([0-9]+)")


def is_clutter(name: str) -> bool:
    """Whether a system, rather than the user, put this file or folder there."""
    return name.startswith(".") or name.casefold() in _CLUTTER


def looks_like_video(path: Path) -> bool:
    """Only for searching: a file that was named or labelled goes to the decoder whatever it is called."""
    return path.suffix.lower() in _VIDEO_SUFFIXES


def is_folder(path: Path) -> bool:
    """False also for a path that cannot be looked at: opening it then says why."""
    return os.path.isdir(path)  # noqa: PTH112


def keeps_no_time(path: Path) -> bool:
    """A folder of frames or a raw stream, whose rate has to be given."""
    return path.is_dir() or any(path.suffix[1:].lower() in VIDEO_FORMATS[name].split() for name in _RAW_FORMATS)


def visible_entries(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if not is_clutter(entry.name))


def numbered_images(folder: Path) -> list[Path]:
    """A folder's frames in numeric order, or nothing if it is not a clip.

    Frames share a name but for its numbers. Of several such series, such as `img_1` and `flow_x_1`, the longest counts,
    and of equally long ones the last by name. Images beside a video or a folder are taken for thumbnails.
    """
    entries = visible_entries(folder)
    series: dict[tuple[str, ...], list[Path]] = {}
    for entry in entries:
        if entry.suffix.lower() in _IMAGE_SUFFIXES and _NUMBER.search(entry.stem):
            series.setdefault(tuple(_NUMBER.split(entry.stem)[::2]), []).append(entry)
    frames = max(reversed(series.values()), key=len, default=[])
    if len(frames) < 2 or any(looks_like_video(entry) or entry.is_dir() for entry in entries):
        return []
    return sorted(frames, key=lambda path: [int(number) for number in _NUMBER.findall(path.stem)])


def files_under(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Every visible file at any depth, with a folder of frames in place of its images.

    Follows links, which is how large datasets are assembled, but not round in a circle.
    """
    if (real := folder.resolve()) in above:
        return
    for entry in visible_entries(folder):
        yield from files_under(entry, above | {real}) if entry.is_dir() and not numbered_images(entry) else [entry]


def is_clip(path: Path) -> bool:
    """Of what `files_under` gives."""
    return looks_like_video(path) or path.is_dir()


def spelled_on_disk(path: Path) -> Path:
    """The path of the file that is meant: a Mac stores `é` as two characters, and keyboards type it as one."""
    if str(path).isascii() or os.path.lexists(path):
        return path
    folder, name = spelled_on_disk(path.parent) if path.parent != path else path, _composed(path.name)
    if os.path.lexists(folder / path.name):
        return folder / path.name
    with suppress(OSError, ValueError):
        return next((entry for entry in folder.iterdir() if _composed(entry.name) == name), folder / path.name)
    return path


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)
