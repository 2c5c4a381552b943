"""Weizmann's features, and models that have not seen the person whom they judge."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from pipeline.features.interface import DataSize
from pipeline.learning.datasets import LabelledClip, open_dataset
from pipeline.learning.examples import extract_example
from pipeline.learning.fitting import fit
from pipeline.methods import Method
from pipeline.recognition.recognizer import Model
from pipeline.results import ModelInfo
from pipeline.video.clip import Clip


class HeldOut:
    def __init__(self, data: Path, method: Method) -> None:
        with open_dataset(data / "weizmann") as dataset:
            self.clips = dataset.clips
        self.method = method
        self.subjects = sorted({str(clip.subject) for clip in self.clips})
        self.examples = {clip: extract_example(Clip(clip.path), method) for clip in self.clips}
        self.without = cache(self._without)

    def train(self, chosen: Callable[[LabelledClip], bool]) -> Model:
        clips = list(filter(chosen, self.clips))
        labels, groups = [clip.label for clip in clips], [str(clip.subject) for clip in clips]
        recognizer = fit(
            self.method.resolve(DataSize(len(clips), len(set(labels)))),
            [self.examples[clip] for clip in clips],
            labels,
            groups,
        )
        return Model(ModelInfo(name="held-out", version=1, method=self.method.name), recognizer)

    def _without(self, *subjects: str | None) -> Model:
        return self.train(lambda clip: clip.subject not in subjects)
