import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
import pytest

from benchmarks.activations import head_score_errors, joint_errors
from pipeline.actors.person import joints, runtime
from pipeline.actors.person.blazepose import LANDMARKS, Crop, Estimate, detector_input, estimate_pose, landmarks_input
from pipeline.actors.person.body import turned
from pipeline.actors.person.finder import PersonFinder
from pipeline.actors.person.track import Track
from pipeline.actors.view import Box, FramePair
from pipeline.errors import WeightsError
from pipeline.video.clip import Clip
from pipeline.video.frame import Frame, FrameParameters
from rendering import Actor, Scene, Step, render_clip
from rendering.background import render_background

FPS = 12.5


def frames_of(pictures, fps=FPS):
    for index, picture in enumerate(pictures):
        colour = np.ascontiguousarray(picture)
        yield Frame(index / fps, cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY), colour, 1.0)


def follow(frames, **settings):
    tracker = PersonFinder(**settings).tracker()
    return [view for frame in frames for view in tracker.push(frame)] + tracker.flush(), tracker


def views_of(pictures, fps=FPS):
    return follow(frames_of(pictures, fps))[0]


def actors(views):
    return {view.actor for view in views}


def iou(box, truth):
    other = Box(truth.x, truth.y, truth.x + truth.width, truth.y + truth.height)
    return box.overlap(other) / (box.area + other.area - box.overlap(other))


def standing(**options):
    return render_clip("stand", width=320, height=240, **options).frame(0)


@pytest.fixture
def passes(monkeypatch):
    """Grows by one for each run of either network."""
    runs, run = [], runtime.Network.run
    monkeypatch.setattr(runtime.Network, "run", lambda network, rgb: runs.append(1) or run(network, rgb))
    return runs


@pytest.mark.parametrize("share", [0.14, 0.4, 0.8])
def test_a_walker_is_boxed_and_sized_from_the_first_frames(share):
    scene = render_clip("walk", width=640, height=360, fps=FPS, duration_s=1.2, actor_height=share)
    views, height = views_of(scene), scene.actors[0].height * 360
    assert [view.time_s for view in views] == [index / FPS for index in range(1, len(scene))]
    assert actors(views) == {1}
    assert np.median([iou(view.box, scene.boxes(view.time_s)[0]) for view in views]) > 0.6
    assert all(view.size == pytest.approx(height, rel=0.25) for view in views)
    assert all(view.speed_x > 0.4 * height and not view.is_resting for view in views)


@pytest.mark.parametrize("fps", [2, 5, 25])
def test_any_frame_rate_gives_one_actor_in_every_frame(fps):
    scene = render_clip("walk", width=480, height=240, fps=fps, duration_s=3, actor_height=0.5)
    views = views_of(scene, fps)
    assert actors(views) == {1}
    assert len(views) == sum(index / fps > 0.06 for index in range(len(scene)))


@pytest.mark.parametrize(("side", "raised", "lowered"), [("left", 15, 16), ("right", 16, 15)])
def test_a_waving_hand_keeps_its_side_and_leaves_the_place_steady(side, raised, lowered):
    views = views_of(render_clip(f"wave-{side}-hand", width=320, height=240, fps=FPS, duration_s=2.5))
    assert joints.NAMES[raised] == f"{side}_wrist"
    heights = -np.array([view.pose.world[:, 1] for view in views])
    assert heights[:, raised].max() > heights[:, lowered].max() + 0.3
    assert all(view.speed_x == view.speed_y == 0 for view in views)
    assert max(np.hypot(one.x - two.x, one.y - two.y) / one.size for one, two in pairwise(views)) < 0.02


@pytest.mark.parametrize("quarter_turns", [0, 1, 3])
def test_someone_still_from_the_start_is_found_standing_or_lying(quarter_turns):
    views, tracker = follow(frames_of([np.rot90(standing(), quarter_turns)] * 15))
    assert (actors(views), len(views), tracker.saw_motion) == ({1}, 14, False)
    assert all(view.is_resting for view in views)
    trunk = views[-1].pose.world[joints.SHOULDERS, :2].mean(axis=0)
    expected = {0: (0, -1), 1: (-1, 0), 3: (1, 0)}[quarter_turns]
    assert trunk @ expected > 0.9 * np.linalg.norm(trunk)


def test_joints_outside_the_frame_are_not_visible():
    picture = render_clip("stand", width=640, height=480, actor_height=0.9).frame(0)[:280]
    view = views_of([picture] * 6)[-1]
    assert view.pose.visibility[joints.SHOULDERS].min() > 0.8
    assert view.pose.visibility[joints.ANKLES].max() < 0.2
    assert view.size < 0.8 * 0.9 * 480


