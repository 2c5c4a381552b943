"""One connection to a source: its frames, each when it is due."""

import errno
import math
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from time import monotonic, sleep
from typing import NamedTuple

import av
import httpx
from av.container import InputContainer

from pipeline.errors import InputError
from pipeline.video.cadence import Cadence
from pipeline.video.clip import Clip
from pipeline.video.container import select_video_track
from pipeline.video.decoder import Decoder
from pipeline.video.frame import Frame, FrameParameters
from pipeline.video.limits import Limits
from pipeline.video.live.address import Address
from pipeline.video.live.snapshots import poll_snapshots
from pipeline.video.live.tls import HttpClient
from pipeline.video.pictures import PictureConverter

_NETWORK_OPTIONS = {
    # Without `file`, so that a playlist cannot point at one.
    "protocol_whitelist": "http,https,httpproxy,tcp,tls,udp,rtp,srtp,crypto",
    # Packets lost over UDP smear the picture, which looks like motion.
    "rtsp_flags": "prefer_tcp",
    "allowed_media_types": "video",
    # In microseconds. By default FFmpeg studies five seconds before it gives the first picture.
    "analyzeduration": "500000",
}
_ALL_BUT_HLS = ",".join(av.formats_available - {"hls"})
# These carry no times, and FFmpeg makes some up at 25 a second.
_UNTIMED_FORMATS = ("mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc")
_PICTURE_FORMATS = ("image2", "jpeg_pipe", "png_pipe", "mjpeg")
# Seconds per second: ten times the drift of a poor quartz clock.
_MAX_DRIFT = 1e-3
_DEVICE_POLL_S = 0.005
_READ_ERRORS = (av.FFmpegError, OSError, httpx.HTTPError)


class SourceLostError(InputError):
    """Connecting again may help."""

    code = "source_lost"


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
        with ExitStack() as stack:
            started_s = monotonic()
            try:
                container = stack.enter_context(self._open(address, stack))
            except _READ_ERRORS as error:
                # Judged by the clock, since RTSP reports a time-out as invalid data.
                if monotonic() - started_s >= self.timeout_s:
                    raise SourceLostError(f"No answer in {self.timeout_s:g} s.") from None
                raise _lost(error, address) from None
            try:
                yield from self._received(container, address)
            except _READ_ERRORS as error:
                raise _lost(error, address) from None

    def _open(self, address: Address, stack: ExitStack) -> InputContainer:
        connect = partial(av.open, mode="r", metadata_errors="ignore", timeout=self.timeout_s)
        target, options = address.target, _NETWORK_OPTIONS | address.trust.ffmpeg_options()
        if address.kind == "camera" and sys.platform == "darwin":
            return connect(target, format="avfoundation", container_options={"framerate": "30"})
        if address.kind == "camera":
            return connect(f"/dev/video{target}" if target.isdigit() else target, format="v4l2")
        if not target.startswith("https"):
            return connect(target, container_options=options)
        try:
            return connect(target, container_options=options | {"format_whitelist": _ALL_BUT_HLS})
        except av.ArgumentError:  # The format is not on that list.
            client = stack.enter_context(HttpClient(address.trust, self.timeout_s))
            options |= {"http_persistent": "0", "http_multiple": "0"}
            playlist, _ = client.fetch(target, {})
            return connect(playlist, format="hls", container_options=options, io_open=client.open_for_ffmpeg)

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


def _lost(error: av.FFmpegError | OSError | httpx.HTTPError, address: Address) -> SourceLostError:
    match error:
        case av.HTTPUnauthorizedError() | av.HTTPForbiddenError():
            return SourceLostError("Access was refused. Check the user name and the password.")
        case av.InvalidDataError():
            return SourceLostError("What it sends is not video. Check the stream's address.")
        case FileNotFoundError() if address.kind == "camera":
            return SourceLostError("There is no such webcam. Check that it is plugged in.")
        case httpx.HTTPStatusError():
            return SourceLostError(f"It answered {error.response.status_code} for a playlist, a segment or a snapshot.")
        case httpx.HTTPError():
            return SourceLostError(f"Cannot read a playlist, a segment or a snapshot: {error}.")
        # FFmpeg reports a failed look-up and a failed handshake alike.
        case OSError(errno=errno.EIO) if address.target.startswith(("https", "rtsps")):
            return SourceLostError(
                "Its name was not found, or its certificate is not trusted. For a self-signed one, end the URL with "
                "#ca_file=CERTIFICATE.pem, and with &verifyhost=NAME if the certificate has another name."
            )
    # The whole error would name the URL. FFmpeg's log does too, but PyAV discards that.
    return SourceLostError(f"Cannot read it: {error.strerror}.")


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
