"""Start-up, memory, the use of cores, and how training grows with its data. Needs Linux and two idle cores.

ACTREC_TEST_DATA=... python -m benchmarks.capacity [--only PART]... [--videos FOLDER]
"""

import csv
import http.client
import os
import struct
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from enum import StrEnum
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from time import perf_counter, process_time, sleep
from typing import Annotated

import psutil
import typer

from benchmarks.everyday.footage import read_rows
from benchmarks.footage import Footage
from benchmarks.scorecard import DataOption, Scorecard
from benchmarks.serving import ACTREC, Server, serving
from rendering import ACTIONS, write_dataset


class Part(StrEnum):
    START_UP = "start-up"
    LARGE_VIDEO = "large-video"
    THROUGHPUT = "throughput"
    TRAINING_TIME = "training-time"
    POSE_MOTION = "pose-motion"
    MOTION_FISHER = "motion-fisher"


def seconds(call: Callable[[], object]) -> float:
    started_s = perf_counter()
    call()
    return perf_counter() - started_s


def post_all(server: Server, videos: list[bytes]) -> None:
    with closing(http.client.HTTPConnection(server.url.removeprefix("http://"))) as connection:
        for video in videos:
            connection.request("POST", "/recognize", video)
            response = connection.getresponse()
            answer = response.read()
            if response.status != http.HTTPStatus.OK:
                raise RuntimeError(answer)


def peak_worker_mb(server: Server) -> float:
    statuses = [Path(f"/proc/{each.pid}/status").read_text() for each in psutil.Process(server.process.pid).children()]
    return max(int(status.partition("VmHWM:")[2].split()[0]) for status in statuses) / 1024


def start_up(card: Scorecard, clip: bytes) -> None:
    with serving(workers=2) as server:
        card.row("Start to ready, two workers", f"{server.ready_after_s:.1f} s", "under 3 s", server.ready_after_s < 3)
        first_s, *later = (seconds(partial(post_all, server, [clip])) for _ in range(12))
    ratio = first_s / median(later)
    card.row("The first request, to a warm one", f"{ratio:.2f}x", "within 2x", ratio <= 2)
    help_s = median(seconds(partial(subprocess.run, [*ACTREC, "--help"], capture_output=True)) for _ in range(5))
    card.row("`actrec --help`", f"{help_s:.2f} s", "under 0.3 s", help_s < 0.3)


def large_video(card: Scorecard, footage: Footage) -> None:
    video = footage.video.read_bytes()
    with serving(workers=2) as server:
        wall_s = median(seconds(partial(post_all, server, [video])) for _ in range(3))
        server.client.post("/timeline", content=video).raise_for_status()
        peak_mb = peak_worker_mb(server)
    card.row("Peak resident memory of a worker, after 1080p", f"{peak_mb:.0f} MB", "under 250 MB", peak_mb < 250)
    with serving(workers=1, core=max(os.sched_getaffinity(0))) as server:
        one_core_s = median(seconds(partial(post_all, server, [video])) for _ in range(3))
    card.row("A lone 1080p request, two cores to one", f"{one_core_s / wall_s:.2f}x as fast")


def throughput(card: Scorecard, clips: list[bytes]) -> None:
    """One worker has one core for everything but the load generator; two workers share both cores with it."""
    rates, generator_share = [], 0.0
    for workers, core in ((1, max(os.sched_getaffinity(0))), (2, None)):
        with serving(workers=workers, core=core) as server, ThreadPoolExecutor(4) as clients:
            post_all(server, clips[:10])
            loads, started_cpu_s, started_s = [list(islice(cycle(clips), 270))] * 4, process_time(), perf_counter()
            list(clients.map(partial(post_all, server), loads))
            wall_s = perf_counter() - started_s
            rates.append(sum(map(len, loads)) / wall_s)
            generator_share = (process_time() - started_cpu_s) / (2 * wall_s)
    ratio, target = rates[1] / rates[0], 1.8 * (1 - generator_share)
    figure = f"{ratio:.2f}x, {rates[1]:.0f} a second"
    card.row("Throughput, two workers on two cores to one on one", figure, f"at least {target:.2f}x", ratio >= target)


def train(dataset: Path, method: str) -> tuple[float, float]:
    """Seconds, and the peak resident megabytes of the command and its workers together."""
    started_s, peak = perf_counter(), 0
    with tempfile.TemporaryDirectory() as store:
        command = [*ACTREC, "train", str(dataset), "--method", method, "--name", "timed", "--store", store]
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
            sleep(0.05)
    if process.returncode:
        raise RuntimeError(f"Training on {dataset} failed")
    return perf_counter() - started_s, peak / 2**20


def training_time(card: Scorecard, folder: Path) -> None:
    actions = [action for action in ACTIONS if action != "stand"][:10]
    small_s, large_s = (
        train(write_dataset(folder / str(count), actions, subjects=range(count)), "motion-fisher")[0]
        for count in (9, 90)
    )
    card.row(
        "Training on 900 rendered clips, to 90", f"{large_s / small_s:.1f}x", "at most 12x", large_s <= 12 * small_s
    )


def repeated_jhmdb(data: Path, folder: Path, count: int) -> Path:
    """A table of `count` clips. Each file ends in a numbered MP4 `free` box, or training would skip it as a copy."""
    folder.mkdir(exist_ok=True)
    with (table := folder / "labels.csv").open("w", newline="", encoding="utf-8") as file:
        (writer := csv.writer(file)).writerow(["path", "label", "subject"])
        for number, row in enumerate(islice(cycle(read_rows(data / "jhmdb/labels.csv")), count)):
            video = (data / "jhmdb" / row["path"]).read_bytes() + struct.pack(">I4sI", 12, b"free", number)
            (folder / f"{number}.mp4").write_bytes(video)
            writer.writerow([f"{number}.mp4", row["label"], row["subject"]])
    return table


def training_memory(card: Scorecard, data: Path, folder: Path, method: str) -> None:
    took_s, peak_mb = train(repeated_jhmdb(data, folder / "repeated", 2000), method)
    name = f"Peak memory, training `{method}` on 2,000 clips"
    card.row(name, f"{peak_mb:.0f} MB, in {took_s:.0f} s", "under 1 GB", peak_mb < 1024)


def main(
    data: DataOption,
    only: Annotated[list[Part] | None, typer.Option(help="A method's name picks the memory of its training.")] = None,
    videos: Path | None = None,
) -> None:
    card, clips = Scorecard(), [path.read_bytes() for path in sorted(data.glob("weizmann/*/*.avi"))]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for part in only or Part:
            match part:
                case Part.START_UP:
                    start_up(card, clips[0])
                case Part.LARGE_VIDEO:
                    large_video(card, Footage("1080p", 1920, 1080, 10, "libx264", data, videos or scratch))
                case Part.THROUGHPUT:
                    throughput(card, clips)
                case Part.TRAINING_TIME:
                    training_time(card, scratch)
                case method:
                    training_memory(card, data, scratch, method)
    card.finish()


if __name__ == "__main__":
    typer.run(main)
