"""Tiny stored models must keep their answers.

A failure here means that models in users' stores would answer differently too. Undo the change, put it behind a
parameter whose default is the old behaviour, or raise the method's `feature_revision` and migrate. Only then make new
fixtures, with `python -m tests.pipeline.test_stored_models`.
"""

import json
import shutil
import tempfile
from pathlib import Path

import pytest

from pipeline.learning.datasets import open_dataset
from pipeline.learning.training import train
from pipeline.methods import restore_method
from pipeline.recognition import recognize
from pipeline.store import ModelStore
from pipeline.video.clip import Clip
from rendering import render_clip, write_dataset, write_video

FOLDER = Path(__file__).with_name("stored")
TINY = {
    "motion-fisher": {"components": 4, "dimensions": 8, "prototypes": 2},
    "fuzzy-logpolar": {},
    "silhouette-hausdorff": {},
}
CLIPS = ["walk", "wave-left-hand"]


def answer(method, clip):
    store = ModelStore(FOLDER / "store")
    result = recognize(Clip(FOLDER / f"{clip}.mp4"), store.load(store.resolve(method)))
    return {"confidence": result.confidence, **result.scores}


@pytest.mark.parametrize("clip", CLIPS)
@pytest.mark.parametrize("method", TINY)
def test_a_stored_model_gives_the_scores_that_it_always_has(method, clip):
    expected = json.loads((FOLDER / "answers.json").read_text(encoding="utf-8"))[method][clip]
    # Processors differ in the order of their sums, and so in the last digits.
    assert answer(method, clip) == pytest.approx(expected, abs=0.01)


if __name__ == "__main__":
    shutil.rmtree(FOLDER, ignore_errors=True)
    for action in CLIPS:
        write_video(FOLDER / f"{action}.mp4", render_clip(action, subject=7, duration_s=1.6))
    with tempfile.TemporaryDirectory() as scratch:
        with open_dataset(write_dataset(Path(scratch), [*CLIPS, "kick"], subjects=range(2))) as dataset:
            for name, parameters in TINY.items():
                ModelStore(Path(scratch, "store")).publish(name, train(dataset, restore_method(name, parameters)).model)
        shutil.copytree(Path(scratch, "store"), FOLDER / "store", ignore=shutil.ignore_patterns(".*"))
    answers = {name: {clip: answer(name, clip) for clip in CLIPS} for name in TINY}
    (FOLDER / "answers.json").write_text(json.dumps(answers, indent=2) + "\n", encoding="utf-8")
