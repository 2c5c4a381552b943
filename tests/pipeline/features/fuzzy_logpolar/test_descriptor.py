import numpy as np
import pytest
from sklearn.metrics.pairwise import additive_chi2_kernel

from pipeline.features.fuzzy_logpolar import descriptor
from pipeline.features.fuzzy_logpolar.similarity import dissimilarity, self_similarity, upper_triangle
from pipeline.features.fuzzy_logpolar.slices import HAS_VELOCITY, HISTOGRAM, PRESENT, VELOCITY

HISTOGRAMS = np.random.default_rng(0).dirichlet(np.ones(8), 30)


def windows(histograms, velocities=0.0):
    """Of four slices each. The first three windows reach back to before the start."""
    rows = np.zeros((len(histograms) + 3, histograms.shape[1] + 4))
    rows[3:, HISTOGRAM], rows[3:, VELOCITY], rows[3:, [HAS_VELOCITY, PRESENT]] = histograms, velocities, 1
    return np.stack([rows[index : index + 4] for index in range(len(histograms))])


@pytest.mark.parametrize(("reading", "expected"), [("arg-max", 2 / 3), ("max", 0.25), ("sum", (1 / 12 + 1 / 4) / 2)])
def test_each_reading_of_equation_eight(reading, expected):
    first, second = np.array([0.5, 0.5, 0, 0]), np.array([0.5, 0.25, 0.25, 0])
    assert dissimilarity(first, second, reading) == pytest.approx(expected)


@pytest.mark.parametrize("reading", ["arg-max", "max", "sum"])
def test_the_matrix_is_symmetric_with_a_zero_diagonal(reading):
    matrix = self_similarity(HISTOGRAMS, reading)
    assert matrix.tolist() == matrix.T.tolist()
    assert not matrix.diagonal().any()
    assert 0 < matrix.max() <= 1


def test_the_matrix_matches_scikit_learn():
    assert self_similarity(HISTOGRAMS, "sum") == pytest.approx(-additive_chi2_kernel(HISTOGRAMS) / 2)


def test_the_triangle_is_in_scan_order():
    assert upper_triangle(np.arange(16).reshape(4, 4)).tolist() == [1, 2, 3, 6, 7, 11]


def test_missing_slices_do_not_count_towards_the_triangle():
    pooled = descriptor.similarity_statistics(windows(HISTOGRAMS[:2]), "sum").mean(axis=0)
    assert descriptor.mean_triangle(pooled) * 6**0.5 == pytest.approx(dissimilarity(*HISTOGRAMS[:2], "sum"))


def test_rhythm_follows_the_period_and_not_the_poses():
    def rhythm(order):
        return descriptor.rhythm(descriptor.similarity_statistics(windows(HISTOGRAMS[order]), "sum").mean(axis=0), 4)

    assert rhythm([0, 1] * 9) == pytest.approx(rhythm([5, 6] * 9), abs=1e-4)
    assert rhythm([0, 1] * 9) @ rhythm([0, 1, 2] * 6) < 0.7


def test_an_oscillation_has_speed_but_does_not_travel():
    steps = windows(HISTOGRAMS, np.array([(2, 1), (-2, -1)] * 15))[3:]
    assert descriptor.mean_speeds(descriptor.velocity_statistics(steps).mean(axis=0)) == pytest.approx([2, 1])
    assert np.flatnonzero(descriptor.travel_statistics(steps).sum(axis=0)).tolist() == [descriptor.TRAVEL_BINS // 2]


def test_pooled_covariation_matches_numpy():
    steps = windows(HISTOGRAMS)
    arrays = descriptor.fit_axes(steps, 3)
    covariances = descriptor.lagged_covariances(descriptor.covariation_statistics(steps, arrays, 3).mean(axis=0), 1.0)
    points = descriptor.project(HISTOGRAMS, arrays)
    for lag, covariance in enumerate(covariances):
        expected = np.cov(points[lag:].T, points[: len(points) - lag].T, bias=True)[:3, 3:]
        assert covariance == pytest.approx(expected, abs=1e-7)
    assert covariances[0] == pytest.approx(np.diag(covariances[0].diagonal()), abs=1e-7)
