"""A dataset in a folder: one subfolder per label, or videos with their label files."""

import os
from pathlib import Path

from pipeline.errors import DatasetError
from pipeline.learning.datasets.cells import NoLabelsError
from pipeline.learning.datasets.dataset import Dataset, LabelledClip, SkippedClip, clean_text, relative_name
from pipeline.learning.datasets.label_files import LabelReader, may_hold_labels
from pipeline.learning.datasets.public_sets import KTH_SEQUENCES, action_in_name, subject_in_name
from pipeline.video.files import files_under, is_clip, visible_entries

LABELS_FILE = "labels.csv"
_NO_ACTIONS = frozenset({"video", "videos", "clips", "media", "data", "frames", "rawframes", "recordings"})


def read_folder(root: Path, reader: LabelReader) -> Dataset:
    files = list(files_under(root))
    beside = [path for path in files if may_hold_labels(path) and (path.parent == root or path.suffix == ".eaf")]
    beside = [path for path in beside if path.name != KTH_SEQUENCES and path.is_file()]
    if table := next((path for path in beside if path.name.lower() == LABELS_FILE), None):
        return _with_unlisted(reader.read(table), files, root, table.name, reader.fps)

    dataset = _by_folder([path for path in files if path not in beside], root, reader.fps)
    labels = {clip.label.casefold() for clip in dataset.clips}
    has_label_folders = len(labels) > 1 and not reader.columns
    named = [path for path in beside if path.stem.lower() == "labels" or path.suffix == ".eaf"]
    listed, refusals = _read_each(named, reader)
    if not listed and not has_label_folders:
        listed, refusals = _read_each(beside, reader)
    unused = [f"Not used: {refusal}" for refusal in refusals]
    if listed:
        clips = tuple(clip for each in listed.values() for clip in each.clips)
        notes = (*(note for each in listed.values() for note in each.notes), *unused)
        title = next(iter(listed)).name if len(listed) == 1 else "the label files"
        return _with_unlisted(Dataset(clips, notes=notes), files, root, title, reader.fps)
    if refusals and (reader.columns or labels <= _NO_ACTIONS):
        raise refusals[0]

    if has_label_folders:
        unused = [
            f"The labels are the folders' names. To take them from {path.name}, name it labels{path.suffix}."
            for path in beside
            if path.suffix.lower() != ".txt" and path not in named
        ]
    used = {path.relative_to(root).parts[0] for path in files}
    empty = [relative_name(entry, root) for entry in visible_entries(root) if entry.is_dir() and entry.name not in used]
    return Dataset(dataset.clips, dataset.skipped, (*(f"The folder {name} holds no clips." for name in empty), *unused))


def _read_each(paths: list[Path], reader: LabelReader) -> tuple[dict[Path, Dataset], list[DatasetError]]:
    """Those that are label files, and why the others are not."""
    listed, refusals = {}, list[DatasetError]()
    for path in paths:
        try:
            listed[path] = reader.read(path)
        except NoLabelsError as refusal:
            if not path.stem.lower().startswith(("readme", "licen", "label_map")):
                refusals.append(refusal)
    return listed, refusals


def _folder_label(path: Path, root: Path) -> str | None:
    if not path.is_relative_to(root):
        return None
    folder, slash, _ = relative_name(path, root).partition("/")
    return clean_text(folder) if slash or path.is_dir() else None


def _by_folder(files: list[Path], root: Path, fps: float | None) -> Dataset:
    clips, skipped = [], []
    for path in files:
        name = relative_name(path, root)
        if label := _folder_label(path, root) or action_in_name(path):
            clips.append(LabelledClip(path, name, label, subject_in_name(path), fps=fps))
        elif is_clip(path):
            skipped.append(
                SkippedClip(clip=name, reason="unlabelled", cause="Move it into a folder named for its action.")
            )
    return Dataset(tuple(clips), tuple(skipped))


def _with_unlisted(listed: Dataset, files: list[Path], root: Path, table: str, fps: float | None) -> Dataset:
    """Account for videos that were added after the table was written."""
    known = {os.path.realpath(clip.path) for clip in listed.clips}
    unlisted = [path for path in files if is_clip(path) and os.path.realpath(path) not in known]
    if any(clip.label != _folder_label(clip.path, root) for clip in listed.clips):
        cause = f"It has no row in {table}."
        skipped = (SkippedClip(clip=relative_name(path, root), reason="unlabelled", cause=cause) for path in unlisted)
        return Dataset(listed.clips, tuple(skipped), listed.notes)
    added, notes = _by_folder(unlisted, root, fps), listed.notes
    if added.clips:
        notes += (
            f"Clips without a row in {table} took their folder's name as their label: {len(added.clips)}, "
            f"such as {added.clips[0].name}. Remove those that should not count.",
        )
    return Dataset(listed.clips + added.clips, added.skipped, notes)
