"""Whether alerts survive outages, kills, bad cameras, a full disk and a long run."""

import json
import random
import time
from collections import defaultdict
from contextlib import suppress
from typing import Any

import numpy as np
import psutil

from benchmarks.alerts.receivers import alerts_among, wait_for
from benchmarks.alerts.site import Site, await_cameras, list_cameras, list_events, open_site
from benchmarks.alerts.sources import as_camera, jumping, mjpeg_cameras, running_rtsp
from benchmarks.scorecard import Scorecard
from benchmarks.serving import Server
from benchmarks.small_disk import filler_of, leave_free, on_small_disk

_JUMPS = {"jump": {"label": "jumping-jack"}}


def _camera(source: str, **others: Any) -> dict[str, Any]:
    return {"source": source, "model": "basic-actions", **others}


def outage_and_kills(card: Scorecard, kills: int = 20, outage_s: float = 60) -> None:
    """Each kill comes at a random time within 0.3 s of a new alert, or within a loop of the footage, by turns."""
    listed: dict[str, dict[str, Any]] = {}
    chance = random.Random(0)
    with open_site() as site, running_rtsp(site.folder) as rtsp:
        video = as_camera(jumping())
        site.configure({name: _camera(rtsp.play(name, video)[0]) for name in "ab"}, _JUMPS | {"camera-down": {}})

        def note(server: Server) -> int:
            before = len(listed)
            listed.update({each["id"]: each for each in list_events(server)})
            return len(listed) - before

        back_s = None
        for kill in range(kills):
            if kill == kills // 4:
                site.broker.stop()
                site.receiver.stop()
                back_s = time.monotonic() + outage_s
            with site.serving() as server:
                note(server)
                wait_for(lambda: note(server))
                time.sleep(chance.uniform(0, 6 if kill % 2 else 0.3))
                if back_s and (time.monotonic() > back_s or kill == kills - 1):
                    time.sleep(max(back_s - time.monotonic(), 0))
                    site.broker.start()
                    site.receiver.start()
                    back_s = None
                note(server)
                server.process.kill()
        with site.serving() as server:
            note(server)
            wait_for(lambda: all(ids >= listed.keys() for ids in site.delivered()), 60)
            kept = {each["id"] for each in list_events(server)}
        for name, ids in zip(("by webhook", "by MQTT", "in the list"), (*site.delivered(), kept), strict=True):
            card.share(
                f"After {kills} kills and {outage_s:g} s of outage, alerts {name}",
                len(ids & listed.keys()),
                len(listed),
                1,
            )
        ids_by_alert = defaultdict(set)
        for event in [*listed.values(), *(each.event for each in site.receiver.taken + alerts_among(site.heard))]:
            ids_by_alert[event["camera"], event["alert"], event["time"]].add(event["id"])
        card.share("Alerts that kept one id", sum(len(ids) == 1 for ids in ids_by_alert.values()), len(ids_by_alert), 1)


def _arrives(site: Site, camera: str, alert: str, since_s: float) -> bool:
    """By webhook and by MQTT."""

    def has_arrived() -> bool:
        return all(
            any((m.event["camera"], m.event["alert"]) == (camera, alert) for m in messages if m.arrived_s > since_s)
            for messages in (list(site.receiver.taken), alerts_among(site.heard))
        )

    return wait_for(has_arrived, 90)


