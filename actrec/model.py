"""A stored model, and what it can say about video."""

import math
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn, TypeVar, cast

from actrec.arguments import PathArgument, Video, accept_video, check_threshold, open_store
from actrec.batch import Answer, answers_in_order, open_workers
from actrec.errors import InvalidParameterError
from actrec.results import Explanation, Failure
from actrec.video import EncodedClip
from pipeline import explanation
from pipeline.arrays import NamedArrays
from pipeline.errors import InputError, UnreadableVideoError
from pipeline.methods import Method
from pipeline.processes.cores import one_blas_thread
from pipeline.processes.workers import Call
from pipeline.recognition import clip, recognizer
from pipeline.results import ModelInfo, Recognition, Timeline
from pipeline.store import DEFAULT_MODEL, Manifest, ModelStore, VersionId
from pipeline.timeline.events import Event
from pipeline.timeline.exports.annotated_video import write_annotated_video
from pipeline.timeline.whole_video import build_timeline
from pipeline.video.files import spelled_on_disk
from pipeline.video.frame import Source
from pipeline.video.limits import DEFAULT_LIMITS, Limits
from pipeline.video.opening import open_path

if TYPE_CHECKING:
    from actrec.reports import TrainingReport

T = TypeVar("T")


@dataclass(frozen=True, repr=False)
class Model(recognizer.Model):
    """One version of a model, from `load` or `train`. It never changes, and threads may share it.

    `video` is a path, bytes or an open file, whose rate `fps` overrides; or RGB frames or a folder of numbered images,
    with their `fps`. `threshold` is the confidence, from 0 to 1, that the best match needs to become the label.
    """

    store: ModelStore
    limits: Limits = DEFAULT_LIMITS
    threads: int = 1
    training: "TrainingReport | None" = None
    """How it did in cross-validation, and which clips were skipped. Only a model from `train` has this."""

    def __repr__(self) -> str:
        return f"<actrec.Model {self.id} ({self.info.method}): {', '.join(self.labels)}>"

    @property
    def id(self) -> VersionId:
        """As text, such as `mine:3`."""
        return VersionId(self.info.name, self.info.version)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.recognizer.labels

    @property
    def manifest(self) -> Manifest:
        """Its settings, a summary of its training data, and its cross-validated accuracy."""
        return self.store.manifest(self.id)

    def recognize(
        self, video: Video | Source, *, fps: float | None = None, threshold: float | None = None
    ) -> Recognition:
        """What the most prominent person in a clip does."""
        with _open(video, fps, self.limits, self.threads) as source, one_blas_thread():
            return clip.recognize(source, self, threshold=check_threshold(threshold))

    def recognize_many(
        self,
        files: Iterable[PathArgument],
        *,
        fps: float | None = None,
        threshold: float | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
    ) -> Generator[Answer]:
        """An answer for each file, in order, from all cores or from a cluster. A bad file gets a `Failure`."""
        return self._on_each(
            partial(clip.recognize, threshold=check_threshold(threshold)), files, fps, workers, scheduler
        )

    def timeline(
        self,
        video: Video | Source,
        *,
        fps: float | None = None,
        threshold: float | None = None,
        keypoints: bool = False,
        progress: Callable[[float], None] | None = None,
    ) -> Timeline:
        """Who did what, when and where.

        `keypoints` adds the joints to each box. `progress` is told how many seconds of video have been read.
        """
        with _open(video, fps, self.limits, self.threads) as source, one_blas_thread():
            return build_timeline(
                source, self, threshold=check_threshold(threshold), keypoints=keypoints, progress=progress
            )

    def timeline_many(
        self,
        files: Iterable[PathArgument],
        *,
        fps: float | None = None,
        threshold: float | None = None,
        keypoints: bool = False,
        workers: int | None = None,
        scheduler: str | None = None,
    ) -> Generator[Timeline | Failure]:
        """A timeline for each file, in order, from all cores or from a cluster. A bad file gets a `Failure`."""
        task = partial(build_timeline, threshold=check_threshold(threshold), keypoints=keypoints)
        return self._on_each(task, files, fps, workers, scheduler)

    def explain(
        self, video: Video | Source, *, fps: float | None = None, threshold: float | None = None
    ) -> Explanation:
        """The answer of `recognize`, with a picture of what the method saw."""
        with _open(video, fps, self.limits, self.threads) as source, one_blas_thread():
            return explanation.explain(source, self, threshold=check_threshold(threshold))

    def watch(
        self,
        *sources: PathArgument | int,
        threshold: float | None = None,
        timeout_s: float = 10.0,
        should_stop: Callable[[], bool] = lambda: False,
    ) -> Generator[Event, None, None]:
        """Each action as it starts and ends on cameras: URLs, webcams' numbers, or files played at their own pace.

        A source that gives no picture for `timeout_s` is reconnected. Once `should_stop` is true, open actions end.
        """
        # They bring an HTTP client, which is slow to import.
        from pipeline.timeline.watching import watch_sources
        from pipeline.video.live.address import parse_addresses

        if not sources or not 0 < timeout_s < math.inf:
            raise InvalidParameterError("Give at least one source to watch, and a timeout above 0 seconds.")
        return watch_sources(
            parse_addresses([str(source) for source in sources]),
            self,
            threshold=check_threshold(threshold),
            limits=self.limits,
            timeout_s=timeout_s,
            should_stop=should_stop,
        )

    def warm_up(self) -> None:
        """Load or compile the model's loops now, so that the first video does not wait for them."""
        clip.warm_up(self)

    def _on_each(
        self,
        task: Callable[[Source, recognizer.Model], T],
        files: Iterable[PathArgument],
        fps: float | None,
        workers: int | None,
        scheduler: str | None,
    ) -> Generator[T | Failure]:
        # The model travels with each file, because a worker may not see the store.
        model = self.info, self.recognizer.method, self.labels, dict(self.recognizer.arrays)
        with open_workers(workers, scheduler) as pool:

            def call(file: Path) -> Call[T]:
                try:
                    return _run_on_worker, (task, open_path(file, fps=fps, limits=self.limits, ship=pool.ship), *model)
                except InputError as error:
                    return _fail, (error,)
                except OSError as error:
                    return _fail, (UnreadableVideoError(f"{file.name} cannot be read: {error.strerror}."),)

            yield from answers_in_order(pool, (call(spelled_on_disk(Path(file))) for file in files))


