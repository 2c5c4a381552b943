"""`video-embedding`: a frozen network's features, their trend over time, and linear SVMs."""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from pipeline.arrays import Floats, Ints, NamedArrays
from pipeline.classifiers import svm
from pipeline.features.xclip.network_method import NetworkMethod
from pipeline.methods.interface import Scores

if TYPE_CHECKING:
    from pipeline.features.xclip.network import FrameFeatures


class VideoEmbedding(NetworkMethod):
    name = "video-embedding"
    score_type = "svm"
    feature_revision = 1
    usual_similarity = 0.3

    early_layers: int = Field(default=2, ge=1)
    """Features are also taken this many layers before the last, where they still hold more of the pose."""
    shares: tuple[float, float, float, float] = (0.45, 0.2, 0.1, 0.25)
    """Of a vector's squared length: the mean of the last layer, that of the earlier one, and the trend of each."""
    variance_floor: float = 0.1
    """This share of the typical variance is added to each feature's own, which few clips estimate poorly."""
    prototypes: int = 8
    penalty: float = 10.0
    """The SVM's C."""

    @property
    def step_length(self) -> int:
        return 2 * self.token_length

    def step_values(self, features: "FrameFeatures") -> Floats:
        return np.hstack([features.layers[-1], features.layers[-1 - self.early_layers]])

    def embed(self, arrays: NamedArrays, pooled: Floats) -> Floats:
        return pooled.ravel()

    def fit_scaling(self, vectors: Floats, classes: Ints) -> NamedArrays:
        """Takes away what all the training clips share, such as their room, and evens out the features."""
        parts = vectors.reshape(len(vectors), len(self.shares), -1)
        if not classes.any():
            # What a lone class's clips share is the class. Only the last layer tells unrelated clips apart uncentred.
            scales = np.zeros_like(parts[0])
            scales[0] = 1
            return {"centre": np.zeros_like(scales), "scales": scales}
        variances = parts.var(axis=0)
        floors = self.variance_floor * variances.mean(axis=1, keepdims=True) + 1e-6
        return {"centre": parts.mean(axis=0), "scales": 1 / np.sqrt(variances + floors)}

    def scale(self, arrays: NamedArrays, vectors: Floats) -> Floats:
        """Vectors of unit length, in which each part has its share."""
        parts = (vectors.reshape(-1, *arrays["centre"].shape) - arrays["centre"]) * arrays["scales"]
        weighted = unit_length(parts) * np.sqrt(np.array(self.shares, np.float32))[:, None]
        return unit_length(weighted.reshape(len(vectors), -1))

    def fit_scorer(self, vectors: Floats, classes: Ints) -> NamedArrays:
        scaling = self.fit_scaling(vectors, classes)
        scaled = self.scale(scaling, vectors)
        return {**scaling, **svm.fit_linear(scaled, classes, penalty=self.penalty, prototypes=self.prototypes)}

    def score(self, arrays: NamedArrays, vectors: Floats) -> Scores:
        return svm.score_linear(arrays, self.scale(arrays, vectors))


def unit_length(vectors: Floats) -> Floats:
    """Along the last axis. Zero stays zero."""
    scaled: Floats = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)
    return scaled
