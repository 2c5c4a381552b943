"""A real `actrec serve` on a free loopback port, for benchmarks and tests."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import httpx

ACTREC = (sys.executable, "-m", "service")
KEY = "a-key-for-loopback-only"
AUTHORIZED = {"Authorization": f"Bearer {KEY}"}

# The first start ever compiles the kernels, perhaps on a busy machine.
_START_TIMEOUT_S = 180


@dataclass(frozen=True)
class Server:
    url: str
    client: httpx.Client
    admin: httpx.Client
    """Sends `KEY`, which is the server's unless its settings say otherwise."""
    process: subprocess.Popen[bytes]
    log: Path
    ready_after_s: float


def pin_to(core: int | None) -> Callable[[], None] | None:
    """A `preexec_fn` that confines a process and its children to one core. Linux only."""
    return None if core is None else lambda: os.sched_setaffinity(0, {core})


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def clean_environment() -> dict[str, str]:
    """Ours without its settings, which would change what is measured or tested."""
    return {name: value for name, value in os.environ.items() if not name.startswith("ACTREC_")}


@contextmanager
def serving(
    *,
    store: Path | None = None,
    workers: int = 1,
    core: int | None = None,
    settings: Mapping[str, object] | None = None,
    command: Sequence[str | Path] = ACTREC,
) -> Iterator[Server]:
    """Yield a server once it is ready. Without a store it has only the built-in models.

    `settings` are named as in `service.settings`. `core` confines the server and its workers to that core.
    """
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    variables = {f"ACTREC_{name.upper()}": str(value) for name, value in {"api_key": KEY, **(settings or {})}.items()}
    arguments = [f"--port={port}", f"--workers={workers}", *([f"--store={store.absolute()}"] if store else [])]
    connect = partial(httpx.Client, base_url=url, timeout=120, trust_env=False)
    with tempfile.TemporaryDirectory() as folder, connect() as client, connect(headers=AUTHORIZED) as admin:
        log = Path(folder, "server.log")
        started = time.perf_counter()
        with log.open("wb") as output:
            process = subprocess.Popen(
                [*command, "serve", *arguments],
                cwd=folder,
                env=clean_environment() | variables,
                stdout=output,
                stderr=output,
                preexec_fn=pin_to(core),
            )
        try:
            while not _is_ready(client):
                if process.poll() is not None or time.perf_counter() - started > _START_TIMEOUT_S:
                    raise RuntimeError(f"The server did not become ready:\n{log.read_text()}")
                time.sleep(0.05)
            yield Server(url, client, admin, process, log, time.perf_counter() - started)
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
            process.kill()
            process.wait()


def await_job(admin: httpx.Client, accepted: httpx.Response) -> dict[str, Any]:
    """The job that a request started, once it has ended."""
    location = accepted.raise_for_status().headers["location"]
    deadline = time.monotonic() + _START_TIMEOUT_S
    while (job := admin.get(location).raise_for_status().json())["status"] in ("queued", "running"):
        if time.monotonic() > deadline:
            raise TimeoutError(f"The job did not end: {job}")
        time.sleep(0.1)
    return dict(job)


def _is_ready(client: httpx.Client) -> bool:
    try:
        return client.get("/health/ready").is_success
    except httpx.TransportError:
        return False
