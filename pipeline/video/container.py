"""Opens untrusted video, so that FFmpeg reads those bytes and nothing else."""

import io
from pathlib import Path
from typing import BinaryIO

import av
from av.container import InputContainer
from av.stream import Discard, Disposition

from pipeline.errors import EmptyInputError, NoVideoTrackError, UnreadableVideoError
from pipeline.video.files import VIDEO_FORMATS
from pipeline.video.truncation import is_cut_short

# Opened only so that the error can say what the file is.
_STILL_FORMATS = "jpeg_pipe,png_pipe,webp_pipe,bmp_pipe,tiff_pipe"
_AUDIO_FORMATS = "mp3,wav,flac,aac,ac3,aiff,amr,caf"

_OPTIONS = {
    # Leaves out playlists, concat lists, SDP, file patterns, and the demuxers that draw text as video.
    "format_whitelist": f"{','.join(VIDEO_FORMATS)},{_STILL_FORMATS},{_AUDIO_FORMATS}",
    # The bytes come through a Python file, so no protocol is needed: a reference to a file or URL cannot be followed.
    "protocol_whitelist": "none",
    # Binds only the decoders that probing would start. They would decode the first pictures twice, with no size limit.
    "codec_whitelist": "none",
}
_READ_BYTES = 1 << 17


def open_bytes(data: Path | bytes, name: str) -> BinaryIO:
    if isinstance(data, bytes):
        return io.BytesIO(data)
    try:
        file = io.FileIO(data)
    except OSError as error:
        raise UnreadableVideoError(f"{name} cannot be read: {error.strerror}.") from error
    file.name = "video"  # FFmpeg would take hints from the name, and only the content should count.
    return file


def open_container(file: BinaryIO, name: str) -> InputContainer:
    if not file.read(1):
        raise EmptyInputError(f"{name} is empty. Send a video file.")
    file.seek(0)
    try:
        return av.open(file, "r", container_options=_OPTIONS, metadata_errors="ignore", buffer_size=_READ_BYTES)
    except (av.FFmpegError, OSError) as error:
        if is_cut_short(file):
            raise UnreadableVideoError(
                f"{name} is cut short, and its index is missing. Send the whole file."
            ) from error
        raise UnreadableVideoError(
            f"{name} is not a video that can be read. Send MP4, MOV, WebM, MKV, AVI, MPEG-TS or GIF."
        ) from error


def select_video_track(container: InputContainer, name: str) -> av.VideoStream:
    """The default video track, or else the first. The demuxer is told to skip all others."""
    tracks = [track for track in container.streams.video if not track.disposition & Disposition.attached_pic]
    if not tracks:
        if container.streams.audio:
            raise NoVideoTrackError(f"{name} has audio but no video track. Send a video file.")
        raise UnreadableVideoError(f"{name} holds no video that can be read. Check that it plays.")
    decodable = [track for track in tracks if track.codec_context is not None]
    if not decodable:
        raise UnreadableVideoError(f"{name} uses a video codec that is not supported. Convert it to H.264.")
    chosen = max(decodable, key=lambda track: bool(track.disposition & Disposition.default))
    for stream in container.streams:
        if stream is not chosen:
            stream.discard = Discard.all
    return chosen


def stated_fps(path: Path) -> float | None:
    """The rate in a file's header."""
    with open_bytes(path, path.name) as file, open_container(file, path.name) as container:
        track = select_video_track(container, path.name)
        return float(track.guessed_rate or 0) or None
