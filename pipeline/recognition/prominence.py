"""Whose motion a whole clip is about."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import hypot, inf
from typing import Generic, NamedTuple, TypeVar

from pipeline.actors.view import View
from pipeline.features.stream import Observation
from pipeline.results import PersonMark

Collector = TypeVar("Collector")

_KEPT = 16
"""Actors at rest beyond this many are forgotten, least prominent first, which bounds memory."""
_JUDGED_S = 0.6
_LAG_S = 0.2
"""A step is complete this long after the time that it describes."""


@dataclass(slots=True, eq=False)
class _Candidate(Generic[Collector]):
    collector: Collector
    start_s: float
    end_s: float = 0.0
    views: int = 0
    resting_views: int = 0
    steps: int = 0
    prominence: float = 0.0
    is_moving: bool = True
    distance: float = inf
    """The closest that it came to the mark."""

    def does_something(self) -> bool:
        """Unlike a flicker, or a bystander who sits still."""
        return self.steps > 0 and self.end_s - self.start_s >= _JUDGED_S and 2 * self.resting_views < self.views

    def shares_time_with(self, other: "_Candidate[Collector]") -> bool:
        overlap_s = min(self.end_s, other.end_s) - max(self.start_s, other.start_s)
        return overlap_s > 0.25 * (self.end_s - self.start_s)


class Cast(NamedTuple, Generic[Collector]):
    leads: list[Collector]
    """The foremost first."""
    others: list[Collector]
    """Those who moved beside the leads for long enough to be judged, the most prominent first."""


def collect_cast(
    observations: Iterable[Observation],
    start: Callable[[], Collector],
    collect: Callable[[Collector, Observation], None],
    stretch: tuple[float, float] = (0.0, inf),
    person: PersonMark | None = None,
) -> Cast[Collector]:
    """Collect each actor's observations, and sort the collectors into those who lead the clip and the others.

    The most prominent actor is the one who is largest for longest, within `stretch`. Those of a like size lead too if
    they have the scene at another time, since someone who leaves and comes back has a new number.
    With `person`, only the actor at that mark leads, however small.
    """
    candidates: dict[int, _Candidate[Collector]] = {}
    for observation in observations:
        view = observation.view
        if view.actor not in candidates:
            resting = [actor for actor, candidate in candidates.items() if not candidate.is_moving]
            if len(resting) > _KEPT:
                del candidates[min(resting, key=lambda actor: candidates[actor].prominence)]
            candidates[view.actor] = _Candidate(start(), view.time_s)
        candidate = candidates[view.actor]
        collect(candidate.collector, observation)
        candidate.end_s, candidate.is_moving = view.time_s, not observation.is_last
        if person:
            candidate.distance = min(candidate.distance, _distance(view, person))
        if not stretch[0] <= view.time_s <= stretch[1] + _LAG_S:
            continue
        candidate.views += 1
        candidate.resting_views += view.is_resting
        candidate.steps += len(observation.steps)
        candidate.prominence += _prominence(view)

    if person:
        marked = (each for each in candidates.values() if each.steps and each.distance < 1)
        return Cast([each.collector for each in sorted(marked, key=lambda each: each.distance)[:1]], [])
    leads: list[_Candidate[Collector]] = []
    ranked = sorted(candidates.values(), key=lambda candidate: -candidate.prominence)
    for candidate in ranked:
        if not candidate.steps or any(candidate.shares_time_with(lead) for lead in leads):
            continue
        if not leads or candidate.prominence / candidate.views > 0.4 * leads[0].prominence / leads[0].views:
            leads.append(candidate)
    others = [each for each in ranked if each not in leads and each.does_something()]
    return Cast([lead.collector for lead in leads], [other.collector for other in others])


def _distance(view: View, person: PersonMark) -> float:
    """In lengths of the actor's box. A second counts as half of one."""
    (rows, columns), (x, y) = view.pair.frame.grey.shape, view.box.centre
    apart = hypot(x - person.x * columns, y - person.y * rows) / max(view.box.long_side, 1)
    return apart + abs(view.time_s - person.time_s) / 2


def _prominence(view: View) -> float:
    """Among people, a bystander keeps to the side of the picture, and keeps still."""
    if view.pose is None:
        return view.size**2
    off_centre = abs(2 * view.x / view.pair.frame.grey.shape[1] - 1)
    return view.size**2 * (1 - 0.9 * min(off_centre, 1)) * (0.6 if view.is_resting else 1)
