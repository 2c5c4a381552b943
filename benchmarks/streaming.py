"""A client of `/stream`, for benchmarks and tests."""

import json
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import cv2
from websockets.sync.client import ClientConnection, connect

from pipeline.arrays import Pixels

Message = dict[str, Any]

FINISH = json.dumps({"type": "finish"})
_PATIENCE_S = 120


def jpeg(picture: Pixels) -> bytes:
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()


def frame_message(time_s: float, image: bytes) -> bytes:
    return struct.pack("!d", time_s) + image


def stream_url(server_url: str, query: str = "") -> str:
    return f"ws{server_url.removeprefix('http')}/stream?{query}"


@contextmanager
def open_stream(server_url: str, query: str = "", **options: Any) -> Iterator[ClientConnection]:
    with connect(stream_url(server_url, query), proxy=None, max_queue=None, **options) as socket:
        yield socket


def receive(socket: ClientConnection) -> Message:
    return dict(json.loads(socket.recv(_PATIENCE_S)))


def send_paced(socket: ClientConnection, frames: Iterable[tuple[float, bytes]], *, ahead_s: float) -> list[Message]:
    """Send as fast as the server answers. Returns what it has said so far."""
    heard, answered_s = [], float("-inf")
    for time_s, image in frames:
        socket.send(frame_message(time_s, image))
        while time_s - answered_s > ahead_s:
            heard.append(message := receive(socket))
            answered_s = message.get("time_s", answered_s)
    return heard


def finish(socket: ClientConnection) -> list[Message]:
    socket.send(FINISH)
    return [json.loads(text) for text in socket]
