"""Every figure of docs/methods/silhouette-hausdorff.md.

ACTREC_TEST_DATA=... python -m benchmarks.silhouette [--no-ablation]
"""

import tempfile
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import cv2
import numpy as np
import typer

from benchmarks.scorecard import DataOption, Scorecard
from pipeline.arrays import Bools
from pipeline.features.silhouette.describer import Evidence
from pipeline.features.silhouette.segmentation import Silhouette
from pipeline.features.stream import Observation
from pipeline.learning.datasets import Dataset, open_dataset
from pipeline.learning.evaluation import evaluate_method
from pipeline.methods import Method, create_method
from pipeline.methods.recipes import RECIPES
from pipeline.recognition.prominence import collect_cast
from pipeline.video.clip import Clip
from service.cli.reports import print_distances

Changes = Mapping[str, Mapping[str, Any]]

NAME, EDGES = "silhouette-hausdorff", "silhouette-edges"
PRESET = RECIPES[NAME].presets["paper"]
PAPER = {"frames": PRESET["frames"], "hausdorff": PRESET["hausdorff"], **PRESET[EDGES]}
NOT_IN_THE_PAPER = {"walk", "gallop-sideways"}
STATIONARY = {"bend", "jump-in-place", "jumping-jack", "wave-one-hand", "wave-two-hands"}
MASKS_FPS = 25

# The parameters that each departure changes. The ablation gives them the paper's values, one departure at a time.
DEPARTURES: dict[str, dict[str, list[str]]] = {
    "still body": {"segmentation": ["still_body"]},
    "threshold that follows contrast": {"segmentation": ["peak_share"]},
    "short look-ahead": {"window": ["length_s", "first_batch_s"]},
    "10 frames a second": {"frames": ["rate_hz"]},
    "steady key frames": {"key_frames": ["max_per_window", "max_gap_s"]},
    "single boundary on a coarse grid": {
        "edges": ["cells", "double"],
        "key_frames": ["block_cells"],
        "hausdorff": ["cells"],
    },
    "oriented edges": {"edges": ["orientations"]},
    "advancing and retreating edges": {"edges": ["moving_rate"]},
    "frequent edges only": {"hausdorff": ["blur_cells", "min_frequency"]},
    "mean, limited distance": {"hausdorff": ["modified", "limit"]},
    "speed of travel": {"hausdorff": ["travel_weight"]},
    "several templates": {"hausdorff": ["templates_per_class"]},
}


def changed(changes: Changes, preset: str | None = None) -> Method:
    own = {group: values for group, values in changes.items() if group not in PRESET}
    return create_method(
        NAME, preset, settings={group: changes[group] for group in changes if group in PRESET} | {EDGES: own}
    )


def overlaps(path: Path, masks: Bools, preset: str | None) -> Iterator[float]:
    """IoU in each frame in which the lead actor moves. One without a silhouette counts as zero."""
    every_frame = changed({"key_frames": {"max_per_window": None, "max_gap_s": 0.001}}, preset)
    observations = every_frame.stream().observe(Clip(path).frames(every_frame.frames))
    leads: list[list[Observation]] = collect_cast(observations, list, list.append).leads
    evidence = (step.evidence for lead in leads for each in lead for step in each.steps)
    found = {each.silhouette.view.time_s: each.silhouette for each in evidence if isinstance(each, Evidence)}
    for time_s in {each.view.time_s for lead in leads for each in lead} or {0.0}:
        truth = masks[min(round(time_s * MASKS_FPS), len(masks) - 1)]
        ours = _in_frame(found[time_s]) if time_s in found else np.zeros_like(truth)
        yield (ours & truth).sum() / max((ours | truth).sum(), 1)


def _in_frame(silhouette: Silhouette) -> Bools:
    view, mask, box = silhouette
    scale = box.height / len(mask)
    matrix = np.array([[scale, 0, box.left + (scale - 1) / 2], [0, scale, box.top + (scale - 1) / 2]])
    return cv2.warpAffine(mask, matrix, view.pair.frame.grey.shape[::-1], flags=cv2.INTER_NEAREST) > 0


def main(data: DataOption, ablation: bool = True) -> None:
    card = Scorecard()
    distances = None
    with (
        open_dataset(data / "weizmann") as weizmann,
        np.load(data / "weizmann-masks.npz") as masks,
        tempfile.TemporaryDirectory() as cache,
    ):
        evaluate = partial(evaluate_method, cache=Path(cache))
        eight = Dataset(tuple(clip for clip in weizmann.clips if clip.label not in NOT_IN_THE_PAPER))
        for name, preset in ("Default", None), ("Paper", "paper"):
            method, has_targets = create_method(NAME, preset), preset is None
            report = evaluate(weizmann, method, "leave-one-subject-out").report
            card.share(f"{name}, leave-one-subject-out", report.correct, report.total, 86 / 90 if has_targets else None)
            distances = report.distances if has_targets else distances
            report = evaluate(weizmann, method, "one-shot").report
            card.share(f"{name}, one-shot", report.correct, report.total, 0.8 if has_targets else None)
            report = evaluate(eight, method, "one-shot").report
            card.share(f"{name}, one-shot on the paper's eight actions", report.correct, report.total)
            for kind, least in ("moving", 0.8), ("stationary", 0.7):
                clips = [clip for clip in weizmann.clips if (clip.label in STATIONARY) == (kind == "stationary")]
                iou = fmean(fmean(overlaps(clip.path, masks[clip.path.stem], preset)) for clip in clips)
                target = f"at least {least}" if has_targets else ""
                card.row(f"{name}, mean IoU, {kind} actions", f"{iou:.2f}", target, iou >= least or not has_targets)
        for departure, groups in DEPARTURES.items() if ablation else ():
            method = changed({group: {key: PAPER[group][key] for key in groups[group]} for group in groups})
            held_out = evaluate(weizmann, method, "leave-one-subject-out").report
            one_shot = evaluate(weizmann, method, "one-shot").report
            card.row(
                f"Without: {departure}", f"{held_out.correct} of {held_out.total}, one-shot {one_shot.accuracy:.1%}"
            )
    assert distances is not None
    print_distances(distances)
    card.finish()


if __name__ == "__main__":
    typer.run(main)
