import pytest
from playwright.sync_api import expect

from benchmarks.serving import KEY
from service.settings import Settings

MARKUP = "<img src=x onerror=alert(1)><b>walk</b>"


@pytest.fixture
def teach(visit, school, enter_key):
    def open_model(name, **options):
        page = visit(f"{school.url}/#teach?model={name}", **options)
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
        expect(card.get_by_role("listitem")).to_have_count(len(files))
    return card


def test_from_no_model_to_a_promoted_one_with_markup_as_a_label(teach, school, dataset, camera_released):
    page = teach("page-taught")
    walks = sorted((dataset / "walk").iterdir())
    walking = add_action(page, MARKUP, walks)
    walking.get_by_role("button", name=f"Remove {walks[2].name}").click()
    expect(walking.get_by_role("listitem")).to_have_count(2)
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.locator("#report")).to_contain_text("No accuracy yet")

    waving = add_action(page, "wave", [min((dataset / "wave-two-hands").iterdir())])
    waving.get_by_role("button", name="Record").click()
    for setting, value in {"countdown": "1", "seconds": "2", "takes": "1"}.items():
        page.locator(f"[name={setting}]").select_option(value)
    page.get_by_role("button", name="Start recording").click()
    expect(page.locator("#recorder-status")).to_contain_text("1 clip saved")
    page.get_by_role("button", name="Close").click()
    assert camera_released(page)
    examples = school.admin.get("/models/page-taught/examples").json()
    assert [example["label"] for example in examples] == [MARKUP, MARKUP, "wave", "wave"]

    page.get_by_role("button", name="Train", exact=True).click()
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
        page.get_by_role("button", name="Train", exact=True).click()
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
    card.locator("input[type=file]").set_input_files([notes, clips["walk"]])
    expect(card.get_by_role("alert")).to_contain_text("notes.txt")
    expect(card.get_by_role("listitem")).to_have_count(1)
    add_action(page, "Walk")
    assert "already" in page.get_by_label("New action").evaluate("(input) => input.validationMessage")
