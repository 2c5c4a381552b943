"""One actor at one instant, as the methods see them."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from pipeline.arrays import Array, Floats, Pixels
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


@dataclass(frozen=True, slots=True)
class Moment:
    """A frame, and how to undo what the camera and the light did since an earlier one."""

    frame: Frame
    previous: Frame
    camera: Floats | None
    """2x3 map from a point in `frame` to the same scene point in `previous`; None when the camera stood still."""
    gain: float
    bias: float
    """The background of `frame` is `gain * previous + bias`."""
    noise: float
    """Standard deviation of the difference between the two, in grey levels at the overview's scale."""
    drift_x: float
    drift_y: float
    """Added to a point in `frame`, gives coordinates that stay put while the camera shakes."""


@dataclass(frozen=True, slots=True)
class View:
    """Lengths are in pixels of `moment.frame`, whose top left corner is (0, 0).

    Place and size describe the *moving* part of the body over a second or so: all of a walker, the arms of someone
    who waves. That is the same whether or not the empty scene was ever visible, and scales with the person.
    """

    actor: int
    moment: Moment
    x: float
    y: float
    size: float
    """About the height of the moving part."""
    speed_x: float
    """Travel in pixels per second; zero for someone who stays in one place."""
    box: Box
    whole_frame: bool
    """No actor could be isolated, so the place and size are the frame's."""
    speed_y: float = 0.0
    """Steady travel up or down the picture, as when walking away from a high camera. A jump is not travel."""
    is_cut_off: bool = False
    """Entering or leaving, and only partly in the frame."""

    @property
    def time_s(self) -> float:
        return self.moment.frame.time_s


def cut_patch(image: Pixels, x: float, y: float, side: float, patch_px: int, camera: Floats | None = None) -> Pixels:
    """The square of `side` pixels centred on (x, y), resampled to `patch_px` a side without aliasing.

    `camera` maps the square into `image` first. Beyond the image, its border is repeated.
    """
    step = side / patch_px
    xx, xy, yx, yy = step, 0.0, 0.0, step
    if camera is not None:
        (a, b, c), (d, e, f) = camera.tolist()
        xx, xy, yx, yy, x, y = a * step, b * step, d * step, e * step, a * x + b * y + c, d * x + e * y + f
    source: Array = image
    if step >= 1.5:
        reach = 0.6 * side
        left = min(max(int(x - reach), 0), max(image.shape[1] - int(reach), 0))
        top = min(max(int(y - reach), 0), max(image.shape[0] - int(reach), 0))
        source, x, y = image[top : top + int(2 * reach), left : left + int(2 * reach)], x - left, y - top
        while step >= 1.5 and min(source.shape[:2]) >= 2:
            source = halve(source)
            step, xx, xy, yx, yy, x, y = step / 2, xx / 2, xy / 2, yx / 2, yy / 2, x / 2, y / 2
    middle = (patch_px - 1) / 2
    matrix = np.array([[xx, xy, x - 0.5 - middle * (xx + xy)], [yx, yy, y - 0.5 - middle * (yx + yy)]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    patch: Array = cv2.warpAffine(source, matrix, (patch_px, patch_px), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return patch


def halve(image: Array) -> Array:
    """Mean of each 2x2 block. An odd last row or column is dropped, which keeps OpenCV on its fast path."""
    rows, columns = image.shape[0] // 2, image.shape[1] // 2
    return cv2.resize(image[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA)