def bad_cameras_and_full_disk(card: Scorecard) -> None:
    def check(name: str, is_met: bool) -> None:
        card.row(name, "yes" if is_met else "no", "yes", is_met)

    names = ("drops", "stalls", "repeats", "resizes", "rubbish")
    with (
        open_site() as site,
        running_rtsp(site.folder) as rtsp,
        mjpeg_cameras(list(jumping(fps=12.5)), 12.5) as (host, faults),
    ):
        cameras = {name: _camera(f"http://{host}/{name}", frozen_s=10) for name in names}
        site.configure(
            {"good": _camera(rtsp.play("good", as_camera(jumping()))[0]), **cameras}, _JUMPS | {"camera-down": {}}
        )
        (disk := site.folder / "disk").mkdir()
        with site.serving(store=disk / "store", command=on_small_disk(disk)) as server:
            await_cameras(server)
            time.sleep(7)  # A slow start is an outage too, and a fault right after it would count as the same one.
            faults |= {name: name for name in names}
            since_s = time.time()
            for name in names:
                alert = "jump" if name == "resizes" else "camera-down"
                check(
                    f"A camera that {name.replace('rubbish', 'sends rubbish')} raises {alert}",
                    _arrives(site, name, alert, since_s + 5),
                )
            check("Meanwhile, a good camera in the same process alerts", _arrives(site, "good", "jump", time.time()))
            faults.clear()
            check("All are watched again once they recover", all(_arrives(site, n, "jump", time.time()) for n in names))

            filler = filler_of(server, disk)
            leave_free(filler, 0)
            before = {each["id"] for each in list_events(server)}
            check("With a full disk, every camera alerts", all(_arrives(site, n, "jump", time.time()) for n in names))
            sent = set.intersection(*site.delivered()) - before
            card.share(
                "Of those alerts, written down", len(sent & {each["id"] for each in list_events(server)}), len(sent)
            )
            filler.unlink()
            newest = list_events(server)[0]["id"]
            fresh = wait_for(lambda: [each for each in list_events(server) if each["id"] > newest and each["snapshot"]])
            check("With room again, clips are kept", bool(fresh) and server.admin.get(fresh[0]["clip"]).is_success)


def soak(card: Scorecard, minutes: float, model: str) -> None:
    """Compares the second quarter of the run with the last. One camera drops out every minute."""
    cap, samples = 2 * 10**6, []
    with (
        open_site() as site,
        running_rtsp(site.folder) as rtsp,
        mjpeg_cameras(list(jumping(fps=12.5)), 12.5) as (host, faults),
    ):
        sources = {"steady": rtsp.play("steady", as_camera(jumping()))[0], "flaky": f"http://{host}/flaky"}
        site.configure(
            {n: _camera(url, model=model) for n, url in sources.items()}, _JUMPS, retention={"max_size": cap}
        )
        with site.serving() as server:
            await_cameras(server)
            front, started_s, most_bytes = psutil.Process(server.process.pid), time.monotonic(), 0
            while (elapsed_s := time.monotonic() - started_s) < 60 * minutes:
                faults["flaky"] = "drops" if elapsed_s % 60 > 55 else ""
                server.admin.get("/cameras/steady/snapshot")
                processes = [front, *front.children()]
                samples.append(
                    (sum(each.memory_info().rss for each in processes), sum(each.num_fds() for each in processes))
                )
                with suppress(FileNotFoundError):
                    files = (each for each in (site.folder / "store").rglob("*") if each.is_file())
                    most_bytes = max(most_bytes, sum(each.stat().st_size for each in files))
                time.sleep(1)
            state = list_cameras(server)["steady"]["state"]
            errors = sum(json.loads(line)["level"] == "error" for line in server.log.read_text().splitlines())
        _, early, _, late = (np.median(quarter, axis=0) for quarter in np.array_split(np.array(samples), 4))
        card.row(f"Alerts in {minutes:g} minutes", f"{len(site.delivered()[0])}, {errors} errors, {state}")
        card.row(
            "Memory of all processes",
            f"{early[0] / 1e6:.0f} to {late[0] / 1e6:.0f} MB",
            "within 3%",
            late[0] <= 1.03 * early[0],
        )
        card.row("Open files", f"{early[1]:.0f} to {late[1]:.0f}", "within 2", late[1] <= early[1] + 2)
        card.row("Disk, at its fullest", f"{most_bytes / 1e6:.2f} MB", f"at most {cap / 1e6:g} MB", most_bytes <= cap)
