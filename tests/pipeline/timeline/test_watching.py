import time

from pipeline.timeline.watching import watch_sources
from pipeline.video.limits import DEFAULT_LIMITS
from pipeline.video.live.address import parse_addresses
from rendering import render_clip, write_video


def test_a_reader_that_pauses_loses_frames_and_is_told(figures, tmp_path):
    video = write_video(tmp_path / "walk.mp4", render_clip("walk", duration_s=2))
    events = watch_sources(parse_addresses([str(video)]), figures, threshold=1, limits=DEFAULT_LIMITS, patience_s=10)
    assert next(events).type == "connected"
    time.sleep(2)
    assert [event.type for event in events] == ["behind", "finished"]
