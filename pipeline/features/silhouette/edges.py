"""Silhouette edges and their superposition: steps 3 and 4 of the paper's procedure.

An edge map holds 0 off the edge, and on it 1 plus the edge's kind: `phase * orientations + orientation`.
"""

import cv2
import numpy as np
from pydantic import Field

from pipeline.arrays import Array, Bools, Floats, Ints, Pixels
from pipeline.parameters import Parameters, Weight

RESTING, ADVANCING, RETREATING = range(3)
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


class EdgeParameters(Parameters):
    cells: int = Field(default=32, ge=8, le=128)
    """Side of the grid to which every silhouette is normalised."""
    span_heights: float = Field(default=1.4, ge=0.1, le=10)
    """Side of that grid, in body heights."""
    double: bool = False
    """Outline the edge itself, which gives the paper's double boundary."""
    orientations: int = Field(default=8, ge=1, le=64)
    """An edge is compared only with edges that face the same one of this many ways: 1, or an even number."""
    moving_rate: Weight | None = 2.5
    """Cells' worth of cover gained or lost per second, from which an edge is advancing or retreating.

    It is compared only with edges that do the same. None makes no such distinction.
    """

    @property
    def kinds(self) -> int:
        return self.orientations * (1 if self.moving_rate is None else 3)


def body_masks(covers: Pixels) -> Bools:
    """A little under half of a cell's cover is enough, which keeps thin arms."""
    return covers > 100


def boundary(mask: Pixels) -> Pixels:
    """The morphological boundary of a 0/1 mask: its dilation less its erosion."""
    outline: Array = cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, _CROSS)
    return outline


def double_boundary(mask: Pixels) -> Pixels:
    """A line on either side of the mask's edge, as in the paper's figure 5."""
    edge = boundary(mask)
    thick: Array = cv2.dilate(edge, _CROSS)
    return thick - edge


def orientations(cover: Pixels, count: int) -> Ints:
    """Which of `count` directions leads into the body. Zero is to the right, and they turn clockwise."""
    angles = cv2.phase(cv2.Scharr(cover, cv2.CV_32F, 1, 0), cv2.Scharr(cover, cv2.CV_32F, 0, 1))
    return (angles * (count / (2 * np.pi)) + 0.5).astype(np.uint8) % count


def edge_maps(covers: Pixels, rates: Floats, parameters: EdgeParameters) -> Pixels:
    """Shape (frame, row, column), as are the body's cover and its change per second, from 0 to 1 a cell."""
    # One tall picture takes one call per operation. A repeated row keeps each frame from its neighbours.
    rows = np.clip(np.arange(-2, covers.shape[1] + 2), 0, covers.shape[1] - 1)
    tall = covers[:, rows].reshape(-1, covers.shape[2])
    outline = (double_boundary if parameters.double else boundary)(body_masks(tall).view(np.uint8))
    maps = outline * (1 + orientations(tall, parameters.orientations))
    maps = maps.reshape(len(covers), len(rows), -1)[:, 2:-2]
    if parameters.moving_rate is not None:
        phases = (rates > parameters.moving_rate) * np.uint8(ADVANCING)
        phases += (rates < -parameters.moving_rate) * np.uint8(RETREATING)
        maps = maps + (maps > 0) * phases * np.uint8(parameters.orientations)
    return maps.astype(np.uint8)


def mirror_edges(maps: Array, parameters: EdgeParameters) -> Array:
    """The edge maps, shape (..., column), of the left-right mirrored silhouettes."""
    count = parameters.orientations
    phase, orientation = np.divmod(np.arange(parameters.kinds), count)
    mirrored = np.append(0, 1 + phase * count + (count // 2 - orientation) % count).astype(maps.dtype)
    return mirrored.take(maps[..., ::-1])


def edge_layers(maps: Array, kinds: int) -> Bools:
    """One layer per kind of edge, shape (frame, kind, row, column). Their mean over frames is the superposition."""
    layers: Bools = maps[:, None] == np.arange(1, kinds + 1, dtype=maps.dtype)[:, None, None]
    return layers
