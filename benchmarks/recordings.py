"""Observations of videos, kept on disk, so that many models can be tried without running the networks again."""

import hashlib
import json
import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated

import typer

from pipeline.features.stream import Observation
from pipeline.learning.examples import WHOLE, Example, Stretch, example_from
from pipeline.methods import Method
from pipeline.processes.workers import local_workers
from pipeline.recognition.clip import judge_observations
from pipeline.recognition.recognizer import DEFAULT_THRESHOLD, Recognizer
from pipeline.recognition.window import ActorWindows
from pipeline.results import Span, Verdict
from pipeline.video.clip import Clip

CacheOption = Annotated[Path, typer.Option(help="Keeps the observations. Empty it when the person finder changes.")]
DEFAULT_CACHE = Path(".benchmark-cache")


@dataclass(frozen=True)
class Recording:
    observations: list[Observation]

    def during(self, stretch: Stretch) -> Iterator[Observation]:
        """As if the video had been cut to the stretch, but for a tracker that has already found its actors."""
        last: dict[int, Observation] = {}
        for each in self.observations:
            if stretch[0] <= each.view.time_s <= stretch[1]:
                last[each.view.actor] = each
                yield each
        yield from (Observation(each.view, [], is_last=True) for each in last.values() if not each.is_last)

    def example(self, stretch: Stretch = WHOLE) -> Example:
        return example_from(self.during((stretch[0] - 2, stretch[1] + 1.5)), stretch)

    def verdict(self, recognizer: Recognizer, stretch: Stretch = WHOLE) -> Verdict:
        return judge_observations(self.during(stretch), recognizer)[0]

    def spans(self, recognizer: Recognizer) -> list[Span]:
        windows = ActorWindows(recognizer, DEFAULT_THRESHOLD)
        return [change.span for each in self.observations for change in windows.push(each) if change.has_ended]


@dataclass(frozen=True)
class Recorder:
    method: Method
    folder: Path

    def record(self, videos: Sequence[Path]) -> None:
        """Those that are not in the folder yet, on every core."""
        self.folder.mkdir(parents=True, exist_ok=True)
        if missing := [video for video in dict.fromkeys(videos) if not self.path(video).exists()]:
            with local_workers() as workers:
                for _, future in workers.run((_record, (video, self.method, self.path(video))) for video in missing):
                    future.result()

    def __getitem__(self, video: Path) -> Recording:
        return _load(self.path(video))

    def path(self, video: Path) -> Path:
        kinds = [part.kind for part in (self.method.actors, *self.method.features)]
        key = json.dumps([*kinds, video.parent.name, video.name, video.stat().st_size])
        return self.folder / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.pickle"


def _record(video: Path, method: Method, target: Path) -> None:
    observations = method.stream().observe(Clip(video).frames(method.frames))
    target.write_bytes(pickle.dumps([each.without_pictures() for each in observations]))


@cache
def _load(path: Path) -> Recording:
    return Recording(pickle.loads(path.read_bytes()))
