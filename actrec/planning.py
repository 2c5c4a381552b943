"""The first and last steps of every training: deciding what it learns from, and storing the new version.

They load no image library, so a server runs them itself and gives only `actrec.training.learn` to another process.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from actrec.errors import ConflictingInputsError
from actrec.reports import EventReport, TrainingReport
from pipeline.errors import DamagedModelError, DatasetError, InputError, MissingClipsError, ModelNotFoundError
from pipeline.learning.datasets import Dataset, LabelledClip, check_spelling
from pipeline.learning.report import Candidate, Report
from pipeline.learning.words import check_labels
from pipeline.methods import DEFAULT_METHOD
from pipeline.results import ModelInfo
from pipeline.store import DEFAULT_ALIAS, ExampleStore, ModelStore, SourceClip, StoredExample, VersionId
from pipeline.store.bundle import Bundle
from pipeline.store.durable import PRIVATE_FOLDER, make_folder, storage_errors
from pipeline.store.example_folder import example_id

_OR_FORGET = "To learn from the examples alone, and forget the rest, set examples_only."


@dataclass(frozen=True)
class TrainingPlan:
    """What a new version learns from: `words`, a `dataset`, or stored `examples` together with `earlier` clips."""

    name: str
    method: str | None = None
    preset: str | None = None
    words: Sequence[str] = ()
    dataset: Dataset = field(default_factory=Dataset)
    examples: Sequence[LabelledClip] = ()
    earlier: Sequence[SourceClip] = ()
    features: Path | None = None
    """The model's own feature cache, for a training on its examples."""
    base: tuple[Path, VersionId] | None = None
    """The version whose actions the new one keeps, and its store."""


@dataclass(frozen=True)
class Learned:
    """A trained version that is not in a store yet."""

    bundle: Bundle
    sources: Sequence[SourceClip] | None
    evaluation: Report
    candidates: list[Candidate]
    events: EventReport | None


@contextmanager
def plan_training(
    store: ModelStore,
    name: str,
    dataset: Dataset | None = None,
    *,
    labels: Sequence[str] | None = None,
    method: str | None = None,
    preset: str | None = None,
    examples_only: bool = False,
    base: str | None = None,
) -> Iterator[TrainingPlan]:
    """Refuse what can be known to fail. Until the block ends, the model and the plan's examples stay in the store."""
    if labels is not None and (dataset or method or preset):
        raise InputError("A model from words has its own method. Give labels without a method or a preset.")
    if examples_only and (dataset or labels is not None):
        raise ConflictingInputsError("examples_only is for a training on stored examples. Leave it out.")
    if base and (labels is not None or method or preset):
        raise ConflictingInputsError("A model keeps the method of its base. Give no method, preset or labels with one.")
    if not (base or dataset or labels is not None or method or preset or examples_only):
        base = _earlier_base(store, name)
    from_base = (store.root, _usable_base(store, base)) if base else None
    words = [] if labels is None else check_labels(labels)
    stored = ExampleStore(store)
    with stored.hold_for_training(name):
        folder = stored.folder(name)
        if words:
            yield TrainingPlan(name, words=words)
        elif dataset:
            note = f"This version has not learned from the {len(folder.ids())} examples that are stored for {name}."
            noted = replace(dataset, notes=(*dataset.notes, note)) if folder.ids() else dataset
            yield TrainingPlan(name, method, preset, dataset=noted, base=from_base)
        else:
            if not (examples := stored.of_model(name)):
                raise DatasetError(f"{name} has no examples to learn from. Add some first.")
            earlier = [] if examples_only else _earlier_clips(store, name, examples)
            clips = [_as_clip(example, folder.clips) for example in examples]
            check_spelling([(clip.label, clip.name) for clip in earlier] + [(clip.label, clip.name) for clip in clips])
            with storage_errors("keep the extracted features"):
                make_folder(folder.features, PRIVATE_FOLDER)
            yield TrainingPlan(
                name, method, preset, examples=clips, earlier=earlier, features=folder.features, base=from_base
            )


