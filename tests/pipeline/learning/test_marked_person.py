import pytest

from pipeline.errors import NoMotionError
from pipeline.learning import tasks
from pipeline.learning.datasets import LabelledClip
from pipeline.learning.examples import Example
from pipeline.results import PersonMark
from rendering import Actor, Scene, write_video


def test_an_example_is_about_the_marked_person_however_small(figures, tmp_path):
    large = Actor([("jumping-jack", 0, 5)], subject=4, x=0.25, height=0.7)
    small = Actor([("wave-two-hands", 0, 5)], subject=5, x=0.8, height=0.45)
    path = write_video(tmp_path / "two.mp4", Scene([large, small], width=480, fps=12.5), fps=12.5)

    def learned(person):
        clip = LabelledClip(path, path.name, "_background", start_s=2.5, end_s=4.5, person=person)
        extract, arguments = tasks.extraction(clip, figures.recognizer.method, lambda path: path)
        (file := tmp_path / "example.npz").write_bytes(extract(*arguments).content)
        return figures.recognizer.judge_runs(Example.load(file).runs).best_match

    assert learned(None) == "jumping-jack"
    assert learned(PersonMark(3.5, 0.8, 0.55)) == "wave-two-hands"
    with pytest.raises(NoMotionError):
        learned(PersonMark(30, 0.8, 0.55))
