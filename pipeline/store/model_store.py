"""Changing the models of a store, and the rules that every change keeps."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from itertools import filterfalse
from pathlib import Path

from pipeline.errors import (
    ConflictError,
    ReadOnlyModelError,
    TrainingInProgressError,
    VersionInUseError,
)
from pipeline.store.archive import read_archive
from pipeline.store.built_in import BUILT_IN_NAMES
from pipeline.store.bundle import Bundle
from pipeline.store.catalog import ModelCatalog
from pipeline.store.durable import move
from pipeline.store.locks import TrainingLocks, WriteLock
from pipeline.store.manifest import TrainedModel
from pipeline.store.model_folder import (
    SourceClip,
    read_number,
    write_number,
)
from pipeline.store.references import DEFAULT_ALIAS, VersionId, check_alias, check_name

DEFAULT_STORE = Path("model_store")


class ModelStore(ModelCatalog):
    """Every change is made under a lock and ends in one rename, so a reader sees all of it or none."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self._lock = WriteLock(root)
        self.example_lock = WriteLock(root, "examples-")
        self.trainings = TrainingLocks(root / ".training")

    def was_deleted(self, name: str) -> bool:
        return self._counter(name).exists() and not self._has_content(name)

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

    def _check_own(self, name: str) -> None:
        if check_name(name).lower() in BUILT_IN_NAMES and not self._was_taken(name):
            raise ReadOnlyModelError(
                f"{name!r} is reserved for a built-in model, which is read-only. Use another name."
            )
