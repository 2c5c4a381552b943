"""Other cameras, unknown actions and empty scenes, for whole clips.

    ACTREC_TEST_DATA=... python -m benchmarks.robustness [--method METHOD] [--videos FOLDER]

Targets apply to the default method. The first run encodes some 1,400 videos; `--videos` keeps them for the next.
"""

import tempfile
from collections.abc import Iterator
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import typer
from sklearn.metrics import roc_auc_score

from benchmarks.built_in import METHODS
from benchmarks.cameras import CHANGES, read_pictures
from benchmarks.held_out import HeldOut
from benchmarks.scorecard import DataOption, Scorecard
from pipeline.errors import ClipTooShortError
from pipeline.learning.datasets import LabelledClip, open_dataset
from pipeline.methods import FALLBACK_METHOD, create_method
from pipeline.recognition.clip import recognize
from pipeline.recognition.recognizer import Model
from pipeline.store import ModelStore
from pipeline.store.built_in import BUILT_IN_ROOT
from pipeline.timeline.whole_video import build_timeline
from pipeline.video.clip import Clip
from rendering import encode_video
from rendering.background import render_background

KTH_LABELS = {"walking": "walk", "running": "run", "handwaving": "wave-two-hands"}


def built_in_model(method: str = FALLBACK_METHOD) -> Model:
    store = ModelStore(BUILT_IN_ROOT)
    return store.load(store.resolve(next(name for name, own in METHODS.items() if own == method)))


def kth_sequences(data: Path, *labels: str) -> list[LabelledClip]:
    with open_dataset(data / "kth") as kth:
        return [clip for clip in kth.clips if clip.label in labels]


def unseen_subjects(card: Scorecard, weizmann: HeldOut) -> int:
    """Returns how many clips are right by best match."""
    examples = weizmann.examples.items()
    verdicts = [(clip, weizmann.without(clip.subject).recognizer.judge_runs(each.runs)) for clip, each in examples]
    card.share("Unseen subjects: recognized, right label", sum(v.label == c.label for c, v in verdicts), 90, 0.92)
    right: list[bool] = []
    for subject in weizmann.subjects:
        model = weizmann.train(lambda clip: clip.subject == subject).recognizer  # noqa: B023
        right += [model.judge_runs(each.runs).label == clip.label for clip, each in examples if clip.subject != subject]
    card.share("The same, one-shot", sum(right), len(right), 0.7)
    return sum(verdict.best_match == clip.label for clip, verdict in verdicts)


def other_cameras(card: Scorecard, weizmann: HeldOut, clean: int, data: Path, videos: Path) -> None:
    card.share("By best match: unchanged", clean, 90)
    with np.load(data / "weizmann-masks.npz") as masks:
        for number, (name, change) in enumerate(CHANGES.items()):
            right = 0
            for clip in weizmann.clips:
                path = videos / f"{number}-{clip.path.stem}.mp4"
                if not path.exists():
                    path.write_bytes(change(read_pictures(clip.path), masks[clip.path.stem]))
                right += recognize(Clip(path), weizmann.without(clip.subject)).best_match == clip.label
            card.share(f"By best match: {name}", right, 90, clean / 90 - 0.04)


def kth(card: Scorecard, model: Model, data: Path) -> None:
    def label(clip: LabelledClip) -> str | None:
        return recognize(Clip(clip.path, start_s=clip.start_s, end_s=clip.end_s), model).label

    right = [label(clip) == KTH_LABELS[clip.label] for clip in kth_sequences(data, *KTH_LABELS)]
    card.share("KTH walking, running, handwaving: recognized, right label", sum(right), len(right), 0.9)
    rejected = [label(clip) is None for clip in kth_sequences(data, "boxing", "handclapping")]
    card.share("KTH boxing, handclapping: not recognized", sum(rejected), len(rejected), 0.8)
    rejected += [label(clip) is None for clip in kth_sequences(data, "jogging")]
    card.share("The same, with jogging", sum(rejected), len(rejected))


def withheld_class(card: Scorecard, weizmann: HeldOut) -> None:
    is_known, confidences = [], []
    for subject, label in product(weizmann.subjects, sorted({clip.label for clip in weizmann.clips})):
        model = weizmann.train(lambda clip: clip.subject != subject and clip.label != label)  # noqa: B023
        for clip in (clip for clip in weizmann.clips if clip.subject == subject):
            is_known.append(clip.label != label)
            confidences.append(model.recognizer.judge_runs(weizmann.examples[clip].runs).confidence)
    area = roc_auc_score(is_known, confidences)
    card.row("One class and one subject withheld: AUROC of confidence", f"{area:.3f}", "at least 0.96", area >= 0.96)


def empty_scenes(data: Path) -> Iterator[Clip]:
    for before, after in pairwise(kth_sequences(data, "walking", "running", "jogging")):
        if before.path == after.path and "person02_jogging_d2" not in before.name:
            yield Clip(before.path, start_s=before.end_s, end_s=after.start_s)
    yield Clip(data / "scenes/cars_no_people.mp4")
    for seed in range(3):
        random, room = np.random.default_rng(seed), render_background(320, 240, seed)
        noisy = (room + random.normal(0, 8 * (seed + 1), (240, 320, 1)) for _ in range(100))
        lamp = np.linspace(1, 1 - 0.3 * seed, 320)[:, None]
        switched = (room * (0.4 if index // 20 % 2 else 1.2 * lamp) for index in range(100))
        for pictures in (noisy, switched):
            yield Clip(encode_video(np.clip(picture, 0, 255).astype(np.uint8) for picture in pictures))


def no_labels(card: Scorecard, model: Model, data: Path) -> None:
    silent = []
    for clip in empty_scenes(data):
        try:
            labels = [recognize(clip, model).label, *(each.label for each in build_timeline(clip, model).segments)]
        except ClipTooShortError:
            continue
        silent.append(not any(labels))
    card.share("KTH gaps, cars, noise, lights: no label, in clip or timeline", sum(silent), len(silent), 1)


def main(data: DataOption, method: str = FALLBACK_METHOD, videos: Path | None = None) -> None:
    card, model = Scorecard(has_targets=method == FALLBACK_METHOD), built_in_model(method)
    weizmann = HeldOut(data, create_method(method))
    clean = unseen_subjects(card, weizmann)
    kth(card, model, data)
    no_labels(card, model, data)
    with tempfile.TemporaryDirectory() as scratch:
        other_cameras(card, weizmann, clean, data, videos or Path(scratch))
    withheld_class(card, weizmann)
    card.finish()


if __name__ == "__main__":
    typer.run(main)
