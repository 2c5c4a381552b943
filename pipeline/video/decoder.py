"""Decodes one video track, doing as little as the schedule allows."""

import errno
import math
from bisect import bisect_left, insort
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import av
from av.container import InputContainer
from av.format import Flags

from pipeline.video.frame import FrameParameters
from pipeline.video.limits import Limits
from pipeline.video.schedule import Schedule

_DEFAULT_INTERVAL_S = 1 / 25
_MAX_BROADCAST_GAP_S = 10.0
# A seek lands on a key frame, but the pictures shown just before that one may depend on earlier ones.
_SEEK_MARGIN_S = 1.0
# Decoders pad their buffers, and count the padding against `max_pixels`.
_PADDING_PX = 128
# Below this, deciding whether to skip a picture costs about as much as decoding it.
_MIN_PIXELS_TO_SKIP = 200 * 200
_MAX_IN_FLIGHT = 64
# Handing a smaller picture to another thread costs about as much as decoding it.
_MIN_PIXELS_FOR_THREADS = 640 * 360
# Each holds pictures of its own, and more would only wait for the analysis.
_MAX_THREADS = 4


class Decoder:
    """Yields the sampled pictures of a stretch of a track. Damaged packets are passed over."""

    def __init__(
        self,
        container: InputContainer,
        track: av.VideoStream,
        *,
        parameters: FrameParameters,
        start_s: float,
        end_s: float,
        name: str,
        limits: Limits,
        threads: int,
        fps: float | None = None,
    ) -> None:
        self._container, self._track, self._codec = container, track, track.codec_context
        self._start_s, self._name, self._limits = start_s, name, limits
        limits.check_size(name, self._codec.width, self._codec.height)
        self._codec.options = {"max_pixels": str(min((limits.max_side_px + _PADDING_PX) ** 2, 2**31 - 1))}
        if min(self._codec.width, self._codec.height) > parameters.max_short_side_px:
            # Halving smooths block edges too. Only two-way pictures go unfiltered, since little is built on them.
            self._codec.options["skip_loop_filter"] = "bidir"
        is_large = self._codec.width * self._codec.height >= _MIN_PIXELS_FOR_THREADS
        self._codec.thread_count = min(threads, _MAX_THREADS) if is_large else 1
        self._codec.thread_type = "AUTO"

        family = container.format.name.partition(",")[0]
        self._tick_s = float(track.time_base or 0)
        # These store decoding times only, and the display times that FFmpeg invents for them come out of order.
        self._stamped_by_dts = family in ("avi", "asf")
        self._is_retimed = fps is not None
        self._seekable = family in ("mov", "matroska", "avi") and not fps
        self._may_skip = family in ("mov", "matroska") and not fps and self._skipping_is_safe_and_pays()
        self._in_flight: list[float] = []
        """Sorted stamps of the packets whose pictures have not come out, if pictures may be skipped."""

        rate = self._codec.framerate or track.guessed_rate
        interval_s = float(1 / rate) if rate and 1 <= rate <= 240 else _DEFAULT_INTERVAL_S
        # Broadcast streams are spliced from pieces with unrelated clocks, and their counters wrap around.
        spliced = Flags.ts_discont in Flags(container.format.flags)
        self.schedule = Schedule(
            parameters.rate_hz,
            interval_s=1 / fps if fps else interval_s,
            start_s=start_s,
            end_s=end_s,
            max_gap_s=_MAX_BROADCAST_GAP_S if spliced else math.inf,
        )
        self.decoded_any = False
        self.ended_abruptly = False
        """The last packet was incomplete, or the demuxer gave up."""

    @property
    def pixel_aspect(self) -> Fraction:
        """The container's word counts for more than the bitstream's."""
        return self._track.sample_aspect_ratio or self._codec.sample_aspect_ratio or Fraction(1)

    def __iter__(self) -> Iterator[tuple[float, av.VideoFrame]]:
        schedule = self.schedule
        for stamp_s, picture in self._from_start():
            time_s = schedule.admit(None if self._is_retimed else stamp_s)
            if schedule.finished:
                return
            self._limits.check_not_too_long(self._name, schedule.span_s)
            if picture is not None:
                self.decoded_any = True
                self._limits.check_size(self._name, picture.width, picture.height)
                if time_s is not None:
                    yield time_s, picture

    def _from_start(self) -> Iterator[tuple[float | None, av.VideoFrame | None]]:
        pictures = self._in_display_order()
        if self._seekable and self._start_s > 2 * _SEEK_MARGIN_S:
            # Times count from the first picture, which only decoding can identify.
            origin_s, first = next(pictures, (None, None))
            yield origin_s, first
            if origin_s is not None:
                with suppress(av.FFmpegError, OverflowError):
                    target = int((origin_s + self._start_s - _SEEK_MARGIN_S) / self._tick_s)
                    self._container.seek(target, stream=self._track)
                    self._in_flight.clear()
                    pictures = self._in_display_order()
        yield from pictures

    def _in_display_order(self) -> Iterator[tuple[float | None, av.VideoFrame | None]]:
        """Every picture's stamp, with the picture itself unless it was skipped."""
        in_flight = self._in_flight
        shown_s: float | None = None
        for packet in self._packets():
            if self._may_skip and packet is not None:
                self._plan_skip(packet, shown_s)
            for picture in self._decode(packet):
                stamp = picture.dts if self._stamped_by_dts else picture.pts
                stamp_s = None if stamp is None else stamp * self._tick_s
                while in_flight and stamp_s is not None and in_flight[0] <= stamp_s:
                    skipped_s = in_flight.pop(0)
                    if shown_s is not None and skipped_s < stamp_s:
                        yield skipped_s, None
                shown_s = stamp_s
                yield stamp_s, picture
        if shown_s is not None:
            yield from ((skipped_s, None) for skipped_s in in_flight)

    def _packets(self) -> Iterator["av.Packet[av.VideoStream] | None"]:
        """Ends with None, which drains the decoder."""
        try:
            for packet in self._container.demux(self._track):
                if packet.size:
                    self.ended_abruptly = packet.is_corrupt
                    yield packet
        except IndexError:
            pass  # At the end of the file, PyAV trips over streams that appeared midway.
        except (av.FFmpegError, OSError):
            self.ended_abruptly = True
        yield None

    def _decode(self, packet: "av.Packet[av.VideoStream] | None") -> list[av.VideoFrame]:
        try:
            return self._codec.decode(packet)
        except av.FFmpegError as error:
            # A decoder that hits `max_pixels` keeps the size that it refused, or zeroes it. dav1d has its own error.
            self._limits.check_size(self._name, self._codec.width, self._codec.height)
            if error.errno == errno.ERANGE or (error.errno == errno.EINVAL and not self._codec.width):
                raise self._limits.oversized(self._name) from error
            if packet is not None and packet.pts is not None:
                with suppress(ValueError):
                    self._in_flight.remove(packet.pts * self._tick_s)  # Lost, so not to be counted as skipped.
            return []

    def _skipping_is_safe_and_pays(self) -> bool:
        if self._codec.width * self._codec.height < _MIN_PIXELS_TO_SKIP:
            return False
        if self._codec.name == "hevc":
            # A higher temporal layer may depend on a "non-reference" picture. Byte 21 of hvcC counts the layers.
            header = self._codec.extradata or b""
            return len(header) > 21 and header[0] == 1 and header[21] >> 3 & 7 == 1
        return self._codec.name == "h264"

    def _plan_skip(self, packet: "av.Packet[av.VideoStream]", shown_s: float | None) -> None:
        """Let the decoder drop this picture if it will not be sampled and no other picture is built on it.

        Such a picture is stored after all that are shown before it, so the schedule can foretell its fate.
        """
        in_flight = self._in_flight
        wanted = True
        stamp_s = None if packet.pts is None else packet.pts * self._tick_s
        if stamp_s is None or (shown_s is not None and stamp_s < shown_s) or len(in_flight) > _MAX_IN_FLIGHT:
            self._may_skip = False  # The stamps no longer tell the order of display.
        elif not packet.is_discard:
            earlier = in_flight[: bisect_left(in_flight, stamp_s)]
            wanted = shown_s is None or self.schedule.would_sample(stamp_s, after=earlier)
            insort(in_flight, stamp_s)
        self._codec.skip_frame = "DEFAULT" if wanted else "NONREF"
