import io
import json
import os
import re
import shutil
import subprocess

import av
import numpy as np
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


def test_a_click_seeks_to_its_place_and_the_numbered_box_covers_the_person(visit, server):
    actors = [Actor([("wave-two-hands", 0, 5)], x=0.25), Actor([("jumping-jack", 2, 5)], subject=1, x=0.75)]
    scene = Scene(actors)
    page = visit(server.url)
    page.emulate_media(reduced_motion="reduce")  # Which keeps the video paused.
    choose(page, encode_video(scene))
    segment = page.get_by_role("button", name=": jumping-jack").first
    segment.click()
    box = page.locator("#player .box", has_text="jumping-jack")
    expect(box).to_be_visible()
    video = page.get_by_label("Your clip")
    time_s = video.evaluate("(video) => video.currentTime")
    person, start_s, end_s = re.findall(r"Person (\d+).*, (\S+) s to (\S+) s", segment.get_attribute("title"))[0]
    assert time_s == pytest.approx((float(start_s) + float(end_s)) / 2, abs=0.15)
    expect(box.locator(".number")).to_have_text(person)
    frame, drawn, true = video.bounding_box(), box.bounding_box(), scene.boxes(max(time_s, 2))[1]
    centre = frame["x"] + frame["width"] * (true.x + true.width / 2) / scene.width
    assert drawn["x"] < centre < drawn["x"] + drawn["width"] < frame["x"] + frame["width"]


def starting_late(video):
    """The same pictures, a second after a sound has begun."""
    with av.open(io.BytesIO(video)) as source, av.open(file := io.BytesIO(), "w", "mp4") as target:
        pictures, sound = target.add_stream_from_template(source.streams.video[0]), target.add_stream("aac", 8000)
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
        silence.sample_rate, silence.pts = 8000, 0
        target.mux([*sound.encode(silence), *sound.encode()])
        for packet in source.demux(video=0):
            if packet.size:
                delay = round(1 / packet.time_base)
                packet.pts, packet.dts, packet.stream = packet.pts + delay, packet.dts + delay, pictures
                target.mux(packet)
    return file.getvalue()


def test_any_format_plays_on_the_timelines_clock(visit, server, drop, tmp_path):
    clip = render_clip("walk", duration_s=2)
    page = visit(server.url)
    for name, content in {
        "old.avi": encode_video(clip, codec="mpeg4", container="avi"),
        "recorder.ts": encode_video(clip, container="mpegts"),
        "late.mp4": starting_late(encode_video(clip)),
    }.items():
        (tmp_path / name).write_bytes(content)
        drop(page.locator("#try-drop"), tmp_path / name)
        expect(page.locator("#curl")).to_contain_text(name)
        expect(page.locator("#player .box").first).to_be_visible()
        assert page.get_by_label("Your clip").evaluate("(video) => video.duration") == pytest.approx(2, abs=0.05)


def test_the_last_choice_wins(visit, server, relay, walk):
    page = visit(server.url)
    page.route("**/sample.mp4", lambda route: route.continue_(url=f"{relay.url}/static/sample.mp4"))
    relay.target, relay.state = server, "frozen"
    with page.expect_request("**/sample.mp4"):
        page.get_by_role("button", name="Use the sample").click()
    with page.expect_event("requestfailed", lambda request: request.url.endswith("sample.mp4")):
        choose(page, walk, "mine.mp4")
    expect(page.locator("#curl")).to_contain_text("mine.mp4")


def test_a_crowds_lanes_leave_the_video_in_view_and_take_one_tab(visit, server, walk):
    timeline = server.client.post("/timeline", content=walk).json()
    timeline["segments"] = [timeline["segments"][0] | {"actor": actor} for actor in range(1, 33)]
    page = visit(server.url)
    page.route("**/timeline*", lambda route: route.fulfill(json=timeline))
    choose(page, walk)
    page.locator(".segment").first.evaluate("(segment) => segment.focus({preventScroll: true})")
    page.keyboard.press("End")
    expect(page.get_by_role("button", name="Person 32:")).to_be_focused()
    expect(page.get_by_label("Your clip")).to_be_in_viewport(ratio=0.99)
    page.keyboard.press("Shift+Tab")
    expect(page.locator("#lanes :focus")).to_have_count(0)


def test_what_is_not_one_video_gets_plain_words(visit, server, drop, clips, zipped, tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "letter.docx").write_bytes(zipped({"word/document.xml": "Dear"}))
    page = visit(server.url)
    for name, words in {"": "That is a folder", "empty.mp4": "is empty", "letter.docx": "is not a video"}.items():
        drop(page.locator("#try-drop"), tmp_path / name)
        expect(page.locator("#try-error")).to_contain_text(words)
    drop(page.locator("#try-drop"), *clips.values())
    expect(page.locator("#try-hint")).to_contain_text("one video at a time")
    expect(page.locator("#try-error")).to_be_empty()


def test_a_bad_file_and_a_still_clip_are_explained(visit, server, blank_video):
    page = visit(server.url, refusals=[422])
    choose(page, b"Not a video at all.", "notes.txt")
    expect(page.locator("#try-error")).to_contain_text("notes.txt")
    choose(page, blank_video(25))
    expect(page.locator("#verdict-label")).to_have_text("No motion")
    expect(page.locator("#timeline-note")).to_contain_text("Nobody acts")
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


def test_a_verdict_says_what_else_it_saw_and_what_it_could_not(visit, server, walk):
    answer = server.client.post("/recognize", content=walk).json()
    answer |= {"crowded": True, "actions": [*answer["actions"], {"label": "fall", "start_s": 1.5, "end_s": 2}]}
    page = visit(server.url)
    page.emulate_media(reduced_motion="reduce")
    page.route("**/recognize*", lambda route: route.fulfill(json=answer))
    choose(page, walk)
    expect(page.locator("#verdict-detail")).to_contain_text("too many people")
    expect(page.locator("#player")).to_be_visible()
    page.get_by_role("button", name="fall", exact=True).click()
    assert page.get_by_label("Your clip").evaluate("(video) => video.currentTime") == 1.5
    answer |= dict.fromkeys(["label", "best_match", "confidence"]) | {"status": "unknown", "scores": {}, "actions": []}
    choose(page, walk)
    expect(page.locator("#verdict-label")).to_have_text("Nobody seen")
    expect(page.locator("#scores")).to_be_hidden()


def test_a_clip_that_met_no_server_is_recognised_when_it_is_back(visit, server, relay, walk):
    relay.target = server
    page = visit(relay.url, outage=True)
    expect(page.locator("#try-knows")).not_to_be_empty()
    relay.state = "cut"
    choose(page, walk)
    expect(page.locator("#try-error")).to_contain_text("did not answer")
    expect(page.locator("#offline")).to_contain_text("not answering")
    relay.state = "open"
    expect(page.locator("#score-bars .best")).to_contain_text("walk")
    expect(page.locator("#try-error")).to_be_empty()
