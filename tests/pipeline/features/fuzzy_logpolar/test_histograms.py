from types import SimpleNamespace

import numpy as np
import pytest

from pipeline.features.fuzzy_logpolar.histograms import bin_shares, log_polar, log_polar_histogram, mirrored_bins
from pipeline.features.fuzzy_logpolar.keypoints import PLACE, SLANT, STRENGTH, UPRIGHT, X
from pipeline.features.fuzzy_logpolar.parameters import GridParameters
from pipeline.features.fuzzy_logpolar.shape import lay_grid
from pipeline.methods import create_method

PAPER_GRID = create_method("fuzzy-logpolar", "paper").features[0].grid
both_grids = pytest.mark.parametrize("grid", [GridParameters(), PAPER_GRID], ids=["default", "paper"])


@pytest.fixture
def keypoints():
    random = np.random.default_rng(1)
    keypoints = random.uniform(-0.7, 0.7, (50, SLANT + 1))
    keypoints[:, PLACE] *= 40
    keypoints[:, STRENGTH] += 1
    return keypoints


def histogram(keypoints, grid, x=0.0, y=0.0, size=60.0):
    return lay_grid(keypoints, SimpleNamespace(x=x, y=y, size=size), grid).histogram


def test_log_polar_is_the_complex_logarithm():
    offsets = np.array([(3.0, 4.0), (-3, -4), (-1, 2), (0, -5)])
    expected = np.log(offsets @ (1, 1j))
    assert np.array(log_polar(offsets)) == pytest.approx(np.array([expected.real, expected.imag]))


def test_hard_bins_match_numpy(keypoints):
    offsets = keypoints[:, PLACE] / 15
    points = offsets @ (1, 1j)
    ring_edges = [0, *(0.25 * 2 ** np.array([0.5, 1.5, 2.5])), 100]
    degrees = (np.angle(points, deg=True) + 15) % 360
    expected, _, _ = np.histogram2d(abs(points), degrees, [ring_edges, np.arange(0, 361, 30)])
    assert log_polar_histogram(offsets, np.ones((50, 1)), PAPER_GRID).tolist() == expected.ravel().tolist()


def test_fuzzy_bins_interpolate_wrap_and_clamp():
    assert bin_shares(np.array([1.25, -3, 9]), 3).tolist() == [[0, 0.75, 0.25], [1, 0, 0], [0, 0, 1]]
    assert bin_shares(np.array([-0.25]), 4, circular=True).tolist() == [[0.75, 0, 0, 0.25]]


def test_every_keypoint_counts_once_by_its_strength(keypoints):
    assert histogram(keypoints, GridParameters()).sum() == pytest.approx(keypoints[:, STRENGTH].sum())
    assert histogram(keypoints, PAPER_GRID).sum() == len(keypoints)


@both_grids
def test_translation_and_scale_leave_the_histogram_alone(keypoints, grid):
    moved = keypoints.copy()
    moved[:, PLACE] = 3 * moved[:, PLACE] + (70, -20)
    assert histogram(moved, grid, 70, -20, 180) == pytest.approx(histogram(keypoints, grid))


def test_rotation_turns_the_sectors_despite_the_papers_claim(keypoints):
    turned = keypoints.copy()
    turned[:, PLACE] = keypoints[:, PLACE] @ [[0, 1], [-1, 0]]
    before, after = (histogram(each, PAPER_GRID).reshape(4, 12) for each in (keypoints, turned))
    assert after.tolist() == np.roll(before, 3, axis=1).tolist() != before.tolist()


@both_grids
def test_mirrored_bins_give_the_histogram_of_mirrored_keypoints(keypoints, grid):
    mirrored = keypoints.copy()
    mirrored[:, [X, SLANT]] *= -1
    assert histogram(keypoints, grid)[mirrored_bins(grid)] == pytest.approx(histogram(mirrored, grid))


@both_grids
def test_a_keypoint_at_the_very_centre_without_a_direction_is_counted(keypoints, grid):
    keypoints[0, PLACE], keypoints[0, [UPRIGHT, SLANT]], keypoints[0, STRENGTH] = 0, 0, 1
    assert histogram(keypoints[:1], grid).sum() == pytest.approx(1)