def publish(store: ModelStore, learned: Learned) -> TrainingReport:
    manifest = learned.bundle.manifest
    new = store.add(manifest.name, learned.bundle, learned.sources)
    return TrainingReport(
        model=ModelInfo(name=new.name, version=new.version, method=manifest.method),
        is_default=store.aliases(new.name).get(DEFAULT_ALIAS) == new.version,
        evaluation=learned.evaluation,
        candidates=learned.candidates,
        events=learned.events,
    )


def check_found(name: str, missing: Sequence[SourceClip]) -> None:
    if missing:
        raise MissingClipsError(
            f"{name} would forget what it learned from clips that have been moved or changed, or cannot be read here: "
            f"{len(missing)}, such as {missing[0].name}. Put them back, or add them as examples. {_OR_FORGET}"
        )


def _earlier_base(store: ModelStore, name: str) -> str | None:
    """That of the default version, or before there is one, the model whose alerts the examples correct."""
    try:
        recorded = store.manifest(store.resolve(name)).parameters.get("base")
    except (ModelNotFoundError, DamagedModelError):
        return store.example_folder(name).base()
    return recorded if isinstance(recorded, str) else None


def _usable_base(store: ModelStore, ref: str) -> VersionId:
    version = store.resolve(ref)
    if (method := store.manifest(version).method) != DEFAULT_METHOD:
        raise InputError(f"{version} is a {method} model, and only a {DEFAULT_METHOD} model can be trained from.")
    return version


def _earlier_clips(store: ModelStore, name: str, examples: Sequence[StoredExample]) -> list[SourceClip]:
    """The clips that the default version learned from, and that the examples do not replace."""
    try:
        current = store.resolve(name)
        sources = store.sources(current)
        if sources is None:
            _check_examples_suffice(store, current, examples)
            return []
    except (ModelNotFoundError, DamagedModelError):  # No version answers callers, so they can lose nothing.
        return []
    replaced = {example.id for example in examples}
    earlier = [clip for clip in sources if example_id(clip.sha256, clip.start_s, clip.end_s) not in replaced]
    check_found(name, [clip for clip in earlier if not os.access(clip.path, os.R_OK)])
    return earlier


def _check_examples_suffice(store: ModelStore, version: VersionId, examples: Sequence[StoredExample]) -> None:
    """For a version whose clips cannot be located: one that was imported, or made by release 0.1, or from words."""
    manifest, hashes = store.manifest(version), set(store.provenance(version).clip_hashes)
    if not hashes and (lacking := sorted(set(manifest.labels) - {example.label for example in examples})):
        raise MissingClipsError(
            f"{version} was made from words, and no example shows {', '.join(lacking)}. Add examples of each. "
            f"{_OR_FORGET}"
        )
    # An example that was deleted is forgotten on purpose.
    given = {example.id: example.sha256 for example in examples} | store.example_folder(version.name).deleted()
    found = [sha256 for sha256 in given.values() if sha256 in hashes]
    if missing := max(len(hashes - set(found)), manifest.training.clips - len(found)):
        raise MissingClipsError(
            f"{version} knows {', '.join(manifest.labels)}, from clips that are not among its examples: {missing}. "
            "A new version would forget them. Add those clips as examples, or train a version from their dataset and "
            f"make it the default. {_OR_FORGET}"
        )


def _as_clip(example: StoredExample, folder: Path) -> LabelledClip:
    # File names need not be unique, and the id is what a user needs to relabel or delete a reported clip.
    name, path = f"{example.filename} [{example.id}]", (folder / example.sha256).absolute()
    return LabelledClip(
        path,
        name,
        example.label,
        example.subject,
        None,
        example.start_s,
        example.end_s,
        fps=example.fps,
        person=example.person,
    )
