"""Footage and label files as people really have them, each beside its right result.

    ACTREC_TEST_DATA=... python -m benchmarks.faults [--model REF] [--people N] [--videos FOLDER]

`--people` repeats the first rows on that many of Weizmann's people, with faults that are drawn afresh; `--videos` keeps
those clips for the next run. A built-in model has learned from these people, so the rows say what a fault costs. They
are not an accuracy on strangers.
"""

import tempfile
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import cv2
import numpy as np
import typer

import actrec
from actrec.batch import find_videos
from benchmarks.cameras import read_pictures
from benchmarks.faults.triggers import TRIGGERS
from benchmarks.scorecard import DataOption, Scorecard
from benchmarks.streaming import jpeg
from pipeline.arrays import Array
from pipeline.learning.datasets import Dataset, open_dataset
from pipeline.results import Recognition

_SNAPSHOT_S = 8


def footage(card: Scorecard, model: "actrec.Model", root: Path, title: str) -> None:
    """`root` has a folder for each fault, and a clip's name is its label."""

    def clips(fault: str, pattern: str = "*") -> list[Path]:
        return sorted((root / fault).rglob(f"{pattern}.mp4"))

    def answers(fault: str) -> dict[Path, Recognition]:
        return {path: model.recognize(path) for path in clips(fault) if not path.stem.startswith("empty")}

    def right(fault: str, at_least: float | None) -> float:
        hits = [answer.label == path.stem for path, answer in answers(fault).items()]
        card.share(f"{title}{fault}: right label", sum(hits), len(hits), at_least)
        return sum(hits) / len(hits)

    def actors(fault: str, pattern: str, expected: int) -> None:
        counts = [len({each.actor for each in model.timeline(path).segments}) for path in clips(fault, pattern)]
        card.share(f"{title}{fault}: {pattern} has {expected} actors", counts.count(expected), len(counts), 1)

    steady = "clock" if clips("clock") else "clean"
    right(steady, None)
    right("bush", 0.9)
    right("rain", 0.8)
    actors("rain", "empty*", 0)
    right("repeated-frames", right("5-fps", 0.9))
    for fault in ("5-fps", steady):
        actors(fault, "wave-two-hands", 1)
    slow = answers("2-fps")
    card.share(f"{title}2-fps: not no_motion", sum(each.status != "no_motion" for each in slow.values()), len(slow), 1)
    honest = [answer.label == path.stem or answer.video.low_frame_rate for path, answer in slow.items()]
    card.share(f"{title}2-fps: right, or said to be too slow", sum(honest), len(slow), 1)


def formats(card: Scorecard, model: "actrec.Model", faults: Path) -> None:
    def row(name: str, got: object, expected: object) -> None:
        card.row(name, str(got), str(expected), got == expected)

    def listed(path: str, fps: float | None = None) -> Dataset:
        with open_dataset(faults / path, fps=fps) as dataset:
            return dataset

    def stretches(name: str) -> list[tuple[object, ...]]:
        return [(c.path, c.label, c.subject, c.start_s, c.end_s) for c in listed(f"tables/{name}").clips]

    row("cctv/walk.dav", model.recognize(faults / "cctv/walk.dav").label, "walk")
    row("cctv: videos found", len(find_videos([faults / "cctv"])), 3)
    raw = model.recognize(faults / "cctv/wave-two-hands-12-fps.h264", fps=12)
    row("cctv: a raw stream with fps=12", f"{raw.label}, {raw.video.duration_s} s", "wave-two-hands, 3.25 s")
    row("12-bit-png", model.recognize(faults / "12-bit-png/run", fps=12.5).label, "run")
    row("A camera that offers only snapshots", polled(model, faults / "clock/jumping-jack.mp4"), "jumping-jack")
    row("frame-folders: clips", len(listed("frame-folders", 25).clips), 6)
    folders = find_videos([faults / "frame-folders"])
    row("frame-folders: right label", sum(model.recognize(f, fps=25).label == f.parent.name for f in folders), 6)
    found = [clip for clip in listed("decomposed-names").clips if clip.path.exists()]
    row("decomposed-names: clips, subjects", (len(found), len({clip.subject for clip in found})), (6, 3))
    for name in ("boris_renamed.csv", "boris.csv", "createml.csv"):
        row(f"tables/{name}: the same as reference.csv", stretches(name) == stretches("reference.csv"), True)
    row("tables/mmaction_list.txt: clips", sum(c.path.exists() for c in listed("tables/mmaction_list.txt").clips), 6)


def polled(model: "actrec.Model", clip: Path) -> str | None:
    """The first label that watching gives."""
    with snapshot_camera([jpeg(picture) for picture in read_pictures(clip)]) as url:
        end_s = time.monotonic() + _SNAPSHOT_S
        for event in model.watch(url, should_stop=lambda: time.monotonic() > end_s):
            if label := getattr(event, "label", None):
                return str(label)
    return None


@contextmanager
def snapshot_camera(images: list[bytes]) -> Iterator[str]:
    """Answers each request with the image that is due, at 25 a second and in a loop."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            image = images[int(25 * time.monotonic()) % len(images)]
            self.send_response(200)
            self.send_header("Content-Length", str(len(image)))
            self.end_headers()
            self.wfile.write(image)

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/snapshot.jpg"
        server.shutdown()


def draw_faults(weizmann: Path, people: int, root: Path) -> None:
    with open_dataset(weizmann) as dataset:
        chosen = sorted({str(clip.subject) for clip in dataset.clips})[-people:]
    for clip in (clip for clip in dataset.clips if clip.subject in chosen):
        if (root / "2-fps" / str(clip.subject) / f"{clip.label}.mp4").exists():
            continue
        pictures: list[Array] = [cv2.resize(each, None, fx=2, fy=2) for each in read_pictures(clip.path)]
        scenes = {clip.label: pictures} | (
            {"empty": [np.median(pictures, axis=0).astype(np.uint8)] * 100} if clip.label == "walk" else {}
        )
        for fault, trigger in TRIGGERS.items():
            (folder := root / fault / str(clip.subject)).mkdir(parents=True, exist_ok=True)
            for name, scene in scenes.items():
                random = np.random.default_rng(zlib.crc32(clip.name.encode()))
                (folder / f"{name}.mp4").write_bytes(trigger(scene, random))


def main(data: DataOption, model: str | None = None, people: int = 0, videos: Path | None = None) -> None:
    card, loaded = Scorecard(), actrec.load(model)
    footage(card, loaded, data / "faults", "")
    formats(card, loaded, data / "faults")
    if people:
        with tempfile.TemporaryDirectory() as scratch:
            draw_faults(data / "weizmann", people, root := videos or Path(scratch))
            footage(card, loaded, root, "Drawn afresh, ")
    card.finish()


if __name__ == "__main__":
    typer.run(main)
