"""Where to look for people who are not yet followed, and how many passes of the networks that may cost."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil, dist, inf, pi

import numpy as np

from pipeline.actors.person.background import Background
from pipeline.actors.person.blazepose import Crop, Estimate, detect_people, estimate_pose
from pipeline.actors.person.body import is_found
from pipeline.actors.person.joints import NOSE, SHOULDERS
from pipeline.actors.person.parameters import PersonParameters
from pipeline.actors.view import Box, FramePair
from pipeline.video.frame import Frame

_SAVED_PASSES = 24
_FIRST_WAIT_S, _LONGEST_WAIT_S = 0.15, 3.0
_OTHER_CROPS = (True, 1.0, 0.0), (False, 1.15, 0.25), (True, 1.15, -0.25), (False, 0.9, -0.2)
"""Whether each is mirrored, and by how much it is enlarged and turned."""
_CLEAR = 0.6
"""A pose of this clarity will not be bettered by another crop."""


@dataclass(slots=True)
class _Searched:
    """Motion in which nobody was found, such as a bush. It is searched less and less often."""

    box: Box
    times: int = 0
    due_s: float = -inf


class Search:
    def __init__(self, parameters: PersonParameters, background: Background) -> None:
        self._parameters, self._background = parameters, background
        self._passes = float(_SAVED_PASSES)
        self._searched: list[_Searched] = []
        self._sweep: deque[Crop] | None = None
        self._swept_s = 0.0
        self._furniture: deque[Box] = deque(maxlen=8)

    def find(self, pair: FramePair, moving: list[Box], known: list[Box]) -> Iterator[Estimate]:
        """Poses that may be new people. The caller adds those that it accepts to `known` as they come."""
        frame = pair.frame
        earned = self._parameters.searches_per_s * max(len(known), 1) * (frame.time_s - pair.previous.time_s)
        self._passes = min(self._passes + earned, _SAVED_PASSES)
        if self._sweep is None:
            self._sweep, self._swept_s = deque(_sweep_regions(frame)), frame.time_s
            yield from self._sweep_over(frame, Crop.around(_bounds(frame), 1.0), known)
            if not known:
                yield from self._in_the_middle(frame)
        yield from self._in_motion(pair, moving, known)
        # The sweep hurries until it has found someone, and then takes its time.
        for _ in range(ceil(len(self._sweep) * (frame.time_s - pair.previous.time_s) / 0.2)):
            if not self._sweep or (known and frame.time_s < self._swept_s + (3 if self._sweep[0].angle else 1)):
                break
            self._swept_s = frame.time_s
            yield from self._sweep_over(frame, self._sweep.popleft(), known)

    def holds_up(self, frame: Frame, estimate: Estimate, box: Box) -> bool:
        """Whether a pose on something still is also clear in other crops. That of a chair hangs on one lucky crop."""
        assert frame.colour is not None
        if estimate.clarity > _CLEAR + 0.05:
            return True
        if any(_are_alike(thing, box) for thing in self._furniture):
            return False
        (x, y, side, angle), mirrored = estimate.crop, np.ascontiguousarray(frame.colour[:, ::-1])
        margin = 0.0
        for is_mirrored, zoom, turn in _OTHER_CROPS:
            crop = (
                Crop(mirrored.shape[1] - x, y, side * zoom, turn - angle)
                if is_mirrored
                else Crop(x, y, side * zoom, turn + angle)
            )
            other = estimate_pose(mirrored if is_mirrored else frame.colour, crop)
            margin += other.clarity * other.pose.confidence - self._parameters.min_clarity
            if abs(margin) > 0.25:
                break
        if margin < 0:
            self._furniture.append(box)
        return margin >= 0

    def head_score(self, frame: Frame, estimate: Estimate, length: float) -> float:
        """How sure the detector is of a head where this pose has one."""
        assert frame.colour is not None
        self._spend()
        detections = detect_people(frame.colour, estimate.crop)
        nose = estimate.pose.points[NOSE]
        return max((score for score, head, _ in detections if dist(head, nose) < 0.15 * length), default=0.0)

    def is_close_up(self, frame: Frame, estimate: Estimate, length: float) -> bool:
        """Whether a pose without hips is believable. The network sees a huge face in the front of a car."""
        has_shoulders = estimate.pose.visibility[SHOULDERS].max() > 0.5
        tilt = abs(estimate.crop.angle)
        return (has_shoulders and tilt < 1) or (tilt < 2 and self.head_score(frame, estimate, length) > 0.85)

    def refund(self) -> None:
        """A search that found a person was not wasted."""
        self._passes += 6

    def recover(self, frame: Frame, box: Box, attempt: int, others: list[Box]) -> Estimate | None:
        """The clearest pose in a box where the last one was lost or is doubtful. Each attempt looks differently."""
        angles = (pi / 2, -pi / 2, 0.0, pi) if box.width > box.height else (0.0, pi / 3, -pi / 3, pi)
        if attempt % 2:
            region = Crop.around(box, 2.0, angles[attempt // 2 % 3])
            crops = [crop for crop in self._detections(frame, region, others) if box.contains(crop.x, crop.y)][:1]
            crops.append(Crop.around(box, 1.4, angles[2 + attempt // 2 % 2]))
        else:
            crops = [Crop.around(box, 1.4, angle) for angle in angles[: 2 if box.width > box.height else 1]]
        return self._clearest(frame, crops)

    def _sweep_over(self, frame: Frame, region: Crop, known: list[Box]) -> Iterator[Estimate]:
        """It happens once, so it takes nothing from the passes that motion may need."""
        passes = self._passes
        yield from self._detect(frame, region, known)
        self._passes = passes

    def _in_the_middle(self, frame: Frame) -> Iterator[Estimate]:
        """Whoever a clip was filmed for fills its middle, and the detector misses them if their face is turned away."""
        passes, (rows, columns) = self._passes, frame.grey.shape
        crops = [Crop(share * columns, rows / 2, 1.2 * rows) for share in (0.5, 0.3, 0.7)]
        found, self._passes = self._clearest(frame, crops), passes
        if found:
            yield found

    def _in_motion(self, pair: FramePair, moving: list[Box], known: list[Box]) -> Iterator[Estimate]:
        frame, min_size_px = pair.frame, self._parameters.min_size_px
        self._searched = [place for place in self._searched if frame.time_s < place.due_s + _LONGEST_WAIT_S]
        for box in _stacked([box for box in moving if not _is_explained(box, known)]):
            if box.long_side < 0.5 * min_size_px or _is_explained(box, known) or _is_entering(box, frame):
                continue
            # Half of the passes are kept for motion that is large enough to be a whole body.
            if self._passes < (1 if box.long_side > 1.5 * min_size_px else _SAVED_PASSES / 2):
                continue
            place = next((place for place in self._searched if _are_alike(place.box, box)), None)
            if place is None:
                self._searched.append(place := _Searched(box))
            if frame.time_s >= place.due_s:
                place.times += 1
                place.due_s = frame.time_s + min(_FIRST_WAIT_S * 1.6 ** min(place.times - 1, 20), _LONGEST_WAIT_S)
                yield from self._at(pair, box, place.times, known)

    def _at(self, pair: FramePair, box: Box, attempt: int, known: list[Box]) -> Iterator[Estimate]:
        frame, foreground = pair.frame, self._background.foreground(pair, box)
        if foreground and not _is_explained(foreground.box, known) and 1 < foreground.box.long_side / box.long_side < 4:
            box = foreground.box
        angles = (0.0, pi / 2, -pi / 2) if box.width > 1.5 * box.height and attempt % 2 else (0.0,)
        found = self._clearest(frame, [Crop.around(box, 1.4, angle) for angle in angles])
        if found is None or found.clarity < _CLEAR:
            # What moves may be only an arm or a head, so the detector looks all around it.
            whole, region = Crop.around(_bounds(frame), 1.0), Crop.around(box, 2.0 if attempt % 2 else 5.0)
            if region.side > 0.25 * whole.side:
                yield from self._detect(frame, region if region.side < whole.side else whole, known)
        if found:
            yield found

    def _detect(self, frame: Frame, region: Crop, known: list[Box]) -> Iterator[Estimate]:
        for crop in self._detections(frame, region, known):
            if found := self._clearest(frame, [crop]):
                yield found

    def _detections(self, frame: Frame, region: Crop, known: list[Box]) -> Iterator[Crop]:
        assert frame.colour is not None
        self._spend()
        for rank, (score, head, crop) in enumerate(
            detect_people(frame.colour, region)[: self._parameters.max_people + 1]
        ):
            if (score > 0.5 or not (rank or known)) and not any(box.contains(*head) for box in known):
                yield crop

    def _clearest(self, frame: Frame, crops: list[Crop]) -> Estimate | None:
        """The best of these crops, looked at again from where the network would rather have it."""
        parameters, best = self._parameters, None
        for crop in crops:
            if crop.side >= parameters.min_size_px and (best is None or best.clarity < _CLEAR):
                best = self._better(frame, crop, best)
        if best is None or best.pose.confidence < 0.2 * parameters.min_confidence:
            return None
        for _ in range(2):
            if best.clarity >= _CLEAR + 0.1:
                break
            before, best = best, self._better(frame, best.crop, best)
            if best.clarity < before.clarity + 0.05:
                break
        return best if is_found(best, frame.grey.shape, parameters.min_confidence) else None

    def _better(self, frame: Frame, crop: Crop, best: Estimate | None) -> Estimate:
        assert frame.colour is not None
        self._spend()
        estimate = estimate_pose(frame.colour, crop)
        return estimate if best is None else max(best, estimate, key=lambda each: each.quality)

    def _spend(self) -> None:
        self._passes = max(self._passes - 1, -2)


def _bounds(frame: Frame) -> Box:
    return Box(0, 0, frame.grey.shape[1], frame.grey.shape[0])


def _sweep_regions(frame: Frame) -> list[Crop]:
    """Looked at once, for people who keep still from the start: closer, and turned for those who lie."""
    rows, columns = frame.grey.shape
    whole, side = Crop.around(_bounds(frame), 1.0), 0.55 * max(rows, columns)
    xs, ys = (
        np.linspace(side / 2, length - side / 2, max(ceil(2 * length / side - 1.7), 0)) for length in (columns, rows)
    )
    tiles = [Crop(x, y, side) for x in xs.tolist() or [whole.x] for y in ys.tolist() or [whole.y]]
    tiles.sort(key=lambda tile: abs(tile.x - whole.x))
    return tiles + [region._replace(angle=angle) for region in (whole, *tiles) for angle in (pi / 2, -pi / 2)]


def _is_explained(box: Box, known: list[Box]) -> bool:
    return sum(box.overlap(person.widened(0.1 * person.long_side)) for person in known) > 0.6 * box.area


def _stacked(boxes: list[Box]) -> list[Box]:
    """Clothes of the background's colour cut a body in pieces. Join those that are above each other."""
    joined: list[Box] = []
    for box in boxes:
        for index, other in enumerate(joined):
            across, down = box.gaps(other)
            if across < -0.5 * min(box.width, other.width) and down < 0.2 * max(box.height, other.height):
                joined[index] = other.union(box)
                break
        else:
            joined.append(box)
    return joined


def _is_entering(box: Box, frame: Frame) -> bool:
    """A sliver at the side of the picture, in which there is nobody to see yet."""
    return box.width < 0.2 * box.height and min(box.left, frame.grey.shape[1] - box.right) < 0.1 * box.height


def _are_alike(one: Box, other: Box) -> bool:
    return one.overlap(other) > max(0.6 * other.area, 0.2 * one.area)
