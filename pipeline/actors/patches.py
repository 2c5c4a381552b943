"""Squares of a frame, resampled to a fixed size."""

import cv2
import numpy as np

from pipeline.arrays import Array, Floats, Pixels
from pipeline.video.canvas import halve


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
