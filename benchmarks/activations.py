"""Measures the range of each channel in the pose networks, from which they are quantized when they load.

    ACTREC_TEST_DATA=... python -m benchmarks.activations [--write]

It prints how far the int8 networks are from the originals, on footage that the ranges were not taken from.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import typer
from ai_edge_litert.interpreter import Interpreter

from benchmarks.scorecard import DataOption, Scorecard
from pipeline.actors.person.blazepose import DETECTOR, LANDMARKS, Crop, detector_input, landmarks_input
from pipeline.actors.person.finder import PersonFinder
from pipeline.actors.person.joints import MAIN
from pipeline.actors.person.runtime import ACTIVATIONS, Network
from pipeline.actors.view import View
from pipeline.arrays import Floats, Pixels
from pipeline.video.clip import Clip
from pipeline.video.frame import FrameParameters

_CALIBRATION = {"weizmann/*/*.avi": 9, "workouts/*/*.mp4": 4, "le2i/*/*.mp4": 12, "jhmdb/*/*": 8}
_UNSEEN = {"kth/*/*.avi": 3, "upfall/*/*.mp4": 4}
"""Patterns of videos, and which of them are taken: every ninth, and so on."""


def sample_views(data: Path, sets: dict[str, int]) -> Iterator[View]:
    """A view every two seconds, from the start of each video."""
    for path in (path for pattern, step in sets.items() for path in sorted(data.glob(pattern))[::step]):
        tracker = PersonFinder().tracker()
        frames = Clip(path, end_s=10).frames(FrameParameters(colour=True))
        yield from ([view for frame in frames for view in tracker.push(frame)] + tracker.flush())[5::25]


def sample_crops(views: Iterable[View]) -> Iterator[tuple[Pixels, Crop]]:
    """Each person, and another part of their picture, since the networks also look where nobody is."""
    random = np.random.default_rng(0)
    for view in views:
        colour = view.pair.frame.colour
        assert colour is not None
        yield colour, Crop.around(view.box, 1.4)
        rows, columns = colour.shape[:2]
        yield colour, Crop(*random.uniform((0, 0, 0.2 * rows, -2), (columns, rows, columns, 2)).tolist())


def run_original(network: Network, tensors: list[int], pictures: Iterable[Pixels]) -> Iterator[list[Floats]]:
    graph = network.original()
    graph.outputs = tensors
    interpreter = Interpreter(model_content=graph.pack(), num_threads=1)
    interpreter.allocate_tensors()
    for rgb in pictures:
        interpreter.set_tensor(0, network.scaled(rgb))
        interpreter.invoke()
        yield [interpreter.get_tensor(tensor)[0] for tensor in tensors]


def measure(network: Network, pictures: Iterable[Pixels]) -> Floats:
    """The `Activations` of its int8 tensors, side by side."""
    rows = [
        [np.concatenate([reduce(each, axis=(0, 1)) for each in values]) for reduce in (np.min, np.max, np.mean)]
        for values in run_original(network, network.int8_tensors(network.original()), pictures)
    ]
    lows, highs, means = np.swapaxes(rows, 0, 1)
    return np.array([lows.min(axis=0), highs.max(axis=0), means.mean(axis=0)], np.float16)


def joint_errors(pictures: list[Pixels]) -> Floats:
    """How far int8 moves the main joints of each person that the original finds, as a share of the crop's side."""
    errors = []
    originals = run_original(LANDMARKS, list(LANDMARKS.outputs), pictures)
    for rgb, (joints, presence, *_) in zip(pictures, originals, strict=True):
        if presence[0] > 0.5:
            offsets = (LANDMARKS.run(rgb)[0] - joints).reshape(-1, 5)[MAIN, :2]
            errors.append(np.hypot(*offsets.T).mean() / len(rgb))
    return np.array(errors)


def head_score_errors(pictures: list[Pixels]) -> Floats:
    """How far int8 moves the detector's highest logit in each picture."""
    originals = run_original(DETECTOR, list(DETECTOR.outputs), pictures)
    return np.array([DETECTOR.run(rgb)[1].max() - each[1].max() for rgb, each in zip(pictures, originals, strict=True)])


def main(data: DataOption, write: bool = False) -> None:
    if write:
        crops = list(sample_crops(sample_views(data, _CALIBRATION)))
        np.savez_compressed(
            ACTIVATIONS,
            pose_detection=measure(DETECTOR, (detector_input(*each) for each in crops)),
            pose_landmark_full=measure(LANDMARKS, (landmarks_input(*each) for each in crops)),
        )
        return
    card, people = Scorecard(), list(sample_crops(sample_views(data, _UNSEEN)))[::2]
    errors = joint_errors([landmarks_input(*each) for each in people])
    card.row("Joints, in crop sides: median; p95", f"{np.median(errors):.2%}; {np.percentile(errors, 95):.2%}")
    errors = head_score_errors([detector_input(*each) for each in people])
    card.row("The detector's best logit: mean change; spread", f"{errors.mean():+.3f}; {errors.std():.3f}")
    card.finish()


if __name__ == "__main__":
    typer.run(main)
