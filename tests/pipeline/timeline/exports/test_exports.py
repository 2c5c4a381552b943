import csv
import io
import tracemalloc
from fractions import Fraction

import av
import numpy as np
import pytest

from pipeline.results import ModelInfo, Segment, TimedBox, Timeline, VideoInfo
from pipeline.timeline.exports.annotated_video import write_annotated_video
from pipeline.timeline.exports.box_path import BoxPath
from pipeline.timeline.exports.overlay import ACTOR_COLOURS, Overlay
from pipeline.timeline.exports.spreadsheet import write_csv
from pipeline.video.clip import Clip


def segment(label, *, actor=1, start_s=0.0, end_s=1.0, boxes=()):
    status = "recognized" if label else "unknown"
    return Segment(actor=actor, status=status, label=label, confidence=0.9, start_s=start_s, end_s=end_s, boxes=boxes)


def timeline(*segments, duration_s=1.0):
    model, video = ModelInfo(name="m", version=1, method="any"), VideoInfo(width=1, height=1, duration_s=duration_s)
    return Timeline(model=model, video=video, segments=segments, elapsed_ms=0)


def grey_video(stamps_ms, width, height, *, rotation=0):
    """With a white mark in the stored picture's top left corner."""
    pixels = np.full((height, width, 3), 60, np.uint8)
    pixels[:20, :20] = 255
    with av.open(file := io.BytesIO(), "w", "mp4") as output:
        stream = output.add_stream("libx264", 25, {"preset": "ultrafast"}, width=width, height=height)
        stream.pix_fmt, stream.codec_context.time_base = "yuv444p", Fraction(1, 1000)
        stream.set_display_rotation(rotation)
        for stamp_ms in stamps_ms:
            picture = av.VideoFrame.from_ndarray(pixels)
            picture.pts, picture.time_base = stamp_ms, Fraction(1, 1000)
            output.mux(stream.encode(picture))
        output.mux(stream.encode())
    return Clip(file.getvalue())


def coloured(rgb, actor):
    return np.abs(rgb.astype(int) - ACTOR_COLOURS[actor - 1]).max(axis=2) < 40


def test_labels_stay_text_in_a_spreadsheet(tmp_path):
    cells = {"=1+1": "'=1+1", " @x": "' @x", "a;-2": "a;'-2", 'sit-up, "ходьба"': 'sit-up, "ходьба"', None: ""}
    write_csv([("=a.mp4", timeline(*map(segment, cells)))], tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["label"] for row in rows] == list(cells.values())
    assert rows[-1] == {
        "actor": "1",
        "start_s": "0.0",
        "end_s": "1.0",
        "status": "unknown",
        "label": "",
        "confidence": "0.9",
        "file": "'=a.mp4",
        "repetitions": "",
    }


def test_a_path_cancels_jitter_without_lagging():
    path = BoxPath(TimedBox(0.2 * step, 20 * step, 50 + 4 * (-1) ** step, 10, 10) for step in range(10))
    assert path.at(0.9) == pytest.approx((90, 50, 100, 60))
    assert path.at(0.8)[1] == pytest.approx(50)


def test_neighbours_labels_do_not_cover_each_other():
    def tag_pixels(*actors):
        picture = np.zeros((360, 480, 3), np.uint8)
        crowd = (segment("ходьба", actor=actor, boxes=[TimedBox(0, 470, -20, 99, 999)]) for actor in actors)
        Overlay(timeline(*crowd)).draw(picture, 0, px_per_displayed=1)
        return [coloured(picture[:, :460, ::-1], actor).sum() for actor in actors]

    (alone,) = tag_pixels(1)
    assert alone > 1000
    assert tag_pixels(1, 2) == pytest.approx([alone, alone], rel=0.05)


def test_a_newcomer_does_not_take_the_colour_of_someone_still_in_view():
    def stay(actor, end_s):
        return segment(None, actor=actor, start_s=actor, end_s=end_s, boxes=[TimedBox(actor, 30 * actor, 99, 20, 99)])

    picture = np.zeros((360, 480, 3), np.uint8)
    passers_by = (stay(actor, actor + 0.5) for actor in range(2, 12))
    Overlay(timeline(stay(1, 99), *passers_by)).draw(picture, 11, px_per_displayed=1)
    assert not coloured(picture[:, 300:, ::-1], 1).any()
    assert coloured(picture[:, 300:, ::-1], 2).any()


def test_an_odd_rotated_video_with_an_hours_gap_keeps_its_times_and_boxes(tmp_path):
    stamps_ms = [0, 40, 100, 500, 3_600_000, 3_600_040]
    moving = segment("walk", end_s=0.4, boxes=[TimedBox(0, 100, 100, 50, 200), TimedBox(0.2, 200, 100, 50, 200)])
    late = segment(None, actor=2, start_s=3600, end_s=3601, boxes=[TimedBox(3600, 50, 100, 50, 200)])
    clip = grey_video(stamps_ms, 481, 361, rotation=-90)
    write_annotated_video(timeline(moving, late, duration_s=3600.08), clip, tmp_path / "out.mp4")

    with av.open(tmp_path / "out.mp4") as container:
        frames = list(container.decode(video=0))
        assert container.duration / av.time_base == pytest.approx(3600.08, abs=0.002)
    assert [round(1000 * frame.time) for frame in frames] == stamps_ms
    assert {(frame.width, frame.height, frame.format.name, frame.rotation) for frame in frames} == {
        (362, 482, "yuv420p", 0)
    }
    pictures = [frame.to_ndarray(format="rgb24") for frame in frames]
    assert pictures[0][5, -5].min() > 240
    lefts = [np.flatnonzero(coloured(picture[150:250], 1).any(axis=0))[0] for picture in pictures[:3]]
    assert lefts == pytest.approx([100, 120, 150], abs=2)
    assert [(coloured(picture, 1).any(), coloured(picture, 2).any()) for picture in pictures[3:5]] == [
        (False, False),
        (False, True),
    ]


def test_pictures_are_not_kept(tmp_path):
    clip = grey_video(range(0, 4000, 40), 480, 360)
    tracemalloc.start()
    try:
        write_annotated_video(timeline(duration_s=4), clip, tmp_path / "out.mp4")
        assert tracemalloc.get_traced_memory()[1] < 15 * 480 * 360 * 3
    finally:
        tracemalloc.stop()
