"""A server's surroundings: its cameras file, its store, and who receives its alerts."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from benchmarks.alerts.receivers import (
    Broker,
    Message,
    Receiver,
    alerts_among,
    running_broker,
    running_receiver,
    wait_for,
)
from benchmarks.serving import Server, serving


@dataclass(frozen=True)
class Site:
    folder: Path
    broker: Broker
    heard: list[Message]
    receiver: Receiver

    def configure(self, cameras: Mapping[str, Any], alerts: Mapping[str, Any], **others: Any) -> None:
        """Every alert goes to the broker and, unless it has a webhook of its own, to the receiver."""
        alerts = {name: {"webhook": f"{self.receiver.url}/{name}", **rule} for name, rule in alerts.items()}
        content = {"mqtt": {"url": self.broker.url}, "cameras": dict(cameras), "alerts": alerts, **others}
        (self.folder / "cameras.yaml").write_text(yaml.safe_dump(content, sort_keys=False))

    def serving(self, **options: Any) -> AbstractContextManager[Server]:
        options.setdefault("store", self.folder / "store")
        return serving(settings={"cameras": self.folder / "cameras.yaml"}, **options)

    def delivered(self) -> tuple[set[str], set[str]]:
        """The ids that came by webhook, and by MQTT."""
        return {m.event["id"] for m in list(self.receiver.taken)}, {m.event["id"] for m in alerts_among(self.heard)}


@contextmanager
def open_site() -> Iterator[Site]:
    with (
        tempfile.TemporaryDirectory() as folder,
        running_broker(Path(folder)) as broker,
        broker.subscribed() as (_, heard),
        running_receiver() as receiver,
    ):
        yield Site(Path(folder), broker, heard, receiver)


def list_events(server: Server, **filters: str) -> list[dict[str, Any]]:
    events = []
    while True:
        page = server.admin.get("/events", params=filters).raise_for_status().json()
        events += page["events"]
        if not page["next"]:
            return events
        filters["before"] = page["next"]


def list_cameras(server: Server) -> dict[str, dict[str, Any]]:
    return {each["name"]: each for each in server.admin.get("/cameras").raise_for_status().json()}


def await_cameras(server: Server) -> None:
    if not wait_for(lambda: all(each["state"] == "connected" for each in list_cameras(server).values())):
        raise RuntimeError(f"The cameras did not connect:\n{server.log.read_text()}")
