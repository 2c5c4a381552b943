"""Every compiled loop, under odd boxes, sizes and settings. `make test` runs this with Numba's bounds checks on."""

import os
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.actors.motion.finder import MotionFinder
from pipeline.actors.person import body
from pipeline.actors.person.blazepose import Crop, estimate_pose
from pipeline.actors.person.finder import PersonFinder
from pipeline.actors.person.sample import steady_course
from pipeline.actors.person.track import Track
from pipeline.actors.view import Box, FramePair, Pose, View
from pipeline.classifiers.rbf import RbfSvm
from pipeline.errors import InputError
from pipeline.features.motion_fisher import descriptors, fisher, flow
from pipeline.features.motion_fisher.features import MotionFisher
from pipeline.kernels import kernel
from pipeline.methods import create_method
from pipeline.video.frame import Frame

pytestmark = pytest.mark.skipif(os.environ.get("NUMBA_BOUNDSCHECK") != "1", reason="NUMBA_BOUNDSCHECK is not 1")
seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)
sides, seeds, places = st.integers(1, 130), st.integers(0, 99), st.floats(-400, 400)


def frames(seed, rows, columns, count):
    """Noise, a flat picture, or a pattern that slides as under a panning camera."""
    random = np.random.default_rng(seed)
    pattern = np.kron(random.integers(0, 256, (60, 60)), np.ones((5, 5))).astype(np.uint8)
    for index in range(count):
        noise, flat = random.integers(0, 256, (rows, columns), np.uint8), np.full((rows, columns), seed, np.uint8)
        grey = (noise, flat, pattern[:rows, 2 * index :][:, :columns].copy())[seed % 3]
        if seed % 2:
            grey[rows // 4 :, 5 * index :][:, :9] = 255
        yield Frame(0.08 * index, grey, np.dstack([grey] * 3), 1.0)


def test_the_checks_are_on():
    with pytest.raises(IndexError):
        kernel(flow._grow.py_func)(np.zeros(3, np.float32), 8)


@seeded
@given(seeds, sides, sides, st.integers(16, 270))
def test_the_motion_finder_takes_frames_of_any_size(seed, rows, columns, overview_px):
    tracker = MotionFinder(overview_short_side_px=overview_px).tracker()
    views = [view for frame in frames(seed, rows, columns, 8) for view in tracker.push(frame)] + tracker.flush()
    assert all(0 <= view.box.left < view.box.right <= columns for view in views)


@seeded
@given(
    st.sampled_from(["motion-fisher", "fuzzy-logpolar", "silhouette-hausdorff"]),
    st.tuples(seeds, st.integers(8, 130), st.integers(8, 130)),
    st.tuples(places, places, st.floats(1, 600), places),
    st.tuples(places, places, st.floats(1, 400), st.floats(1, 400)),
    st.tuples(st.integers(4, 34), st.integers(1, 60)),
)
def test_features_take_any_view(name, video, stance, box, patch):
    settings = {name: {"patch_px": 4 * patch[0], "points": patch[1]}} if name == "motion-fisher" else {}
    with suppress(InputError):
        describer, pictures = create_method(name, settings=settings).all_features.describer(), list(frames(*video, 5))
        left, top, width, height = box
        pairs = (FramePair(*pair) for pair in zip(pictures[1:], pictures, strict=False))
        views = (View(1, pair, *stance, Box(left, top, left + width, top + height)) for pair in pairs)
        steps = [step for view in views for step in describer.push(view)] + describer.flush()
        assert all(np.isfinite(step.values).all() for step in steps)


@settings(seeded, max_examples=40)
@given(seeds, st.integers(1, 130), st.integers(1, 130), st.tuples(places, places, st.floats(1, 600), st.floats(-4, 4)))
def test_a_person_is_followed_from_any_crop(seed, rows, columns, crop):
    first, second, third = frames(seed, rows, columns, 3)
    estimate = estimate_pose(second.colour, Crop(*crop))
    track, pair = Track(FramePair(second, first), estimate, PersonFinder()), FramePair(third, second, np.eye(2, 3))
    track.carry(pair, [])
    track.correct(estimate_pose(third.colour, track.crop), -1)
    assert np.isfinite([*steady_course(track.samples, 0), track.mismatch(track.samples[0])]).all()
    assert body.is_same_body(estimate.pose, estimate.pose, 1)


def test_a_pose_with_too_few_joints_is_refused():
    with pytest.raises(ValueError, match="joints"):
        body.body_box(Pose(np.zeros((13, 2)), np.zeros((13, 3)), np.ones(13), 1.0), (9, 9))


@pytest.mark.parametrize("name", ["support", "duals", "rbf_axes"])
@pytest.mark.parametrize("axis", [0, 1])
def test_an_svm_whose_arrays_do_not_fit_each_other_is_refused(name, axis):
    vectors, machine = np.random.default_rng(0).random((40, 6), np.float32), RbfSvm()
    arrays = dict(machine.fit(vectors, np.arange(40) % 3))
    arrays[name] = arrays[name].repeat(2, axis)
    if (name, axis) == ("support", 0):
        arrays[name] = arrays[name][:3]
    with pytest.raises(ValueError, match=r"support vectors|broadcast|mismatch"):
        machine.score(machine.prepare(arrays), vectors)


def test_flow_that_is_not_a_number_reads_nothing_outside_the_patch():
    nowhere = np.full(16 * 16, np.nan, np.float32)
    assert flow._warp(np.ones(16 * 16, np.float32), 16, nowhere, nowhere).shape == (256,)


@pytest.mark.parametrize("unchecked", [{"patch_px": 24}, {"patch_px": 8}, {"patch_px": 50}, {"patch_px": 200}])
def test_settings_that_bypass_validation_are_refused_by_the_loops(unchecked):
    describer, (before, after) = MotionFisher().model_copy(update=unchecked).describer(), frames(0, 60, 60, 2)
    view = View(1, FramePair(after, before), 30, 30, 30, 0, Box(0, 0, 60, 60))
    with pytest.raises(ValueError, match="patch"):
        [describer.push(view) for _ in range(descriptors.BLOCK_STEPS)]


def test_a_mixture_without_components_is_refused():
    with pytest.raises(ValueError, match="mixture"):
        fisher._responsibilities(np.empty((0, 4), np.float32), np.ones(4, np.float32))
