import numpy as np
import pytest

from pipeline.features.pooling import RunningPool, merge, pool_statistics


def pool_of(steps):
    pool = RunningPool(lambda batch: batch)
    pool.extend(steps)
    return pool


@pytest.mark.parametrize("count", [1, 2, 48, 49, 500])
def test_pooling_in_batches_equals_pooling_at_once(count):
    steps = np.random.default_rng(0).normal(size=(count, 5)).astype("f4")
    weights = 4 * (np.arange(count) + 0.5) / count - 2
    expected = [steps.mean(axis=0), weights @ steps / count]
    np.testing.assert_allclose(pool_of(steps).pooled(), expected, atol=1e-4)
    np.testing.assert_allclose(pool_statistics(steps), expected, atol=1e-4)


def test_runs_count_by_their_length():
    assert merge([pool_of(np.ones((3, 1), "f4")), pool_of(np.zeros((1, 1), "f4"))])[0] == pytest.approx(0.75)
