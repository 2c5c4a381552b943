"""Footage with the faults that real cameras have."""

import cv2
import numpy as np
import pytest

import actrec
from benchmarks.faults.triggers import at_rate, bush, rain
from pipeline.recognition.clip import recognize
from pipeline.timeline.whole_video import build_timeline
from pipeline.video.arrays import FrameArrays
from pipeline.video.clip import Clip
from pipeline.video.frame import FrameParameters
from rendering import render_clip


@pytest.fixture(scope="module")
def scenes():
    return {
        action: list(render_clip(action, subject=1, width=320, height=240)) for action in ("walk", "wave-two-hands")
    }


@pytest.fixture(scope="module")
def model():
    return actrec.load("basic-actions")


def faulty(trigger, pictures):
    return Clip(trigger(pictures, np.random.default_rng(1)))


def times(source):
    return [round(frame.time_s, 2) for frame in source.frames(FrameParameters())]


@pytest.mark.parametrize("trigger", [bush, rain])
@pytest.mark.parametrize("action", ["walk", "wave-two-hands"])
def test_other_motion_does_not_hide_an_action(model, scenes, trigger, action):
    assert recognize(faulty(trigger, scenes[action]), model).label == action


def test_a_hedge_that_fills_most_of_the_picture_does_not_either(model, scenes):
    leaves = cv2.resize(np.random.default_rng(0).integers(0, 255, (30, 60, 3), np.uint8), (480, 240))
    pictures = [
        np.hstack([picture, np.roll(leaves, round(3 * np.sin(index / 3)), axis=1)])
        for index, picture in enumerate(scenes["wave-two-hands"])
    ]
    assert recognize(faulty(at_rate(25), pictures), model).label == "wave-two-hands"


def test_rain_alone_is_no_actor(model, scenes):
    assert build_timeline(faulty(rain, scenes["walk"][:1] * 60), model).segments == []


def test_two_arms_are_one_actor_at_5_fps(model, scenes):
    segments = build_timeline(faulty(at_rate(5), scenes["wave-two-hands"]), model).segments
    assert {segment.actor for segment in segments} == {1}


@pytest.mark.parametrize("fps", [5, 2, 1])
def test_repeated_pictures_give_the_frames_of_the_true_rate(scenes, fps):
    pictures = scenes["walk"] + scenes["walk"][::-1]
    padded = faulty(at_rate(fps, padded=True), pictures)
    assert times(padded) == pytest.approx(times(faulty(at_rate(fps), pictures)), abs=0.08)
    assert padded.info.low_frame_rate == (fps < 4)


def test_a_still_scene_a_pause_and_a_ticking_clock_keep_their_frames(scenes):
    walk = scenes["walk"]
    ticking = [cv2.putText(walk[0].copy(), f"12:0{n // 25}", (5, 15), 0, 0.5, (255,) * 3, 2) for n in range(100)]
    for pictures in (walk[:1] * 100, walk[:20] + walk[20:21] * 10 + walk[20:], ticking):
        assert times(source := FrameArrays(pictures, fps=25)) == pytest.approx(np.arange(0, len(pictures), 2) / 25)
        assert not source.info.low_frame_rate


@pytest.mark.parametrize("action", ["walk", "wave-two-hands"])
@pytest.mark.parametrize("fps", [2, 1])
def test_a_low_rate_is_said_to_be_one_and_is_not_stillness(model, scenes, action, fps):
    answer = recognize(faulty(at_rate(fps), scenes[action]), model)
    assert answer.video.low_frame_rate
    assert answer.status == "unknown" or answer.label == action
    assert recognize(faulty(at_rate(fps), scenes[action][:1] * 75), model).status == "no_motion"


def test_the_faults_on_real_footage(model, real_data):
    faults = real_data / "faults"
    for fault, at_least in {"bush": 9, "rain": 8, "5-fps": 9, "repeated-frames": 9}.items():
        assert sum(model.recognize(path).label == path.stem for path in (faults / fault).iterdir()) >= at_least, fault
    assert {segment.actor for segment in model.timeline(faults / "clock/wave-two-hands.mp4").segments} == {1}
    assert model.recognize(faults / "cctv/walk.dav").label == "walk"
