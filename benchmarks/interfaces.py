"""Every method through every interface, on small and large inputs, each beside bare decoding in the same run.

    ACTREC_TEST_DATA=... python -m benchmarks.interfaces [--method METHOD]... [--videos FOLDER]

Times are CPU times of the server and its workers, of the command or of this process,
 and the median of a few turns. Linux only.
"""

import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Annotated

import cv2
import psutil
import typer
import yaml
from rich.console import Console
from rich.table import Table

import actrec
from benchmarks.alerts.site import await_cameras
from benchmarks.built_in import METHODS
from benchmarks.cameras import FPS
from benchmarks.footage import CROWD, Footage
from benchmarks.scorecard import DataOption
from benchmarks.serving import ACTREC, Server, serving
from benchmarks.streaming import finish, open_stream, send_paced
from rendering import write_dataset

Timer = Callable[[], float]
Rows = dict[tuple[str, str], tuple[Timer, Timer]]
"""By interface and input: what is timed, and its floor."""

_TURNS, _LONG_TURN_S, _WATCHED_S = 3, 2.0, 7
_BUILT_IN = "everyday"
_ACTIONS = ["walk", "run", "bend", "kick", "jumping-jack", "wave-two-hands"]


def server_cpu_s(server: Server) -> float:
    """From the scheduler, which counts nanoseconds where `psutil` has only clock ticks."""
    front = psutil.Process(server.process.pid)
    total_s = 0.0
    for process in (front, *front.children(recursive=True)):
        # Decoding threads come and go, so what they used is known only from the ticks.
        living_s = sum(
            int(path.read_text().split()[0]) for path in Path(f"/proc/{process.pid}/task").glob("*/schedstat")
        )
        total_s += max(living_s / 1e9, sum(process.cpu_times()[:2]))
    return total_s


def on_server(server: Server, call: Callable[[], object]) -> Timer:
    def time_s() -> float:
        before_s = server_cpu_s(server)
        call()
        return server_cpu_s(server) - before_s

    return time_s


def command_cpu_s(*arguments: str | Path) -> float:
    def children_s() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before_s = children_s()
    subprocess.run([*ACTREC, *arguments], check=True, capture_output=True)
    return children_s() - before_s


def own_cpu_s(call: Callable[[], object]) -> float:
    started_s = time.process_time()
    call()
    return time.process_time() - started_s


def camera_cpu_s(clip: Footage, model: str, store: Path) -> float:
    """A server of its own plays the file as a camera. Its pace over some seconds is scaled to the clip's length."""
    cameras = store.with_name("cameras.yaml")
    cameras.write_text(yaml.safe_dump({"cameras": {"timed": {"source": str(clip.video), "model": model}}}))
    with serving(store=store, settings={"cameras": cameras}) as server:
        await_cameras(server)
        return on_server(server, partial(time.sleep, _WATCHED_S))() * clip.seconds / _WATCHED_S


def rows_for(server: Server, store: Path, model: str, clips: list[Footage], batches: list[Footage]) -> Rows:
    def post(route: str, **body: object) -> Timer:
        call = partial(server.client.post, f"/{route}?model={model}", **body)  # type: ignore[arg-type]
        return on_server(server, lambda: call().raise_for_status())

    def stream(images: list[bytes]) -> None:
        with open_stream(server.url, f"model={model}") as socket:
            send_paced(socket, ((index / FPS, image) for index, image in enumerate(images)), ahead_s=0.4)
            finish(socket)

    rows: Rows = {}
    (loaded := actrec.load(model, store)).warm_up()
    for clip in clips:
        video, floor = clip.video.read_bytes(), clip.decode_video_s
        rows["/recognize", clip.name] = post("recognize", files={"file": video}), floor
        rows["/timeline", clip.name] = post("timeline", content=video), floor
        if clip.height > 1080:
            continue
        rows["Model.recognize", clip.name] = partial(own_cpu_s, partial(loaded.recognize, clip.video)), floor
        if clip.seconds >= _WATCHED_S + 2:
            rows["A camera", clip.name] = partial(camera_cpu_s, clip, model, store), floor
        rows["/explain", clip.name] = post("explain", content=video), floor
        arguments = "recognize", clip.video, "--model", model, "--store", store
        rows["actrec recognize", clip.name] = partial(command_cpu_s, *arguments), floor
    for batch in batches:
        form = {"files": [("frames", image) for image in batch.images], "data": {"fps": FPS}}
        rows["/recognize, frames", batch.name] = post("recognize", **form), batch.decode_images_s
        rows["/stream", batch.name] = on_server(server, partial(stream, batch.images)), batch.decode_images_s
    return rows


def main(
    data: DataOption,
    method: Annotated[
        list[str] | None, typer.Option(help="Or everyday. By default, it and three motion methods.")
    ] = None,
    videos: Annotated[Path | None, typer.Option(help="Keeps the encoded inputs for the next run.")] = None,
) -> None:
    cv2.setNumThreads(1)
    methods, console = method or [_BUILT_IN, *METHODS.values()], Console(width=160)
    cells: dict[tuple[str, str], list[str]] = {}
    floors: dict[tuple[str, str], list[float]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        footage, store = partial(Footage, data=data, folder=videos or Path(scratch)), Path(scratch, "store")
        clips = [
            footage("3 s, 320x240 H.264", 320, 240, 3, "libx264"),
            footage("10 s, 1080p H.264", 1920, 1080, 10, "libx264"),
            footage("10 s, 1080p H.264, a crowd", 1920, 1080, 10, "libx264", source=CROWD),
            footage("10 s, 4K HEVC", 3840, 2160, 10, "libx265"),
        ]
        batches = [footage("75 JPEGs, 320x240", 320, 240, 3, ""), footage("250 JPEGs, 720p", 1280, 720, 10, "")]
        dataset = write_dataset(Path(scratch, "dataset"), _ACTIONS, subjects=range(200, 204))
        for name in methods:
            # `everyday` is timed as it ships, and its method is trained under another name.
            taught = "pose-motion" if name == _BUILT_IN else name
            training_s = command_cpu_s("train", dataset, "--method", taught, "--name", taught, "--store", store)
            cells.setdefault(("actrec train", "24 clips, 180x144"), []).append(f"{training_s:.1f} s")
        with serving(store=store) as server:
            for name in methods:
                for key, (ours, floor) in rows_for(server, store, name, clips, batches).items():
                    started_s, turns = time.monotonic(), [(ours(), floor())]
                    # The first turn loads the model. For a large input that is lost in the rest.
                    if time.monotonic() - started_s < _LONG_TURN_S:
                        turns = [(ours(), floor()) for _ in range(_TURNS)]
                    ours_s, floor_s = map(median, zip(*turns, strict=True))
                    cells.setdefault(key, []).append(f"{1000 * ours_s:,.0f} ms, {ours_s / floor_s:.2f}x")
                    floors.setdefault(key, []).append(floor_s)
    table = Table("Interface", "Input", "Decoding", *methods)
    for key in sorted(cells, key=lambda key: key[0]):
        table.add_row(*key, f"{1000 * median(floors[key]):,.0f} ms" if key in floors else "", *cells[key])
    console.print(table)


if __name__ == "__main__":
    typer.run(main)
