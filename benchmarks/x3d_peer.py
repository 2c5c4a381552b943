"""The speed benchmark's peer: X3D-XS in OpenVINO on one thread. It runs in an environment of its own.

For each path on standard input, it prints the milliseconds that decoding and one 4x160x160 view took. The weights
are random, which does not change the time.
"""

import sys
import time
from types import ModuleType
from typing import Any

import av
import numpy as np
import openvino
import torch

_VIEW_FRAMES = 4
_VIEW_SIDE_PX = 160


def build_network() -> Any:
    # pytorchvideo imports this for its detection heads. X3D has none, so torchvision need not be installed.
    operations = ModuleType("torchvision.ops")
    vars(operations)["RoIAlign"] = None
    sys.modules.update({"torchvision": ModuleType("torchvision"), "torchvision.ops": operations})
    from pytorchvideo.models.hub import x3d_xs

    shape = 1, 3, _VIEW_FRAMES, _VIEW_SIDE_PX, _VIEW_SIDE_PX
    model = openvino.convert_model(x3d_xs(pretrained=False).eval(), example_input=torch.zeros(shape), input=shape)
    return openvino.compile_model(model, "CPU", {"INFERENCE_NUM_THREADS": 1})


def read_view(path: str) -> Any:
    """Shape (1, colour, frame, row, column). Only the frames in the view are converted, which favours the peer."""
    with av.open(path) as container:
        stream = container.streams.video[0]
        stream.thread_count = 1
        frames = list(container.decode(stream))
    chosen = np.linspace(0, len(frames) - 1, _VIEW_FRAMES).round().astype(int)
    pictures = [frames[i].to_ndarray(width=_VIEW_SIDE_PX, height=_VIEW_SIDE_PX, format="rgb24") for i in chosen]
    return (np.stack(pictures).transpose(3, 0, 1, 2)[None].astype(np.float32, order="C") / 255 - 0.45) / 0.225


def main() -> None:
    torch.set_num_threads(1)
    network = build_network()
    for line in sys.stdin:
        started = time.perf_counter()
        network(read_view(line.rstrip("\n")))[0].argmax()
        print((time.perf_counter() - started) * 1000, flush=True)


if __name__ == "__main__":
    main()
