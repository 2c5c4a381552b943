"""From a wrong alert of the built-in model to a camera that uses the corrected one."""

from contextlib import ExitStack

import yaml

import actrec
from benchmarks.alerts.receivers import wait_for
from benchmarks.alerts.site import list_cameras, list_events
from benchmarks.alerts.sources import mjpeg_cameras
from benchmarks.serving import await_job, serving
from rendering import Actor, Scene


def test_a_camera_moves_to_the_model_that_its_corrections_trained(tmp_path, monkeypatch):
    actor = Actor([("stand", 0, 1), ("jumping-jack", 1, 6)], subject=4, height=0.7)
    pictures, store, file = list(Scene([actor], fps=12.5)), tmp_path / "store", tmp_path / "cameras.yaml"
    monkeypatch.setenv("no_proxy", "*")
    alerts = {"jump": {"label": "jumping-jack", "repetitions": 2}}
    with ExitStack() as stack:
        host, _ = stack.enter_context(mjpeg_cameras(pictures, 12.5))
        file.write_text(
            yaml.safe_dump({"cameras": {"hall": {"source": f"http://{host}/", "after_s": 2}}, "alerts": alerts})
        )
        server = stack.enter_context(serving(store=store, settings={"cameras": file}))
        event = wait_for(lambda: list_events(server, alert="jump"))[0]
        assert (event["model"]["name"], event["repetitions"] >= 2) == ("everyday", True)
        example = server.admin.post(f"/events/{event['id']}/example", json={"label": "_background"}).json()
        assert example["model"] == "everyday-corrected"
        job = await_job(server.admin, server.admin.post("/models/everyday-corrected/train"))
        assert job["status"] == "succeeded", job
        assert wait_for(lambda: list_cameras(server)["hall"]["model"]["name"] == "everyday-corrected")
    corrected, original = (actrec.load(name, store) for name in ("everyday-corrected", "everyday"))
    assert corrected.labels == original.labels
    labels = [model.recognize(pictures, fps=12.5).label for model in (original, corrected)]
    assert labels[0] == "jumping-jack" != labels[1]
