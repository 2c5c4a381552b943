"""Recognising many files, here, on a cluster or by a server. A bad file gets its own answer and stops nothing."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import BrokenExecutor, Future
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import TypeVar

from actrec.errors import (
    ConflictingInputsError,
    InternalError,
    InvalidParameterError,
    UnavailableError,
    WorkerCrashedError,
)
from actrec.results import Failure
from pipeline.errors import EmptyInputError, InputError, InvalidNameError, StorageError, UnreadableVideoError
from pipeline.processes.cluster import cluster_workers
from pipeline.processes.workers import Call, Workers, local_workers
from pipeline.results import Recognition
from pipeline.video.files import files_under, is_clip, is_folder, numbered_images, spelled_on_disk

Answer = Recognition | Failure
T = TypeVar("T")


def find_videos(paths: Iterable[Path]) -> list[Path]:
    """Each folder's videos and folders of frames, at any depth. A file that was named is taken whatever its name."""
    videos = []
    for path in map(spelled_on_disk, paths):
        try:
            is_searched = is_folder(path) and not numbered_images(path)
            found = list(filter(is_clip, files_under(path))) if is_searched else [path]
        except OSError as error:
            raise UnreadableVideoError(f"{error.filename} cannot be read: {error.strerror}.") from error
        if not found:
            raise EmptyInputError(f"{path} holds no videos. If theirs is an unusual extension, name the files.")
        videos += found
    return videos


def open_workers(count: int | None, scheduler: str | None) -> AbstractContextManager[Workers]:
    """Processes on this machine, by default one per core, or those of the Dask cluster at `scheduler`."""
    if count is not None and count < 1:
        raise InvalidParameterError(f"workers is {count}. Give at least 1, or none for one per core.")
    if count and scheduler:
        raise ConflictingInputsError("A cluster has its own workers. Give either a scheduler or a number of workers.")
    return cluster_workers(scheduler) if scheduler else local_workers(count)


def answers_in_order(workers: Workers, calls: Iterable[Call[T]]) -> Generator[T | Failure]:
    finished: dict[int, Future[T]] = {}
    due = 0
    with closing(workers.run(calls)) as futures:
        for position, future in futures:
            finished[position] = future
            while due in finished:
                yield answer_of(finished.pop(due).result)
                due += 1


def answer_of(result: Callable[[], T]) -> T | Failure:
    """What is wrong with this file becomes its answer. What would fail every file, such as the model, is raised."""
    try:
        return result()
    except InvalidNameError:
        raise
    except (InputError, UnavailableError, StorageError, InternalError) as error:
        return Failure(code=error.code, detail=str(error))
    except BrokenExecutor:
        return Failure(code=WorkerCrashedError.code, detail="The worker died on this file. Try re-encoding it.")
