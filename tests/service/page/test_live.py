import pytest
from playwright.sync_api import expect


def test_a_wave_is_boxed_and_logged_and_the_camera_is_released(visit, server, camera_released):
    page = visit(f"{server.url}/#live")
    page.get_by_role("button", name="Start the camera").click()
    expect(page.locator("#live-status")).to_contain_text("figures, version 1")
    expect(page.locator("#live .box", has_text="wave-two-hands").first).to_be_visible()
    expect(page.get_by_role("log")).to_contain_text("wave-two-hands")
    page.get_by_role("button", name="Stop the camera").click()
    assert camera_released(page)
    expect(page.locator("#events .figure").first).to_contain_text(" s")
    expect(page.locator("#live .box")).to_have_count(0)

    page.get_by_role("button", name="Start the camera").click()
    expect(page.locator("#live-status")).to_contain_text("Watching")
    page.get_by_role("link", name="Models").click()
    assert camera_released(page)


def test_a_refused_stream_says_why(visit, server, camera_released):
    page = visit(f"{server.url}/#live?model=fals")
    page.get_by_role("button", name="Start the camera").click()
    expect(page.locator("#live-error")).to_contain_text("No model named 'fals'")
    assert camera_released(page)


@pytest.mark.parametrize("insecure", [True, False])
def test_only_an_insecure_origin_is_told_why_it_has_no_camera(visit, server, insecure):
    page = visit(f"{server.url}/#live", insecure=insecure)
    expect(page.get_by_role("button", name="Start the camera")).to_be_visible()
    assert page.get_by_role("button", name="Start the camera").is_disabled() == insecure
    assert ("only over HTTPS or on localhost" in page.locator("#live-obstacle").text_content()) == insecure


SET_HIDDEN = """(hidden) => {
    Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
    document.dispatchEvent(new Event("visibilitychange"));
}"""


def test_every_break_in_watching_is_said_and_the_list_survives_it(visit, server, relay):
    relay.target = server
    page = visit(f"{relay.url}/#live", outage=True)
    log, status = page.get_by_role("log"), page.locator("#live-status")
    page.get_by_role("button", name="Start the camera").click()
    expect(log).to_contain_text("wave-two-hands")
    first = log.get_by_role("listitem").last.element_handle()
    for state in ("frozen", "cut"):
        expect(page.locator("#live .box").first).to_be_visible()
        relay.state = state
        expect(page.locator("#live-now")).to_have_text("Not watching")
        expect(page.locator("#live .box")).to_have_count(0)
        relay.state = "open"
        expect(status).to_contain_text("Watching with")
    # A headless browser's tabs are never hidden.
    page.evaluate(SET_HIDDEN, True)
    expect(page).to_have_title("Paused · Live · actrec")
    expect(log).to_contain_text("the tab was hidden")
    page.evaluate(SET_HIDDEN, False)
    expect(status).to_contain_text("Watching with")
    expect(page).to_have_title("Live · actrec")
    assert first.evaluate("(item) => item.isConnected")
