"""What the API, the webhooks and MQTT say about cameras and their alerts."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, PlainSerializer, WithJsonSchema

from pipeline.results import LiveActor, ModelInfo, Result
from pipeline.timeline.events import format_time
from service.cameras.config import Keep

State = Literal["starting", "connected", "disconnected", "frozen", "finished", "failed"]
Time = Annotated[datetime, PlainSerializer(format_time), WithJsonSchema({"type": "string", "format": "date-time"})]


class CameraStatus(Result):
    name: str
    source: str = Field(description="Its address, without user, password or parameters.")
    state: State = Field(description="Only a `connected` camera is being watched.")
    detail: str | None = Field(default=None, description="What is wrong, and the remedy.")
    model: ModelInfo | None = Field(default=None, description="The version in use now.")
    keep: Keep
    zones: dict[str, list[tuple[float, float]]] = Field(description="Corners, as fractions of width and height.")
    alerts: list[str] = Field(description="The names of the rules that apply to it.")
    width: int | None = Field(default=None, description="Of the picture that the actors' boxes are in.")
    height: int | None = None
    fps: float = Field(default=0, description="Pictures analysed per second.")
    lag_s: float = Field(default=0, description="How old the newest picture was once it had been analysed.")
    actors: list[LiveActor] = Field(default=[], description="Who is in the newest picture. Boxes have their keypoints.")
    file_error: str | None = Field(default=None, description="Why the latest change to the cameras file was refused.")


class Correction(Result):
    """The training example that was made from an alert."""

    model: str
    id: str
    label: str


class AlertEvent(Result):
    """One alert. What does not apply, such as the actor of `camera-down`, is null."""

    id: str = Field(description="The same in every retry. Later alerts have ids that sort later.")
    alert: str = Field(description="The rule's name, or `camera-down`.")
    camera: str
    actor: int | None = None
    label: str | None = None
    confidence: float | None = None
    time: Time = Field(description="When the rule was met, in UTC.")
    model: ModelInfo | None = None
    duration_s: float | None = Field(default=None, description="For how long the rule's conditions had held by then.")
    repetitions: int | None = None
    zones: list[str] = Field(default=[], description="Those that the person was in.")
    detail: str | None = Field(default=None, description="Why the camera is down.")
    snapshot: str | None = Field(default=None, description="The route of its JPEG, unless none is kept.")
    clip: str | None = Field(default=None, description="The route of its MP4, unless none is kept.")
    example: Correction | None = None


class EventPage(Result):
    events: list[AlertEvent] = Field(description="Newest first.")
    next: str | None = Field(description="Send it as `before` for the next page. Null on the last one.")
