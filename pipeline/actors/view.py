"""One actor at one instant: what every actor finder gives, and every kind of features reads."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Floats, Pixels
from pipeline.video.frame import Frame


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def shifted(self, x: float, y: float) -> "Box":
        return Box(self[0] + x, self[1] + y, self[2] + x, self[3] + y) if x or y else self

    def union(self, other: "Box") -> "Box":
        return Box(min(self[0], other[0]), min(self[1], other[1]), max(self[2], other[2]), max(self[3], other[3]))

    def contains(self, x: float, y: float) -> bool:
        return self.left < x < self.right and self.top < y < self.bottom

    def gaps(self, other: "Box") -> tuple[float, float]:
        """Horizontal and vertical distance to another box; negative where they overlap."""
        (left, top, right, bottom), (x0, y0, x1, y1) = self, other
        # Conditions are several times quicker than `max` and `min`, and tracking asks this of every pair.
        across = (left if left > x0 else x0) - (right if right < x1 else x1)
        return across, (top if top > y0 else y0) - (bottom if bottom < y1 else y1)

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    @property
    def long_side(self) -> float:
        return max(self.width, self.height)

    def overlap(self, other: "Box") -> float:
        """The area that the two share."""
        across, down = self.gaps(other)
        return across * down if across < 0 and down < 0 else 0.0

    def widened(self, margin: float) -> "Box":
        return Box(self[0] - margin, self[1] - margin, self[2] + margin, self[3] + margin)


class Pose(NamedTuple):
    """A person's joints, in the order of `pipeline.actors.person.joints.NAMES`."""

    points: Floats
    """(33, 2), in pixels of the frame. A hidden joint has a guessed place, which may be outside the frame."""
    world: Floats
    """(33, 3), in metres from the middle of the hips, along the camera's axes: x right, y down and z away."""
    visibility: Floats
    """(33,), from 0 to 1. Low for a joint that is hidden or outside the frame."""
    confidence: float
    """From 0 to 1. It falls while the pose is only carried along by motion."""


@dataclass(frozen=True, slots=True)
class FramePair:
    """A frame and an earlier one. A finder that measures the camera and the light says how to undo their changes."""

    frame: Frame
    previous: Frame
    camera: Floats | None = None
    """2x3 map from a point in `frame` to the same scene point in `previous`; None when the camera stood still."""
    gain: float = 1.0
    bias: float = 0.0
    """The background of `frame` is `gain * previous + bias`."""
    noise: float = 0.0
    """Standard deviation of the difference between the two, in grey levels."""
    drift_x: float = 0.0
    drift_y: float = 0.0
    """Added to a point in `frame`, gives coordinates that stay put while the camera shakes."""

    def without_pictures(self) -> "FramePair":
        """For what outlives the need for pixels. The frames keep their times and sizes, and are black."""
        black = _black(self.frame.grey.shape)
        frame, previous = (Frame(one.time_s, black, None, one.displayed_per_px) for one in (self.frame, self.previous))
        return replace(self, frame=frame, previous=previous)


@lru_cache(maxsize=8)
def _black(shape: tuple[int, ...]) -> Pixels:
    return np.broadcast_to(np.uint8(0), shape)


@dataclass(frozen=True, slots=True)
class View:
    """Lengths are in pixels of `pair.frame`, whose top left corner is (0, 0).

    Place and size are steady over a second or so. They describe as much of the body as the finder can see: the
    `motion` finder sees all of a walker, but only the arms of someone who waves.
    """

    actor: int
    pair: FramePair
    x: float
    y: float
    size: float
    """About the length of the body, or of its moving part."""
    speed_x: float
    """Travel in pixels per second; zero for someone who stays in one place."""
    box: Box
    whole_frame: bool = False
    """No actor could be isolated, so the place and size are the frame's."""
    speed_y: float = 0.0
    """Steady travel up or down the picture, as when walking away from a high camera. A jump is not travel."""
    is_cut_off: bool = False
    """Entering or leaving, and only partly in the frame."""
    is_resting: bool = False
    """Seen, and keeping still. An actor who is absent has no view at all."""
    pose: Pose | None = None
    """Always there in a view from the `person` finder."""

    @property
    def time_s(self) -> float:
        return self.pair.frame.time_s
