import numpy as np
import pytest
from scipy import ndimage
from sklearn.mixture import GaussianMixture

from pipeline.features.motion_fisher import descriptors, fisher
from pipeline.features.motion_fisher.flow import optical_flow
from pipeline.learning.examples import extract_example
from pipeline.recognition.recognizer import embed_runs
from pipeline.video.clip import Clip
from rendering import encode_video, render_clip


@pytest.mark.parametrize(("shift", "guess"), [((0, 0), 0), ((0.6, -0.4), 0), ((-3, 2), 0), ((9, 0), 8)])
def test_flow_finds_a_known_shift(shift, guess):
    before = 128 + 500 * ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(48, 48)), 2.5, mode="wrap")
    after = ndimage.shift(before, shift[::-1], mode="grid-wrap")
    flow = optical_flow(before.ravel().astype("f4"), after.ravel().astype("f4"), 48, (float(guess), 0.0), 0.5)
    np.testing.assert_allclose(np.median(np.reshape(flow, (2, 48, 48))[:, 12:-12, 12:-12], (1, 2)), shift, atol=0.15)


def test_orientation_bins_add_back_up_to_the_vectors():
    x, y = np.random.default_rng(0).normal(size=(2, 12, 12)).astype("f4")
    cells = np.empty((3, 3, 8), "f4")
    descriptors.orientation_cells(x.ravel(), y.ravel(), 12, cells)
    assert cells.min() >= 0
    sums = (x + 1j * y).reshape(3, 4, 3, 4).sum(axis=(1, 3))
    np.testing.assert_allclose(cells @ np.exp(1j * np.pi / 4 * np.arange(8)), sums, atol=1e-4)


def test_fisher_gradients_match_the_textbook_formula():
    random = np.random.default_rng(0)
    centres = 6 * random.normal(size=(3, 4))
    training, points = (centres[random.integers(3, size=count)] + random.normal(size=(count, 4)) for count in (900, 60))
    arrays = {name: array[None].astype("f4") for name, array in fisher.fit_mixture(training, 3, 0.0).items()}
    terms = np.column_stack([points, points**2, np.ones(60)]).astype("f4")[None]
    gradients = fisher.fisher_gradients(arrays, fisher.sufficient_statistics(arrays, 0, terms, np.ones((1, 60), "f4")))

    mixture = GaussianMixture(3, covariance_type="diag", random_state=0).fit(training)
    shares = mixture.predict_proba(points)[..., None]
    scaled = (points[:, None] - mixture.means_) / np.sqrt(mixture.covariances_)
    expected = np.hstack([(shares * scaled).sum(0), (shares * (scaled**2 - 1)).sum(0) / np.sqrt(2)])
    np.testing.assert_allclose(gradients[0], expected / np.sqrt(mixture.weights_)[:, None], atol=0.02)


def test_mirrored_steps_are_those_of_the_mirrored_video(figures):
    method, arrays = figures.recognizer.method, figures.recognizer.arrays
    pictures = list(render_clip("kick", subject=5))
    runs, flipped_runs = (
        extract_example(Clip(encode_video(frames, crf=0)), method).runs
        for frames in (pictures, [picture[:, ::-1].copy() for picture in pictures])
    )
    flipped = embed_runs(method.all_features, arrays, flipped_runs)
    assert embed_runs(method.all_features, arrays, map(method.all_features.mirror, runs)) @ flipped > 0.95
    assert embed_runs(method.all_features, arrays, runs) @ flipped < 0.8


@pytest.mark.parametrize("transform", [descriptors.mirror_blocks, descriptors.transpose_blocks])
def test_a_reflection_undoes_itself(transform):
    blocks = np.random.default_rng(0).integers(0, 256, (2, 4, 3, descriptors.BLOCK_LENGTH + 4), np.uint8)
    assert not np.array_equal(transform(blocks), blocks)
    np.testing.assert_array_equal(transform(transform(blocks)), blocks)
