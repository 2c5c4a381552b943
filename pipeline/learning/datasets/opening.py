"""From a path that the user gave to its labelled clips."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from pipeline.errors import DatasetError
from pipeline.learning.datasets.columns import check_columns
from pipeline.learning.datasets.dataset import Dataset, SkippedClip, check_spelling
from pipeline.learning.datasets.folders import read_folder
from pipeline.learning.datasets.label_files import LabelReader, may_hold_labels
from pipeline.learning.datasets.locating import Locator
from pipeline.learning.datasets.public_sets import KTH_SEQUENCES, cut_kth_sequences
from pipeline.learning.datasets.zipped import MAX_UNPACKED_BYTES, unpacked
from pipeline.video.files import spelled_on_disk
from pipeline.video.limits import check_fps

_KINDS = "Give a folder with one subfolder of clips per label, a label file such as a CSV, or a zip of either."
_LAYOUTS = "Put the clips in one folder per label, or add a labels.csv with the columns path and label."
_NEEDS_FPS = "A folder of frames has no rate of its own. Set fps, such as to 25."


@contextmanager
def open_dataset(
    path: Path,
    *,
    columns: Mapping[str, str] | None = None,
    fps: float | None = None,
    max_unpacked_bytes: int = MAX_UNPACKED_BYTES,
) -> Iterator[Dataset]:
    """List a dataset's clips. Those of a zip exist until the block ends.

    `columns` names the column of a label file for each role, such as `label`. `fps` sets the clips' rate.
    """
    path, chosen, fps = spelled_on_disk(path), check_columns(columns or {}), check_fps(fps)
    with ExitStack() as stack:
        try:
            if path.is_dir():
                root, dataset = path, read_folder(path, LabelReader(Locator(path, confined=False), chosen, fps))
            elif path.suffix.lower() == ".zip":
                root = stack.enter_context(unpacked(path, max_bytes=max_unpacked_bytes))
                # A zip may come from someone else, and must not name this machine's files.
                dataset = read_folder(root, LabelReader(Locator(root, confined=True), chosen, fps))
                dataset = replace(dataset, clips=tuple(replace(clip, archive=path) for clip in dataset.clips))
            elif may_hold_labels(path):
                root, dataset = path.parent, LabelReader(Locator(path.parent, confined=False), chosen, fps).read(path)
            else:
                raise DatasetError(f"{path} {'is not a dataset' if path.exists() else 'does not exist'}. {_KINDS}")
            if (root / KTH_SEQUENCES).is_file():
                dataset = replace(dataset, clips=tuple(cut_kth_sequences(dataset.clips, root / KTH_SEQUENCES)))
        except OSError as error:
            raise DatasetError(f"Cannot read {error.filename or path}: {error.strerror}.") from error
        if not dataset.clips:
            raise DatasetError(f"{path} has no labelled clips. {_LAYOUTS}")
        check_spelling((clip.label, clip.name) for clip in dataset.clips)
        yield _without_untimed(dataset)


def _without_untimed(dataset: Dataset) -> Dataset:
    untimed = {clip: None for clip in dataset.clips if clip.fps is None and clip.path.is_dir()}
    if 2 * len(untimed) > len(dataset.clips):
        raise DatasetError(f"{next(iter(untimed)).name}: {_NEEDS_FPS}")
    skipped = (SkippedClip(clip=clip.title, reason="unreadable", cause=_NEEDS_FPS) for clip in untimed)
    clips = tuple(clip for clip in dataset.clips if clip not in untimed)
    return Dataset(clips, (*dataset.skipped, *skipped), dataset.notes)
