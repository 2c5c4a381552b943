"""The verdict on a clip much longer than the model's examples, where an average would hide a brief action."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from math import inf

from pipeline.features.stream import Observation
from pipeline.recognition.recognizer import Recognizer
from pipeline.recognition.segmenter import Change
from pipeline.recognition.window import ActorWindows
from pipeline.results import Action, Span, Verdict

_LONG_EXAMPLES, _LONG_S = 3, 3.5
"""A clip is long beyond this many typical examples, and this many seconds."""
_MAX_WAITING_S = 30.0
"""Nor is a clip short beyond this, since its steps wait in memory until that is known."""
_SEVERAL_WINDOWS_S = 2.5
"""A model that was trained on windows can find a brief action in a clip from this length."""
_SURE, _FAIRLY_SURE, _LASTING_S = 0.9, 0.75, 1.0
"""The confidence that an action needs in order to outrank the rest of a clip. Less will do if the lead keeps it up."""
_PASSING_S = 3.0
"""Another actor who is seen for less than this is half in the picture, and outranks nobody."""
_BACKDROP = re.compile(
    r"walk(ing)?|stand(ing)?|sit(ting)?|lying|lie|still|idle|rest(ing)?|normal|other|none|nothing|background|adl|ok"
    r"|(no|non|not)[ _-].*"
)
"""Labels that name what people do between actions."""
_FALL, _CHANGE_OF_POSTURE = re.compile(r"fall(s|ing)?"), re.compile(r"(sit|stand|get|lie)[ _-]?(down|up)")


def _rank(span: Span) -> int:
    """A fall outranks any other action, and any other outranks sitting down and getting up."""
    label = str(span.label).casefold()
    return bool(_FALL.fullmatch(label)) - bool(_CHANGE_OF_POSTURE.fullmatch(label))


def names_backdrop(label: str) -> bool:
    return bool(_BACKDROP.fullmatch(label.casefold()))


class LongClip:
    """It does no work until the clip turns out to be long."""

    def __init__(self, recognizer: Recognizer, threshold: float) -> None:
        self._recognizer, self._threshold = recognizer, threshold
        usual_s = recognizer.usual_steps / recognizer.method.frames.rate_hz
        self._long_s = min(max(_LONG_EXAMPLES * usual_s, _LONG_S), _MAX_WAITING_S)
        self._waiting_s = self._long_s if recognizer.windows_s is None else _SEVERAL_WINDOWS_S
        self._lasted_s, self._start_s = 0.0, inf
        self._windows = ActorWindows(recognizer, threshold)
        self._waiting: list[Observation] | None = []
        self._ended: list[Change] = []
        self._seen_s: dict[int, float] = defaultdict(float)

    def push(self, observation: Observation) -> None:
        ready, self._start_s = [observation], min(self._start_s, observation.view.time_s)
        self._lasted_s = observation.view.time_s - self._start_s
        if self._waiting is not None:
            self._waiting.append(observation)
            if self._lasted_s <= self._waiting_s:
                return
            ready, self._waiting = self._waiting, None
        for each in ready:
            self._seen_s[each.view.actor] += each.view.time_s - each.view.pair.previous.time_s
            self._ended += [change for change in self._windows.push(each) if change.has_ended and change.span.label]

    def verdict(self, average: Verdict, leads: Collection[int]) -> Verdict | None:
        """`average` is the verdict on the leading actor's whole time. None if the clip is short, and that stands."""
        self._ended.sort(key=lambda change: (change.span.start_s, change.span.actor))
        actions = [Action(**change.span.model_dump(include=set(Action.model_fields))) for change in self._ended]
        striking = [change for change in self._ended if self._is_striking(change.span, leads)]
        if self._recognizer.windows_s is not None and self._lasted_s > self._long_s:
            candidates = striking or [change for change in self._ended if change.span.actor in leads]
        else:
            # The average is the better judge of a clip like the examples, and for a model trained on whole clips.
            candidates = [] if average.label and not self._is_backdrop(average.label) else striking
        if not candidates and self._lasted_s <= self._long_s:
            return None
        evidence: dict[str | None, float] = defaultdict(float)
        for span, *_ in candidates:
            evidence[span.label] += (span.end_s - span.start_s) * span.confidence
        best = max(
            candidates,
            key=lambda each: (_rank(each.span), evidence[each.span.label], each.span.confidence),
            default=None,
        )
        if best is None or best.span.label == average.label:
            # Among several actions that repeat, the count over the whole time may be another's.
            is_mixed = any((each.repetitions or 0) > 1 and each.label != average.label for each in actions)
            in_spans = self._repetitions(average.label)
            repetitions = in_spans if average.label and is_mixed else average.repetitions or in_spans
            return average.model_copy(update={"actions": actions, "repetitions": repetitions})
        assert best.scores is not None
        label, scores = best.span.label, self._recognizer.ranked(best.scores)
        fields = {"label": label, "best_match": label, "confidence": best.span.confidence, "actions": actions}
        return average.model_copy(
            update={**fields, "status": "recognized", "scores": scores, "repetitions": self._repetitions(label)}
        )

    def _is_striking(self, span: Span, leads: Collection[int]) -> bool:
        """Whether it outranks the rest of the clip."""
        if self._is_backdrop(str(span.label)):
            return False
        if _rank(span) > 0:
            return True
        if span.actor not in leads:
            return span.confidence >= _SURE and self._seen_s[span.actor] >= _PASSING_S
        return span.confidence >= (_FAIRLY_SURE if span.end_s - span.start_s >= _LASTING_S else _SURE)

    def _repetitions(self, label: str | None) -> int | None:
        """Of the actor who did most: two people's ten are not twenty."""
        counts: Counter[int] = Counter()
        for span, *_ in self._ended:
            counts[span.actor] += span.repetitions or 0 if span.label == label else 0
        return max(counts.values(), default=0) or None

    def _is_backdrop(self, label: str) -> bool:
        found = self._recognizer.arrays.get("is_backdrop")
        is_found = found is not None and bool(found[self._recognizer.labels.index(label)])
        return is_found or names_backdrop(label)
