"""What live input reports. Light to import, like `pipeline.results`."""

from datetime import datetime
from typing import Literal

from pydantic import field_serializer

from pipeline.results import Result, Span


class ActionEvent(Span):
    """A recognized action has begun, and `end_s` is only how far it is known; or it has ended."""

    type: Literal["start", "end"]


class WatchEvent(Result):
    """Something that happened at a watched source. Fields that do not apply to its type are None."""

    type: Literal["start", "end", "connected", "disconnected", "behind", "finished", "failed"]
    source: str
    time: datetime
    """In UTC. For an action, when it started or ended in the picture, not when that became known."""
    actor: int | None = None
    label: str | None = None
    confidence: float | None = None
    duration_s: float | None = None
    detail: str | None = None
    retry_s: float | None = None

    @field_serializer("time")
    def _with_milliseconds(self, time: datetime) -> str:
        return utc_text(time)


def utc_text(time: datetime) -> str:
    """Always of one length, so that times sort as text."""
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")
