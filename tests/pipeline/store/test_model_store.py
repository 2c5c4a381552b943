import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest

from pipeline import errors
from pipeline.store import DEFAULT_MODEL, ModelStore, VersionId, catalog, model_store, write_built_in

FIRST, SECOND = VersionId("falls", 1), VersionId("falls", 2)


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_version_loads_as_it_was_published(store, trained):
    model = store.load(SECOND)
    assert (model.info.name, model.info.version) == ("falls", 2)
    assert model.recognizer.method == trained.recognizer.method
    assert model.recognizer.labels == trained.recognizer.labels
    np.testing.assert_equal(dict(model.recognizer.arrays), dict(trained.recognizer.arrays))
    assert pickle.loads(pickle.dumps(SECOND)) == SECOND


def test_only_the_first_version_becomes_the_default_and_moves_are_seen_at_once(store):
    reader = ModelStore(store.root)
    assert reader.resolve("falls") == reader.resolve("falls@default") == FIRST
    assert reader.resolve("falls:2") == SECOND
    store.set_alias(SECOND)
    assert reader.resolve("falls") == SECOND


@pytest.mark.parametrize(
    ("ref", "message"),
    [("fals", "No model named 'fals'. Available: .*falls"), ("falls:3", "Available: 1, 2"), ("falls@x", ": default")],
)
def test_an_unknown_reference_lists_the_choices(store, ref, message):
    with pytest.raises(errors.ModelNotFoundError, match=message):
        store.resolve(ref)


@pytest.mark.parametrize(
    "ref",
    ["", "..", "../falls", "/etc", "a\\b", ".lock", "a\0", "falls\n", "x" * 65, "falls:", "falls:01", "falls@../1"],
)
def test_names_cannot_leave_the_store(store, trained, ref):
    for attempt in (store.resolve, store.describe, store.delete_model, lambda name: store.publish(name, trained)):
        with pytest.raises(errors.InvalidNameError):
            attempt(ref)


def test_names_may_not_differ_only_by_case(store, trained):
    with pytest.raises(errors.ConflictError, match="only by case"):
        store.publish("Falls", trained)


def test_an_aliased_version_cannot_be_deleted(store):
    store.set_alias(SECOND, "staging")
    with pytest.raises(errors.VersionInUseError, match="falls@staging"):
        store.delete(SECOND)
    with pytest.raises(errors.ConflictError, match="keeps its 'default'"):
        store.remove_alias("falls", "default")
    store.remove_alias("falls", "staging")
    store.delete(SECOND)
    assert [each.version for each in store.describe("falls").versions] == [1]


def test_numbers_are_never_reused(store, trained):
    store.delete(SECOND)
    assert store.publish("falls", trained).version == 3
    store.delete_model("falls")
    assert "falls" not in [model.name for model in store.list_models()]
    assert store.publish("falls", trained) == store.resolve("falls") == VersionId("falls", 4)


@pytest.mark.parametrize("file", ["manifest.json", "arrays.npz", "provenance.json"])
@pytest.mark.parametrize("harm", ["changed", "emptied", "removed"])
def test_damage_is_reported_and_other_versions_keep_serving(store, file, harm):
    path = store.root / "falls" / "2" / file
    if harm == "removed":
        path.unlink()
    else:
        path.write_bytes(b"" if harm == "emptied" else path.read_bytes().replace(b"s", b"z", 3))
    for attempt in (store.load, store.set_alias):
        with pytest.raises(errors.DamagedModelError, match=file):
            attempt(SECOND)
    sound, damaged = store.describe("falls").versions
    assert sound.damage is None
    assert file in damaged.damage
    assert str(store.root) not in damaged.damage
    assert store.load(store.resolve("falls")).info.version == 1
    store.delete(SECOND)


def test_a_version_for_other_features_is_refused(store, trained, monkeypatch):
    method = trained.recognizer.method
    monkeypatch.setattr(type(method.features[0]), "revision", 2)
    with pytest.raises(errors.DamagedModelError, match="Train it again"):
        store.load(FIRST)


def test_a_newer_format_asks_for_an_upgrade(store):
    (store.root / "falls/2/manifest.json").write_text('{"format_version": 99}')
    with pytest.raises(errors.DamagedModelError, match="Upgrade"):
        store.manifest(SECOND)


def test_a_copy_under_another_name_with_windows_line_endings_still_loads(store):
    shutil.copytree(store.root / "falls", store.root / "copy")
    for path in (store.root / "copy").rglob("*"):
        if path.is_file() and path.suffix != ".npz":
            path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert store.load(store.resolve("copy")).info.name == "copy"


def test_built_ins_are_stable_read_only_and_seen_from_any_store(tmp_path, trained, monkeypatch):
    package = tmp_path / "package"
    monkeypatch.setattr(catalog, "BUILT_IN_ROOT", package)
    version = write_built_in(DEFAULT_MODEL, trained, package)
    written = contents(package)
    write_built_in(DEFAULT_MODEL, trained, package)
    assert contents(package) == written
    assert [path.name for path in package.iterdir()] == [DEFAULT_MODEL]

    for store in (ModelStore(tmp_path / "absent"), ModelStore(package)):
        assert [(model.name, model.built_in) for model in store.list_models()] == [(DEFAULT_MODEL, True)]
        assert store.load(store.resolve(DEFAULT_MODEL)).info.version == 1
        for change, arguments in [
            (store.publish, ("Basic-Actions", trained)),
            (store.publish, ("basic-actions-logpolar", trained)),
            (store.set_alias, (version, "mine")),
            (store.delete, (version,)),
            (store.delete_model, (DEFAULT_MODEL,)),
        ]:
            with pytest.raises(errors.ReadOnlyModelError):
                change(*arguments)
    assert not (tmp_path / "absent").exists()
    assert contents(package) == written


def test_resolving_imports_no_heavy_library(store):
    script = (
        "import sys, pathlib, pipeline.store;"
        "pipeline.store.ModelStore(pathlib.Path(sys.argv[1])).resolve('falls');"
        "print({'numba', 'cv2', 'sklearn', 'av'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, store.root], text=True).strip() == "set()"


def test_a_model_that_had_the_name_everyday_first_stays_its_owners(tmp_path, trained, monkeypatch):
    store = ModelStore(tmp_path)
    with monkeypatch.context() as before_it_was_reserved:
        for module in (catalog, model_store):
            before_it_was_reserved.setattr(module, "BUILT_IN_NAMES", ())
        store.publish("everyday", trained)
    assert store.load(store.resolve("everyday")).recognizer.labels == trained.recognizer.labels
    assert store.publish("everyday", trained).version == 2
    store.delete_model("everyday")
    assert "fall" in store.load(store.resolve("everyday")).recognizer.labels
