"""`everyday` beside stock MediaPipe Pose and bare decoding, and the costs that a newcomer meets first.

    make .venv-mediapipe/bin/python
    ACTREC_TEST_DATA=... python -m benchmarks.real_time [--videos FOLDER]

It needs Linux and two idle cores. Servers are confined to one core, and their times are CPU times.
"""

import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from statistics import median
from time import process_time

import typer

import actrec
from benchmarks.capacity import peak_worker_mb, seconds
from benchmarks.footage import CROWD, Footage, decode_s
from benchmarks.interfaces import on_server
from benchmarks.people import run_peer
from benchmarks.scorecard import DataOption, Scorecard
from benchmarks.serving import ACTREC, Server, serving


def _request_s(server: Server, video: Path, model: str = "everyday") -> float:
    body = video.read_bytes()
    return on_server(server, lambda: server.client.post(f"/recognize?model={model}", content=body).raise_for_status())()


def _ratio(card: Scorecard, name: str, ours_s: float, theirs_s: float, at_most: float | None = None) -> None:
    ratio = ours_s / theirs_s
    target = f"at most {at_most:.2f}x" if at_most else ""
    card.row(name, f"{ratio:.2f}x, {ours_s:.2f} s", target, not at_most or ratio <= at_most)


def one_person(card: Scorecard, server: Server, data: Path, peer_python: Path) -> None:
    """Both sides decode. The clips are an even sample of those with one person."""
    sets = (("weizmann/*/*.avi", 15), ("kth/*/*", 6), ("workouts/*/*.mp4", 18), ("le2i/*/*.mp4", 34))
    clips = [clip for pattern, step in sets for clip in sorted(data.glob(pattern))[step // 2 :: step]]
    peer_s = sum(float(each["cpu_s"]) for each in run_peer(peer_python, clips)) + sum(map(decode_s, clips))
    ours_s = sum(_request_s(server, clip) for clip in clips)
    _ratio(card, f"`everyday` over HTTP on {len(clips)} clips, to MediaPipe", ours_s, peer_s, 1 / 6)
    model = actrec.load("everyday")
    model.recognize(clips[0])
    started_s = process_time()
    for clip in clips:
        model.recognize(clip)
    _ratio(card, "    from Python", process_time() - started_s, peer_s)


def scenes(card: Scorecard, server: Server, data: Path, folder: Path) -> None:
    _ratio(card, "`everyday` on vtest, to its length", _request_s(server, data / CROWD), 79.5, 1)
    large = partial(Footage, width=1920, height=1080, codec="libx264", data=data, folder=folder)
    empty = large("empty", seconds=30, source="scenes/one_by_one_person.mp4", is_still=True)
    quiet, crowded = large("quiet", seconds=10), large("crowded", seconds=10, source=CROWD)
    for name, footage, model, at_most in (
        ("30 s of an empty room", empty, "everyday", 1.3),
        ("10 s of one person", quiet, "everyday", None),
        ("10 s of a crowd", crowded, "everyday", None),
        ("10 s of a crowd", crowded, "basic-actions", 1.15),
    ):
        turns = [(_request_s(server, footage.video, model), decode_s(footage.video)) for _ in range(3)]
        ours_s, floor_s = map(median, zip(*turns, strict=True))
        _ratio(card, f"`{model}` on {name} in 1080p, to decoding", ours_s, floor_s, at_most)


def commands(card: Scorecard, data: Path, folder: Path) -> None:
    run = partial(subprocess.run, check=True, capture_output=True)
    clip = sorted(data.glob("weizmann/walk/*.avi"))[0]
    for model, target in (("basic-actions", "under 0.8 s"), ("everyday", "")):
        took_s = median(seconds(partial(run, [*ACTREC, "recognize", clip, "--model", model])) for _ in range(5))
        card.row(f"`actrec recognize` on a short clip, with `{model}`", f"{took_s:.2f} s", target, took_s < 0.8)
    rows = [
        f"{video},{action},0,5"
        for action in ("boxing", "handclapping", "handwaving")
        for video in sorted(data.absolute().glob(f"kth/{action}/*"))[:3]
    ]
    (table := folder / "nine.csv").write_text("\n".join(["path,label,start_s,end_s", *rows]), encoding="utf-8")
    with tempfile.TemporaryDirectory() as store:
        took_s = seconds(partial(run, [*ACTREC, "train", table, "--name", "timed", "--store", store]))
    card.row("Teaching three actions from three 5 s clips each", f"{took_s:.1f} s", "under 15 s", took_s < 15)


def main(data: DataOption, peer_python: Path = Path(".venv-mediapipe/bin/python"), videos: Path | None = None) -> None:
    card = Scorecard()
    with tempfile.TemporaryDirectory() as scratch:
        with serving(core=max(os.sched_getaffinity(0))) as server:
            _request_s(server, sorted(data.glob("weizmann/walk/*.avi"))[0])
            one_person(card, server, data, peer_python)
            scenes(card, server, data, videos or Path(scratch))
            peak_mb = peak_worker_mb(server)
        card.row("Peak resident memory of a worker after all that", f"{peak_mb:.0f} MB", "under 350 MB", peak_mb < 350)
        commands(card, data, Path(scratch))
    card.finish()


if __name__ == "__main__":
    typer.run(main)
