import cv2
import numpy as np
import pytest

from pipeline.actors.motion.finder import MotionFinder, MotionTracker
from pipeline.actors.patches import cut_patch
from pipeline.video.frame import Frame
from rendering import Actor, Scene, Step, render_clip
from rendering.background import render_background

FPS = 12.5


def views_of(pictures, times=None):
    stage, views = MotionTracker(MotionFinder()), []
    for index, picture in enumerate(pictures):
        grey = cv2.cvtColor(np.clip(picture, 0, 255).astype(np.uint8), cv2.COLOR_BGR2GRAY)
        views += stage.push(Frame(times[index] if times else index / FPS, grey, None, 1.0))
    return views + stage.flush()


def shifted(picture, x, y):
    matrix = np.array([[1, 0, x], [0, 1, y]], float)
    return cv2.warpAffine(picture, matrix, picture.shape[1::-1], borderMode=cv2.BORDER_REFLECT)


@pytest.mark.parametrize("share", [0.12, 0.4, 0.8])
def test_a_walker_is_boxed_and_sized_at_any_scale(share):
    scene = render_clip("walk", width=640, height=360, fps=FPS, duration_s=1.5, actor_height=share)
    views = views_of(scene)
    assert {view.actor for view in views} == {1}
    for view in views:
        rows, columns = np.nonzero(scene.masks(view.time_s)[0])
        assert view.size == pytest.approx(np.ptp(rows), rel=0.2)
        assert view.box.height == pytest.approx(np.ptp(rows), rel=0.2)
        assert view.box.contains(columns.mean(), rows.mean())
    assert np.median([view.speed_x / view.size for view in views]) == pytest.approx(0.75, abs=0.25)


@pytest.mark.parametrize("subject", range(4))
def test_two_waving_arms_are_one_actor_who_does_not_travel(subject):
    views = views_of(render_clip("wave-two-hands", subject=subject, width=480, height=360, fps=FPS))
    assert {(view.actor, view.speed_x) for view in views} == {(1, 0)}


def test_walkers_keep_their_numbers_when_they_cross():
    actors = [
        Actor([Step("walk", 0, 4, "right")], subject=1, x=0.2, height=0.4),
        Actor([Step("walk", 0, 4, "left")], subject=2, x=0.8, height=0.4),
    ]
    views = views_of(Scene(actors, width=480, height=240, fps=FPS))
    first = {view.actor: view.x for view in reversed(views)}
    last = {view.actor: view.x for view in views}
    assert len(last) == 2
    assert all((first[actor] < 240) != (last[actor] < 240) for actor in last)


def test_neighbours_who_stay_in_place_are_kept_apart():
    actors = [Actor([("jump-in-place", 0, 3)], subject=index, x=x, height=0.5) for index, x in enumerate((0.4, 0.6))]
    assert {view.actor for view in views_of(Scene(actors, width=480, height=240, fps=FPS))} == {1, 2}


@pytest.mark.parametrize("seed", range(4))
def test_a_row_of_people_stay_apart_as_they_change_what_they_do(seed):
    random = np.random.default_rng(seed)
    actions = ["wave-two-hands", "wave-left-hand", "jumping-jack", "jump-in-place", "squat"]
    actors = [
        Actor([(first, 0, 2 + index), (second, 2 + index, 6)], subject=seed + index, x=(index + 0.5) / 3)
        for index, (first, second) in enumerate(random.choice(actions, (3, 2)).tolist())
    ]
    views = views_of(Scene(actors, width=600, height=240, fps=FPS))
    assert len({(view.actor, view.x // 200) for view in views}) == 3
    assert max(view.box.width for view in views) < 200


@pytest.mark.parametrize("disturbance", ["none", "noise", "flicker", "lights", "shake", "pan"])
def test_an_empty_room_has_no_actor(disturbance):
    random, room = np.random.default_rng(0), render_background(320, 240, 1)
    disturb = {
        "none": lambda _: room,
        "noise": lambda _: room + random.normal(0, 12, (240, 320, 1)),
        "flicker": lambda _: room * random.uniform(0.85, 1.15),
        "lights": lambda index: room * (0.3 if index // 12 % 2 else 1.1),
        "shake": lambda _: shifted(room, *random.uniform(-4.8, 4.8, 2)),
        "pan": lambda index: shifted(room, 5 * index, 0),
    }[disturbance]
    assert views_of(map(disturb, range(40))) == []


@pytest.mark.parametrize(("share", "whole_frame"), [(0.4, False), (0.85, True)])
def test_a_pan_is_measured_and_gives_the_whole_frame_unless_the_actor_stands_out(share, whole_frame):
    wide = render_clip("jumping-jack", width=640, height=240, fps=FPS, duration_s=2.4, actor_height=share)
    views = views_of(picture[:, 80 + 6 * index : 400 + 6 * index] for index, picture in enumerate(wide))[8:]
    assert {view.whole_frame for view in views} == {whole_frame}
    assert np.median([view.pair.camera[0, 2] for view in views]) == pytest.approx(6, abs=0.5)


def test_a_gap_of_hours_loses_nothing_before_it():
    pictures = list(render_clip("jumping-jack", fps=FPS))
    times = [index / FPS + 7200 * (index >= 15) for index in range(len(pictures))]
    seen = [view.time_s for view in views_of(pictures, times)]
    assert seen == sorted(seen)
    assert sum(time_s < 2 for time_s in seen) >= 12


@pytest.mark.parametrize("shape", [(1, 1), (2, 300), (300, 2), (5, 5), (9, 700), (33, 17)])
def test_tiny_and_thin_frames_of_noise_give_only_views_inside_the_frame(shape):
    for view in views_of(np.random.default_rng(0).integers(0, 256, (20, *shape, 3))):
        assert 0 <= view.box.left < view.box.right <= shape[1]
        assert 0 <= view.box.top < view.box.bottom <= shape[0]


@pytest.mark.parametrize("side", [20, 48, 130, 300])
def test_a_patch_is_centred_and_scaled(side):
    ramp = np.add.outer(np.zeros(400), np.arange(400) * 0.6).astype(np.uint8)
    expected = 0.6 * (203 - 0.5 + (np.arange(48) - 23.5) * side / 48)
    np.testing.assert_allclose(cut_patch(ramp, 203, 190, side, 48)[24], expected, atol=1.5)