def test_someone_who_walks_in_and_out_is_seen_soon_and_leaves_nothing_behind():
    scene = Scene([Actor([Step("walk", 2, 8)], x=-0.2)], fps=FPS, duration_s=10)
    views = views_of(scene)
    in_view = [index / FPS for index in range(len(scene)) if scene.boxes(index / FPS)[0]]
    assert actors(views) == {1}
    assert in_view[0] - 0.1 < views[0].time_s < in_view[0] + 0.6
    assert in_view[-1] - 0.6 < views[-1].time_s < in_view[-1] + 0.4


def test_people_who_cross_keep_their_numbers():
    walkers = [
        Actor([Step("walk", 0, 4, "right")], subject=1, x=0.15, feet=0.8, height=0.45),
        Actor([Step("walk", 0, 4, "left")], subject=2, x=0.85, feet=0.86, height=0.47),
    ]
    views = views_of(Scene(walkers, width=480, height=240, fps=FPS))
    assert actors(views) == {1, 2}
    for actor in (1, 2):
        first, *_, last = (view for view in views if view.actor == actor)
        assert abs(last.x - first.x) > 240


def test_a_walker_keeps_their_number_behind_a_pillar():
    scene = render_clip("walk", width=480, height=240, fps=FPS, duration_s=4, actor_height=0.45)
    views = views_of(cv2.rectangle(picture, (215, 0), (265, 240), (150, 160, 170), -1) for picture in scene)
    assert actors(views) == {1}
    assert views[0].box.right < 215
    assert views[-1].box.left > 265


def test_a_lost_pose_is_carried_while_a_body_is_there_and_no_longer():
    scene = Scene([Actor([Step("walk", 1, 3.5)], x=-0.1, height=0.45)], fps=FPS)
    box, room = scene.boxes(3.4)[0], render_background(320, 240, 0)
    heap = cv2.ellipse(
        room.copy(), (box.x + box.width // 2, box.y + box.height - 20), (40, 18), 0, 0, 360, (40, 40, 90), -1
    )
    views = views_of([*scene, *[heap] * 75, *[room] * 25])
    assert actors(views) == {1}
    assert views[-1].time_s == pytest.approx((len(scene) + 75) / FPS, abs=0.5)
    carried = next(view for view in views if view.time_s > 8)
    assert carried.pose.confidence < 0.5
    assert carried.box.width > carried.box.height


def test_the_largest_of_a_crowd_are_followed():
    people = [
        Actor([Step("jumping-jack", 0, 2)], subject=index, x=0.17 + 0.33 * index, height=height)
        for index, height in enumerate((0.4, 0.7, 0.6))
    ]
    frames = list(frames_of(Scene(people, width=640, height=240, fps=FPS)))
    views, tracker = follow(frames, max_people=2)
    assert tracker.is_crowded
    assert len(actors(views)) == 2
    assert min(view.x for view in views) > 220
    views, tracker = follow(frames, max_people=3)
    assert (len(actors(views)), tracker.is_crowded) == (3, False)


def test_a_moving_thing_is_motion_but_no_person(passes):
    room = render_background(320, 240, 0)
    places = (int(160 + 20 * np.sin(index / 2)) for index in range(250))
    views, tracker = follow(frames_of(cv2.circle(room.copy(), (x, 120), 35, (30, 110, 30), -1) for x in places))
    assert (views, tracker.saw_motion) == ([], True)
    assert len(passes) < 8 * 20


@pytest.mark.parametrize(
    ("picture", "most"), [(render_background(320, 240, 0), 0), (standing(), 6)], ids=["empty", "resting"]
)
def test_a_still_scene_costs_few_passes(passes, picture, most):
    tracker = PersonFinder().tracker()
    for frame in frames_of([picture] * 300, fps=5):
        if frame.time_s == 40:
            passes.clear()
        tracker.push(frame)
    assert len(passes) <= most
    assert len(tracker.latest_boxes()) == bool(most)


def test_views_come_in_order_and_within_the_look_ahead():
    tracker, times_s = PersonFinder().tracker(), []
    for frame in frames_of(render_clip("squat", fps=FPS, duration_s=3)):
        views = tracker.push(frame)
        times_s += [view.time_s for view in views]
        assert frame.time_s - tracker.settled_s < (0.4 if frame.time_s > 1 else 1)
        assert all(view.time_s <= tracker.settled_s for view in views)
    assert times_s == sorted(set(times_s))
    assert len(times_s) > 30


def test_a_passing_swap_of_left_and_right_is_undone_and_a_lasting_one_is_taken():
    frames = list(frames_of([standing()] * 12))
    front = views_of([standing()] * 3)[0].pose
    crop, pairs = Crop(0, 0, 1), [FramePair(frame, previous) for previous, frame in pairwise(frames)]
    track, faces_front = Track(pairs[0], Estimate(front, crop, 0.7), PersonFinder()), []
    for pair, is_swapped in zip(pairs[1:], [0, 0, 1, 0, 0, 1, 1, 1, 1, 1], strict=True):
        track.carry(pair, [])
        track.correct(Estimate(turned(front) if is_swapped else front, crop, 0.7), 0.0)
        faces_front.append(np.array_equal(track.latest.pose.points, front.points))
    assert faces_front == [True] * 7 + [False] * 3


@pytest.mark.parametrize("shape", [(1, 1), (8, 8), (16, 600), (600, 16)])
def test_odd_frame_sizes_show_nobody(shape):
    random = np.random.default_rng(0)
    assert views_of(random.integers(0, 256, (12, *shape, 3), np.uint8)) == []


def test_threads_do_not_disturb_each_other():
    pictures, crop = [standing(subject=subject) for subject in range(4)] * 4, Crop(160, 150, 190)
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda picture: estimate_pose(picture, crop), pictures))
    for picture, estimate in zip(pictures, together, strict=True):
        np.testing.assert_array_equal(estimate.pose.points, estimate_pose(picture, crop).pose.points)


