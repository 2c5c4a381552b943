import errno
import itertools
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from pipeline.errors import StorageError
from pipeline.store import ModelStore, VersionId

# Forks a writer for each flush of a series of changes, and kills it there. Each writer has a store of its own.
KILLED_WRITERS = """
import itertools, os, pathlib, signal, sys
import pipeline.recognition.recognizer
from pipeline.store import ModelStore

archive, folder = map(pathlib.Path, sys.argv[1:])
for fatal in itertools.count():
    if not os.fork():
        flushes = itertools.count()
        os.fsync = lambda _: next(flushes) == fatal and os.kill(os.getpid(), signal.SIGKILL)
        store = ModelStore(folder / str(fatal))
        first = store.import_version(archive)
        print(fatal, "imported", flush=True)
        store.set_alias(store.import_version(archive))
        print(fatal, "promoted", flush=True)
        store.delete(first)
        os._exit(0)
    if not os.WIFSIGNALED(os.wait()[1]):
        break
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_writer_killed_at_any_step_loses_nothing_acknowledged(store, trained, tmp_path):
    store.export_version(VersionId("falls", 1), tmp_path / "model.zip")
    command = [sys.executable, "-c", KILLED_WRITERS, tmp_path / "model.zip", tmp_path / "killed"]
    acknowledged = subprocess.check_output(command, text=True).splitlines()
    roots = list((tmp_path / "killed").iterdir())
    assert len(roots) > 20
    for root in roots:
        survivor = ModelStore(root)
        models = [model for model in survivor.list_models() if not model.built_in]
        assert models or f"{root.name} imported" not in acknowledged
        for model in models:
            assert not any(version.damage for version in model.versions)
            assert survivor.resolve("falls").version == 2 or f"{root.name} promoted" not in acknowledged
        assert survivor.verify(survivor.publish("falls", trained)).name == "falls"
        assert not (root / ".scratch").exists()


def test_concurrent_writers_get_distinct_versions(store, trained):
    with ThreadPoolExecutor(4) as writers:
        published = list(writers.map(lambda _: ModelStore(store.root).publish("new", trained), range(8)))
    assert sorted(each.version for each in published) == list(range(1, 9))
    assert store.describe("new").aliases == {"default": 1}


@pytest.mark.parametrize("failing", range(4))
def test_a_full_disk_is_reported_and_changes_nothing(store, trained, monkeypatch, failing):
    before, flushes = store.list_models(), itertools.count()

    def fsync(descriptor):
        if next(flushes) == failing:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(StorageError, match="No space left"):
        store.publish("falls", trained)
    assert store.list_models() == before
    assert not (store.root / ".scratch").exists()
