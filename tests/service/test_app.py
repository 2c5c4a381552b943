import re
from pathlib import Path

import psutil
import pytest

from service.settings import Settings

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("probe", ["live", "ready"])
def test_health(server, probe):
    assert server.client.get(f"/health/{probe}").json() == {"status": "ok"}


def test_models_are_listed_and_described(server, clips):
    described = server.client.get("/models/figures").json()
    assert described in server.client.get("/models").json()
    assert described["aliases"] == {"default": 1}
    assert set(server.client.get("/models/figures/versions/1").json()["labels"]) == clips.keys()


@pytest.mark.parametrize(
    ("path", "status", "code"),
    [
        ("/models/fals", 404, "model_not_found"),
        ("/models/figures/versions/2", 404, "model_not_found"),
        ("/models/figures/versions/one", 422, "invalid_parameter"),
        ("/models/a%00b", 422, "invalid_name"),
        ("/recognise", 404, "not_found"),
        ("/static-offline-docs/missing.js", 404, "not_found"),
        ("/recognize", 405, "method_not_allowed"),
    ],
)
def test_every_error_is_a_problem(server, problem, path, status, code):
    assert problem(server.client.get(path), status, code)


def test_a_wrong_method_is_told_the_right_one(server):
    assert server.client.get("/recognize").headers["allow"] == "POST"
    assert server.client.post("/models/a/aliases/b").headers["allow"] == "DELETE, GET, HEAD, PUT"


def test_the_openapi_document_types_every_error(server):
    response = server.client.get("/openapi.json")
    document = response.json()
    assert set(re.findall(r"#/components/schemas/([\w-]+)", response.text)) == document["components"]["schemas"].keys()
    for operations in document["paths"].values():
        for operation in operations.values():
            for status, answer in operation["responses"].items():
                assert status.startswith("2") or answer["content"].keys() == {"application/problem+json"}


def test_the_openapi_document_gives_fps_to_every_route_that_takes_a_video(server):
    paths = server.client.get("/openapi.json").json()["paths"]
    names = {
        path: [each["name"] for each in paths[path]["post"]["parameters"]]
        for path in ("/recognize", "/timeline", "/explain", "/preview", "/timeline/jobs")
    }
    assert all(each.count("fps") == 1 for each in names.values())
    assert names["/recognize"] == ["model", "threshold", "fps"]


def test_the_front_process_loads_no_image_library(server, walk):
    assert server.client.post("/recognize", content=walk).is_success
    front = psutil.Process(server.process.pid)

    def libraries(process):
        return {name for name in ("av", "cv2", "numba") if any(f"/{name}/" in m.path for m in process.memory_maps())}

    assert libraries(front) == set()
    assert libraries(front.children()[0]) == {"av", "cv2", "numba"}


def test_every_setting_is_documented():
    documented = set(re.findall(r"^\| `ACTREC_(\w+)`", (DOCS / "deployment.md").read_text(), re.MULTILINE))
    assert documented == {name.upper() for name in Settings.model_fields}
