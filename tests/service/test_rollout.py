import pytest


@pytest.fixture(scope="module")
def archive(school):
    return school.admin.get("/models/figures/versions/1/export").raise_for_status().content


@pytest.fixture
def two_versions(school, archive):
    assert school.admin.post("/models/moved/import", content=archive).status_code == 201
    newest = school.admin.post("/models/moved/import", files={"file": archive}).json()["version"]
    yield newest - 1, newest
    assert school.admin.delete("/models/moved").status_code == 204


def test_only_the_alias_changes_what_callers_get(school, two_versions, walk, problem):
    admin, (old, new) = school.admin, two_versions

    def answering(ref="moved"):
        return school.client.post("/recognize", params={"model": ref}, content=walk).json()["model"]["version"]

    assert answering() == old
    assert admin.put("/models/moved/aliases/staging", json={"version": new}).is_success
    assert (answering(), answering("moved@staging")) == (old, new)
    assert "staging" in problem(admin.delete(f"/models/moved/versions/{new}"), 409, "version_in_use")
    assert admin.delete("/models/moved/aliases/staging").status_code == 204
    for version in (new, old):
        admin.put("/models/moved/aliases/default", json={"version": version})
        assert answering() == admin.get("/models/moved/aliases/default").json()["version"] == version
    assert admin.delete(f"/models/moved/versions/{new}").status_code == 204
    assert problem(admin.put("/models/moved/aliases/default", json={"version": new}), 404, "model_not_found")
    assert problem(admin.delete("/models/moved/aliases/default"), 409, "conflict")


def test_an_upload_outlives_the_version_that_it_began_under(school, two_versions, walk, open_upload, read_response):
    old, new = two_versions
    with open_upload(school, walk[:100], length=len(walk), route="POST /recognize?model=moved") as connection:
        school.admin.put("/models/moved/aliases/default", json={"version": new})
        assert school.admin.delete(f"/models/moved/versions/{old}").status_code == 204
        connection.sendall(walk[100:])
        assert read_response(connection).json()["model"]["version"] == new


def test_a_bad_import_is_refused(school, school_temp, archive, walk, problem):
    flipped = bytearray(archive)
    flipped[len(flipped) // 2] ^= 1
    for content in (bytes(flipped), archive[:-40], walk):
        detail = problem(school.admin.post("/models/rotten/import", content=content), 422, "invalid_archive")
        assert "actrec-upload" not in detail
    assert problem(school.client.get("/models/rotten"), 404, "model_not_found")
    assert problem(school.admin.post("/models/basic-actions/import", content=archive), 409, "read_only_model")


@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        ("", 422, "invalid_parameter"),
        ("version=1", 422, "invalid_parameter"),
        ('{"version": true}', 422, "invalid_parameter"),
        (" " * 70_000, 413, "upload_too_large"),
    ],
    ids=["empty", "form", "boolean", "huge"],
)
def test_a_bad_promotion_is_refused(school, problem, body, status, code):
    assert problem(school.admin.put("/models/figures/aliases/default", content=body), status, code)
