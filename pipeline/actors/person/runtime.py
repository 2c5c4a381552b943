"""The two networks' files, checked and run in LiteRT."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from hashlib import sha256
from pathlib import Path
from queue import Empty, SimpleQueue

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from ai_edge_litert.schema_py_generated import Model

from pipeline.arrays import Floats, Pixels
from pipeline.errors import WeightsError

FOLDER = Path(__file__).with_name("networks")
_LOADING = threading.Lock()


class Network:
    """Loaded on first use. Any thread may run it: each call has an interpreter to itself."""

    def __init__(self, name: str, digest: str, *, outputs: tuple[int, ...], black: float) -> None:
        """`outputs` are the places of those that are wanted. Pixels are scaled to run from `black` to 1."""
        self._name, self._digest, self._outputs, self._black = name, digest, outputs, black
        self._idle: SimpleQueue[Interpreter] = SimpleQueue()

    def run(self, rgb: Pixels) -> list[Floats]:
        try:
            interpreter = self._idle.get_nowait()
        except Empty:
            interpreter = self._load()
        scaled = np.multiply(rgb, np.float32((1 - self._black) / 255), dtype=np.float32)
        if self._black:
            scaled += self._black
        interpreter.set_tensor(0, scaled[None])
        interpreter.invoke()
        outputs = [interpreter.get_tensor(tensor)[0] for tensor in self._tensors]
        self._idle.put(interpreter)
        return outputs

    def _load(self) -> Interpreter:
        with _LOADING:
            model, self._tensors = _pruned(FOLDER / self._name, self._digest, self._outputs)
            with _without_stderr():
                interpreter = Interpreter(model_content=model, num_threads=1)
                interpreter.allocate_tensors()
        return interpreter


@cache
def _pruned(path: Path, digest: str, outputs: tuple[int, ...]) -> tuple[bytes, list[int]]:
    """The model with only these outputs, and their tensors. XNNPACK then drops the layers that fed the others."""
    remedy = "Install actrec again, which brings the pose networks"
    try:
        model = bytearray(path.read_bytes())
    except OSError as error:
        raise WeightsError(f"Cannot read {path}: {error.strerror}. {remedy}") from None
    if sha256(model).hexdigest() != digest:
        raise WeightsError(f"{path} is damaged, or is another version. {remedy}")
    tensors = Model.GetRootAs(model).Subgraphs(0).OutputsAsNumpy()
    wanted = tensors[list(outputs)].tolist()
    tensors[:] = np.resize(wanted, len(tensors))
    return bytes(model), wanted


@contextmanager
def _without_stderr() -> Iterator[None]:
    """LiteRT announces XNNPACK from C++, and has no setting that stops it."""
    stderr = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
