"""The store's operations and the rules that they keep."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from itertools import filterfalse
from pathlib import Path

from pipeline.errors import (
    ConflictError,
    DamagedModelError,
    ModelNotFoundError,
    ReadOnlyModelError,
    TrainingInProgressError,
    VersionInUseError,
)
from pipeline.processes.child import checkpoint
from pipeline.recognition.recognizer import Model
from pipeline.results import ModelInfo
from pipeline.store.archive import pack_archive, read_archive, write_archive
from pipeline.store.built_in import BUILT_IN_NAMES, BUILT_IN_ROOT
from pipeline.store.bundle import Bundle, FileReader, read_manifest, read_provenance, renamed
from pipeline.store.durable import move
from pipeline.store.example_folder import ExampleFolder
from pipeline.store.locks import TrainingLocks, WriteLock
from pipeline.store.manifest import Manifest, Provenance, TrainedModel
from pipeline.store.model_folder import (
    ModelFolder,
    ModelSummary,
    SourceClip,
    VersionSummary,
    list_names,
    read_number,
    write_number,
)
from pipeline.store.references import DEFAULT_ALIAS, NAME, VersionId, check_alias, check_name, parse_reference

DEFAULT_STORE = Path("model_store")


class ModelStore:
    """A folder of models, plus the built-in ones. It caches nothing, so any number of processes can share it.

    Every change ends in one rename. Readers therefore take no lock, and never create or alter anything.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self._lock = WriteLock(root)
        self.example_lock = WriteLock(root, "examples-")
        self.trainings = TrainingLocks(root / ".training")

    def resolve(self, ref: str) -> VersionId:
        """The version that `name`, `name:3` or `name@alias` means at this moment."""
        target = parse_reference(ref)
        if isinstance(target, VersionId):
            self._holding(target)
            return target
        folder = self._folder(target.name)
        version = folder.alias_target(target.alias)
        # An alias can move on, and its old version be deleted, between these two reads.
        while version is not None and not folder.has_version(version):
            previous, version = version, folder.alias_target(target.alias)
            if version == previous:
                raise self._no_version(VersionId(target.name, previous))
        if version is None:
            raise self._no_alias(target.name, target.alias)
        return VersionId(target.name, version)

    def manifest(self, version_id: VersionId) -> Manifest:
        return renamed(read_manifest(self._file_reader(version_id), str(version_id)), version_id)

    def verify(self, version_id: VersionId) -> Manifest:
        """The manifest, once every file and the feature revision have been checked too."""
        return self._read(version_id).manifest

    def provenance(self, version_id: VersionId) -> Provenance:
        return read_provenance(self._file_reader(version_id), str(version_id))

    def sources(self, version_id: VersionId) -> list[SourceClip] | None:
        """The clips outside the store that a version was trained on, or None if that is not recorded."""
        return self._holding(version_id).sources(version_id.version)

    def lost_labels(self, version_id: VersionId, alias: str = DEFAULT_ALIAS) -> list[str]:
        """The labels that callers of `alias` get now, and would no longer get from this version."""
        try:
            known = self.manifest(self.resolve(f"{version_id.name}@{alias}")).labels
        except (ModelNotFoundError, DamagedModelError):
            return []
        return sorted(set(known) - set(self.manifest(version_id).labels))

    def fetch(self, version_id: VersionId) -> None:
        """Verify a version, and download the pretrained weights that it needs unless this machine has them."""
        self._read(version_id).method().fetch()

    def load(self, version_id: VersionId) -> Model:
        """Verify a version and make it ready to recognise. It never downloads, so any request may cause it."""
        bundle = self._read(version_id)
        info = ModelInfo(name=version_id.name, version=version_id.version, method=bundle.manifest.method)
        return Model(info, bundle.recognizer())

    def list_models(self) -> list[ModelSummary]:
        """Built-in models first. Every version is verified, and damage is reported rather than raised."""
        return [summary for name in self._trained_names() if (summary := self._summarize(name)).versions]

    def describe(self, name: str) -> ModelSummary:
        self._existing(name)
        return self._summarize(name)

    def is_built_in(self, name: str) -> bool:
        return name in BUILT_IN_NAMES and not self._was_taken(name)

    def aliases(self, name: str) -> dict[str, int]:
        return self._folder(name).aliases()

    def names(self) -> list[str]:
        """Of the models that have a version or an example."""
        return [name for name in self._folder_names() if self._has_content(name)]

    def was_deleted(self, name: str) -> bool:
        return self._counter(name).exists() and not self._has_content(name)

    def example_folder(self, name: str) -> ExampleFolder:
        return ExampleFolder(self._folder(name).path / "examples")

    def check_name_is_usable(self, name: str) -> None:
        """Names that differ only by case would share one folder on macOS and Windows."""
        self._check_own(name)
        for other in self._folder_names():
            if other != name and other.lower() == name.lower() and self._has_content(other):
                raise ConflictError(f"{name!r} differs only by case from the model {other!r}. Use that, or a new name.")

    def check_publishable(self, name: str) -> None:
        """Raise now what `publish` would raise for this name and this store, before any training time is spent."""
        with self._changing(name):
            self.check_name_is_usable(name)

    def publish(self, name: str, model: TrainedModel) -> VersionId:
        """Add a version. Only a model's first version becomes its default."""
        now = datetime.now(UTC).replace(microsecond=0)
        return self.add(name, Bundle.pack(model, VersionId(name, 1), created_at=now))

    def set_alias(self, version_id: VersionId, alias: str = DEFAULT_ALIAS, *, verified: bool = False) -> None:
        """Create or move an alias. A damaged version is refused, so a promotion cannot take a model down.

        `verified` says that the caller has just had `verify` run, in a process that may load the version's method.
        """
        check_alias(alias)
        self._holding(version_id)
        with self._changing(version_id.name) as scratch:
            if not verified:
                self.verify(version_id)
            self._holding(version_id).set_alias(alias, version_id.version, scratch=scratch)

    def remove_alias(self, name: str, alias: str) -> None:
        folder = self._existing(name)
        with self._changing(name):
            if check_alias(alias) == DEFAULT_ALIAS:
                raise ConflictError(f"Every model keeps its {DEFAULT_ALIAS!r} alias. Move it, or delete the model.")
            if alias not in folder.aliases():
                raise self._no_alias(name, alias)
            folder.remove_alias(alias)

    def delete(self, version_id: VersionId) -> None:
        """Delete one version that no alias points to."""
        self._holding(version_id)
        with self._changing(version_id.name) as scratch:
            folder = self._holding(version_id)
            if aliases := [alias for alias, version in folder.aliases().items() if version == version_id.version]:
                raise VersionInUseError(
                    f"{version_id} is in use as {', '.join(f'{version_id.name}@{alias}' for alias in aliases)}. "
                    "Point that at another version first, or delete the whole model."
                )
            self._discard(version_id.name, folder.version_path(version_id.version), scratch)
            folder.sources_path(version_id.version).unlink(missing_ok=True)

    def delete_model(self, name: str) -> None:
        """Delete a model with all its versions, aliases and examples."""
        if not self._has_content(name):
            raise self._no_model(name)
        self._check_own(name)
        with self.example_lock.take(), self._changing(name) as scratch:
            if not self._has_content(name):
                raise self._no_model(name)
            if self.trainings.is_running(name):  # Its new version would bring the model back.
                raise TrainingInProgressError(f"{name} is being trained. Wait for that training, or stop it.")
            self._discard(name, self._folder(name).path, scratch)

    def archive(self, version_id: VersionId) -> bytes:
        """A verified version as the content of one file."""
        self.provenance(version_id)  # Refuses a user who may not read it, and so would export a part.
        return pack_archive(self._read(version_id))

    def export_version(self, version_id: VersionId, archive: Path) -> None:
        write_archive(self.archive(version_id), archive)

    def import_version(self, archive: Path, name: str | None = None) -> VersionId:
        """Verify an exported version and add it as the next version of `name`, by default the name it had."""
        bundle = read_archive(archive, archive.name)
        return self.add(bundle.manifest.name if name is None else name, bundle)

    def add(self, name: str, bundle: Bundle, sources: Sequence[SourceClip] | None = None) -> VersionId:
        """Make a packed or verified bundle the next version of `name`."""
        with self._changing(name) as scratch:
            self.check_name_is_usable(name)
            version_id = VersionId(name, self._highest_version(name) + 1)
            self._folder(name).add_version(bundle.renamed(version_id), sources, scratch=scratch)
        return version_id

    def sweep(self) -> None:
        """For a server's start: remove what killed writers left, and close what is open to other users."""
        self.make_private()
        self._lock.sweep()
        self.example_lock.sweep()

    def make_private(self) -> None:
        """Close the examples and the subjects' names of an older store to other users."""
        for name in filterfalse(self.is_built_in, self.names()):
            self._folder(name).make_private()

    def _discard(self, name: str, path: Path, scratch: Path) -> None:
        write_number(self._counter(name), self._highest_version(name), scratch=scratch)
        move(path, scratch / "deleted")

    def _highest_version(self, name: str) -> int:
        return max([read_number(self._counter(name)) or 0, *self._folder(name).versions()])

    def _counter(self, name: str) -> Path:
        """Outlives the model, so that a deleted version's number is never given out again."""
        return self.root / ".last-version" / name.lower()

    def _changing(self, name: str) -> AbstractContextManager[Path]:
        self._check_own(name)
        return self._lock.take_with_scratch()

    def _folder(self, name: str) -> ModelFolder:
        return ModelFolder((BUILT_IN_ROOT if self.is_built_in(name) else self.root) / check_name(name))

    def _folder_names(self) -> list[str]:
        own = sorted(name for name in list_names(self.root) if NAME.fullmatch(name) and name not in BUILT_IN_NAMES)
        return [*BUILT_IN_NAMES, *own]

    def _trained_names(self) -> list[str]:
        return [name for name in self._folder_names() if self._folder(name).versions()]

    def _has_content(self, name: str) -> bool:
        return bool(self._folder(name).versions() or self.example_folder(name).ids())

    def _existing(self, name: str) -> ModelFolder:
        folder = self._folder(name)
        if not folder.versions():
            raise self._no_model(name)
        return folder

    def _holding(self, version_id: VersionId) -> ModelFolder:
        folder = self._folder(version_id.name)
        if not folder.has_version(version_id.version):
            raise self._no_version(version_id)
        return folder

    def _no_model(self, name: str) -> ModelNotFoundError:
        return ModelNotFoundError(f"No model named {name!r}. Available: {', '.join(self._trained_names()) or 'none'}.")

    def _no_version(self, version_id: VersionId) -> ModelNotFoundError:
        versions = ", ".join(map(str, self._existing(version_id.name).versions()))
        return ModelNotFoundError(f"{version_id.name} has no version {version_id.version}. Available: {versions}.")

    def _no_alias(self, name: str, alias: str) -> ModelNotFoundError:
        aliases = ", ".join(self._existing(name).aliases()) or "none"
        return ModelNotFoundError(f"{name} has no alias {alias!r}. Available: {aliases}.")

    def _file_reader(self, version_id: VersionId) -> FileReader:
        def read(file_name: str) -> bytes:
            return (self._holding(version_id).version_path(version_id.version) / file_name).read_bytes()

        return read

    def _read(self, version_id: VersionId) -> Bundle:
        # The folder decides name and number, so a model that was copied by hand answers under its new name.
        return Bundle.read(self._file_reader(version_id), str(version_id)).renamed(version_id)

    def _summarize(self, name: str) -> ModelSummary:
        folder, versions = self._folder(name), []
        for version in folder.versions():
            checkpoint()
            try:
                manifest = self.verify(VersionId(name, version))
            except DamagedModelError as error:
                versions.append(VersionSummary(version=version, damage=str(error)))
            except ModelNotFoundError:  # Deleted since the listing.
                continue
            else:
                versions.append(
                    VersionSummary(
                        version=version,
                        method=manifest.method,
                        labels=manifest.labels,
                        accuracy=manifest.cross_validation.accuracy,
                        optimistic=manifest.cross_validation.optimistic,
                        created_at=manifest.created_at,
                    )
                )
        return ModelSummary(name=name, built_in=self.is_built_in(name), aliases=folder.aliases(), versions=versions)

    def _check_own(self, name: str) -> None:
        if check_name(name).lower() in BUILT_IN_NAMES and not self._was_taken(name):
            raise ReadOnlyModelError(
                f"{name!r} is reserved for a built-in model, which is read-only. Use another name."
            )

    def _was_taken(self, name: str) -> bool:
        """A store may have a model of this name from before the name was reserved. That one stays its owner's."""
        return name.lower() == "everyday" and (self.root / name).is_dir() and not self.root.samefile(BUILT_IN_ROOT)
