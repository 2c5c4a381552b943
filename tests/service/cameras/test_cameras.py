"""A real server, with cameras, a broker and a receiver on loopback."""

import io
import json
import re
import shutil
import stat

import av
import numpy as np
import psutil
import pytest
import yaml
from PIL import Image
from standardwebhooks import Webhook

from benchmarks.alerts.receivers import alerts_among, find_program
from benchmarks.alerts.site import list_cameras, list_events, open_site
from benchmarks.alerts.sources import jumping, mjpeg_cameras
from pipeline.store import ModelStore

pytestmark = pytest.mark.skipif(not find_program("mosquitto"), reason="Mosquitto is not installed")

FPS = 12.5
LEFT = [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]
JUMP = {"label": "jumping-jack"}


@pytest.fixture(scope="module")
def feeds():
    with pytest.MonkeyPatch.context() as patch, mjpeg_cameras(list(jumping(fps=FPS)), FPS) as (host, faults):
        patch.setenv("no_proxy", "*")

        def camera(name, **others):
            source = f"http://admin:hunter2@{host}/{name}?key=hunter2"
            return {"source": source, "model": "figures", "before_s": 2, "after_s": 1, **others}

        yield camera, faults


@pytest.fixture(scope="module")
def home(feeds, store_root):
    camera, _ = feeds
    with open_site() as site:
        shutil.copytree(store_root, site.folder / "store")
        site.configure(
            {"hall": camera("hall", zones={"left": LEFT}), "bath": camera("bath", keep="skeletons", frozen_s=5)},
            {
                "slow": JUMP | {"webhook": f"{site.receiver.url}/hangs", "cameras": ["hall"]},
                "jump": JUMP,
                "on-the-right": JUMP | {"outside": ["left"], "cameras": ["hall"]},
                "camera-down": {"for_s": 0},
            },
        )
        with site.serving() as server:
            yield site, server


@pytest.fixture
def alert(home, eventually):
    return lambda **filters: eventually(lambda: list_events(home[1], **{"alert": "jump"} | filters))[-1]


def pictures_of(response):
    with av.open(io.BytesIO(response.raise_for_status().content)) as container:
        stream = container.streams.video[0].codec_context
        assert (response.headers["content-type"], stream.name, stream.pix_fmt) == ("video/mp4", "h264", "yuv420p")
        return [frame.to_ndarray(format="gray") for frame in container.decode(video=0)]


def retained(site):
    return {each.place: each.body for each in list(site.heard)}


def test_an_alert_has_one_shape_everywhere_and_a_slow_receiver_delays_no_other(home, alert, eventually):
    site, server = home
    event = alert(camera="hall")
    assert (event["label"], event["zones"], event["model"]["name"]) == ("jumping-jack", ["left"], "figures")
    eventually(lambda: all(event["id"] in ids for ids in site.delivered()))
    hook = next(each for each in site.receiver.taken if each.headers["webhook-id"] == event["id"])
    secret = (site.folder / "store/.cameras/webhook-secret").read_text().strip()
    assert Webhook(secret).verify(hook.body, hook.headers) == event == server.admin.get(f"/events/{event['id']}").json()
    assert event in [each.event for each in site.heard if each.place == "actrec/hall/alerts/jump"]
    assert server.admin.get(event["snapshot"]).content in [each.body for each in site.heard]
    assert list_events(server, alert="on-the-right") == []
    metrics = server.client.get("/metrics").text
    assert re.search(r'actrec_deliveries_pending{receiver="webhook:slow"} [1-9]', metrics)
    assert 'actrec_camera_up{camera="hall"}' in metrics


def test_clips_show_the_room_only_where_pictures_are_kept(home, alert, problem):
    _, server = home
    for camera, is_blank in (("hall", False), ("bath", True)):
        event = alert(camera=camera)
        stills = [server.admin.get(route).content for route in (event["snapshot"], f"/cameras/{camera}/snapshot")]
        clip = pictures_of(server.admin.get(event["clip"]))
        assert len(clip) > 3
        for picture in [*clip, *(np.array(Image.open(io.BytesIO(each)).convert("L")) for each in stills)]:
            assert (np.ptp(picture[:, -60:]) < 5) == is_blank
    assert "keep: pictures" in problem(server.admin.post(f"/events/{event['id']}/example"), 409, "conflict")


def test_the_stream_resumes_and_pages_leave_nothing_out(home, eventually):
    _, server = home
    eventually(lambda: len(list_events(server)) >= 3)
    known = list_events(server, limit="2")[::-1]
    streamed = []
    with server.admin.stream("GET", "/events/stream", headers={"Last-Event-ID": known[0]["id"]}) as response:
        for line in response.iter_lines():
            streamed += [json.loads(line[5:])["id"]] if line.startswith("data:") else []
            if len(streamed) == len(known):  # The last is a new one.
                break
    assert streamed[:-1] == [each["id"] for each in known[1:]]
    assert all(each["time"] >= known[-1]["time"] for each in list_events(server, since=known[-1]["time"]))


