import os
import random
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from pipeline.errors import DatasetError
from pipeline.learning import rows, run, tasks
from pipeline.learning.datasets import open_dataset
from pipeline.learning.training import train
from pipeline.methods import create_method
from pipeline.processes.workers import Workers, local_workers
from pipeline.store import VersionId
from pipeline.store.bundle import Bundle

METHOD = create_method("motion-fisher")


def train_on(path, choose=lambda clips: clips, **options):
    with open_dataset(path) as dataset:
        return train(replace(dataset, clips=tuple(choose(dataset.clips))), METHOD, **options)


def stored(training):
    return Bundle.pack(training.model, VersionId("model", 1), created_at=None).files()


@pytest.fixture(scope="module")
def reference(dataset):
    with local_workers(2) as workers:
        return train_on(dataset, workers=workers)


def test_training_measures_itself_on_unseen_subjects(reference, dataset):
    checked = reference.model.cross_validation
    assert reference.model.training.clips_per_label == {"jumping-jack": 3, "walk": 3, "wave-two-hands": 3}
    assert (checked.total, checked.folds, checked.grouped_by, checked.optimistic) == (9, 3, "subject", False)
    assert checked.correct >= 8
    assert not any(str(dataset).encode() in content for content in stored(reference).values())


def test_the_model_depends_on_neither_order_nor_worker_count_nor_a_shared_disk(reference, folder):
    class Diskless(ThreadPoolExecutor):
        def submit(self, function, *arguments):
            values = [value for each in arguments for value in (each if isinstance(each, list) else [each])]
            assert not any(isinstance(value, Path) for value in values)
            return super().submit(function, *arguments)

    def shuffled_and_renamed(clips):
        return [replace(clip, name=str(n)) for n, clip in enumerate(random.Random(0).sample(clips, len(clips)))]

    with Diskless(1) as executor:
        other = train_on(folder, shuffled_and_renamed, workers=Workers(executor, 1, Path.read_bytes))
    assert stored(other) == stored(reference)


def test_a_large_set_is_fitted_from_disk_in_new_workers_and_gives_the_same_model(
    reference, dataset, quick, monkeypatch
):
    monkeypatch.setattr(run, "_MANY_SAMPLES", 5)
    monkeypatch.setattr(rows, "_IN_MEMORY_BYTES", 1)
    learn, history = tasks.learn, []

    def logged(training_set):
        history.append("fit")
        learned = learn(training_set)
        history.append("fitted")
        return learned

    @contextmanager
    def two_workers():
        history.append("start")
        with ThreadPoolExecutor(2) as executor:
            yield Workers(executor, 2)
        history.append("end")

    monkeypatch.setattr(tasks, "learn", logged)
    assert stored(train_on(dataset, workers=two_workers, cache=quick["cache"])) == stored(reference)
    assert history == ["start", "end", "start", *["fit", "fitted"] * 4, "end"]


def test_features_are_extracted_once_and_a_cache_outlives_relabelling(dataset, quick, tmp_path, monkeypatch):
    extract, extracted, steps = tasks._extract, [], []
    monkeypatch.setattr(tasks, "_extract", lambda *arguments: extracted.append(arguments[1]) or extract(*arguments))
    options = quick | {"cache": tmp_path / "cache"}
    train_on(dataset, **options, progress=lambda *step: steps.append(step))
    relabelled = train_on(dataset, lambda clips: [replace(clip, label=clip.label.upper()) for clip in clips], **options)
    assert len(extracted) == len(set(extracted)) == 9
    assert "WALK" in relabelled.model.recognizer.labels
    assert [step for step in steps if step[1] == step[2]] == [
        ("reading", 9, 9),
        ("extracting", 9, 9),
        ("fitting", 4, 4),
    ]


def test_unusable_clips_are_listed_with_their_causes(folder, add_still, quick):
    add_still("idle/still.mp4")
    (folder / "walk/empty.mp4").touch()
    (folder / "walk/text.mp4").write_text("not a video")
    shutil.copy(next((folder / "jumping-jack").iterdir()), folder / "jumping-jack/copy.mp4")
    with (folder / "labels.csv").open("a") as table:
        table.write("walk/gone.mp4,walk\n")
    training = train_on(folder, **quick)
    assert {each.clip: each.reason for each in training.skipped} == {
        "idle/still.mp4": "no_motion",
        "jumping-jack/copy.mp4": "duplicate",
        "walk/empty.mp4": "unreadable",
        "walk/gone.mp4": "unreadable",
        "walk/text.mp4": "unreadable",
    }
    assert (training.model.training.clips, training.model.cross_validation.total) == (9, 10)
    assert "no label idle" in training.notes[-1]


def test_one_video_under_two_labels_is_used_for_neither(dataset, quick):
    training = train_on(dataset, lambda clips: [*clips, replace(clips[0], label="other")], **quick)
    assert training.model.training.clips == 8
    assert all("Keep it under one label" in each.cause for each in training.skipped)


def test_a_clip_that_kills_its_worker_costs_only_itself(folder):
    class Fatal:
        def __reduce__(self):
            return os._exit, (1,)

    (folder / "walk/fatal.mp4").write_text("x")
    with local_workers(1) as pool:
        workers = replace(pool, ship=lambda path: Fatal() if path.name == "fatal.mp4" else path)
        training = train_on(folder, workers=workers)
    assert [(each.clip, "crashed" in each.cause) for each in training.skipped] == [("walk/fatal.mp4", True)]
    assert training.model.training.clips == 9


@pytest.mark.parametrize(
    ("counts", "measured"),
    [({"walk": 1, "jumping-jack": 1}, False), ({"walk": 3}, False), ({"walk": 3, "jumping-jack": 2}, True)],
)
def test_small_and_unbalanced_sets_make_a_model(dataset, quick, counts, measured):
    def choose(clips):
        return [clip for label, count in counts.items() for clip in [c for c in clips if c.label == label][:count]]

    model = train_on(dataset, choose, **quick).model
    assert model.recognizer.labels == tuple(sorted(counts))
    assert (model.cross_validation.accuracy is not None) == measured


def test_a_dataset_without_a_usable_clip_names_the_causes(tmp_path, quick):
    (tmp_path / "walk").mkdir()
    (tmp_path / "walk/a.mp4").touch()
    with pytest.raises(DatasetError, match=r"walk/a\.mp4: The file is empty"):
        train_on(tmp_path, **quick)


def test_the_progress_callback_can_cancel_and_nothing_is_left(dataset, tmp_path, monkeypatch):
    def cancel(stage, done, total):
        if stage == "extracting" and done == 1:
            raise InterruptedError

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(InterruptedError):
        train_on(dataset, progress=cancel)
    assert not list(tmp_path.iterdir())


def test_a_clip_that_is_cut_short_is_named_even_when_its_features_are_cached(folder, quick):
    clip = min((folder / "walk").iterdir())
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size * 9 // 10])
    for _ in range(2):
        with open_dataset(folder) as clips:
            (note,) = train(clips, create_method("motion-fisher"), **quick).notes
        assert note.startswith(f"walk/{clip.name} is cut short")
