"""What the pool's workers do. The server imports this only to name the functions, so it loads no image library."""

import gc
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple

import actrec
from actrec.video import EncodedVideo
from pipeline.processes.child import checkpoint
from pipeline.results import VideoInfo
from pipeline.store import DEFAULT_MODEL, ModelStore, VersionId
from pipeline.video.limits import Limits

if TYPE_CHECKING:
    from pipeline.video.frame import Frame, FrameParameters, Source


_CACHED_MODELS = 8
_CHECK_INTERVAL_S = 0.02


@dataclass(frozen=True, slots=True)
class StoredModel:
    """A version that the server has resolved. Versions never change, so a worker's copy never goes stale."""

    store: Path
    version: VersionId


class Timed(NamedTuple):
    value: Any
    decode_s: float
    analyse_s: float


@lru_cache(maxsize=_CACHED_MODELS)
def load(model: StoredModel) -> "actrec.Model":
    """Any request may cause this, so it never downloads."""
    return actrec.load(str(model.version), model.store, download=False)


def analyse(method: str, model: StoredModel, video: EncodedVideo, limits: Limits, **options: object) -> Timed:
    """Call `recognize`, `timeline` or `explain`. It can be interrupted between frames."""
    started_s, source = perf_counter(), _TimedSource(video.open(limits))
    value = getattr(load(model), method)(source, **options)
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
    version = ModelStore(store).resolve(ref)
    model = load(StoredModel(store, version))
    model.store.fetch(version)
    model.warm_up()
    model.recognize(files("service").joinpath("static/sample.mp4").read_bytes())
    gc.freeze()  # Or each full collection would walk Numba's several hundred thousand objects during a request.


@dataclass(slots=True)
class _TimedSource:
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
