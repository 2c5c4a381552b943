"""The verdict on a clip much longer than the model's examples, where an average would hide a brief action."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection

from pipeline.features.stream import Observation
from pipeline.recognition.recognizer import Recognizer
from pipeline.recognition.segmenter import Change
from pipeline.recognition.window import ActorWindows
from pipeline.results import Action, Verdict

_LONG_EXAMPLES, _LONG_S = 3, 3.5
"""A clip is long beyond this many typical examples, and this many seconds."""
_MAX_WAITING_S = 30.0
"""Nor is a clip short beyond this, since its steps wait in memory until that is known."""
_SURE, _SURE_OF_OTHERS = 0.8, 0.9
"""The confidence that an action needs in order to outrank the rest of a clip, and if another actor does it."""
_PASSING_S = 3.0
"""Another actor who is seen for less than this is half in the picture, and outranks nobody."""
_BACKDROP = re.compile(
    r"walk(ing)?|stand(ing)?|sit(ting)?|lying|lie|still|idle|rest(ing)?|normal|other|none|nothing|background|adl|ok"
    r"|(no|non|not)[ _-].*"
)
"""Labels that name what people do between actions."""


def names_backdrop(label: str) -> bool:
    return bool(_BACKDROP.fullmatch(label.casefold()))


class LongClip:
    """It does no work until the clip turns out to be long."""

    def __init__(self, recognizer: Recognizer, threshold: float) -> None:
        self._recognizer, self._threshold = recognizer, threshold
        usual_s = recognizer.usual_steps / recognizer.method.frames.rate_hz
        self._long_s = min(max(_LONG_EXAMPLES * usual_s, _LONG_S), _MAX_WAITING_S)
        self._windows = ActorWindows(recognizer, threshold)
        self._waiting: list[Observation] | None = []
        self._ended: list[Change] = []
        self._seen_s: dict[int, float] = defaultdict(float)

    @property
    def is_long(self) -> bool:
        return self._waiting is None

    def push(self, observation: Observation) -> None:
        ready = [observation]
        if self._waiting is not None:
            self._waiting.append(observation)
            if observation.view.time_s - self._waiting[0].view.time_s <= self._long_s:
                return
            ready, self._waiting = self._waiting, None
        for each in ready:
            self._seen_s[each.view.actor] += each.view.time_s - each.view.pair.previous.time_s
            self._ended += [change for change in self._windows.push(each) if change.has_ended and change.span.label]

    def verdict(self, average: Verdict, leads: Collection[int]) -> Verdict:
        """`average` is the verdict on the leading actor's whole time. It stands unless an action outranks it."""
        self._ended.sort(key=lambda change: (change.span.start_s, change.span.actor))
        actions = [Action(**change.span.model_dump(include=set(Action.model_fields))) for change in self._ended]
        evidence: dict[str, float] = defaultdict(float)
        for span, *_ in self._ended:
            evidence[str(span.label)] += (span.end_s - span.start_s) * span.confidence
        striking = [
            change
            for change in self._ended
            if change.span.confidence >= (_SURE if change.span.actor in leads else _SURE_OF_OTHERS)
            and not self._is_backdrop(str(change.span.label))
            and (change.span.actor in leads or self._seen_s[change.span.actor] >= _PASSING_S)
        ]
        # A model that was trained on whole clips is less sure of its windows, and needs a striking one to overrule.
        own = [change for change in self._ended if change.span.actor in leads]
        if self._recognizer.windows_s is not None:
            candidates = striking or own
        else:
            candidates = [] if average.label and not self._is_backdrop(average.label) else striking
        if not candidates:
            # Among several actions that repeat, the count over the whole time may be another's.
            is_mixed = any((each.repetitions or 0) > 1 and each.label != average.label for each in actions)
            in_spans = self._repetitions(average.label)
            repetitions = in_spans if average.label and is_mixed else average.repetitions or in_spans
            return average.model_copy(update={"actions": actions, "repetitions": repetitions})
        best = max(candidates, key=lambda each: (evidence[str(each.span.label)], each.span.confidence))
        assert best.scores is not None
        label, scores = best.span.label, self._recognizer.ranked(best.scores)
        fields = {"label": label, "best_match": label, "confidence": best.span.confidence, "actions": actions}
        return average.model_copy(
            update={**fields, "status": "recognized", "scores": scores, "repetitions": self._repetitions(label)}
        )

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
