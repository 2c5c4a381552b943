"""Many requests, good and bad, and what they leave behind."""

import random
import socket
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from statistics import median_low

import cv2
import httpx
import psutil

from benchmarks.alerts.receivers import wait_for
from benchmarks.reliability.material import MODEL, Material, import_both
from benchmarks.reliability.site import CAMERA, Alerts, Site, open_site
from benchmarks.serving import Server
from rendering import render_clip

ABANDONED = 0
_CLIENTS = 4
_WARM_UP_SHARE = 0.2


@dataclass(frozen=True)
class Usage:
    """Of the server with its workers."""

    memory_mib: float
    handles: int
    temporary_files: int


@dataclass(frozen=True)
class Mixed:
    statuses: Counter[int]
    warm: Usage
    final: Usage
    alerts: Alerts


def send_mixed(material: Material, count: int) -> Mixed:
    with open_site() as site, site.serve(max_upload_bytes="3MiB") as server, ThreadPoolExecutor(_CLIENTS) as clients:
        _warm_both_workers(server, material)
        import_both(server, material)
        kinds = _kinds(server, material, site.await_clips(server))
        plan = random.Random(0).choices(list(kinds), list(kinds.values()), k=count)
        plan[: len(kinds)] = kinds
        first = max(round(count * _WARM_UP_SHARE), len(kinds))
        statuses = Counter(clients.map(_status, plan[:first]))
        warm = _usage(server, site)
        statuses.update(clients.map(_status, plan[first:]))
        return Mixed(statuses, warm, _usage(server, site), site.check_alerts(server))


def _warm_both_workers(server: Server, material: Material) -> None:
    """Any slow request starts a second worker, and each loads `everyday` once. Later, that would pass for a leak."""
    ask = partial(server.client.post, "/recognize?model=everyday", content=material.clip)
    # The other child has the cameras.
    (first,) = (each for each in psutil.Process(server.process.pid).children() if not each.net_connections("tcp"))
    with ThreadPoolExecutor() as client:
        first.suspend()
        try:
            held_up = client.submit(ask)
            wait_for(lambda: "actrec_workers_alive 2" in server.client.get("/metrics").text)
            ask().raise_for_status()
        finally:
            first.resume()
        held_up.result().raise_for_status()


def _status(send: Callable[[], httpx.Response | None]) -> int:
    response = send()
    return ABANDONED if response is None else response.status_code


def _kinds(server: Server, material: Material, event_id: str) -> dict[Callable[[], httpx.Response | None], int]:
    """Each kind of request, with its weight."""
    client, admin, clip = server.client, server.admin, material.clip
    frames = [("frames", cv2.imencode(".jpg", frame)[1].tobytes()) for frame in render_clip("walk", duration_s=0.8)]
    spilled = clip + bytes(2**21)  # Too large to be held in memory.

    def add_and_delete() -> httpx.Response:
        added = admin.post(f"/models/{MODEL}/examples?label=walk", content=clip)
        return admin.delete(f"/models/{MODEL}/examples/{added.json()['id']}") if added.is_success else added

    def correct_and_delete() -> httpx.Response:
        added = admin.post(f"/events/{event_id}/example", json={"label": "_background", "model": "corrected"})
        return admin.delete(f"/models/corrected/examples/{added.json()['id']}") if added.is_success else added

    def leave_event_stream() -> None:
        with admin.stream("GET", "/events/stream") as response:
            next(response.iter_lines())

    def abandon(body: bytes, length: int) -> None:
        with socket.create_connection(("127.0.0.1", httpx.URL(server.url).port)) as connection:
            connection.sendall(b"POST /recognize HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n%b" % (length, body))

    return {
        lambda: client.post("/recognize", content=clip): 20,
        lambda: client.post(f"/recognize?model={MODEL}:2", files={"file": clip}): 10,
        lambda: client.post("/recognize", files=frames, data={"fps": "25"}): 4,
        lambda: client.post("/recognize", content=spilled): 2,
        lambda: client.post("/timeline", content=clip): 4,
        lambda: client.post("/explain", content=clip): 1,
        lambda: client.post("/recognize?model=everyday", content=clip): 2,
        lambda: client.post("/timeline?model=everyday&keypoints=true", content=clip): 1,
        lambda: admin.get("/cameras"): 2,
        lambda: admin.get(f"/cameras/{CAMERA}/snapshot?people=true"): 1,
        lambda: admin.get("/events"): 2,
        lambda: admin.get(f"/events/{event_id}/snapshot"): 1,
        lambda: admin.get(f"/events/{event_id}/clip"): 1,
        correct_and_delete: 1,
        lambda: client.get("/models"): 2,
        lambda: client.get("/metrics"): 2,
        lambda: admin.get(f"/models/{MODEL}/versions/1/export"): 1,
        lambda: admin.put(f"/models/{MODEL}/aliases/default", json={"version": 2}): 2,
        add_and_delete: 2,
        lambda: client.post("/recognize", content=clip[:600]): 8,
        lambda: client.post("/recognize", content=b"no video"): 6,
        lambda: client.post("/recognize", content=frames[0][1]): 4,
        lambda: client.post("/recognize", content=b"--a\r\nb", headers={"Content-Type": "multipart/form-data"}): 4,
        lambda: client.post("/recognize", content=(bytes(2**20) for _ in range(4))): 2,
        lambda: client.post("/recognize?model=absent", content=clip): 4,
        lambda: client.post("/timeline?threshold=2", content=clip): 4,
        lambda: client.post(f"/models/{MODEL}/examples", content=clip): 4,
        lambda: admin.post(f"/models/{MODEL}/examples", content=material.exports[0][:5000]): 2,
        lambda: admin.post(f"/models/{MODEL}/import", content=clip): 2,
        lambda: client.post("/recognize?model=everyday", content=clip[:600]): 2,
        lambda: client.get("/events"): 1,
        lambda: admin.get("/cameras/absent/snapshot"): 1,
        lambda: admin.delete("/events/absent"): 1,
        lambda: client.get("/absent"): 4,
        leave_event_stream: 1,
        lambda: abandon(spilled, len(spilled) + 1): 3,
        lambda: abandon(clip, len(clip)): 3,
    }


def _usage(server: Server, site: Site) -> Usage:
    """The median over a moment, in which abandoned requests are noticed, and the cameras open and close files."""
    samples = []
    for _ in range(10):
        time.sleep(0.15)
        front, memory, handles = psutil.Process(server.process.pid), 0, 0
        for process in (front, *front.children()):
            with suppress(psutil.NoSuchProcess):
                memory += process.memory_info().rss
                # Sockets to clients come and go with the clients' own pools.
                handles += process.num_fds() - len(process.net_connections("tcp"))
        samples.append((memory / 2**20, handles, site.temporary_files()))
    return Usage(*map(median_low, zip(*samples, strict=True)))
