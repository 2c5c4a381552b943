import shutil

import pytest
from playwright.sync_api import expect

from benchmarks.serving import KEY, await_job, serving
from pipeline.methods import DEFAULT_METHOD
from rendering import encode_video, render_clip
from service.settings import Settings

MARKUP = "<img src=x onerror=alert(1)><b>walk</b>"


@pytest.fixture
def teach(visit, school, enter_key):
    def open_model(name, url=school.url, **options):
        page = visit(f"{url}/#teach?model={name}", **options)
        page.get_by_role("button", name="Enter the key").click()
        expect(page.get_by_role("dialog")).to_contain_text(".api-key")
        enter_key(page)
        return page

    return open_model


def add_action(page, label, files=()):
    page.get_by_label("New action").fill(label)
    page.get_by_role("button", name="Add action").click()
    card = page.get_by_role("group", name=label, exact=True)
    if files:
        with page.expect_file_chooser() as chooser:
            card.get_by_role("button", name="Add files").click()
        chooser.value.set_files(files)
        expect(card.locator(".stored")).to_have_count(len(files))
    return card


def train(page, method="motion-fisher"):
    page.get_by_label("Method").select_option(method)
    page.get_by_role("button", name="Train", exact=True).click()


def filed(server, name):
    return [(each["label"], each["subject"]) for each in server.admin.get(f"/models/{name}/examples").json()]


def test_from_no_model_to_a_promoted_one_with_markup_as_a_label(teach, school, dataset, camera_released):
    page = teach("page-taught", outage=True)
    walks = sorted((dataset / "walk").iterdir())
    walking = add_action(page, MARKUP, walks)
    walking.get_by_role("button", name=f"Remove {walks[2].name}").click()
    expect(walking.locator(".stored")).to_have_count(2)
    train(page)
    expect(page.locator("#report")).to_contain_text("No accuracy yet")

    waving = add_action(page, "wave", [min((dataset / "wave-two-hands").iterdir())])
    waving.get_by_role("button", name="Record").click()
    for setting, value in {"countdown": "1", "seconds": "2", "takes": "1"}.items():
        page.locator(f"[name={setting}]").select_option(value)
    page.route("**/page-taught/examples", lambda route: route.abort(), times=1)
    page.get_by_role("button", name="Start recording").click()
    expect(page.locator("#recorder-status")).to_contain_text("1 could not be uploaded")
    page.get_by_role("button", name="Close").click()
    assert camera_released(page)
    train(page)
    expect(page.locator("#train-error")).to_contain_text("“wave” are not saved")
    waving.get_by_role("button", name="Retry").click()
    expect(waving.locator(".stored")).to_have_count(2)
    expect(page.locator("#train-error")).to_be_empty()
    examples = school.admin.get("/models/page-taught/examples").json()
    assert [example["label"] for example in examples] == [MARKUP, MARKUP, "wave", "wave"]

    train(page)
    matrix = page.get_by_role("table", name="Confusion matrix")
    expect(matrix.get_by_role("rowheader")).to_have_text([MARKUP, "wave"])
    assert sum(map(int, matrix.locator("tbody td").all_inner_texts())) == len(examples)
    expect(page.locator("#report")).to_contain_text("This figure is optimistic")
    page.get_by_role("button", name="Promote version 2").click()
    expect(page.locator("#report")).to_contain_text("Version 2 is the default")
    assert school.client.get("/models/page-taught").json()["aliases"] == {"default": 2}

    page.get_by_role("link", name="Try it live").click()
    page.get_by_role("button", name="Start the camera").click()
    expect(page.locator("#live-status")).to_contain_text("page-taught, version 2")
    expect(page.get_by_role("log")).to_contain_text("wave")
    expect(page.locator("#live-knows")).to_contain_text(MARKUP)
    page.get_by_role("link", name="Try", exact=True).click()
    page.locator("#try-model").select_option("page-taught")
    page.locator("#try input[type=file]").set_input_files(walks[0])
    expect(page.locator("#score-bars .best")).to_contain_text(MARKUP)
    page.get_by_role("link", name="Models").click()
    expect(page.get_by_role("article", name="page-taught")).to_contain_text(MARKUP)
    assert page.locator("b, img[src=x]").count() == 0
    assert KEY not in page.evaluate("JSON.stringify([localStorage, sessionStorage, document.cookie, location.href])")


