import weakref

import cv2
import numpy as np
import pytest

from pipeline.actors.view import Box, FramePair, View
from pipeline.features.silhouette.background import temporal_median
from pipeline.features.silhouette.posture import Posture
from pipeline.features.silhouette.segmentation import Silhouette
from pipeline.features.silhouette.still_body import remove_still_body
from pipeline.methods import create_method
from pipeline.video.frame import Frame
from rendering import render_clip

METHOD = create_method("silhouette-hausdorff")


def frame(time_s, colour):
    return Frame(time_s, cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY), colour, 1.0)


def view(time_s, colour, box):
    picture = frame(time_s, colour)
    moment = FramePair(picture, picture, None, 1.0, 0.0, 0.0, 0.0, 0.0)
    return View(1, moment, (box.left + box.right) / 2, (box.top + box.bottom) / 2, box.height, 0.0, box, False)


def mean_iou(scene, change=lambda picture, _: picture, method=METHOD):
    random = np.random.default_rng(0)
    frames = (frame(index / 10, change(scene.frame(index / 10), random)) for index in range(20))
    overlaps = []
    for observation in method.stream().observe(frames):
        for step in observation.steps:
            _, mask, box = step.evidence.silhouette
            truth = scene.masks(step.time_s)[0]
            inside = truth[int(box.top) : int(box.bottom), int(box.left) : int(box.right)]
            ours = cv2.resize(mask, inside.shape[::-1], interpolation=cv2.INTER_NEAREST) > 0
            shared = (ours & inside).sum()
            overlaps.append(shared / (ours.sum() + truth.sum() - shared))
    assert overlaps
    return np.mean(overlaps)


@pytest.mark.parametrize("count", range(1, 9))
def test_the_temporal_median_is_numpys(count):
    pictures = np.random.default_rng(count).integers(0, 256, (count, 5, 4, 3), np.uint8)
    assert np.array_equal(temporal_median(list(pictures)), np.sort(pictures, axis=0)[count // 2])


@pytest.mark.parametrize("action", ["walk", "wave-left-hand", "kick"])
@pytest.mark.parametrize(
    "change",
    [
        lambda picture, _: picture,
        lambda picture, _: 255 - picture,
        lambda picture, random: (picture + random.normal(0, 8, picture.shape)).clip(0, 255).astype(np.uint8),
        lambda picture, random: cv2.convertScaleAbs(picture, alpha=random.uniform(0.85, 1.15)),
    ],
    ids=["plain", "light on dark", "noise", "flicker"],
)
def test_the_whole_body_is_found(action, change):
    assert mean_iou(render_clip(action, subject=1), change) > 0.7


def test_a_large_actor_is_found_on_coarser_cells():
    assert mean_iou(render_clip("wave-two-hands", width=480, height=400, actor_height=0.7)) > 0.7


def test_plain_subtraction_loses_the_torso_of_someone_who_waves():
    assert mean_iou(render_clip("wave-left-hand"), method=create_method("silhouette-hausdorff", "paper")) < 0.3


def test_a_still_body_is_painted_over_and_scenery_is_not():
    empty = np.full((80, 90, 3), 180, np.uint8)
    empty[:70, 50:55] = 60  # A door frame, which the arm sweeps past.
    empty[30:50, 10:20] = 60  # A picture, which it does not.
    scene, moved = empty.copy(), np.zeros((80, 90), np.uint8)
    scene[20:70, 30:42], moved[20:35, 42:52] = 40, 1
    assert np.array_equal(remove_still_body(scene, moved, 25), empty)


def test_a_body_that_runs_into_clutter_is_left_alone():
    scene, moved = np.full((80, 200, 3), 180, np.uint8), np.zeros((80, 200), np.uint8)
    scene[20:70, 70:82], scene[50:70, 82:140], moved[20:35, 82:92] = 40, 40, 1
    assert np.array_equal(remove_still_body(scene, moved, 25), scene)


def test_a_posture_does_not_depend_on_place_or_size():
    shape = np.tril(np.ones((30, 20), np.uint8))
    covers = []
    for scale, left in (2, 5), (4, 70):
        box = Box(left, 9, left + 20 * scale, 9 + 30 * scale)
        mask = np.kron(shape, np.ones((scale, scale), np.uint8))
        posture = Posture(Silhouette(view(0, np.zeros((8, 8, 3), np.uint8), box), mask, box), 1.5 * scale)
        covers.append(posture.on_grid(posture.x, posture.y, 1.5 * scale, 32) / 255)
    assert covers[0].sum() == pytest.approx(shape.sum() / 1.5**2, rel=0.02)
    assert np.abs(covers[0] - covers[1]).max() < 0.15


def test_a_view_without_a_silhouette_gives_no_step():
    describer, wall = METHOD.all_features.describer(), np.full((60, 80, 3), 90, np.uint8)
    steps = [step for index in range(20) for step in describer.push(view(index / 10, wall, Box(70, 50, 80, 60)))]
    assert steps + describer.flush() == []


def test_a_long_run_holds_few_frames_and_keeps_its_look_ahead():
    describer, held, times_s = METHOD.all_features.describer(), [], []
    for index in range(150):
        picture = np.full((60, 80, 3), 200, np.uint8)
        picture[10:50, 10 + 9 * index % 50 :][:, :8] = 20
        held.append(weakref.ref(picture))
        for step in describer.push(view(index / 10, picture, Box(5, 8, 70, 52))):
            times_s.append(step.time_s)
            assert index / 10 - step.time_s < (1.05 if index <= 10 else 0.55)
    assert sum(picture() is not None for picture in held) <= 31
    assert times_s[-1] > 14
    assert len(times_s) > 5 * 14
