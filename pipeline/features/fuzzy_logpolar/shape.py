"""One view of an actor as a set of keypoints under a log-polar grid."""

from typing import NamedTuple

import numpy as np

from pipeline.actors.view import View
from pipeline.arrays import Floats
from pipeline.features.fuzzy_logpolar.histograms import direction_shares, log_polar_histogram
from pipeline.features.fuzzy_logpolar.keypoints import (
    PLACE,
    SCALE,
    SLANT,
    STRENGTH,
    UPRIGHT,
    detect_keypoints,
    drop_isolated,
    drop_low_contrast,
    drop_outside,
)
from pipeline.features.fuzzy_logpolar.parameters import GridParameters, KeypointParameters, PictureParameters
from pipeline.features.fuzzy_logpolar.picture import searched_picture, searched_square


class Shape(NamedTuple):
    """Lengths are in pixels of the frame."""

    keypoints: Floats
    centre_of_gravity: Floats
    """m(t) of eq. 10."""
    origin: Floats
    """Where the grid is centred."""
    unit: float
    """The length that the grid's radii are multiples of."""
    histogram: Floats


def find_keypoints(view: View, picture: PictureParameters, detector: KeypointParameters) -> Floats:
    """Shape (keypoint, column), in pixels of the frame."""
    square = searched_square(view, picture)
    keypoints = detect_keypoints(searched_picture(view, square, picture), detector)
    zoom = square.side / picture.side_px
    keypoints[:, : SCALE + 1] *= zoom
    keypoints[:, PLACE] += square.x - square.side / 2, square.y - square.side / 2
    if detector.margin_px is not None:
        keypoints = drop_outside(keypoints, view.box, zoom * detector.margin_px)
    return drop_isolated(drop_low_contrast(keypoints, detector.contrast_share), zoom * detector.isolation_px)


def lay_grid(keypoints: Floats, view: View, grid: GridParameters) -> Shape:
    """There must be at least one keypoint."""
    places = keypoints[:, PLACE]
    weights = keypoints[:, STRENGTH] if grid.weighted else np.ones(len(places))
    centre = weights @ places / weights.sum()
    if grid.on_actor:
        origin, unit = np.array([view.x, view.y]), view.size
    else:
        origin, unit = centre, max(float(np.linalg.norm(places - centre, axis=1).mean()), 1e-3)
    counts = weights[:, None]
    if grid.oriented:
        counts = counts * direction_shares(keypoints[:, UPRIGHT], keypoints[:, SLANT])
    return Shape(keypoints, centre, origin, unit, log_polar_histogram((places - origin) / unit, counts, grid))
