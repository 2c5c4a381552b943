"""Views in, one step per key frame out."""

from typing import NamedTuple

import numpy as np

from pipeline.actors.view import View
from pipeline.arrays import Array, Floats, Pixels
from pipeline.features.interface import Describer, Step
from pipeline.features.silhouette.edges import EdgeParameters, body_masks, edge_maps
from pipeline.features.silhouette.key_frames import (
    KeyFrameParameters,
    KeyFrameSelector,
    block_probabilities,
    entropy,
)
from pipeline.features.silhouette.posture import Posture
from pipeline.features.silhouette.segmentation import SegmentationParameters, Silhouette, segment
from pipeline.parameters import Parameters, Seconds

_SPEED_UNIT = 0.05
"""Body heights per second."""


class WindowParameters(Parameters):
    """Background, body height and entropy range are taken over a window that ends with the batch in hand."""

    length_s: Seconds = 2.4
    first_batch_s: Seconds = 1.0
    """The look-ahead when someone starts to move, as there is no past to learn the background from."""
    batch_s: Seconds = 0.45
    """The look-ahead from then on."""


class Evidence(NamedTuple):
    silhouette: Silhouette
    entropies: list[tuple[float, float]]
    """Time and entropy of each frame since the last key frame, this one included."""


def pack_steps(maps: Pixels, speeds: Floats) -> Array:
    """Each edge map with one more row, which holds the speed of travel."""
    steps = np.empty((len(maps), maps.shape[1] + 1, maps.shape[2]), np.int16)
    steps[:, :-1], steps[:, -1] = maps, np.round(speeds / _SPEED_UNIT).clip(-200, 200)[:, None]
    return steps


def unpack_steps(steps: Array) -> tuple[Pixels, Floats]:
    return steps[:, :-1].astype(np.uint8), steps[:, -1, 0] * _SPEED_UNIT


class KeyFrameDescriber(Describer):
    def __init__(
        self,
        window: WindowParameters,
        segmentation: SegmentationParameters,
        key_frames: KeyFrameParameters,
        edges: EdgeParameters,
    ) -> None:
        self._window, self._segmentation, self._edges = window, segmentation, edges
        self._block_cells = key_frames.block_cells
        self._selector = KeyFrameSelector(key_frames, window.length_s)
        self._past: list[View] = []
        self._batch: list[View] = []
        self._heights: dict[float, float] = {}
        self._last: Posture | None = None
        self._entropies: list[tuple[float, float]] = []

    def push(self, view: View) -> list[Step]:
        self._batch.append(view)
        due_s = self._window.batch_s if self._past else self._window.first_batch_s
        return self.flush() if view.time_s - self._batch[0].time_s >= due_s - 1e-6 else []

    def flush(self) -> list[Step]:
        batch, self._batch = self._batch, []
        if not batch:
            return []
        start_s = batch[-1].time_s - self._window.length_s
        self._past = [view for view in self._past if view.time_s >= start_s] + batch
        # Half a body at the frame's edge is no posture, but it is better than nothing.
        if not all(view.is_cut_off for view in self._past):
            batch = [view for view in batch if not view.is_cut_off]
        silhouettes = segment(batch, self._past, self._segmentation) if batch else []
        self._heights = {time_s: height for time_s, height in self._heights.items() if time_s >= start_s}
        self._heights |= {each.view.time_s: each.box.height for each in silhouettes}
        if not silhouettes:
            return []
        # Near the top of the range, so that a body which bends or crouches is not enlarged.
        return self._describe(silhouettes, sorted(self._heights.values())[3 * len(self._heights) // 4])

    def _describe(self, silhouettes: list[Silhouette], height_px: float) -> list[Step]:
        covers, rates = self._normalise(silhouettes, height_px)
        times_s = [each.view.time_s for each in silhouettes]
        entropies = entropy(block_probabilities(body_masks(covers), self._block_cells)).tolist()
        speeds = np.array([each.view.speed_x for each in silhouettes]) / height_px
        values = pack_steps(edge_maps(covers, rates, self._edges), speeds)
        steps = []
        for index, is_key in enumerate(self._selector.select(times_s, entropies)):
            since_s = times_s[index] - self._window.length_s
            self._entropies = [each for each in self._entropies if each[0] > since_s]
            self._entropies.append((times_s[index], entropies[index]))
            if is_key and values[index, :-1].any():
                steps.append(Step(times_s[index], values[index], Evidence(silhouettes[index], self._entropies)))
                self._entropies = []
        return steps

    def _normalise(self, silhouettes: list[Silhouette], height_px: float) -> tuple[Pixels, Floats]:
        """Each body's cover of the grid, and its change per second as seen by someone who travels alongside."""
        cells = self._edges.cells
        cell_px = self._edges.span_heights * height_px / cells
        postures = [Posture(each, cell_px) for each in silhouettes]
        # The very first posture has none before it, so it is compared with the next.
        others = [self._last or postures[min(1, len(postures) - 1)], *postures[:-1]]
        self._last = postures[-1]
        covers = np.stack([posture.on_grid(posture.x, posture.y, cell_px, cells) for posture in postures])
        rates = covers.astype(np.float32)
        for rate, silhouette, posture, other in zip(rates, silhouettes, postures, others, strict=True):
            elapsed_s = posture.time_s - other.time_s
            x, y = posture.x - silhouette.view.speed_x * elapsed_s, posture.y - silhouette.view.speed_y * elapsed_s
            rate -= other.on_grid(x, y, cell_px, cells)
            rate /= 255 * (elapsed_s or 1.0)
        return covers, rates
