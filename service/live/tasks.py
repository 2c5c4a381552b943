"""What a worker does for its streams. The server imports this only to name the functions."""

from typing import TYPE_CHECKING, Any, NamedTuple

from pipeline.results import ModelInfo
from pipeline.timeline.events import Event
from pipeline.video.limits import Limits
from service.workers.tasks import StoredModel, load

if TYPE_CHECKING:
    from pipeline.timeline.live import ImageStream

_streams: dict[int, "ImageStream"] = {}
_warm: set[str] = set()


class Opened(NamedTuple):
    model: ModelInfo
    rate_hz: float


class Sighting(NamedTuple):
    """What one frame showed."""

    width: int
    height: int
    actors: list[dict[str, Any]]
    """Ready for JSON, which spares the event loop a model's unpickling for every frame."""
    events: list[Event]


def open_stream(number: int, stored: StoredModel, threshold: float | None, limits: Limits) -> Opened:
    from pipeline.recognition.clip import warm_up
    from pipeline.timeline.live import ImageStream

    model = load(stored)
    if model.info.method not in _warm:
        warm_up(model)
        _warm.add(model.info.method)
    _streams[number] = ImageStream(model.recognizer, threshold=threshold, limits=limits)
    return Opened(model.info, model.recognizer.method.frames.rate_hz)


def push_frame(number: int, stamp_s: float, image: bytes) -> Sighting:
    stream = _streams[number]
    events = stream.push(stamp_s, image)
    return Sighting(*stream.displayed, [actor.model_dump() for actor in stream.timeline.actors()], events)


def close_stream(number: int) -> list[Event]:
    """The ends of its open actions. Closing twice does no harm."""
    stream = _streams.pop(number, None)
    return stream.timeline.cut() if stream else []