@pytest.fixture
def busy_school(school, long_video, eventually):
    """Every place for a job is taken, so a training stays queued for as long as a test needs."""
    places = range(Settings.model_fields["max_running_jobs"].default)
    jobs = [school.admin.post("/timeline/jobs", content=long_video).headers["location"] for _ in places]
    yield school
    for job in jobs:
        eventually(lambda job=job: school.admin.delete(job).json()["status"] == "cancelled")


def test_a_training_is_found_again_and_can_be_cancelled(teach, busy_school, clips):
    page = teach("page-cancelled")
    add_action(page, "walk", [clips["walk"]])
    with page.expect_response("**/train") as accepted:
        train(page)
    page.get_by_role("link", name="Live").click()
    page.get_by_role("link", name="Teach").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.get_by_role("button", name="Cancel training").click()
    expect(page.locator("#train-note")).to_contain_text("cancelled")
    assert busy_school.admin.get(accepted.value.headers["location"]).json()["status"] == "cancelled"


def test_mistakes_are_explained(teach, clips, tmp_path):
    page = teach("basic-actions", refusals=[422])
    expect(page.locator("#teach-error")).to_contain_text("built in")
    expect(page.get_by_label("New action")).to_be_disabled()
    page.get_by_label("Model name").fill("page-mistaken")
    page.keyboard.press("Enter")
    card = add_action(page, "walk")
    (notes := tmp_path / "notes.txt").write_text("Not a video at all.")
    page.set_viewport_size({"width": 340, "height": 400})
    card.locator("input[type=file]").set_input_files([notes, clips["walk"]])
    expect(card.get_by_role("alert")).to_contain_text("notes.txt")
    expect(card.get_by_role("alert")).to_be_in_viewport(ratio=0.99)
    expect(card.get_by_role("listitem")).to_have_count(1)
    add_action(page, "Walk")
    assert "already" in page.get_by_label("New action").evaluate("(input) => input.validationMessage")


def test_a_misfiled_clip_is_renamed_moved_removed_and_put_back(teach, school, clips, tmp_path):
    (avi := tmp_path / "old.avi").write_bytes(encode_video(render_clip("walk"), codec="mpeg4", container="avi"))
    page = teach("page-misfiled", refusals=[409])
    mistyped = add_action(page, "wlak", [avi, clips["walk"], clips["jumping-jack"]])
    expect(mistyped.locator("canvas.drawn")).to_have_count(3)
    mistyped.get_by_role("button", name="Rename").click()
    page.keyboard.type("walk\n")
    walking = page.get_by_role("group", name="walk")
    expect(mistyped).to_have_count(0)

    jumping = add_action(page, "jump")
    jumping.locator("input[type=file]").set_input_files(clips["jumping-jack"])
    expect(jumping).to_contain_text("already under “walk”")
    jumping.get_by_role("button", name="Move it here").click()
    walking.get_by_role("button", name="Play or move old.avi").click()
    page.wait_for_function("() => document.querySelector('#preview video').currentTime > 0")
    page.get_by_label("Person", exact=True).fill("ann")
    page.get_by_role("button", name="Save").click()
    expect(walking).to_contain_text("ann")
    assert filed(school, "page-misfiled") == [("walk", "ann"), ("walk", None), ("jump", None)]

    cross = walking.get_by_role("button", name="Remove old.avi")
    place = cross.bounding_box()
    cross.dblclick()
    expect(walking.locator(".removed")).to_have_count(1)
    page.mouse.click(place["x"] + place["width"] / 2, place["y"] + place["height"] / 2)
    assert filed(school, "page-misfiled") == [("walk", None), ("jump", None)]
    walking.get_by_role("button", name="Undo").click()
    expect(walking.locator(".stored")).to_have_count(2)
    assert filed(school, "page-misfiled") == [("walk", None), ("jump", None), ("walk", "ann")]


