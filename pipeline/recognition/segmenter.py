"""One actor's wavering window verdicts as steady spans, decided as they arrive."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Floats
from pipeline.results import Span

_TO_START_S, _TO_SWITCH_S, _TO_LAPSE_S = 0.08, 0.12, 0.3
"""Lead in confidence, times seconds, to start an action, to change to another, and to fall back to `unknown`."""
_STEADY_WINDOWS, _BENEFIT_OF_DOUBT = 6, 0.2
"""An action that has won so many windows lasts while it is the best match, down to this share of the threshold."""
_DOUBT_S = 2.0
"""It lasts at most this long without a window above the threshold, and then ends where the doubt began."""
_SHORTEST_S = 0.7
"""Less unknown motion than this is not worth a span."""
_RUN_UP_S = 0.4
"""An action wins a window only once it fills most of it, so it began this long before the window's centre."""


class Change(NamedTuple):
    """A span has begun, and `end_s` is only how far it is known; or it has ended."""

    span: Span
    has_ended: bool
    scores: Floats | None = None
    """Those of its most confident window."""
    repetition_times_s: tuple[float, ...] = ()


@dataclass
class _Claim:
    """The case for one state since it took the lead."""

    start_s: float
    lead: float = 0.0
    confidence_sum: float = 0.0
    windows: int = 0
    peak: tuple[float, Floats | None] = (-1, None)
    """The highest confidence, and that window's scores."""

    def support(self, confidence: float, scores: Floats | None) -> None:
        self.peak = max(self.peak, (confidence, scores), key=lambda peak: peak[0])
        self.confidence_sum += confidence
        self.windows += 1

    def joined(self, later: "_Claim | None") -> "_Claim":
        if later is None:
            return self
        return replace(
            self, confidence_sum=self.confidence_sum + later.confidence_sum, windows=self.windows + later.windows
        )

    @property
    def confidence(self) -> float:
        return self.confidence_sum / max(self.windows, 1)


class Segmenter:
    """A cumulative-sum test (Page 1954): a rival takes over once its lead has added up, as of when that lead began.

    States are the classes, and `unknown`, which always scores the threshold. Only actions announce their start.
    """

    def __init__(
        self, actor: int, labels: Sequence[str], threshold: float, start_s: float, *, brevity: float = 1
    ) -> None:
        """`brevity` is below 1 for actions that are over too soon to build the usual lead."""
        self._to_start_s = _TO_START_S * brevity
        self._actor, self._labels, self._threshold = actor, labels, threshold
        self._state = self._unknown = len(labels)
        self._held = _Claim(start_s)
        self._rivals: dict[int, _Claim] = {}
        self._doubt: _Claim | None = None
        """The latest windows of the open action, if they were below the threshold."""
        self._follows_action = False

    def push(
        self,
        probabilities: Floats,
        *,
        centre_s: float,
        weight_s: float,
        now_s: float,
        lead_in_s: float = 0,
        scores: Floats | None = None,
    ) -> list[Change]:
        """Take each class's probability in a window about `centre_s`, which stands for `weight_s` seconds.

        The best class was judged on a longer window if `lead_in_s` is given, and began that much earlier.
        """
        is_steady = self._held.windows >= _STEADY_WINDOWS and probabilities.argmax() == self._state
        # Being the best match says little among few classes, and nothing for a lone one.
        doubt = max(_BENEFIT_OF_DOUBT, 1 / len(probabilities)) if is_steady else 1
        threshold, best = self._threshold * doubt, float(probabilities.max())
        standing = [*probabilities.tolist(), threshold]
        winner = int(np.argmax(standing))
        if winner != self._state:
            began_s = centre_s if winner == self._unknown else centre_s - _RUN_UP_S - lead_in_s
            self._rivals.setdefault(winner, _Claim(max(began_s, self._earliest_end_s(centre_s))))
        if winner == self._state != self._unknown and best < self._threshold:
            self._doubt = self._doubt or _Claim(max(centre_s, self._earliest_end_s(centre_s)))
            self._doubt.support(best, scores)
            if centre_s - self._doubt.start_s > _DOUBT_S or self._held.joined(self._doubt).confidence < self._threshold:
                self._rivals[self._unknown] = self._doubt
                return self._switch(self._unknown, now_s)
        elif winner == self._state:
            self._held, self._doubt = self._held.joined(self._doubt), None
            self._held.support(best, scores)
        elif winner == self._unknown or best >= self._threshold:
            self._rivals[winner].support(best, scores)
        for state, claim in list(self._rivals.items()):
            claim.lead += (standing[state] - standing[self._state]) * weight_s
            if claim.lead < 0:
                del self._rivals[state]
        if winner == self._state:
            return []
        cost = (
            self._to_start_s
            if self._state == self._unknown
            else _TO_LAPSE_S
            if winner == self._unknown
            else _TO_SWITCH_S
        )
        # An extreme threshold leaves little room to lead by.
        room = 2 * (threshold if winner == self._unknown else 1 - self._threshold)
        has_won = winner in self._rivals and self._rivals[winner].lead >= cost * min(room, 1)
        return self._switch(winner, now_s) if has_won else []

    def close(self, end_s: float) -> list[Change]:
        """The actor has stopped. A brief action had no time to build a lead, so winning most windows will do."""
        changes = []
        if self._state == self._unknown and self._rivals:
            state = max(self._rivals, key=lambda state: self._rivals[state].lead)
            if self._rivals[state].windows > self._held.windows:
                changes = self._switch(state, end_s)
        if self._state != self._unknown or self._follows_action or end_s - self._held.start_s >= _SHORTEST_S:
            changes.append(Change(self.span(end_s), has_ended=True, scores=self._held.peak[1]))
        return changes

    def span(self, end_s: float) -> Span:
        """The open span, up to `end_s`."""
        held, known = self._held.joined(self._doubt), self._state != self._unknown
        return Span(
            actor=self._actor,
            status="recognized" if known else "unknown",
            label=self._labels[self._state] if known else None,
            confidence=round(held.confidence, 4),
            start_s=round(held.start_s, 3),
            end_s=round(max(end_s, held.start_s), 3),
        )

    def _earliest_end_s(self, centre_s: float) -> float:
        """An action that has been announced keeps at least half of the time up to the window that contests it."""
        return self._held.start_s if self._state == self._unknown else (self._held.start_s + centre_s) / 2

    def _switch(self, state: int, now_s: float) -> list[Change]:
        claim, changes = self._rivals[state], []
        if self._doubt is claim:
            self._doubt = None
        if self._state != self._unknown or claim.start_s - self._held.start_s >= _SHORTEST_S:
            changes.append(Change(self.span(claim.start_s), has_ended=True, scores=self._held.peak[1]))
        self._follows_action = self._state != self._unknown
        self._state, self._held, self._rivals, self._doubt = state, claim, {}, None
        if state != self._unknown:
            changes.append(Change(self.span(now_s), has_ended=False))
        return changes
