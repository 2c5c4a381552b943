"""The file format of one version: checksummed JSON and NumPy arrays, never pickle."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from pipeline.errors import DamagedModelError, UnknownMethodError
from pipeline.methods import restore_method
from pipeline.store.manifest import FORMAT_VERSION, Manifest, Provenance, TrainedModel
from pipeline.store.references import VersionId

if TYPE_CHECKING:
    from pipeline.methods.interface import Method
    from pipeline.recognition.recognizer import Recognizer

MANIFEST = "manifest.json"
ARRAYS = "arrays.npz"
PROVENANCE = "provenance.json"
MAX_UNPACKED_BYTES = 2**30

FileReader = Callable[[str], bytes]


@dataclass(frozen=True)
class Bundle:
    """One version in memory, on its way between training, a store and an archive."""

    manifest: Manifest
    payload: Mapping[str, bytes]

    @classmethod
    def pack(cls, model: TrainedModel, version_id: VersionId, *, created_at: datetime | None) -> Self:
        """The same model always gives the same bytes."""
        recognizer, arrays = model.recognizer, io.BytesIO()
        np.savez_compressed(arrays, allow_pickle=False, **dict(sorted(recognizer.arrays.items())))
        # One line of JSON, so that a checkout which rewrites line endings keeps the checksum.
        payload = {ARRAYS: arrays.getvalue(), PROVENANCE: model.provenance.model_dump_json().encode()}
        manifest = Manifest(
            name=version_id.name,
            version=version_id.version,
            created_at=created_at,
            method=recognizer.method.name,
            feature_revision=recognizer.method.feature_revision,
            score_type=recognizer.method.score_type,
            labels=list(recognizer.labels),
            parameters=recognizer.method.model_dump(mode="json"),
            training=model.training,
            cross_validation=model.cross_validation,
            files={name: _sha256(content) for name, content in payload.items()},
        )
        return cls(manifest, payload)

    @classmethod
    def read(cls, read_file: FileReader, title: str) -> Self:
        """Read a version, and verify that it is whole and that this release computes its features."""
        manifest = read_manifest(read_file, title)
        payload = {}
        for name in (ARRAYS, PROVENANCE):
            with _damage_in(title, name):
                payload[name] = read_file(name)
            if _sha256(payload[name]) != manifest.files.get(name):
                raise _damaged(title, f"{name} fails its checksum")
        _current_method(manifest, title)
        return cls(manifest, payload)

    @property
    def id(self) -> VersionId:
        return VersionId(self.manifest.name, self.manifest.version)

    def renamed(self, version_id: VersionId) -> Self:
        return type(self)(renamed(self.manifest, version_id), self.payload)

    def files(self) -> dict[str, bytes]:
        fields = self.manifest.model_dump(mode="json")
        text = json.dumps(fields | {"checksum": _checksum(fields)}, indent=2, ensure_ascii=False)
        return {MANIFEST: f"{text}\n".encode(), **self.payload}

    def provenance(self) -> Provenance:
        with _damage_in(str(self.id), PROVENANCE):
            return Provenance.model_validate_json(self.payload[PROVENANCE])

    def method(self) -> "Method":
        return _current_method(self.manifest, str(self.id))

    def recognizer(self) -> "Recognizer":
        # Deferred: a process that only lists and resolves models must not pay for the image libraries.
        from pipeline.recognition.recognizer import Recognizer

        method = self.method()
        method.check_installed()
        with _damage_in(str(self.id), ARRAYS), np.lib.npyio.NpzFile(io.BytesIO(self.payload[ARRAYS])) as stored:
            check_unpacked_size(stored.zip, str(self.id))
            return Recognizer(method, tuple(self.manifest.labels), dict(stored))


def read_manifest(read_file: FileReader, title: str) -> Manifest:
    with _damage_in(title, MANIFEST):
        fields = json.loads(read_file(MANIFEST))
        if fields["format_version"] > FORMAT_VERSION:
            raise DamagedModelError(
                f"{title} is in model format {fields['format_version']}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade actrec."
            )
        if fields.pop("checksum") != _checksum(fields):
            raise _damaged(title, f"{MANIFEST} fails its checksum")
        return Manifest.model_validate(fields)


def renamed(manifest: Manifest, version_id: VersionId) -> Manifest:
    return manifest.model_copy(update={"name": version_id.name, "version": version_id.version})


def check_unpacked_size(archive: zipfile.ZipFile | None, title: str) -> None:
    if archive and sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise _damaged(title, f"it unpacks to more than {MAX_UNPACKED_BYTES // 2**20} MiB")


def _current_method(manifest: Manifest, title: str) -> "Method":
    try:
        method = restore_method(manifest.method, manifest.parameters)
    except (UnknownMethodError, ValueError) as error:
        raise DamagedModelError(
            f"{title} needs the method {manifest.method!r} with settings that this release does not have. "
            "Use the release that trained it, or train it again."
        ) from error
    if method.feature_revision != manifest.feature_revision:
        raise DamagedModelError(
            f"{title} was trained on revision {manifest.feature_revision} of the {manifest.method} features, "
            f"and this release computes revision {method.feature_revision}. Train it again."
        )
    return method


@contextmanager
def _damage_in(title: str, file_name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _damaged(title, f"{file_name} cannot be read ({error.strerror})") from error
    except (ValueError, KeyError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise _damaged(title, f"{file_name} is missing or malformed") from error


def _damaged(title: str, cause: str) -> DamagedModelError:
    return DamagedModelError(f"{title} is damaged: {cause}. Use another version, import a good copy or train it again.")


def _checksum(fields: dict[str, Any]) -> str:
    """Of the content rather than the file, so that it can sit in the file, and line endings do not matter."""
    return _sha256(json.dumps(fields, sort_keys=True).encode())


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
