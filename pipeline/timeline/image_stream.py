"""A live timeline of images that arrive one by one."""

from pipeline.recognition.recognizer import Recognizer
from pipeline.timeline.events import ActionEvent
from pipeline.timeline.live import LiveTimeline
from pipeline.video.canvas import Canvas, Size
from pipeline.video.images import inspect_image
from pipeline.video.limits import Limits


class ImageStream:
    """The images are already sampled, at the method's rate."""

    def __init__(self, recognizer: Recognizer, *, threshold: float | None, limits: Limits) -> None:
        self.timeline = LiveTimeline(recognizer, threshold=threshold)
        self._parameters = recognizer.method.frames
        self._limits = limits
        self._canvas: Canvas | None = None

    @property
    def displayed(self) -> Size:
        return self._canvas.displayed if self._canvas else Size(0, 0)

    def push(self, stamp_s: float, data: bytes) -> list[ActionEvent]:
        """Stamps must rise. An image that cannot be used raises an `InputError`, and changes nothing."""
        image = inspect_image(data, name=f"The frame at {stamp_s:.3f} s", limits=self._limits)
        canvas, origin_s = self._canvas, self.timeline.origin_s
        if canvas is None:
            origin_s = stamp_s
        if canvas is None or canvas.displayed != image.displayed:
            canvas = Canvas(image.displayed, self._parameters)
        frame = image.decode(stamp_s - origin_s, canvas, colour=self._parameters.colour)
        # A new size is a phone that has turned, or another camera: no place in the old picture means anything in it.
        events = self.timeline.cut() if self._canvas and canvas is not self._canvas else []
        self._canvas, self.timeline.origin_s = canvas, origin_s
        return events + self.timeline.push(frame)
