"""Training vectors with their classes and folds. A large set waits on disk, and is read when it is needed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile

import numpy as np

from pipeline.arrays import Bools, Floats, Ints
from pipeline.store.durable import storage_errors

NEVER_HELD_OUT = -1
_IN_MEMORY_BYTES = 2**24


@contextmanager
def vector_file() -> Iterator["VectorFile"]:
    with storage_errors("write a temporary file"), SpooledTemporaryFile(_IN_MEMORY_BYTES) as file:
        yield VectorFile(file)


class VectorFile:
    """Vectors of one length and type, numbered in the order in which they were added."""

    def __init__(self, file: SpooledTemporaryFile[bytes]) -> None:
        self._file, self._count = file, 0
        self._empty: Floats = np.empty((0, 0))

    def add(self, vectors: Floats, classes: Ints | int, folds: Ints | int = NEVER_HELD_OUT) -> "Rows":
        if not self._count:
            self._empty = vectors[:0].copy()
        self._file.seek(self._count * self._row_bytes)
        self._file.write(vectors.astype(self._empty.dtype, copy=False).tobytes())
        numbers = np.arange(self._count, self._count + len(vectors))
        self._count += len(vectors)
        return Rows(self, numbers, np.full(len(vectors), classes), np.full(len(vectors), folds))

    def read(self, numbers: Ints) -> Floats:
        vectors = np.empty_like(self._empty, shape=(len(numbers), self._empty.shape[1]), order="C")
        starts = np.flatnonzero(np.diff(numbers, prepend=-2) != 1)
        for first, consecutive in zip(numbers[starts].tolist(), np.split(vectors, starts)[1:], strict=True):
            self._file.seek(first * self._row_bytes)
            self._file.readinto(consecutive.data)
        return vectors

    @property
    def _row_bytes(self) -> int:
        return int(self._empty.itemsize * self._empty.shape[1])


@dataclass(frozen=True)
class Rows:
    """Some of a file's vectors, each with its class and the fold that holds it out. Choosing rows copies no vector."""

    file: VectorFile
    numbers: Ints
    classes: Ints
    folds: Ints

    @staticmethod
    def joined(parts: Sequence["Rows"]) -> "Rows":
        columns = zip(*((part.numbers, part.classes, part.folds) for part in parts), strict=True)
        return Rows(parts[0].file, *map(np.concatenate, columns))

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, chosen: Bools | slice) -> "Rows":
        return Rows(self.file, self.numbers[chosen], self.classes[chosen], self.folds[chosen])

    def read(self) -> Floats:
        """Shape (row, value)."""
        return self.file.read(self.numbers)