def test_an_alert_becomes_an_example_and_can_be_corrected_again_and_deleted(home, alert, problem):
    site, server = home
    route = f"/events/{alert(camera='hall')['id']}"
    example = server.admin.post(f"{route}/example").raise_for_status().json()
    assert (example["model"], example["label"]) == ("figures", "jumping-jack")
    assert example["person"]["x"] == pytest.approx(0.3, abs=0.1)
    again = server.admin.post(f"{route}/example", json={"label": "_background"})
    assert (again.status_code, again.json()["id"]) == (200, example["id"])
    assert server.admin.get(route).json()["example"]["label"] == "_background"
    assert server.admin.delete(route).status_code == 204
    problem(server.admin.get(f"{route}/clip"), 404, "event_not_found")
    assert not list(site.folder.rglob(f"{route.rpartition('/')[2]}*"))
    assert [each["label"] for each in server.admin.get("/models/figures/examples").json()] == ["_background"]


def test_home_assistant_is_told_of_topics_that_exist(home, alert, eventually):
    site, _ = home
    alert(camera="hall")
    eventually(lambda: any((each.place, each.body) == ("actrec/hall/action", b"jumping-jack") for each in site.heard))
    topics = retained(site)
    entities = [json.loads(body) for topic, body in topics.items() if re.match(r"homeassistant/\w+/actrec/hall", topic)]
    assert {each["name"] for each in entities} >= {"Presence", "Action", "Jump", "Jump snapshot", "Camera down"}
    assert len({each["unique_id"] for each in entities}) == len(entities)
    for entity in entities:
        if entity["name"] in ("Presence", "Action", "Jump", "Jump snapshot"):
            wanted = [entity.get("state_topic") or entity["image_topic"], *(a["topic"] for a in entity["availability"])]
            eventually(lambda wanted=wanted: retained(site).keys() >= set(wanted))


def test_a_frozen_camera_is_an_alert(home, feeds, eventually, problem):
    (site, server), (_, faults) = home, feeds
    faults["bath"] = "repeats"
    eventually(lambda: any("same picture" in (each.event["detail"] or "") for each in list(site.receiver.taken)))
    eventually(lambda: retained(site)["actrec/bath/availability"] == b"offline")
    problem(server.admin.get("/cameras/bath/snapshot"), 503, "no_picture")
    faults.clear()
    eventually(lambda: list_cameras(server)["bath"]["state"] == "connected")


def test_cameras_follow_an_alias_and_the_file_but_not_a_broken_file(home, eventually):
    site, server = home
    store, file = ModelStore(site.folder / "store"), site.folder / "cameras.yaml"
    archive = server.admin.get("/models/figures/versions/1/export").raise_for_status().content
    server.admin.post("/models/figures/import", content=archive).raise_for_status()
    server.admin.put("/models/figures/aliases/default", json={"version": 2}).raise_for_status()
    eventually(lambda: list_cameras(server)["hall"]["model"]["version"] == store.resolve("figures").version == 2)

    content = yaml.safe_load(file.read_text())
    file.write_text("cameras: [")
    assert "line 1" in eventually(lambda: list_cameras(server)["hall"]["file_error"])
    assert list_cameras(server)["bath"]["state"] == "connected"
    del content["cameras"]["bath"]
    file.write_text(yaml.safe_dump(content))
    eventually(lambda: [(name, each["file_error"]) for name, each in list_cameras(server).items()] == [("hall", None)])
    eventually(lambda: not any(body for topic, body in retained(site).items() if "/bath__" in topic))


def test_files_are_private_and_no_password_gets_out(home, alert):
    site, server = home
    alert()
    files = [path for path in (site.folder / "store/.cameras").rglob("*") if path.name != "staged"]
    assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in files)
    told = [server.log.read_bytes(), *(server.admin.get(path).content for path in ("/cameras", "/events", "/metrics"))]
    told += [each.body for each in site.heard + site.receiver.taken] + [p.read_bytes() for p in files if p.is_file()]
    assert b"hunter2" not in b"".join(told)
    assert not any("/cv2/" in each.path for each in psutil.Process(server.process.pid).memory_maps())


def test_a_replica_takes_over_from_a_killed_one_and_sends_what_it_owed(home, eventually):
    site, first = home
    with site.serving() as second:
        assert list_cameras(second).keys() == list_cameras(first).keys()
        assert eventually(lambda: second.admin.get("/cameras/hall/snapshot").is_success)
        assert "actrec_camera_up{" not in second.client.get("/metrics").text
        site.receiver.stop()
        site.broker.stop()
        newest = list_events(first)[0]["id"]
        owed = eventually(lambda: {e["id"] for e in list_events(second, alert="jump") if e["id"] > newest})
        first.process.kill()
        site.broker.start()
        site.receiver.start()
        eventually(lambda: all(owed <= ids for ids in site.delivered()))
        eventually(lambda: list_cameras(second)["hall"]["state"] == "connected")
        eventually(lambda: retained(site)["actrec/status"] == b"online")
        second.process.kill()
        eventually(lambda: retained(site)["actrec/status"] == b"offline")
    assert {each.event["alert"] for each in alerts_among(site.heard)} <= {"jump", "slow", "camera-down"}


def test_a_mistake_in_the_file_stops_the_start(run_actrec, tmp_path):
    (file := tmp_path / "cameras.yaml").write_text("cameras:\n  hall:\n    sorce: 0\n")
    run = run_actrec("serve", "--port", "0", "--store", tmp_path / "store", "--cameras", file)
    assert run.returncode == 1
    assert "line 3, cameras.hall.sorce: There is no such setting. Did you mean source?" in run.stderr
