import numpy as np
from scipy.ndimage import binary_dilation, binary_erosion, gaussian_filter

from pipeline.features.silhouette.edges import (
    ADVANCING,
    RESTING,
    RETREATING,
    EdgeParameters,
    boundary,
    double_boundary,
    edge_layers,
    edge_maps,
    mirror_edges,
)

SQUARE = np.pad(np.ones((8, 8), np.uint8), 6)


def test_the_boundary_is_scipys_dilation_less_erosion():
    mask = np.pad(np.random.default_rng(0).random((12, 12)) < 0.7, 2)
    assert np.array_equal(boundary(mask.view(np.uint8)), binary_dilation(mask) & ~binary_erosion(mask))


def test_the_double_boundary_has_a_line_on_either_side_of_the_edge():
    assert np.flatnonzero(double_boundary(SQUARE)[10]).tolist() == [4, 7, 12, 15]


def test_a_square_moving_right_has_four_orientations_and_three_phases():
    rates = 10.0 * (SQUARE.astype(int) - np.roll(SQUARE, -1, axis=1))
    (found,) = edge_maps(255 * SQUARE[None], rates[None], EdgeParameters())
    left, top, right, bottom = (divmod(found[place] - 1, 8) for place in ((10, 5), (6, 10), (10, 13), (13, 10)))
    assert (left, top, right, bottom) == ((RETREATING, 0), (RESTING, 2), (ADVANCING, 4), (RESTING, 6))


def test_frames_do_not_bleed_into_each_other():
    covers = np.stack([np.full((8, 8), 255, np.uint8), np.zeros((8, 8), np.uint8)])
    assert not edge_maps(covers, np.zeros(covers.shape), EdgeParameters(double=True)).any()


def test_mirrored_edges_are_the_edges_of_the_mirror_image():
    random, parameters = np.random.default_rng(0), EdgeParameters()
    covers = (100 + 400 * gaussian_filter(random.normal(size=(3, 24, 24)), (0, 2, 2))).clip(1, 255).astype(np.uint8)
    rates = random.normal(0, 4, covers.shape)
    mirrored = edge_maps(covers[..., ::-1], rates[..., ::-1], parameters)
    assert len(np.unique(mirrored)) == 1 + parameters.kinds
    assert np.array_equal(mirror_edges(edge_maps(covers, rates, parameters), parameters), mirrored)


def test_superposition_counts_each_kind_of_edge_apart():
    maps = np.array([[[0, 1, 2]], [[0, 1, 1]]], np.uint8)
    assert edge_layers(maps, 2).mean(axis=0).tolist() == [[[0, 1, 0.5]], [[0, 0, 0.5]]]
