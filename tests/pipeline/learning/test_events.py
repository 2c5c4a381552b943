from dataclasses import replace
from pathlib import Path

import pytest

from pipeline.errors import DatasetError
from pipeline.learning import replay
from pipeline.learning.datasets import Dataset, LabelledClip, open_dataset
from pipeline.learning.event_evaluation import events_of_method, events_of_model
from pipeline.learning.events.detection import Detection, Detections, detect
from pipeline.learning.events.scoring import WatchedVideo, labels_to_score, match, operating_point
from pipeline.learning.protocols import can_find_events, plan_cross_validation, plan_whole_videos
from pipeline.learning.samples import Sample, untimed_notes
from pipeline.methods import create_method
from pipeline.results import VideoInfo
from pipeline.store import Provenance
from pipeline.timeline.whole_video import build_timeline
from pipeline.video.clip import Clip

METHOD = create_method("motion-fisher")


def row(label, start_s=None, end_s=None, *, source="a", subject=None):
    return Sample(LabelledClip(Path(), source, label, subject, start_s=start_s, end_s=end_s), source)


def watched(rows, *segments):
    """Half an hour, in which each segment is announced a second after its start."""
    detections = [Detection(label, start_s, end_s, 0.9, start_s + 1) for label, start_s, end_s in segments]
    return WatchedVideo(rows, Detections(VideoInfo(width=1, height=1, duration_s=1800), {0.5: detections}))


@pytest.mark.parametrize(
    ("stretches", "segments", "missed", "false"),
    [
        pytest.param([(10, 11)], [(9, 12)], [], [], id="around"),
        pytest.param([(10, 11)], [(11.5, 12)], [], [], id="just after"),
        pytest.param([(10, 11)], [(13, 14)], [10], [13], id="too late"),
        pytest.param([(10, 11)], [(8.5, 9.5)], [10], [8.5], id="over before it"),
        pytest.param([(10, 11)], [(0, 1800)], [10], [0], id="always ringing"),
        pytest.param([(10, 30)], [(5, 30)], [], [], id="long, and annotated late"),
        pytest.param([(10, 20)], [(10, 12), (15, 20)], [], [], id="in pieces"),
        pytest.param([(10, 11), (12, 13)], [(10, 13)], [12], [], id="one segment finds one event"),
        pytest.param([(10, 11), (12, 13)], [(10, 11), (11.8, 13)], [], [], id="two in a row"),
        pytest.param([(10, 11), (11, 12)], [(10, 12)], [], [], id="touching stretches"),
        pytest.param([(10, None)], [(10, 1800)], [], [], id="until the end"),
    ],
)
def test_which_segments_find_an_event(stretches, segments, missed, false):
    video = watched([row("fall", *each) for each in stretches], *(("fall", *each) for each in segments))
    result = match(video, "fall", 0.5)
    assert ([each.start_s for each in result.missed], [each.start_s for each in result.false]) == (missed, false)


def test_figures_count_videos_without_events_and_events_without_times():
    videos = [
        watched([row("fall", 10, 11), row("fall", 50, 51), row("kick", 70, 71)], ("fall", 10.5, 11), ("kick", 50, 51)),
        watched([row("_background")], ("fall", 5, 6), ("fall", 8, 9)),
        watched([row("no-fall")]),
        watched([row("fall")], ("fall", 5, 6), ("fall", 80, 90)),
    ]
    point = operating_point(videos, ["fall", "kick"], 0.5)
    fall, kick = point.labels.values()
    assert (fall.found, fall.events, fall.precision, fall.delay_s) == (2, 3, 0.5, 1.5)
    assert fall.false_alarms_per_hour == pytest.approx(2 / 1.5, abs=1e-3)  # The last video cannot show one.
    assert (fall.event_free_videos_with_alarm, fall.event_free_videos) == (1, 2)
    assert (kick.recall, kick.precision, kick.delay_s, kick.false_alarms_per_hour) == (0, 0, None, 0.5)
    assert (point.recall, point.precision, point.false_alarms_per_hour) == (0.5, 0.4, 1.833)


