import base64
import json
import os
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from rendering import Actor, Scene, encode_video, render_clip


def choose(page, content, name="clip.mp4"):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a video").click()
    chooser.value.set_files({"name": name, "mimeType": "application/octet-stream", "buffer": content})


def test_the_sample_gets_a_verdict_scores_and_an_explanation(visit, server):
    page = visit(f"{server.url}/#try?model=basic-actions")
    page.get_by_role("button", name="Use the sample").click()
    sample = server.client.get("/static/sample.mp4").content
    answer = server.client.post("/recognize?model=basic-actions", content=sample).json()
    expect(page.locator("#verdict-label")).to_have_text(answer["label"])
    expect(page.locator("#score-bars .clipped")).to_have_text(list(answer["scores"]))
    expect(page.locator("#explanation img")).to_be_visible()
    assert page.locator("#explanation img").evaluate("async (image) => (await image.decode(), image.naturalWidth)")


def test_a_segment_seeks_to_its_start_and_its_box_covers_the_person(visit, server):
    actors = [Actor([("wave-two-hands", 0, 5)], x=0.25), Actor([("jumping-jack", 2, 5)], subject=1, x=0.75)]
    scene = Scene(actors)
    page = visit(server.url)
    page.emulate_media(reduced_motion="reduce")  # Which keeps the video paused.
    choose(page, encode_video(scene))
    page.get_by_role("button", name=": jumping-jack").first.click()
    box = page.locator("#player .box", has_text="jumping-jack")
    expect(box).to_be_visible()
    video = page.get_by_label("Your clip")
    time_s = video.evaluate("(video) => video.currentTime")
    assert time_s > 1
    frame, drawn, true = video.bounding_box(), box.bounding_box(), scene.boxes(max(time_s, 2))[1]
    centre = frame["x"] + frame["width"] * (true.x + true.width / 2) / scene.width
    assert drawn["x"] < centre < drawn["x"] + drawn["width"] < frame["x"] + frame["width"]


def test_a_dropped_format_that_the_browser_cannot_play_still_gets_its_result(visit, server):
    avi = encode_video(render_clip("walk"), codec="mpeg4", container="avi")
    page = visit(server.url)
    dropped = page.evaluate_handle(
        """(encoded) => {
            const dropped = new DataTransfer();
            dropped.items.add(new File([Uint8Array.from(atob(encoded), (byte) => byte.charCodeAt(0))], "old.avi"));
            return dropped;
        }""",
        base64.b64encode(avi).decode(),
    )
    page.get_by_text("Drop a video here").dispatch_event("drop", {"dataTransfer": dropped})
    expect(page.locator("#unplayable")).to_be_visible()
    expect(page.locator("#score-bars .best")).to_contain_text("walk")
    expect(page.locator(".segment").first).to_be_visible()


def test_a_bad_file_and_a_still_clip_are_explained(visit, server, blank_video):
    page = visit(server.url, refusals=[422])
    choose(page, b"Not a video at all.", "notes.txt")
    expect(page.locator("#try-error")).to_contain_text("notes.txt")
    choose(page, blank_video(25))
    expect(page.locator("#verdict-label")).to_have_text("No motion")
    expect(page.locator("#timeline-note")).to_contain_text("Nobody moves")
    expect(page.locator("#try-error")).to_be_empty()
    expect(page.locator("#scores")).to_be_hidden()


def test_the_best_score_leads_whatever_its_kind(visit, server, walk):
    """The answers are made up, since `similarity` needs an extra. Labels that look like numbers lose their order."""
    answer = server.client.post("/recognize", content=walk).json()
    answer |= {"status": "unknown", "label": None, "best_match": "2"}
    page = visit(server.url)
    page.route("**/recognize*", lambda route: route.fulfill(json=answer))
    for score_type, best, worst, meaning in [
        ("svm", 0.9, -0.3, "right of the line"),
        ("hausdorff", 2.0, 8.0, "Lower is better"),
        ("similarity", 0.8, 0.2, "Similarity"),
    ]:
        answer |= {"score_type": score_type, "scores": {"2": best, "1": worst}}
        choose(page, walk)
        expect(page.locator("#score-meaning")).to_contain_text(meaning)
        expect(page.locator("#score-bars .clipped")).to_have_text(["2", "1"])
        first, second = page.locator(".bar").evaluate_all(
            "(bars) => bars.map((bar) => parseFloat(getComputedStyle(bar, '::before').width))"
        )
        assert first > 2 * second
    expect(page.locator("#verdict-label")).to_have_text("Unknown action")
    expect(page.locator("#verdict-detail")).to_contain_text("The closest is “2”")


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_the_curl_line_works_whatever_the_file_is_called(visit, server, walk, tmp_path):
    name = """-it's "a" $(echo walk);type=x,y.mp4"""
    (tmp_path / name).write_bytes(walk)
    page = visit(f"{server.url}/#try?model=figures:1")
    choose(page, walk, name)
    expect(page.locator("#curl")).to_contain_text("curl")
    shell = ["sh", "-c", page.locator("#curl").text_content()]
    printed = subprocess.check_output(shell, cwd=tmp_path, env={"PATH": os.environ["PATH"]})
    assert json.loads(printed)["best_match"] == "walk"
