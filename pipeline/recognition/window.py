"""One actor's steps, judged through a sliding window, as spans that start and end."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Floats
from pipeline.features.interface import Step
from pipeline.features.pooling import pool_statistics
from pipeline.features.stream import Observation
from pipeline.recognition.recognizer import Assessment, Recognizer
from pipeline.recognition.repetitions import LONGEST_REST_S, RepetitionCounter
from pipeline.recognition.segmenter import Change, Segmenter
from pipeline.results import Span

_HOP_S, _RESTING_HOP_S = 0.15, 0.45
"""An actor is judged at most this often."""
_SHORTEST_WINDOW_S = 0.3
_FULL_SHARE = 0.6
"""A class with a window of its own is judged once the actor has been seen for this share of it."""
_CONTEXT_WINDOWS, _SURE = 3, 0.9
"""With one window for all classes, a verdict below this probability is also tried on this many windows' worth."""
_FEWEST_STEPS, _BRIEF_STEPS = 6, 20


class Sighting(NamedTuple):
    """All that a window needs of an observation. Without pictures or joints, no repetitions are counted in it."""

    actor: int
    time_s: float
    previous_s: float
    is_resting: bool
    is_last: bool
    steps: list[Step]

    @classmethod
    def of(cls, seen: "Observation | Sighting") -> "Sighting":
        if isinstance(seen, Sighting):
            return seen
        view = seen.view
        return cls(view.actor, view.time_s, view.pair.previous.time_s, view.is_resting, seen.is_last, seen.steps)


class ActorWindows:
    """A window for each actor in view, and a count of repetitions that outlasts their pauses."""

    def __init__(
        self, recognizer: Recognizer, threshold: float, segmenter: Callable[..., Segmenter] = Segmenter
    ) -> None:
        self._recognizer, self._threshold, self._segmenter = recognizer, threshold, segmenter
        self.open: dict[int, ActorWindow] = {}
        self._counters: dict[int, RepetitionCounter] = {}

    def push(self, seen: Observation | Sighting) -> list[Change]:
        actor, time_s, previous_s, is_resting, is_last, steps = Sighting.of(seen)
        if actor not in self.open:
            # The previous frame may be from before a gap in the timestamps.
            start_s = max(previous_s, time_s - 0.5)
            self._counters = {
                each: counter
                for each, counter in self._counters.items()
                if each in self.open or counter.movement.latest_s > start_s - LONGEST_REST_S
            }
            self._counters.setdefault(actor, RepetitionCounter(self._recognizer.method))
            self.open[actor] = ActorWindow(self._recognizer, actor, self._threshold, start_s, self._segmenter)
        window, counter = self.open[actor], self._counters[actor]
        if isinstance(seen, Observation):
            counter.push(seen, window.segmenter.span(time_s) if counter.movement.is_full else None)
        changes = [change for step in steps for change in window.push(step, is_resting=is_resting)]
        if is_last:
            changes += self.open.pop(actor).close(time_s)
        return [counter.counted(change) for change in changes]

    def span(self, actor: int, end_s: float) -> Span:
        """What an actor in view is doing, with the repetitions of their set so far."""
        span = self.open[actor].segmenter.span(end_s)
        return span.model_copy(update={"repetitions": self._counters[actor].so_far(span)})


class ActorWindow:
    """It lasts for as long as the actor is seen without a break."""

    def __init__(
        self,
        recognizer: Recognizer,
        actor: int,
        threshold: float,
        start_s: float,
        segmenter: Callable[..., Segmenter] = Segmenter,
    ) -> None:
        self._recognizer = recognizer
        brevity = min(recognizer.usual_steps / _BRIEF_STEPS, 1)
        self.segmenter = segmenter(actor, recognizer.labels, threshold, start_s, brevity=brevity)
        self._fresh: list[Step] = []
        self._judged: deque[tuple[float, Floats]] = deque()
        lengths_s = recognizer.windows_s
        self._kept_s = _CONTEXT_WINDOWS * recognizer.method.window_s if lengths_s is None else float(lengths_s.max())

    def push(self, step: Step, *, is_resting: bool = False) -> list[Change]:
        self._fresh.append(step)
        hop_s = _RESTING_HOP_S if is_resting else _HOP_S
        due_s = self._judged[-1][0] + hop_s if self._judged else self._fresh[0].time_s + _SHORTEST_WINDOW_S
        return self._judge() if step.time_s >= due_s else []

    def close(self, end_s: float) -> list[Change]:
        if not self._fresh and not self._judged:
            return []
        return (self._judge() if self._fresh else []) + self.segmenter.close(end_s)

    def _judge(self) -> list[Change]:
        judged, fresh_s = self._judged, [step.time_s for step in self._fresh]
        now_s = fresh_s[-1]
        weight_s = min(now_s - judged[-1][0], 0.5) if judged else _HOP_S
        judged.extend(zip(fresh_s, self._recognizer.encode(np.stack([s.values for s in self._fresh])), strict=True))
        self._fresh = []
        while judged[0][0] < now_s - self._kept_s:
            judged.popleft()
        ages_s, statistics = now_s - np.array([row[0] for row in judged]), np.stack([row[1] for row in judged])
        if (lengths_s := self._recognizer.windows_s) is None:
            seen_s, assessment = self._with_one_window(ages_s, statistics)
            lead_in_s = 0.0
        else:
            seen_s, assessment = min(lengths_s.min(), ages_s[0]), self._with_own_windows(ages_s, statistics, lengths_s)
            lead_in_s = (min(lengths_s[assessment.probabilities.argmax()], ages_s[0]) - seen_s) / 2
        return self.segmenter.push(
            assessment.probabilities,
            centre_s=float(now_s - seen_s / 2),
            weight_s=weight_s,
            now_s=now_s,
            lead_in_s=float(lead_in_s),
            scores=assessment.scores,
        )

    def _with_one_window(self, ages_s: Floats, statistics: Floats) -> tuple[float, Assessment]:
        """The length of the window, and its assessment."""
        recognizer = self._recognizer
        # A brief action would be diluted in a window longer than its training clips.
        longest = max(recognizer.usual_steps, _FEWEST_STEPS)
        first = max(int((ages_s > recognizer.method.window_s).sum()), len(ages_s) - longest)
        (latest,) = recognizer.assess([pool_statistics(statistics[first:])])
        if first and latest.probabilities.max() < _SURE:
            # A longer look makes a steady action surer. It may not outvote the latest second, which marks the end.
            (steady,) = recognizer.assess([pool_statistics(statistics)])
            agrees = steady.probabilities.argmax() == latest.probabilities.argmax()
            if agrees and steady.probabilities.max() > latest.probabilities.max():
                latest = steady
        return float(ages_s[first]), latest

    def _with_own_windows(self, ages_s: Floats, statistics: Floats, lengths_s: Floats) -> Assessment:
        """A longer action takes precedence, because a part of it may look like a shorter one: a squat like sitting."""
        distinct_s = sorted(set(lengths_s.tolist()), reverse=True)
        assessments = self._recognizer.assess([pool_statistics(statistics[ages_s <= each]) for each in distinct_s])
        scores, probabilities, unclaimed = assessments[0].scores.copy(), np.zeros(len(lengths_s)), 1.0
        for length_s, assessment in zip(distinct_s, assessments, strict=True):
            own = lengths_s == length_s
            scores[own] = assessment.scores[own]
            if ages_s[0] >= _FULL_SHARE * length_s:
                probabilities[own] = unclaimed * assessment.probabilities[own]
                unclaimed -= probabilities[own].sum()
        return Assessment(scores, probabilities)
