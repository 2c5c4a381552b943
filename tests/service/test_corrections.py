"""A training on a model's examples adds to what the model knew, and nothing that runs beside it takes that away."""

import json
import shutil
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import psutil
import pytest

import actrec
from actrec import errors
from actrec.planning import plan_training
from benchmarks.serving import await_job, serving
from pipeline.store import ModelStore

RELEASED = Path(__file__).parents[1] / "released/format-1"
TAUGHT = ["jumping-jack", "walk"]
QUICK = {"method": "motion-fisher"}


@pytest.fixture
def folder(dataset, tmp_path):
    """A dataset of two labels that a test may change."""
    for label in TAUGHT:
        shutil.copytree(dataset / label, tmp_path / "clips" / label)
    return tmp_path / "clips"


@pytest.fixture
def released(tmp_path):
    store = shutil.copytree(RELEASED / "store", tmp_path / "released", copy_function=shutil.copy)
    subprocess.run(["chmod", "-R", "go+rX", store], check=True)
    return store


def add(school, name, clip, label):
    return school.admin.post(f"/models/{name}/examples?label={label}", content=clip.read_bytes()).json()


def train(school, name, **options):
    """The new version's clips per label."""
    job = await_job(school.admin, school.admin.post(f"/models/{name}/train", json=QUICK | options))
    assert job["status"] == "succeeded", job
    manifest = school.admin.get(f"/models/{name}/versions/{job['result']['model']['version']}").json()
    return manifest["training"]["clips_per_label"]


def open_to_others(root):
    return {
        str(path.relative_to(root)) for path in [root, *root.rglob("*")] if stat.S_IMODE(path.stat().st_mode) & 0o77
    }


def test_a_correction_adds_to_the_dataset_that_a_model_was_trained_on(
    school, school_store, folder, clips, run_actrec, problem
):
    actrec.train(folder, name="grown", store=school_store, workers=1, **QUICK)
    wave = add(school, "grown", clips["wave-two-hands"], "wave")
    add(school, "grown", min((folder / "walk").iterdir()), "jumping-jack")  # Relabels one of the earlier clips.
    assert train(school, "grown") == {"jumping-jack": 4, "walk": 2, "wave": 1}
    assert school.admin.put("/models/grown/aliases/default", json={"version": 2}).json()["lost_labels"] == []
    assert "lacks wave" in run_actrec("models", "alias", "grown:1", "default", "--store", school_store).stdout
    school.admin.put("/models/grown/aliases/default", json={"version": 2})

    school.admin.delete(f"/models/grown/examples/{wave['id']}")
    assert train(school, "grown") == {"jumping-jack": 4, "walk": 2}
    assert school.admin.put("/models/grown/aliases/default", json={"version": 3}).json()["lost_labels"] == ["wave"]

    for path in [*(school_store / "grown/3").iterdir()]:
        assert str(folder).encode() not in path.read_bytes()
    model = school_store / "grown"
    assert not {
        name for name in open_to_others(model) if name.startswith(("examples", "sources")) or "provenance" in name
    }
    assert open_to_others(school_store / ".jobs") == set()

    max((folder / "walk").iterdir()).write_bytes(clips["wave-two-hands"].read_bytes())
    assert await_job(school.admin, school.admin.post("/models/grown/train"))["error"]["code"] == "missing_clips"
    shutil.rmtree(folder)
    detail = problem(school.admin.post("/models/grown/train"), 409, "missing_clips")
    assert "examples_only" in detail
    assert str(folder) not in detail
    assert train(school, "grown", examples_only=True) == {"jumping-jack": 1}


def test_the_earlier_clips_may_be_in_a_zip(school, school_store, folder, clips, run_actrec):
    archive = shutil.make_archive(folder, "zip", folder)
    shutil.rmtree(folder)
    actrec.train(archive, name="from-zip", store=school_store, workers=1, **QUICK)
    add(school, "from-zip", clips["wave-two-hands"], "wave")
    result = run_actrec("train", "--name=from-zip", "--store", school_store, "--workers=1", "--method=motion-fisher")
    assert "Trained from-zip:2" in result.stdout
    assert actrec.load("from-zip:2", school_store).manifest.training.clips_per_label.keys() == {*TAUGHT, "wave"}


def test_an_imported_model_is_corrected_once_its_clips_are_examples(school, dataset_zip, untaught_clip, problem):
    school.admin.post("/models/bought/import", content=school.admin.get("/models/figures/versions/1/export").content)
    add(school, "bought", untaught_clip, "bend")
    assert "knows jumping-jack, walk" in problem(school.admin.post("/models/bought/train"), 409, "missing_clips")
    school.admin.post("/models/bought/examples", content=dataset_zip)
    assert train(school, "bought") == {"bend": 1, "jumping-jack": 3, "walk": 3, "wave-two-hands": 3}


