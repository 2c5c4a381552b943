"""Counting, on joints that are made up and on rendered video."""

import tracemalloc
from itertools import pairwise

import numpy as np
import pytest

import actrec
from pipeline.actors.person.joints import KNEES, NAMES, SHOULDERS
from pipeline.actors.view import Box, FramePair, Pose, View
from pipeline.features.stream import Observation
from pipeline.methods import create_method
from pipeline.recognition.clip import recognize
from pipeline.recognition.repetitions import RepetitionCounter
from pipeline.recognition.segmenter import Change
from pipeline.results import Span
from pipeline.timeline.live import LiveTimeline
from pipeline.video.clip import Clip
from pipeline.video.frame import Frame
from rendering import Actor, Scene, Step, Subject, encode_video, render_clip, render_set

RATE_HZ = 12.5


def squatting(*keys):
    """Observations of someone who has done so many cycles by each time: (time, cycles), from (0, 0) on."""
    times_s, cycles = zip((0, 0), *keys, strict=True)
    random, grey = np.random.default_rng(0), np.zeros((1, 1), np.uint8)
    for time_s in np.arange(0, times_s[-1], 1 / RATE_HZ).tolist():
        points = random.normal(0, 0.5, (len(NAMES), 2))
        points[SHOULDERS + KNEES, 1] += 15 * (1 - np.cos(2 * np.pi * np.interp(time_s, times_s, cycles)))
        pose, frame = Pose(points, points, np.ones(len(NAMES)), 1), Frame(time_s, grey, None, 1)
        yield Observation(View(1, FramePair(frame, frame), 0, 0, 100, 0, Box(0, 0, 1, 1), pose=pose), [])


def counter_of(*keys):
    counter = RepetitionCounter(create_method("pose-motion"))
    for observation in squatting(*keys):
        counter.push(observation)
    return counter


def span(label, start_s, end_s):
    status = "recognized" if label else "unknown"
    return Span(actor=1, status=status, label=label, confidence=1, start_s=start_s, end_s=end_s)


def in_spans(counter, *spans):
    return [counter.counted(Change(span(*each), has_ended=True)).span.repetitions for each in spans]


@pytest.mark.parametrize(
    ("keys", "count"),
    [
        ([(5, 0)], 0),
        ([(1, 0.5), (3, 0.5)], 0),
        ([(1.2, 0.6)], 0),
        ([(2, 1), (3, 1)], 1),
        ([(7, 3.5), (9, 3.5)], 3),
        ([(12, 2), (15, 7), (20, 7), (21, 7.5), (25, 7.5), (28, 9)], 9),
    ],
    ids=["still", "half", "barely back", "one", "a half more", "slow, fast, rest and hold"],
)
def test_only_whole_cycles_count(keys, count):
    assert counter_of(*keys).total(None) == count


def test_a_long_set_is_counted_exactly_in_bounded_memory():
    counter, held = counter_of((2, 1)), []
    counter.total(None)
    counter = RepetitionCounter(create_method("pose-motion"))
    tracemalloc.start()
    for index, observation in enumerate(squatting((100, 77), (140, 77), (400, 200), (401, 200))):
        counter.push(observation)
        if index % 1536 == 1535:
            held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert counter.total(None) == 200
    assert held[-1] - held[0] < 20_000


def test_segments_of_one_set_add_up_wherever_they_are_cut():
    for cut_s in (4, 4.5, 5, 5.5):
        spans = ("squat", 0, cut_s), (None, cut_s, cut_s + 2.5), ("squat", cut_s + 2.5, 13)
        first, between, last = in_spans(counter_of((12, 6), (13, 6)), *spans)
        assert (first + last, between) == (6, None)


def test_long_unknown_movement_keeps_its_own_repetitions():
    assert in_spans(counter_of((20, 10), (21, 10)), ("squat", 0, 4), (None, 4, 14), ("squat", 14, 21)) == [2, 5, 3]


@pytest.mark.parametrize(("rest_s", "shown"), [(4, 5), (15, 2)])
def test_a_live_count_goes_on_after_a_short_rest_only(rest_s, shown):
    counter = counter_of((6, 3), (6 + rest_s, 3), (10 + rest_s, 5), (11 + rest_s, 5))
    assert in_spans(counter, ("squat", 0, 6), ("standing", 6, 6 + rest_s)) == [3, None]
    assert counter.so_far(span("squat", 6 + rest_s, 11 + rest_s)) == shown


def test_going_down_and_getting_up_later_are_no_repetition():
    counter = counter_of((1, 0.5), (4, 0.5), (5, 1))
    assert in_spans(counter, ("collapse", 0, 1.2), (None, 1.2, 4), ("rise", 4, 5)) == [None, None, None]


def test_a_motion_model_counts_a_set_with_a_pause_everywhere(figures):
    steps = [Step("wave-two-hands", 0, 5, phases=(0, 4)), Step("wave-two-hands", 5, 8, phases=(4, 4))]
    video = encode_video(Scene([Actor([*steps, Step("wave-two-hands", 8, 11, phases=(4, 7))])]), fps=25)
    model = actrec.Model(figures.info, figures.recognizer, store=None)
    verdict, segments = model.recognize(video), model.timeline(video).segments
    assert (verdict.repetitions, [action.repetitions for action in verdict.actions]) == (7, [4, 3])
    assert [(each.repetitions, len(each.repetition_times_s)) for each in segments] == [(4, 4), (3, 3)]
    assert segments[1].repetition_times_s == pytest.approx([9, 10, 11], abs=0.4)

    live, events, shown = LiveTimeline(figures.recognizer), [], []
    for frame in Clip(video).frames(figures.recognizer.method.frames):
        events += live.push(frame)
        shown += [actor.repetitions for actor in live.actors() if actor.label and actor.repetitions]
    assert [event.repetitions for event in events + live.cut() if event.type == "end"] == [4, 3]
    assert all(0 <= after - before <= 1 for before, after in pairwise(shown))
    assert shown[0] == 1 < 6 <= shown[-1]


def test_an_untaught_movement_is_counted_and_a_single_one_is_not(figures):
    model = actrec.Model(figures.info, figures.recognizer, store=None)
    verdict = model.recognize(encode_video(render_set("squat", 3), fps=25), threshold=1)
    assert (verdict.status, verdict.repetitions) == ("unknown", 3)
    assert model.recognize(encode_video(render_clip("sit-down"), fps=25)).repetitions is None


def test_a_gait_counts_its_steps(figures):
    clip = render_clip("run", width=400, duration_s=3 * 0.72 / Subject.from_seed(0).tempo)
    assert recognize(Clip(encode_video(clip, fps=25)), figures).repetitions in (5, 6)
