"""Key postures by information entropy: section II of the paper."""

from collections import deque
from collections.abc import Sequence
from math import inf

import numpy as np
from pydantic import Field

from pipeline.arrays import Bools, Floats
from pipeline.parameters import Parameters, Seconds, Share


class KeyFrameParameters(Parameters):
    block_cells: int = Field(default=4, ge=1, le=128)
    """Side of the blocks in which the body's pixels are counted. It divides the grid's side."""
    range_share: Share = 0.1
    """The threshold, as a share of the entropy's range over the window."""
    max_per_window: int | None = Field(default=None, ge=1, le=1000)
    """Once the window holds this many key frames, no more are taken."""
    max_gap_s: Seconds | None = 0.15
    """A frame this long after the last key frame is one too: unlike postures can have the same entropy."""


def block_probabilities(masks: Bools, block_px: int) -> Floats:
    """Body pixels in each block over all pixels of the frame, shape (frame, block). Odoyo et al. 2013, eq. 2."""
    frames, rows, columns = masks.shape
    bands = masks.reshape(frames, rows // block_px, block_px, columns).sum(axis=2, dtype=np.float32)
    counts: Floats = bands.reshape(frames, -1, block_px) @ np.ones(block_px, np.float32)
    counts /= rows * columns
    return counts


def entropy(probabilities: Floats) -> Floats:
    """`-sum(p log p)` of each row, in bits. Eq. 1."""
    bits: Floats = -(probabilities * np.log2(np.where(probabilities > 0, probabilities, 1))).sum(axis=-1)
    return bits


def postures_differ(frame_entropy: float, key_entropy: float, threshold: float) -> bool:
    """Eq. 3."""
    return abs(frame_entropy - key_entropy) > threshold


def entropy_threshold(entropies: Sequence[float], share: float) -> float:
    """Eq. 4, which our copy lacks. The text makes it depend on the largest and the smallest entropy."""
    return share * (max(entropies) - min(entropies))


class KeyFrameSelector:
    """The flow chart of figure 2, with the last `window_s` in place of the whole sequence."""

    def __init__(self, parameters: KeyFrameParameters, window_s: float) -> None:
        self._parameters, self._window_s = parameters, window_s
        self._recent: list[tuple[float, float]] = []
        self._key_times: deque[float] = deque(maxlen=parameters.max_per_window or 1)
        self._key_entropy = inf

    def select(self, times_s: Sequence[float], entropies: Sequence[float]) -> list[bool]:
        """Which frames of the next batch are key frames."""
        self._recent = [frame for frame in self._recent if frame[0] >= times_s[-1] - self._window_s]
        self._recent += zip(times_s, entropies, strict=True)
        threshold = entropy_threshold([bits for _, bits in self._recent], self._parameters.range_share)
        return [self._take(time_s, bits, threshold) for time_s, bits in zip(times_s, entropies, strict=True)]

    def _take(self, time_s: float, bits: float, threshold: float) -> bool:
        parameters, key_times = self._parameters, self._key_times
        if len(key_times) == parameters.max_per_window and key_times[0] > time_s - self._window_s:
            return False
        is_due = bool(key_times) and time_s - key_times[-1] > (parameters.max_gap_s or inf)
        if is_key := is_due or postures_differ(bits, self._key_entropy, threshold):
            key_times.append(time_s)
            self._key_entropy = bits
        return is_key
