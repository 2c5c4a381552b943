"""Which blobs belong to which actor."""

from functools import reduce
from statistics import correlation, fmean, pstdev

from pipeline.actors.motion.blobs import Blob
from pipeline.actors.motion.parameters import MotionParameters
from pipeline.actors.motion.track import Track
from pipeline.actors.view import Box

_PAUSE_S = 0.7
"""Without motion for this long, an actor has stopped; for less, they may be hidden or at the turn of a swing."""
_STRANGERS_S = 2.0
"""Tracks that have stayed apart for this long are different people."""


class BlobTracker:
    def __init__(self, parameters: MotionParameters) -> None:
        self._parameters = parameters
        self.tracks: list[Track] = []

    def update(self, time_s: float, blobs: list[Blob], frame: Box) -> None:
        """Share out the blobs of one frame, given largest first."""
        claimed: dict[Track, list[Blob]] = {}
        expected = {track: _expected_box(track, time_s) for track in self.tracks}
        for blob in blobs:
            if crossing := _crossing(blob, expected, time_s):
                for track in crossing:
                    claimed.setdefault(track, []).append(_share(track, blob, time_s))
                continue
            owner = _owner(blob, expected, claimed, time_s)
            if owner is None:
                if len(self.tracks) >= 4 * self._parameters.max_actors:
                    self.tracks.remove(min(self.tracks, key=lambda track: track.seen_s))
                self.tracks.append(Track(time_s, blob))
            else:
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
        look_back_s = self._parameters.look_back_s
        track.refresh(look_back_s=look_back_s, keep_s=look_back_s + self._parameters.settle_s)

    def _join_parts(self, moved: list[Track], time_s: float) -> None:
        """Two waving arms, or a head and legs with a plain coat between, begin as separate tracks."""
        expected = {track: _expected_box(track, time_s) for track in self.tracks}
        for track in moved:
            for other in self.tracks:
                if other is not track and track in self.tracks and _are_one_body(track, other, expected, time_s):
                    kept, dropped = sorted((track, other), key=lambda part: (part.number is None, part.born_s))
                    kept.absorb(dropped)
                    self._refresh(kept)
                    expected[kept] = _expected_box(kept, time_s)
                    self.tracks.remove(dropped)
                    break

    def _is_present(self, track: Track, time_s: float, frame: Box) -> bool:
        unseen_s = time_s - track.seen_s
        if unseen_s <= self._parameters.settle_s + 0.2:
            return True
        last, margin = track.blobs[-1], 0.25 * track.recent.reach
        to_edge = min(last.x - frame.left, frame.right - last.x, last.y - frame.top, frame.bottom - last.y)
        has_left = track.has_travelled and to_edge < margin
        return track.number is not None and not has_left and unseen_s <= self._parameters.memory_s


def _is_standing(track: Track, time_s: float) -> bool:
    """It has paused, or only a part of it moves."""
    return time_s - track.seen_s > _PAUSE_S or track.recent.reach < 0.7 * track.home.reach


def _expected_box(track: Track, time_s: float) -> Box:
    recent = track.recent
    if track.has_travelled and max(recent.box.width, recent.box.height) > 1.6 * track.home.reach:
        # No one body is that large. The track has strayed over several things, and must settle for the latest.
        return track.blobs[-1].box
    if _is_standing(track, time_s) or not (recent.is_travelling or recent.is_figure):
        return track.whole(recent)
    boxes = [
        blob.box.shifted(recent.speed_x * (time_s - seen_s), recent.speed_y * (time_s - seen_s))
        for seen_s, blob in zip(track.times[-3:], track.blobs[-3:], strict=True)
    ]
    box = reduce(Box.union, boxes)
    return box if box.height > 0.7 * recent.reach else recent.box.shifted(*recent.shift_at(time_s))


def _owner(blob: Blob, expected: dict[Track, Box], claimed: dict[Track, list[Blob]], time_s: float) -> Track | None:
    best, least = None, float("inf")
    for track, box in expected.items():
        parts, reach = claimed.get(track), max(track.home.reach, blob.reach)
        gap = max(box.gaps(blob.box))
        if gap > 0.25 * reach or (parts and _is_someone_else(track, blob, parts)):
            continue
        offset = abs(blob.x - (box.left + box.right) / 2) + 0.5 * abs(blob.y - (box.top + box.bottom) / 2)
        # A passer-by keeps their own number rather than waking that of someone who stands, or once stood, there.
        unseen_s = time_s - track.seen_s
        cost = (offset + 8 * max(gap, 0)) / reach + min(unseen_s, 1) + 0.03 * unseen_s + 0.5 * (track.number is None)
        if cost < least:
            best, least = track, cost
    return best


