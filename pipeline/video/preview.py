"""Copies of a video that any browser shows. They have the pipeline's own clock and orientation."""

import io
from itertools import islice

import av
import cv2

from pipeline.errors import LimitExceededError
from pipeline.processes.child import checkpoint
from pipeline.video.encoder import Encoder
from pipeline.video.frame import FrameParameters, Source

_PREVIEW = FrameParameters(rate_hz=30, max_short_side_px=540, colour=True)
_FAITHFUL = FrameParameters(rate_hz=60, max_short_side_px=1200, colour=True)
_THUMBNAIL = FrameParameters(max_short_side_px=270, colour=True)


def preview(source: Source, *, max_bytes: int = 64 * 2**20, faithful: bool = False) -> bytes:
    """An MP4 without sound, whose first picture is at time zero. A `faithful` one is good enough to learn from."""
    file, first_s = io.BytesIO(), None
    with av.open(file, "w", format="mp4") as output:
        encoder = Encoder(output, crf=12 if faithful else 27)
        for frame in source.frames(_FAITHFUL if faithful else _PREVIEW):
            checkpoint()
            assert frame.colour is not None
            first_s = frame.time_s if first_s is None else first_s
            encoder.write(frame.colour, frame.time_s - first_s)
            if file.tell() > max_bytes:
                raise LimitExceededError("The video is too long for a preview. Split it, or convert it to H.264.")
        encoder.finish(source.info.duration_s)
    return file.getvalue()


def thumbnail(source: Source) -> bytes:
    """The first picture, as a JPEG."""
    (frame,) = islice(source.frames(_THUMBNAIL), 1)
    assert frame.colour is not None
    return cv2.imencode(".jpg", frame.colour, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()
