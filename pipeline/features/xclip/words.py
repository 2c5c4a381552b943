"""`words`: the cosine between a video and each label's text. It learns from no clips."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from pipeline.arrays import Floats, Ints, NamedArrays
from pipeline.classifiers.confidence import Calibration
from pipeline.features.xclip.everyday import EVERYDAY_ACTIONS
from pipeline.features.xclip.method import unit_length
from pipeline.features.xclip.network_method import NetworkMethod
from pipeline.features.xclip.weights import DEFAULT_WEIGHTS
from pipeline.methods import WORDS_METHOD
from pipeline.methods.interface import Scores

if TYPE_CHECKING:
    from pipeline.features.xclip.network import FrameFeatures


class Words(NetworkMethod):
    name = WORDS_METHOD
    score_type = "similarity"
    feature_revision = 1
    usual_similarity = 0.11

    unknown_below: float = 0.06
    """The similarity at which a video is as likely to show none of the labels as one of them."""
    unknown_slope: float = 35.0
    sharpness: float = 35.0
    """These two are log-odds per unit of similarity: that the action is known, and between two labels."""

    def step_values(self, features: "FrameFeatures") -> Floats:
        return features.worded

    def embed(self, arrays: NamedArrays, pooled: Floats) -> Floats:
        return unit_length(pooled[0])

    def read(self, labels: Sequence[str]) -> NamedArrays:
        """All of a model's arrays. The text is embedded here, once, so that recognition runs only the video half."""
        from pipeline.features.xclip.network import embed_phrases

        phrases = [label.replace("_", " ") for label in labels]
        vectors = embed_phrases(self.weights or DEFAULT_WEIGHTS, [*phrases, *EVERYDAY_ACTIONS])
        # Without what the names of all actions share, an unrelated video scores about zero whatever the labels are.
        return {
            "directions": unit_length(vectors[: len(labels)] - vectors[len(labels) :].mean(axis=0)),
            "calibration": np.array(Calibration(self.unknown_below, self.unknown_slope, self.sharpness)),
            "usual_steps": np.array([self.span_views]),
        }

    def fit_scorer(self, vectors: Floats, classes: Ints) -> NamedArrays:
        raise NotImplementedError("A model from words is read from its labels, not fitted.")

    def score(self, arrays: NamedArrays, vectors: Floats) -> Scores:
        similarities = vectors @ arrays["directions"].T
        return Scores(similarities, similarities)
