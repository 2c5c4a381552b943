"""The file format of one version: checksummed JSON and NumPy arrays, never pickle."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Self

import numpy as np
from pydantic import ValidationError

from pipeline.errors import DamagedModelError, StorageError, WeightsError
from pipeline.methods import Method
from pipeline.parameters import describe_faults
from pipeline.recognition.recognizer import Recognizer
from pipeline.store.manifest import FORMAT_VERSION, Manifest, Provenance, TrainedModel
from pipeline.store.migration import migrate_arrays, migrate_parameters
from pipeline.store.references import VersionId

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
    stored_parameters: Mapping[str, Any]
    """As the version's own format has them, so that an old version is exported as it was written."""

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
            feature_revision=sum(part.revision for part in recognizer.method.features),
            score_type=recognizer.method.classifier.score_type,
            labels=list(recognizer.labels),
            parameters=recognizer.method.model_dump(mode="json", exclude={"name"}),
            training=model.training,
            cross_validation=model.cross_validation,
            files={name: _sha256(content) for name, content in payload.items()},
        )
        return cls(manifest, payload, manifest.parameters)

    @classmethod
    def read(cls, read_file: FileReader, title: str) -> Self:
        """Read a version, and verify that it is whole and that this release computes its features."""
        stored = _read_stored(read_file, title)
        manifest = _migrated(stored, title)
        payload = {ARRAYS: _read_checked(read_file, manifest, ARRAYS, title)}
        with suppress(StorageError):  # Another user can recognise without it.
            payload[PROVENANCE] = _read_checked(read_file, manifest, PROVENANCE, title)
        _current_method(manifest, title)
        return cls(manifest, payload, stored.parameters)

    @property
    def id(self) -> VersionId:
        return VersionId(self.manifest.name, self.manifest.version)

    def renamed(self, version_id: VersionId) -> Self:
        return replace(self, manifest=renamed(self.manifest, version_id))

    def files(self) -> dict[str, bytes]:
        fields = self.manifest.model_dump(mode="json") | {"parameters": self.stored_parameters}
        text = json.dumps(fields | {"checksum": _checksum(fields)}, indent=2, ensure_ascii=False)
        return {MANIFEST: f"{text}\n".encode(), **self.payload}

    def provenance(self) -> Provenance:
        with _damage_in(str(self.id), PROVENANCE):
            return Provenance.model_validate_json(self.payload[PROVENANCE])

    def method(self) -> Method:
        return _current_method(self.manifest, str(self.id))

    def recognizer(self) -> Recognizer:
        method = self.method()
        method.check_installed()
        with _damage_in(str(self.id), ARRAYS), np.lib.npyio.NpzFile(io.BytesIO(self.payload[ARRAYS])) as stored:
            check_unpacked_size(stored.zip, str(self.id))
            arrays = migrate_arrays(method.name, stored) if self.manifest.format_version == 1 else stored
            return Recognizer(method, tuple(self.manifest.labels), dict(arrays))

    def check_usable(self) -> None:
        """Checksums show only that nothing changed on the way, not that the settings fit the arrays."""
        # The server's front process and the client use the store, and load no image library.
        from pipeline.recognition.clip import try_out

        self.provenance()
        recognizer = self.recognizer()
        # Weights are fetched when a version is promoted, not when it is imported.
        with _damage_in(str(self.id), ARRAYS), suppress(WeightsError):
            try_out(recognizer)


def read_manifest(read_file: FileReader, title: str) -> Manifest:
    return _migrated(_read_stored(read_file, title), title)


def read_provenance(read_file: FileReader, title: str) -> Provenance:
    """Unlike `Bundle.read`, this imports no method."""
    content = _read_checked(read_file, _read_stored(read_file, title), PROVENANCE, title)
    with _damage_in(title, PROVENANCE):
        return Provenance.model_validate_json(content)


def _read_checked(read_file: FileReader, manifest: Manifest, name: str, title: str) -> bytes:
    with _damage_in(title, name):
        try:
            content = read_file(name)
        except PermissionError:
            if name != PROVENANCE:
                raise
            raise StorageError(
                f"{title} names its subjects, so only its owner can do this. Run as that user."
            ) from None
    if _sha256(content) != manifest.files.get(name):
        raise _damaged(title, f"{name} fails its checksum")
    return content


def _migrated(manifest: Manifest, title: str) -> Manifest:
    if manifest.format_version == FORMAT_VERSION:
        return manifest
    with _damage_in(title, MANIFEST):
        parameters = migrate_parameters(manifest.method, manifest.feature_revision, manifest.parameters)
    return manifest.model_copy(update={"parameters": parameters})


def _read_stored(read_file: FileReader, title: str) -> Manifest:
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


def _current_method(manifest: Manifest, title: str) -> Method:
    try:
        return Method.model_validate({**manifest.parameters, "name": manifest.method})
    except ValidationError as error:
        raise DamagedModelError(
            f"{title} has settings that this release cannot use: {describe_faults(error)}. "
            "Train it again, or use the release that trained it."
        ) from error


@contextmanager
def _damage_in(title: str, file_name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _damaged(title, f"{file_name} cannot be read ({error.strerror})") from error
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        EOFError,
        RuntimeError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise _damaged(title, f"{file_name} is missing or malformed") from error


def _damaged(title: str, cause: str) -> DamagedModelError:
    return DamagedModelError(f"{title} is damaged: {cause}. Use another version, import a good copy or train it again.")


def _checksum(fields: dict[str, Any]) -> str:
    """Of the content rather than the file, so that it can sit in the file, and line endings do not matter."""
    return _sha256(json.dumps(fields, sort_keys=True).encode())


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