def test_a_released_model_may_lose_its_examples_on_purpose(released, school, school_store):
    shutil.copytree(released / "taught", school_store / "trimmed")
    first, second, *others = school.admin.get("/models/trimmed/examples").json()
    school.admin.delete(f"/models/trimmed/examples/{first['id']}")
    school.admin.patch(f"/models/trimmed/examples/{second['id']}", json={"label": "other"})
    counts = train(school, "trimmed")
    assert (counts["other"], sum(counts.values())) == (1, len(others) + 1)
    assert not any("/cv2/" in each.path for each in psutil.Process(school.process.pid).memory_maps())


def test_a_model_from_words_needs_an_example_of_each_label(school, school_store, clips, problem):
    shutil.copytree(RELEASED / "deep-store/words", school_store / "spelled")
    labels = school.admin.get("/models/spelled/versions/1").json()["labels"]
    add(school, "spelled", clips["walk"], labels[0])
    assert labels[1] in problem(school.admin.post("/models/spelled/train"), 409, "missing_clips")


@pytest.mark.parametrize("twin", ["walk.", "Walk", "\N{FULLWIDTH LATIN SMALL LETTER W}alk"])
def test_labels_clash_by_one_rule(school, school_store, folder, clips, problem, twin):
    (folder / "jumping-jack").rename(folder / "x")
    (folder / "labels.csv").write_text(f"path,label\nwalk/a.mp4,walk\nx/b.mp4,{twin}\n")
    for given in ({"dataset": folder}, {"labels": ["walk", twin]}):
        with pytest.raises(errors.DatasetError, match="almost alike"):
            actrec.train(**given, name="twins", store=school_store)
    add(school, "twins", clips["walk"], "walk")
    add(school, "twins", clips["jumping-jack"], twin)
    assert "almost alike" in problem(school.admin.post("/models/twins/train"), 422, "invalid_dataset")
    school.admin.delete("/models/twins")


def test_a_training_outlasts_deletions_and_a_deleted_model_leaves_no_names(school, school_store, dataset, run_actrec):
    for path in dataset.glob("[jw]a*/*"):
        school.admin.post(
            f"/models/brief/examples?label={path.parent.name}", files={"file": ("secret", path.read_bytes())}
        )
    school.admin.post("/models/brief/examples?label=walk&end_s=0.6", files={"file": ("secret", path.read_bytes())})
    examples = school.admin.get("/models/brief/examples").json()
    accepted = school.admin.post("/models/brief/train", json=QUICK)
    for example in examples:
        assert school.admin.delete(f"/models/brief/examples/{example['id']}").status_code == 204
    evaluation = await_job(school.admin, accepted)["result"]["evaluation"]
    assert evaluation["total"] == len(examples)
    assert not [path for path in (school_store / "brief/examples").rglob("*") if path.is_file()]

    def naming():
        return [path for path in school_store.rglob("*.json") if b"secret" in path.read_bytes()]

    assert naming()
    assert run_actrec("models", "delete", "brief", "--all", "--store", school_store).returncode == 0
    assert naming() == []


def test_a_model_is_not_deleted_while_anything_trains_it(school, school_store, run_actrec, problem):
    shutil.copytree(school_store / "figures", school_store / "busy")
    with plan_training(ModelStore(school_store), "busy", labels=["walking"]):
        assert "is being trained" in run_actrec("models", "delete", "busy", "--all", "--store", school_store).stderr
        assert problem(school.admin.delete("/models/busy"), 409, "training_in_progress")
    assert school.admin.delete("/models/busy").status_code == 204


def test_a_server_closes_a_released_store_to_other_users(released, eventually):
    def exposed():
        return {
            name for name in open_to_others(released) if any(map(name.count, ("examples/", "provenance", ".jobs/")))
        }

    assert exposed()
    with serving(store=released):
        eventually(lambda: not exposed())
    assert "taught/1/arrays.npz" in open_to_others(released)


def test_another_user_can_recognise_without_the_subjects_names(released, clips, monkeypatch):
    def as_another_user(path, read=Path.read_bytes):
        if path.name == "provenance.json":
            raise PermissionError(13, "Permission denied")
        return read(path)

    monkeypatch.setattr(Path, "read_bytes", as_another_user)  # The tests may run as root, whom no mode stops.
    model = actrec.load("taught", released)
    assert model.recognize(RELEASED / "clips/walk.mp4").label == "walk"
    with pytest.raises(errors.StorageError, match="only its owner"):
        model.store.archive(model.id)


def test_reading_a_large_result_costs_the_server_little_memory(school, school_store, walk):
    job = await_job(school.admin, school.admin.post("/timeline/jobs", content=walk))
    job["result"]["segments"][0]["boxes"] *= 8000
    (stored := school_store / ".jobs" / job["id"] / "result.json").write_text(json.dumps(job["result"]))
    assert stored.stat().st_size > 3e6
    front, used = psutil.Process(school.process.pid), []
    with ThreadPoolExecutor(1) as thread:
        used.append(front.memory_info().rss)
        answer = thread.submit(school.admin.get, f"/jobs/{job['id']}")
        while not wait([answer], 0.002).done:
            used.append(front.memory_info().rss)
    stored.unlink()
    assert answer.result().json() == job
    assert max(*used, front.memory_info().rss) - used[0] < 15e6
