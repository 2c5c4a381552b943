"""The work that a worker does. The server imports this only to name the functions, so they import the pipeline late."""

import gc
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Generic, NamedTuple

from actrec.video import EncodedClip, EncodedVideo
from pipeline.processes.child import Value, checkpoint
from pipeline.results import Recognition, Timeline, VideoInfo
from pipeline.store import DEFAULT_MODEL, ModelStore, VersionId
from pipeline.video.limits import Limits

if TYPE_CHECKING:
    from pipeline.recognition.recognizer import Model
    from pipeline.video.frame import Frame, FrameParameters, Source

Analysis = Callable[["Source"], Value]

_CACHED_MODELS = 8
_CHECK_INTERVAL_S = 0.02


@dataclass(frozen=True, slots=True)
class StoredModel:
    """A version that the server has resolved. Versions never change, so a worker's copy never goes stale."""

    store: Path
    version: VersionId


class Timed(NamedTuple, Generic[Value]):
    value: Value
    decode_s: float
    analyse_s: float


@lru_cache(maxsize=_CACHED_MODELS)
def load(model: StoredModel) -> "Model":
    return ModelStore(model.store).load(model.version)


def recognize(source: "Source", *, model: StoredModel, threshold: float | None) -> Recognition:
    from pipeline.recognition import clip as recognition

    return recognition.recognize(source, load(model), threshold=threshold)


def timeline(
    source: "Source", *, model: StoredModel, threshold: float | None, progress: Callable[[float], None] | None = None
) -> Timeline:
    from pipeline.timeline.whole_video import build_timeline

    return build_timeline(source, load(model), threshold=threshold, progress=progress)


def explain(source: "Source", *, model: StoredModel, threshold: float | None) -> tuple[Recognition, bytes]:
    """The verdict and its PNG, as a plain pair: unpickling an `Explanation` would load the image libraries."""
    from pipeline import explanation

    explained = explanation.explain(source, load(model), threshold=threshold)
    return explained.recognition, explained.png


def analyse(analysis: Analysis[Value], video: EncodedVideo, limits: Limits) -> Value:
    return analysis(video.open(limits))


def analyse_interruptibly(analysis: Analysis[Value], video: EncodedVideo, limits: Limits) -> Timed[Value]:
    """For the server's workers, which can be told to stop between frames."""
    started_s, source = perf_counter(), _Watched(video.open(limits))
    value = analysis(source)
    return Timed(value, source.decode_s, perf_counter() - started_s - source.decode_s)


def warm_up(store: Path, ref: str) -> str | None:
    """Recognise a sample clip, which proves that this worker can, and loads all that a request needs.

    One missing or damaged model must not keep the others from serving, so that only returns a warning.
    """
    try:
        _recognize_sample(store, ref)
    except Exception as error:
        _recognize_sample(store, DEFAULT_MODEL)
        return f"The default model {ref} cannot be used: {error}"
    return None


def _recognize_sample(store: Path, ref: str) -> None:
    from pipeline.recognition import clip as recognition

    model = StoredModel(store, ModelStore(store).resolve(ref))
    load(model).recognizer.method.fetch()
    recognition.warm_up(load(model))
    sample = EncodedClip("sample.mp4", files("service").joinpath("static/sample.mp4").read_bytes())
    recognize(sample.open(Limits()), model=model, threshold=None)
    gc.freeze()  # Or each full collection would walk Numba's several hundred thousand objects during a request.


@dataclass(slots=True)
class _Watched:
    source: "Source"
    decode_s: float = 0.0

    def frames(self, parameters: "FrameParameters") -> Iterator["Frame"]:
        resumed_s = checked_s = perf_counter()
        for frame in self.source.frames(parameters):
            now_s = perf_counter()
            self.decode_s += now_s - resumed_s
            if now_s - checked_s > _CHECK_INTERVAL_S:
                checkpoint()
                checked_s = now_s
            yield frame
            resumed_s = perf_counter()
        self.decode_s += perf_counter() - resumed_s

    @property
    def info(self) -> VideoInfo:
        return self.source.info
