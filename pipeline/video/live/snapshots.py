"""A camera that offers one picture per request, as a stream."""

from collections.abc import Iterator
from time import monotonic, sleep

from pipeline.errors import EmptyInputError, UnreadableFrameError
from pipeline.video.canvas import Canvas
from pipeline.video.frame import Frame, FrameParameters
from pipeline.video.images import inspect_image
from pipeline.video.levels import SensorDepth
from pipeline.video.limits import Limits
from pipeline.video.live.address import Address
from pipeline.video.live.tls import HttpClient

_STILL_S = 1.1
"""The same picture again is one that the camera has not replaced yet. After this long, it is a still scene."""


def poll_snapshots(
    address: Address, canvas: Canvas, *, parameters: FrameParameters, limits: Limits, timeout_s: float
) -> Iterator[Frame]:
    """Asks at the model's rate, or as fast as the camera answers. Ends after `timeout_s` without a whole picture."""
    depth, latest = SensorDepth(), b""
    origin_s = asked_s = changed_s = whole_s = monotonic()
    with HttpClient(address.trust, timeout_s) as client:
        while monotonic() - whole_s < timeout_s:
            sleep(max(asked_s + 1 / parameters.rate_hz - monotonic(), 0))
            asked_s = monotonic()
            _, data = client.fetch(address.target, {"Cache-Control": "no-cache"})
            now_s = monotonic()
            if data == latest and now_s - changed_s < _STILL_S:
                whole_s = now_s
                continue
            try:
                image = inspect_image(data, name=address.name, limits=limits)
                frame = image.decode(now_s - origin_s, canvas, depth, colour=parameters.colour)
            except (UnreadableFrameError, EmptyInputError):
                continue  # Some cameras serve the file while they are still writing it.
            latest, changed_s, whole_s = data, changed_s if data == latest else now_s, now_s
            yield frame