def load(
    ref: str | None = None,
    store: PathArgument | None = None,
    *,
    limits: Limits = DEFAULT_LIMITS,
    threads: int = 1,
    download: bool = True,
) -> Model:
    """The version that `name`, `name:3` or `name@alias` means now. The defaults are those of the command line.

    `limits` bounds the video that the model accepts, and large pictures are decoded on up to `threads` threads.
    Pretrained weights that the model needs are fetched, unless `download` is false.
    """
    models = open_store(store)
    loaded = models.load(models.resolve(ref or os.environ.get("ACTREC_DEFAULT_MODEL") or DEFAULT_MODEL))
    if download:
        loaded.recognizer.method.fetch()
    return Model(loaded.info, loaded.recognizer, models, limits, threads)


def annotate(
    video: Video,
    timeline: Timeline,
    output: PathArgument,
    *,
    fps: float | None = None,
    limits: Limits = DEFAULT_LIMITS,
    threads: int = 1,
    progress: Callable[[float], None] | None = None,
) -> None:
    """Write `video` to the MP4 file `output`, with the boxes and labels of its `timeline` drawn on it."""
    if isinstance(video, str | os.PathLike) and os.path.realpath(video) == os.path.realpath(output):
        raise InvalidParameterError(f"{output} is also the input. Choose another name.")
    with _open(video, fps, limits, threads) as source:
        write_annotated_video(timeline, source, Path(output), progress=progress)


@contextmanager
def _open(video: Video | Source, fps: float | None, limits: Limits, threads: int) -> Iterator[Source]:
    if callable(getattr(video, "frames", None)):
        yield cast(Source, video)
        return
    with accept_video(cast(Video, video), fps) as given:
        yield (replace(given, threads=threads) if isinstance(given, EncodedClip) else given).open(limits)


def _run_on_worker(
    task: Callable[[Source, recognizer.Model], T],
    source: Source,
    info: ModelInfo,
    method: Method,
    labels: tuple[str, ...],
    arrays: NamedArrays,
) -> T:
    method.fetch()  # This worker's machine may not be the one that loaded the model.
    return task(source, recognizer.Model(info, recognizer.Recognizer(method, labels, arrays)))


def _fail(error: Exception) -> NoReturn:
    raise error
