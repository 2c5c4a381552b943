"""The verdict on a clip much longer than the model's examples, where an average would hide a brief action."""

from collections import Counter, defaultdict
from collections.abc import Collection
from math import inf

from pipeline.features.stream import Observation
from pipeline.recognition.labels import is_backdrop, precedence
from pipeline.recognition.recognizer import Recognizer
from pipeline.recognition.segmenter import Change
from pipeline.recognition.window import ActorWindows, Sighting
from pipeline.results import Action, Span, Verdict

BRIEF_S = 2.5
"""Up to this length, every model judges a clip by its average alone."""
_LONG_EXAMPLES, _LONG_S, _ALWAYS_LONG_S = 3, 3.5, 30.0
"""A clip is long beyond this many typical examples and this many seconds, and always beyond the last."""
_SURE, _FAIRLY_SURE, _LASTING_S = 0.9, 0.75, 1.0
"""The confidence that an action needs in order to outrank the rest of a clip. Less will do if the lead keeps it up."""
_PASSING_S = 3.0
"""Another actor who is seen for less than this is half in the picture, and outranks nobody."""


class LongClip:
    """The timeline of a clip. Observations wait, and no window is judged, until the clip is long enough to need one."""

    def __init__(self, recognizer: Recognizer, threshold: float) -> None:
        self._recognizer, self._windows = recognizer, ActorWindows(recognizer, threshold)
        usual_s = recognizer.usual_steps / recognizer.method.frames.rate_hz
        self._long_s = min(max(_LONG_EXAMPLES * usual_s, _LONG_S), _ALWAYS_LONG_S)
        self._learned_windows = recognizer.windows_s is not None
        self._start_s, self._lasted_s = inf, 0.0
        self._seen_s: dict[int, float] = defaultdict(float)
        self._waiting: list[Observation | Sighting] | None = []
        self._ended: list[Change] = []

    def push(self, seen: Observation | Sighting) -> None:
        sighting, ready = Sighting.of(seen), [seen]
        self._start_s = min(self._start_s, sighting.time_s)
        self._lasted_s = sighting.time_s - self._start_s
        self._seen_s[sighting.actor] += sighting.time_s - sighting.previous_s
        if self._waiting is not None:
            # A person's repetitions are counted from their joints, so their pictures need not wait.
            self._waiting.append(seen.without_pictures() if isinstance(seen, Observation) and seen.view.pose else seen)
            if self._lasted_s <= (BRIEF_S if self._learned_windows else self._long_s):
                return
            ready, self._waiting = self._waiting, None
        for each in ready:
            self._ended += [change for change in self._windows.push(each) if change.has_ended and change.span.label]

    def verdict(self, average: Verdict, leads: Collection[int]) -> Verdict:
        """`average` is the verdict on the leading actors' whole time. It stands unless a span outranks it."""
        self._ended.sort(key=lambda change: (change.span.start_s, change.span.actor))
        is_long = self._lasted_s > self._long_s
        best = _strongest(self._contenders(average, leads, is_long=is_long))
        if not best and not is_long:
            return average
        actions = [Action(**change.span.model_dump(include=set(Action.model_fields))) for change in self._ended]
        verdict = self._verdict_of(best) if best and best.span.label != average.label else average
        # Among several actions that repeat, the count over the whole time may be another's.
        is_mixed = verdict.label and any((each.repetitions or 0) > 1 for each in actions if each.label != verdict.label)
        repetitions = (None if is_mixed else verdict.repetitions) or self._repetitions(verdict.label)
        return verdict.model_copy(update={"actions": actions, "repetitions": repetitions})

    def _contenders(self, average: Verdict, leads: Collection[int], *, is_long: bool) -> list[Change]:
        """The spans that may give the clip its label."""
        striking = [change for change in self._ended if self._is_striking(change.span, leads)]
        if is_long and self._learned_windows:
            return striking or [change for change in self._ended if change.span.actor in leads]
        # The average is the better judge of a clip like the examples, and for a model trained on whole clips.
        return [] if average.label and not self._is_backdrop(average.label) else striking

    def _is_striking(self, span: Span, leads: Collection[int]) -> bool:
        """Whether it outranks the rest of the clip."""
        if self._is_backdrop(str(span.label)):
            return False
        if precedence(str(span.label)) > 0:
            return True
        if span.actor not in leads:
            return span.confidence >= _SURE and self._seen_s[span.actor] >= _PASSING_S
        return span.confidence >= (_FAIRLY_SURE if span.end_s - span.start_s >= _LASTING_S else _SURE)

    def _is_backdrop(self, label: str) -> bool:
        """By its name, or because training found it to look like one."""
        found = self._recognizer.arrays.get("is_backdrop")
        return is_backdrop(label) or (found is not None and bool(found[self._recognizer.labels.index(label)]))

    def _verdict_of(self, change: Change) -> Verdict:
        assert change.scores is not None
        return Verdict(
            status="recognized",
            label=change.span.label,
            best_match=change.span.label,
            confidence=change.span.confidence,
            score_type=self._recognizer.method.classifier.score_type,
            scores=self._recognizer.ranked(change.scores),
        )

    def _repetitions(self, label: str | None) -> int | None:
        """Of the actor who did most: two people's ten are not twenty."""
        counts: Counter[int] = Counter()
        for span, *_ in self._ended:
            counts[span.actor] += span.repetitions or 0 if span.label == label else 0
        return max(counts.values(), default=0) or None


def _strongest(changes: list[Change]) -> Change | None:
    """The surest span of the label that has precedence, or else the most time and confidence in all."""
    evidence: dict[str | None, float] = defaultdict(float)
    for span, *_ in changes:
        evidence[span.label] += (span.end_s - span.start_s) * span.confidence
    return max(
        changes,
        key=lambda each: (precedence(str(each.span.label)), evidence[each.span.label], each.span.confidence),
        default=None,
    )
