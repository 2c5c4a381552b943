import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

from pipeline.classifiers.rbf import RbfSvm


@pytest.mark.parametrize("length", [3, 40, 900])
def test_scores_are_the_kernel_sums_over_the_support_vectors(length):
    random, classes = np.random.default_rng(0), np.arange(90) % 3
    vectors = (random.normal(size=(3, length))[classes] + random.normal(size=(90, length))) / length**0.5
    machine = RbfSvm(dimensions=length, gamma=0.5)
    arrays = machine.fit(vectors[:60].astype("f"), classes[:60])
    support = arrays["support"] * arrays["support_step"]
    tested = np.vstack([vectors[60:], arrays["rbf_centre"], 100 * vectors[0]]).astype("f")
    closeness = rbf_kernel((tested - arrays["rbf_centre"]) @ arrays["rbf_axes"], support, gamma=0.5)
    margins = machine.score(machine.prepare(arrays), tested)[0]
    np.testing.assert_allclose(margins, closeness @ arrays["duals"].T + arrays["biases"], atol=0.005)
    assert (margins[-1] < 0).all()
