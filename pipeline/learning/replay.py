"""What extraction saw of a whole video, kept so that a model can judge or watch it without decoding it again."""

from collections.abc import Iterator
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pipeline.features.interface import Step
from pipeline.features.stream import Observation
from pipeline.methods import Method
from pipeline.recognition.window import Sighting
from pipeline.results import VideoInfo
from pipeline.video.frame import Source

_MAX_BYTES, _BYTES_PER_SIGHTING = 2**25, 600
"""About half an hour of one person with `pose-motion`. A longer video is decoded again, so that memory is bounded."""
_ROW = np.dtype("f8, i8, i8, f8, f8, ?, ?")
"""When a sighting was known, the number of its steps, and its other fields."""


def observe_live(source: Source, method: Method) -> Iterator[tuple[float, Observation]]:
    """Each observation, with the time of the frame on which a live stream would have had it."""
    stream, known_s = method.stream(), 0.0
    for frame in source.frames(method.frames):
        known_s = frame.time_s
        yield from ((known_s, each) for each in stream.push(frame))
    yield from ((known_s, each) for each in stream.flush())


class Replay(NamedTuple):
    info: VideoInfo
    sightings: list[tuple[float, Sighting]]
    """As `observe_live` gave them."""

    def to_bytes(self) -> bytes:
        steps = [step for _, sighting in self.sightings for step in sighting.steps]
        np.savez(
            file := BytesIO(),
            info=self.info.model_dump_json(),
            rows=np.array([(known_s, len(each.steps), *each[:-1]) for known_s, each in self.sightings], _ROW),
            times_s=[step.time_s for step in steps],
            steps=np.stack([step.values for step in steps]),
        )
        return file.getvalue()

    @classmethod
    def load(cls, file: Path | BytesIO) -> "Replay":
        with np.load(file) as arrays:
            steps = map(Step, arrays["times_s"].tolist(), arrays["steps"])
            sightings = [
                (known_s, Sighting._make([*fields, list(islice(steps, count))]))
                for known_s, count, *fields in arrays["rows"].tolist()
            ]
            return cls(VideoInfo.model_validate_json(arrays["info"].item()), sightings)


class ReplayRecorder:
    def __init__(self, source: Source, method: Method) -> None:
        self._source, self._method = source, method
        self._sightings: list[tuple[float, Sighting]] = []
        self._bytes = 0

    def observe(self) -> Iterator[Observation]:
        for known_s, observation in observe_live(self._source, self._method):
            steps = [step._replace(evidence=None) for step in observation.steps]
            self._bytes += _BYTES_PER_SIGHTING + sum(step.values.nbytes for step in steps)
            if self._bytes <= _MAX_BYTES:
                self._sightings.append((known_s, Sighting.of(observation)._replace(steps=steps)))
            yield observation

    def to_bytes(self) -> bytes:
        """The content of a replay's file. It is empty if the video was too long to keep."""
        return Replay(self._source.info, self._sightings).to_bytes() if self._bytes <= _MAX_BYTES else b""