@pytest.mark.parametrize(
    ("known", "rows", "scored"),
    [
        (["fall", "walk", "clap"], [row("fall", 1, 2), row("no-fall")], ["fall"]),
        (["fall", "no-fall", "lie-down"], [row("fall"), row("no-fall"), row("lie-down")], ["fall", "lie-down"]),
        (["fall", "no-fall"], [row("no-fall")], ["fall"]),
        (["fall", "walk"], [row("walk", 1, 2)], ["walk"]),
        (["fall", "walk"], [row("_background")], ["fall", "walk"]),
    ],
)
def test_the_labels_that_are_scored(known, rows, scored):
    assert labels_to_score(known, rows) == scored


@pytest.mark.parametrize(
    ("falls", "grouped_by"),
    [
        ([("a", "ann"), ("b", "bob")], "subject"),
        ([("a", "ann"), ("a", "bob"), ("b", "cy")], "subject"),
        ([("a", "ann"), ("b", "ann")], "source file"),
        ([("a", "ann"), ("a", "bob")], None),
    ],
)
def test_a_single_label_is_cross_validated_on_whole_videos(falls, grouped_by):
    rows = [row("fall", 5 * n, 5 * n + 1, source=source, subject=who) for n, (source, who) in enumerate(falls)]
    plan = plan_whole_videos(plan_cross_validation([*rows, row("_background", source="z", subject="zoe")]))
    assert can_find_events(plan) == bool(grouped_by)
    if grouped_by:
        assert (plan.grouped_by, bool(plan.flaw)) == (grouped_by, grouped_by != "subject")
        assert sorted(source for split in plan.splits for source in split.held_out_videos()) == ["a", "b", "z"]


def test_one_pass_gives_the_timeline_of_every_threshold(figures, untrimmed):
    video, thresholds = untrimmed / "0.mp4", [0.1, 0.95]
    (found,) = detect(Clip(video), [figures.recognizer], thresholds)
    for threshold in thresholds:
        segments = build_timeline(Clip(video), figures, threshold=threshold).segments
        expected = {(each.label, each.start_s, each.end_s, each.confidence) for each in segments if each.label}
        assert {each[:4] for each in found.by_threshold[threshold]} == expected
    assert found.by_threshold[0.1] != found.by_threshold[0.95]
    assert all(each.start_s < each.reported_s < each.start_s + 3 for each in found.by_threshold[0.1])


def test_bad_rows_are_listed_and_cost_nothing_else(figures, untrimmed, quick, tmp_path):
    (tmp_path / "broken.mp4").write_text("not a video")
    with open_dataset(untrimmed) as dataset:
        jack = next(clip for clip in dataset.clips if clip.start_s)
    clips = jack, replace(jack, start_s=60, end_s=61), replace(jack, path=tmp_path / "broken.mp4", name="broken.mp4")
    report = events_of_model(Dataset(clips), figures, Provenance(clip_hashes=[], subjects=[]), **quick)
    assert (report.videos, report.events, report.found) == (1, 1, 1)
    assert [each.clip for each in report.skipped] == ["0.mp4 (60 s to 61 s)", "broken.mp4"]


def test_training_points_out_a_row_that_lacks_the_times_of_its_fellows():
    rows = [row("fall", 1, 2), row("fall", 1, 2, source="b"), row("fall", source="c"), row("walk", source="d")]
    (note,) = untimed_notes(rows)
    assert note.startswith("Most rows of fall have times. Those without, such as c,")
    assert untimed_notes(rows[1:]) == []


def test_a_method_is_cross_validated_by_events(untrimmed, quick):
    with open_dataset(untrimmed) as dataset:
        report = events_of_method(dataset, METHOD, **quick)
        assert (report.videos, report.found, report.events, report.event_free_videos) == (4, 3, 3, 1)
        assert (report.protocol, report.optimistic) == ("leave-one-subject-out", False)
        with pytest.raises(DatasetError, match="at least two videos"):
            events_of_method(Dataset(dataset.clips[:1]), METHOD, **quick)


def test_held_out_videos_are_watched_without_decoding_them_again(untrimmed, quick, monkeypatch):
    with open_dataset(untrimmed) as dataset:
        with monkeypatch.context() as patch:
            patch.setattr(replay, "_MAX_BYTES", 0)
            decoded = events_of_method(dataset, METHOD, workers=quick["workers"])
        monkeypatch.delattr("pipeline.learning.events.detection.observe_live")
        assert events_of_method(dataset, METHOD, **quick) == decoded
