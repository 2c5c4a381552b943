import pytest

URL = "/models/{}/examples".format


def clips_of(store, name):
    return list((store / name / "examples" / "clips").glob("*"))


def test_an_example_is_added_listed_fetched_relabelled_and_deleted(school, school_store, walk, problem):
    admin, label, filename = school.admin, "<b>歩く/../x", "../é\u202e;.mp4"
    added = admin.post(URL("life"), files={"file": (filename, walk)}, data={"label": label, "subject": " Ann "})
    example = added.json()
    assert (added.status_code, example["label"], example["subject"]) == (201, label, "ann")
    assert admin.get(URL("life")).json() == [example]
    assert {"model": "life", "examples": 1, "labels": {label: 1}} in admin.get("/examples").json()
    assert "life" not in school.client.get("/models").text

    url = f"{URL('life')}/{example['id']}"
    fetched = admin.get(f"{url}/clip")
    assert fetched.content == walk
    assert fetched.headers["content-disposition"].endswith("UTF-8''%C3%A9%E2%80%AE%3B.mp4")
    assert admin.patch(url, json={"label": "walk"}).json() == example | {"label": "walk"}
    assert admin.patch(url, content='{"subject": null}').is_success
    assert admin.get(url).json() == example | {"label": "walk", "subject": None}

    assert admin.delete(url).status_code == 204
    assert problem(admin.get(url), 404, "example_not_found")
    assert clips_of(school_store, "life") == []


def test_a_clip_is_stored_once(school, school_store, walk, problem):
    def add(name, **params):
        return school.admin.post(URL(name), content=walk, params={"label": "walk"} | params)

    whole, again, stretch = add("once"), add("once", start_s=0), add("once", start_s=0.5, end_s=1.5, label="other")
    assert [each.status_code for each in (whole, again, stretch, add("once-more"))] == [201, 200, 201, 201]
    assert again.json() == whole.json()
    assert stretch.json()["video"]["duration_s"] == pytest.approx(1, abs=0.1)
    assert whole.json()["id"] in problem(add("once", label="run"), 409, "example_conflict")
    (first,), (second,) = clips_of(school_store, "once"), clips_of(school_store, "once-more")
    assert first.samefile(second)

    school.admin.delete(f"{URL('once')}/{whole.json()['id']}")
    assert school.admin.delete("/models/once-more").status_code == 204
    assert school.admin.get(f"{URL('once')}/{stretch.json()['id']}/clip").content == walk
    assert problem(add("ONCE"), 409, "conflict")


@pytest.mark.parametrize(
    ("name", "fields", "status", "code"),
    [
        ("bad", {}, 422, "invalid_label"),
        ("bad", {"label": "a\x1b[2J"}, 422, "invalid_label"),
        ("bad", {"label": "é" * 600}, 422, "invalid_label"),
        ("bad", {"label": "a", "start_s": "nan"}, 422, "invalid_parameter"),
        ("bad", {"label": "a", "start_s": "2", "end_s": "1"}, 422, "invalid_input"),
        ("bad", {"label": "a", "start_s": "60"}, 422, "clip_too_short"),
        ("bad", {"lable": "a"}, 422, "unknown_field"),
        (".jobs", {"label": "a"}, 422, "invalid_name"),
        ("Basic-Actions", {"label": "a"}, 409, "read_only_model"),
    ],
)
def test_a_bad_example_stores_nothing(school, school_store, walk, problem, name, fields, status, code):
    assert problem(school.admin.post(URL(name), files={"file": walk}, data=fields), status, code)
    assert clips_of(school_store, name) == []


def test_a_zip_accounts_for_every_clip(school, school_temp, clips, walk, zipped):
    wave = clips["wave-two-hands"].read_bytes()
    archive = zipped({"set/ходьба/a.mp4": walk, "set/wave/a.mp4": wave, "set/wave/b.mp4": b"?", "set/я/c.mp4": walk})
    outcome = school.admin.post(URL("zipped"), files={"file": archive}, data={"subject": "bo"}).json()
    assert [(each["label"], each["subject"]) for each in outcome["added"]] == [("wave", "bo"), ("ходьба", "bo")]
    assert {each["clip"]: each["reason"] for each in outcome["skipped"]} == {
        "wave/b.mp4": "unreadable",
        "я/c.mp4": "duplicate",
    }
    again = school.admin.post(URL("zipped"), content=archive)
    assert (again.status_code, again.json()["existing"]) == (200, outcome["added"])
    assert list(school_temp.iterdir()) == []


def test_a_zip_stays_within_its_bounds(school, school_temp, clips, walk, zipped, problem):
    def refusal(content, code="invalid_dataset"):
        return problem(school.admin.post(URL("escape"), content=content), 422, code)

    assert "outside" in refusal(zipped({"../../walk/a.mp4": walk}))
    assert "outside" in refusal(zipped({"labels.csv": f"path,label\n{clips['walk']},walk"}))
    assert str(school_temp) not in refusal(zipped({"readme.txt": "Nothing here."}))
    assert "damaged" in refusal(zipped({"walk/a.mp4": walk})[:-30])
    assert "damaged" in refusal(zipped({"walk/a.mp4": walk})[:-4] + b"\xff\x7f\0\0")
    assert "names" in refusal(zipped({f"walk/{'a' * 300}.mp4": walk}))
    assert "limit" in refusal(zipped({"walk/a.mp4": bytes(9 * 2**20)}), "limit_exceeded")
    assert problem(school.admin.get(URL("escape")), 404, "model_not_found")
    assert list(school_temp.iterdir()) == []
