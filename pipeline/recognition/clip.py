"""One verdict for a whole clip."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from time import perf_counter
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from pipeline.actors.person.joints import NAMES
from pipeline.actors.view import Box, FramePair, Pose, View
from pipeline.arrays import Floats
from pipeline.features.interface import Step
from pipeline.features.pooling import RunningPool, merge
from pipeline.features.stream import Observation
from pipeline.recognition.long_clip import LongClip
from pipeline.recognition.prominence import collect_cast
from pipeline.recognition.recognizer import DEFAULT_THRESHOLD, Model, Recognizer, without_actor
from pipeline.recognition.repetitions import RepetitionCounter
from pipeline.results import Action, Recognition, Verdict
from pipeline.video.frame import Frame, Source

_SURE_IF_SLOW = 0.9
"""The confidence that a label needs at a low frame rate, where a walk looks like a run."""


class Observer(Protocol):
    def push(self, view: View, steps: list[Step]) -> None: ...


Watching = TypeVar("Watching", bound=Observer)


@dataclass
class _Actor(Generic[Watching]):
    pool: RunningPool
    counter: RepetitionCounter
    observers: Sequence[Watching]
    start_s: float | None = None
    end_s: float = 0.0
    number: int = 0

    def collect(self, observation: Observation) -> None:
        view, self.number = observation.view, observation.view.actor
        self.start_s, self.end_s = view.pair.previous.time_s if self.start_s is None else self.start_s, view.time_s
        self.pool.extend([step.values for step in observation.steps])
        self.counter.push(observation)
        for observer in self.observers:
            observer.push(view, observation.steps)


class Grounds(NamedTuple, Generic[Watching]):
    """What a verdict rests on."""

    pooled: Floats | None
    """None if no actor was found."""
    observers: Sequence[Watching]
    """Those that watched the foremost actor."""


def recognize(source: Source, model: Model, *, threshold: float | None = None) -> Recognition:
    """What the most prominent actor does. `threshold` is the confidence from which the best match is the label."""
    return recognize_with_grounds(source, model, tuple, threshold=threshold)[0]


def recognize_with_grounds(
    source: Source, model: Model, observers: Callable[[], Sequence[Watching]], *, threshold: float | None
) -> tuple[Recognition, Grounds[Watching]]:
    """`observers` is called for each actor."""
    started_s, recognizer = perf_counter(), model.recognizer
    stream = recognizer.method.stream()
    observations = stream.observe(source.frames(recognizer.method.frames))
    verdict, grounds = judge_observations(observations, recognizer, observers, threshold=threshold)
    if grounds.pooled is None and stream.actors.saw_motion:
        verdict = without_actor(verdict.score_type, "unknown")
    if source.info.low_frame_rate and threshold is None and verdict.label and (verdict.confidence or 0) < _SURE_IF_SLOW:
        verdict = verdict.model_copy(update={"status": "unknown", "label": None, "actions": []})
    elapsed_ms, crowded = round(1000 * (perf_counter() - started_s), 2), stream.actors.is_crowded
    return Recognition(
        **dict(verdict), model=model.info, video=source.info, elapsed_ms=elapsed_ms, crowded=crowded
    ), grounds


def judge_observations(
    observations: Iterable[Observation],
    recognizer: Recognizer,
    observers: Callable[[], Sequence[Watching]] = tuple,
    *,
    threshold: float | None = None,
) -> tuple[Verdict, Grounds[Watching]]:
    long_clip = LongClip(recognizer, DEFAULT_THRESHOLD if threshold is None else threshold)

    def shared() -> Iterator[Observation]:
        for observation in observations:
            long_clip.push(observation)
            yield observation

    leads, others = collect_cast(
        shared(),
        lambda: _Actor(RunningPool(recognizer.encode), RepetitionCounter(recognizer.method), observers()),
        _Actor.collect,
    )
    if not leads:
        return without_actor(recognizer.method.classifier.score_type), Grounds(None, ())
    pooled = merge([lead.pool for lead in leads])
    verdict = recognizer.judge(pooled, threshold=threshold)
    if not verdict.label and not recognizer.method.actors.gives_poses:
        # A bush in the wind or a passing car may be larger than the person, and must not hide what they do.
        for other in others:
            own = merge([other.pool])
            if (found := recognizer.judge(own, threshold=threshold)).label:
                leads, pooled, verdict = [other], own, found
                break
    repetitions = sum(lead.counter.total(verdict.label) for lead in leads) or None
    start_s, end_s = round(min(lead.start_s or 0 for lead in leads), 3), round(max(lead.end_s for lead in leads), 3)
    actions = (
        [Action(label=verdict.label, start_s=start_s, end_s=end_s, repetitions=repetitions)] if verdict.label else []
    )
    average = verdict.model_copy(update={"repetitions": repetitions, "actions": actions})
    return long_clip.verdict(average, [lead.number for lead in leads]), Grounds(pooled, leads[0].observers)


def warm_up(model: Model) -> None:
    """Run every compiled loop once, so that the first request does not wait for them to load."""
    try_out(model.recognizer)


def try_out(recognizer: Recognizer) -> Verdict:
    """The verdict on a made-up actor. It fails if the learned arrays do not fit the settings."""
    frames, describer = list(_sliding_bar()), recognizer.method.all_features.describer()
    recognizer.method.actors.warm_up(frames)
    # A person finder sees nobody in these frames, so the views are made up as well.
    joints = np.random.default_rng(0).normal(size=(len(NAMES), 3))
    pose, steps = Pose(10 * joints[:, :2], joints, np.ones(len(NAMES)), 1.0), []
    counter = RepetitionCounter(recognizer.method)
    for index, (previous, frame) in enumerate(pairwise(frames)):
        box = Box(10 + 4 * index, 20, 28 + 4 * index, 80)
        view = View(1, FramePair(frame, previous), box.left + 9, 50.0, 60.0, 50.0, box, pose=pose)
        counter.push(observation := Observation(view, describer.push(view)))
        steps += observation.steps
    counter.total(None)
    if not (steps := steps + describer.flush()):
        return without_actor(recognizer.method.classifier.score_type)
    return recognizer.judge_runs([np.stack([step.values for step in steps])])


def _sliding_bar() -> Iterator[Frame]:
    texture = np.random.default_rng(0).integers(120, 200, (96, 128), np.uint8)
    for index in range(24):
        grey = texture.copy()
        grey[20:80, 10 + 4 * index : 24 + 4 * index] = 30
        yield Frame(0.08 * index, grey, np.dstack([grey] * 3), 1.0)
