"""`rbf-svm`: one SVM with a Gaussian kernel for each class against all the others."""

import numpy as np
from pydantic import Field

from pipeline.arrays import Bools, Floats, Ints, NamedArrays, principal_axes
from pipeline.classifiers.interface import NO_CLASS, Scores, TrainableClassifier
from pipeline.kernels import kernel
from pipeline.parameters import Positive

_ROWS_PER_ROUND = 500
_SLACK = 0.1
"""A row that misses its margin by less than this is not worth another round."""


class RbfSvm(TrainableClassifier):
    """Where there are negatives, each class has a second SVM against those alone, which gives its similarity.

    The first is kept clear of them. Or a class that is close to ordinary activity would lose to one that is not.
    """

    kind = "rbf-svm"
    score_type = "svm"

    gamma: Positive = 1.0
    penalty: Positive = 10.0
    """The SVM's C."""
    dimensions: int = Field(default=128, ge=1, le=4096)
    """Vectors are reduced to this many principal components, since scoring reads every support vector."""
    rounds: int = Field(default=4, ge=1, le=32)
    """Hard example mining: each SVM is fitted this many times at most, each time with more of its mistakes."""

    def fit(self, vectors: Floats, classes: Ints) -> NamedArrays:
        centre, axes = (
            vectors.mean(axis=0),
            principal_axes(vectors[_spread(np.arange(len(vectors)), 8000)], self.dimensions),
        )
        vectors = (vectors - centre) @ axes
        # The support vectors are most of a model's size. They are rounded first, so that the fit allows for it.
        step = np.abs(vectors).max(axis=0) / 127 + np.float32(1e-9)
        rounded = np.rint(vectors / step).astype(np.int8)
        vectors, count = rounded * step, int(classes.max()) + 1
        is_taught = classes != NO_CLASS
        problems = [(index, is_taught) for index in range(count)]
        problems += [] if is_taught.all() else [(index, (classes == index) | ~is_taught) for index in range(count)]
        duals, biases = np.zeros((len(problems), len(vectors)), np.float32), np.zeros(len(problems), np.float32)
        for number, (index, rows) in enumerate(problems):
            duals[number, rows], biases[number] = self._fit_one(vectors[rows], classes[rows] == index)
        used = duals.any(axis=0)
        support = {"support": rounded[used], "support_step": step, "support_classes": classes[used].astype(np.int16)}
        return {
            **support,
            "rbf_centre": centre,
            "rbf_axes": axes,
            "duals": duals[:, used],
            "biases": biases,
            "class_count": np.array([count]),
        }

    def prepare(self, arrays: NamedArrays) -> NamedArrays:
        """Most duals are zero, since a support vector serves one or two of the SVMs. So they are listed."""
        support, (machines, members) = arrays["support"], np.nonzero(arrays["duals"])
        return {
            **arrays,
            "support_squares": np.einsum("vd,vd,d->v", support, support, arrays["support_step"] ** 2),
            "dual_ends": np.searchsorted(machines, np.arange(len(arrays["duals"])), side="right"),
            "dual_members": members.astype(np.uint32),
            "dual_values": arrays["duals"][machines, members],
        }

    def score(self, arrays: NamedArrays, vectors: Floats) -> Scores:
        vectors = (vectors - arrays["rbf_centre"]) @ arrays["rbf_axes"]
        margins, count = np.empty((len(vectors), len(arrays["duals"])), np.float32), int(arrays["class_count"][0])
        for vector, row in zip(vectors, margins, strict=True):
            products = _products(vector * arrays["support_step"], arrays["support"])
            closeness = self._gaussian(products, vector @ vector, arrays["support_squares"])
            row[:] = _weighted_sums(closeness, arrays["dual_ends"], arrays["dual_members"], arrays["dual_values"])
        margins += arrays["biases"]
        return Scores(margins[:, :count], (margins[:, -count:] + 1) / 2)

    def examples(self, arrays: NamedArrays) -> tuple[Floats, Ints]:
        """The support vectors and their classes. Fitting on these alone gives the same SVMs again."""
        vectors = arrays["support"] * arrays["support_step"] @ arrays["rbf_axes"].T + arrays["rbf_centre"]
        return vectors, arrays["support_classes"]

    def _fit_one(self, vectors: Floats, is_own: Bools) -> tuple[Floats, float]:
        from sklearn.svm import SVC  # Slower to import than the service is to start, and only training needs it.

        squares, signs = (vectors**2).sum(axis=1), np.where(is_own, 1, -1)
        own, others = np.flatnonzero(is_own), np.flatnonzero(~is_own)
        nearest = others[np.argsort((squares - 2 * vectors @ vectors[own].mean(axis=0))[others])]
        half = _ROWS_PER_ROUND // 2
        rows = np.unique(np.concatenate([_spread(own, _ROWS_PER_ROUND), nearest[:half], _spread(others, half)]))
        for _ in range(self.rounds):
            # One more negative is unlike everything, so that whatever is far from all the examples is refused.
            gram = np.pad(self._kernel(vectors[rows], vectors[rows], squares[rows]), (0, 1))
            machine = SVC(C=self.penalty, kernel="precomputed")
            machine.fit(gram, [*signs[rows], -1], sample_weight=[*np.ones(len(rows)), 1000])
            is_real = machine.support_ < len(rows)
            support, duals = rows[machine.support_[is_real]], machine.dual_coef_[0, is_real].astype(np.float32)
            bias = float(machine.intercept_[0])
            shortfall = 1 - signs * (self._kernel(vectors, vectors[support], squares[support]) @ duals + bias)
            shortfall[rows] = 0
            worst = np.argsort(-shortfall)[:_ROWS_PER_ROUND]
            if not len(mistakes := worst[shortfall[worst] > _SLACK]):
                break
            rows = np.union1d(support, mistakes)
        every = np.zeros(len(vectors), np.float32)
        every[support] = duals
        return every, bias

    def _kernel(self, vectors: Floats, others: Floats, other_squares: Floats) -> Floats:
        return self._gaussian(vectors @ others.T, (vectors**2).sum(axis=1, keepdims=True), other_squares)

    def _gaussian(self, products: Floats, squares: Floats, other_squares: Floats) -> Floats:
        """The kernel from dot products, which it overwrites."""
        products *= 2 * self.gamma
        products -= self.gamma * other_squares
        products -= self.gamma * squares
        return np.exp(products, out=products)


