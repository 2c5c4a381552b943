"""One connection to a source: its frames, each when it is due."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from time import monotonic, sleep
from typing import NamedTuple

import av
from av.container import InputContainer

from pipeline.errors import InputError
from pipeline.video.clip import Clip
from pipeline.video.frame import Frame, FrameParameters
from pipeline.video.limits import Limits
from pipeline.video.live.address import Address
from pipeline.video.live.clock import SourceClock
from pipeline.video.live.decoder import LiveDecoder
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


class SourceLostError(InputError):
    """Connecting again may help."""

    code = "source_lost"


class Shown(NamedTuple):
    frame: Frame
    origin_s: float
    """The frames' time zero on the monotonic clock."""


@dataclass(frozen=True, slots=True)
class Playback:
    parameters: FrameParameters
    limits: Limits
    patience_s: float
    """How long a source may take to answer or to send a picture, and how late its pictures may be."""

    def frames(self, address: Address) -> Iterator[Shown]:
        """Ends only at the end of a recording. No error quotes the address's target."""
        if address.kind == "file":
            clip = Clip(Path(address.target), name=address.name, limits=self.limits)
            yield from _at_own_pace(clip.frames(self.parameters))
            return
        with self._open(address) as container:
            try:
                yield from self._received(container, address)
            except (av.FFmpegError, OSError) as error:
                raise _lost(error, address) from None

    def _open(self, address: Address) -> InputContainer:
        target, demuxer, options = address.target, None, _NETWORK_OPTIONS
        if address.kind == "camera" and sys.platform == "darwin":
            demuxer, options = "avfoundation", {"framerate": "30"}
        elif address.kind == "camera":
            target, demuxer, options = f"/dev/video{target}" if target.isdigit() else target, "v4l2", {}
        patience_s, started_s = self.patience_s, monotonic()
        try:
            return av.open(
                target, "r", format=demuxer, container_options=options, metadata_errors="ignore", timeout=patience_s
            )
        except (av.FFmpegError, OSError) as error:
            # Judged by the clock, since RTSP reports a time-out as invalid data.
            if monotonic() - started_s >= patience_s:
                raise SourceLostError(f"No answer in {patience_s:g} s.") from None
            raise _lost(error, address) from None

    def _received(self, container: InputContainer, address: Address) -> Iterator[Shown]:
        name = address.name
        decoder = LiveDecoder(
            container, parameters=self.parameters, name=name, limits=self.limits, patience_s=self.patience_s
        )
        frames = PictureConverter(self.parameters, name=name, limits=self.limits).frames(decoder)
        is_recording = address.target.startswith("http") and _has_an_end(container)
        yield from _at_own_pace(frames) if is_recording else self._as_they_come(frames)
        if decoder.has_stalled:
            raise SourceLostError(f"It froze: no picture for {self.patience_s:g} s.")
        if not is_recording:
            raise SourceLostError("The stream broke off.")

    def _as_they_come(self, frames: Iterator[Frame]) -> Iterator[Shown]:
        clock = SourceClock()
        for frame in frames:
            # Compressed video cannot be skipped through, so only a new connection gets back to the present.
            if clock.lag_s(frame.time_s, arrived_s=monotonic()) > 2 * self.patience_s:
                raise SourceLostError(
                    f"Its pictures are over {2 * self.patience_s:g} s late. Use a smaller stream of this camera."
                )
            yield Shown(frame, clock.origin_s)


def _lost(error: av.FFmpegError | OSError, address: Address) -> SourceLostError:
    match error:
        case av.HTTPUnauthorizedError() | av.HTTPForbiddenError():
            return SourceLostError("Access was refused. Check the user name and the password.")
        case av.InvalidDataError():
            return SourceLostError("What it sends is not video. Check the stream's address.")
        case FileNotFoundError() if address.kind == "camera":
            return SourceLostError("There is no such webcam. Check that it is plugged in.")
    # The whole error would name the URL. FFmpeg's log does too, but PyAV discards that.
    return SourceLostError(f"Cannot read it: {error.strerror}.")


def _has_an_end(container: InputContainer) -> bool:
    # The length of an MPEG-TS file is known only if its server lets FFmpeg seek.
    return bool(container.duration) or (container.format.name == "mpegts" and (container.size or 0) > 0)


def _at_own_pace(frames: Iterator[Frame]) -> Iterator[Shown]:
    origin_s = None
    for frame in frames:
        if origin_s is None:
            origin_s = monotonic() - frame.time_s
        sleep(max(origin_s + frame.time_s - monotonic(), 0))
        yield Shown(frame, origin_s)
