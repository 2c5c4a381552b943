"""BGR frames as a video file."""

import io
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
from av.container import OutputContainer

from pipeline.arrays import Pixels


def write_video(
    path: Path, frames: Iterable[Pixels], *, fps: float = 25.0, codec: str = "libx264", crf: int = 20
) -> Path:
    """The suffix picks the container. An MP4 has its index in front, so that a browser can play it as it loads."""
    path.parent.mkdir(parents=True, exist_ok=True)
    options = {"movflags": "faststart"} if path.suffix in (".mp4", ".mov") else {}
    with av.open(str(path), "w", container_options=options) as output:
        _encode(output, frames, fps, codec, crf)
    return path


def encode_video(
    frames: Iterable[Pixels], *, fps: float = 25.0, codec: str = "libx264", crf: int = 20, container: str = "mp4"
) -> bytes:
    buffer = io.BytesIO()
    with av.open(buffer, "w", format=container) as output:
        _encode(output, frames, fps, codec, crf)
    return buffer.getvalue()


def _encode(output: OutputContainer, frames: Iterable[Pixels], fps: float, codec: str, crf: int) -> None:
    """An encoder ignores the options that it does not know. Most need an even width and height."""
    options = {"crf": str(crf), "preset": "veryfast", "cpu-used": "8", "x265-params": "log-level=none"}
    stream = output.add_stream(codec, rate=Fraction(fps).limit_denominator(1001), options=options)
    assert isinstance(stream, av.VideoStream)
    stream.pix_fmt = "yuv420p"
    stream.thread_count = 1  # The bytes would otherwise depend on the number of cores.
    for index, frame in enumerate(frames):
        if index == 0:
            stream.height, stream.width = frame.shape[:2]
        picture = av.VideoFrame.from_ndarray(frame, format="bgr24")
        picture.pts = index
        output.mux(stream.encode(picture))
    output.mux(stream.encode(None))