@kernel
def _products(vector: Floats, support: Ints) -> Floats:
    """`support @ vector` in integers, which reads a quarter of the memory that floats would."""
    if support.shape[1] != len(vector):
        raise ValueError("The support vectors have another length than the projection gives.")
    # The vector gets as many levels as 16 bits hold, and as keep each sum within 32.
    step = np.float32(max(np.abs(vector).max() / 32_000, np.abs(vector).sum() / 2**23) + 1e-30)
    levels, products = np.rint(vector / step).astype(np.int16), np.empty(len(support), np.float32)
    for index in range(len(support)):
        row, total = support[index], np.int32(0)
        for axis in range(len(levels)):
            total = np.int32(total + np.int32(row[axis]) * np.int32(levels[axis]))
        products[index] = np.float32(total) * step
    return products


@kernel
def _weighted_sums(values: Floats, ends: Ints, members: Ints, weights: Floats) -> Floats:
    """A matrix in compressed sparse rows, times `values`."""
    if len(members) and members.max() >= len(values):
        raise ValueError("There are more duals than support vectors.")
    sums, start = np.zeros(len(ends), np.float32), 0
    for row, end in enumerate(ends):
        total, own, own_weights = np.float32(0), members[start:end], weights[start:end]
        for index in range(len(own)):
            total += own_weights[index] * values[own[index]]
        sums[row], start = total, end
    return sums


def _spread(rows: Ints, count: int) -> Ints:
    return rows[:: -(-len(rows) // count) or 1]
