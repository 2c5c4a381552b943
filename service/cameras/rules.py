"""Deciding when what people do amounts to an alert. Times are in seconds, on any one clock."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from service.cameras.config import Polygon, Rule

_LOST_S = 5.0
"""An episode outlasts this long in which its person is not seen, or their action is not recognised."""
_CONTRADICTED_S = 1.5
"""And this long in which they are seen to do something else, or to be somewhere else."""


class Sighting(NamedTuple):
    """A person in one picture. Lengths are fractions of its width and height."""

    actor: int
    label: str | None
    confidence: float
    repetitions: int | None
    x: float
    y: float
    size: float


class Match(NamedTuple):
    sighting: Sighting
    duration_s: float
    zones: list[str]


@dataclass
class _Episode:
    """One person meeting a rule's conditions. It raises at most one alert."""

    latest: Sighting
    started_s: float
    seen_s: float
    contradicted_s: float = math.inf
    has_alerted: bool = False


class RuleState:
    """One rule on one camera."""

    def __init__(self, rule: Rule, zones: Mapping[str, Polygon], alerted_s: float = -math.inf) -> None:
        self.rule, self.zones, self.alerted_s = rule, zones, alerted_s
        self._episodes: list[_Episode] = []

    def push(self, time_s: float, sightings: Sequence[Sighting]) -> list[Match]:
        # Where each new action counts, as for a gesture, a long memory would swallow the next one.
        lost_s = _LOST_S if self.rule.for_s else _CONTRADICTED_S
        self._episodes = [
            each
            for each in self._episodes
            if time_s - each.seen_s <= lost_s and time_s - each.contradicted_s <= _CONTRADICTED_S
        ]
        meeting = {each.actor: each for each in sightings if self._is_met_by(each)}
        contrary = {each.actor for each in sightings if each.label not in (None, self.rule.label)}
        contrary |= {each.actor for each in sightings if not self._is_in_place(each)}
        for episode in self._episodes:
            if episode.latest.actor in contrary:
                episode.contradicted_s = min(episode.contradicted_s, time_s)
        matches, present = [], {each.actor for each in sightings}
        for sighting in meeting.values():
            episode = self._episode_of(sighting, present, time_s)
            episode.latest, episode.seen_s, episode.contradicted_s = sighting, time_s, math.inf
            if self._is_due(episode, time_s):
                episode.has_alerted, self.alerted_s = True, time_s
                matches.append(Match(sighting, time_s - episode.started_s, self._zones_of(sighting)))
        return matches

    def _episode_of(self, sighting: Sighting, present: set[int], time_s: float) -> _Episode:
        """Someone who is lost and found again has a new number, so the place of one who is missing counts too."""

        def distance(episode: _Episode) -> float:
            if episode.latest.actor == sighting.actor:
                return -1
            if episode.latest.actor in present:
                return math.inf
            return math.hypot(episode.latest.x - sighting.x, episode.latest.y - sighting.y)

        nearest = min(self._episodes, key=distance, default=None)
        if nearest is None or distance(nearest) > max(sighting.size, nearest.latest.size) / 2:
            self._episodes.append(nearest := _Episode(sighting, time_s, time_s))
        return nearest

    def _is_due(self, episode: _Episode, time_s: float) -> bool:
        return (
            not episode.has_alerted
            and time_s - episode.started_s >= self.rule.for_s
            and (episode.latest.repetitions or 1) >= self.rule.repetitions
            and time_s - self.alerted_s >= self.rule.cooldown_s
        )

    def _is_met_by(self, sighting: Sighting) -> bool:
        is_sure = sighting.confidence >= self.rule.threshold
        return sighting.label == self.rule.label and is_sure and self._is_in_place(sighting)

    def _is_in_place(self, sighting: Sighting) -> bool:
        zones = set(self._zones_of(sighting))
        return zones.isdisjoint(self.rule.outside) and not (self.rule.inside and zones.isdisjoint(self.rule.inside))

    def _zones_of(self, sighting: Sighting) -> list[str]:
        return [name for name, corners in self.zones.items() if _contains(corners, sighting.x, sighting.y)]


def _contains(corners: Polygon, x: float, y: float) -> bool:
    """By the even-odd rule."""
    edges = zip(corners, (*corners[1:], corners[0]), strict=True)
    return (
        sum((y0 > y) != (y1 > y) and x < x0 + (y - y0) * (x1 - x0) / (y1 - y0) for (x0, y0), (x1, y1) in edges) % 2 > 0
    )
