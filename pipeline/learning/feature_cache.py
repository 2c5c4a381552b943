"""Extracted features on disk, keyed by everything that they depend on."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import NamedTuple

from pipeline.learning.samples import Sample
from pipeline.methods import Method
from pipeline.results import BACKGROUND
from pipeline.store.durable import PRIVATE_FOLDER, make_folder, put_file, storage_errors

_FORMAT = 2
"""Part of every key, so that files with another layout are extracted again."""


class Extracted(NamedTuple):
    content: bytes
    """That of an example file."""
    truncated: bool
    """The video was cut short."""
    replay: bytes | None = None


@dataclass(frozen=True)
class FeatureCache:
    """Safe to share between runs and processes. Relabelling an action extracts nothing again."""

    folder: Path

    def path(self, sample: Sample, method: Method) -> Path:
        key = [sample.source, sample.span_s, sample.clip.fps, sample.clip.label == BACKGROUND, method.step_settings()]
        key += [_FORMAT, *(astuple(sample.clip.person) if sample.clip.person else ())]
        return self.folder / f"{hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()}.npz"

    def fill_in(self, sample: Sample, method: Method) -> Sample:
        """The sample with what `put` has kept for it."""
        path = self.path(sample, method)
        replay, truncated = path.with_suffix(".replay"), path.with_suffix(".truncated").exists()
        return replace(
            sample, features=path, replay=replay if replay.exists() else None, is_blank=False, truncated=truncated
        )

    def put(self, sample: Sample, method: Method, extracted: Extracted) -> None:
        path = self.path(sample, method)
        # The features come last, so that they are never found without the others.
        files = {
            ".truncated": b"" if extracted.truncated else None,
            ".replay": extracted.replay,
            ".npz": extracted.content,
        }
        with storage_errors("keep the extracted features"):
            make_folder(self.folder, PRIVATE_FOLDER)
            with tempfile.TemporaryDirectory(dir=self.folder, prefix=".") as scratch:
                for suffix, content in files.items():
                    if content is not None:
                        put_file(path.with_suffix(suffix), content, scratch=Path(scratch))

    def keep_only(self, paths: Iterable[Path]) -> None:
        """Remove all else, such as the features of deleted examples, or what a killed run left."""
        stems = {path.stem for path in paths}
        for path in self.folder.glob("*"):
            if path.is_dir():
                shutil.rmtree(path)
            elif path.stem not in stems:
                path.unlink()
