"""One connection to a source: its frames, each when it is due."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from time import monotonic, sleep
from typing import NamedTuple

from av.container import InputContainer

from pipeline.video.cadence import Cadence
from pipeline.video.clip import Clip
from pipeline.video.frame import Frame, FrameParameters
from pipeline.video.limits import Limits
from pipeline.video.live.address import Address
from pipeline.video.live.connection import SourceLostError, connect
from pipeline.video.live.decoder import LiveDecoder
from pipeline.video.live.snapshots import poll_snapshots
from pipeline.video.pictures import PictureConverter

_PICTURE_FORMATS = ("image2", "jpeg_pipe", "png_pipe", "mjpeg")
# Seconds per second: ten times the drift of a poor quartz clock.
_MAX_DRIFT = 1e-3


class LiveFrame(NamedTuple):
    frame: Frame
    origin_s: float
    """The frames' time zero on the monotonic clock."""


class SourceClock:
    """Estimates a source's time zero on our clock, from the picture that arrived with the least delay.

    The estimate may also drift later. Otherwise, a source whose clock runs slow would seem to lag more each day.
    """

    def __init__(self) -> None:
        self.origin_s = math.inf
        self._last_s = 0.0

    def lag_s(self, time_s: float, *, arrived_s: float) -> float:
        """Note a picture's arrival, and return how late it is."""
        self.origin_s = min(arrived_s - time_s, self.origin_s + _MAX_DRIFT * (time_s - self._last_s))
        self._last_s = time_s
        return arrived_s - time_s - self.origin_s


@dataclass(frozen=True, slots=True)
class Playback:
    parameters: FrameParameters
    limits: Limits
    timeout_s: float
    """How long a source may take to answer or to send a picture, and how late its pictures may be."""

    def frames(self, address: Address) -> Iterator[LiveFrame]:
        """Ends only at the end of a recording. No error quotes the address's target."""
        if address.kind == "file":
            clip = Clip(Path(address.target), name=address.name, limits=self.limits)
            yield from _in_real_time(clip.frames(self.parameters))
            return
        with connect(address, self.timeout_s) as container:
            yield from self._received(container, address)

    def _received(self, container: InputContainer, address: Address) -> Iterator[LiveFrame]:
        name = address.name
        decoder = LiveDecoder(
            container, parameters=self.parameters, name=name, limits=self.limits, timeout_s=self.timeout_s
        )
        converter = PictureConverter(self.parameters, name=name, limits=self.limits)
        frames = Cadence(decoder.schedule.sampler).distinct(converter.frames(decoder))
        if address.target.startswith("http") and container.format.name in _PICTURE_FORMATS:
            frames = chain(frames, self._snapshots(address, decoder, converter))
        is_recording = address.target.startswith("http") and _has_an_end(container)
        yield from _in_real_time(frames) if is_recording else self._without_lag(frames)
        if decoder.has_stalled:
            raise SourceLostError(f"It froze: no picture for {self.timeout_s:g} s.")
        if not is_recording:
            raise SourceLostError("The stream broke off.")

    def _snapshots(self, address: Address, decoder: LiveDecoder, converter: PictureConverter) -> Iterator[Frame]:
        """What follows an answer that ended after one picture."""
        if decoder.schedule.picture_count == 1 and converter.canvas and not decoder.has_stalled:
            yield from poll_snapshots(
                address, converter.canvas, parameters=self.parameters, limits=self.limits, timeout_s=self.timeout_s
            )
            raise SourceLostError(f"It has sent no whole picture for {self.timeout_s:g} s.")

    def _without_lag(self, frames: Iterator[Frame]) -> Iterator[LiveFrame]:
        clock = SourceClock()
        for frame in frames:
            # Compressed video cannot be skipped through, so only a new connection gets back to the present.
            if clock.lag_s(frame.time_s, arrived_s=monotonic()) > 2 * self.timeout_s:
                raise SourceLostError(
                    f"Its pictures are over {2 * self.timeout_s:g} s late. Use a smaller stream of this camera."
                )
            yield LiveFrame(frame, clock.origin_s)


def _has_an_end(container: InputContainer) -> bool:
    if container.format.name in _PICTURE_FORMATS:
        return False
    # The length of an MPEG-TS file is known only if its server lets FFmpeg seek.
    return bool(container.duration) or (container.format.name == "mpegts" and (container.size or 0) > 0)


def _in_real_time(frames: Iterator[Frame]) -> Iterator[LiveFrame]:
    origin_s = None
    for frame in frames:
        if origin_s is None:
            origin_s = monotonic() - frame.time_s
        sleep(max(origin_s + frame.time_s - monotonic(), 0))
        yield LiveFrame(frame, origin_s)
