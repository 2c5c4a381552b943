"""The page as an operator may deploy it: under a proxy's prefix, with the key required for everything."""

import re

import pytest
from playwright.sync_api import expect

from benchmarks.serving import serving

PREFIX = "/tools/actrec/"
REQUEST_LINE = re.compile(rb"(GET|POST|PUT|DELETE) (/\S*) HTTP/1.1\r\n")


def without_prefix(data):
    """An address outside the prefix is sent where the server has nothing."""
    if not (request := REQUEST_LINE.match(data)):
        return data
    path = request[2].decode()
    inner = f"/{path.removeprefix(PREFIX)}" if path.startswith(PREFIX) else "/outside-the-prefix"
    return data.replace(request[2], inner.encode(), 1)


@pytest.fixture
def proxied_url(store_root, relay):
    with serving(store=store_root, settings={"require_key": True, "default_model": "figures"}) as relay.target:
        relay.rewrite = without_prefix
        yield relay.url + PREFIX


def test_trying_and_live_work_once_the_key_is_given(proxied_url, visit, enter_key, camera_released):
    page = visit(proxied_url, refusals=[401])
    page.get_by_role("button", name="Enter the key").click()
    enter_key(page, "not-the-key")
    expect(page.locator("#key-error")).to_contain_text("did not accept")
    enter_key(page)
    page.get_by_role("button", name="Use the sample").click()
    expect(page.locator("#explanation img")).to_be_visible()
    expect(page.locator("#curl")).to_contain_text(f'Bearer $ACTREC_API_KEY" -F file=@sample.mp4 {proxied_url}recognize')

    page.get_by_role("link", name="Live").click()
    page.get_by_role("button", name="Start the camera").click()
    expect(page.locator("#live-status")).to_contain_text("Watching with figures")
    page.get_by_role("button", name="Forget key").click()
    expect(page.get_by_role("heading", name="This needs the API key")).to_be_visible()
    assert camera_released(page)
