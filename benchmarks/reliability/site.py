"""Where a trial's servers run: a store, a temporary folder, and two cameras whose alerts go to a webhook."""

import json
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from benchmarks.alerts.receivers import Receiver, running_receiver, wait_for
from benchmarks.alerts.site import await_cameras, list_cameras, list_events
from benchmarks.alerts.sources import jumping, mjpeg_cameras
from benchmarks.serving import ACTREC, Server, serving

CAMERA = "hall"
_MODELS = {CAMERA: "everyday", "yard": "basic-actions"}
_FPS = 12.5
_PATIENCE_S = 60


@dataclass(frozen=True)
class Alerts:
    count: int
    faults: list[str]
    """Cameras that went down or fell silent, and alerts that were lost."""


@dataclass
class Site:
    """It outlives the servers on it. Someone jumps in front of each camera every six seconds."""

    folder: Path
    """The servers' temporary folder, which also holds the store."""
    cameras_file: Path
    receiver: Receiver
    _listed: set[str] = field(default_factory=set)

    @property
    def store(self) -> Path:
        return self.folder / "store"

    def temporary_files(self) -> int:
        return sum(path != self.store for path in self.folder.iterdir())

    @contextmanager
    def serve(self, command: Sequence[str | Path] = ACTREC, **settings: Any) -> Iterator[Server]:
        """A server, once it watches the cameras."""
        settings |= {"temp_dir": self.folder, "cameras": self.cameras_file}
        with serving(store=self.store, settings=settings, command=command) as server:
            await_cameras(server)
            yield server

    def await_alert(self, server: Server) -> str:
        """The id of the next alert. It and all that are listed with it must never be lost."""
        before = self._list(server)
        if not (new := wait_for(lambda: self._list(server) - before, _PATIENCE_S)):
            raise RuntimeError(f"No camera raised an alert:\n{server.log.read_text()}")
        return min(new)

    def await_clips(self, server: Server) -> str:
        """Wait until each camera has recorded an alert, and return the id of `CAMERA`'s."""

        def first_clip(camera: str) -> str:
            if not (events := wait_for(lambda: list_events(server, camera=camera, alert="jump"), _PATIENCE_S)):
                raise RuntimeError(f"{camera} raised no alert:\n{server.log.read_text()}")
            server.admin.get(events[-1]["clip"]).raise_for_status()
            return str(events[-1]["id"])

        return {camera: first_clip(camera) for camera in _MODELS}[CAMERA]

    def check_alerts(self, server: Server) -> Alerts:
        """After a trial: every camera alerts again, and each alert so far is both delivered and listed."""
        now_s = time.time()

        def silent() -> set[str]:
            return _MODELS.keys() - {each.event["camera"] for each in list(taken) if each.arrived_s > now_s}

        def delivered() -> set[str]:
            return {each.event["id"] for each in list(taken)}

        taken = self.receiver.taken
        wait_for(lambda: not silent(), _PATIENCE_S)
        self._list(server)
        raised = self._listed | delivered()
        deleted = {line["path"].removeprefix("/events/") for line in read_log(server) if line.get("method") == "DELETE"}
        wait_for(lambda: raised <= delivered() and raised <= self._list(server) | deleted, _PATIENCE_S)
        faults = [f"{name} raised no alert after the trial" for name in silent()]
        faults += [
            f"{n} is {each['state']}" for n, each in list_cameras(server).items() if each["state"] != "connected"
        ]
        faults += [f"{each.event['camera']} was down: {each.event['detail']}" for each in taken if each.event["detail"]]
        faults += [f"{lost} was not delivered" for lost in raised - delivered()]
        faults += [f"{lost} is not listed" for lost in raised - self._list(server) - deleted]
        return Alerts(len(raised), faults)

    def _list(self, server: Server) -> set[str]:
        ids = {each["id"] for each in list_events(server)}
        self._listed |= ids
        return ids


@contextmanager
def open_site() -> Iterator[Site]:
    with (
        tempfile.TemporaryDirectory() as folder,
        tempfile.NamedTemporaryFile("w", suffix=".yaml") as file,
        mjpeg_cameras(list(jumping(fps=_FPS)), _FPS) as (host, _),
        running_receiver() as receiver,
    ):
        cameras = {name: {"source": f"http://{host}/{name}", "model": m, "after_s": 1} for name, m in _MODELS.items()}
        # Any outage counts, however brief.
        rules: dict[str, Any] = {"jump": {"label": "jumping-jack"}, "camera-down": {"for_s": 0}}
        alerts = {name: {**rule, "webhook": f"{receiver.url}/{name}"} for name, rule in rules.items()}
        yaml.safe_dump({"cameras": cameras, "alerts": alerts}, file)
        file.flush()
        yield Site(Path(folder), Path(file.name), receiver)


def read_log(server: Server) -> list[dict[str, Any]]:
    lines = server.log.read_text().splitlines()
    return [json.loads(line) for line in lines if line.startswith("{") and line.endswith("}")]
