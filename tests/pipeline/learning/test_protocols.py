import itertools
from pathlib import Path

import pytest

from pipeline.errors import DatasetError
from pipeline.learning.datasets import LabelledClip
from pipeline.learning.groups import group_by_subject
from pipeline.learning.protocols import default_protocol, plan_cross_validation, plan_protocol
from pipeline.learning.samples import Sample

SOURCES = map(str, itertools.count())


def sample(label, subject=None, *, source=None, **fields):
    source = source or next(SOURCES)
    return Sample(LabelledClip(Path(source), source, label, subject, **fields), source, Path("features"))


def grid(subjects, **fields):
    return [sample(label, subject, **fields) for subject in subjects for label in ("run", "walk")]


def subjects(samples):
    return {each.clip.subject for each in samples}


@pytest.mark.parametrize(("people", "folds"), [(2, 2), (9, 9), (25, 10), (150, 5), (400, 3)])
def test_cross_validation_tests_each_clip_once_and_never_splits_a_subject(people, folds):
    samples = grid(map(str, range(people)))
    plan = plan_cross_validation(samples)
    assert (len(plan.splits), plan.grouped_by, plan.optimistic, plan.notes) == (folds, "subject", False, [])
    assert sorted(each.source for split in plan.splits for each in split.test) == sorted(s.source for s in samples)
    assert not any(subjects(split.train) & subjects(split.test) for split in plan.splits)


@pytest.mark.parametrize("people", [[None, None], ["ann", "ann"], ["ann", "bob", None]])
def test_without_enough_subjects_the_figure_is_marked_optimistic(people):
    plan = plan_cross_validation(grid(people))
    assert plan.measurable
    assert plan.optimistic
    assert "optimistic" in plan.notes[0]


def test_stretches_of_one_file_stay_together():
    samples = [each for source in "abc" for second in range(3) for each in grid([None], source=source, start_s=second)]
    plan = plan_cross_validation(samples)
    assert plan.grouped_by == "source file"
    assert [{each.source for each in split.test} for split in plan.splits] == [{"a"}, {"b"}, {"c"}]


@pytest.mark.parametrize(("subject", "start_s", "groups"), [("bob", 5, 2), ("bob", 4, 1), (None, 5, 1)])
def test_one_file_is_split_only_between_named_people_who_share_no_frame(subject, start_s, groups):
    samples = [sample("run", "ann", source="a", end_s=5), sample("run", subject, source="a", start_s=start_s)]
    assert len(set(group_by_subject(samples).values())) == groups


@pytest.mark.parametrize(
    "samples",
    [
        [sample("run", "ann"), sample("walk", "bob")],
        [sample("run", "ann"), sample("run", "bob")],
        [sample("fall"), *(sample("run") for _ in range(9))],
        [sample(label, source=label, start_s=second) for label in ("run", "walk") for second in range(5)],
    ],
    ids=["one clip per class", "one class", "one testable class", "one file per class"],
)
def test_there_is_no_figure_when_none_would_be_honest(samples):
    plan = plan_cross_validation(samples)
    assert not plan.measurable
    assert "no accuracy" in plan.notes[0]


def test_a_label_that_cannot_be_held_out_is_still_tested():
    plan = plan_cross_validation([*grid(["ann", "bob"]), sample("fall", "ann")])
    assert sum(len(split.test) for split in plan.splits) == 5
    assert "fall count as wrong" in plan.notes[0]


def test_one_shot_trains_on_each_subject_alone():
    plan = plan_protocol("one-shot", grid("abc"))
    assert [(subjects(split.train), subjects(split.test)) for split in plan.splits] == [
        ({name}, set("abc") - {name}) for name in "abc"
    ]


def test_given_folds_are_the_default_and_are_flagged_if_they_split_a_subject():
    clean, leaky = grid("ab", fold="1") + grid("cd", fold="2"), grid("ab", fold="1") + grid("bc", fold="2")
    assert (default_protocol(clean), default_protocol(grid("ab"))) == ("folds", "leave-one-subject-out")
    assert [subjects(split.test) for split in plan_protocol("folds", clean).splits] == [set("ab"), set("cd")]
    assert not plan_protocol("folds", clean).optimistic
    assert plan_protocol("folds", leaky).optimistic


def test_kth_tests_on_its_nine_people():
    (split,) = plan_protocol("kth", grid([f"person{number:02}" for number in range(1, 26)], end_s=4)).splits
    assert sorted(int(name[-2:]) for name in subjects(split.test)) == [2, 3, 5, 6, 7, 8, 9, 10, 22]
    assert len(subjects(split.train)) == 16


@pytest.mark.parametrize(
    ("protocol", "samples", "message"),
    [
        ("leave-one-subject-out", grid(["ann", None]), "subject column"),
        ("one-shot", grid(["ann"]), "two subjects"),
        ("folds", grid("a", fold="1") + grid("b"), "has no fold"),
        ("folds", grid("ab", fold="1"), "same fold"),
        ("kth", grid("ab"), "names like"),
        ("kth", grid(["person01", "person02"]), "00sequences.txt"),
        ("kth", grid(["person01"], end_s=4), "Add both"),
    ],
)
def test_a_dataset_that_does_not_suit_the_protocol_is_refused(protocol, samples, message):
    with pytest.raises(DatasetError, match=message):
        plan_protocol(protocol, samples)
