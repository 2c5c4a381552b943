"""Training vectors of what a timeline will see: windows at every offset."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from pipeline.arrays import Array, Floats, NamedArrays
from pipeline.features.interface import Augmentation, Features
from pipeline.features.pooling import pool_statistics
from pipeline.learning.examples import Example, Stretch, Track

LENGTHS_S = (1.0, 1.6, 2.8)
_COVER = 0.75
"""A window shows an action if it holds this share of the action, or the action fills this share of it."""
_MOVING, _WAITING = 0.3, 0.4
"""A clip with windows this fast, in metres per second, shows a movement. Those at this share of that show none."""
_ALIKE = 0.2
"""The squared distance within which a window stands for a longer one."""


@dataclass(frozen=True)
class Embedder:
    features: Features
    encoder: NamedArrays

    def vectors(self, steps: Array, windows: Sequence[slice]) -> Floats:
        statistics = self.features.encode(self.encoder, steps)
        return np.stack([self.features.embed(self.encoder, pool_statistics(statistics[each])) for each in windows])

    def varied(
        self, steps: Array, windows: Sequence[slice], changes: Sequence[Augmentation], *, may_mirror: bool
    ) -> Iterator[Floats]:
        """The windows are dealt out among the changes, so that more changes do not make more rows."""
        for number, (change, is_mirrored) in enumerate(zip(changes, cycle([False, may_mirror]), strict=False)):
            changed = self.features.augment(steps, change)
            own = windows[number % len(windows) :: len(changes)]
            yield self.vectors(self.features.mirror(changed) if is_mirrored else changed, own)


def sliding(times_s: Floats, length_s: float, hop_s: float) -> list[slice]:
    """Every whole window, about `hop_s` apart. A track that is too short for one is its own only window."""
    ends = np.unique(np.floor((times_s - times_s[0]) / hop_s), return_index=True)[1]
    starts = np.searchsorted(times_s, times_s[ends] - length_s)
    is_whole = times_s[ends] - times_s[starts] >= _COVER * length_s
    windows = [slice(start, end + 1) for start, end in zip(starts[is_whole], ends[is_whole], strict=True)]
    return windows or ([slice(0, len(times_s))] if times_s[-1] - times_s[0] < 1.5 * length_s else [])


def showing(track: Track, stretch: Stretch, length_s: float, count: int, speeds: Floats | None = None) -> list[slice]:
    """At most about `count` windows that show the action in `stretch`.

    With the `speeds` of the track's steps, those in which the actor only waits before or after a movement are left out.
    """
    if not len(inside := track.during(stretch).times_s):
        return []
    times_s, lasted_s = track.times_s, inside[-1] - inside[0]
    windows = [
        window
        for window in sliding(times_s, length_s, 0.07)
        if _overlap_s(times_s, window, (inside[0], inside[-1])) >= _COVER * min(lasted_s, length_s)
    ]
    if speeds is not None and windows:
        means = np.array([speeds[window].mean() for window in windows])
        if (brisk := max(np.quantile(means, 0.9), means.max() / 2)) > _MOVING:
            windows = [window for window, mean in zip(windows, means, strict=True) if mean >= _WAITING * brisk]
    first = int(np.searchsorted(times_s, inside[0]))
    return windows[:: max(round(len(windows) / count), 1)] or [slice(first, first + len(inside))]


def clear_of(track: Track, stretches: Sequence[Stretch], length_s: float, hop_s: float) -> list[slice]:
    """The windows that barely overlap any of the stretches."""
    return [
        window
        for window in sliding(track.times_s, length_s, hop_s)
        if all(_overlap_s(track.times_s, window, each) <= 0.15 * min(each[1] - each[0], length_s) for each in stretches)
    ]


def window_length_s(embedder: Embedder, examples: Sequence[Example]) -> float:
    """For one class: the shortest window that looks like the longest one around it, or about an example's length.

    A posture or a gait shows in a second. A squat needs its whole cycle.
    """
    tracks = [track for example in examples[:20] if len((track := example.tracks[0].during(example.stretch)).steps)]
    lasted_s = np.median([track.times_s[-1] - track.times_s[0] for track in tracks] or [0])
    for length_s in LENGTHS_S[:-1]:
        if lasted_s <= 1.3 * length_s:
            return length_s
        distances: list[float] = []
        for times_s, steps in tracks:
            for long in sliding(times_s, LENGTHS_S[-1], LENGTHS_S[-1])[:4]:
                whole, *parts = embedder.vectors(steps[long], [slice(None), *sliding(times_s[long], length_s, 0.3)])
                distances += [float(((part - whole) ** 2).sum()) for part in parts]
        if np.median(distances or [0]) <= _ALIKE:
            return length_s
    return LENGTHS_S[-1]


def _overlap_s(times_s: Floats, window: slice, stretch: Stretch) -> float:
    return float(min(times_s[window.stop - 1], stretch[1]) - max(times_s[window.start], stretch[0]))
