"""Processor time per JHMDB clip on one thread, from the file to the answer. The contenders take turns."""

from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean
from time import process_time

import numpy as np
import torch

from benchmarks.deep.stock import StockXClip
from benchmarks.scorecard import Scorecard
from pipeline.arrays import unit_rows
from pipeline.features.interface import DataSize
from pipeline.features.xclip.features import VideoEmbedding
from pipeline.features.xclip.network import VideoTower
from pipeline.features.xclip.precision import Precision, best_precision
from pipeline.features.xclip.weights import DEFAULT_WEIGHTS
from pipeline.learning.datasets import open_dataset
from pipeline.learning.examples import extract_example
from pipeline.learning.fitting import fit
from pipeline.methods import create_method
from pipeline.processes.cores import use_one_thread
from pipeline.recognition.clip import recognize
from pipeline.recognition.recognizer import Model
from pipeline.results import ModelInfo
from pipeline.video.canvas import Size, shrink
from pipeline.video.clip import Clip
from pipeline.video.frame import FrameParameters

_CLIPS = 12


def measure_speed(card: Scorecard, table: Path) -> None:
    use_one_thread()
    torch.set_num_threads(1)
    with open_dataset(table) as jhmdb:
        count = len(jhmdb.clips)
        paths = [clip.path for clip in jhmdb.clips[:: count // _CLIPS]][:_CLIPS]
    contenders: dict[str, Callable[[Path], object]] = {"stock": StockXClip().embed}
    for name in ("video-embedding", "fusion", "motion-fisher"):
        contenders[name] = partial(_recognize, _small_model(name, paths[:3], count))
    times_s: dict[str, list[float]] = {name: [] for name in contenders}
    for path in (paths[0], *paths):
        for name, run in contenders.items():
            started_s = process_time()
            run(path)
            times_s[name].append(process_time() - started_s)
    means_ms = {name: 1000 * fmean(each[1:]) for name, each in times_s.items()}  # The first run warms up.

    stock_ms, own_ms = means_ms.pop("stock"), means_ms.pop("video-embedding")
    card.row("Per clip, one core: stock X-CLIP", f"{stock_ms:.0f} ms")
    figure = f"{own_ms:.0f} ms ({own_ms / stock_ms:.2f} of stock)"
    card.row(f"Per clip, one core: video-embedding, {best_precision()}", figure, "at most 0.5", own_ms <= stock_ms / 2)
    for name, mean_ms in means_ms.items():
        card.row(f"Per clip, one core: {name}", f"{mean_ms:.0f} ms")
    _compare_precisions(card, paths)


def _compare_precisions(card: Scorecard, paths: list[Path]) -> None:
    features = VideoEmbedding()
    clips = [list(Clip(path).frames(FrameParameters(colour=True))) for path in paths]
    exact = None
    precisions: list[Precision] = ["float32", best_precision()]
    for precision in dict.fromkeys(precisions):
        tower, size = VideoTower(DEFAULT_WEIGHTS, precision), Size(features.picture_px, features.picture_px)
        inputs = [
            np.stack([shrink(np.asarray(frame.colour), size) for frame in islice(cycle(frames), tower.frame_count)])
            for frames in clips
        ]
        tower.describe(inputs[0])
        started_s = process_time()
        vectors = unit_rows(np.stack([tower.describe(each[..., ::-1].copy()).worded.mean(axis=0) for each in inputs]))
        pass_ms = 1000 * (process_time() - started_s) / len(inputs)
        exact = vectors if exact is None else exact
        lowest = (vectors * exact).sum(axis=1).min()
        card.row(f"One pass, and lowest cosine to float32: {precision}", f"{pass_ms:.0f} ms, {lowest:.3f}")


def _small_model(name: str, paths: list[Path], dataset_clips: int) -> Model:
    """With the features that the whole dataset would get. The number of classes hardly affects the time."""
    method = create_method(name).resolve(DataSize(dataset_clips, len(paths)))
    labels = [str(path) for path in paths]
    recognizer = fit(method, [extract_example(Clip(path), method) for path in paths], labels, labels)
    return Model(ModelInfo(name="timed", version=1, method=name), recognizer)


def _recognize(model: Model, path: Path) -> None:
    recognize(Clip(path), model)
