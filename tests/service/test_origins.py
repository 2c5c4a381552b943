import socket

import httpx
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from actrec.errors import ForbiddenOriginError
from benchmarks.serving import serving
from service.api.origins import check_origin


def test_a_default_port_that_a_proxy_spells_out_is_the_same_origin_but_another_port_is_not():
    check_origin("https://Cam.example.com", host="cam.example.com:443", allowed=())
    with pytest.raises(ForbiddenOriginError, match="ACTREC_CORS_ORIGINS"):
        check_origin("https://cam.example.com", host="cam.example.com:8443", allowed=())


def test_a_star_admits_even_a_page_with_no_origin_of_its_own():
    check_origin("null", host="", allowed=("*",))
    with pytest.raises(ForbiddenOriginError):
        check_origin("null", host="", allowed=())


@pytest.fixture
def send(server, walk, read_response):
    """Post a clip with exactly these headers. PORT stands for the server's."""

    def post(headers, version="1.1"):
        port = httpx.URL(server.url).port
        lines = [f"POST /recognize HTTP/{version}", *headers.split("|"), f"Content-Length: {len(walk)}", "\r\n"]
        with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
            connection.sendall("\r\n".join(lines).replace("PORT", str(port)).encode() + walk)
            return read_response(connection)

    return post


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ("Host: evil.example", "forbidden_host"),
        ("Host: localhost.evil.example.:PORT", "forbidden_host"),
        ("Host: evil.example:PORT|Connection: keep-alive|X-Forwarded-For: 127.0.0.1", "forbidden_host"),
        ("Host: localhost:PORT|Origin: https://evil.example", "forbidden_origin"),
        ("Host: localhost:PORT|Origin: null", "forbidden_origin"),
        ("Host: localhost:PORT|Origin: http://localhost:1|Sec-Fetch-Site: same-site", "forbidden_origin"),
        ("Host: a.example|Via: proxy|Origin: https://evil.example|Sec-Fetch-Site: cross-site", "forbidden_origin"),
    ],
)
def test_other_sites_are_refused(send, problem, headers, code):
    assert "ACTREC_" in problem(send(headers), 403, code)


@pytest.mark.parametrize(
    ("headers", "version"),
    [
        ("Host: [::1]:PORT|Origin: http://[::1]:PORT", "1.1"),
        ("Host: app.localhost:PORT", "1.1"),
        ("Host: a.example|X-Forwarded-For: 127.0.0.1|Origin: https://a.example", "1.1"),
        ("Host: a.example:1|Connection: keep-alive", "1.1"),
        ("Host: a.example|Connection: upgrade|Origin: http://a.example:1", "1.1"),
        ("Host: a.example|Connection: close", "1.1"),
        ("Host: 127.0.0.1:PORT|Origin: http://a.example", "1.0"),
        ("Host: 127.0.0.1:PORT|Origin: https://a.example|Sec-Fetch-Site: same-origin", "1.1"),
    ],
)
def test_local_names_and_proxies_are_served(send, headers, version):
    assert send(headers, version).json()["label"] == "walk"


def test_a_rebound_name_opens_no_stream(server):
    port = httpx.URL(server.url).port
    with socket.create_connection(("127.0.0.1", port)) as direct, pytest.raises(InvalidStatus, match="403"):
        connect(f"ws://evil.example:{port}/stream", sock=direct, origin=f"http://evil.example:{port}").close()


def test_listed_hosts_and_origins_are_the_only_ones(walk, problem):
    with serving(settings={"allowed_hosts": "A.example", "cors_origins": "https://app.example"}) as server:
        headers = {"Host": "a.example", "Origin": "https://app.example", "Sec-Fetch-Site": "cross-site"}
        assert server.client.post("/recognize", content=walk, headers=headers).is_success
        problem(server.client.get("/models", headers={"Host": "b.example", "Via": "proxy"}), 403, "forbidden_host")
