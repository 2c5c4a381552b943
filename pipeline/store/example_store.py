"""The example clips that models are taught from."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from pydantic import Field

from pipeline.errors import ExampleConflictError, ExampleNotFoundError, ModelNotFoundError, StorageError
from pipeline.results import Result
from pipeline.store.durable import PRIVATE_FOLDER, copy_file, make_folder, move, put_file, sync_folder
from pipeline.store.example_folder import ExampleFolder, NewExample, StoredExample
from pipeline.store.model_store import ModelStore


class ExampleSummary(Result):
    """What one model has been given to learn from."""

    model: str
    examples: int
    labels: dict[str, int] = Field(description="How many examples have each label.")


class ExampleStore:
    """Examples live in their model's folder, so a model may have some before it has a version, and they go with it."""

    def __init__(self, models: ModelStore) -> None:
        self._models = models
        self._lock = models.example_lock

    def summarize(self) -> list[ExampleSummary]:
        """Every model that has examples."""
        counts = {name: Counter(each.label for each in self.folder(name).read_all()) for name in self._models.names()}
        return [
            ExampleSummary(model=name, examples=labels.total(), labels=dict(sorted(labels.items())))
            for name, labels in counts.items()
            if labels
        ]

    def of_model(self, name: str) -> list[StoredExample]:
        examples = self.folder(name).read_all()
        if not examples and name not in self._models.names():
            raise ModelNotFoundError(f"No model named {name!r}. Adding an example creates it.")
        return examples

    def get(self, name: str, example_id: str) -> StoredExample:
        if example := self.folder(name).read(example_id):
            return example
        raise _no_example(name, example_id)

    def open_clip(self, name: str, example: StoredExample) -> BinaryIO:
        try:
            return (self.folder(name).clips / example.sha256).open("rb")
        except FileNotFoundError:
            raise _no_example(name, example.id) from None

    def add(self, name: str, new: NewExample) -> tuple[StoredExample, bool]:
        """The stored example, and whether it is new. Adding one again changes nothing."""
        folder, example = self.folder(name), new.example
        with self._lock.take_with_scratch() as scratch:
            if not folder.ids():
                self._models.check_name_is_usable(name)
            if not (folder.clips / example.sha256).exists():
                self._put_clip(new, folder, scratch)
            if not (stored := folder.read(example.id)):
                folder.write(example, scratch=scratch)
                return example, True
        if stored.fps != example.fps:
            raise ExampleConflictError(
                f"{example.filename} is already the example {stored.id}, at another rate. Delete that one first."
            )
        if stored.label != example.label or example.subject not in (None, stored.subject):
            raise ExampleConflictError(
                f"{example.filename} is already the example {stored.id}, with the label {stored.label!r} and "
                f"{f'the subject {stored.subject!r}' if stored.subject else 'no subject'}. Change that one instead."
            )
        return stored, False

    def set_base(self, name: str, ref: str) -> None:
        """Make the model's first training keep the actions of `ref`. It needs an example first."""
        with self._lock.take_with_scratch() as scratch:
            put_file(self.folder(name).path / "base", ref.encode(), scratch=scratch)

    def change(self, name: str, example_id: str, **fields: str | None) -> StoredExample:
        """Give an example another `label` or `subject`."""
        with self._lock.take_with_scratch() as scratch:
            example = self.get(name, example_id).model_copy(update=fields)
            self.folder(name).write(example, scratch=scratch)
        return example

    def delete(self, name: str, example_id: str) -> None:
        """Works on a full disk, which is when it is most needed."""
        folder = self.folder(name)
        with self._lock.take():
            if example_id not in folder.ids():
                raise _no_example(name, example_id)
            if self._models.aliases(name):  # Only a model that has versions can have learned from it.
                folder.note_deletion(example_id)
            folder.record(example_id).unlink()
            sync_folder(folder.path)
            if not self._models.trainings.is_running(name):
                folder.remove_unused()

    @contextmanager
    def hold_for_training(self, name: str) -> Iterator[None]:
        """Until the block ends the model cannot be deleted, and the clips of deleted examples stay on disk."""
        self._models.check_publishable(name)
        self._models.make_private()
        with self._lock.take():
            hold = self._models.trainings.hold(name)
        try:
            with hold:
                yield
        finally:
            with suppress(StorageError), self._lock.take():
                if self.folder(name).clips.is_dir() and not self._models.trainings.is_running(name):
                    self.folder(name).remove_unused()

    def sweep(self) -> None:
        """Remove the clips that a killed writer left without a record."""
        if folders := [ExampleFolder(path) for path in self._models.root.glob("*/examples")]:
            with self._lock.take():
                for folder in folders:
                    if not self._models.trainings.is_running(folder.path.parent.name):
                        folder.remove_unused_clips()

    def folder(self, name: str) -> ExampleFolder:
        return self._models.example_folder(name)

    def _put_clip(self, new: NewExample, folder: ExampleFolder, scratch: Path) -> None:
        staged, sha256 = scratch / "clip", new.example.sha256
        try:
            # Models share a clip through hard links, so each can delete its own without asking the others.
            staged.hardlink_to(next(self._models.root.glob(f"*/examples/clips/{sha256}")))
        except (StopIteration, OSError):
            copy_file(new.clip, staged)
        make_folder(folder.path, PRIVATE_FOLDER)
        make_folder(folder.clips, PRIVATE_FOLDER)
        move(staged, folder.clips / sha256)


def _no_example(name: str, example_id: str) -> ExampleNotFoundError:
    return ExampleNotFoundError(f"{name} has no example {example_id[:80]!r}. List its examples to see their ids.")
