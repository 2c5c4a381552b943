"""From scores to the chance that the best match is right."""

from math import tanh
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Floats


class Calibration(NamedTuple):
    midpoint: float
    """The affinity at which motion is as likely to be one of the model's actions as not."""
    slope: float
    """Log-odds of that per unit of affinity."""
    sharpness: float
    """Log-odds between two classes per unit of score."""

    def chances(self, merits: Floats, affinities: Floats) -> Floats:
        """Per class: the chance that the action is a known one, times the chance that this class is the one."""
        best = merits.argmax()
        known = 0.5 + 0.5 * tanh(self.slope * (float(affinities[best]) - self.midpoint) / 2)
        odds = np.exp(self.sharpness * (merits - merits[best]))
        chances: Floats = odds * (known / odds.sum())
        return chances
