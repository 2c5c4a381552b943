from math import exp, inf

import numpy as np
import pytest

from pipeline.features.fuzzy_logpolar.parameters import SliceParameters
from pipeline.features.fuzzy_logpolar.slices import (
    HAS_VELOCITY,
    HISTOGRAM,
    PRESENT,
    VELOCITY,
    Slicer,
    fuzzy_memberships,
)
from pipeline.methods import create_method

DEFAULT = SliceParameters()


def slice_frames(times_s, histograms=None, parameters=DEFAULT):
    """Each step with the time at which it came. The centre of gravity moves by (3, -1) units a second."""
    slicer, steps = Slicer(parameters), []
    for index, time_s in enumerate(times_s):
        slicer.add(time_s, np.ones(3) if histograms is None else histograms[index], 30 * time_s, -10 * time_s, 10)
        steps += [(step, time_s) for step in slicer.release(time_s)]
    return steps + [(step, times_s[-1]) for step in slicer.release(inf)]


def test_memberships_are_equation_four_normalised():
    memberships = fuzzy_memberships(np.arange(13.0), np.array([0.0, 4, 8, 12]), 2, 3)
    printed = [exp(-0.5 * abs((5 - centre) / 2) ** 3) for centre in (0, 4, 8, 12)]
    assert memberships[:, 5] == pytest.approx(np.array(printed) / sum(printed))
    assert memberships.sum(axis=0) == pytest.approx(1)


@pytest.mark.parametrize("parameters", [DEFAULT, create_method("fuzzy-logpolar", "paper").features[0].slices])
def test_streaming_gives_equation_six_over_the_whole_clip(parameters):
    random = np.random.default_rng(0)
    times_s, histograms = 7 + np.cumsum(random.uniform(0.03, 0.1, 40)), random.uniform(0, 5, (40, 6))
    centres_s = times_s[0] + parameters.spacing_s * np.arange(60)
    sums = (fuzzy_memberships(times_s, centres_s, parameters.width_s, parameters.exponent) @ histograms)[:12]
    steps = [step for step, _ in slice_frames(times_s, histograms, parameters)][:12]
    assert [step.time_s for step in steps] == pytest.approx(centres_s[:12])
    expected = sums / sums.sum(axis=1, keepdims=True)
    assert np.array([step.values[-1, HISTOGRAM] for step in steps]) == pytest.approx(expected, abs=2e-3)
    assert steps[-1].values[:, HISTOGRAM] == pytest.approx(expected[-parameters.window :], abs=2e-3)


@pytest.mark.parametrize("fps", [10, 12.5, 30, 60])
def test_steps_are_steady_and_prompt_and_know_the_velocity(fps):
    steps = slice_frames(np.arange(2 * fps) / fps)
    assert np.diff([step.time_s for step, _ in steps]) == pytest.approx(DEFAULT.spacing_s)
    assert max(came_s - step.time_s for step, came_s in steps) <= 0.135 + 1 / fps
    for step, _ in steps[1:]:
        assert step.values[-1, VELOCITY] == pytest.approx([3, -1], rel=1e-4)


def test_a_gap_leaves_slices_empty_and_gives_no_velocity():
    steps = [step for step, _ in slice_frames([0, 0.08, 0.16, 0.4, 0.48])]
    assert [step.time_s for step in steps] == pytest.approx([0, 0.08, 0.16, 0.4, 0.48])
    assert steps[3].values[:, PRESENT].tolist() == [1, 1, 1, 0, 0, 1]
    assert steps[3].values[:, HAS_VELOCITY].tolist() == [0, 1, 1, 0, 0, 0]


def test_no_frames_give_no_steps():
    assert Slicer(DEFAULT).release(inf) == []
