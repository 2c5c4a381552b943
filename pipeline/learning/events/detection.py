"""A video's timeline at many thresholds, from one pass. Only the segmenter depends on the threshold."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from pipeline.arrays import Floats
from pipeline.learning.replay import Replay, observe_live
from pipeline.recognition.recognizer import DEFAULT_THRESHOLD, Recognizer
from pipeline.recognition.segmenter import Change, Segmenter
from pipeline.recognition.window import ActorWindows, Sighting
from pipeline.results import VideoInfo
from pipeline.video.frame import Source


class Detection(NamedTuple):
    """A segment with a label."""

    label: str
    start_s: float
    end_s: float
    confidence: float
    reported_s: float
    """The time of the frame on which a live stream would have announced it."""


class Detections(NamedTuple):
    video: VideoInfo
    by_threshold: dict[float, list[Detection]]


def detect(video: Source | Replay, recognizers: Sequence[Recognizer], thresholds: Sequence[float]) -> list[Detections]:
    """For each recognizer. They must all describe video in the same way, as the models of one run do."""
    logs = [_Log(thresholds) for _ in recognizers]
    windows = [
        ActorWindows(recognizer, DEFAULT_THRESHOLD, partial(_Sweep, log))
        for recognizer, log in zip(recognizers, logs, strict=True)
    ]
    for now_s, seen in video.sightings if isinstance(video, Replay) else observe_live(video, recognizers[0].method):
        for log, each in zip(logs, windows, strict=True):
            log.now_s = now_s
            each.push(Sighting.of(seen))
    return [Detections(video.info, log.detections) for log in logs]


class _Log:
    def __init__(self, thresholds: Sequence[float]) -> None:
        self.now_s = 0.0
        self.detections: dict[float, list[Detection]] = {each: [] for each in thresholds}
        self._reported_s: dict[tuple[float, int], float] = {}

    def add(self, threshold: float, changes: list[Change]) -> None:
        for change in changes:
            span = change.span
            if not change.has_ended:
                self._reported_s[threshold, span.actor] = self.now_s
            elif span.label:
                reported_s = self._reported_s.pop((threshold, span.actor))
                self.detections[threshold].append(
                    Detection(span.label, span.start_s, span.end_s, span.confidence, reported_s)
                )


class _Sweep(Segmenter):
    """Hands one actor's windows to a segmenter for each threshold, and their changes to the log."""

    def __init__(
        self, log: _Log, actor: int, labels: Sequence[str], threshold: float, start_s: float, **options: Any
    ) -> None:
        super().__init__(actor, labels, threshold, start_s, **options)
        self._log = log
        self._segmenters = {each: Segmenter(actor, labels, each, start_s, **options) for each in log.detections}

    def push(self, probabilities: Floats, **window: Any) -> list[Change]:
        for threshold, segmenter in self._segmenters.items():
            self._log.add(threshold, segmenter.push(probabilities, **window))
        return []

    def close(self, end_s: float) -> list[Change]:
        for threshold, segmenter in self._segmenters.items():
            self._log.add(threshold, segmenter.close(end_s))
        return []
