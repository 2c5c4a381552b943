import gc
import tracemalloc
from dataclasses import replace

import pytest

from pipeline.timeline.builder import TimelineBuilder
from pipeline.timeline.whole_video import build_timeline
from pipeline.video.clip import Clip
from rendering import Actor, Scene, Step, encode_video, render_clip


def segments_of(scene, model):
    return build_timeline(Clip(encode_video(scene)), model).segments


def test_each_action_has_its_time_and_a_pause_keeps_the_number(figures):
    script = [Step("walk", 1, 4), Step("jumping-jack", 4, 8), Step("wave-two-hands", 19, 23)]
    scene = Scene([Actor(script, subject=4, x=0.1)], width=480)
    segments = segments_of(scene, figures)
    actions = [segment for segment in segments if segment.label]
    assert {segment.actor for segment in segments} == {1}
    assert [segment.label for segment in actions] == [step.action for step in script]
    for segment, step in zip(actions, script, strict=True):
        assert (segment.start_s, segment.end_s) == pytest.approx((step.start_s, step.end_s), abs=0.7)
    assert not [segment for segment in segments if segment.start_s < 18 and segment.end_s > 10]


def test_people_at_once_have_their_own_labels_and_boxes_in_displayed_pixels(figures):
    actors = [Actor([("jumping-jack", 0, 2)], subject=4, x=0.25), Actor([("wave-two-hands", 0, 2)], subject=5, x=0.75)]
    segments = segments_of(Scene(actors, width=1600, height=800), figures)
    assert sorted(segment.actor for segment in segments) == [1, 2]
    for segment in segments:
        middle = {"jumping-jack": 400, "wave-two-hands": 1200}[segment.label]
        assert len(segment.boxes) >= 8
        for box in segment.boxes:
            assert segment.start_s <= box.time_s <= segment.end_s
            assert box.x + box.width / 2 == pytest.approx(middle, abs=60)


def test_an_untaught_action_is_an_unknown_segment(figures):
    (segment,) = segments_of(render_clip("bend", subject=4, duration_s=2.3), figures)
    assert (segment.status, segment.label) == ("unknown", None)


def test_following_for_longer_takes_no_more_memory(figures):
    frames = list(Clip(encode_video(render_clip("walk", duration_s=4))).frames(figures.recognizer.method.frames))
    builder, held = TimelineBuilder(figures.recognizer), []
    tracemalloc.start()
    try:
        for turn in range(24):
            for frame in frames:
                builder.push(replace(frame, time_s=frame.time_s + 6 * turn, grey=frame.grey.copy()))
            if turn in (11, 23):
                gc.collect()
                held.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert held[1] < held[0] + 20_000
