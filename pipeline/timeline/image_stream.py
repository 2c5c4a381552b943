"""The live timeline of images that arrive one by one, as over a WebSocket."""

from collections.abc import Iterable

from pipeline.recognition.recognizer import Recognizer
from pipeline.timeline.events import Event
from pipeline.timeline.live import LiveTimeline
from pipeline.video.cadence import Cadence
from pipeline.video.canvas import Canvas, Size
from pipeline.video.frame import Frame
from pipeline.video.images import inspect_image
from pipeline.video.levels import SensorDepth
from pipeline.video.limits import Limits
from pipeline.video.sampler import Sampler


class ImageStream:
    """The caller samples the images at the method's rate, but passes on all of them while `wants_every_image`."""

    def __init__(
        self, recognizer: Recognizer, *, threshold: float | None, limits: Limits, keypoints: bool = False
    ) -> None:
        self.timeline = LiveTimeline(recognizer, threshold=threshold, keypoints=keypoints)
        self._depth = SensorDepth()
        self._parameters = recognizer.method.frames
        self._limits = limits
        self._canvas: Canvas | None = None
        self._start_cadence()

    @property
    def displayed(self) -> Size:
        return self._canvas.displayed if self._canvas else Size(0, 0)

    @property
    def wants_every_image(self) -> bool:
        """True while the source repeats its pictures, to learn when each new one first appears."""
        return self._sampler.takes_all

    def push(self, stamp_s: float, data: bytes) -> list[Event]:
        """Stamps must rise. An image that cannot be used raises an `InputError`, and changes nothing."""
        image = inspect_image(data, name=f"The frame at {stamp_s:.3f} s", limits=self._limits)
        canvas, origin_s = self._canvas, self.timeline.origin_s
        if canvas is None:
            origin_s = stamp_s
        if canvas is None or canvas.displayed != image.displayed:
            canvas = Canvas(image.displayed, self._parameters)
        frame = image.decode(stamp_s - origin_s, canvas, self._depth, colour=self._parameters.colour)
        # A new size means that a phone has turned or the camera has changed, so the old tracks no longer apply.
        events = self.cut() if self._canvas and canvas is not self._canvas else []
        self._canvas, self.timeline.origin_s = canvas, origin_s
        return events + self._analyse(self._cadence.push(frame))

    def cut(self) -> list[Event]:
        """End every open action."""
        waiting = self._cadence.flush()
        self._start_cadence()
        return self._analyse(waiting) + self.timeline.cut()

    def _start_cadence(self) -> None:
        self._sampler = Sampler(self._parameters.rate_hz)
        self._cadence = Cadence(self._sampler)

    def _analyse(self, frames: Iterable[Frame]) -> list[Event]:
        return [event for frame in frames for event in self.timeline.push(frame)]
