import pytest


@pytest.mark.parametrize(
    ("path", "media_type"),
    [("/", "text/html"), ("/static/js/main.js", "text/javascript"), ("/static/css/theme.css", "text/css")],
)
def test_files_are_typed_restricted_and_revalidated(server, path, media_type):
    headers = server.client.get(path).raise_for_status().headers
    assert headers["content-type"].startswith(media_type)
    assert headers["content-security-policy"].startswith("default-src 'none'")
    assert "unsafe" not in headers["content-security-policy"]
    assert headers["cache-control"] == "no-cache"
    assert server.client.get(path, headers={"If-None-Match": headers["etag"]}).status_code == 304


def test_a_missing_file_is_a_problem(server, problem):
    assert "missing.js" in problem(server.client.get("/static/missing.js"), 404, "not_found")
