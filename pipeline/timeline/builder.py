"""Frames in, each actor's actions out as they start and end. Timelines and live streams both run on this."""

from collections import deque
from typing import NamedTuple

import numpy as np

from pipeline.actors.view import Box
from pipeline.arrays import Floats
from pipeline.features.interface import Step
from pipeline.features.pooling import pool_statistics
from pipeline.features.stream import Observation
from pipeline.recognition.recognizer import DEFAULT_THRESHOLD, Recognizer
from pipeline.results import LiveActor, TimedBox
from pipeline.timeline.segmenter import Change, Segmenter
from pipeline.video.frame import Frame

_HOP_S = 0.15
"""An actor is judged at most this often."""
_SHORTEST_WINDOW_S = 0.3
_CONTEXT_WINDOWS = 3
_FEWEST_STEPS = 6
_BRIEF_STEPS = 20
_SURE = 0.9


class Update(NamedTuple):
    """What one frame settled. It concerns earlier times, because the pipeline looks ahead."""

    boxes: list[tuple[int, TimedBox]]
    """Each with its actor's number."""
    changes: list[Change]


class TimelineBuilder:
    """Memory depends on how many people move at once, not on how long they are followed."""

    def __init__(self, recognizer: Recognizer, *, threshold: float | None = None) -> None:
        self._recognizer = recognizer
        self._threshold = DEFAULT_THRESHOLD if threshold is None else threshold
        self._features = recognizer.method.stream()
        self._windows: dict[int, _ActorWindow] = {}
        self._latest: Frame | None = None

    def push(self, frame: Frame) -> Update:
        self._latest = frame
        return self._digest(self._features.push(frame))

    def flush(self) -> Update:
        """End every open span."""
        return self._digest(self._features.flush())

    def actors(self) -> list[LiveActor]:
        """Those in motion: what each has been doing, and where they are in the very latest frame."""
        if (frame := self._latest) is None:
            return []
        return [
            LiveActor(
                **window.segmenter.span(frame.time_s).model_dump(exclude={"start_s", "end_s"}),
                box=_displayed(box, frame),
            )
            for actor, box in self._features.actors.latest_boxes().items()
            if (window := self._windows.get(actor))
        ]

    def _digest(self, observations: list[Observation]) -> Update:
        update = Update([], [])
        for view, steps, is_last in observations:
            if view.actor not in self._windows:
                # The previous frame may be from before a gap in the timestamps.
                start_s = max(view.pair.previous.time_s, view.time_s - 0.5)
                brevity = min(self._recognizer.usual_steps / _BRIEF_STEPS, 1)
                segmenter = Segmenter(view.actor, self._recognizer.labels, self._threshold, start_s, brevity=brevity)
                self._windows[view.actor] = _ActorWindow(self._recognizer, segmenter)
            window = self._windows[view.actor]
            for step in steps:
                update.changes.extend(window.push(step))
            if is_last:
                update.changes.extend(self._windows.pop(view.actor).close(view.time_s))
            else:
                update.boxes.append((view.actor, _displayed(view.box, view.pair.frame)))
        return update


class _ActorWindow:
    """One actor's motion between two rests, judged through a sliding window."""

    def __init__(self, recognizer: Recognizer, segmenter: Segmenter) -> None:
        self._recognizer = recognizer
        self.segmenter = segmenter
        self._fresh: list[Step] = []
        self._window: deque[tuple[float, Floats]] = deque()

    def push(self, step: Step) -> list[Change]:
        self._fresh.append(step)
        due_s = self._window[-1][0] + _HOP_S if self._window else self._fresh[0].time_s + _SHORTEST_WINDOW_S
        return self._judge() if step.time_s >= due_s else []

    def close(self, end_s: float) -> list[Change]:
        if not self._fresh and not self._window:
            return []
        return (self._judge() if self._fresh else []) + self.segmenter.close(end_s)

    def _judge(self) -> list[Change]:
        window, times = self._window, [step.time_s for step in self._fresh]
        weight_s = min(times[-1] - window[-1][0], 0.5) if window else _HOP_S
        window.extend(zip(times, self._recognizer.encode(np.stack([step.values for step in self._fresh])), strict=True))
        self._fresh = []
        now_s, window_s, usual_steps = times[-1], self._recognizer.method.window_s, self._recognizer.usual_steps
        while window[0][0] < now_s - _CONTEXT_WINDOWS * window_s:
            window.popleft()
        statistics = np.stack([row for _, row in window])
        # A brief action would be diluted in a window longer than its training clips.
        first = max(
            sum(time_s < now_s - window_s for time_s, _ in window), len(window) - max(usual_steps, _FEWEST_STEPS)
        )
        probabilities = self._recognizer.probabilities(pool_statistics(statistics[first:]))
        if first and probabilities.max() < _SURE:
            # A longer look makes a steady action surer. It may not outvote the latest second, which marks the end.
            steady = self._recognizer.probabilities(pool_statistics(statistics))
            if steady.argmax() == probabilities.argmax() and steady.max() > probabilities.max():
                probabilities = steady
        return self.segmenter.push(
            probabilities, centre_s=(window[first][0] + now_s) / 2, weight_s=weight_s, now_s=now_s
        )


def _displayed(box: Box, frame: Frame) -> TimedBox:
    left, top, right, bottom = (int(side * frame.displayed_per_px) for side in box)
    return TimedBox(round(frame.time_s, 3), left, top, max(right - left, 1), max(bottom - top, 1))