def test_folders_are_taught_as_dropped_and_training_waits_for_them(teach, school, dataset, drop, zipped, tmp_path):
    folder = shutil.copytree(dataset, tmp_path / "clips", ignore=shutil.ignore_patterns("jumping-jack"))
    (folder / "walk" / ".DS_Store").write_text("Clutter")
    (folder / "walk" / "empty.mp4").touch()
    (folder / "papers").mkdir()
    (folder / "papers" / "letter.docx").write_bytes(zipped({"word/document.xml": "Dear"}))
    page, held = teach("page-folders"), []
    page.get_by_label("Who is acting").fill("ann")
    expect(page.locator("#train-method-hint")).not_to_be_empty()
    page.route("**/page-folders/examples", lambda route: held.append(route), times=1)
    with page.expect_request("**/page-folders/examples"):
        drop(page.get_by_role("heading", name="Show each action"), folder)
    page.get_by_label("Who is acting").fill("bob")
    train(page)
    expect(page.locator("#train-stage")).to_contain_text("Waiting for the uploads")
    with page.expect_event("dialog") as warning:
        page.evaluate("setTimeout(() => location.reload())")
    assert warning.value.type == "beforeunload"
    warning.value.dismiss()
    held[0].continue_()
    expect(page.get_by_role("rowheader")).to_have_text(["walk", "wave-two-hands"])
    assert filed(school, "page-folders") == [("walk", "ann")] * 3 + [("wave-two-hands", "ann")] * 3
    assert page.locator("#actions-error").inner_text().splitlines() == [
        "labels.csv is not in the folder of an action. If it is a clip, drop it on its action.",
        "letter.docx is not a video.",
        "empty.mp4 is empty. Choose a video.",
    ]


def test_stretches_are_marked_and_the_untrained_model_can_be_found(teach, school, clips):
    page = teach("page-marked")
    page.get_by_role("button", name="Add “none of these”").click()
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Mark a longer video").click()
    chooser.value.set_files(clips["walk"])
    page.wait_for_function("() => document.querySelector('#marker video').readyState")
    page.get_by_role("button", name="Starts now").click()
    for label, end_s in {"walk": 1, "None of these": 2}.items():
        page.get_by_label("The longer video").evaluate("(video, time_s) => (video.currentTime = time_s)", end_s)
        page.get_by_role("button", name="Ends now").click()
        page.get_by_label("It shows").fill(label)
        page.get_by_role("button", name="Add this stretch").click()
    page.get_by_role("button", name="Close").click()
    expect(page.locator(".stored")).to_have_count(2)
    examples = school.admin.get("/models/page-marked/examples").json()
    assert [(e["label"], e["start_s"], e["end_s"]) for e in examples] == [("walk", 0, 1), ("_background", 1, 2)]

    page.get_by_label("Model name").fill("page-other")
    page.keyboard.press("Enter")
    expect(page.locator(".stored")).to_have_count(0)
    page.get_by_role("link", name="page-marked · 2 clips").click()
    expect(page.locator(".stored")).to_have_count(2)
    page.get_by_role("link", name="Models").click()
    expect(page.get_by_role("article", name="page-marked")).to_contain_text("Not trained yet")


def test_a_version_whose_clips_are_elsewhere_is_reported_and_not_forgotten_unasked(teach, school, clips):
    export = school.admin.get("/models/figures/versions/1/export").content
    school.admin.post("/models/page-imported/import", content=export).raise_for_status()
    page = teach("page-imported", refusals=[409])
    expect(page.get_by_role("rowheader")).to_have_text(["jumping-jack", "walk", "wave-two-hands"])
    add_action(page, "walk", [clips["walk"]])
    train(page)
    expect(page.locator("#train-error")).to_contain_text("would forget")
    page.get_by_role("button", name="Train without them").click()
    page.get_by_role("button", name="Promote version 2").click()
    expect(page.locator("#report")).to_contain_text("no longer answers “jumping-jack” and “wave-two-hands”")


