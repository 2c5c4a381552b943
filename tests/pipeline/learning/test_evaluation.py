from dataclasses import replace
from pathlib import Path

import pytest

from pipeline.features.interface import DataSize
from pipeline.learning import replay
from pipeline.learning.datasets import LabelledClip, open_dataset
from pipeline.learning.evaluation import evaluate_method, evaluate_model
from pipeline.learning.examples import extract_example
from pipeline.learning.report import Outcome, tally
from pipeline.methods import Method, create_method
from pipeline.recognition.clip import recognize
from pipeline.results import Verdict
from pipeline.store import ModelStore
from pipeline.video.clip import Clip
from rendering import Actor, Scene, write_dataset, write_video

METHOD = create_method("motion-fisher")


@pytest.fixture(scope="module")
def figures(store_root):
    store = ModelStore(store_root)
    return store.load(store.resolve("figures")), store.provenance(store.resolve("figures"))


@pytest.fixture(scope="module")
def unseen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unseen")
    write_dataset(folder, ["walk", "jumping-jack", "bend"], subjects=[41])
    with open_dataset(folder) as clips:
        yield clips


def test_figures_follow_from_the_verdicts():
    def outcome(label, status, best_match):
        answer = best_match if status == "recognized" else None
        verdict = Verdict(status=status, label=answer, best_match=best_match, confidence=0, score_type="svm", scores={})
        return Outcome(LabelledClip(Path(), "clip", label), verdict, None)

    cases = [("a", "recognized", "a"), ("a", "unknown", "a"), ("a", "no_motion", None), *[("b", "recognized", "a")] * 2]
    result = tally([outcome(*case) for case in cases], measurable=True)
    assert (result.accuracy, result.recall) == (0.4, {"a": 2 / 3, "b": 0})
    assert (result.recognized_correct, result.recognized_wrong, result.unknown, result.no_motion) == (1, 2, 1, 1)
    assert (result.confusion.counts, result.confusion.no_motion) == ([[2, 0], [2, 0]], [1, 0])
    assert [(each.best_match, each.times) for each in result.misread] == [(None, 1), ("a", 2)]


@pytest.mark.parametrize(("protocol", "total"), [("leave-one-subject-out", 9), ("one-shot", 18), ("folds", 9)])
def test_each_protocol_judges_every_held_out_clip(dataset, quick, protocol, total):
    with open_dataset(dataset) as clips:
        evaluation = evaluate_method(clips, METHOD, protocol, **quick)
    assert (evaluation.report.total, len(evaluation.outcomes), evaluation.report.splits) == (total, total, 3)
    assert evaluation.report.accuracy > 0.75


def test_a_clip_without_motion_counts_as_wrong(folder, add_still, quick):
    add_still("walk/still.mp4")
    with open_dataset(folder) as clips:
        report = evaluate_method(clips, METHOD, **quick).report
    assert (report.protocol, report.total, report.no_motion, report.optimistic) == ("folds", 10, 1, True)
    assert "walk/still.mp4" in [each.clip for each in report.misread]
    assert any(note.endswith("count as wrong: 1.") for note in report.notes)


def test_settings_suit_the_training_side_and_not_the_whole_dataset(dataset, quick, monkeypatch):
    sizes, resolve = [], Method.resolve
    monkeypatch.setattr(Method, "resolve", lambda method, size: sizes.append(size) or resolve(method, size))
    with open_dataset(dataset) as clips:
        evaluate_method(clips, METHOD, "one-shot", **quick)
    assert sizes == [DataSize(3, 3)]


def test_one_clip_per_class_has_no_accuracy(unseen, quick):
    report = evaluate_method(unseen, METHOD, **quick).report
    assert (report.accuracy, report.total) == (None, 0)


def test_a_model_is_never_tested_on_its_own_files_under_any_name(dataset, figures, quick):
    with open_dataset(dataset) as clips:
        disguised = tuple(replace(clip, name="new", subject=None, start_s=0.2) for clip in clips.clips)
        report = evaluate_model(replace(clips, clips=disguised), *figures, **quick).report
    assert (report.accuracy, report.total) == (None, 0)
    assert [each.reason for each in report.skipped] == ["trained_on"] * 9
    assert "trained on them: 9" in report.notes[0]


def test_a_model_answers_as_it_does_in_recognition_and_foreign_labels_are_set_apart(unseen, figures, quick):
    evaluation = evaluate_model(unseen, *figures, **quick)
    assert (evaluation.report.correct, evaluation.report.total, evaluation.report.optimistic) == (2, 2, False)
    assert evaluation.report.other_actions.labels == ["bend"]
    for outcome in evaluation.outcomes:
        assert outcome.verdict.scores == pytest.approx(recognize(Clip(outcome.clip.path), figures[0]).scores, abs=1e-3)


def test_new_clips_of_a_trained_subject_are_marked_optimistic(unseen, figures, quick):
    familiar = tuple(replace(clip, subject=figures[1].subjects[0]) for clip in unseen.clips)
    assert evaluate_model(replace(unseen, clips=familiar), *figures, **quick).report.optimistic


@pytest.mark.parametrize("replay_bytes", [2**25, 0], ids=["replayed", "too long for a replay"])
def test_a_long_clip_is_scored_by_the_answer_that_users_get(figures, quick, tmp_path, monkeypatch, replay_bytes):
    monkeypatch.setattr(replay, "_MAX_BYTES", replay_bytes)
    script = [("bend", 0, 5), ("jumping-jack", 5, 7), ("squat", 7, 12)]
    path = write_video(tmp_path / "clips/jumping-jack/a.mp4", Scene([Actor(script, subject=10)], width=180, height=144))
    with open_dataset(tmp_path / "clips") as clips:
        (outcome,) = evaluate_model(clips, *figures, workers=quick["workers"]).outcomes
    answer, fields = recognize(Clip(path), figures[0]), {"label", "best_match", "confidence", "scores"}
    assert answer.label == "jumping-jack"
    assert outcome.verdict.model_dump(include=fields) == answer.model_dump(include=fields)
    assert figures[0].recognizer.judge_runs(extract_example(Clip(path), METHOD, augment=False).runs).label is None
