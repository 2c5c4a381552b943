"""The figures of an evaluation by events. They are part of a job's result, so they import nothing heavy."""

from pydantic import Field

from pipeline.learning.datasets import SkippedClip
from pipeline.results import ModelInfo, Result


class EventFigures(Result):
    precision: float | None = Field(description="`found` over `found` plus `false_alarms`; null if both are 0.")
    recall: float | None = Field(description="`found` over `events`; null without events.")
    false_alarms_per_hour: float | None = Field(description="Null if no video could have shown a false alarm.")
    delay_s: float | None = Field(description="The median time from an event's start until a live stream reports it.")
    events: int
    found: int
    false_alarms: int
    event_free_videos: int
    event_free_videos_with_alarm: int


class OperatingPoint(EventFigures):
    """The figures at one threshold, for all labels together and for each."""

    threshold: float
    labels: dict[str, EventFigures]


class EventMistake(Result):
    file: str
    label: str
    start_s: float
    end_s: float
    confidence: float | None = Field(default=None, description="Of a false alarm.")


class EventReport(OperatingPoint):
    """What `actrec evaluate --events --json` prints."""

    videos: int
    duration_s: float
    thresholds: list[OperatingPoint]
    missed_events: list[EventMistake]
    false_events: list[EventMistake]
    method: str
    protocol: str | None = Field(default=None, description="Null for a stored model.")
    model: ModelInfo | None = None
    splits: int = 0
    grouped_by: str | None = None
    optimistic: bool
    skipped: list[SkippedClip]
    notes: list[str]
