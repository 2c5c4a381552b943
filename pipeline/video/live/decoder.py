"""Decodes a track that has no end, and may stall."""

import math
from collections.abc import Iterator
from time import monotonic

import av
from av.container import InputContainer

from pipeline.video.container import select_video_track
from pipeline.video.decoder import Decoder
from pipeline.video.frame import FrameParameters
from pipeline.video.limits import Limits

# These carry no times, and FFmpeg makes some up at 25 a second.
_UNTIMED_FORMATS = ("mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc")


class LiveDecoder(Decoder):
    """Ends once no new picture has come for `patience_s`, even if packets still do."""

    def __init__(
        self, container: InputContainer, *, parameters: FrameParameters, name: str, limits: Limits, patience_s: float
    ) -> None:
        track = select_video_track(container, name)
        super().__init__(
            container, track, parameters=parameters, start_s=0, end_s=math.inf, name=name, limits=limits, threads=1
        )
        self._patience_s = patience_s
        self._waiting_since_s = monotonic()

    @property
    def has_stalled(self) -> bool:
        return monotonic() - self._waiting_since_s >= self._patience_s

    def __iter__(self) -> Iterator[tuple[float, av.VideoFrame]]:
        for sampled in super().__iter__():
            # What the decoder gives up as it is drained after a stall is not news.
            stalled = self.has_stalled
            yield sampled
            if not stalled:
                self._waiting_since_s = monotonic()

    def _packets(self) -> Iterator["av.Packet[av.VideoStream] | None"]:
        for packet in super()._packets():
            if self.has_stalled:
                yield None
                return
            yield packet

    def _in_display_order(self) -> Iterator[tuple[float | None, av.VideoFrame | None]]:
        if self._container.format.name not in _UNTIMED_FORMATS:
            yield from super()._in_display_order()
            return
        for packet in self._packets():
            arrived_s = monotonic()
            if self._codec.name == "mjpeg" and not self.schedule.would_sample(arrived_s, after=()):
                yield arrived_s, None
            else:
                yield from ((arrived_s, picture) for picture in self._decode(packet))
