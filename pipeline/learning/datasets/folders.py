"""A dataset laid out as one folder per label."""

import os
from collections.abc import Iterator
from pathlib import Path

from pipeline.learning.datasets.dataset import Dataset, LabelledClip, SkippedClip, clean_text, relative_name
from pipeline.learning.datasets.public_sets import action_in_name, subject_in_name
from pipeline.learning.datasets.table import read_table

LABELS_FILE = "labels.csv"

_CLUTTER = frozenset({"__macosx", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin", "lost+found", "icon\r"})
_VIDEO_SUFFIXES = frozenset(
    {".3gp", ".avi", ".flv", ".gif", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ogg", ".ogv"}
    | {".ts", ".webm", ".wmv"}
)


def is_clutter(name: str) -> bool:
    """Whether a system, rather than the user, put this file or folder there."""
    return name.startswith(".") or name.casefold() in _CLUTTER


def looks_like_video(path: Path) -> bool:
    """Only for files that have no label: a labelled one goes to the decoder whatever its name."""
    return path.suffix.lower() in _VIDEO_SUFFIXES


def visible_entries(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if not is_clutter(entry.name))


def read_folder(root: Path) -> Dataset:
    files = list(_files_under(root))
    if table := next((path for path in files if path.parent == root and path.name.lower() == LABELS_FILE), None):
        return _with_unlisted(read_table(table), files, root)
    dataset = _by_folder(files, root)
    used = {path.relative_to(root).parts[0] for path in files}
    empty = [relative_name(entry, root) for entry in visible_entries(root) if entry.is_dir() and entry.name not in used]
    return Dataset(dataset.clips, dataset.skipped, tuple(f"The folder {name} holds no clips." for name in empty))


def _files_under(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Follows links, which is how large datasets are assembled, but not round in a circle."""
    if (real := folder.resolve()) not in above:
        for entry in visible_entries(folder):
            yield from _files_under(entry, above | {real}) if entry.is_dir() else [entry]


def _folder_label(path: Path, root: Path) -> str | None:
    if not path.is_relative_to(root):
        return None
    folder, slash, _ = relative_name(path, root).partition("/")
    return clean_text(folder) if slash else None


def _by_folder(files: list[Path], root: Path) -> Dataset:
    clips, skipped = [], []
    for path in files:
        name = relative_name(path, root)
        if label := _folder_label(path, root) or action_in_name(path):
            clips.append(LabelledClip(path, name, label, subject_in_name(path)))
        elif looks_like_video(path):
            skipped.append(
                SkippedClip(clip=name, reason="unlabelled", cause="Move it into a folder named for its action.")
            )
    return Dataset(tuple(clips), tuple(skipped))


def _with_unlisted(listed: Dataset, files: list[Path], root: Path) -> Dataset:
    """Account for videos that were added after the table was written."""
    known = {os.path.realpath(clip.path) for clip in listed.clips}
    unlisted = [path for path in files if looks_like_video(path) and os.path.realpath(path) not in known]
    if any(clip.label != _folder_label(clip.path, root) for clip in listed.clips):
        cause = f"It has no row in {LABELS_FILE}."
        skipped = (SkippedClip(clip=relative_name(path, root), reason="unlabelled", cause=cause) for path in unlisted)
        return Dataset(listed.clips, tuple(skipped), listed.notes)
    added, notes = _by_folder(unlisted, root), listed.notes
    if added.clips:
        notes += (
            f"Clips without a row in {LABELS_FILE} took their folder's name as their label: {len(added.clips)}, "
            f"such as {added.clips[0].name}. To use only the rows, give {LABELS_FILE} itself as the dataset.",
        )
    return Dataset(listed.clips + added.clips, added.skipped, notes)
