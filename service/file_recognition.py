"""Recognising many files, on this machine or through a server. A bad file gets its own answer and stops nothing."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

from pipeline.errors import EmptyInputError, InputError
from pipeline.learning.datasets.folders import is_clutter, looks_like_video
from pipeline.learning.local_pool import local_workers
from pipeline.learning.workers import Call, Workers
from pipeline.results import Recognition
from pipeline.store import ModelStore
from service.client import Client, Refusal, RefusedError
from service.errors import WorkerCrashedError
from service.footage import ClipFootage
from service.settings import Settings
from service.workers import tasks

Answer = Recognition | Refusal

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


def recognize_here(
    files: Sequence[Path], settings: Settings, *, ref: str | None, threshold: float | None
) -> Generator[Answer]:
    version = ModelStore(settings.store).resolve(ref or settings.default_model)
    recognize = partial(tasks.recognize, model=tasks.StoredModel(settings.store, version), threshold=threshold)
    # A lone file needs no second process, and has the cores to itself for decoding.
    if len(files) == 1:
        footage = ClipFootage(files[0].name, files[0], threads=settings.workers)
        yield _answer(partial(tasks.analyse, recognize, footage, settings.limits))
        return
    with local_workers(settings.workers) as workers:
        clips = (ClipFootage(file.name, workers.ship(file)) for file in files)
        yield from _in_order(workers, ((tasks.analyse, (recognize, clip, settings.limits)) for clip in clips))


def recognize_remotely(
    files: Sequence[Path], url: str, *, ref: str | None, threshold: float | None
) -> Generator[Answer]:
    with ThreadPoolExecutor(_CONCURRENT_UPLOADS) as threads, Client(url) as client:
        recognize = partial(client.recognize, model=ref, threshold=threshold)
        yield from _in_order(Workers(threads, _CONCURRENT_UPLOADS), ((recognize, (file,)) for file in files))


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
        if error.concerns_the_model:
            raise
        return error.refusal
