"""Which poses belong to which person, and who is a person at all."""

from collections import deque
from collections.abc import Sequence
from itertools import count
from math import inf
from typing import NamedTuple

from pipeline.actors.person.background import Background
from pipeline.actors.person.blazepose import Estimate, estimate_pose
from pipeline.actors.person.body import is_found, is_in_frame, is_same_body
from pipeline.actors.person.joints import HIPS
from pipeline.actors.person.parameters import PersonParameters
from pipeline.actors.person.sample import Sample
from pipeline.actors.person.search import Search
from pipeline.actors.person.track import Track, motion_at
from pipeline.actors.view import Box, FramePair, View

_COAST_S = 0.8
"""For how long someone is assumed to keep going when nothing shows whether they do."""
_MIN_AREA = 0.03
"""Foreground smaller than this share of a body's length squared is not that body."""
_RECOVERY_S = 0.15
_BETTER = 0.04
"""By this much another reading of a body must be better, or the two would take turns."""
_SENIORITY = 1.2
"""In a crowd, someone new must be this much larger to take another's place."""
_SURE = 0.12
"""Clarity this far above `min_clarity` needs no support from the background."""


class Moment(NamedTuple):
    pair: FramePair
    moving: list[Box]
    """What moved, the largest first, in the frame's own coordinates."""


