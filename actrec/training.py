"""Teaching a model."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from actrec.arguments import PathArgument, open_store
from actrec.batch import open_workers
from actrec.errors import ConflictingInputsError
from actrec.model import Model, load
from actrec.planning import Learned, TrainingPlan, check_found, plan_training, publish
from pipeline.errors import DatasetError
from pipeline.learning.auto import train_best
from pipeline.learning.datasets import Dataset, LabelledClip, open_dataset
from pipeline.learning.datasets.locating import Locator
from pipeline.learning.datasets.zipped import unpacked
from pipeline.learning.progress import ProgressCallback, no_progress
from pipeline.learning.samples import identify
from pipeline.learning.training import Training
from pipeline.learning.words import train_from_words
from pipeline.methods import methods_for
from pipeline.store import SourceClip, VersionId
from pipeline.store.bundle import Bundle


def train(
    dataset: PathArgument | None = None,
    *,
    name: str,
    store: PathArgument | None = None,
    method: str | None = None,
    preset: str | None = None,
    labels: Sequence[str] | None = None,
    examples_only: bool = False,
    base: str | None = None,
    columns: Mapping[str, str] | None = None,
    fps: float | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    cache: PathArgument | None = None,
    progress: ProgressCallback = no_progress,
) -> Model:
    """Add a version to the model `name`, and return it. Its `training` says how accurate it is.

    It learns from `dataset` (a folder of label folders, a label file or a zip), or from the words in `labels`. With
    neither, it learns from the model's stored examples and, unless `examples_only`, from the clips of its default
    version. `columns` names a label file's column for each role, such as `label`, and `fps` sets the clips' rate.
    With a `base`, such as `everyday`, it keeps that model's actions too, and so do later trainings on its examples.
    """
    if labels is not None and (dataset is not None or isinstance(labels, str)):
        raise ConflictingInputsError("Give either a dataset, or labels as a list of words.")
    if dataset is None and (columns or fps):
        raise ConflictingInputsError("columns and fps describe a dataset. Give one, or leave them out.")
    if labels is None:
        methods_for(method, preset)  # A wrong name is refused before a zip is unpacked.
    models = open_store(store)
    with ExitStack() as stack:
        clips = (
            None
            if dataset is None
            else stack.enter_context(open_dataset(Path(dataset).expanduser(), columns=columns, fps=fps))
        )
        plan = stack.enter_context(
            plan_training(
                models, name, clips, labels=labels, method=method, preset=preset, examples_only=examples_only, base=base
            )
        )
        report = publish(models, learn(plan, workers=workers, scheduler=scheduler, cache=cache, progress=progress))
        return replace(load(f"{name}:{report.model.version}", models.root), training=report)


def learn(
    plan: TrainingPlan,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    cache: PathArgument | None = None,
    progress: ProgressCallback = no_progress,
) -> Learned:
    """The slow step of a training. It changes nothing in the store but cached features."""
    if plan.words:
        return _pack(plan.name, Training(train_from_words(plan.words), [], [], []), None)
    methods, folder = methods_for(plan.method, plan.preset), Path(cache) if cache else None
    base = load(str(plan.base[1]), plan.base[0]).recognizer if plan.base else None
    if plan.base and base:
        methods = [base.method.model_copy(update={"base": str(plan.base[1])})]
    own_cache = None if cache else plan.features
    if own_cache:  # One folder per method, because each is pruned to what its latest training used.
        folder = own_cache / f"{plan.method or methods[0].name}.{plan.preset or 'default'}"
    with ExitStack() as stack:
        outside = plan.dataset.clips + _reopen(plan.earlier, stack)
        sources = _locate(outside)
        check_found(plan.name, sorted(set(plan.earlier) - set(sources), key=lambda clip: clip.name))
        dataset = replace(plan.dataset, clips=(*outside, *plan.examples))
        if plan.earlier:
            note = f"Beside its examples, it learned from {len(plan.earlier)} clips of the default version's dataset."
            dataset = replace(dataset, notes=(note,))
        training = train_best(
            dataset,
            methods,
            workers=partial(open_workers, workers, scheduler),
            cache=folder,
            prune_cache=bool(own_cache),
            progress=progress,
            base=base,
        )
    learned_from = set(training.model.provenance.clip_hashes)
    return _pack(plan.name, training, [clip for clip in sources if clip.sha256 in learned_from])


def _locate(clips: tuple[LabelledClip, ...]) -> list[SourceClip]:
    """Where each distinct, readable clip is, and the hash of what is there now."""
    return [
        SourceClip(
            path=str((clip.archive or clip.path).absolute()),
            zipped=clip.archive is not None,
            sha256=sha256,
            **{field: getattr(clip, field) for field in ("name", "label", "subject", "start_s", "end_s", "fps")},
        )
        for clip, sha256 in ((sample.clip, sample.source) for sample in identify(Dataset(clips), no_progress)[0])
    ]


def _reopen(sources: Sequence[SourceClip], stack: ExitStack) -> tuple[LabelledClip, ...]:
    """Clips from zips are unpacked until `stack` closes. One that is no longer in its zip is left out."""
    paths = {(clip.path, clip.name): Path(clip.path) for clip in sources if not clip.zipped}
    for archive in {clip.path for clip in sources if clip.zipped}:
        with suppress(DatasetError, OSError):
            root = stack.enter_context(unpacked(Path(archive)))
            find = partial(Locator(root, confined=True).find, folder=root)
            paths |= {(archive, clip.name): find(clip.name) for clip in sources if clip.path == archive}
    return tuple(
        LabelledClip(
            path,
            c.name,
            c.label,
            c.subject,
            start_s=c.start_s,
            end_s=c.end_s,
            archive=Path(c.path) if c.zipped else None,
            fps=c.fps,
        )
        for c in sources
        if (path := paths.get((c.path, c.name)))
    )


def _pack(name: str, training: Training, sources: Sequence[SourceClip] | None) -> Learned:
    bundle = Bundle.pack(training.model, VersionId(name, 1), created_at=datetime.now(UTC).replace(microsecond=0))
    return Learned(bundle, sources, training.report, list(training.candidates), training.events)
