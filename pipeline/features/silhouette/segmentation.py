"""Views in, silhouettes out, a batch at a time."""

from collections.abc import Sequence
from functools import reduce
from math import hypot
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np
from pydantic import Field

from pipeline.actors.view import Box, View
from pipeline.arrays import Pixels
from pipeline.features.silhouette.background import Background, binarise, temporal_median
from pipeline.features.silhouette.region import Region, Window
from pipeline.features.silhouette.still_body import remove_still_body
from pipeline.parameters import Parameters, Share, Weight

_MIN_CELLS = 12
"""A silhouette with less area than this has no shape."""


class SegmentationParameters(Parameters):
    samples: int = Field(default=7, ge=1, le=64)
    """Frames, spread over the window, whose median is the background."""
    threshold: Weight = 22.0
    """Grey levels by which the body differs from the background, in a video without noise."""
    noise_sigmas: Weight = 2.0
    """The threshold rises by this many standard deviations of the video's noise."""
    peak_share: Share = 0.22
    """The threshold is at least this share of the body's highest contrast, which drops its blur and faint shadow."""
    still_body: bool = True
    """Also find the parts that never move, of someone who stays in one place."""
    still_factor: Weight = 1.3
    """The threshold for those parts is this much higher, since the scene behind them is only a guess."""
    travel_speed: Weight = 0.35
    """Actor sizes per second from which someone uncovers their own background."""
    usual_rows: int = Field(default=110, ge=16, le=1080)
    """The actor's surroundings are reduced by a whole factor to about this height."""


class Silhouette(NamedTuple):
    view: View
    mask: Pixels
    """1 on the body and 0 elsewhere, cut to the body's bounds."""
    box: Box
    """Those bounds, in pixels of the view's frame."""


def segment(views: Sequence[View], window: Sequence[View], parameters: SegmentationParameters) -> list[Silhouette]:
    """The silhouettes in `views`, against the background of `window`. A view in which there is none is left out."""
    # A body is some three times as tall as wide, so it takes that much longer to clear its own place vertically.
    travels = median(hypot(view.speed_x, view.speed_y / 3) / view.size for view in views) > parameters.travel_speed
    seeks_body = parameters.still_body and not travels
    reference = views[-1].pair
    boxes = [view.box.shifted(view.pair.drift_x, view.pair.drift_y) for view in views]
    swept = reduce(Box.union, boxes).shifted(-reference.drift_x, -reference.drift_y)
    region = Region.around(_with_body(swept) if seeks_body else _padded(swept), reference, parameters.usual_rows)
    threshold = parameters.threshold + parameters.noise_sigmas * median(view.pair.noise for view in views)

    chosen = np.linspace(0, len(window) - 1, min(parameters.samples, len(window))).round().astype(int)
    pictures = [region.cut(region.whole, window[index].pair) for index in chosen]
    scene = temporal_median(pictures)
    parts = [region.window(_padded(view.box), view.pair) for view in views]
    if seeks_body:
        moving = region.window(_padded(swept), reference)
        scene, body = _uncover(scene, pictures, moving, threshold, parameters.still_factor)
        parts = [body] * len(views)
    low, high = Background.around(scene)

    silhouettes = []
    for view, part in zip(views, parts, strict=True):
        contrast = Background(low[part], high[part]).contrast(region.cut(part, view.pair))
        mask = binarise(contrast, threshold, parameters.peak_share)
        if cv2.countNonZero(mask) >= _MIN_CELLS:
            x, y, width, height = cv2.boundingRect(mask)
            box = Box(*(region.cell_px * edge for edge in (x, y, x + width, y + height)))
            box = box.shifted(*region.corner(part, view.pair))
            silhouettes.append(Silhouette(view, mask[y : y + height, x : x + width], box))
    return silhouettes


def _uncover(
    scene: Pixels, pictures: list[Pixels], moving: Window, threshold: float, still_factor: float
) -> tuple[Pixels, Window]:
    """The scene without the still body, and the window that holds the whole person."""
    stack = np.stack([picture[moving] for picture in pictures])
    darkest = stack.min(axis=0)
    moved = np.zeros(scene.shape[:2], np.uint8)
    moved[moving] = Background(darkest, darkest).contrast(stack.max(axis=0)) > threshold
    cleared = remove_still_body(scene, moved, still_factor * threshold)
    x, y, width, height = cv2.boundingRect((scene[..., 0] != cleared[..., 0]) | moved)
    return cleared, (slice(y, y + height), slice(x, x + width)) if width else moving


def _padded(box: Box) -> Box:
    margin = 0.08 * box.height
    return Box(box.left - margin, box.top - margin, box.right + margin, box.bottom + margin)


def _with_body(moving: Box) -> Box:
    """Room for a whole body, should the moving part be just a forearm or a leg, and for scenery on either side."""
    reach = max(moving.height, 0.7 * moving.width)
    side = max(1.6 * reach - moving.width / 2, 0.3 * reach)
    return Box(moving.left - side, moving.top - 1.5 * reach, moving.right + side, moving.bottom + 3.5 * reach)
