"""Post-training quantization to int8, with channel equalization and bias correction (Nagel et al. 2019).

LiteRT gives all channels of an activation one scale, which leaves a faint channel only a few levels. So each channel is
amplified to fill the range, and the weights before and after it allow for that.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from pipeline.actors.person.graph import Graph, Layer, Operation
from pipeline.arrays import Floats

Activations = Mapping[int, Floats]
"""For each int8 tensor, the lowest, highest and mean value of each channel on sample pictures, shape (3, channel)."""

_MAX_GAIN = 16
"""A channel that was nearly silent in the sample keeps room for more."""
_OUTPUT_AXIS = {Operation.CONV_2D: 0, Operation.DEPTHWISE_CONV_2D: 3}
_KEEP_SCALE = (Operation.PAD, Operation.RESIZE_BILINEAR, Operation.DEPTH_TO_SPACE)


def quantize(graph: Graph, start: int, ends: Sequence[int], activations: Activations) -> None:
    """Turn the layers between the tensor `start` and the tensors `ends` into int8."""
    first, middle = graph.leading_to([start]), graph.between(start, ends)
    last = [layer for layer in graph.layers if layer not in first and layer not in middle]
    handed_over = sorted(activations.keys() & {tensor for layer in last for tensor in layer.inputs})
    gains = _gains(graph, middle, activations, fixed={start, *handed_over})
    grids = {start: _grid(activations[start])}
    for layer in middle:
        source, target, operation = layer.inputs[0], layer.outputs[0], graph.operation(layer)
        grids[target] = grids[source] if operation in _KEEP_SCALE else _grid(activations[target] * gains[target])
        if operation in _OUTPUT_AXIS:
            _round_weights(graph, layer, gains[source], gains[target], activations[source][2], grids[source][0])
    twins = {
        tensor: graph.add_tensor(graph.shape(tensor), "int8", scale, zero=zero)
        for tensor, (scale, zero) in grids.items()
    }
    for layer in middle:
        layer.inputs, layer.outputs = [twins.get(each, each) for each in layer.inputs], [twins[layer.outputs[0]]]
    to_int8 = graph.new_layer(Operation.QUANTIZE, start, twins[start])
    to_float = [graph.new_layer(Operation.DEQUANTIZE, twins[tensor], tensor) for tensor in handed_over]
    graph.layers = [*first, to_int8, *middle, *to_float, *last]


def _grid(activation: Floats) -> tuple[Floats, int]:
    """The scale and the zero point with which 256 levels cover it."""
    low, high = min(activation[0].min(), 0), max(activation[1].max(), 0)
    return np.array([(high - low) / 255]), round(-128 - 255 * low / (high - low))


def _gains(graph: Graph, layers: list[Layer], activations: Activations, fixed: set[int]) -> dict[int, Floats]:
    """Only a convolution can undo gains, so tensors that any other layer joins must share theirs."""
    groups = {tensor: {tensor} for tensor in activations}
    for layer in layers:
        if graph.operation(layer) not in _OUTPUT_AXIS:
            joined = set().union(*(groups.get(tensor, ()) for tensor in (*layer.inputs, *layer.outputs)))
            groups |= dict.fromkeys(joined, joined)
    gains = {}
    for tensor, group in groups.items():
        if group & fixed:
            gains[tensor] = np.ones(graph.shape(tensor)[-1], np.float32)
        else:
            reach = np.abs([activations[member][:2] for member in group]).max(axis=(0, 1))
            gains[tensor] = reach.max() / np.maximum(reach, reach.max() / _MAX_GAIN)
    return gains


def _round_weights(
    graph: Graph, layer: Layer, gains_in: Floats, gains_out: Floats, means_in: Floats, scale_in: Floats
) -> None:
    source, weights, biases = layer.inputs
    axis = _OUTPUT_AXIS[graph.operation(layer)]
    others = tuple(each for each in range(4) if each != axis)
    exact = graph.weights[weights] / gains_in * np.expand_dims(gains_out, others)
    bias = graph.weights[biases] * gains_out
    # A dead channel has almost no weights, and its bias must still fit in 32 bits.
    scales = np.maximum(np.abs(exact).max(axis=others) / 127, np.abs(bias) / (scale_in * 2**29) + 1e-9)
    steps = np.expand_dims(scales, others).astype(np.float32)
    rounded = np.rint(exact / steps)
    # Rounding shifts the output's mean. Taking that out of the bias halves the error of the joints.
    bias = bias + ((exact - rounded * steps) * (means_in * gains_in)).sum(axis=others)
    layer.inputs = [
        source,
        graph.add_constant(rounded.astype(np.int8), scales, axis=axis),
        graph.add_constant(np.rint(bias / (scales * scale_in)).astype(np.int32), scales * scale_in),
    ]
