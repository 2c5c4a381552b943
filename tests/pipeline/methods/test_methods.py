import json
import os
import subprocess
import zipfile
from pathlib import Path

import pytest

from benchmarks.serving import ACTREC, clean_environment, serving
from pipeline.errors import DamagedModelError, InputError
from pipeline.features.interface import DataSize
from pipeline.methods import METHOD_NAMES, assemble, create_method
from pipeline.methods.method import ACTOR_FINDERS, CLASSIFIERS, FEATURES, resolve_name
from pipeline.store import ModelStore
from pipeline.store.bundle import _checksum

RELEASED = Path(__file__).parents[2] / "released/format-1/store/motion-fisher/1"


@pytest.mark.parametrize("name", ["box-shape", "motion-fisher+box-shape"])
def test_a_new_kind_of_features_trains_stores_serves_and_fuses(name, dataset, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("plug_in")), prepend=os.pathsep)
    command = [*ACTREC, "train", dataset, "--name", "new", "--method", name, "--store", tmp_path, "--workers", "1"]
    subprocess.run(command, check=True, env=clean_environment())
    walk = min((dataset / "walk").iterdir()).read_bytes()
    with serving(store=tmp_path) as server:
        parts = server.client.get("/models/new/versions/1").json()["parameters"]["features"]
        assert [(part["kind"], part["revision"]) for part in parts] == [(kind, 1) for kind in name.split("+")]
        assert server.client.post("/recognize?model=new", content=walk).json()["label"] == "walk"
        assert server.client.post("/timeline?model=new", content=walk).json()["segments"][0]["label"] == "walk"
        assert server.client.post("/explain?model=new", content=walk).content.startswith(b"\x89PNG")


def test_a_large_dataset_changes_only_the_settings_that_the_user_left_alone():
    method = create_method("motion-fisher", settings={"motion-fisher": {"components": 12, "patch_px": 32}})
    (features,) = method.resolve(DataSize(clips=300, classes=5)).features
    assert (features.components, features.patch_px, features.dimensions) == (12, 32, 32)
    assert method.resolve(DataSize(clips=299, classes=5)).features[0].dimensions == 29


def test_cached_steps_outlive_a_new_class():
    few, more = (create_method("motion-fisher").resolve(DataSize(9, classes)) for classes in (2, 3))
    assert few != more
    assert few.step_settings() == more.step_settings()


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("motion-fisher", {"motion-fisher": {"patch_px": 24}}, "room for 16 points"),
        ("motion-fisher", {"motion-fisher": {"floor_share": float("nan")}}, "floor_share"),
        ("motion-fisher", {"motion": {"max_actors": 0}}, "max_actors"),
        ("motion-fisher", {"patch_px": 48}, "patch_px: Extra inputs"),
        ("silhouette-hausdorff", {"frames": {"colour": False}}, "in colour"),
        ("silhouette-hausdorff", {"hausdorff": {"cells": 16}}, "grid"),
    ],
)
def test_a_bad_setting_is_refused_by_name(name, settings, cause):
    with pytest.raises(InputError, match=cause):
        create_method(name, settings=settings)


@pytest.mark.parametrize("part", [*ACTOR_FINDERS.values(), *FEATURES.values(), *CLASSIFIERS.values()])
def test_every_number_has_bounds(part):
    def unbounded(schema, path):
        if isinstance(schema, list):
            schema = dict(enumerate(schema))
        if not isinstance(schema, dict):
            return []
        is_bounded = "maximum" in schema and {"minimum", "exclusiveMinimum"} & set(schema)
        own = [path] if schema.get("type") in ("number", "integer") and not is_bounded else []
        return own + [found for key, value in schema.items() for found in unbounded(value, f"{path}.{key}")]

    assert unbounded(resolve_name(part).model_json_schema(), "") == []


@pytest.mark.parametrize("name", sorted(set(METHOD_NAMES) - {"fusion", "video-embedding"}))
def test_settings_survive_a_manifest(name):
    method = assemble(name)
    assert method.model_validate_json(method.model_dump_json()).model_dump() == method.model_dump()


@pytest.mark.parametrize("change", [{"patch_px": 24}, {"patch_px": 10**6}, {"components": 3}, {"points": -1}])
def test_an_export_with_unusable_settings_is_not_imported(change, tmp_path):
    manifest = json.loads((RELEASED / "manifest.json").read_bytes())
    del manifest["checksum"]
    manifest["parameters"] |= change
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.writestr("manifest.json", json.dumps(manifest | {"checksum": _checksum(manifest)}))
        for name in manifest["files"]:
            archive.write(RELEASED / name, name)
    with pytest.raises(DamagedModelError):
        ModelStore(tmp_path / "store").import_version(tmp_path / "export.zip")
