"""Extracted features on disk, keyed by everything that they depend on."""

import hashlib
import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

from pipeline.learning.samples import Sample
from pipeline.methods.interface import Method
from pipeline.store.durable import make_folder, put_file, storage_errors


@dataclass(frozen=True)
class FeatureCache:
    """Safe to share between runs and processes. Labels are not in the key, so relabelling extracts nothing again."""

    folder: Path

    def path(self, sample: Sample, method: Method) -> Path:
        key = [sample.source, sample.span_s, method.name, method.feature_revision, method.model_dump(mode="json")]
        return self.folder / f"{hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()}.npz"

    def put(self, sample: Sample, method: Method, content: bytes) -> None:
        with storage_errors("keep the extracted features"):
            make_folder(self.folder)
            with tempfile.TemporaryDirectory(dir=self.folder, prefix=".") as scratch:
                put_file(self.path(sample, method), content, scratch=Path(scratch))
