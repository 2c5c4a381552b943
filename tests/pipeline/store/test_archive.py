import random
import zipfile
from dataclasses import replace

import pytest

from pipeline.errors import DamagedModelError, InputError
from pipeline.recognition.recognizer import Recognizer
from pipeline.store import ModelStore, VersionId, bundle


@pytest.fixture
def archive(store, tmp_path):
    store.export_version(VersionId("falls", 2), tmp_path / "falls.zip")
    return tmp_path / "falls.zip"


def test_a_version_moves_between_stores_with_labels_in_any_script(store, trained, tmp_path):
    labels = ("../ходьба", "قفز", "手を振る")
    recognizer = Recognizer(trained.recognizer.method, labels, trained.recognizer.arrays)
    original = store.publish("falls", replace(trained, recognizer=recognizer))
    store.export_version(original, tmp_path / "out.zip")
    other = ModelStore(tmp_path / "other")
    imported = other.import_version(tmp_path / "out.zip")
    assert imported == other.resolve("falls") == VersionId("falls", 1)
    assert other.manifest(imported) == store.manifest(original).model_copy(update={"version": 1})
    assert other.load(imported).recognizer.labels == labels
    assert other.import_version(tmp_path / "out.zip", "renamed") == VersionId("renamed", 1)


def test_other_entries_are_never_extracted(store, archive, tmp_path):
    with zipfile.ZipFile(archive, "a") as opened:
        opened.writestr("../../stray", "x")
    assert store.import_version(archive).version == 3
    assert not list(tmp_path.rglob("stray"))


def test_a_corrupted_archive_is_refused_or_imports_the_same_model(store, archive):
    original, rng, refused = archive.read_bytes(), random.Random(0), 0
    expected = store.manifest(VersionId("falls", 2)).files
    for _ in range(150):
        content = bytearray(original)
        # The zip's own structure is at its two ends.
        content[rng.randrange(-250, 100)] ^= 1 << rng.randrange(8)
        archive.write_bytes(content)
        try:
            assert store.verify(store.import_version(archive)).files == expected
        except (DamagedModelError, InputError):
            refused += 1
    assert len(store.describe("falls").versions) == 2 + 150 - refused < 152


def test_the_unpacked_size_is_limited(store, archive, monkeypatch):
    monkeypatch.setattr(bundle, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(DamagedModelError, match="unpacks to more"):
        store.import_version(archive)


def test_another_kind_of_file_is_named_as_such(store, tmp_path):
    (tmp_path / "notes.zip").write_text("hello")
    with pytest.raises(InputError, match="not an exported model"):
        store.import_version(tmp_path / "notes.zip")
