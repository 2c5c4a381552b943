"""How soon a fall is reported, and how many cameras a core carries. Both need a quiet machine."""

import csv
import time
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from statistics import mean, median

import av
import numpy as np
import psutil
from PIL import ImageOps

from benchmarks.alerts.receivers import alerts_among
from benchmarks.alerts.site import await_cameras, list_cameras, open_site
from benchmarks.alerts.sources import FPS, as_camera, running_rtsp
from benchmarks.scorecard import Scorecard
from pipeline.arrays import Array
from rendering.background import render_background

_BEFORE_S, _AFTER_S = 3.5, 2.5
_CAMERAS, _FALLS_EACH = 2, 10
_SETTLE_S, _MEASURED_S = 5, 20


def read_le2i(data: Path) -> list[dict[str, str]]:
    with (data / "le2i/labels.csv").open() as table:
        return list(csv.DictReader(table))


def _pictures(path: Path, start_s: float, count: int, size: tuple[int, int]) -> Iterator[Array]:
    """Exactly `count`, of this size. The last is repeated if the video ends."""
    with av.open(path) as container:
        frames = (frame for frame in container.decode(video=0) if frame.time >= start_s)
        frame = next(frames)
        for index in range(count):
            while frame.time < start_s + index / FPS - 0.01 and (later := next(frames, None)):
                frame = later
            yield np.asarray(ImageOps.pad(frame.to_image(), size))[..., ::-1].copy()  # type: ignore[no-untyped-call]


def latency(card: Scorecard, data: Path, model: str) -> None:
    """Falls that the authors timed, evenly picked, and played one after another. A missed fall counts as endless."""
    timed = [row for row in read_le2i(data) if row["end_s"] and float(row["start_s"]) >= _BEFORE_S]
    rows = [timed[index] for index in np.linspace(0, len(timed) - 1, _CAMERAS * _FALLS_EACH).astype(int)]
    videos, falls, loops_s = {}, [], {}
    for number in range(_CAMERAS):
        name, parts, total = f"camera{number}", [], 0
        for row in rows[number::_CAMERAS]:
            length_s = float(row["end_s"]) - float(row["start_s"])
            count = round((_BEFORE_S + length_s + _AFTER_S) * FPS)
            parts.append(_pictures(data / "le2i" / row["path"], float(row["start_s"]) - _BEFORE_S, count, (320, 240)))
            falls.append((name, total / FPS + _BEFORE_S, length_s))
            total += count
        videos[name], loops_s[name] = as_camera(chain(*parts)), total / FPS
    with open_site() as site, running_rtsp(site.folder) as rtsp:
        played = {name: rtsp.play(name, video) for name, video in videos.items()}
        site.configure(
            {n: {"source": url, "model": model} for n, (url, _) in played.items()}, {"fall": {"label": "fall"}}
        )
        with site.serving(workers=_CAMERAS) as server:
            await_cameras(server)
            ready_s, spans = time.time() + _BEFORE_S, []
            for name, offset_s, length_s in falls:
                start_s = ready_s + (played[name][1] + offset_s - ready_s) % loops_s[name]
                spans.append((name, start_s, start_s + length_s))
            time.sleep(max(end_s for *_, end_s in spans) + _AFTER_S + _BEFORE_S - time.time())
        for way, messages in (("webhook", site.receiver.taken), ("MQTT message", alerts_among(site.heard))):
            arrivals = [(each.event["camera"], each.arrived_s) for each in messages if each.event["alert"] == "fall"]
            delays_s = [
                min(
                    (at - end_s for n, at in arrivals if n == name and start_s < at < end_s + _AFTER_S + _BEFORE_S),
                    default=np.inf,
                )
                for name, start_s, end_s in spans
            ]
            card.share(f"Falls that raised a {way}", int(np.isfinite(delays_s).sum()), len(delays_s))
            card.row(
                f"From the fall's end to the {way}, median",
                f"{median(delays_s):.2f} s",
                "at most 2 s",
                median(delays_s) <= 2,
            )


def cameras_per_core(card: Scorecard, data: Path, model: str, moving: int, empty: int) -> None:
    """The whole server is confined to one core. The RTSP server should have another."""
    size, noise = (640, 360), np.random.default_rng(0)
    # The seconds before a fall show one person who is on the move.
    rows = [row for row in read_le2i(data) if row["end_s"] and float(row["start_s"]) >= 6][:moving]
    people = [as_camera(_pictures(data / "le2i" / r["path"], float(r["start_s"]) - 5, 6 * FPS, size)) for r in rows[:3]]
    room = render_background(*size, 0)
    nobody = as_camera(
        (room + noise.normal(0, 2, (*size[::-1], 1))).clip(0, 255).astype(np.uint8) for _ in range(4 * FPS)
    )
    for scene, videos, count, target in (("one person moving", people, moving, 6), ("empty", [nobody], empty, 25)):
        with open_site() as site, running_rtsp(site.folder) as rtsp:
            urls = [rtsp.play(f"video{index}", video)[0] for index, video in enumerate(videos)]
            # A short loop of an empty room would count as frozen.
            cameras = {f"c{n}": {"source": urls[n % len(urls)], "model": model, "frozen_s": 0} for n in range(count)}
            site.configure(cameras, {"fall": {"label": "fall", "cooldown_s": 300}})
            with site.serving(core=0) as server:
                await_cameras(server)
                time.sleep(_SETTLE_S)
                processes = [front := psutil.Process(server.process.pid), *front.children()]
                used_s, started_s, seen = -sum(sum(each.cpu_times()[:2]) for each in processes), time.monotonic(), []
                for _ in range(_MEASURED_S // 2):
                    time.sleep(2)
                    seen.append(list_cameras(server))
                share = (used_s + sum(sum(each.cpu_times()[:2]) for each in processes)) / (time.monotonic() - started_s)
        fps = min(mean(each[name]["fps"] for each in seen) for name in cameras)
        statuses = [status for each in seen for status in each.values()]
        lag_s, keeps_up = median(each["lag_s"] for each in statuses), fps >= 0.95 * FPS / 2
        card.row(
            f"640x360, {scene}: cameras on one core",
            f"{count}, at {fps:.1f} fps or more",
            f"at least {target}, at 12.5 fps",
            keeps_up and count >= target and lag_s < 1,
        )
        card.row("  Share of the core, and median lag", f"{share:.0%}, {lag_s:.2f} s")
        card.share(
            "  Looks at a camera that found someone in view",
            sum(bool(each["actors"]) for each in statuses),
            len(statuses),
        )
