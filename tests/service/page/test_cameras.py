import shutil

import pytest
import yaml
from playwright.sync_api import expect

from benchmarks.serving import serving
from rendering import render_clip, write_video


@pytest.fixture(scope="module")
def cameras_file(tmp_path_factory):
    """A file plays once as a camera: one of these raises its alerts and ends, and the other outlasts the tests."""
    folder = tmp_path_factory.mktemp("page-cameras")
    wave = render_clip("wave-two-hands", subject=1, width=320, height=240, duration_s=4)
    once = write_video(folder / "once.ts", wave, fps=wave.fps)
    (folder / "endless.ts").write_bytes(once.read_bytes() * 300)
    camera = {"model": "figures", "before_s": 1, "after_s": 1}
    config = {
        "cameras": {"hall": camera | {"source": str(once)}, "yard": camera | {"source": str(folder / "endless.ts")}},
        "alerts": {"wave": {"label": "wave-two-hands", "for_s": 1, "cooldown_s": 3600}},
    }
    (path := folder / "cameras.yaml").write_text(yaml.safe_dump(config))
    return path


@pytest.fixture(scope="module")
def watcher(store_root, cameras_file):
    store = shutil.copytree(store_root, cameras_file.parent / "store")
    with serving(store=store, settings={"cameras": cameras_file}) as running:
        yield running


@pytest.fixture
def unlock(visit, enter_key):
    def open_view(url, **options):
        page = visit(url, **options)
        page.get_by_role("button", name="Enter the key").click()
        enter_key(page)
        return page

    return open_view


def test_a_camera_shows_its_people_and_its_drawn_zone_works_in_the_file(unlock, watcher, cameras_file, relay):
    relay.target = watcher
    page = unlock(f"{relay.url}/#cameras", outage=True, refusals=[503])
    yard = page.get_by_role("article", name="yard")
    expect(yard).to_contain_text("wave-two-hands")
    expect(yard.get_by_role("img", name="What yard sees")).to_be_visible()
    expect(page.get_by_role("article", name="hall").get_by_role("status")).to_have_text("Finished")

    yard.get_by_role("button", name="Zones").click()
    expect(page.locator("#zone-picture .drawn")).to_be_visible()
    page.get_by_label("New zone").fill("on")  # Which YAML would take for true.
    page.keyboard.press("Enter")
    ground = page.get_by_role("button", name="Add a corner")
    size = ground.bounding_box()
    for x, y in [(0.1, 0.2), (0.9, 0.2)]:
        ground.click(position={"x": x * size["width"], "y": y * size["height"]})
    for key in ("Enter", "Shift+ArrowDown"):
        page.keyboard.press(key)
    lines = page.locator("#zone-lines").text_content()
    cameras_file.write_text(cameras_file.read_text().replace("  yard:\n", f"  yard:\n{lines}\n"))
    page.get_by_role("button", name="Close").click()
    expect(yard.locator(".zones span")).to_have_text("on")
    assert watcher.admin.get("/cameras").json()[1]["zones"] == {"on": [[0.1, 0.2], [0.9, 0.2], [0.5, 0.6]]}

    relay.state = "cut"
    expect(yard.get_by_role("status")).to_have_text("Unknown")
    expect(yard.get_by_role("img", name="What yard sees")).to_be_hidden()
    relay.state = "open"
    expect(yard.get_by_role("status")).to_have_text("Watching")


def test_an_alert_is_played_answered_and_leads_on_to_training(unlock, watcher):
    page = unlock(f"{watcher.url}/#alerts?label=wave-two-hands")
    alerts = page.locator("#alerts-list > li")
    expect(alerts).to_have_count(2)
    newest = watcher.admin.get("/events?label=wave-two-hands").json()["events"][0]
    expect(alerts.first).to_contain_text(newest["camera"])
    page.locator("#alerts-camera").select_option("hall")
    expect(alerts).to_have_count(1)
    expect(alerts.locator(".drawn")).to_be_visible()
    alerts.get_by_role("button", name="Play the clip").click()
    page.wait_for_function("() => document.querySelector('#alert-clip video').currentTime > 0")
    page.keyboard.press("Escape")

    for presses, label, said in [
        (["Right"], "wave-two-hands", "“wave-two-hands”"),
        (["It was something else", "walk"], "walk", "“walk”"),
        (["Nothing happened"], "_background", "none of its actions"),
    ]:
        for press in presses:
            alerts.get_by_role("button", name=press).click()
        expect(alerts.get_by_role("status")).to_contain_text(said)
        assert [each["label"] for each in watcher.admin.get("/models/figures/examples").json()] == [label]
    page.get_by_role("link", name="Train figures").click()
    expect(page.get_by_role("group", name="None of these")).to_contain_text("1 clip")
    expect(page.get_by_role("button", name="Train", exact=True)).to_be_enabled()
