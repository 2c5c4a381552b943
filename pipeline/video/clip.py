"""A video file as a source of frames."""

import math
from collections.abc import Iterator
from pathlib import Path

import av

from pipeline.errors import ClipTooShortError, InputError, UnreadableVideoError
from pipeline.results import VideoInfo
from pipeline.video.cadence import Cadence
from pipeline.video.container import open_bytes, open_container, select_video_track
from pipeline.video.decoder import Decoder
from pipeline.video.frame import Frame, FrameParameters
from pipeline.video.limits import DEFAULT_LIMITS, Limits, check_fps
from pipeline.video.pictures import PictureConverter
from pipeline.video.truncation import is_cut_short


class Clip:
    """A video file, or the pictures of it from `start_s` up to but excluding `end_s`.

    `name` stands for the file in error messages. With `fps`, pictures follow at that rate, whatever the file says.
    Large pictures are decoded on up to `threads` threads.
    """

    def __init__(
        self,
        data: Path | bytes,
        *,
        name: str | None = None,
        fps: float | None = None,
        start_s: float | None = None,
        end_s: float | None = None,
        limits: Limits = DEFAULT_LIMITS,
        threads: int = 1,
    ) -> None:
        self.name = name or (data.name if isinstance(data, Path) else "The video")
        self._data = data
        self._fps = fps
        self._start_s = start_s or 0.0
        self._end_s = math.inf if end_s is None else end_s
        self._limits = limits
        self._threads = threads
        self._info: VideoInfo | None = None

    @property
    def info(self) -> VideoInfo:
        if self._info is None:
            raise RuntimeError("A clip's size and duration are known only once its frames have been read.")
        return self._info

    def frames(self, parameters: FrameParameters) -> Iterator[Frame]:
        name, limits = self.name, self._limits
        if not 0 <= self._start_s < self._end_s:
            raise InputError(f"{name}: start_s must be at least 0, and less than end_s.")
        with open_bytes(self._data, name) as file, open_container(file, name) as container:
            decoder = Decoder(
                container,
                select_video_track(container, name),
                parameters=parameters,
                start_s=self._start_s,
                end_s=self._end_s,
                name=name,
                limits=limits,
                threads=self._threads,
                fps=check_fps(self._fps),
            )
            converter = PictureConverter(parameters, name=name, limits=limits)
            cadence = Cadence(decoder.schedule.sampler)
            try:
                yield from cadence.distinct(converter.frames(decoder))
            except av.FFmpegError as error:
                raise UnreadableVideoError(f"{name} has pixels that cannot be read. Convert it to H.264.") from error
            schedule = decoder.schedule
            truncated = not schedule.finished and (decoder.ended_abruptly or is_cut_short(file))

        subject = self._describe(truncated=truncated)
        if not decoder.decoded_any:
            raise UnreadableVideoError(f"{subject} has no picture that can be decoded. Check that it plays.")
        if converter.canvas is None:
            raise ClipTooShortError(f"{subject} holds no pictures. Check start_s and end_s against its length.")
        limits.check_long_enough(subject, picture_count=schedule.picture_count, duration_s=schedule.duration_s)
        width, height = converter.canvas.displayed
        self._info = VideoInfo(
            width=width,
            height=height,
            duration_s=round(schedule.duration_s, 6),
            truncated=truncated,
            low_frame_rate=cadence.is_slow,
        )

    def _describe(self, *, truncated: bool) -> str:
        start = f" from {self._start_s:g} s" if self._start_s else ""
        end = f" up to {self._end_s:g} s" if self._end_s < math.inf else ""
        return f"{self.name}{start}{end}{' (cut short)' if truncated else ''}"
