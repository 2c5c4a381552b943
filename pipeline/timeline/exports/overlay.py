"""A timeline's boxes, skeletons and labels, drawn on the pictures of its video."""

from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterable
from functools import lru_cache
from operator import attrgetter

import cv2
import numpy as np
from PIL import Image

from pipeline.arrays import Pixels
from pipeline.drawing.skeleton import draw_skeleton
from pipeline.drawing.text import INK, Colour, draw_text, shorten, text_width
from pipeline.results import Segment, TimedBox, Timeline
from pipeline.timeline.exports.box_path import BoxPath
from pipeline.timeline.exports.wording import action_text

# All light, so that dark text reads on each.
ACTOR_COLOURS: tuple[Colour, ...] = (
    *((255, 214, 10), (90, 200, 250), (255, 130, 190), (110, 230, 120), (255, 159, 67)),
    *((190, 165, 255), (80, 235, 215), (255, 125, 115), (205, 240, 90), (240, 240, 240)),
)
_TEXT_LINES_PER_PICTURE = 30
_MIN_TEXT_PX = 14
_SUBPIXEL_BITS = 4

_Area = tuple[int, int, int, int]
"""Left, top, width and height."""


class Overlay:
    """Takes the pictures in order of time."""

    def __init__(self, timeline: Timeline) -> None:
        segments = [segment for segment in timeline.segments if segment.boxes]
        boxes: defaultdict[int, list[TimedBox]] = defaultdict(list)
        for segment in segments:
            boxes[segment.actor] += segment.boxes
        # One path through all of an actor's segments, so that the box does not jump when the action changes.
        self._paths = {actor: BoxPath(path) for actor, path in boxes.items()}
        self._coming = deque(sorted(segments, key=attrgetter("start_s")))
        self._colours = _assign_colours(self._coming)
        self._current: dict[int, Segment] = {}

    def draw(self, picture: Pixels, time_s: float, *, px_per_displayed: float) -> None:
        """Draw on a BGR picture, in place."""
        height, width = picture.shape[:2]
        text_px = max(min(height, width) // _TEXT_LINES_PER_PICTURE, _MIN_TEXT_PX)
        line_px = text_px // 7
        tags = []
        for segment in self._segments_at(time_s):
            colour = self._colours[segment.actor]
            left, top, right, bottom = (side * px_per_displayed for side in self._paths[segment.actor].at(time_s))
            first, last = np.rint(np.ldexp([[left, top], [right, bottom]], _SUBPIXEL_BITS)).astype(int).tolist()
            # The dark edge keeps the line visible on a scene of its own colour.
            for ink, thickness in ((INK, line_px + 2), (colour, line_px)):
                cv2.rectangle(picture, first, last, ink[::-1], thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
            draw_skeleton(picture, self._paths[segment.actor].keypoints_at(time_s), colour, scale=px_per_displayed)
            tag = _tag(f"{segment.actor}: {action_text(_so_far(segment, time_s))}", colour, text_px, width)[:height]
            tags.append((tag, round(left) - line_px, round(top)))
        taken: list[_Area] = []
        for tag, box_left, box_top in tags:  # After all the boxes, so that no line crosses a label.
            x, y, columns, rows = area = _free_area(picture, tag, box_left, box_top, taken)
            picture[y : y + rows, x : x + columns] = tag
            taken.append(area)

    def _segments_at(self, time_s: float) -> list[Segment]:
        time_s = round(time_s, 3)  # As the timeline's are.
        while self._coming and self._coming[0].start_s <= time_s:
            segment = self._coming.popleft()
            self._current[segment.actor] = segment
        self._current = {actor: segment for actor, segment in self._current.items() if time_s <= segment.end_s}
        return [self._current[actor] for actor in sorted(self._current)]


def _so_far(segment: Segment, time_s: float) -> Segment:
    """The segment without the repetitions that are still to come."""
    to_come = len(segment.repetition_times_s) - bisect_right(segment.repetition_times_s, time_s)
    return segment.model_copy(update={"repetitions": (segment.repetitions or 0) - to_come})


def _assign_colours(segments: Iterable[Segment]) -> dict[int, Colour]:
    """Each newcomer gets the colour that has been free the longest, so that people seen together differ."""
    last_seen_s = {segment.actor: segment.end_s for segment in segments}
    free_from_s = dict.fromkeys(ACTOR_COLOURS, -1.0)
    colours = {}
    for actor, end_s in last_seen_s.items():
        colour = colours[actor] = min(free_from_s, key=free_from_s.__getitem__)
        free_from_s[colour] = max(free_from_s[colour], end_s)
    return colours


@lru_cache(maxsize=128)
def _tag(text: str, colour: Colour, text_px: int, max_width_px: int) -> Pixels:
    margin_px = text_px // 3
    text = shorten(text, text_px, max_width_px - 2 * margin_px)
    size = min(text_width(text, text_px) + 2 * margin_px, max_width_px), text_px + 2 * margin_px
    tag = Image.new("RGB", size, colour)
    draw_text(tag, (margin_px, tag.height / 2), text, text_px, anchor="lm")
    return np.asarray(tag)[..., ::-1]


def _free_area(picture: Pixels, tag: Pixels, box_left: int, box_top: int, taken: list[_Area]) -> _Area:
    """On top of the box, or else the nearest row that is inside the picture and covers no other tag."""
    (height, width), (rows, columns) = picture.shape[:2], tag.shape[:2]
    x = min(max(box_left, 0), width - columns)
    wanted_y = min(max(box_top - rows, 0), height - rows)
    in_the_way = [y for left, y, other_columns, _ in taken if left < x + columns and x < left + other_columns]
    candidates = (wanted_y, *(y + offset for y in in_the_way for offset in (-rows, rows)))
    free = (y for y in candidates if 0 <= y <= height - rows and all(abs(y - other) >= rows for other in in_the_way))
    return x, min(free, key=lambda y: abs(y - wanted_y), default=wanted_y), columns, rows
