"""From a video's name in a label file, often written on another machine, to the video."""

import os
import re
import unicodedata
from collections import defaultdict
from functools import cached_property
from itertools import islice, takewhile
from pathlib import Path, PurePosixPath
from urllib.parse import parse_qs, unquote, urlsplit

from pipeline.errors import DatasetError
from pipeline.video.files import files_under, is_clip, spelled_on_disk

_MAX_SEARCHED = 200_000
_URL = re.compile(r"(?:file|https?|s3|gs|azure-blob):/|/data/(?:upload|local-files)/")
_ELSEWHERE = re.compile(r"/|[A-Za-z]:/|\.\./")
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")
"""Label Studio puts it before the name of an uploaded file."""


class Locator:
    """Finds videos for the label files of the dataset at `root`. If `confined`, it looks at nothing outside that."""

    def __init__(self, root: Path, *, confined: bool) -> None:
        self.root = root
        self._confined = confined
        self.moved: dict[Path, str] = {}
        """The videos that were found by searching, with what they were called."""

    def find(self, written: str, folder: Path) -> Path:
        """`folder` is the label file's. A missing video keeps its path, to be reported when it is read."""
        name = _as_path(written)
        path = folder / name
        is_allowed = not self._confined or Path(os.path.normpath(path)).is_relative_to(self.root)
        if is_allowed and (path := spelled_on_disk(path)).exists():
            return path
        if found := self._search(name, folder):
            if (other := self.moved.setdefault(found, name)) != name and not all(_folders_match(name, other)):
                raise DatasetError(
                    f"Neither {other} nor {name} is there, and both may be {found.name}. "
                    "Make the paths relative to the label file."
                )
            return found
        if not is_allowed:
            raise DatasetError(f"{written} is outside the zip. Add it, with a path relative to the label file.")
        return path

    def _search(self, name: str, folder: Path) -> Path | None:
        """A relative path must match whole. Of one from elsewhere, the longest matching end counts."""
        parts = _parts(name)
        if not parts:
            return None
        alike = self._by_name.get(parts[-1]) or self._by_name.get(_plain(_UPLOAD_PREFIX.sub("", parts[-1])), [])
        shared = {path: sum(takewhile(bool, _folders_match(name, path.as_posix()))) for path in alike}
        needed = max(shared.values(), default=0) if _ELSEWHERE.match(name) else len(parts) - 1
        best = [self.root / path for path, count in shared.items() if count >= needed]
        best = [path for path in best if path.parent == folder] or best
        if len(best) > 1:
            both = " or ".join(path.relative_to(self.root).as_posix() for path in best[:2])
            raise DatasetError(f"{name} may be {both}. Give its path relative to the label file.")
        return best[0] if best else None

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for path in filter(is_clip, islice(files_under(self.root), _MAX_SEARCHED)):
            for name in {_plain(path.name), _plain(path.stem)}:
                found[name].append(path.relative_to(self.root))
        return found


def _as_path(written: str) -> str:
    name = written.replace("\\", "/")
    if not _URL.match(name):
        return name
    if name.startswith("file:"):  # ELAN leaves `#` and `?` in a name as they are.
        return "/" + unquote(name.removeprefix("file:")).lstrip("/")
    url = urlsplit(name)
    return "/" + parse_qs(url.query).get("d", [unquote(url.path)])[0].lstrip("/")


def _plain(name: str) -> str:
    """As Windows and macOS compare names. Label Studio also turns spaces into underscores."""
    return unicodedata.normalize("NFC", name).casefold().replace(" ", "_")


def _parts(name: str) -> list[str]:
    return [_plain(part) for part in PurePosixPath(name).parts]


def _folders_match(one: str, other: str) -> list[bool]:
    """For each level that both paths have, from the file upwards."""
    return [a == b for a, b in zip(_parts(one)[-2::-1], _parts(other)[-2::-1], strict=False)]