@pytest.mark.parametrize(("content", "cause"), [(None, "Cannot read"), (b"cut short", "damaged")])
def test_a_missing_or_damaged_network_is_explained(tmp_path, monkeypatch, content, cause):
    monkeypatch.setattr(runtime, "FOLDER", tmp_path)
    if content:
        (tmp_path / "pose.tflite").write_bytes(content)
    with pytest.raises(WeightsError, match=f"{cause}.*Install actrec again"):
        replace(LANDMARKS, name="pose").run(np.zeros((4, 4, 3), np.uint8))


@pytest.mark.parametrize("action", ["walk", "jumping-jack", "squat"])
def test_the_int8_networks_agree_with_the_originals(action):
    scene = render_clip(action, width=320, height=240, actor_height=0.7)
    boxes = [(scene.frame(index), scene.boxes(index / scene.fps)[0]) for index in range(0, len(scene), 8)]
    crops = [(picture, Crop(at.x + at.width / 2, at.y + at.height / 2, 230)) for picture, at in boxes]
    assert np.median(joint_errors([landmarks_input(*each) for each in crops])) < 0.006
    assert np.abs(head_score_errors([detector_input(*each) for each in crops])).mean() < 0.3


@pytest.mark.parametrize(("facing", "start"), [("left", 0.4), ("right", 0.6)])
def test_a_walker_is_followed_to_the_side_of_the_picture_and_no_further(facing, start):
    views = views_of(Scene([Actor([Step("walk", 0, 5, facing)], x=start, height=0.7)], width=320, height=240, fps=FPS))
    to_side = [160 - abs(view.pose.points[joints.TRUNK, 0].mean() - 160) for view in views]
    assert actors(views) == {1}
    assert 0 < min(to_side) < 20


def test_slow_movement_gets_fewer_passes_than_brisk_movement(passes):
    def passes_for(pace):
        scene = render_clip("wave-two-hands", width=320, height=240, fps=FPS / pace, duration_s=6 * pace)
        passes.clear()
        assert actors(views_of(scene)) == {1}
        return len(passes)

    assert passes_for(0.1) < 0.75 * passes_for(1)


def test_loading_the_networks_prints_nothing():
    program = (
        "import sys, numpy; from pipeline.actors.person.blazepose import *;"
        "estimate_pose(numpy.zeros((9, 9, 3), 'uint8'), Crop(4, 4, 8)); sys.stderr.write('ours')"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr == "ours"


@pytest.mark.parametrize("name", ["scenes/cars_no_people.mp4", "faults/rain/empty0.mp4", "faults/bush/empty0.mp4"])
def test_cars_rain_and_bushes_are_not_people(real_data, name):
    views, tracker = follow(Clip(real_data / name).frames(FrameParameters(colour=True)))
    assert (views, tracker.saw_motion) == ([], True)


@pytest.mark.parametrize("name", ["coffee/coffee_01.mp4", "coffee/coffee_46.mp4", "lecture/lecture_10.mp4"])
def test_a_person_among_furniture_is_one_actor_through_a_fall(real_data, name):
    frames = list(Clip(real_data / "le2i" / name).frames(FrameParameters(colour=True)))
    views = follow(frames)[0]
    assert actors(views) == {1}
    assert views[-1].time_s == frames[-1].time_s
    assert any(view.box.height > 2 * view.box.width for view in views)
