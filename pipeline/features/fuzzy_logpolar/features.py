"""`fuzzy-logpolar`: keypoints, fuzzy log-polar histograms, and their self-similarity."""

from collections.abc import Mapping
from math import inf, prod
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from pipeline.actors.view import View
from pipeline.arrays import Array, Floats, NamedArrays
from pipeline.features.fuzzy_logpolar import descriptor
from pipeline.features.fuzzy_logpolar.descriptor import unit_length
from pipeline.features.fuzzy_logpolar.histograms import mirrored_bins
from pipeline.features.fuzzy_logpolar.parameters import (
    Dissimilarity,
    FeatureWeights,
    GridParameters,
    KeypointParameters,
    PictureParameters,
    SliceParameters,
)
from pipeline.features.fuzzy_logpolar.shape import Shape, find_keypoints, lay_grid
from pipeline.features.fuzzy_logpolar.slices import HISTOGRAM, VELOCITY_X, Slicer
from pipeline.features.interface import DataSize, Describer, Features, Step
from pipeline.parameters import Share


class FuzzyLogPolar(Features):
    kind = "fuzzy-logpolar"
    encoder_settings = frozenset({"axes"})

    picture: PictureParameters = PictureParameters()
    keypoints: KeypointParameters = KeypointParameters()
    grid: GridParameters = GridParameters()
    slices: SliceParameters = SliceParameters()
    dissimilarity: Dissimilarity = "sum"
    """The reading of eq. 8."""
    axes: int = Field(default=32, ge=1, le=256)
    """Principal axes of the histograms whose covariation is measured."""
    lags: int = Field(default=4, ge=1, le=32)
    """Covariation is measured between slices that are fewer than this many apart."""
    centring: Share = 0.95
    """Share of the mean that covariation leaves out. The rest steadies it on less than one cycle of an action."""
    weights: FeatureWeights = FeatureWeights()

    @model_validator(mode="after")
    def _check_lags(self) -> Self:
        if self.lags > self.slices.window:
            raise ValueError("lags may not exceed slices.window")
        return self

    def defaults_for(self, size: DataSize) -> Mapping[str, object]:
        # The minor axes of a few clips are those clips' own quirks, and make every other clip look foreign.
        return {"axes": min(self.axes, 10 + 2 * size.clips)}

    def shape(self, view: View) -> Shape | None:
        """None if the view has no keypoints."""
        keypoints = find_keypoints(view, self.picture, self.keypoints)
        return lay_grid(keypoints, view, self.grid) if len(keypoints) else None

    def describer(self) -> Describer:
        return _SliceDescriber(self)

    def mirror(self, steps: Array) -> Array:
        mirrored = steps.copy()
        mirrored[..., HISTOGRAM] = steps[..., mirrored_bins(self.grid)]
        mirrored[..., VELOCITY_X] *= -1
        return mirrored

    def fit_encoder(self, steps: Array) -> NamedArrays:
        return descriptor.fit_axes(steps, self.axes)

    def encode(self, arrays: NamedArrays, steps: Array) -> Floats:
        parts = (
            steps[:, -1, HISTOGRAM],
            descriptor.similarity_statistics(steps, self.dissimilarity),
            descriptor.velocity_statistics(steps),
            descriptor.travel_statistics(steps),
            descriptor.covariation_statistics(steps, arrays, self.lags),
        )
        return np.hstack([part.reshape(len(steps), -1) for part in parts], dtype=np.float32)

    def embed(self, arrays: NamedArrays, pooled: Floats) -> Floats:
        bins, axes = arrays["axes"].shape
        window, products_shape = self.slices.window, (self.lags, axes + 1, axes + 1)
        sizes = bins, window * (window - 1), 3, descriptor.TRAVEL_BINS, prod(products_shape)
        histogram, triangles, speeds, travel, products, _ = np.split(pooled, np.cumsum(sizes), axis=1)
        means, trends = products.reshape(2, *products_shape)
        covariances = descriptor.lagged_covariances(means, self.centring)
        features = {
            "self_similarity": descriptor.mean_triangle(triangles[0].reshape(2, -1)),
            "velocity": descriptor.mean_speeds(speeds[0]),
            "rhythm": descriptor.rhythm(triangles[0].reshape(2, -1), window),
            "travel": unit_length(np.sqrt(travel[0])),
            "pose": unit_length(np.sqrt(histogram[0])),
            "covariation": unit_length(covariances),
            "order": trends[0, -1, :-1] / np.sqrt(abs(covariances[0].trace()) + 1e-4),
        }
        weighted = [weight * features[name] for name, weight in self.weights if weight]
        return unit_length(np.concatenate(weighted)).astype(np.float32)


class _SliceDescriber(Describer):
    def __init__(self, features: FuzzyLogPolar) -> None:
        self._features = features
        self._slicer = Slicer(features.slices)

    def push(self, view: View) -> list[Step]:
        if shape := self._features.shape(view):
            x, y = shape.centre_of_gravity.tolist()
            self._slicer.add(view.time_s, shape.histogram, x + view.pair.drift_x, y + view.pair.drift_y, shape.unit)
        return self._slicer.release(view.time_s)

    def flush(self) -> list[Step]:
        return self._slicer.release(inf)
