"""Recognising many files, here, on a cluster or by a server. A bad file gets its own answer and stops nothing."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from actrec.client import Client, Refusal, RefusedError
from actrec.errors import WorkerCrashedError
from actrec.video import EncodedClip
from pipeline.errors import EmptyInputError, InputError, UnreadableVideoError
from pipeline.learning.datasets.folders import is_clutter, looks_like_video
from pipeline.processes.workers import Call, Workers
from pipeline.results import Recognition
from pipeline.store import ModelStore
from pipeline.video.limits import Limits
from service.settings import Settings

if TYPE_CHECKING:  # Talking to a server needs neither a decoder nor a method.
    from pipeline.recognition.recognizer import Model
    from pipeline.video.frame import Source

Answer = Recognition | Refusal

KeepPicture = Callable[[bytes], None]
"""Takes the PNG that explains a verdict."""

_CONCURRENT_UPLOADS = 4


def find_videos(paths: Iterable[Path]) -> list[Path]:
    """Each folder's videos at any depth. A file that was named is taken whatever it is called."""
    videos = []
    for path in paths:
        if not path.is_dir():
            videos.append(path)
            continue
        visible = (file for file in path.rglob("*") if not any(map(is_clutter, file.relative_to(path).parts)))
        if not (found := sorted(file for file in visible if looks_like_video(file) and not file.is_dir())):
            raise EmptyInputError(f"{path} holds no videos. If theirs is an unusual extension, name the files.")
        videos += found
    return videos


def load_model(settings: Settings, ref: str | None) -> "Model":
    store = ModelStore(settings.store)
    model = store.load(store.resolve(ref or settings.default_model))
    model.recognizer.method.fetch()
    return model


def open_lone_clip(file: Path, settings: Settings) -> "Source":
    """A file that has the cores to itself."""
    return EncodedClip(file.name, file, threads=settings.workers).open(settings.limits)


def recognize_alone(
    file: Path, model: "Model", settings: Settings, *, threshold: float | None, explain: KeepPicture | None = None
) -> Generator[Answer]:
    """In this process, since one file is not worth starting another."""

    def recognize() -> Recognition:
        from pipeline.recognition import clip as recognition

        clip = open_lone_clip(file, settings)
        if not explain:
            return recognition.recognize(clip, model, threshold=threshold)
        from pipeline import explanation

        explained = explanation.explain(clip, model, threshold=threshold)
        explain(explained.png)
        return explained.recognition

    yield _answer(recognize)


def recognize_on(
    pool: AbstractContextManager[Workers],
    files: Sequence[Path],
    model: "Model",
    limits: Limits,
    *,
    threshold: float | None,
) -> Generator[Answer]:
    """The model travels with each file, because a worker may not see the store."""
    from pipeline.learning import tasks

    learned = tasks.learned_by(model.recognizer)
    with pool as workers:

        def call(file: Path) -> Call[Recognition]:
            try:
                clip = EncodedClip(file.name, workers.ship(file)).open(limits)
            except OSError as error:
                return _fail, (UnreadableVideoError(f"{file.name} cannot be read: {error.strerror}."),)
            return tasks.recognize, (clip, model.info, learned, threshold)

        yield from _in_order(workers, map(call, files))


def recognize_remotely(
    files: Sequence[Path], url: str, *, ref: str | None, threshold: float | None, explain: KeepPicture | None = None
) -> Generator[Answer]:
    with ThreadPoolExecutor(_CONCURRENT_UPLOADS) as threads, Client(url) as client:

        def recognize(file: Path) -> Recognition:
            answer = client.recognize(file, model=ref, threshold=threshold)
            if explain:  # By its number, in case the alias has just moved.
                explain(client.explain(file, model=f"{answer.model.name}:{answer.model.version}", threshold=threshold))
            return answer

        yield from _in_order(Workers(threads, _CONCURRENT_UPLOADS), ((recognize, (file,)) for file in files))


def _fail(error: Exception) -> NoReturn:
    raise error


def _in_order(workers: Workers, calls: Iterable[Call[Recognition]]) -> Iterator[Answer]:
    finished: dict[int, Future[Recognition]] = {}
    due = 0
    with closing(workers.run(calls)) as futures:
        for position, future in futures:
            finished[position] = future
            while due in finished:
                yield _answer(finished.pop(due).result)
                due += 1


def _answer(result: Callable[[], Recognition]) -> Answer:
    """What is wrong with this file becomes its answer. What would fail every file, such as the model, is raised."""
    try:
        return result()
    except InputError as error:
        return Refusal(code=error.code, detail=str(error))
    except BrokenExecutor:
        return Refusal(code=WorkerCrashedError.code, detail="The worker died on this file. Try re-encoding it.")
    except RefusedError as error:
        if error.concerns_every_file:
            raise
        return error.refusal
