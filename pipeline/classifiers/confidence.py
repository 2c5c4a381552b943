"""From scores to the chance that the best match is right."""

from math import tanh
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Floats


class Calibration(NamedTuple):
    midpoint: float
    """The similarity at which motion is as likely to be one of the model's actions as not."""
    slope: float
    """Log-odds of that per unit of similarity."""
    sharpness: float
    """Log-odds between two classes per unit of score."""

    def probabilities(self, logits: Floats, similarities: Floats) -> Floats:
        """Per class: the chance that the action is a known one, times the chance that this class is the one."""
        best = logits.argmax()
        known = 0.5 + 0.5 * tanh(self.slope * (float(similarities[best]) - self.midpoint) / 2)
        odds = np.exp(self.sharpness * (logits - logits[best]))
        probabilities: Floats = odds * (known / odds.sum())
        return probabilities
