"""The shipped model, on figures and real video that it was not trained on."""

import pytest

import actrec
from rendering import Actor, Scene, encode_video


@pytest.fixture(scope="module")
def everyday():
    return actrec.load("everyday")


def test_a_brief_action_is_the_label_and_a_bystander_is_listed(everyday):
    lead = Actor([("stand", 0, 3), ("wave-two-hands", 3, 5.5), ("stand", 5.5, 9)], subject=40, x=0.4, height=0.7)
    bystander = Actor([("stand", 0, 9)], subject=41, x=0.85, height=0.5)
    answer = everyday.recognize(encode_video(Scene([lead, bystander], width=400, height=240)))
    assert answer.label == "wave-two-hands"
    assert sum(each.label == "standing" for each in answer.actions) >= 3


def test_a_fall_is_followed_by_lying(everyday, real_data):
    video = sorted(real_data.glob("upfall/fall/*_C2.mp4"))[0]
    answer = everyday.recognize(video)
    fall = next(each for each in answer.actions if each.label == "fall")
    assert (answer.label, answer.repetitions) == ("fall", None)
    assert any(each.label == "lying" and fall.start_s < each.start_s < fall.end_s + 1 for each in answer.actions)


def test_cars_do_nothing(everyday, real_data):
    assert everyday.timeline(real_data / "scenes/cars_no_people.mp4").segments == []


@pytest.mark.parametrize(
    "name", ["le2i/office/office_24.mp4", "le2i/office/office_26.mp4", "upfall/walk/S1_A06_T2_C1.mp4"]
)
def test_walking_out_of_the_picture_or_behind_someone_is_no_fall(everyday, real_data, name):
    labels = {each.label for each in everyday.timeline(real_data / name).segments}
    assert "walk" in labels
    assert not labels & {"fall", "lying"}
