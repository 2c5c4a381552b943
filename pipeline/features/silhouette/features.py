"""`silhouette-edges`: the stacked edges of key silhouettes."""

from typing import Self

import numpy as np
from pydantic import model_validator

from pipeline.arrays import Array, Floats, NamedArrays
from pipeline.features.interface import Describer, Features
from pipeline.features.silhouette.describer import (
    KeyFrameDescriber,
    WindowParameters,
    pack_steps,
    unpack_steps,
)
from pipeline.features.silhouette.edges import EdgeParameters, edge_layers, mirror_edges
from pipeline.features.silhouette.key_frames import KeyFrameParameters
from pipeline.features.silhouette.segmentation import SegmentationParameters


class SilhouetteEdges(Features):
    """A vector holds how often each cell is each kind of edge, and then the speed of travel."""

    kind = "silhouette-edges"
    needs_colour = True

    window: WindowParameters = WindowParameters()
    segmentation: SegmentationParameters = SegmentationParameters()
    key_frames: KeyFrameParameters = KeyFrameParameters()
    edges: EdgeParameters = EdgeParameters()

    @model_validator(mode="after")
    def _check_grid(self) -> Self:
        if self.edges.cells % self.key_frames.block_cells:
            raise ValueError("key_frames.block_cells must divide edges.cells")
        if self.edges.orientations > 1 and self.edges.orientations % 2:
            raise ValueError("edges.orientations must be 1 or even, so that each has a mirror image")
        return self

    @property
    def edge_grid(self) -> tuple[int, float]:
        """The side of a vector's grid, in cells and in body heights."""
        return self.edges.cells, self.edges.span_heights

    def describer(self) -> Describer:
        return KeyFrameDescriber(self.window, self.segmentation, self.key_frames, self.edges)

    def mirror(self, steps: Array) -> Array:
        maps, speeds = unpack_steps(steps)
        return pack_steps(mirror_edges(maps, self.edges), -speeds)

    def encode(self, arrays: NamedArrays, steps: Array) -> Floats:
        maps, speeds = unpack_steps(steps)
        layers = edge_layers(maps, self.edges.kinds).reshape(len(steps), -1)
        return np.concatenate([layers, speeds[:, None]], axis=1, dtype=np.float32)

    def embed(self, arrays: NamedArrays, pooled: Floats) -> Floats:
        vector: Floats = pooled[0]
        return vector
