import io
from fractions import Fraction

import av
import numpy as np
import pytest

from pipeline.video.frame import FrameParameters


@pytest.fixture(scope="session")
def numbered():
    """Grey pictures whose level is 20 + 4 * (index % 50), with a white mark in the top left corner."""

    def make(count=25, width=64, height=48):
        pictures = np.empty((count, height, width, 3), np.uint8)
        pictures[:] = (20 + 4 * (np.arange(count) % 50))[:, None, None, None]
        pictures[:, : height // 4, : width // 4] = 255
        return pictures

    return make


@pytest.fixture(scope="session")
def encode(tmp_path_factory):
    """Video bytes, with control over what `rendering` keeps simple: stamps, pixel layout and tags."""
    path = tmp_path_factory.mktemp("encoded") / "video"

    def make(pictures, container="mp4", codec="libx264", *, layout="yuv420p", stamps_ms=None, tag=None, mux=None):
        with av.open(str(path), "w", format=container, container_options=mux or {}) as output:
            options = {"crf": "12", "g": "12", "preset": "veryfast", "cpu-used": "8", "x265-params": "log-level=none"}
            if codec == "libx264":
                options["x264-params"] = "b-adapt=0:scenecut=0"
            stream = output.add_stream(codec, rate=25, options=options)
            stream.height, stream.width = pictures[0].shape[:2]
            stream.pix_fmt, stream.thread_count = layout, 1
            if stamps_ms is not None:
                stream.codec_context.time_base = Fraction(1, 1000)
            if tag:
                tag(stream)
            for index, pixels in enumerate(pictures):
                picture = av.VideoFrame.from_ndarray(pixels, format="bgr24")
                picture.pts = index if stamps_ms is None else stamps_ms[index]
                picture.time_base = Fraction(1, 25 if stamps_ms is None else 1000)
                output.mux(stream.encode(picture))
            output.mux(stream.encode(None))
        return path.read_bytes()

    return make


@pytest.fixture(scope="session")
def sound():
    """A second of silence, with a cover picture if asked."""

    def make(container, codec, *, cover=None):
        buffer = io.BytesIO()
        with av.open(buffer, "w", format=container) as output:
            audio = output.add_stream(codec, rate=8000, layout="mono")
            if cover is not None:
                art = output.add_stream("png")
                art.height, art.width, art.pix_fmt = *cover.shape[:2], "rgb24"
                art.disposition = av.stream.Disposition.attached_pic
                output.mux(art.encode(av.VideoFrame.from_ndarray(cover)) + art.encode(None))
            samples = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.int16), layout="mono")
            samples.sample_rate = 8000
            output.mux(audio.encode(samples) + audio.encode(None))
        return buffer.getvalue()

    return make


@pytest.fixture(scope="session")
def read():
    return lambda source, **parameters: list(source.frames(FrameParameters(**parameters)))
