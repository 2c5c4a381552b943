"""What a worker does for its streams. The server imports this only to name the functions."""

import sys
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TYPE_CHECKING, Any, NamedTuple

from pipeline.results import ModelInfo
from pipeline.timeline.events import Event
from pipeline.video.limits import Limits
from service.workers.tasks import StoredModel, load

if TYPE_CHECKING:
    from pipeline.timeline.image_stream import ImageStream

_streams: dict[int, "ImageStream"] = {}
_opening: dict[int, Future[tuple["ImageStream", "Opened"]]] = {}
_warm: set[str] = set()
_loader = ThreadPoolExecutor(1)


class Opened(NamedTuple):
    model: ModelInfo
    rate_hz: float


class FrameResult(NamedTuple):
    """What one frame showed."""

    width: int
    height: int
    actors: list[dict[str, Any]]
    """Ready for JSON, which spares the event loop a model's unpickling for every frame."""
    events: list[Event]
    wants_every_frame: bool = False


def open_stream(
    number: int, stored: StoredModel, threshold: float | None, keypoints: bool, limits: Limits
) -> Opened | None:
    """None means ask again: the model loads on a thread, so that the other streams' frames go on meanwhile."""
    if number not in _opening:
        sys.setswitchinterval(1e-4)  # By default, a frame would wait 5 ms for that thread after each kernel.
        _opening[number] = _loader.submit(_open, stored, threshold, keypoints, limits)
    if not wait([_opening[number]], timeout=0.002).done:
        return None
    _streams[number], opened = _opening.pop(number).result()
    return opened


def _open(
    stored: StoredModel, threshold: float | None, keypoints: bool, limits: Limits
) -> tuple["ImageStream", Opened]:
    from pipeline.timeline.image_stream import ImageStream  # Not into the server's own process.

    model = load(stored)
    if model.info.method not in _warm:
        model.warm_up()
        _warm.add(model.info.method)
    stream = ImageStream(model.recognizer, threshold=threshold, limits=limits, keypoints=keypoints)
    return stream, Opened(model.info, model.recognizer.method.frames.rate_hz)


def push_frame(number: int, stamp_s: float, image: bytes) -> FrameResult:
    stream = _streams[number]
    events = stream.push(stamp_s, image)
    actors = [actor.model_dump() for actor in stream.timeline.actors()]
    return FrameResult(*stream.displayed, actors, events, stream.wants_every_image)


def close_stream(number: int) -> list[Event]:
    """The ends of its open actions. Closing twice does no harm."""
    _opening.pop(number, None)
    stream = _streams.pop(number, None)
    return stream.cut() if stream else []
