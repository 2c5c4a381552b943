"""See tests/released/README.md."""

import json
from pathlib import Path

import pytest

import actrec

FOLDER = Path(__file__).parents[1] / "released/format-1"
ANSWERS = json.loads((FOLDER / "deep-answers.json").read_bytes())


@pytest.mark.parametrize("name", ANSWERS)
def test_a_released_deep_model_keeps_its_answers(name):
    model = actrec.load(name, store=FOLDER / "deep-store")
    for clip, then in ANSWERS[name].items():
        now = model.recognize(FOLDER / "clips" / clip)
        assert now.best_match == next(iter(then["scores"]))
        # The network's arithmetic is 8-bit on some processors, and 32-bit on others.
        assert now.scores == pytest.approx(then["scores"], abs=0.05)
