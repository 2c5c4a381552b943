import json

import pytest

from benchmarks.serving import KEY


@pytest.fixture
def page(visit, server):
    """/docs with the recognition form open."""
    page = visit(f"{server.url}/docs", refusals=[422])
    page.get_by_text("Name the action in a video").click()
    return page


def execute(page):
    page.get_by_role("button", name="Execute").click()
    return json.loads(page.locator(".live-responses-table .highlight-code code").inner_text())


def test_a_clip_can_be_uploaded_beside_a_blank_picker(page, clips):
    page.locator("[data-property-name=frames]").get_by_role("button", name="Add").click()
    page.locator("[data-property-name=file] input[type=file]").set_input_files(clips["walk"])
    assert execute(page)["best_match"] == "walk"


def test_frames_can_be_uploaded(page, walk_frames):
    images, fps = walk_frames
    row = page.locator("[data-property-name=frames]")
    for index, image in enumerate(images[:24:3]):
        row.get_by_role("button", name="Add").click()
        picker = row.locator("input[type=file]").nth(index)
        picker.set_input_files({"name": f"{index}.jpg", "mimeType": "image/jpeg", "buffer": image})
    page.locator("[data-property-name=fps] input[type=text]").fill(str(fps / 3))
    assert execute(page)["video"]["duration_s"] == pytest.approx(24 / fps, abs=0.01)


def test_the_authorize_button_sends_the_key(page):
    page.get_by_text("Name the action in a video").click()
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator(".modal-ux input").fill(KEY)
    page.locator(".modal-ux button.authorize").click()
    page.locator(".modal-ux button.btn-done").click()
    page.get_by_text("List the jobs").click()
    assert execute(page) == []


def test_reset_forgets_the_clip_and_sends_nothing_in_its_place(page, clips):
    page.locator("[data-property-name=file] input[type=file]").set_input_files(clips["walk"])
    page.get_by_role("button", name="Reset").click()
    assert execute(page)["code"] == "missing_input"
