"""A Mosquitto broker, a subscriber and a webhook receiver, for benchmarks and tests."""

import base64
import getpass
import hashlib
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from benchmarks.serving import free_port

Value = TypeVar("Value")

PASSWORD = "hunter2/@#"


class Message(NamedTuple):
    place: str
    """Its topic or path."""
    body: bytes
    headers: dict[str, str]
    arrived_s: float

    @property
    def event(self) -> dict[str, Any]:
        return dict(json.loads(self.body))


def find_program(name: str) -> str | None:
    return shutil.which(
        name, path=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path(), "/usr/sbin"])
    )


def wait_for(condition: Callable[[], Value], limit_s: float = 180) -> Value:
    """What the condition last gave, which is false if the time ran out."""
    deadline_s = time.monotonic() + limit_s
    while not (value := condition()) and time.monotonic() < deadline_s:
        time.sleep(0.1)
    return value


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Broker:
    """It needs a password, and keeps its subscribers' sessions while it is stopped."""

    def __init__(self, folder: Path) -> None:
        self.port = free_port()
        self.url = f"mqtt://actrec:{quote(PASSWORD, safe='')}@127.0.0.1:{self.port}"
        self._config = folder / "mosquitto.conf"
        salt = os.urandom(12)
        digest = hashlib.sha512(PASSWORD.encode() + salt).digest()
        (folder / "passwords").write_bytes(b"actrec:$6$%b$%b\n" % (base64.b64encode(salt), base64.b64encode(digest)))
        self._config.write_text(
            f"listener {self.port} 127.0.0.1\nuser {getpass.getuser()}\npassword_file {folder}/passwords\n"
            f"persistence true\npersistence_location {folder}/\nlog_dest none\n"
        )

    def start(self) -> None:
        self._process = subprocess.Popen([find_program("mosquitto") or "mosquitto", "-c", self._config])
        wait_for(lambda: is_listening(self.port))

    def stop(self) -> None:
        self._process.terminate()
        self._process.wait()

    @contextmanager
    def subscribed(self) -> Iterator[tuple[Client, list[Message]]]:
        """A client, and all that it hears."""
        heard: list[Message] = []
        client = Client(CallbackAPIVersion.VERSION2, os.urandom(8).hex(), clean_session=False)
        is_subscribed = threading.Event()
        client.username_pw_set("actrec", PASSWORD)
        client.reconnect_delay_set(1, 1)
        client.on_connect = lambda client, *_: client.subscribe("#", qos=1) and None
        client.on_subscribe = lambda *_: is_subscribed.set()
        client.on_message = lambda _, __, each: heard.append(Message(each.topic, bytes(each.payload), {}, time.time()))
        client.connect("127.0.0.1", self.port)
        client.loop_start()
        try:
            is_subscribed.wait(60)
            yield client, heard
        finally:
            client.disconnect()
            client.loop_stop()


@contextmanager
def running_broker(folder: Path) -> Iterator[Broker]:
    broker = Broker(folder)
    broker.start()
    try:
        yield broker
    finally:
        broker.stop()


def alerts_among(heard: list[Message]) -> list[Message]:
    return [each for each in list(heard) if each.place.split("/")[2:-1] == ["alerts"]]


class QuietHandler(BaseHTTPRequestHandler):
    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_: Any) -> None:
        pass


class Receiver:
    """Takes webhooks. The path `/hangs` never answers, and `/refuses` answers 500."""

    def __init__(self) -> None:
        self._port = free_port()
        self.url = f"http://127.0.0.1:{self._port}"
        self.taken: list[Message] = []

    def start(self) -> None:
        taken, stopping = self.taken, threading.Event()

        class Handler(QuietHandler):
            def do_POST(self) -> None:
                body = self.rfile.read(length := int(self.headers["Content-Length"]))
                if self.path == "/hangs":
                    stopping.wait()
                elif self.path == "/refuses" or len(body) < length:
                    self.send_error(500)
                else:
                    taken.append(Message(self.path, body, dict(self.headers), time.time()))
                    self.send_response(204)
                    self.end_headers()

        self._stopping, self._server = stopping, ThreadingHTTPServer(("127.0.0.1", self._port), Handler)
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()
        self._server.shutdown()
        self._server.server_close()


@contextmanager
def running_receiver() -> Iterator[Receiver]:
    receiver = Receiver()
    receiver.start()
    try:
        yield receiver
    finally:
        receiver.stop()
