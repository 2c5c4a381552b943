"""Which blobs belong to which actor."""

from functools import reduce

from pipeline.actors.changes import Blob
from pipeline.actors.parameters import ActorParameters
from pipeline.actors.track import Track
from pipeline.actors.view import Box

_PAUSE_S = 0.7
"""Without motion for this long, an actor has stopped; for less, they may be hidden or at the turn of a swing."""


class Tracker:
    def __init__(self, parameters: ActorParameters) -> None:
        self._parameters = parameters
        self.tracks: list[Track] = []

    def update(self, time_s: float, blobs: list[Blob], frame: Box) -> None:
        """Share out the blobs of one frame, given largest first."""
        claimed: dict[Track, list[Blob]] = {}
        expected = {track: self._expected(track, time_s) for track in self.tracks}
        for blob in blobs:
            if crossing := self._crossing(blob, expected, time_s):
                for track in crossing:
                    claimed.setdefault(track, []).append(_share(track, blob, time_s))
                continue
            owner = self._nearest(blob, expected, time_s)
            if owner is None or _is_companion(owner, blob, claimed.get(owner)):
                if len(self.tracks) >= 2 * self._parameters.max_actors:
                    continue
                owner = Track(time_s, blob)
                self.tracks.append(owner)
                expected[owner] = blob.box
            claimed.setdefault(owner, []).append(blob)
        for track, parts in claimed.items():
            if time_s - track.seen_s > _PAUSE_S:
                track.started_s = time_s
            track.add(time_s, reduce(Blob.union, parts))
            self._refresh(track)
        if len(self.tracks) > 1:
            self._join_parts(list(claimed), time_s)
        self.tracks = [track for track in self.tracks if self._is_present(track, time_s, frame)]

    def _refresh(self, track: Track) -> None:
        parameters, time_s = self._parameters, track.times[-1]
        track.forget_before(time_s - parameters.look_back_s - parameters.settle_s)
        recent = track.recent = track.extent(time_s, time_s - parameters.look_back_s, time_s)
        if recent.speed_x and abs(recent.x - track.origin_x) > max(recent.box.width, 0.7 * recent.box.height):
            track.has_travelled = True
        if track.has_travelled and abs(recent.speed_x) > 0.15 * recent.box.height:
            latest = track.blobs[-1].box
            is_whole = track.arrived is None or recent.box.height > 0.7 * track.arrived.height
            if (
                is_whole
                and latest.height > 0.6 * recent.box.height
                or abs(recent.speed_x) > 0.5 * recent.size
                and recent.sightings > 8
            ):
                track.arrived = Box(latest.left, recent.box.top, latest.right, recent.box.bottom)

    @staticmethod
    def _expected(track: Track, time_s: float) -> Box:
        if time_s - track.seen_s > _PAUSE_S or not track.recent.speed_x:
            return track.body
        return track.recent.box_at(time_s)

    @staticmethod
    def _nearest(blob: Blob, expected: dict[Track, Box], time_s: float) -> Track | None:
        best, least = None, 1e9
        for track, box in expected.items():
            gap_x, gap_y = box.gaps(blob.box)
            height = max(box.height, blob.box.height)
            if gap_x > 0.2 * height or gap_y > 0.25 * height:
                continue
            cost = abs(blob.x - (box.left + box.right) / 2) + 0.5 * abs(blob.y - (box.top + box.bottom) / 2)
            # A passer-by keeps their own number rather than waking that of someone who stands there.
            cost = cost / height + (time_s - track.seen_s > _PAUSE_S) + 0.5 * (track.number is None)
            if cost < least:
                best, least = track, cost
        return best

    @staticmethod
    def _crossing(blob: Blob, expected: dict[Track, Box], time_s: float) -> list[Track]:
        """The known actors that have run into one blob, if there are several."""
        if len(expected) < 2:
            return []
        inside = [
            track
            for track, box in expected.items()
            if track.number is not None
            and time_s - track.seen_s < _PAUSE_S
            and blob.box.height > 0.7 * box.height
            and blob.box.left < (box.left + box.right) / 2 < blob.box.right
            and blob.box.top < (box.top + box.bottom) / 2 < blob.box.bottom
        ]
        return inside if len(inside) > 1 and any(track.has_travelled for track in inside) else []

    def _join_parts(self, moved: list[Track], time_s: float) -> None:
        """Two waving arms, or a head and legs with a plain coat between, begin as separate tracks."""
        for track in moved:
            for other in self.tracks:
                if other is not track and track in self.tracks and _are_one_body(track, other, time_s):
                    kept, dropped = sorted((track, other), key=lambda part: (part.number is None, part.born_s))
                    kept.absorb(dropped)
                    self._refresh(kept)
                    self.tracks.remove(dropped)
                    break

    def _is_present(self, track: Track, time_s: float, frame: Box) -> bool:
        unseen_s = time_s - track.seen_s
        if unseen_s <= self._parameters.settle_s + 0.2:
            return True
        box = track.blobs[-1].box
        margin = 0.03 * frame.height
        at_edge = box.left < frame.left + margin or box.right > frame.right - margin
        has_left = at_edge and track.recent.speed_x != 0
        return track.number is not None and not has_left and unseen_s <= self._parameters.memory_s


def _share(track: Track, blob: Blob, time_s: float) -> Blob:
    """The part of a shared blob that is this track's: as it last looked, moved on, and kept within the blob."""
    last = track.blobs[-1]
    guess = last.shifted(track.recent.speed_x * (time_s - track.seen_s), 0)
    own, shared = guess.box, blob.box
    return guess.shifted(
        max(shared.left - own.left, 0) + min(shared.right - own.right, 0),
        max(shared.top - own.top, 0) + min(shared.bottom - own.bottom, 0),
    )


def _is_companion(track: Track, blob: Blob, parts: list[Blob] | None) -> bool:
    """Whether a blob is a second whole body, parting from the one that it has walked beside."""
    if not parts or not track.recent.speed_x:
        return False
    main = parts[0].box
    gap_x, gap_y = main.gaps(blob.box)
    return blob.mass > 0.25 * parts[0].mass and blob.box.height > 0.6 * main.height and gap_x > 0.25 * main.height


def _are_one_body(track: Track, other: Track, time_s: float) -> bool:
    if time_s - other.seen_s > _PAUSE_S:
        return False
    box, other_box = track.recent.box, other.recent.box_at(time_s)
    gap_x, gap_y = box.gaps(other_box)
    height = max(box.height, other_box.height)
    if gap_x > 0.6 * height or gap_y > 0.4 * height:
        return False
    if not (track.has_travelled or other.has_travelled):
        return True
    if track.number is not None and other.number is not None:
        together = abs(track.recent.speed_x - other.recent.speed_x) < 0.2 * height
        return together and -gap_x > 0.7 * min(box.width, other_box.width) and gap_y < 0
    return gap_x < 0 and gap_y < 0.25 * height
