import numpy as np
import pytest
from scipy import ndimage

from pipeline.actors.view import Box
from pipeline.features.fuzzy_logpolar import keypoints as detector
from pipeline.features.fuzzy_logpolar.keypoints import PLACE, SCALE, SLANT, STRENGTH, UPRIGHT, detect_keypoints
from pipeline.features.fuzzy_logpolar.parameters import KeypointParameters, PictureParameters
from pipeline.features.fuzzy_logpolar.picture import clear_change, smooth

NOISE = np.random.default_rng(0).uniform(0, 255, (40, 48)).astype(np.float32)
MANY_SCALES = KeypointParameters(scales_px=(1.0, 1.4, 2.0, 2.8, 4.0, 5.6, 8.0), peak_share=1.0)


def blur(image, sigma):
    return ndimage.gaussian_filter(image.astype(float), sigma, mode="mirror", radius=round(2.5 * sigma))


def blob(x, y, sigma, *, stretch=1.0, degrees=0.0):
    rows, columns = np.mgrid[:96, :96] + 0.5
    offsets = (columns - x + 1j * (rows - y)) * np.exp(-1j * np.radians(degrees))
    return (100 * np.exp(-((offsets.real / stretch) ** 2 + offsets.imag**2) / (2 * sigma**2))).astype(np.float32)


def strongest(picture, parameters):
    keypoints = detect_keypoints(picture, parameters)
    return keypoints[keypoints[:, STRENGTH].argmax()]


def at(*places, strengths=1.0):
    keypoints = np.zeros((len(places), SLANT + 1))
    keypoints[:, PLACE], keypoints[:, STRENGTH] = places, strengths
    return keypoints


def test_smoothing_is_a_three_by_three_gaussian():
    assert smooth(NOISE) == pytest.approx(ndimage.gaussian_filter(NOISE, 0.5, mode="mirror", radius=1), abs=1e-3)


def test_second_moments_match_scipy():
    along_y, along_x = np.gradient(blur(NOISE, 1.4))
    expected = [1.4**2 * blur(product, 2.0) for product in (along_x**2, along_x * along_y, along_y**2)]
    moments = np.array(detector.second_moments(detector.gaussian(NOISE, 1.4), 1.4, 2.0))
    assert moments[:, 7:-7, 7:-7] == pytest.approx(np.array(expected)[:, 7:-7, 7:-7], abs=1e-2)


def test_laplacian_matches_scipy():
    expected = 4 * np.abs(ndimage.laplace(blur(NOISE, 2.0), mode="mirror"))
    assert detector.laplacian_of_gaussian(detector.gaussian(NOISE, 2.0), 2.0) == pytest.approx(expected, abs=1e-2)


def test_cornerness_follows_from_the_eigenvalues():
    xx, xy, yy = detector.second_moments(NOISE / 50, 1.0, 1.4)
    small, large = np.linalg.eigvalsh(np.array([[xx, xy], [xy, yy]]).transpose(2, 3, 0, 1)).transpose(2, 0, 1)
    assert detector.cornerness(xx, xy, yy, 0.05) == pytest.approx(small * large - 0.05 * (small + large) ** 2, abs=1e-4)


def test_local_maxima_match_scipy():
    expected = (ndimage.maximum_filter(NOISE, 3) == NOISE) & (NOISE > 230)
    assert detector.local_maxima(NOISE, 230.0).tolist() == (np.argwhere(expected[1:-1, 1:-1]) + 1).tolist()


def test_a_rectangle_has_keypoints_at_its_corners_and_none_on_its_edges():
    picture = np.zeros((60, 60), np.float32)
    picture[15:45, 10:50] = 100
    corners = np.array([(10, 15), (50, 15), (10, 45), (50, 45)])
    distances = np.linalg.norm(detect_keypoints(picture, KeypointParameters())[:, None, PLACE] - corners, axis=2)
    assert distances.min(axis=0).max() < 3
    assert distances.min(axis=1).max() < 3


@pytest.mark.parametrize(("x", "y", "sigma"), [(30.5, 50.5, 2.0), (60.5, 35.5, 2.8), (48.5, 44.5, 4.0)])
def test_a_blob_is_found_at_its_place_and_scale(x, y, sigma):
    assert strongest(blob(x, y, sigma), MANY_SCALES)[: SCALE + 1].tolist() == [x, y, sigma]


def test_strength_follows_contrast_but_not_size():
    small = strongest(blob(48.5, 48.5, 2.8), MANY_SCALES)[STRENGTH]
    assert strongest(blob(48.5, 48.5, 5.6), MANY_SCALES)[STRENGTH] == pytest.approx(small, rel=0.05)
    assert strongest(blob(48.5, 48.5, 2.8) / 2, MANY_SCALES)[STRENGTH] == pytest.approx(small / 2, rel=1e-4)


@pytest.mark.parametrize(("degrees", "signs"), [(0, [-1, 0]), (90, [1, 0]), (45, [0, -1]), (-45, [0, 1])])
def test_a_keypoint_knows_the_direction_of_its_edges(degrees, signs):
    keypoint = strongest(blob(48.5, 48.5, 2.0, stretch=1.5, degrees=degrees), MANY_SCALES)
    assert np.sign(keypoint[[UPRIGHT, SLANT]].round(2)).tolist() == signs


def test_a_flat_picture_or_a_straight_edge_has_no_keypoints():
    picture = np.full((60, 60), 90, np.float32)
    assert not len(detect_keypoints(picture, KeypointParameters()))
    picture[:, 30:] = 200
    assert not len(detect_keypoints(picture, KeypointParameters()))


def test_weak_isolated_and_foreign_keypoints_are_dropped():
    keypoints = at((0, 0), (3, 4), (20, 0), strengths=(10, 1, 5))
    assert detector.drop_low_contrast(keypoints, 0.2).tolist() == keypoints[[0, 2]].tolist()
    assert detector.drop_isolated(keypoints, 5).tolist() == keypoints[:2].tolist()
    assert detector.drop_outside(keypoints, Box(4, 0, 19, 9), 2).tolist() == keypoints[1:].tolist()


def test_change_ignores_sign_and_noise_and_levels_off():
    tiny, darker, lighter, huge = clear_change(np.array([3.0, -40, 40, 1e4]), 8.0, PictureParameters())
    assert tiny == 0
    assert 0 < darker == lighter < huge < 40
