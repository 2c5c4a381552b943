"""`hausdorff`: the templates of each class, and a query's distance to them, in tenths of the body's height."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from pydantic import Field

from pipeline.arrays import Bools, Floats, Ints, NamedArrays, Pixels
from pipeline.classifiers import hausdorff
from pipeline.classifiers.interface import NO_CLASS, Scores, TrainableClassifier, ward_clusters
from pipeline.parameters import Part, Positive, Share, Weight

_UNITS_PER_HEIGHT = 10
_FIELD_LEVELS = 255
"""Distance fields are kept as bytes, with the limit at this value."""


class Descriptor(NamedTuple):
    frequencies: Floats
    """The share of key frames in which each cell is an edge, shape (kind, row, column)."""
    cell_heights: float
    """A cell's side, in body heights."""
    speed: float
    """Body heights per second, to the right."""


class HausdorffGallery(TrainableClassifier):
    kind = "hausdorff"
    score_type = "hausdorff"

    cells: int = Field(default=32, ge=8, le=128)
    span_heights: Positive = 1.4
    """The side of the features' grid, in cells and in body heights."""
    templates_per_class: int = Field(default=12, ge=1, le=256)
    """A class with more clips, mirror images included, keeps the most typical one of this many groups."""
    modified: bool = True
    """Take the mean of the points' distances, rather than the largest."""
    blur_cells: Weight = 0.7
    """Stacked edges are smoothed by this much, so that edges which nearly coincide support each other."""
    min_frequency: Share = 0.015
    """A cell belongs to the set if it is an edge in more than this share of the key frames."""
    limit: Positive = 2.0
    """No point counts as farther than this."""
    travel_weight: Weight = 0.15
    """Distance added per body height per second by which two speeds differ."""
    half_similarity: Positive = 0.3
    """The distance at which the similarity, a bell curve of the distance, has fallen to a half."""

    def check_input(self, features: Sequence[Part]) -> None:
        if [getattr(part, "edge_grid", None) for part in features] != [(self.cells, self.span_heights)]:
            raise ValueError("hausdorff reads one kind of features: edges on a grid of its own cells and span_heights")

    def fit(self, vectors: Floats, classes: Ints) -> NamedArrays:
        present = np.unique(classes)
        chosen = [choose_templates(vectors[classes == index], self) for index in present]
        owners = np.repeat(present, list(map(len, chosen)))
        return build_gallery([self.descriptor(vector) for group in chosen for vector in group], owners, self)

    def score(self, arrays: NamedArrays, vectors: Floats) -> Scores:
        distances = np.stack([template_distances(arrays, self.descriptor(vector), self) for vector in vectors])
        firsts = np.flatnonzero(np.diff(arrays["classes"], prepend=NO_CLASS - 1))
        nearest = np.minimum.reduceat(distances, firsts, axis=1)
        similarities = np.exp2(-np.square(nearest / self.half_similarity))
        if arrays["classes"][0] == NO_CLASS:
            return Scores(nearest[:, 1:], similarities[:, 1:] * (nearest[:, 1:] < nearest[:, :1]))
        return Scores(nearest, similarities)

    def logits(self, values: Floats) -> Floats:
        return -values

    def descriptor(self, vector: Floats) -> Descriptor:
        frequencies = vector[:-1].reshape(-1, self.cells, self.cells)
        return Descriptor(frequencies, self.span_heights / self.cells, float(vector[-1]))


def choose_templates(vectors: Floats, parameters: HausdorffGallery) -> list[Floats]:
    """A bounded number of vectors that stand for all those of a class, by Ward's clustering."""
    if len(vectors) <= parameters.templates_per_class:
        return list(vectors)
    groups = ward_clusters(vectors, parameters.templates_per_class)
    return [group[np.linalg.norm(group - group.mean(axis=0), axis=1).argmin()] for group in groups]


def point_set(descriptor: Descriptor, parameters: HausdorffGallery) -> Bools:
    """The cells that are edges often enough, shape (kind, row, column)."""
    frequencies = descriptor.frequencies
    if parameters.blur_cells:
        frequencies = np.stack([cv2.GaussianBlur(layer, (3, 3), parameters.blur_cells) for layer in frequencies])
    members = frequencies > parameters.min_frequency
    # Edges may be too scattered for any to be frequent, and an empty set has no distance.
    members.flat[frequencies.argmax()] = True
    return members


def build_gallery(templates: list[Descriptor], classes: Ints, parameters: HausdorffGallery) -> NamedArrays:
    """Keeps each template's points and distance field, which makes a comparison two look-ups."""
    points, fields = zip(*(_points_and_field(template, parameters) for template in templates), strict=True)
    return {
        "points": np.concatenate(points).astype(np.min_scalar_type(len(fields[0]))),
        "starts": np.cumsum([0, *map(len, points[:-1])]),
        "fields": np.stack(fields, axis=1),
        "speeds": np.array([template.speed for template in templates], np.float32),
        "classes": classes,
    }


def template_distances(gallery: NamedArrays, query: Descriptor, parameters: HausdorffGallery) -> Floats:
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


def _points_and_field(descriptor: Descriptor, parameters: HausdorffGallery) -> tuple[Ints, Pixels]:
    """Both are flat over (kind, row, column)."""
    members = point_set(descriptor, parameters)
    limit_cells = parameters.limit / (_UNITS_PER_HEIGHT * descriptor.cell_heights)
    field = hausdorff.distance_field(members, limit_cells) * (_FIELD_LEVELS / limit_cells)
    return np.flatnonzero(members), np.ceil(field - 0.5).astype(np.uint8).ravel()
