"""What live input reports. Light to import, like `pipeline.results`."""

from datetime import datetime
from typing import Any, Literal

from pydantic import SerializerFunctionWrapHandler, field_serializer, model_serializer

from pipeline.results import Result

EventType = Literal["start", "end", "connected", "disconnected", "behind", "finished", "failed"]


def format_time(time: datetime) -> str:
    """Always of one length, so that times sort as text."""
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Event(Result):
    """An action that starts or ends, or a change in a source's state.

    Fields that do not apply are None, and are left out when the event is serialised.
    """

    type: EventType
    source: str | None = None
    """The watched source's name. A stream has none."""
    time: datetime | None = None
    """At a watched source, in UTC. For an action, when it started or ended in the picture."""
    actor: int | None = None
    status: Literal["recognized"] | None = None
    label: str | None = None
    confidence: float | None = None
    repetitions: int | None = None
    start_s: float | None = None
    """On a stream's own clock, or in Unix time at a watched source."""
    end_s: float | None = None
    """In a `start`, how far the action is known."""
    duration_s: float | None = None
    detail: str | None = None
    retry_s: float | None = None

    @field_serializer("time", when_used="unless-none")
    def _with_milliseconds(self, time: datetime) -> str:
        return format_time(time)

    @model_serializer(mode="wrap")
    def _without_nulls(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {name: value for name, value in serialize(self).items() if value is not None}
