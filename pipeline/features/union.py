"""Several kinds of features of the same views, side by side."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from math import sqrt

import numpy as np

from pipeline.actors.view import View
from pipeline.arrays import Array, Floats, Ints, NamedArrays
from pipeline.features.interface import Augmentation, Describer, Features, Step
from pipeline.features.pooling import pool_statistics


class FeatureUnion(Features):
    """A step is a record with a field for each kind. The name of each learned array begins with its kind."""

    parts: tuple[Features, ...]
    shares: tuple[float, ...]
    """Of the squared length of a scaled vector, and so of a linear kernel."""

    def describer(self) -> Describer:
        return _UnionDescriber(self.parts)

    def mirror(self, steps: Array) -> Array:
        return self._changed(steps, lambda part, own: part.mirror(own))

    def augment(self, steps: Array, change: Augmentation) -> Array:
        return self._changed(steps, lambda part, own: part.augment(own, change))

    def speeds(self, steps: Array) -> Floats:
        fastest: Floats = np.max([part.speeds(steps[part.kind]) for part in self.parts], axis=0)
        return fastest

    def fit_encoder(self, steps: Array) -> NamedArrays:
        arrays: dict[str, Array] = {}
        lengths = []
        for part in self.parts:
            own = part.fit_encoder(steps[part.kind])
            statistics = part.encode(own, steps[part.kind][:1])
            lengths.append((statistics.shape[1], len(part.embed(own, pool_statistics(statistics)))))
            arrays |= _named_for(part, own)
        statistic_ends, vector_ends = np.cumsum(lengths, axis=0).T
        return {**arrays, "statistic_ends": statistic_ends, "vector_ends": vector_ends}

    def encode(self, arrays: NamedArrays, steps: Array) -> Floats:
        return np.hstack([part.encode(_arrays_of(part, arrays), steps[part.kind]) for part in self.parts])

    def embed(self, arrays: NamedArrays, pooled: Floats) -> Floats:
        pieces = self._split(pooled, arrays["statistic_ends"])
        return np.concatenate([part.embed(_arrays_of(part, arrays), piece) for part, piece in pieces])

    def fit_scaling(self, arrays: NamedArrays, vectors: Floats, classes: Ints) -> NamedArrays:
        scaling: dict[str, Array] = {}
        for part, piece in self._split(vectors, arrays["vector_ends"]):
            scaling |= _named_for(part, part.fit_scaling(_arrays_of(part, arrays), piece, classes))
        return scaling

    def scale(self, arrays: NamedArrays, vectors: Floats) -> Floats:
        pieces = zip(self.shares, self.scale_each(arrays, vectors), strict=True)
        return np.hstack([sqrt(share) * piece for share, piece in pieces])

    def scale_each(self, arrays: NamedArrays, vectors: Floats) -> list[Floats]:
        """The vectors that each kind would give a classifier by itself."""
        pieces = self._split(vectors, arrays["vector_ends"])
        return [part.scale(_arrays_of(part, arrays), piece) for part, piece in pieces]

    def sided(self, arrays: NamedArrays, vectors: Floats) -> Floats:
        pieces = zip(self.shares, self._split(vectors, arrays["vector_ends"]), strict=True)
        return np.hstack([sqrt(share) * part.sided(arrays, piece) for share, (part, piece) in pieces])

    def _changed(self, steps: Array, change: Callable[[Features, Array], Array]) -> Array:
        changed = np.empty_like(steps)
        for part in self.parts:
            changed[part.kind] = change(part, steps[part.kind])
        return changed

    def _split(self, columns: Floats, ends: Ints) -> Iterator[tuple[Features, Floats]]:
        bounds = ends.tolist()
        return zip(self.parts, (columns[:, a:b] for a, b in zip([0, *bounds], bounds, strict=False)), strict=True)


def step_of(part: Features, step: Step) -> Step:
    """One kind's share of a step, which may be a union's."""
    if not step.values.dtype.names:
        return step
    assert isinstance(step.evidence, dict)
    return Step(step.time_s, step.values[part.kind], step.evidence[part.kind])


def _named_for(part: Features, arrays: NamedArrays) -> dict[str, Array]:
    return {f"{part.kind}.{name}": array for name, array in arrays.items()}


def _arrays_of(part: Features, arrays: NamedArrays) -> NamedArrays:
    prefix = f"{part.kind}."
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


class _UnionDescriber(Describer):
    """The first kind sets the pace. Its steps wait until every other kind has described the same time."""

    def __init__(self, parts: Sequence[Features]) -> None:
        self._kinds = [part.kind for part in parts]
        self._describers = [part.describer() for part in parts]
        self._waiting: list[list[Step]] = [[] for _ in parts]

    def push(self, view: View) -> list[Step]:
        for waiting, describer in zip(self._waiting, self._describers, strict=True):
            waiting += describer.push(view)
        leading, *others = self._waiting
        if not all(others):
            return []
        until_s = min(steps[-1].time_s for steps in others)
        return self._join(sum(step.time_s <= until_s for step in leading))

    def flush(self) -> list[Step]:
        for waiting, describer in zip(self._waiting, self._describers, strict=True):
            waiting += describer.flush()
        return self._join(len(self._waiting[0])) if all(self._waiting) else []

    def _join(self, count: int) -> list[Step]:
        leading, *others = self._waiting
        self._waiting = [leading[count:], *([] for _ in others)]
        # The kinds may give different numbers of steps. Spreading keeps both ends, on which a trend mostly rests.
        spread = [[steps[round(i * (len(steps) - 1) / max(count - 1, 1))] for i in range(count)] for steps in others]
        return [self._record(steps) for steps in zip(leading[:count], *spread, strict=True)]

    def _record(self, steps: Sequence[Step]) -> Step:
        named = dict(zip(self._kinds, steps, strict=True))
        layout = _layout(*((kind, step.values.dtype, step.values.shape) for kind, step in named.items()))
        values = np.array(tuple(step.values for step in steps), layout)
        return Step(steps[0].time_s, values, {kind: step.evidence for kind, step in named.items()})


@cache
def _layout(*fields: tuple[str, np.dtype, tuple[int, ...]]) -> np.dtype:
    return np.dtype(list(fields))
