"""Whether correcting a room's false alarms makes its other videos raise fewer."""

import time
from pathlib import Path
from typing import Any, NamedTuple

import actrec
from benchmarks.alerts.receivers import wait_for
from benchmarks.alerts.site import Site, list_cameras, list_events, open_site
from benchmarks.everyday import model as everyday
from benchmarks.everyday.footage import le2i_room, read_rows
from benchmarks.recordings import Recorder
from benchmarks.scorecard import Scorecard
from benchmarks.serving import Server, await_job
from pipeline.recognition.recognizer import Recognizer
from pipeline.store import ModelStore, Provenance, TrainedModel


class Video(NamedTuple):
    path: Path
    has_fall: bool


def _halves(data: Path, room: str) -> tuple[list[Video], list[Video]]:
    """UP-Fall films each take with two cameras, and both of its videos stay on one side."""
    folder = data / room.partition("/")[0]
    rows = [row for row in read_rows(folder / "labels.csv") if room == "upfall" or le2i_room(row["subject"]) == room]
    takes: dict[str, int] = {}
    halves: tuple[list[Video], list[Video]] = [], []
    for row in rows:
        number = takes.setdefault(row["path"].partition("_C")[0], len(takes))
        halves[number % 2].append(Video(folder / row["path"], row["label"] == "fall"))
    return halves


def _play(site: Site, server: Server, video: Path) -> list[dict[str, Any]]:
    """The alerts that it raises as a camera."""
    site.configure({video.stem: {"source": str(video), "model": "start"}}, {"fall": {"label": "fall"}})
    wait_for(lambda: list_cameras(server).get(video.stem, {}).get("state") == "finished")
    time.sleep(1)
    return list_events(server, camera=video.stem, alert="fall")


def _score(videos: list[Video], recorder: Recorder, recognizer: Recognizer) -> tuple[int, int]:
    """False alarms, and missed falls."""
    alarms = [sum(span.label == "fall" for span in recorder[each.path].spans(recognizer)) for each in videos]
    return (
        sum(count for count, each in zip(alarms, videos, strict=True) if not each.has_fall),
        sum(not count for count, each in zip(alarms, videos, strict=True) if each.has_fall),
    )


def correct_room(card: Scorecard, data: Path, room: str, cache: Path) -> None:
    """The model is `everyday`, trained without the room. Its videos are dealt into halves, and each half corrects the
    model for the other: those without a fall play as a camera, and each alert becomes an example of `_background`.
    """
    halves, recorder = _halves(data, room), Recorder(everyday.METHOD, cache)
    videos = halves[0] + halves[1]
    recorder.record([each.path for each in videos])
    shipped = actrec.load("everyday")
    recognizer = shipped.recognizer if room == "upfall" else everyday.train(everyday.gather(data, recorder, (room,)))
    # A stored model needs a description, which nothing here reads.
    description = shipped.manifest.training, shipped.manifest.cross_validation, Provenance(clip_hashes=[], subjects=[])
    before, after, corrections = [], [], 0
    with open_site() as site:
        store = ModelStore(site.folder / "store")
        store.publish("start", TrainedModel(recognizer, *description))
        site.configure({}, {})
        with site.serving() as server:
            for number, (played, scored) in enumerate((halves, halves[::-1])):
                name, examples = f"corrected-{number}", 0
                # Playing takes real time, so videos that raise nothing are left out.
                for video in (each for each in played if _score([each], recorder, recognizer)[0]):
                    for event in _play(site, server, video.path):
                        wanted = {"label": "_background", "model": name}
                        server.admin.post(f"/events/{event['id']}/example", json=wanted).raise_for_status()
                        examples += 1
                corrected = recognizer
                if examples:
                    job = await_job(server.admin, server.admin.post(f"/models/{name}/train"))
                    if job["status"] == "succeeded":
                        corrected = store.load(store.resolve(name)).recognizer
                    else:
                        card.row("  A training failed, so its half stays uncorrected", job["error"]["detail"])
                before.append(_score(scored, recorder, recognizer))
                after.append(_score(scored, recorder, corrected))
                corrections += examples
    (false, missed), (still_false, now_missed) = (map(sum, zip(*each, strict=True)) for each in (before, after))
    card.row(f"{room}: alerts corrected, and videos", f"{corrections}, {len(videos)}")
    card.row(
        "  False alarms on the other half", f"{false} to {still_false}", "half as many", 0 < false >= 2 * still_false
    )
    card.row("  Missed falls", f"{missed} to {now_missed}", "at most one more", now_missed <= missed + 1)