def test_a_server_that_stops_during_training_is_reported_and_found_again(teach, relay, walk, long_video, tmp_path):
    with serving(store=tmp_path, settings={"max_running_jobs": 1}) as relay.target:
        admin = relay.target.admin
        admin.post("/models/stopped/examples?label=walk", content=walk).raise_for_status()
        await_job(admin, admin.post("/models/stopped/train", json={"method": "motion-fisher"}))
        admin.post("/timeline/jobs", content=long_video).raise_for_status()  # Which keeps the next job waiting.
        page = teach("stopped", relay.url, outage=True)
        expect(page.locator("#report")).to_contain_text("version 1")
        train(page)
        expect(page.locator("#train-stage")).to_contain_text("Waiting for its turn")
    expect(page.locator("#train-stage")).to_contain_text("not answering")
    expect(page.locator("#offline")).to_be_in_viewport()
    page.get_by_role("link", name="Models").click()
    page.get_by_role("link", name="Teach", exact=True).click()
    page.get_by_label("Model name").fill("unseen")
    page.keyboard.press("Enter")
    expect(page.get_by_text("stored clips are not loaded")).to_be_visible()
    page.get_by_label("Model name").fill("stopped")
    page.keyboard.press("Enter")
    expect(page.locator("#teach-error")).to_contain_text("did not answer")
    with serving(store=tmp_path) as relay.target:
        expect(page.locator("#train-error")).to_contain_text("The server stopped during the last training")
        expect(page.get_by_role("group", name="walk")).to_contain_text("1 clip")
        for cleared in ("#report", "#offline", "#teach-error"):
            expect(page.locator(cleared)).to_be_empty()


def test_methods_are_explained_and_autos_choice_is_named(teach, school, clips):
    """The comparison is made up, since a real one trains with every method."""
    page = teach("page-auto")
    listed = {each["name"]: each["summary"] for each in school.client.get("/methods").json()}
    expect(page.get_by_label("Method").get_by_role("option")).to_have_text(list(listed))
    expect(page.locator("#train-method-hint")).to_contain_text(listed[DEFAULT_METHOD])

    def with_candidates(route):
        job = route.fetch().json()
        if job["result"]:
            job["result"]["candidates"] = [{"method": name, "accuracy": 1, "chosen": name == "b"} for name in "ab"]
        route.fulfill(json=job)

    page.route("**/jobs/*", with_candidates)
    add_action(page, "walk", [clips["walk"]])
    train(page)
    expect(page.locator("#report")).to_contain_text("auto chose b")


def test_a_model_that_starts_from_everyday_keeps_its_actions_and_is_tried_with_skeletons(teach, school, clips):
    page = teach("page-derived")
    page.get_by_label("Start from").select_option("everyday")
    expect(page.get_by_label("Method")).to_be_disabled()
    add_action(page, "greet", [clips["wave-two-hands"]])
    page.get_by_role("button", name="Train", exact=True).click()
    page.get_by_role("link", name="Try a clip").click()
    assert {"greet", "fall"} <= set(school.client.get("/models/page-derived").json()["versions"][0]["labels"])

    jumping = encode_video(render_clip("jumping-jack", subject=4, width=320, height=240, duration_s=5))
    count = school.client.post("/recognize?model=page-derived", content=jumping).json()["repetitions"]
    page.locator("#try input[type=file]").set_input_files({"name": "a.mp4", "mimeType": "", "buffer": jumping})
    expect(page.locator("#verdict-detail")).to_contain_text(f"with {count} repetitions")
    expect(page.locator(".segment").first).to_contain_text("\N{MULTIPLICATION SIGN}")
    expect(page.locator("#player .skeleton path").first).to_be_visible()
    page.get_by_role("link", name="Live").click()
    page.locator("#live-model").select_option("page-derived")
    page.get_by_role("button", name="Start the camera").click()
    expect(page.locator("#live .skeleton path").first).to_be_visible()

    page = teach("page-derived")
    expect(page.get_by_label("Start from")).to_have_value("everyday")
