"""The last seconds of a live source, from which snapshots and clips are made."""

import io
import zlib
from collections import OrderedDict, deque
from collections.abc import Sequence
from typing import NamedTuple

import av
import cv2
import numpy as np

from pipeline.arrays import Array, Pixels
from pipeline.drawing.skeleton import draw_skeleton
from pipeline.results import LiveActor
from pipeline.timeline.exports.overlay import ACTOR_COLOURS
from pipeline.video.encoder import Encoder
from pipeline.video.frame import Frame

_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 85)
_BLANK_GREY = 48
_THUMBNAIL_ROWS = 45
_CHANGE_LEVELS = 24
"""A pixel that changes by more grey levels shows movement, not noise or compression."""
_STILL_INTERVAL_S = 1.0
_KNOWN_PICTURES = 512


class RecordedFrame(NamedTuple):
    """One moment of a recording. Without a JPEG, it shows skeletons on a blank ground."""

    time_s: float
    jpeg: bytes | None
    shape: tuple[int, ...]
    displayed_per_px: float
    actors: Sequence[LiveActor]

    @property
    def displayed_size(self) -> tuple[int, int]:
        """The width and height that the actors' boxes are measured in."""
        return round(self.shape[1] * self.displayed_per_px), round(self.shape[0] * self.displayed_per_px)

    def picture(self, *, marked: bool) -> Pixels:
        """BGR."""
        picture: Array | None = (
            cv2.imdecode(np.frombuffer(self.jpeg, np.uint8), cv2.IMREAD_COLOR) if self.jpeg else None
        )
        if picture is None:
            picture, marked = np.full((*self.shape, 3), _BLANK_GREY, np.uint8), True
        if marked:
            for actor in self.actors:
                self._mark(picture, actor)
        return picture

    def snapshot(self, *, marked: bool) -> bytes:
        """A JPEG. `marked` draws the actors on it."""
        return self.jpeg if self.jpeg and not marked else _compress(self.picture(marked=marked))

    def _mark(self, picture: Pixels, actor: LiveActor) -> None:
        box, scale, colour = actor.box, 1 / self.displayed_per_px, ACTOR_COLOURS[(actor.actor - 1) % len(ACTOR_COLOURS)]
        cv2.rectangle(picture, [round(side * scale) for side in (box.x, box.y, box.width, box.height)], colour[::-1], 2)
        draw_skeleton(picture, box.keypoints or {}, colour, scale=scale)


class Recorder:
    """It keeps JPEGs, in a twentieth of the memory, and compresses a still and empty scene only once a second."""

    def __init__(self, length_s: float, *, with_pictures: bool) -> None:
        self.length_s, self.with_pictures = length_s, with_pictures
        self.frames: deque[RecordedFrame] = deque()
        self.changed_s = 0.0
        """When the source last showed something new. One that has frozen may go on sending pictures."""
        self._known: OrderedDict[int, None] = OrderedDict()
        self._reference: Array = np.empty(0)
        self._reference_s = 0.0
        self._jpeg: bytes | None = None

    def push(self, time_s: float, frame: Frame, actors: Sequence[LiveActor]) -> RecordedFrame:
        stride = max(len(frame.grey) // _THUMBNAIL_ROWS, 1)
        thumbnail = np.ascontiguousarray(frame.grey[::stride, ::stride])
        has_moved = (
            thumbnail.shape != self._reference.shape
            or cv2.norm(thumbnail, self._reference, cv2.NORM_INF) > _CHANGE_LEVELS
        )
        if self._is_new(thumbnail) or has_moved:
            self.changed_s = time_s
        if actors or has_moved or time_s >= self._reference_s + _STILL_INTERVAL_S:
            self._reference, self._reference_s = thumbnail, time_s
            self._jpeg = _compress(frame.colour) if self.with_pictures and frame.colour is not None else None
        self.frames.append(
            recorded := RecordedFrame(time_s, self._jpeg, frame.grey.shape, frame.displayed_per_px, actors)
        )
        while self.frames[0].time_s < time_s - self.length_s:
            self.frames.popleft()
        return recorded

    def _is_new(self, thumbnail: Array) -> bool:
        """An encoder that is fed one picture cycles through a few versions of it. A sensor's noise never repeats."""
        checksum = zlib.crc32(thumbnail.data)
        is_new = checksum not in self._known
        self._known[checksum] = None
        self._known.move_to_end(checksum)
        if len(self._known) > _KNOWN_PICTURES:
            self._known.popitem(last=False)
        return is_new


def encode_clip(frames: Sequence[RecordedFrame]) -> bytes:
    """An MP4 that browsers play. Nothing is drawn on its pictures, so that a model can learn from it."""
    rows, columns = frames[0].shape
    with av.open(file := io.BytesIO(), "w", format="mp4") as output:
        encoder = Encoder(output)
        output.streams.video[0].codec_context.thread_count = 1  # The other cores have cameras of their own.
        for frame in frames:
            picture: Array = frame.picture(marked=False)
            if frame.shape != frames[0].shape:
                picture = cv2.resize(picture, (columns, rows), interpolation=cv2.INTER_AREA)
            encoder.write(picture, frame.time_s - frames[0].time_s)
        encoder.finish(frames[-1].time_s - frames[0].time_s + 0.1)
    return file.getvalue()


def _compress(picture: Pixels) -> bytes:
    return cv2.imencode(".jpg", picture, _JPEG)[1].tobytes()
