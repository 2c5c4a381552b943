"""A LiteRT network as a list of layers that can be edited."""

from collections.abc import Iterable, Sequence
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from pipeline.arrays import Array, Floats

Operation = schema.BuiltinOperator
Layer = Any
"""The schema's `OperatorT`. Its `inputs` and its one output are the numbers of tensors."""
_TYPES = {"float32": schema.TensorType.FLOAT32, "int32": schema.TensorType.INT32, "int8": schema.TensorType.INT8}


class Graph:
    """Only the layers that `outputs` need are kept, and their weights are unpacked to float32."""

    def __init__(self, content: bytes, outputs: Sequence[int]) -> None:
        self._model = schema.ModelT.InitFromPackedBuf(content, 0)
        self._tensors = self._model.subgraphs[0].tensors
        self.outputs = list(outputs)
        self.layers: list[Layer] = self._model.subgraphs[0].operators
        self.weights: dict[int, Floats] = {}
        for layer in self.leading_to(outputs):
            if self.operation(layer) in (Operation.DENSIFY, Operation.DEQUANTIZE):
                source = layer.inputs[0]
                self.weights[layer.outputs[0]] = (
                    self.weights.pop(source) if source in self.weights else self._take(source)
                )
        self.layers = [layer for layer in self.layers if layer.outputs[0] not in self.weights]
        self.layers = self.leading_to(outputs)

    def operation(self, layer: Layer) -> int:
        return int(self._model.operatorCodes[layer.opcodeIndex].deprecatedBuiltinCode)

    def shape(self, tensor: int) -> Sequence[int]:
        return tuple(self._tensors[tensor].shape)

    def leading_to(self, tensors: Iterable[int]) -> list[Layer]:
        """The layers that these tensors depend on, in the order in which they run."""
        needed, layers = set(tensors), []
        for layer in reversed(self.layers):
            if layer.outputs[0] in needed:
                layers.append(layer)
                needed.update(layer.inputs)
        return layers[::-1]

    def between(self, start: int, ends: Iterable[int]) -> list[Layer]:
        before = self.leading_to([start])
        return [layer for layer in self.leading_to(ends) if layer not in before]

    def add_tensor(
        self, shape: Sequence[int], dtype: str, scales: Floats | None = None, *, zero: int = 0, axis: int = 0
    ) -> int:
        """An integer in it stands for `scale * (integer - zero)`. It has one scale, or one for each place on `axis`."""
        tensor = schema.TensorT(shape=list(shape), type=_TYPES[dtype])
        if scales is not None:
            tensor.quantization = schema.QuantizationParametersT(
                scale=scales.astype(np.float32), zeroPoint=np.full(len(scales), zero), quantizedDimension=axis
            )
        self._tensors.append(tensor)
        return len(self._tensors) - 1

    def add_constant(self, values: Array, scales: Floats | None = None, *, axis: int = 0) -> int:
        number = self.add_tensor(values.shape, values.dtype.name, scales, axis=axis)
        self._tensors[number].buffer = len(self._model.buffers)
        self._model.buffers.append(schema.BufferT(data=values.ravel().view(np.uint8)))
        return number

    def new_layer(self, operation: int, source: int, target: int) -> Layer:
        codes = self._model.operatorCodes
        codes.append(schema.OperatorCodeT(deprecatedBuiltinCode=operation, builtinCode=operation, version=2))
        return schema.OperatorT(opcodeIndex=len(codes) - 1, inputs=[source], outputs=[target])

    def pack(self) -> bytes:
        """The content of a .tflite file."""
        for layer in self.layers:
            layer.inputs = [self.add_constant(self.weights[t]) if t in self.weights else t for t in layer.inputs]
        main = self._model.subgraphs[0]
        main.operators, main.outputs = self.layers, self.outputs
        self._model.signatureDefs = self._model.metadata = None
        builder = flatbuffers.Builder()
        builder.Finish(self._model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def _take(self, number: int) -> Floats:
        """Move float16 weights out of the model. Sparse ones are in compressed rows, with the last axis as columns."""
        tensor = self._tensors[number]
        buffer = self._model.buffers[tensor.buffer]
        values: Floats = buffer.data.view(np.float16).astype(np.float32)
        if tensor.sparsity:
            last = tensor.sparsity.dimMetadata[-1]
            counts = np.diff(last.arraySegments.values)
            dense = np.zeros((len(counts), tensor.shape[-1]), np.float32)
            dense[np.repeat(np.arange(len(counts)), counts), last.arrayIndices.values] = values
            values = dense
        buffer.data, tensor.sparsity = None, None
        return values.reshape(tensor.shape)
