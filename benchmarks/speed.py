"""Mean time of an HTTP request per Weizmann clip, beside X3D-XS and bare decoding.

    ACTREC_TEST_DATA=... python -m benchmarks.speed

Client, server, worker and peer all share one core. They take turns clip by clip, so that a change in the machine's
pace affects all alike.
"""

import http.client
import json
import os
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Annotated

import av
import httpx
import typer
from rich.console import Console
from rich.table import Table

from benchmarks.serving import serving

_PEER = "X3D-XS, decode and one view"
_DECODING = "Decoding alone"

Timings = dict[str, list[float]]


@contextmanager
def peer_timer(python: Path) -> Iterator[Callable[[Path], float]]:
    script = Path(__file__).with_name("x3d_peer.py")
    with subprocess.Popen([python, "-P", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer:

        def time_ms(clip: Path) -> float:
            assert peer.stdin
            assert peer.stdout
            print(clip, file=peer.stdin, flush=True)
            return float(peer.stdout.readline())

        yield time_ms


def time_decoding_ms(clip: Path) -> float:
    started = time.perf_counter()
    with av.open(clip) as container:
        stream = container.streams.video[0]
        stream.thread_count = 1
        for _ in container.decode(stream):
            pass
    return (time.perf_counter() - started) * 1000


def time_request_ms(connection: http.client.HTTPConnection, clip: Path, model: str) -> tuple[float, float]:
    """The whole multipart request, and the part of it that was not spent in the pipeline.

    The form is encoded beforehand and sent by a thin client, so that little of the time is the client's own.
    """
    form = httpx.Request("POST", "/", files={"file": (clip.name, clip.read_bytes())})
    body, headers = form.read(), {"Content-Type": form.headers["Content-Type"]}
    started = time.perf_counter()
    connection.request("POST", f"/recognize?model={model}", body, headers)
    response = connection.getresponse()
    answer = json.load(response)
    total_ms = (time.perf_counter() - started) * 1000
    if response.status != http.HTTPStatus.OK:
        raise RuntimeError(f"{clip}: {answer['detail']}")
    return total_ms, total_ms - answer["elapsed_ms"]


def report(totals: Timings, http_shares: Timings) -> Table:
    table = Table("", "Mean, ms", "Of X3D-XS", "Of decoding", "HTTP's share, ms")
    for name, times_ms in totals.items():
        mean_ms = fmean(times_ms)
        ratios = (f"{mean_ms / fmean(totals[reference]):.2f}x" for reference in (_PEER, _DECODING))
        table.add_row(name, f"{mean_ms:.1f}", *ratios, f"{fmean(http_shares[name]):.2f}" if name in http_shares else "")
    return table


def main(
    data: Annotated[
        Path, typer.Option(envvar="ACTREC_TEST_DATA", exists=True, help="The folder that holds weizmann/.")
    ],
    peer_python: Annotated[
        Path, typer.Option(exists=True, help="An interpreter with the peer's packages; `make speed` creates one.")
    ] = Path(".venv-peer/bin/python"),
    rounds: Annotated[int, typer.Option(min=1, help="Passes over the clips.")] = 3,
    turn: Annotated[int, typer.Option(min=1, help="Clips per turn. At 1, each side finds the caches cold.")] = 1,
) -> None:
    clips = sorted(data.glob("weizmann/*/*.avi"))
    if not clips:
        raise typer.BadParameter(f"{data} has no weizmann/<action>/*.avi.")
    core = max(os.sched_getaffinity(0))
    os.sched_setaffinity(0, {core})
    totals: Timings = defaultdict(list)
    http_shares: Timings = defaultdict(list)

    with (
        serving(core=core) as server,
        peer_timer(peer_python) as time_peer_ms,
        closing(http.client.HTTPConnection(server.url.removeprefix("http://"))) as connection,
    ):
        # The peer goes first: it starts slowly, and the server closes a connection that stays idle.
        for clip in clips[:3]:
            time_peer_ms(clip)
        models = [model["name"] for model in server.client.get("/models").json()]
        for model in models:
            time_request_ms(connection, clips[0], model)

        for batch in [clips[first : first + turn] for first in range(0, len(clips), turn)] * rounds:
            totals[_PEER] += map(time_peer_ms, batch)
            totals[_DECODING] += map(time_decoding_ms, batch)
            for model, clip in product(models, batch):
                total_ms, http_ms = time_request_ms(connection, clip, model)
                totals[model].append(total_ms)
                http_shares[model].append(http_ms)

    console = Console(width=110)
    console.print(
        f"{len(clips)} clips, {rounds} times each, on one core. Start to ready: {server.ready_after_s:.1f} s."
    )
    console.print(report(totals, http_shares))


if __name__ == "__main__":
    typer.run(main)
