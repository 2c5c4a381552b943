from itertools import product
from math import log2

import numpy as np
import pytest
import scipy.stats

from pipeline.features.silhouette.key_frames import (
    KeyFrameParameters,
    KeyFrameSelector,
    block_probabilities,
    entropy,
)


def selector(window_s=100, **options):
    return KeyFrameSelector(KeyFrameParameters(**{"range_share": 0.25, "max_gap_s": None} | options), window_s)


def test_block_entropy_matches_counting_by_hand():
    masks = np.random.default_rng(0).random((3, 8, 12)) < 0.3
    for mask, found in zip(masks, entropy(block_probabilities(masks, 4)), strict=True):
        shares = [mask[row : row + 4, column : column + 4].sum() / 96 for row, column in product((0, 4), (0, 4, 8))]
        assert found == pytest.approx(-sum(share * log2(share) for share in shares if share), rel=1e-5)


def test_entropy_is_shannons_and_zero_for_an_empty_frame():
    shares = np.array([[0.5, 0.2, 0.3, 0], [0, 0, 0, 0]])
    assert entropy(shares) == pytest.approx([scipy.stats.entropy(shares[0], base=2), 0])


def test_each_frame_is_compared_with_the_last_key_frame():
    chosen = selector().select(range(7), [0, 0.6, 1.2, 1.8, 4, 3.5, 2])
    assert np.flatnonzero(chosen).tolist() == [0, 2, 4, 6]


def test_the_window_holds_twenty_key_frames_at_most():
    chosen = selector(window_s=30, max_per_window=20).select(range(60), [0, 1] * 30)
    assert np.flatnonzero(chosen).tolist() == [*range(20), *range(30, 50)]


def test_constant_entropy_gives_one_key_frame_unless_the_gap_is_limited():
    assert sum(selector().select(range(9), [1] * 9)) == 1
    assert np.flatnonzero(selector(max_gap_s=2.5).select(range(9), [1] * 9)).tolist() == [0, 3, 6]


def test_the_range_forgets_what_has_left_the_window():
    keys = selector(window_s=5)
    keys.select([0, 1], [100, 0])
    assert keys.select([2, 3], [1, 0]) == [False, False]
    assert keys.select([10, 11], [1, 0]) == [True, True]
