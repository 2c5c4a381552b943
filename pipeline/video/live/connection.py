"""Opening a webcam or a URL, and saying why that fails without quoting its password."""

import errno
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from time import monotonic

import av
import httpx
from av.container import InputContainer

from pipeline.errors import InputError
from pipeline.video.live.address import Address
from pipeline.video.live.tls import HttpClient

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
_READ_ERRORS = (av.FFmpegError, OSError, httpx.HTTPError)


class SourceLostError(InputError):
    """Connecting again may help."""

    code = "source_lost"


@contextmanager
def connect(address: Address, timeout_s: float) -> Iterator[InputContainer]:
    """A failure to open it, or to read it within the block, becomes a `SourceLostError`."""
    with ExitStack() as stack:
        started_s = monotonic()
        try:
            container = stack.enter_context(_open(address, timeout_s, stack))
        except _READ_ERRORS as error:
            # Judged by the clock, since RTSP reports a time-out as invalid data.
            if monotonic() - started_s >= timeout_s:
                raise SourceLostError(f"No answer in {timeout_s:g} s.") from None
            raise _lost(error, address) from None
        try:
            yield container
        except _READ_ERRORS as error:
            raise _lost(error, address) from None


def _open(address: Address, timeout_s: float, stack: ExitStack) -> InputContainer:
    open_input = partial(av.open, mode="r", metadata_errors="ignore", timeout=timeout_s)
    target, options = address.target, _NETWORK_OPTIONS | address.trust.ffmpeg_options()
    if address.kind == "camera" and sys.platform == "darwin":
        return open_input(target, format="avfoundation", container_options={"framerate": "30"})
    if address.kind == "camera":
        return open_input(f"/dev/video{target}" if target.isdigit() else target, format="v4l2")
    if not target.startswith("https"):
        return open_input(target, container_options=options)
    try:
        return open_input(target, container_options=options | {"format_whitelist": _ALL_BUT_HLS})
    except av.ArgumentError:  # The format is not on that list.
        client = stack.enter_context(HttpClient(address.trust, timeout_s))
        options |= {"http_persistent": "0", "http_multiple": "0"}
        playlist, _ = client.fetch(target, {})
        return open_input(playlist, format="hls", container_options=options, io_open=client.open_for_ffmpeg)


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