def _is_someone_else(track: Track, blob: Blob, parts: list[Blob]) -> bool:
    """Whether a further blob is too much for a track that already has some: a companion, or scenery in the wind."""
    main, recent = parts[0], track.recent
    reach = max(track.home.reach, main.reach)
    together = reduce(Box.union, [part.box for part in parts], blob.box)
    gap_x, gap_y = main.box.gaps(blob.box)
    are_alike = blob.mass > 0.2 * main.mass and blob.reach > 0.55 * main.reach > 0.2 * reach
    if not (track.has_travelled or recent.is_figure):
        # Arms are far apart when they are level, and close together when they are upright.
        are_apart = are_alike and main.is_upright and blob.is_upright and max(gap_x, gap_y) > reach
        return are_apart or together.width > 6 * reach or together.height > 4 * reach
    if are_alike and main.is_upright and blob.is_upright and (gap_y > 0 or gap_x > 0.5 * main.reach):
        return True
    if recent.is_travelling and main.reach > 0.7 * recent.reach:
        return together.width > max(0.6 * main.reach, 1.25 * main.box.width) or together.height > 1.25 * recent.reach
    return together.width > 1.2 * reach or together.height > 1.3 * reach


def _crossing(blob: Blob, expected: dict[Track, Box], time_s: float) -> list[Track]:
    """The known actors that have run into one blob, if there are several and it has room for more than one."""
    if len(expected) < 2:
        return []
    inside = [
        track
        for track, box in expected.items()
        if blob.box.contains((box.left + box.right) / 2, (box.top + box.bottom) / 2)
        and time_s - track.seen_s < _PAUSE_S
        and track.number is not None
        and track.has_travelled
    ]
    if len(inside) < 2:
        return []
    speeds = [track.recent.speed_x for track in inside]
    is_passing = max(speeds) - min(speeds) > 0.4 * blob.reach
    return inside if is_passing or blob.mass > 1.3 * max(track.blobs[-1].mass for track in inside) else []


def _share(track: Track, blob: Blob, time_s: float) -> Blob:
    """The part of a shared blob that is this track's: as it last looked, moved on, and kept within the blob."""
    guess = track.blobs[-1].shifted(*track.recent.shift_at(time_s))
    own, shared = guess.box, blob.box
    return guess.shifted(
        max(shared.left - own.left, 0) + min(shared.right - own.right, 0),
        max(shared.top - own.top, 0) + min(shared.bottom - own.bottom, 0),
    )


def _are_one_body(track: Track, other: Track, expected: dict[Track, Box], time_s: float) -> bool:
    """Whether `track`, which has just moved, and `other` are parts of one person."""
    small, large = sorted((track, other), key=lambda part: part.home.reach)
    reach, is_paused = large.home.reach, time_s - other.seen_s > _PAUSE_S
    gap_x, gap_y = expected[large].gaps(expected[small])
    if gap_x > 1.5 * reach or gap_y > 0.6 * reach or track.recent.sightings < 2:
        return False
    if small.home.reach < 0.7 * reach and gap_x < 0 and gap_y < 0.1 * reach and not small.has_travelled:
        if large.recent.is_travelling and not _is_standing(large, time_s):
            return small.number is None and abs(small.recent.x - large.recent.x) < 0.25 * reach
        may_be_walker = small.blobs[-1].is_upright and small.home.reach > 0.35 * reach
        return not may_be_walker or (small.recent.sightings > 7 and not small.recent.is_travelling)
    if track.has_travelled or other.has_travelled or is_paused or other.recent.sightings < 3:
        return False
    narrowest = min(track.recent.box.width, other.recent.box.width)
    if (
        track.number is not None
        and other.number is not None
        and time_s - max(track.born_s, other.born_s) > _STRANGERS_S
    ):
        return -gap_x > 0.7 * narrowest and gap_y < 0
    if gap_x < 0.08 * reach:
        return not (large.recent.is_figure and small.recent.is_figure) or -gap_x > 0.7 * narrowest
    return _are_two_arms(track, other)


def _are_two_arms(track: Track, other: Track) -> bool:
    """Arms sweep like arcs, a shoulder's width apart, level with each other and as mirror images."""
    pairs = [
        (blob, twin) for time_s, blob in zip(track.times, track.blobs, strict=True) if (twin := other.blob_at(time_s))
    ]
    if len(pairs) < 4:
        return False
    arcs, fill = [], 0.0
    for blobs in zip(*pairs, strict=True):
        arcs.append(arc := reduce(Blob.union, blobs))
        fill = max(fill, fmean(blob.variance_y for blob in blobs) / arc.variance_y)
        if arc.box.width > 1.6 * arc.box.height:  # This is a pair of arms already.
            return False
    one, two = arcs
    shorter, longer = sorted(max(arc.box.width, arc.box.height) for arc in arcs)
    are_level = fmean(abs(blob.y - twin.y) for blob, twin in pairs) < 0.15 * longer
    if shorter <= 0.55 * longer or one.box.gaps(two.box)[0] >= 0.8 * longer or not are_level:
        return False
    if fill <= 0.6:
        return sum((blob.x - one.x) * (twin.x - two.x) for blob, twin in pairs) < 0
    # A whole body fills its height at every instant. So does an arm that sweeps far between two frames, or not far at
    # all, but its sweep is about as wide as it is tall, and the other arm mirrors it closely.
    lefts, rights = [blob.x for blob, _ in pairs], [twin.x for _, twin in pairs]
    are_arcs = all(arc.variance_y < 3 * arc.variance_x for arc in arcs)
    return are_arcs and min(pstdev(lefts), pstdev(rights)) > 0.03 * longer and correlation(lefts, rights) < -0.7
