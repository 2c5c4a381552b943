"""The templates of each class, and a query's distance to them. Distances are in tenths of the body's height."""

from typing import NamedTuple

import cv2
import numpy as np
from pydantic import Field

from pipeline.arrays import Bools, Floats, Ints, NamedArrays, Pixels
from pipeline.classifiers import hausdorff
from pipeline.parameters import Parameters

_UNITS_PER_HEIGHT = 10
_FIELD_LEVELS = 255
"""Distance fields are kept as bytes, with the limit at this value."""


class MatchingParameters(Parameters):
    templates_per_class: int = Field(default=12, ge=1)
    """A class with more clips, mirror images included, keeps the most typical one of this many groups."""
    modified: bool = True
    """Take the mean of the points' distances, rather than the largest."""
    blur_cells: float = 0.7
    """Stacked edges are smoothed by this much, so that edges which nearly coincide support each other."""
    min_frequency: float = 0.015
    """A cell belongs to the set if it is an edge in more than this share of the key frames."""
    limit: float = Field(default=2.0, gt=0)
    """No point counts as farther than this."""
    travel_weight: float = 0.15
    """Distance added per body height per second by which two speeds differ."""


class Descriptor(NamedTuple):
    frequencies: Floats
    """The share of key frames in which each cell is an edge, shape (kind, row, column)."""
    cell_heights: float
    """A cell's side, in body heights."""
    speed: float
    """Body heights per second, to the right."""


def choose_templates(vectors: Floats, parameters: MatchingParameters) -> list[Floats]:
    """A bounded number of vectors that stand for all those of a class, by Ward's clustering."""
    if len(vectors) <= parameters.templates_per_class:
        return list(vectors)
    # Only training needs SciPy, which is slow to import.
    from scipy.cluster.hierarchy import fcluster, ward

    numbers = fcluster(ward(vectors), parameters.templates_per_class, "maxclust")
    templates = []
    for number in np.unique(numbers):
        group = vectors[numbers == number]
        templates.append(group[np.linalg.norm(group - group.mean(axis=0), axis=1).argmin()])
    return templates


def point_set(descriptor: Descriptor, parameters: MatchingParameters) -> Bools:
    """The cells that are edges often enough, shape (kind, row, column)."""
    frequencies = descriptor.frequencies
    if parameters.blur_cells:
        frequencies = np.stack([cv2.GaussianBlur(layer, (3, 3), parameters.blur_cells) for layer in frequencies])
    members = frequencies > parameters.min_frequency
    # Edges may be too scattered for any to be frequent, and an empty set has no distance.
    members.flat[frequencies.argmax()] = True
    return members


def build_gallery(templates: list[Descriptor], classes: Ints, parameters: MatchingParameters) -> NamedArrays:
    """Keeps each template's points and distance field, which makes a comparison two look-ups."""
    points, fields = zip(*(_points_and_field(template, parameters) for template in templates), strict=True)
    return {
        "points": np.concatenate(points).astype(np.min_scalar_type(len(fields[0]))),
        "starts": np.cumsum([0, *map(len, points[:-1])]),
        "fields": np.stack(fields, axis=1),
        "speeds": np.array([template.speed for template in templates], np.float32),
        "classes": classes,
    }


def template_distances(gallery: NamedArrays, query: Descriptor, parameters: MatchingParameters) -> Floats:
    points, field = _points_and_field(query, parameters)
    directed = hausdorff.directed_mean if parameters.modified else hausdorff.directed_hausdorff
    undirected = hausdorff.modified_hausdorff if parameters.modified else hausdorff.hausdorff
    forward = directed(gallery["fields"].take(points, axis=0).T, np.zeros(1, np.intp))[:, 0]
    backward = directed(field.take(gallery["points"]), gallery["starts"])
    travel: Floats = parameters.travel_weight * np.abs(gallery["speeds"] - query.speed)
    return undirected(forward, backward) * (parameters.limit / _FIELD_LEVELS) + travel


def template_set(gallery: NamedArrays, index: int) -> Bools:
    """The points of one template, flat over (kind, row, column)."""
    members: Bools = gallery["fields"][:, index] == 0
    return members


def _points_and_field(descriptor: Descriptor, parameters: MatchingParameters) -> tuple[Ints, Pixels]:
    """Both are flat over (kind, row, column)."""
    members = point_set(descriptor, parameters)
    limit_cells = parameters.limit / (_UNITS_PER_HEIGHT * descriptor.cell_heights)
    field = hausdorff.distance_field(members, limit_cells) * (_FIELD_LEVELS / limit_cells)
    return np.flatnonzero(members), np.ceil(field - 0.5).astype(np.uint8).ravel()
