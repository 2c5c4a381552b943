"""`text-similarity`: the cosine between a video and the words of each label. It learns from no clips."""

from collections.abc import Callable, Sequence

import numpy as np

from pipeline.arrays import Floats, NamedArrays, unit_rows
from pipeline.classifiers.interface import Calibration, Classifier, Scores
from pipeline.parameters import Positive, Share

_ORDINARY_ACTIONS = (
    "applying make-up", "carrying a box", "cleaning a floor", "cooking", "crawling", "crying", "cutting wood",
    "dancing", "digging", "doing push-ups", "doing yoga", "drawing", "drinking", "driving a car", "eating",
    "feeding an animal", "fighting", "fishing", "folding clothes", "gardening", "getting dressed", "hugging",
    "juggling", "laughing", "lifting weights", "lying in bed", "making a phone call", "opening a door",
    "playing cards", "playing football", "playing guitar", "playing piano", "playing tennis", "reading",
    "repairing a machine", "riding a bicycle", "riding a horse", "rowing", "shaking hands", "shopping", "singing",
    "skating", "skiing", "smoking", "swimming", "talking", "typing", "washing dishes",
)  # fmt: skip


class TextSimilarity(Classifier):
    kind = "text-similarity"
    score_type = "similarity"

    unknown_below: Share = 0.06
    """The similarity at which a video is as likely to show none of the labels as one of them."""
    unknown_slope: Positive = 35.0
    sharpness: Positive = 35.0
    """These two are log-odds per unit of similarity: that the action is known, and between two labels."""

    def read(self, labels: Sequence[str], embed: Callable[[Sequence[str]], Floats]) -> NamedArrays:
        """The text is embedded here, once, so that recognition runs only the video half of the network."""
        vectors = embed([*(label.replace("_", " ") for label in labels), *_ORDINARY_ACTIONS])
        # Without what the names of all actions share, an unrelated video scores about zero whatever the labels are.
        return {
            "directions": unit_rows(vectors[: len(labels)] - vectors[len(labels) :].mean(axis=0)),
            "calibration": np.array(Calibration(self.unknown_below, self.unknown_slope, self.sharpness)),
        }

    def score(self, arrays: NamedArrays, vectors: Floats) -> Scores:
        similarities = vectors @ arrays["directions"].T
        return Scores(similarities, similarities)
