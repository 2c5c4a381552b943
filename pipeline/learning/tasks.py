"""What runs on a worker. Arguments and results are plain values, so the worker may be on another machine."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from io import BytesIO
from math import inf
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from threadpoolctl import threadpool_limits

from pipeline.arrays import NamedArrays
from pipeline.errors import ClipTooShortError, NoMotionError
from pipeline.learning.datasets import LabelledClip
from pipeline.learning.events import detection
from pipeline.learning.examples import Example, Stretch, extract_example
from pipeline.learning.feature_cache import Extracted
from pipeline.learning.fitting import fit
from pipeline.learning.negatives import Unannotated
from pipeline.learning.replay import Replay, ReplayRecorder
from pipeline.methods import Method
from pipeline.processes.workers import Call, Shipped
from pipeline.recognition import clip as recognition
from pipeline.recognition.long_clip import BRIEF_S, LongClip
from pipeline.recognition.recognizer import DEFAULT_THRESHOLD, Recognizer
from pipeline.results import BACKGROUND, Verdict
from pipeline.video.frame import Source
from pipeline.video.opening import open_path

Key = TypeVar("Key")
T = TypeVar("T")

_BEFORE_S, _AFTER_S, _BRIEFEST_S = 2.0, 1.5, 0.4

Learned = tuple[Method, tuple[str, ...], NamedArrays]
"""The arguments of a `Recognizer`, without whatever it derives from them."""
Footage = Shipped | Source
"""The file of a replay, or else the video itself."""


def learned_by(recognizer: Recognizer) -> Learned:
    return recognizer.method, recognizer.labels, dict(recognizer.arrays)


class TrainingSet(NamedTuple):
    """What one model is to learn from."""

    method: Method
    examples: list[Shipped]
    labels: list[str]
    groups: list[str]
    unannotated: list[tuple[Shipped, list[Stretch]]]
    base: Learned | None


class TestClip(NamedTuple):
    example: Shipped
    footage: Footage | None
    """Of a whole clip that may be too long to judge by its average."""


def source_of(clip: LabelledClip, ship: Callable[[Path], Shipped]) -> Source:
    return open_path(clip.path, name=clip.name, fps=clip.fps, start_s=clip.start_s, end_s=clip.end_s, ship=ship)


def extraction(labelled: LabelledClip, method: Method, ship: Callable[[Path], Shipped]) -> Call[Extracted]:
    """A stretch is read with the video around it, so it may be as brief as any segment of a timeline."""
    start_s, end_s = labelled.start_s or 0.0, inf if labelled.end_s is None else labelled.end_s
    first_s, padding_s = max(start_s - _BEFORE_S, 0), max(_BRIEFEST_S - (end_s - start_s), 0) / 2
    wider = replace(labelled, start_s=first_s or None, end_s=None if end_s == inf else end_s + _AFTER_S)
    stretch = start_s - first_s - padding_s, end_s - first_s + padding_s
    person = labelled.person and replace(labelled.person, time_s=labelled.person.time_s - first_s)
    return _extract, (source_of(wider, ship), replace(labelled, person=person), stretch, method)


def _extract(clip: Source, labelled: LabelledClip, stretch: Stretch, method: Method) -> Extracted:
    method.fetch()
    is_whole = not (labelled.start_s or labelled.person) and labelled.end_s is None
    recorder = ReplayRecorder(clip, method) if is_whole else None
    try:
        example = extract_example(
            clip,
            method,
            stretch,
            augment=labelled.label != BACKGROUND,
            person=labelled.person,
            observations=recorder.observe() if recorder else None,
        )
    except NoMotionError:
        if clip.info.duration_s <= stretch[0]:
            raise ClipTooShortError(f"{labelled.title} begins after the video's end. Check its start_s.") from None
        raise
    replay = recorder.to_bytes() if recorder and clip.info.duration_s > BRIEF_S else None
    return Extracted(example.to_bytes(), clip.info.truncated, replay)


def detect(footage: Footage, models: Sequence[Learned], thresholds: Sequence[float]) -> list[detection.Detections]:
    models[0][0].fetch()
    video = Replay.load(_opened(footage)) if isinstance(footage, Shipped) else footage
    return detection.detect(video, [Recognizer(*each) for each in models], thresholds)


def learn(training_set: TrainingSet) -> Learned:
    method, examples, labels, groups, unannotated, base = training_set
    videos = _Lazy(lambda each: Unannotated(_load(each[0]), each[1]), unannotated)
    # Threads change the order of sums, so a model would otherwise depend on whose executor ran this.
    with threadpool_limits(1):
        return learned_by(fit(method, _Lazy(_load, examples), labels, groups, videos, base and Recognizer(*base)))


def judge(learned: Learned, clips: list[TestClip]) -> list[Verdict]:
    return list(map(partial(_verdict, Recognizer(*learned)), clips))


def learn_and_judge(
    training_set: TrainingSet, held_out: list[TestClip], keep: bool
) -> tuple[Learned | None, list[Verdict]]:
    """The model too, if the caller would `keep` it."""
    learned = learn(training_set)
    return learned if keep else None, judge(learned, held_out)


def _verdict(recognizer: Recognizer, clip: TestClip) -> Verdict:
    """As in recognition, a long clip is judged by its timeline too."""
    method = recognizer.method
    if not isinstance(clip.footage, Shipped | None):
        method.fetch()
        observations = method.stream().observe(clip.footage.frames(method.frames))
        return recognition.judge_observations(observations, recognizer)[0]
    example, long_clip = _load(clip.example), LongClip(recognizer, DEFAULT_THRESHOLD)
    for _, sighting in Replay.load(_opened(clip.footage)).sightings if clip.footage else ():
        long_clip.push(sighting)
    return long_clip.verdict(recognizer.judge_runs(example.runs), example.actors)


class _Lazy(Sequence[T]):
    """Loads an item each time it is asked for, so that memory does not grow with the dataset."""

    def __init__(self, load: Callable[[Key], T], keys: Sequence[Key]) -> None:
        self._loaders = [partial(load, key) for key in keys]

    def __len__(self) -> int:
        return len(self._loaders)

    def __getitem__(self, index: Any) -> Any:
        return self._loaders[index]()


def _load(file: Shipped) -> Example:
    return Example.load(_opened(file))


def _opened(file: Shipped) -> Path | BytesIO:
    return file if isinstance(file, Path) else BytesIO(file)
