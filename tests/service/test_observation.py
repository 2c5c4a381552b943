import json

from prometheus_client.parser import text_string_to_metric_families


def samples(server):
    families = text_string_to_metric_families(server.client.get("/metrics").text)
    return {(each.name, *sorted(each.labels.values())): each.value for family in families for each in family.samples}


def test_a_recognition_shows_in_the_metrics(server, walk):
    before = samples(server)
    server.client.post("/recognize?threshold=0", content=walk)
    after = samples(server)
    for key in [
        ("actrec_requests_total", "/recognize", "200", "POST"),
        ("actrec_verdicts_total", "1", "figures", "recognized"),
        *(("actrec_stage_seconds_count", stage) for stage in ("upload", "queue", "decode", "analyse")),
    ]:
        assert after[key] == before.get(key, 0) + 1
    assert (after["actrec_queue_waiting",], after["actrec_workers_alive",]) == (0, 1)


def test_callers_cannot_invent_metric_labels(server):
    server.client.get("/invented")
    server.client.get("/models/invented")
    server.client.post("/recognize?model=invented")
    assert "invented" not in server.client.get("/metrics").text
    assert ("actrec_requests_total", "/models/{name}", "404", "GET") in samples(server)


def test_a_request_is_logged_as_json_under_its_id(server, eventually):
    assert server.client.get("/models", headers={"X-Request-ID": "mine-1"}).headers["x-request-id"] == "mine-1"
    request_id = server.client.get("/models/a%0Ab", headers={"X-Request-ID": 'a "b'}).headers["x-request-id"]
    assert request_id.isalnum()
    eventually(lambda: request_id in server.log.read_text())
    lines = [json.loads(line) for line in server.log.read_text().splitlines()]
    (line,) = (line for line in lines if line.get("request_id") == request_id)
    assert (line["path"], line["status"], line["code"]) == ("/models/a\nb", 422, "invalid_name")
