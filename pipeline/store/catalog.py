"""Finding and reading the models of a store."""

from pathlib import Path

from pipeline.errors import (
    DamagedModelError,
    ModelNotFoundError,
)
from pipeline.processes.child import checkpoint
from pipeline.recognition.recognizer import Model
from pipeline.results import ModelInfo
from pipeline.store.archive import pack_archive, write_archive
from pipeline.store.built_in import BUILT_IN_NAMES, BUILT_IN_ROOT
from pipeline.store.bundle import Bundle, FileReader, read_manifest, read_provenance, renamed
from pipeline.store.example_folder import ExampleFolder
from pipeline.store.manifest import Manifest, Provenance
from pipeline.store.model_folder import (
    ModelFolder,
    ModelSummary,
    SourceClip,
    VersionSummary,
    list_names,
)
from pipeline.store.references import DEFAULT_ALIAS, NAME, VersionId, check_name, parse_reference


class ModelCatalog:
    """A folder of models, plus the built-in ones. It caches nothing, so any number of processes can share it.

    It takes no lock, and never creates or alters anything in the folder.
    """

    def __init__(self, root: Path) -> None:
        self.root = root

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

    def example_folder(self, name: str) -> ExampleFolder:
        return ExampleFolder(self._folder(name).path / "examples")

    def archive(self, version_id: VersionId) -> bytes:
        """A verified version as the content of one file."""
        self.provenance(version_id)  # Refuses a user who may not read it, and so would export a part.
        return pack_archive(self._read(version_id))

    def export_version(self, version_id: VersionId, archive: Path) -> None:
        write_archive(self.archive(version_id), archive)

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

    def _was_taken(self, name: str) -> bool:
        """A store may have a model of this name from before the name was reserved. That one stays its owner's."""
        return name.lower() == "everyday" and (self.root / name).is_dir() and not self.root.samefile(BUILT_IN_ROOT)
