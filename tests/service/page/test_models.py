from playwright.sync_api import expect

from benchmarks.serving import KEY


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(200):
        page.keyboard.press("Tab")
        if target.evaluate("(node) => node === document.activeElement"):
            assert target.evaluate("(node) => getComputedStyle(node).outlineStyle") == "solid"
            return
    raise AssertionError(f"Tab never reaches {target}")


def test_promoting_and_rolling_back_by_keyboard_alone(visit, school):
    export = school.admin.get("/models/figures/versions/1/export").content
    for _ in range(2):
        school.admin.post("/models/page-rolled/import", content=export).raise_for_status()
    page = visit(school.url)
    expect(page.get_by_role("heading", name="Try a clip")).to_be_visible()
    tab_to(page, page.get_by_role("link", name="Models"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Models")).to_be_focused()
    model = page.get_by_role("article", name="page-rolled")
    second, first = (model.get_by_role("listitem").nth(index) for index in range(2))
    expect(first).to_contain_text(f"{school.client.get('/models/page-rolled').json()['versions'][0]['accuracy']:.0%}")

    tab_to(page, model.get_by_role("button", name="Promote to version 2"))
    page.keyboard.press("Enter")
    expect(page.get_by_label("API key", exact=True).and_(page.locator("input"))).to_be_focused()
    page.keyboard.type(f"{KEY}\n")
    expect(second).to_contain_text("default")
    expect(second).to_be_focused()
    assert school.client.get("/models/page-rolled").json()["aliases"] == {"default": 2}

    tab_to(page, model.get_by_role("button", name="Roll back to version 1"))
    page.keyboard.press("Space")
    expect(first).to_contain_text("default")
    expect(page.locator("#announcer")).to_have_text("Version 1 is now the default of page-rolled.")
    assert school.client.get("/models/page-rolled").json()["aliases"] == {"default": 1}


def test_every_view_fits_a_phone(visit, server, enter_key):
    page = visit(f"{server.url}/#teach")
    page.set_viewport_size({"width": 340, "height": 700})
    page.get_by_role("button", name="Enter the key").click()
    enter_key(page)
    for view, content in {
        "Teach": "#actions + form",
        "Live": "#live-toggle",
        "Cameras": "#cameras-empty",
        "Alerts": "#alerts-empty",
        "Models": "#models article",
        "Try": ".drop",
    }.items():
        page.get_by_role("link", name=view, exact=True).click()
        expect(page.locator(content).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, view


def test_try_answers_with_the_version_that_was_just_promoted(visit, school, enter_key):
    for source in ("basic-actions", "figures"):
        export = school.admin.get(f"/models/{source}/versions/1/export").content
        school.admin.post("/models/page-promoted/import", content=export).raise_for_status()
    page = visit(f"{school.url}/#try?model=page-promoted")
    page.get_by_role("button", name="Use the sample").click()
    expect(page.locator("#verdict-source")).to_contain_text("version 1")
    page.get_by_role("link", name="Models").click()
    model = page.get_by_role("article", name="page-promoted")
    model.get_by_role("button", name="Promote to version 2").click()
    enter_key(page)
    expect(model).to_contain_text("no longer answers “bend”")
    # An imported version has no job, like one whose job has expired.
    model.get_by_text("Confusion matrix").first.click()
    expect(model.get_by_role("rowheader")).to_have_text(["jumping-jack", "walk", "wave-two-hands"])
    page.get_by_role("link", name="Try", exact=True).click()
    expect(page.locator("#verdict-source")).to_contain_text("version 2")
