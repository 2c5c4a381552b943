import csv
from pathlib import Path

import numpy as np
import pytest

import service
from pipeline.video.clip import Clip
from pipeline.video.frame import FrameParameters
from rendering import ACTIONS, Actor, Scene, Step, encode_video, render_clip, write_dataset


def frames(action, **options):
    return np.array(list(render_clip(action, fps=10, **options)))


def test_a_seed_repeats_and_another_differs():
    first, again, other = (encode_video(render_clip("kick", subject=seed, fps=5)) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("action", ACTIONS)
def test_every_action_moves_smoothly_on_the_ground(action):
    clip = render_clip(action, subject=3, width=400, fps=50, duration_s=1.2)
    boxes = np.array([clip.boxes(index / 50)[0] for index in range(len(clip))])
    ground = clip.actors[0].feet * clip.height
    assert (boxes[:, 1] + boxes[:, 3]).max() == pytest.approx(ground, abs=2)
    assert abs(np.diff(boxes, axis=0)).max() < 12
    assert not np.array_equal(clip.frame(0.1), clip.frame(0.6))


@pytest.mark.parametrize("pair", [("sit-down", "stand-up"), ("raise-then-lower", "lower-then-raise")])
def test_reversed_pairs_hold_the_same_frames(pair):
    assert np.array_equal(frames(pair[0], subject=2), frames(pair[1], subject=2)[::-1])


@pytest.mark.parametrize(("action", "side"), [("wave-left-hand", 1), ("wave-right-hand", -1)])
def test_the_left_hand_is_on_the_right_of_the_picture(action, side):
    columns = np.flatnonzero(np.ptp(frames(action), axis=0).any(axis=(0, 2)))
    assert (side * (columns - render_clip(action).actors[0].x * 180) > 0).all()


@pytest.mark.parametrize(("facing", "sign"), [("left", -1), ("right", 1)])
def test_travel_follows_facing(facing, sign):
    clip = render_clip("walk", facing=facing)
    assert sign * (clip.boxes(1.5)[0].x - clip.boxes(0.5)[0].x) > 35


def test_a_scene_follows_its_scripts():
    visitor = Actor([("walk", 1, 3), Step("run", 5, 8, "left")], subject=1, x=-0.2)
    sitter = Actor([("sit-down", 0, 2), ("stand-up", 6, 8)], subject=2, x=0.8)
    scene = Scene([visitor, sitter], width=480)
    assert len(scene) == 200
    assert [scene.boxes(time_s)[0] is not None for time_s in (0.5, 1.1, 3, 4.9, 7.9)] == [
        False,
        False,
        True,
        True,
        False,
    ]
    assert scene.boxes(3.5)[0].x == pytest.approx(scene.boxes(4.9)[0].x, abs=2)
    assert scene.boxes(4)[1].height < 0.85 * scene.boxes(0)[1].height
    places = [visitor.stance(time_s).travelled for time_s in np.arange(1, 8, 0.04)]
    assert abs(np.diff(places, 2)).max() < 0.012


def test_masks_cover_what_is_painted():
    scene = render_clip("jumping-jack", width=480, height=360)
    painted = abs(scene.frame(0.4).astype(int) - scene.frame(-1)).max(axis=2) > 20
    mask = scene.masks(0.4)[0]
    assert (painted & mask).sum() / (painted | mask).sum() > 0.88


@pytest.mark.parametrize(
    ("script", "message"),
    [([("fly", 0, 1)], "Available: walk"), ([("run", 1, 1)], "end after"), ([("run", 0, 2), ("kick", 1, 3)], "before")],
)
def test_bad_scripts(script, message):
    with pytest.raises(ValueError, match=message):
        Actor(script)


def test_a_dataset_lists_its_clips(tmp_path):
    with write_dataset(tmp_path, ["walk", "bend"], subjects=[0, 5], fps=10, duration_s=1).open() as file:
        rows = list(csv.DictReader(file))
    assert {tmp_path / row["path"] for row in rows} == set(tmp_path.glob("*/*.mp4"))
    assert [(row["label"], row["subject"]) for row in rows[1:3]] == [("bend", "subject0"), ("walk", "subject5")]
    assert len(list(Clip(tmp_path / rows[0]["path"]).frames(FrameParameters()))) == 10


def test_the_sample_clip_is_small_and_whole():
    path = Path(service.__file__).parent / "static/sample.mp4"
    clip = Clip(path)
    list(clip.frames(FrameParameters()))
    assert clip.info.model_dump() == {
        "width": 320,
        "height": 240,
        "duration_s": 3,
        "truncated": False,
        "low_frame_rate": False,
    }
    assert path.stat().st_size < 100_000
