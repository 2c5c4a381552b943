import time

import pytest

from pipeline.timeline.builder import TimelineBuilder
from pipeline.timeline.watching import watch_sources
from pipeline.video.limits import DEFAULT_LIMITS
from pipeline.video.live.address import parse_addresses
from pipeline.video.live.backlog import Backlog
from rendering import render_clip, write_video


def test_a_reader_that_pauses_loses_frames_and_is_told(figures, tmp_path):
    video = write_video(tmp_path / "walk.mp4", render_clip("walk", duration_s=2))
    events = watch_sources(parse_addresses([str(video)]), figures, threshold=1, limits=DEFAULT_LIMITS)
    assert next(events).type == "connected"
    time.sleep(2)
    assert [event.type for event in events] == ["behind", "finished"]


@pytest.mark.parametrize("stage", ["decoding", "analysis"])
def test_a_bug_in_one_source_ends_its_actions_and_spares_the_others(figures, tmp_path, monkeypatch, caplog, stage):
    scene = list(render_clip("jumping-jack", duration_s=6))
    good = write_video(tmp_path / "good.mp4", scene)
    bad = write_video(tmp_path / "bad.mp4", [picture[:, 2:] for picture in scene])
    owner, name = (Backlog, "add") if stage == "decoding" else (TimelineBuilder, "push")
    original, heard = getattr(owner, name), {str(good): [], str(bad): []}

    secret = "rtsp://admin:hunter2@camera"

    def break_during_an_action(self, *arguments):
        frame = getattr(arguments[-1], "frame", arguments[-1])
        is_bad = round(frame.grey.shape[1] * frame.displayed_per_px) < scene[0].shape[1]
        if is_bad and any(event.type == "start" for event in heard[str(bad)]):
            raise ZeroDivisionError(secret)
        return original(self, *arguments)

    monkeypatch.setattr(owner, name, break_during_an_action)
    for event in watch_sources(parse_addresses(list(heard)), figures, threshold=None, limits=DEFAULT_LIMITS):
        if event.type != "behind":
            heard[event.source].append(event)

    assert {event.type for event in heard[str(good)]} == {"connected", "start", "end", "finished"}
    assert [event.type for event in heard[str(bad)]] == ["connected", "start", "end", "failed"]
    _, start, end, failure = heard[str(bad)]
    assert (end.actor, end.label) == (start.actor, start.label)
    assert end.duration_s == pytest.approx(end.end_s - start.start_s, abs=0.5)
    assert "ZeroDivisionError" in failure.detail
    assert "break_during_an_action" in caplog.text
    assert "hunter2" not in caplog.text + failure.detail
