"""What runs on a worker. Arguments and results are plain values, so the worker may be on another machine."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import overload

from threadpoolctl import threadpool_limits

from pipeline.arrays import NamedArrays
from pipeline.learning.datasets import LabelledClip
from pipeline.learning.examples import Example, extract_example
from pipeline.learning.feature_cache import Extracted
from pipeline.methods import Method
from pipeline.processes.workers import Shipped
from pipeline.recognition import clip as recognition
from pipeline.recognition.recognizer import Model, Recognizer
from pipeline.results import ModelInfo, Recognition, Verdict
from pipeline.store.durable import storage_errors
from pipeline.video.frame import Source
from pipeline.video.opening import open_path

Learned = tuple[Method, tuple[str, ...], NamedArrays]
"""The arguments of a `Recognizer`, without whatever it derives from them."""


def learned_by(recognizer: Recognizer) -> Learned:
    return recognizer.method, recognizer.labels, dict(recognizer.arrays)


def source_of(clip: LabelledClip, ship: Callable[[Path], Shipped]) -> Source:
    return open_path(clip.path, name=clip.name, fps=clip.fps, start_s=clip.start_s, end_s=clip.end_s, ship=ship)


def extract(clip: Source, method: Method) -> Extracted:
    method.fetch()
    example = extract_example(clip, method)
    with _scratch_file() as path:
        example.save(path)
        return Extracted(path.read_bytes(), clip.info.truncated)


def recognize(source: Source, info: ModelInfo, learned: Learned, threshold: float | None) -> Recognition:
    learned[0].fetch()  # This worker's machine may not be the one that loaded the model.
    return recognition.recognize(source, Model(info, Recognizer(*learned)), threshold=threshold)


def learn(method: Method, examples: list[Shipped], labels: list[str], groups: list[str]) -> Learned:
    from pipeline.learning.fitting import fit  # Deferred: only workers that fit pay for scikit-learn.

    # Threads change the order of sums, so a model would otherwise depend on whose executor ran this.
    with threadpool_limits(1):
        return learned_by(fit(method, _StoredExamples(examples), labels, groups))


def judge(learned: Learned, examples: list[Shipped]) -> list[Verdict]:
    recognizer = Recognizer(*learned)
    return [recognizer.judge_runs(example.runs) for example in _StoredExamples(examples)]


def learn_and_judge(
    method: Method, examples: list[Shipped], labels: list[str], groups: list[str], held_out: list[Shipped]
) -> list[Verdict]:
    return judge(learn(method, examples, labels, groups), held_out)


class _StoredExamples(Sequence[Example]):
    """Loads an example each time it is asked for, so that memory does not grow with the dataset."""

    def __init__(self, files: list[Shipped]) -> None:
        self._files = files

    def __len__(self) -> int:
        return len(self._files)

    @overload
    def __getitem__(self, index: int) -> Example: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Example]: ...
    def __getitem__(self, index: int | slice) -> Example | Sequence[Example]:
        if isinstance(index, slice):
            return _StoredExamples(self._files[index])
        file = self._files[index]
        if isinstance(file, Path):
            return Example.load(file)
        with _scratch_file() as path:
            path.write_bytes(file)
            return Example.load(path)


@contextmanager
def _scratch_file() -> Iterator[Path]:
    with storage_errors("write a temporary file"), tempfile.TemporaryDirectory(prefix="actrec-example-") as folder:
        yield Path(folder) / "example.npz"
