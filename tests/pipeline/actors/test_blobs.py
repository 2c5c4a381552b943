import numpy as np
import pytest
from scipy import ndimage

from pipeline.actors.motion.blobs import find_blobs
from pipeline.actors.motion.camera import fit_camera, fit_lighting
from rendering.background import render_background


@pytest.mark.parametrize("seed", range(5))
def test_blobs_match_scipy(seed):
    mask = ndimage.binary_dilation(np.random.default_rng(seed).random((40, 50)) < 0.01, iterations=2)
    mask = np.pad(mask, 2)
    labels, count = ndimage.label(mask, np.ones((3, 3)))
    expected = []
    for label in range(1, count + 1):
        y, x = np.array(np.nonzero(labels == label)) + 0.5
        bounds = [x.min() - 0.5, y.min() - 0.5, x.max() + 0.5, y.max() + 0.5]
        expected.append([*bounds, len(x), x.mean(), y.mean(), x.var() + 1 / 12, y.var() + 1 / 12])
    np.testing.assert_allclose(find_blobs(mask.astype(np.uint8) * 100, 1)[0], expected, atol=1e-6)


def test_lighting_is_fitted_despite_an_actor():
    random = np.random.default_rng(0)
    before = random.integers(20, 200, (90, 120)).astype(np.uint8)
    after = (1.12 * before + 6 + random.normal(0, 2, before.shape)).round().astype(np.uint8)
    after[10:80, 40:60] = 5
    gain, bias, noise = fit_lighting(before, after)
    assert (gain, bias, noise) == (pytest.approx(1.12, abs=0.02), pytest.approx(6, abs=2), pytest.approx(2.2, abs=0.6))


def test_camera_motion_maps_the_new_frame_onto_the_old():
    room = render_background(200, 150, 0)[..., 1]
    camera = fit_camera(np.ascontiguousarray(room[5:-5, 5:-5]), np.ascontiguousarray(room[3:-7, 8:-2]))
    np.testing.assert_allclose(camera, [[1, 0, 3], [0, 1, -2]], atol=0.2)


def test_a_large_actor_before_a_plain_wall_is_not_camera_motion():
    before = np.full((120, 160), 200, np.uint8)
    before[5:115, 60:100] = np.random.default_rng(0).integers(0, 120, (110, 40))
    assert fit_camera(before, np.roll(before, 2, axis=1)) is None
