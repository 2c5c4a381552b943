"""`auto`: train with each installed method, and keep the cheapest that is about as accurate as the best."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from math import sqrt
from pathlib import Path
from statistics import median
from time import process_time

from pipeline.errors import DatasetError, WeightsError
from pipeline.learning import tasks
from pipeline.learning.datasets import Dataset
from pipeline.learning.dispatch import WorkersArgument, opened
from pipeline.learning.feature_cache import FeatureCache
from pipeline.learning.progress import ProgressCallback, no_progress
from pipeline.learning.report import Candidate
from pipeline.learning.training import Training, train
from pipeline.methods import Method
from pipeline.processes.workers import Workers
from pipeline.recognition import clip as recognition
from pipeline.recognition.recognizer import Model, Recognizer
from pipeline.results import ModelInfo
from pipeline.video.frame import Source

_TIMED_CLIPS = 5
_OPTIMISM = "The method was chosen by this same figure, so it may be a little high."


def train_best(
    dataset: Dataset,
    methods: Sequence[Method],
    *,
    workers: WorkersArgument,
    cache: Path | None = None,
    prune_cache: bool = False,
    base: Recognizer | None = None,
    progress: ProgressCallback = no_progress,
) -> Training:
    """The chosen method's training, with every method's figures. The first is kept if nothing can be measured.

    `prune_cache` removes from `cache` whatever this training did not use.
    """
    used: list[Path] = []

    def train_with(method: Method) -> Training:
        training = train(dataset, method, workers=workers, cache=cache, progress=progress, base=base)
        used.extend(training.features)
        return training

    best = _compare(methods, train_with, workers)
    if cache and prune_cache:
        FeatureCache(cache).keep_only(used)
    return best


def _compare(methods: Sequence[Method], train_with: Callable[[Method], Training], workers: WorkersArgument) -> Training:
    first, *others = methods
    training = train_with(first)
    first = training.model.recognizer.method
    others = [method for method in others if method.name != first.name]
    if not others:
        return training
    if training.model.cross_validation.accuracy is None:
        return _noting(training, [f"Methods cannot be compared without an accuracy, so this is {first.name}."])
    trainings, notes = {first.name: training}, []
    for method in others:
        try:
            training = train_with(method)
        except (DatasetError, WeightsError) as error:
            notes.append(f"{method.name} was left out. {error}")
            continue
        if training.model.cross_validation.accuracy is None:
            notes.append(f"{method.name} was left out: it could use too few of the clips.")
        else:
            trainings[method.name] = training
    with opened(workers) as pool:
        candidates = choose(_measure(trainings, pool))
    kept = trainings[next(candidate.method for candidate in candidates if candidate.chosen)]
    checked = kept.model.cross_validation
    model = replace(kept.model, cross_validation=checked.model_copy(update={"notes": [*checked.notes, _OPTIMISM]}))
    return _noting(replace(kept, model=model, candidates=candidates), notes)


def choose(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Mark the cheapest whose accuracy is within one standard error of the best (Breiman et al. 1984)."""
    best = max(candidates, key=lambda candidate: candidate.accuracy)
    # Laplace's estimate, so that a perfect score on a few clips does not pass for a certain one.
    share = (best.correct + 1) / (best.total + 2)
    floor = best.accuracy - sqrt(share * (1 - share) / best.total)
    cheapest = min((each for each in candidates if each.accuracy >= floor), key=lambda each: each.cpu_ms_per_clip)
    return [each.model_copy(update={"chosen": each is cheapest}) for each in candidates]


def _measure(trainings: Mapping[str, Training], workers: Workers) -> list[Candidate]:
    clips = [outcome.clip for outcome in next(iter(trainings.values())).outcomes]
    spread = clips[:: max(len(clips) // _TIMED_CLIPS, 1)][:_TIMED_CLIPS]
    shipped = [tasks.source_of(clip, workers.ship) for clip in spread]
    return [
        Candidate(
            method=name,
            **training.model.cross_validation.model_dump(include={"accuracy", "correct", "total"}),
            cpu_ms_per_clip=workers.executor.submit(
                _cpu_ms_per_clip, tasks.learned_by(training.model.recognizer), shipped
            ).result(),
        )
        for name, training in trainings.items()
    ]


def _cpu_ms_per_clip(learned: tasks.Learned, clips: Sequence[Source]) -> float:
    """Processor time, which other work on the machine disturbs less than it does the clock."""
    method = learned[0]
    method.fetch()
    model = Model(ModelInfo(name="candidate", version=1, method=method.name), Recognizer(*learned))
    recognition.warm_up(model)
    times_s = []
    for clip in clips:
        started_s = process_time()
        recognition.recognize(clip, model)
        times_s.append(process_time() - started_s)
    return round(1000 * median(times_s), 1)


def _noting(training: Training, notes: Sequence[str]) -> Training:
    return replace(training, notes=[*training.notes, *notes])
