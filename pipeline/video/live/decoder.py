"""Decoding a source that may stall, and whose pictures may carry no times."""

import math
from collections.abc import Iterator
from time import monotonic, sleep

import av
from av.container import InputContainer

from pipeline.video.container import select_video_track
from pipeline.video.decoder import Decoder
from pipeline.video.frame import FrameParameters
from pipeline.video.limits import Limits

# These carry no times, and FFmpeg makes some up at 25 a second.
_UNTIMED_FORMATS = ("mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc")
_DEVICE_POLL_S = 0.005


class LiveDecoder(Decoder):
    """Ends once no new picture has come for `timeout_s`, even if packets still do."""

    def __init__(
        self, container: InputContainer, *, parameters: FrameParameters, name: str, limits: Limits, timeout_s: float
    ) -> None:
        track = select_video_track(container, name)
        super().__init__(
            container, track, parameters=parameters, start_s=0, end_s=math.inf, name=name, limits=limits, threads=1
        )
        self._timeout_s = timeout_s
        self._waiting_since_s = monotonic()

    @property
    def has_stalled(self) -> bool:
        return monotonic() - self._waiting_since_s >= self._timeout_s

    def __iter__(self) -> Iterator[tuple[float, av.VideoFrame]]:
        for sampled in super().__iter__():
            # Pictures that are flushed from the decoder after a stall must not restart the time-out.
            stalled = self.has_stalled
            yield sampled
            if not stalled:
                self._waiting_since_s = monotonic()

    def _packets(self) -> Iterator["av.Packet[av.VideoStream] | None"]:
        while not self.has_stalled:
            try:
                for packet in self._container.demux(self._track):
                    if self.has_stalled:
                        break
                    if packet.size:
                        yield packet
                break
            except BlockingIOError:
                sleep(_DEVICE_POLL_S)  # AVFoundation answers EAGAIN until it has the next frame.
            except (av.FFmpegError, OSError, IndexError):
                break
        yield None

    def _in_display_order(self) -> Iterator[tuple[float | None, av.VideoFrame | None]]:
        if self._container.format.name not in _UNTIMED_FORMATS:
            yield from super()._in_display_order()
            return
        for packet in self._packets():
            arrived_s = monotonic()
            if (
                packet is not None
                and self._codec.name == "mjpeg"
                and not self.schedule.would_sample(arrived_s, after=())
            ):
                yield arrived_s, None
            else:
                yield from ((arrived_s, picture) for picture in self._decode(packet))
