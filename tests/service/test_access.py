import re
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from actrec.errors import SettingsError, UnauthorizedError
from benchmarks.serving import serving
from service.api.api_key import load_key
from service.settings import read_settings

PROBES = {"/health/live", "/health/ready", "/metrics"}
RECOGNITION = {"/recognize", "/timeline", "/explain", "/preview"}
MODELS = {"/models", "/models/{name}", "/models/{name}/versions/{version}", "/methods"}


def open_operations(server):
    """Those that take a wrong key. The document must declare the key for exactly the others."""
    found = set()
    for path, operations in server.client.get("/openapi.json").json()["paths"].items():
        for method, operation in operations.items():
            url = re.sub(r"{\w+}", "1", path)
            refused = (
                server.client.request(method, url, headers={"Authorization": b"Bearer wr\xf6ng"}).status_code == 401
            )
            assert refused == ("security" in operation), (method, path)
            if not refused:
                found.add((method, path))
    return found


def test_only_recognising_and_reading_models_are_open(server):
    assert open_operations(server) == {("get", path) for path in PROBES | MODELS} | {("post", p) for p in RECOGNITION}


@pytest.mark.parametrize("route", ["POST /models/a/examples", "PUT /models/a/aliases/default"])
def test_the_key_is_checked_before_the_body_is_read(server, open_upload, read_response, problem, route):
    with open_upload(server, b"", length=1000, route=route) as connection:
        response = read_response(connection)
    assert ".api-key" in problem(response, 401, "unauthorized")
    assert response.headers["www-authenticate"] == "Bearer"


def test_no_other_origin_is_allowed_by_default(server):
    assert (
        "access-control-allow-origin" not in server.client.get("/models", headers={"Origin": "http://a.test"}).headers
    )


def test_a_locked_down_server_with_a_generated_key(tmp_path, walk):
    settings = {"api_key": "", "require_key": True, "cors_origins": "https://a.test/, https://b.test"}
    with serving(store=tmp_path, settings=settings) as server:
        key = (tmp_path / ".api-key").read_text().strip()
        assert open_operations(server) == {("get", path) for path in PROBES}
        assert server.client.post("/recognize", content=walk, headers={"Authorization": f"Bearer {key}"}).is_success
        for origin, allowed in [("https://a.test", "https://a.test"), ("https://c.test", None)]:
            asking = {"Access-Control-Request-Method": "PUT", "Access-Control-Request-Headers": "authorization"}
            response = server.client.options("/recognize", headers={"Origin": origin, **asking})
            assert response.headers.get("access-control-allow-origin") == allowed
        log = server.log.read_text()
    assert str(tmp_path / ".api-key") in log
    assert key not in log
    assert stat.S_IMODE((tmp_path / ".api-key").stat().st_mode) == 0o600


def test_replicas_that_start_together_agree_on_the_key(tmp_path, monkeypatch):
    monkeypatch.delenv("ACTREC_API_KEY", raising=False)
    with ThreadPoolExecutor(8) as threads:
        keys = list(threads.map(load_key, [read_settings(store=tmp_path / "new")] * 8))
    for key in keys:
        key.check((tmp_path / "new" / ".api-key").read_text().strip())
        with pytest.raises(UnauthorizedError):
            key.check("")


def test_a_store_that_cannot_keep_a_key_refuses_every_key(tmp_path, monkeypatch):
    monkeypatch.delenv("ACTREC_API_KEY", raising=False)
    (tmp_path / "file").touch()
    with pytest.raises(UnauthorizedError, match="Set ACTREC_API_KEY"):
        load_key(read_settings(store=tmp_path / "file" / "store")).check("anything")
    with pytest.raises(SettingsError, match="ACTREC_REQUIRE_KEY"):
        load_key(read_settings(store=tmp_path / "file" / "store", require_key=True))


def test_a_bad_key_setting_is_not_repeated():
    with pytest.raises(SettingsError, match="ACTREC_API_KEY") as caught:
        read_settings(api_key="hunter two")
    assert "hunter" not in str(caught.value)
