"""Files that a command writes: checked before the slow part, and replaced wholly or not at all."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import typer

from pipeline.store.durable import storage_errors
from pipeline.video.files import looks_like_video
from service.cli.terminal import printable

_SUFFIXES = {"--video": ".mp4", "--explain": ".png"}


def check_outputs(outputs: Mapping[str, Path | None], *, source: Path) -> None:
    """`outputs` has each option's path, if it was given."""
    taken = {"the input": source}
    for option, path in outputs.items():
        if path is None:
            continue
        with storage_errors(f"write {path}"):
            if fault := _fault(path, _SUFFIXES.get(option), taken):
                raise typer.BadParameter(f"{str(path)!r} {fault}.", param_hint=option)
            with _scratch_beside(_real(path)):
                taken[f"the output of {option}"] = path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` if the block completes."""
    target = _real(path)
    with storage_errors(f"write {path}"), _scratch_beside(target) as folder:
        yield (draft := Path(folder, target.name))
        draft.replace(target)
    typer.echo(printable(f"Saved {path}"), err=True)


def _fault(path: Path, suffix: str | None, taken: Mapping[str, Path]) -> str | None:
    for role, other in taken.items():
        if _real(path) == _real(other) or (path.exists() and other.exists() and path.samefile(other)):
            return f"is also {role}. Choose another name"
    if path.exists() and not path.is_file():
        return "is a folder or a device. Name a file"
    if path.exists() and not os.access(path, os.W_OK):
        return "is read-only"
    if not _real(path).parent.is_dir():
        return "is in a folder that does not exist"
    if suffix and path.suffix.lower() != suffix:
        return f"must end in {suffix}"
    if not suffix and looks_like_video(path):
        return "is a video's name, but this output is text"
    return None


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `Path.resolve` raises on a loop of links.


def _scratch_beside(target: Path) -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(dir=target.parent, prefix=".actrec-")
