"""Ten times the requests that a server can answer."""

import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection
from multiprocessing import get_context

import numpy as np

from benchmarks.reliability.site import Alerts, open_site
from rendering import encode_video, render_clip

FACTOR = 10
_CLIENTS = 170  # Ten times what one worker and its queue hold.
_PROBE_INTERVAL_S = 0.01


@dataclass(frozen=True)
class Overload:
    statuses: Counter[int]
    capacity_per_s: float
    offered_per_s: float
    live_p99_ms: float
    alerts: Alerts


def overload(duration_s: float) -> Overload:
    scene = render_clip("walk", width=640, height=360, duration_s=3)
    clip = encode_video(scene, fps=scene.fps)
    # The probe has its own process, or it would measure its wait for the other clients' interpreter lock.
    with open_site() as site, site.serve() as server, ProcessPoolExecutor(1, get_context("spawn")) as prober:
        address = server.url.removeprefix("http://")
        prober.submit(_probe, address, 0).result()
        answers = [server.client.post("/recognize", content=clip) for _ in range(20)]
        capacity_per_s = 1 / float(np.median([answer.elapsed.total_seconds() for answer in answers]))
        # A little over, since a client that waits in the queue misses its turns.
        interval_s = _CLIENTS / (1.15 * FACTOR * capacity_per_s)
        started_s = time.monotonic()

        def keep_sending(number: int) -> list[int]:
            statuses, due_s = [], started_s + interval_s * number / _CLIENTS
            while (due_s := max(due_s, time.monotonic())) < started_s + duration_s:
                time.sleep(max(due_s - time.monotonic(), 0))
                with closing(HTTPConnection(address, timeout=120)) as connection:
                    statuses.append(_ask(connection, "POST", "/recognize", clip))
                due_s += interval_s
            return statuses

        latencies_s = prober.submit(_probe, address, duration_s)
        with ThreadPoolExecutor(_CLIENTS) as clients:
            statuses = Counter(status for sent in clients.map(keep_sending, range(_CLIENTS)) for status in sent)
        live_p99_ms = 1000 * float(np.percentile(latencies_s.result(), 99))
        return Overload(statuses, capacity_per_s, statuses.total() / duration_s, live_p99_ms, site.check_alerts(server))


def _probe(address: str, duration_s: float) -> list[float]:
    latencies_s, end_s = [], time.monotonic() + duration_s
    with closing(HTTPConnection(address, timeout=120)) as connection:
        while (asked_s := time.monotonic()) < end_s:
            if (status := _ask(connection, "GET", "/health/live")) != 200:
                raise RuntimeError(f"/health/live answered {status}.")
            latencies_s.append(time.monotonic() - asked_s)
            time.sleep(_PROBE_INTERVAL_S)
    return latencies_s


def _ask(connection: HTTPConnection, method: str, path: str, body: bytes | None = None) -> int:
    """With the standard library's client, which leaves more of the machine to the server than httpx does."""
    connection.request(method, path, body)
    with connection.getresponse() as response:
        response.read()
        return response.status
