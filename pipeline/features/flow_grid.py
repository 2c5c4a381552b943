"""`flow-grid`: histograms of optical flow on a coarse grid over the actor.

It sees what joints miss: quick small movements between passes of the pose network, and a body that the network lost.
"""

import numpy as np

from pipeline.actors.view import View
from pipeline.arrays import Array, Floats, NamedArrays
from pipeline.features.interface import Describer, Features, Step
from pipeline.features.motion_fisher.descriptors import BINS, FLIP_X
from pipeline.features.motion_fisher.patch import PatchFlow

_CELLS = 3
_FAINT = 3.0
"""Less flow than this in the whole patch is not scaled up to unit length, so rest stays near zero."""


class FlowGrid(PatchFlow, Features, Describer):
    """A step has shape (row, column, direction). It needs no other view, so this is its own describer."""

    kind = "flow-grid"

    def describer(self) -> Describer:
        return self

    def push(self, view: View) -> list[Step]:
        if view.is_resting:
            return [Step(view.time_s, np.zeros((_CELLS, _CELLS, BINS), np.float32))]
        return [Step(view.time_s, coarse_flow(self.cells(view)))]

    def mirror(self, steps: Array) -> Array:
        return steps[:, :, ::-1][..., FLIP_X]

    def encode(self, arrays: NamedArrays, steps: Array) -> Floats:
        roots = steps.reshape(len(steps), -1)
        return np.hstack([roots, roots**2])

    def embed(self, arrays: NamedArrays, pooled: Floats) -> Floats:
        """Two unrelated actions are about 1 apart."""
        mean, squares = pooled[0].reshape(2, -1)
        return np.concatenate([1.5 * mean, 1.6 * np.sqrt(np.maximum(squares - mean**2, 0))])


def coarse_flow(cells: Floats) -> Floats:
    """From the output of `describe_cells`, whose second channel is the flow."""
    starts = np.arange(_CELLS) * cells.shape[1] // _CELLS
    sums = np.add.reduceat(np.add.reduceat(cells[1] ** 2, starts, axis=0), starts, axis=1)
    roots: Floats = np.sqrt(sums / (sums.sum() + _FAINT))
    return roots