class PoseTracker:
    def __init__(self, parameters: PersonParameters) -> None:
        self._parameters = parameters
        self._background = Background()
        self._search = Search(parameters, self._background)
        self._numbers = count(1)
        self._settled_s = -inf
        self._ended: list[Track] = []
        """No longer followed, but with views still to give."""
        self._exits: deque[tuple[float, Box]] = deque(maxlen=4)
        """When and where people walked out. What still shows of them there is nobody new."""
        self.tracks: list[Track] = []
        self.is_crowded = False

    def update(self, waiting: Sequence[Moment]) -> None:
        """Follow everyone into the last of the moments whose views have not been given out."""
        pair, moving = waiting[-1]
        # Someone who has just been hidden is still there, and still confuses the network.
        people = [track for track in self.tracks if track.number and track.tried_s - track.seen_s < _COAST_S]
        for track in self.tracks:
            if not any(other is not track and _are_close(track, other) for other in people):
                track.apart = track.latest
        for track in self.tracks:
            track.carry(pair, moving)
        self._measure([track for track in self.tracks if track.is_due])
        known = [
            track.latest.box for track in self.tracks if not track.is_lost and (track.number or track.evidence > 0)
        ]
        for estimate in self._search.find(pair, moving, known):
            if taker := self._admit(waiting[-1], estimate):
                known.append(taker.latest.box)
        for track in list(self.tracks):
            if track.number and track.is_walking_out:
                self._exits.append((track.latest.time_s, track.latest.box))
                self._end(track)
            elif not self._is_present(track):
                self._end(track)
            elif not track.number and track.evidence >= self._parameters.min_evidence:
                self._confirm(track, waiting)
        self._limit_crowd()
        self._background.learn(pair, [track.latest.box for track in self.tracks if track.latest.is_seen] + moving)

    def release(self, pair: FramePair) -> list[View]:
        self._settled_s, tracks = pair.frame.time_s, self.tracks + self._ended
        for track in tracks:
            track.forget(self._settled_s)
        self._ended = [track for track in self._ended if track.latest.time_s > self._settled_s]
        views = sorted(filter(None, (track.view(pair) for track in tracks)), key=lambda view: -view.size)
        return views[: self._parameters.max_people]

    def _measure(self, due: list[Track]) -> None:
        """Give these tracks a pass. People who overlap get theirs together, as the network may take one for another."""
        due = [track for track in self.tracks if any(track is other or _are_close(track, other) for other in due)]
        looks = {track: self._look(track) for track in due}
        found = {track: Sample.of(track.latest.pair, look.pose) for track, look in looks.items() if look}
        claims = [
            (track.mismatch(sample) + (not track.number) + 0.05 * (track is not source), track, source)
            for source, sample in found.items()
            for track in due
            if track is source or (_are_close(track, source) and track.mismatch(sample) < 0.7)
        ]
        given: dict[Track, Track] = {}
        for _, track, source in sorted(claims, key=lambda claim: claim[0]):
            if track not in given and not any(_is_same(found[source], found[taken]) for taken in given.values()):
                given[track] = source
        for track in due:
            track.tried_s = track.latest.time_s
            if track in given or track not in found:
                self._judge(track, looks[given[track]] if track in given else None)
                continue
            track.is_lost = True
            if track.apart is None:
                # They are one person who was found twice.
                track.seen_s = -inf

    def _judge(self, track: Track, estimate: Estimate | None) -> None:
        """Take a clear pose, and look into any other."""
        now, sure = track.latest, self._parameters.min_clarity + _SURE
        is_unchanged = (
            now.is_seen and not track.is_lost and track.moved_s <= track.measured_s and now.pair.camera is None
        )
        if track.number and is_unchanged and (not estimate or estimate.clarity < min(track.estimate.clarity, sure)):
            # Nothing has moved, so a worse reading is no news.
            estimate = Estimate(now.pose, track.crop, track.estimate.clarity)
        clarity = estimate.clarity if estimate else 0.0
        if clarity > sure:
            track.recoveries = 0
        elif track.number and not (track.motion and clarity > self._parameters.min_clarity):
            estimate = self._look_into(track, estimate)
        if estimate:
            track.correct(estimate, self._settled_s)
        else:
            track.is_lost = True

    def _look_into(self, track: Track, estimate: Estimate | None) -> Estimate | None:
        """Ask the background whether anyone is there, and seek a better pose. Failing one, follow the body's shape."""
        now = track.latest
        if not is_in_frame(now.box, track.crop):
            return estimate
        is_doubtful = not estimate or estimate.clarity < self._parameters.min_clarity
        if is_doubtful and any(_is_behind(now, other.latest) for other in self._people()):
            # The network would crumple them into the little that still shows, which looks like a fall.
            return None
        others = [other.latest for other in self.tracks if other is not track and not other.is_lost]
        foreground = self._background.foreground(now.pair, now.box)
        if foreground and foreground.area < _MIN_AREA * now.length**2:
            # The picture is as it was before they came, so any pose there is a chair's or a coat's.
            return None
        if any(other.box.overlap(now.box) for other in others):
            # The motion and the foreground there may be someone else's.
            return estimate
        body = foreground.box if foreground and foreground.box.long_side < 2 * now.length else None
        if is_doubtful and foreground is None and now.time_s - track.moved_s > self._parameters.carry_s:
            # Neither the network, nor motion, nor the background has spoken for them in a long time.
            return None
        if is_doubtful and now.time_s - track.recovered_s >= _RECOVERY_S * 1.5 ** min(track.recoveries, 10):
            box = body or (track.motion if track.motion and track.motion.area > 0.5 * now.box.area else now.box)
            found = self._search.recover(now.pair.frame, box, track.recoveries, [other.box for other in others])
            track.recoveries, track.recovered_s = track.recoveries + 1, now.time_s
            is_theirs = found and not any(is_same_body(found.pose, other.pose, other.length) for other in others)
            if found and is_theirs and (not estimate or found.quality > estimate.quality + _BETTER):
                return found
        if not estimate:
            if body:
                track.move_to(body)
            patience_s = self._parameters.memory_s if track.motion else _COAST_S
            if body or now.time_s - track.measured_s < patience_s:
                track.seen_s, track.latest.is_seen = now.time_s, True
        return estimate

    def _look(self, track: Track) -> Estimate | None:
        estimate = estimate_pose(track.latest.colour, track.crop)
        return estimate if is_found(estimate, track.latest.colour.shape, self._parameters.min_confidence) else None

    def _admit(self, moment: Moment, estimate: Estimate) -> Track | None:
        """Give a pose that the search found to the person whose it is, or to a new track."""
        parameters, found = self._parameters, Sample.of(moment.pair, estimate.pose)
        if estimate.clarity < parameters.min_clarity - 0.06 or found.length < parameters.min_size_px:
            return None
        sure = parameters.min_clarity + _SURE
        for track in self.tracks:
            known = track.latest
            is_nested = known.box.overlap(found.box) > 0.7 * min(known.box.area, found.box.area)
            is_part = is_nested and min(estimate.clarity, track.estimate.clarity) <= sure
            if not track.is_lost and (is_part or _is_same(found, known)):
                if estimate.quality < track.estimate.quality + _BETTER:
                    return None
                track.correct(estimate, self._settled_s)
                return track
        numbered = [track for track in self.tracks if track.number]
        lost = [track for track in numbered if track.is_lost]
        nearest = min(lost, key=lambda track: track.mismatch(found), default=None)
        # With nobody to mistake them for, they may have changed more, as in a fall.
        if nearest and nearest.mismatch(found) < (2.0 if len(numbered) == 1 else 1.2):
            nearest.correct(estimate, self._settled_s)
            self._search.refund()
            return nearest
        return self._begin(moment, estimate, found)

    def _begin(self, moment: Moment, estimate: Estimate, found: Sample) -> Track | None:
        """A new track, which gets a number once it has enough evidence."""
        parameters, pair = self._parameters, moment.pair
        if any(found.time_s - left_s < _COAST_S and box.overlap(found.box) for left_s, box in self._exits):
            return None
        has_hips = estimate.pose.visibility[HIPS].max() >= 0.5
        if not (has_hips or self._search.is_close_up(pair.frame, estimate, found.length)):
            return None
        rivals = sum(_SENIORITY * track.latest.length > found.length for track in self._people())
        if self.is_crowded and rivals >= parameters.max_people:
            return None
        track = Track(pair, estimate, parameters)
        motion = motion_at(found.box, moment.moving)
        if pair.camera is None and (motion is None or motion.area < 0.02 * found.box.area):
            # More passes over a picture that does not change would add no evidence.
            if not self._search.holds_up(pair.frame, estimate, found.box):
                return None
            track.evidence = parameters.min_evidence
        elif track.evidence < parameters.min_evidence:
            track.evidence += max(self._search.head_score(pair.frame, estimate, found.length) - 0.55, 0)
        self.tracks.append(track)
        return track

    def _confirm(self, track: Track, waiting: Sequence[Moment]) -> None:
        """Number a new person, and follow them back through the frames that are still waiting."""
        track.number, first = next(self._numbers), track.samples[0]
        self._search.refund()
        foreground = self._background.foreground(first.pair, first.box)
        if foreground and foreground.area < 2 * _MIN_AREA * first.length**2:
            # They kept still for so long that they were taken for a part of the scene.
            self._background.forget(first.box)
        past = Track(first.pair, track.first, self._parameters)
        past.velocity = track.velocity.copy()
        for pair, moving in reversed([moment for moment in waiting if moment.pair.frame.time_s < first.time_s]):
            past.carry(pair, moving)
            if past.is_due:
                estimate = self._look(past)
                if estimate is None or self._was_taken(pair, estimate):
                    past.hide_carried()
                    break
                past.correct(estimate, -inf)
        track.samples[:0] = past.samples[:0:-1]

    def _was_taken(self, pair: FramePair, estimate: Estimate) -> bool:
        samples = (
            sample for track in self.tracks for sample in track.samples if sample.pair is pair and sample.is_seen
        )
        return any(is_same_body(estimate.pose, sample.pose, sample.length) for sample in samples)

    def _is_present(self, track: Track) -> bool:
        parameters, now = self._parameters, track.latest
        if not track.number:
            is_hopeful = track.evidence > -0.1 and now.time_s - track.born_s < 2 * parameters.settle_s
            return is_hopeful and not track.is_lost
        if not track.is_lost:
            return True
        unseen_s = track.tried_s - track.seen_s
        if unseen_s > 0:
            track.hide()
        if track.tried_s - track.measured_s > parameters.carry_s:
            return False
        return unseen_s <= (_COAST_S if _is_at_edge(now) else parameters.memory_s)

    def _end(self, track: Track) -> None:
        self.tracks.remove(track)
        if track.number:
            self._ended.append(track)

    def _people(self) -> list[Track]:
        return [track for track in self.tracks if track.number and track.latest.is_seen]

    def _limit_crowd(self) -> None:
        people = self._people()
        people.sort(key=lambda track: -track.latest.length * (_SENIORITY if track.born_s <= self._settled_s else 1))
        for track in people[self._parameters.max_people :]:
            self.is_crowded = True
            self._end(track)


def _are_close(track: Track, other: Track) -> bool:
    one, two = track.latest, other.latest
    return max(one.box.gaps(two.box)) < 0.05 * min(one.length, two.length)


def _is_behind(one: Sample, other: Sample) -> bool:
    """Of two people who are on their feet, the one who is larger in the picture is nearer to the camera."""
    is_smaller = one.box.width < one.box.height < other.box.height / 1.3
    return is_smaller and max(one.box.gaps(other.box)) < 0.1 * one.length


def _is_same(one: Sample, other: Sample) -> bool:
    return is_same_body(one.pose, other.pose, max(one.length, other.length))


def _is_at_edge(sample: Sample) -> bool:
    rows, columns = sample.pair.frame.grey.shape
    (x, y), margin = sample.box.centre, 0.2 * sample.length
    return not Box(0, 0, columns, rows).widened(-margin).contains(x, y)
