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
