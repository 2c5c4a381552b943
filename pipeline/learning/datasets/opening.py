"""From a path that the user gave to its labelled clips."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from pipeline.errors import DatasetError
from pipeline.learning.datasets.dataset import Dataset, check_spelling
from pipeline.learning.datasets.folders import read_folder
from pipeline.learning.datasets.public_sets import KTH_SEQUENCES, cut_kth_sequences
from pipeline.learning.datasets.table import read_table
from pipeline.learning.datasets.zipped import MAX_UNPACKED_BYTES, unpack

_KINDS = "Give a folder with one subfolder of clips per label, a zip of one, or a CSV with the columns path and label."


@contextmanager
def open_dataset(path: Path, *, max_unpacked_bytes: int = MAX_UNPACKED_BYTES) -> Iterator[Dataset]:
    """List a dataset's clips. Those of a zip exist until the block ends."""
    with ExitStack() as stack:
        try:
            if path.is_dir():
                root, dataset = path, read_folder(path)
            elif path.suffix.lower() == ".zip":
                scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="actrec-dataset-")))
                root = unpack(path, scratch, max_bytes=max_unpacked_bytes)
                dataset = read_folder(root)
                _check_inside(dataset, root)
                dataset = replace(dataset, clips=tuple(replace(clip, archive=path) for clip in dataset.clips))
            elif path.suffix.lower() in {".csv", ".tsv", ".txt"}:
                root, dataset = path.parent, read_table(path)
            else:
                raise DatasetError(f"{path} {'is not a dataset' if path.exists() else 'does not exist'}. {_KINDS}")
            if (root / KTH_SEQUENCES).is_file():
                dataset = replace(dataset, clips=tuple(cut_kth_sequences(dataset.clips, root / KTH_SEQUENCES)))
        except OSError as error:
            raise DatasetError(f"Cannot read {error.filename or path}: {error.strerror}.") from error
        if not dataset.clips:
            raise DatasetError(f"{path} has no labelled clips. {_KINDS}")
        check_spelling((clip.label, clip.name) for clip in dataset.clips)
        yield dataset


def _check_inside(dataset: Dataset, root: Path) -> None:
    """A zip may come from someone else, and must not name this machine's files."""
    for clip in dataset.clips:
        if not Path(os.path.normpath(clip.path)).is_relative_to(root):
            raise DatasetError(f"{clip.name} is outside the zip. Make the paths relative to the CSV.")
