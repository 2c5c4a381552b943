"""Unpacking a zipped dataset, within limits and within its own folder."""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from pipeline.errors import DatasetError, LimitExceededError
from pipeline.learning.datasets.label_files import may_hold_labels
from pipeline.learning.datasets.public_sets import action_in_name
from pipeline.store.durable import storage_errors
from pipeline.video.files import is_clutter, looks_like_video, visible_entries

MAX_UNPACKED_BYTES = 20 * 2**30
MAX_ENTRIES = 200_000


@contextmanager
def unpacked(path: Path, *, max_bytes: int = MAX_UNPACKED_BYTES) -> Iterator[Path]:
    """The dataset's root, in a folder that exists until the block ends."""
    with tempfile.TemporaryDirectory(prefix="actrec-dataset-") as scratch:
        yield _unpack(path, Path(scratch), max_bytes=max_bytes)


def _unpack(path: Path, target: Path, *, max_bytes: int) -> Path:
    """Unpack into the empty folder `target`, and return the dataset's root: zipping a folder wraps it in its name."""
    try:
        # macOS writes UTF-8 names without setting the flag that says so.
        with zipfile.ZipFile(path, metadata_encoding="utf-8") as archive:
            _check_size(archive.infolist(), path.name, max_bytes)
            with storage_errors(f"unpack {path.name}"):
                for entry in archive.infolist():
                    _extract(archive, entry, target)
    except UnicodeDecodeError as error:
        raise DatasetError(
            f"The file names in {path.name} are in a Windows code page, and the zip does not say which. Zip it again "
            "with UTF-8 names (in 7-Zip, enter cu=on under Parameters), or use only English letters in the names."
        ) from error
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise DatasetError(
            f"{path.name} is damaged, encrypted or not a zip. Make it again, without a password."
        ) from error
    root = target
    while len(entries := visible_entries(root)) == 1 and _is_wrapper(entries[0]):
        root = entries[0]
    return root


def _check_size(entries: list[zipfile.ZipInfo], name: str, max_bytes: int) -> None:
    """The declared sizes can be trusted, because zipfile stops reading an entry at its declared size."""
    size = sum(entry.file_size for entry in entries)
    if size > max_bytes or len(entries) > MAX_ENTRIES:
        raise LimitExceededError(
            f"{name} unpacks to {size:,} bytes in {len(entries):,} files, and the limit is {max_bytes:,} bytes in "
            f"{MAX_ENTRIES:,} files. Split it into smaller zips, or train on its folder."
        )


def _extract(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, target: Path) -> None:
    name = entry.filename.replace("\\", "/")  # As Windows PowerShell writes them.
    parts = PurePosixPath(name).parts
    path = target.joinpath(*parts)
    if ".." in parts or not path.is_relative_to(target):
        raise DatasetError(f"The zip entry {name!r} points outside the dataset. Zip the dataset's own folder.")
    if name.endswith("/") or not parts or any(map(is_clutter, parts)):
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with archive.open(entry) as packed, path.open("wb") as file:
        shutil.copyfileobj(packed, file)


def _is_wrapper(folder: Path) -> bool:
    """As opposed to the one label folder of a single action, which holds nothing but its clips."""
    if not folder.is_dir():
        return False
    entries = visible_entries(folder)
    return (
        any(entry.is_dir() or may_hold_labels(entry) for entry in entries)
        or len({action_in_name(entry) for entry in entries if looks_like_video(entry)} - {None}) > 1
    )
