"""What runs on a worker. Arguments and results are plain values, so the worker may be on another machine."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import NamedTuple, overload

from threadpoolctl import threadpool_limits

from pipeline.arrays import NamedArrays
from pipeline.errors import ClipTooShortError, NoMotionError
from pipeline.learning.datasets import LabelledClip
from pipeline.learning.events import detection
from pipeline.learning.examples import Example, Stretch, extract_example
from pipeline.learning.feature_cache import Extracted
from pipeline.learning.fitting import fit
from pipeline.learning.negatives import Unannotated
from pipeline.methods import Method
from pipeline.processes.workers import Call, Shipped
from pipeline.recognition import clip as recognition
from pipeline.recognition.recognizer import Model, Recognizer
from pipeline.results import BACKGROUND, ModelInfo, Recognition, Timeline, Verdict
from pipeline.store.durable import storage_errors
from pipeline.timeline.whole_video import build_timeline
from pipeline.video.frame import Source
from pipeline.video.opening import open_path

_BEFORE_S, _AFTER_S, _BRIEFEST_S = 2.0, 1.5, 0.4

Learned = tuple[Method, tuple[str, ...], NamedArrays]
"""The arguments of a `Recognizer`, without whatever it derives from them."""


def learned_by(recognizer: Recognizer) -> Learned:
    return recognizer.method, recognizer.labels, dict(recognizer.arrays)


class Lesson(NamedTuple):
    """What one model is to learn from."""

    method: Method
    examples: list[Shipped]
    labels: list[str]
    groups: list[str]
    unannotated: list[tuple[Shipped, list[Stretch]]]
    base: Learned | None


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
    try:
        example = extract_example(clip, method, stretch, augment=labelled.label != BACKGROUND, person=labelled.person)
    except NoMotionError:
        if clip.info.duration_s <= stretch[0]:
            raise ClipTooShortError(f"{labelled.title} begins after the video's end. Check its start_s.") from None
        raise
    with _scratch_file() as path:
        example.save(path)
        return Extracted(path.read_bytes(), clip.info.truncated)


def recognize(source: Source, info: ModelInfo, learned: Learned, threshold: float | None) -> Recognition:
    learned[0].fetch()  # This worker's machine may not be the one that loaded the model.
    return recognition.recognize(source, Model(info, Recognizer(*learned)), threshold=threshold)


def timeline(source: Source, info: ModelInfo, learned: Learned, threshold: float | None, keypoints: bool) -> Timeline:
    learned[0].fetch()
    return build_timeline(source, Model(info, Recognizer(*learned)), threshold=threshold, keypoints=keypoints)


def detect(source: Source, models: Sequence[Learned], thresholds: Sequence[float]) -> list[detection.Detections]:
    models[0][0].fetch()
    return detection.detect(source, [Recognizer(*each) for each in models], thresholds)


def learn(lesson: Lesson) -> Learned:
    method, examples, labels, groups, unannotated, base = lesson
    videos = list(
        map(Unannotated, _StoredExamples([file for file, _ in unannotated]), [each for _, each in unannotated])
    )
    # Threads change the order of sums, so a model would otherwise depend on whose executor ran this.
    with threadpool_limits(1):
        return learned_by(fit(method, _StoredExamples(examples), labels, groups, videos, base and Recognizer(*base)))


def judge(learned: Learned, examples: list[Shipped]) -> list[Verdict]:
    recognizer = Recognizer(*learned)
    return [recognizer.judge_runs(example.runs) for example in _StoredExamples(examples)]


def learn_and_judge(lesson: Lesson, held_out: list[Shipped]) -> tuple[Learned, list[Verdict]]:
    learned = learn(lesson)
    return learned, judge(learned, held_out)


class _StoredExamples(Sequence[Example]):
    """Loads an example each time it is asked for, so that memory does not grow with the dataset."""

    def __init__(self, files: list[Shipped]) -> None:
        self._files = files

    def __len__(self) -> int:
        return len(self._files)

    @overload
    def __getitem__(self, index: int) -> Example: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Example]: ...
    def __getitem__(self, index: int | slice) -> Example | Sequence[Example]:
        if isinstance(index, slice):
            return _StoredExamples(self._files[index])
        file = self._files[index]
        if isinstance(file, Path):
            return Example.load(file)
        with _scratch_file() as path:
            path.write_bytes(file)
            return Example.load(path)


@contextmanager
def _scratch_file() -> Iterator[Path]:
    with storage_errors("write a temporary file"), tempfile.TemporaryDirectory(prefix="actrec-example-") as folder:
        yield Path(folder) / "example.npz"
