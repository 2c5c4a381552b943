"""The sample of ordinary activity that ships with the package, as negatives that the user need not record.

It holds `pose-motion`'s steps and no pictures. Each step is tagged with its activity, so that an activity which is
being taught can be left out whole, from whichever side it was filmed.
"""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured, unstructured_to_structured

from pipeline.arrays import Array, Bools, Floats, squared_distances
from pipeline.features.interface import Features
from pipeline.learning.examples import Track
from pipeline.learning.windows import Embedder, sliding
from pipeline.recognition.labels import is_posture_or_walking, stem

SAMPLE = Path(__file__).with_name("ordinary-activity.npz")

_HOP_S = 0.5
_NEIGHBOURS, _PROBES = 7, 200
_VOTE, _POSTURE_VOTE = 0.3, 0.65
"""An activity can resemble a class only if it holds this share of the nearest neighbours of the class's windows.

More is asked of postures and walking, since most actions pass through them: a push-up is not lying.
"""
_NEAR = 0.77
"""The squared distance within which two windows show the same activity, however uniform that is."""
_TRACE = 0.2
"""A window goes with an activity that fills more of it than this."""


class Recording(NamedTuple):
    source: str
    track: Track
    activities: Array
    """The name of one for each step. It is empty where that is not known."""


class Windows(NamedTuple):
    vectors: Floats
    shares: Floats
    """How much of each window each activity fills, shape (window, activity)."""
    sources: Array
    activities: list[str]

    def clear_of(self, activities: Sequence[str]) -> Bools:
        is_clear: Bools = self.shares[:, np.isin(self.activities, activities)].sum(axis=1) <= _TRACE
        return is_clear

    def resembling(self, label: str, vectors: Floats) -> list[str]:
        """The activities that have the class's name, or of which its windows would be typical examples."""
        main, vectors = self.shares.argmax(axis=1), vectors[:: max(len(vectors) // _PROBES, 1)]
        distances = squared_distances(vectors, self.vectors)
        nearest = np.argpartition(distances, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
        votes = np.bincount(main[nearest].ravel(), minlength=len(self.activities)) / nearest.size
        alike = {activity for activity in self.activities if stem(activity) == stem(label)}
        needed = np.where(list(map(is_posture_or_walking, self.activities)), _POSTURE_VOTE, _VOTE)
        for activity in np.flatnonzero(votes >= needed):
            own = np.flatnonzero(main == activity)
            probes = own[:: max(len(own) // _PROBES, 1)]
            within = squared_distances(self.vectors[probes], self.vectors[own])
            within[self.sources[probes, None] == self.sources[own]] = np.inf
            # Against how far the activity is from itself in other rooms. The clearer the vote, the more is allowed.
            allowed = min(0.5 + 2 * votes[activity], 1.7) * min(np.median(within.min(axis=1)), 1.0)
            if np.median(distances[:, own].min(axis=1)) <= max(allowed, _NEAR):
                alike.add(self.activities[activity])
        return sorted(alike)


@lru_cache(maxsize=4)
def ordinary_windows(features: Features, length_s: float, without_sources: tuple[str, ...]) -> Windows:
    """Every other recording's windows are mirrored. These features have no encoder, so every fit can share them."""
    recordings = [each for each in read_sample() if not each.source.startswith(without_sources)]
    activities = sorted({activity for each in recordings for activity in each.activities.tolist()} - {""})
    embedder = Embedder(features, features.fit_encoder(recordings[0].track.steps))
    vectors, shares, owners = [], [], []
    for number, (source, (times_s, steps), tags) in enumerate(recordings):
        is_each = tags[:, None] == np.array(activities)
        if windows := [each for each in sliding(times_s, length_s, _HOP_S) if is_each[each].any(axis=1).mean() > 0.7]:
            vectors.append(embedder.vectors(features.mirror(steps) if number % 2 else steps, windows))
            shares += [is_each[each].mean(axis=0) for each in windows]
            owners += [source] * len(windows)
    return Windows(np.concatenate(vectors), np.stack(shares), np.array(owners), activities)


def write_sample(recordings: Sequence[Recording], path: Path = SAMPLE) -> None:
    """A byte for each value, as a change since the step before, which compresses well."""
    steps = np.concatenate([each.track.steps for each in recordings])
    values = structured_to_unstructured(steps)
    unit = np.maximum(np.quantile(np.abs(values), 0.999, axis=0), 1) / 50
    rounded = np.rint(values / unit).clip(-127, 127).astype(np.int8)
    np.savez_compressed(
        path,
        changes=np.diff(rounded, axis=0, prepend=np.int8(0)).T.copy(),
        unit=unit.astype(np.float32),
        layout=steps[:0],
        times_s=np.concatenate([each.track.times_s for each in recordings]).round(2).astype(np.float32),
        activities=np.concatenate([each.activities for each in recordings]),
        ends=np.cumsum([len(each.activities) for each in recordings]),
        sources=np.array([each.source for each in recordings]),
    )


def read_sample() -> list[Recording]:
    with np.load(SAMPLE) as stored:
        values = np.cumsum(stored["changes"].T, axis=0, dtype=np.int8) * stored["unit"]
        steps = unstructured_to_structured(values, stored["layout"].dtype)
        columns = (np.split(each, stored["ends"][:-1]) for each in (stored["times_s"], steps, stored["activities"]))
        rows = zip(stored["sources"].tolist(), *columns, strict=True)
    return [Recording(source, Track(times_s, own), activities) for source, times_s, own, activities in rows]
