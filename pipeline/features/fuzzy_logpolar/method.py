"""`fuzzy-logpolar`: keypoints, fuzzy log-polar histograms, their self-similarity, and linear SVMs."""

from collections.abc import Mapping
from math import inf, prod
from typing import Any, ClassVar, Self

import numpy as np

from pipeline.actors.view import View
from pipeline.arrays import Array, Floats, Ints, NamedArrays
from pipeline.classifiers import svm
from pipeline.features.fuzzy_logpolar import descriptor
from pipeline.features.fuzzy_logpolar.descriptor import unit_length
from pipeline.features.fuzzy_logpolar.histograms import mirrored_bins
from pipeline.features.fuzzy_logpolar.parameters import (
    PAPER,
    Dissimilarity,
    FeatureWeights,
    GridParameters,
    KeypointParameters,
    PictureParameters,
    SliceParameters,
)
from pipeline.features.fuzzy_logpolar.shape import Shape, find_keypoints, lay_grid
from pipeline.features.fuzzy_logpolar.slices import HISTOGRAM, VELOCITY_X, Slicer
from pipeline.methods.interface import Describer, Illustrator, Method, Scores, Step


class FuzzyLogPolar(Method):
    name = "fuzzy-logpolar"
    score_type = "svm"
    feature_revision = 1
    usual_similarity = 0.36
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"paper": PAPER}

    picture: PictureParameters = PictureParameters()
    keypoints: KeypointParameters = KeypointParameters()
    grid: GridParameters = GridParameters()
    slices: SliceParameters = SliceParameters()
    dissimilarity: Dissimilarity = "sum"
    """The reading of eq. 8."""
    axes: int = 32
    """Principal axes of the histograms whose covariation is measured."""
    lags: int = 4
    """Covariation is measured between slices that are fewer than this many apart."""
    centring: float = 0.95
    """Share of the mean that covariation leaves out. The rest steadies it on less than one cycle of an action."""
    weights: FeatureWeights = FeatureWeights()
    penalty: float = 10.0
    """C of eq. 11."""
    affinity_power: float = 2.5
    """All histograms overlap, so even unrelated motion has a cosine of about 0.5. This power takes that towards 0."""

    def suited_to(self, *, classes: int, examples: int) -> Self:
        """The minor axes of a few clips are those clips' own quirks, and make every other clip look foreign."""
        return self.model_copy(update={"axes": min(self.axes, 10 + 2 * examples)})

    def shape(self, view: View) -> Shape | None:
        """None if the view has no keypoints."""
        keypoints = find_keypoints(view, self.picture, self.keypoints)
        return lay_grid(keypoints, view, self.grid) if len(keypoints) else None

    def describer(self) -> Describer:
        return _SliceDescriber(self)

    def illustrator(self) -> Illustrator:
        # Recognition alone should not pay for importing the drawing code.
        from pipeline.explanation.fuzzy_logpolar import LogPolarIllustrator

        return LogPolarIllustrator(self)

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

    def fit_scorer(self, vectors: Floats, classes: Ints) -> NamedArrays:
        return svm.fit_linear(vectors, classes, penalty=self.penalty)

    def score(self, arrays: NamedArrays, vectors: Floats) -> Scores:
        margins, cosines = svm.score_linear(arrays, vectors)
        return Scores(margins, np.maximum(cosines, 0) ** self.affinity_power)


class _SliceDescriber(Describer):
    def __init__(self, method: FuzzyLogPolar) -> None:
        self._method = method
        self._slicer = Slicer(method.slices)

    def push(self, view: View) -> list[Step]:
        if shape := self._method.shape(view):
            x, y = shape.centre_of_gravity.tolist()
            self._slicer.add(view.time_s, shape.histogram, x + view.pair.drift_x, y + view.pair.drift_y, shape.unit)
        return self._slicer.release(view.time_s)

    def flush(self) -> list[Step]:
        return self._slicer.release(inf)
