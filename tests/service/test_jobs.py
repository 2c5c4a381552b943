import psutil
import pytest

from benchmarks.serving import await_job, serving


@pytest.fixture
def replica(school_store, school_temp):
    settings = {"temp_dir": school_temp, "max_running_jobs": 1, "max_queued_jobs": 1}
    with serving(store=school_store, settings=settings) as server:
        yield server


def test_training_makes_versions_and_only_the_first_goes_live(school, school_store, dataset_zip, walk, problem):
    admin = school.admin
    examples = admin.post("/models/taught/examples", content=dataset_zip).json()["added"]
    accepted = admin.post("/models/taught/train", json={"method": "motion-fisher"})
    assert accepted.status_code == 202
    assert accepted.json()["id"] in problem(admin.post("/models/taught/train"), 409, "training_in_progress")
    assert problem(admin.delete("/models/taught"), 409, "training_in_progress")
    assert school.client.post("/recognize", content=walk).is_success

    job = await_job(admin, accepted)
    assert (job["status"], job["progress"]["fraction"], job["result"]["is_default"]) == ("succeeded", 1, True)
    evaluation = job["result"]["evaluation"]
    assert evaluation["grouped_by"] == "subject"
    assert [sum(row) for row in evaluation["confusion"]["counts"]] == [3, 3, 3]

    def cached():
        return {(path, path.stat().st_mtime_ns) for path in (school_store / "taught").rglob("features/*/*.npz")}

    before = cached()
    admin.delete(f"/models/taught/examples/{examples[0]['id']}")
    result = await_job(admin, admin.post("/models/taught/train", json={"method": "motion-fisher"}))["result"]
    assert (result["model"]["version"], result["is_default"], result["evaluation"]["total"]) == (2, False, 8)
    assert "PUT /models/taught/aliases/default" in result["next_step"]
    assert set() < cached() < before
    assert school.client.post("/recognize?model=taught", content=walk).json()["model"]["version"] == 1
    assert not any("/cv2/" in each.path for each in psutil.Process(school.process.pid).memory_maps())


def test_training_that_cannot_work_says_why(school, blank_video, problem):
    admin = school.admin
    assert problem(admin.post("/models/nobody/train"), 404, "model_not_found")
    assert "no examples" in problem(admin.post("/models/figures/train"), 422, "invalid_dataset")
    admin.post("/models/still/examples?label=sit", content=blank_video(25))
    assert "Available" in problem(admin.post("/models/still/train", json={"method": "x"}), 422, "unknown_method")
    assert "preset" in problem(admin.post("/models/still/train", json={"preset": "x"}), 422, "unknown_method")
    assert "JSON" in problem(admin.post("/models/still/train?method=x"), 422, "unknown_field")
    job = await_job(admin, admin.post("/models/still/train"))
    assert (job["status"], job["error"]["code"]) == ("failed", "invalid_dataset")
    admin.post("/models/still/examples?label=Sit", content=blank_video(30))
    assert "case" in problem(admin.post("/models/still/train"), 422, "invalid_dataset")


def test_a_timeline_job_answers_as_the_route_does(school, walk):
    job = await_job(school.admin, school.admin.post("/timeline/jobs?threshold=0", files={"file": walk}))
    direct = school.client.post("/timeline?threshold=0", content=walk).json()
    assert job["result"]["segments"] == direct["segments"] != []
    assert school.admin.delete(f"/jobs/{job['id']}").json() == job


def test_jobs_are_bounded_and_another_replica_cancels_them_or_sees_them_die(
    school, replica, school_store, school_temp, long_video, walk, eventually, problem
):
    first, second = (replica.admin.post("/timeline/jobs", content=long_video) for _ in range(2))
    assert problem(replica.admin.post("/timeline/jobs", content=walk), 503, "overloaded")

    def seen(accepted):
        return school.admin.get(accepted.headers["location"]).json()

    eventually(lambda: seen(first)["progress"])
    assert [job["status"] for job in school.admin.get("/jobs").json()[:2]] == ["queued", "running"]
    front = psutil.Process(replica.process.pid)
    assert sorted(child.nice() > front.nice() for child in front.children()) == [False, True]
    assert max(path.stat().st_size for path in (school_store / ".jobs").glob("*/*.json")) < len(long_video) / 10

    assert school.admin.delete(first.headers["location"]).status_code == 202
    assert await_job(school.admin, first)["status"] == "cancelled"
    eventually(lambda: seen(second)["progress"])
    replica.process.kill()
    assert await_job(school.admin, second)["error"]["code"] == "interrupted"

    assert list(school_temp.iterdir())
    with serving(store=school_store, settings={"temp_dir": school_temp, "job_retention_s": 0.2}):
        assert list(school_temp.iterdir()) == []
        eventually(lambda: school.admin.get("/jobs").json() == [])
    assert problem(school.admin.get(first.headers["location"]), 404, "job_not_found")
