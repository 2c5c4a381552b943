import pytest

from pipeline.errors import UnknownMethodError
from pipeline.learning.auto import choose, train_best
from pipeline.learning.datasets import Dataset, open_dataset
from pipeline.learning.report import Candidate
from pipeline.methods import DEFAULT_METHOD, methods_for
from pipeline.processes.workers import local_workers


@pytest.mark.parametrize(
    ("cheap", "dear", "total", "kept"),
    [
        (79, 80, 100, "cheap"),
        (70, 80, 100, "dear"),
        (790, 810, 1000, "dear"),
        (90, 80, 100, "cheap"),
        (9, 9, 9, "cheap"),
    ],
)
def test_a_dearer_method_must_be_better_by_more_than_chance(cheap, dear, total, kept):
    candidates = [
        Candidate(method=name, accuracy=correct / total, correct=correct, total=total, cpu_ms_per_clip=cost)
        for name, correct, cost in (("dear", dear, 200), ("cheap", cheap, 10))
    ]
    assert [each.method for each in choose(candidates) if each.chosen] == [kept]


def test_without_an_accuracy_the_default_is_kept(dataset):
    with open_dataset(dataset) as clips, local_workers(1) as workers:
        training = train_best(Dataset(clips.clips[:1]), methods_for("auto"), workers=workers)
    assert training.model.recognizer.method.name == DEFAULT_METHOD
    assert not training.candidates
    assert "cannot be compared" in training.notes[-1]


def test_auto_takes_no_preset():
    with pytest.raises(UnknownMethodError, match="preset"):
        methods_for("auto", "paper")
