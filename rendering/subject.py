"""What sets one rendered person apart from another."""

from dataclasses import dataclass
from typing import Self

import numpy as np

Colour = tuple[float, float, float]
"""Blue, green and red, from 0 to 255."""


@dataclass(frozen=True, slots=True)
class Subject:
    stature: float
    """This and the next three are factors around one."""
    girth: float
    tempo: float
    amplitude: float
    phase: float
    """Where in its cycle a walk or run begins, from 0 to 1."""
    place: float
    """Offset from the middle of a clip, as a share of its width."""
    shirt: Colour
    trousers: Colour
    skin: Colour
    hair: Colour
    stripes: int
    long_sleeves: bool

    @classmethod
    def from_seed(cls, seed: int) -> Self:
        random = np.random.default_rng([seed, 0])

        def shade(base: Colour, low: float, high: float, tint: float) -> Colour:
            blue, green, red = np.clip(np.multiply(base, random.uniform(low, high)) + random.normal(0, tint, 3), 5, 250)
            return float(blue), float(green), float(red)

        return cls(
            stature=random.uniform(0.92, 1.08),
            girth=random.uniform(0.88, 1.2),
            tempo=random.uniform(0.87, 1.15),
            amplitude=random.uniform(0.88, 1.1),
            phase=random.uniform(),
            place=random.uniform(-0.1, 0.1),
            shirt=shade((1, 1, 1), 45, 100, 30),
            trousers=shade((1.2, 1, 0.9), 35, 75, 8),
            skin=shade((0.6, 0.74, 1), 105, 190, 3),
            hair=shade((0.6, 0.8, 1), 20, 75, 3),
            stripes=int(random.integers(2, 6)),
            long_sleeves=bool(random.integers(2)),
        )
