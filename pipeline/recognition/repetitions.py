"""Each span's repetitions, counted through the set that it belongs to."""

from collections import deque
from dataclasses import dataclass, field

from pipeline.features.stream import Observation
from pipeline.methods import Method
from pipeline.recognition.labels import can_repeat
from pipeline.recognition.movement import Movement
from pipeline.recognition.segmenter import Change
from pipeline.results import Span

LONGEST_REST_S = 10.0
"""An action that resumes within this time continues its set."""
_MARGIN_S = 0.6
"""A span's ends are uncertain, so a repetition may reach this far beyond them."""
_FEWEST_ALONE = 3
"""Unknown movement with fewer repetitions than this leaves them to the set that it interrupts."""
_KEPT_TIMES = 1000


@dataclass
class _Set:
    start_s: float
    counted_from_s: float
    """Repetitions before this are settled, because their movement has been forgotten."""
    end_s: float = float("inf")
    settled: int = 0
    settled_s: deque[float] = field(default_factory=lambda: deque(maxlen=_KEPT_TIMES))
    reported: int = 0
    """By the spans that have ended."""
    shown: int = 0
    """The highest count so far, which a live display never goes below."""


class RepetitionCounter:
    """One actor's. A set is all their spans of one label, until they rest for long or repeat something else."""

    def __init__(self, method: Method) -> None:
        self.movement = Movement(method)
        self._sets: dict[str | None, _Set] = {}

    def push(self, observation: Observation, open_span: Span | None = None) -> None:
        """`open_span` is needed once the movement is full. Without it, the actor's whole time is one set."""
        if self.movement.is_full:
            self._set_of(open_span)
            self._settle()
        self.movement.push(observation)

    def total(self, label: str | None) -> int:
        """Over the actor's whole time."""
        return self._count(self._set_of(None), float("inf"))[0] if can_repeat(label) else 0

    def so_far(self, span: Span) -> int | None:
        """Of the set that this open span belongs to."""
        if not can_repeat(span.label):
            return None
        own = self._set_of(span)
        own.shown = max(own.shown, self._count(own, float("inf"))[0])
        return own.shown if own.shown >= (1 if span.label else 2) else None

    def counted(self, change: Change) -> Change:
        """The change, with the repetitions of its set that no earlier span has."""
        span = change.span
        times_s: list[float] = []
        if change.has_ended:
            count, ends_s = self._close(span)
            times_s = [round(min(max(end_s, span.start_s), span.end_s), 3) for end_s in ends_s]
        elif count := self.so_far(span):
            count = max(count - self._set_of(span).reported, 0)
        return change._replace(span=span.model_copy(update={"repetitions": count}), repetition_times_s=tuple(times_s))

    def _close(self, span: Span) -> tuple[int | None, list[float]]:
        if not can_repeat(span.label):
            return None, []
        own, until_s = self._set_of(span), span.end_s + _MARGIN_S
        total, times_s = self._count(own, until_s)
        count, own.end_s, own.reported = max(total - own.reported, 0), span.end_s, max(total, own.reported)
        if span.label is None:
            del self._sets[None]
            sets = [each for each in self._sets.values() if span.start_s - each.end_s < _MARGIN_S]
            if count < (_FEWEST_ALONE if sets else 2):
                return None, []
            for each in sets:
                each.reported, each.end_s = max(each.reported, self._count(each, until_s)[0]), span.end_s
        elif count > 1:
            self._sets = {span.label: own}
        return count if own.reported else None, times_s[-count:] if count else []

    def _set_of(self, span: Span | None) -> _Set:
        if span is None:
            return self._sets.setdefault(None, _Set(0, 0))
        own = self._sets.get(span.label)
        if own is None or (span.start_s - own.end_s > LONGEST_REST_S if span.label else span.start_s != own.start_s):
            own = self._sets[span.label] = _Set(span.start_s, span.start_s - (_MARGIN_S if span.label else 0))
        own.end_s = float("inf")
        return own

    def _count(self, own: _Set, until_s: float) -> tuple[int, list[float]]:
        """The repetitions of a set, and when the latest of them were complete."""
        ends_s = [cycle.complete_s for cycle in self.movement.cycles(own.counted_from_s, until_s)]
        return own.settled + len(ends_s), [*own.settled_s, *ends_s]

    def _settle(self) -> None:
        """Forget the older half of the movement. Each set goes on from the end of a cycle, so that none is cut."""
        times_s = self.movement.times_s
        half_s, latest_s = times_s[len(times_s) // 2], times_s[len(times_s) * 3 // 4]
        for own in self._sets.values():
            if own.counted_from_s < half_s:
                cycles = self.movement.cycles(own.counted_from_s, times_s[-1])
                cycles = [cycle for cycle in cycles if cycle.complete_s <= latest_s]
                own.settled += len(cycles)
                own.settled_s.extend(cycle.complete_s for cycle in cycles)
                own.counted_from_s = max([half_s, *(cycle.turn_s for cycle in cycles)])
        self.movement.forget(half_s)
