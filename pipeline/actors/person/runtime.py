"""The two networks' files, checked and run in LiteRT."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from queue import Empty, SimpleQueue

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from pipeline.actors.person.graph import Graph
from pipeline.actors.person.quantization import quantize
from pipeline.arrays import Floats, Pixels
from pipeline.errors import WeightsError

FOLDER = Path(__file__).with_name("networks")
ACTIVATIONS = Path(__file__).with_name("activations.npz")
"""Measured by `benchmarks.activations`."""
_LOADING = threading.Lock()


@dataclass(eq=False)
class Network:
    """Loaded on first use. Any thread may run it: each call has an interpreter to itself."""

    name: str
    digest: str
    outputs: tuple[int, ...]
    """The numbers of the tensors that are wanted. Layers that feed only others are not run."""
    int8_start: int
    int8_ends: tuple[int, ...]
    """The layers between these tensors run in int8. The first and the last few need more precision."""
    black: float
    """Pixels are scaled to run from this to 1."""
    _idle: "SimpleQueue[Interpreter]" = field(default_factory=SimpleQueue, init=False)

    def run(self, rgb: Pixels) -> list[Floats]:
        try:
            interpreter = self._idle.get_nowait()
        except Empty:
            with _LOADING, _without_stderr():
                interpreter = Interpreter(model_content=self._quantized, num_threads=1)
                interpreter.allocate_tensors()
        interpreter.set_tensor(0, self.scaled(rgb))
        interpreter.invoke()
        outputs = [interpreter.get_tensor(tensor)[0] for tensor in self.outputs]
        self._idle.put(interpreter)
        return outputs

    def scaled(self, rgb: Pixels) -> Floats:
        scaled = np.multiply(rgb[None], np.float32((1 - self.black) / 255), dtype=np.float32)
        if self.black:
            scaled += self.black
        return scaled

    def int8_tensors(self, graph: Graph) -> list[int]:
        return [self.int8_start, *(layer.outputs[0] for layer in graph.between(self.int8_start, self.int8_ends))]

    def original(self) -> Graph:
        path, remedy = FOLDER / f"{self.name}.tflite", "Install actrec again, which brings the pose networks"
        try:
            content = path.read_bytes()
        except OSError as error:
            raise WeightsError(f"Cannot read {path}: {error.strerror}. {remedy}") from None
        if sha256(content).hexdigest() != self.digest:
            raise WeightsError(f"{path} is damaged, or is another version. {remedy}")
        return Graph(content, self.outputs)

    @cached_property
    def _quantized(self) -> bytes:
        graph = self.original()
        tensors = self.int8_tensors(graph)
        ends = np.cumsum([graph.shape(tensor)[-1] for tensor in tensors])
        with np.load(ACTIVATIONS) as arrays:
            columns = np.split(arrays[self.name].astype(np.float32), ends[:-1], axis=1)
        quantize(graph, self.int8_start, self.int8_ends, dict(zip(tensors, columns, strict=True)))
        return graph.pack()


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
