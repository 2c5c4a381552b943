"""Learning what is no action: from `_background` examples, and from the time between annotated stretches."""

import re
from dataclasses import replace

import pytest

from pipeline.errors import DatasetError
from pipeline.learning.datasets import Dataset, LabelledClip, open_dataset
from pipeline.learning.training import train
from pipeline.methods import create_method
from pipeline.recognition.clip import recognize
from pipeline.recognition.recognizer import Model
from pipeline.results import BACKGROUND, ModelInfo
from pipeline.timeline.whole_video import build_timeline
from pipeline.video.clip import Clip
from rendering import Actor, Scene, write_video


def model_of(training):
    return Model(ModelInfo(name="m", version=1, method="m"), training.model.recognizer)


@pytest.fixture(scope="module")
def waves_as_background(dataset):
    with open_dataset(dataset) as listed:
        return [replace(each, label=BACKGROUND) if "wave" in each.label else each for each in listed.clips]


@pytest.mark.parametrize("method", ["pose-motion", "motion-fisher", "silhouette-hausdorff"])
def test_background_examples_teach_unknown_and_are_never_an_answer(waves_as_background, method, quick):
    new = {each.label: Clip(each.path) for each in waves_as_background if each.subject == "subject2"}
    known = tuple(each for each in waves_as_background if each.subject != "subject2")
    training = train(Dataset(known), create_method(method), **quick)
    model, report = model_of(training), training.report
    assert model.recognizer.labels == ("jumping-jack", "walk")
    assert recognize(new["jumping-jack"], model).label == "jumping-jack"
    assert recognize(new[BACKGROUND], model).status == "unknown"
    assert {each.label for each in build_timeline(new[BACKGROUND], model).segments} == {None}
    for ask in (recognize, build_timeline):
        assert BACKGROUND not in ask(new[BACKGROUND], model, threshold=0).model_dump_json()
    assert (report.total, report.other_actions.labels, report.other_actions.total) == (4, [BACKGROUND], 2)
    assert BACKGROUND not in report.model_dump_json(exclude={"other_actions"})
    assert training.events is None


def test_background_alone_is_refused(waves_as_background, quick):
    clips = tuple(each for each in waves_as_background if each.label == BACKGROUND)
    with pytest.raises(DatasetError, match="at least one action"):
        train(Dataset(clips), create_method("motion-fisher"), **quick)


def test_unannotated_time_is_learned_from_but_for_repeats_of_the_action(tmp_path, quick):
    script = [("jumping-jack", 0, 2.2), ("wave-two-hands", 2.2, 10), ("jumping-jack", 10, 12.2)]
    write_video(video := tmp_path / "a.mp4", Scene([Actor(script)], width=240, height=180, fps=12.5), fps=12.5)
    first = LabelledClip(video, "a.mp4", "jack", start_s=0, end_s=2.2)
    training = train(Dataset((first,)), create_method("pose-motion"), **quick)
    (note,) = (note for note in training.notes if "unannotated time" in note)
    used_s, left_out_s = map(int, re.findall(r"(\d+) s", note))
    assert min(used_s, left_out_s) >= 2, note
    jacks = [each for each in build_timeline(Clip(video), model_of(training)).segments if each.label]
    assert [(each.start_s + each.end_s) / 2 for each in jacks] == pytest.approx([1.1, 11.1], abs=0.7)
    assert (training.events, any("at least two videos" in note for note in training.notes)) == (None, True)


def test_a_background_clip_that_contradicts_the_base_model_is_pointed_out(waves_as_background, quick):
    clips = [each for each in waves_as_background if each.label != BACKGROUND]
    base = train(Dataset(tuple(clips)), create_method("pose-motion"), **quick).model.recognizer
    walk = next(each for each in clips if each.label == "walk")
    for label, named in ((BACKGROUND, ["walk"]), ("walk", [])):
        notes = train(Dataset((replace(walk, label=label),)), base.method, base=base, **quick).notes
        assert re.findall(r"clips for (.*?)\. The new model", " ".join(notes)) == named
