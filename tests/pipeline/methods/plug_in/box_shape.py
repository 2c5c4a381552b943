import numpy as np

from pipeline.arrays import unit_rows
from pipeline.features.interface import Describer, Features, Step


class BoxShape(Features, Describer):
    """The proportions of the actor's box, and how fast it travels."""

    kind = "box-shape"

    def describer(self):
        return self

    def push(self, view):
        return [Step(view.time_s, np.array([view.box.width, view.box.height, abs(view.speed_x)]) / view.size)]

    def mirror(self, steps):
        return steps

    def embed(self, arrays, pooled):
        return unit_rows(pooled[0])
