"""An installation without the deep extra, whose store holds a model that needs it."""

from importlib.util import find_spec

import numpy as np
import pytest

from benchmarks.serving import await_job
from pipeline.features.xclip.weights import DEFAULT_WEIGHTS
from pipeline.methods import Method
from pipeline.recognition.recognizer import Recognizer
from pipeline.store import ModelStore, TrainedModel

pytestmark = pytest.mark.skipif(bool(find_spec("transformers")), reason="The deep extra is installed")

ADVICE = "pip install -c constraints-deep.txt '.[deep]'"


@pytest.fixture(scope="module")
def store(school_store):
    store = ModelStore(school_store)
    figures = store.resolve("figures")
    manifest, arrays = store.manifest(figures), {"calibration": np.ones(3), "usual_steps": np.ones(1)}
    words = Method(
        name="words",
        frames={"colour": True},
        actors={"kind": "motion"},
        features=[{"kind": "text-embedding", "weights": DEFAULT_WEIGHTS}],
        classifier={"kind": "text-similarity"},
    )
    recognizer = Recognizer(words, ["waving"], arrays)
    model = TrainedModel(recognizer, manifest.training, manifest.cross_validation, store.provenance(figures))
    store.publish("worded", model)
    return store


def test_the_model_is_not_damaged(store):
    (version,) = store.describe("worded").versions
    assert (version.method, version.damage) == ("words", None)


def test_the_command_line_says_how_to_install(run_actrec, store, dataset, clips):
    for arguments in (
        ("recognize", clips["walk"], "--model", "worded"),
        ("train", dataset, "--name", "fused", "--method", "fusion"),
        ("train", "--labels", "waving,walking", "--name", "spoken"),
    ):
        result = run_actrec(*arguments, "--store", store.root)
        (line,) = result.stderr.splitlines()
        assert ADVICE in line
        assert result.returncode == 1


def test_the_server_says_how_to_install(school, store, walk):
    for response in (
        school.client.post("/recognize?model=worded", content=walk),
        school.admin.post("/models/spoken/train", json={"labels": ["waving"]}),
        school.admin.put("/models/worded/aliases/live", json={"version": 1}),
    ):
        assert (response.status_code, response.json()["code"]) == (409, "missing_extra")
        assert ADVICE in response.json()["detail"]


def test_auto_compares_the_core_methods(school, dataset_zip):
    school.admin.post("/models/compared/examples", files={"file": ("set.zip", dataset_zip)}).raise_for_status()
    result = await_job(school.admin, school.admin.post("/models/compared/train", json={"method": "auto"}))["result"]
    candidates = result["candidates"]
    assert [each["method"] for each in candidates] == [
        "pose-motion",
        "motion-fisher",
        "fuzzy-logpolar",
        "silhouette-hausdorff",
    ]
    assert [each["method"] for each in candidates if each["chosen"]] == [result["model"]["method"]]
    assert all(each["cpu_ms_per_clip"] > 0 for each in candidates)


@pytest.mark.parametrize("arguments", [(), ("clips", "--labels", "a,b"), ("--labels", "a,b", "--method", "fusion")])
def test_labels_stand_in_for_both_dataset_and_method(run_actrec, arguments):
    result = run_actrec("train", "--name", "x", *arguments)
    assert result.returncode == 2
    assert "--labels" in result.stderr
