"""A timeline as WebVTT."""

import html
from pathlib import Path

from pipeline.results import Timeline
from pipeline.timeline.exports.wording import action_text, clock_time


def write_vtt(timeline: Timeline, path: Path) -> None:
    """One cue per segment. Cues overlap when actors do, and players stack them."""
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write("WEBVTT\n")
        for number, segment in enumerate(timeline.segments, 1):
            end_s = max(segment.end_s, segment.start_s + 0.001)  # The format demands that a cue lasts.
            # Escaping ">" also disarms "-->", which would end the cue.
            text = html.escape(f"Actor {segment.actor}: {action_text(segment)}", quote=False)
            file.write(f"\n{number}\n{clock_time(segment.start_s)} --> {clock_time(end_s)}\n{text}\n")
