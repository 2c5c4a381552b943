from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from pipeline.drawing import plots
from pipeline.drawing.text import PAPER
from pipeline.explanation import explain
from pipeline.explanation.interface import EvenSample, Panel
from pipeline.explanation.page import PANELS_PX, draw_page
from pipeline.explanation.score_bars import draw_score_bars
from pipeline.recognition.clip import recognize
from pipeline.results import ModelInfo, Recognition, VideoInfo
from pipeline.video.clip import Clip
from rendering import render_clip, write_video

RED = (255, 0, 0)


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("explained") / "walk.mp4", render_clip("walk", subject=7))


def recognition(scores, score_type="svm", status="recognized"):
    best = next(iter(scores))
    return Recognition(
        status=status,
        label=best if status == "recognized" else None,
        best_match=best,
        confidence=0.9,
        score_type=score_type,
        scores=scores,
        model=ModelInfo(name="model", version=1, method="method"),
        video=VideoInfo(width=4, height=3, duration_s=1),
        elapsed_ms=1,
    )


def where(picture, colour):
    return (np.asarray(picture) == colour).all(axis=2)


@pytest.mark.parametrize("threshold", [None, 1.1])
def test_the_verdict_is_that_of_recognize(figures, walk, threshold):
    explained = explain(Clip(walk), figures, threshold=threshold).recognition
    plain = recognize(Clip(walk), figures, threshold=threshold)
    assert explained.model_dump(exclude={"elapsed_ms"}) == plain.model_dump(exclude={"elapsed_ms"})
    assert explained.status == ("unknown" if threshold else "recognized")


def test_the_picture_has_the_actors_box_and_the_winning_bar(figures, walk):
    picture = Image.open(BytesIO(explain(Clip(walk), figures).png))
    assert picture.format == "PNG"
    assert where(picture, plots.ORANGE)[:, :PANELS_PX].any()
    assert where(picture, plots.BLUE)[:, PANELS_PX:].any()


def test_a_still_scene_is_shown_without_scores(figures, tmp_path):
    still = write_video(tmp_path / "still.mp4", [np.full((96, 128, 3), 90, np.uint8)] * 20)
    explanation = explain(Clip(still), figures)
    picture = Image.open(BytesIO(explanation.png))
    assert explanation.recognition.status == "no_motion"
    assert not where(picture, plots.BLUE).any()
    assert (~where(picture, PAPER)).mean() > 0.4


def test_bars_are_as_long_as_their_scores():
    bars = draw_score_bars(recognition({"near": 2.0, "far": 8.0}, "hausdorff"))
    assert where(bars, plots.BLUE)[12].sum() == pytest.approx(where(bars, (176, 186, 198))[36].sum() / 4, abs=2)


def test_an_unknown_best_match_has_another_colour():
    bars = draw_score_bars(recognition({"a": -0.2, "b": -1.0}, status="unknown"))
    assert where(bars, plots.ORANGE).any()
    assert not where(bars, plots.BLUE).any()


@pytest.mark.parametrize(
    "scores",
    [{"only": 0.0}, {"long " * 60: 1.0, "挥手": 0.0, "ходьба": -1.0, "مشي": -2.0}, {str(n): -n for n in range(300)}],
    ids=["one", "scripts", "many"],
)
def test_any_classes_fit_inside_the_margins(scores):
    page = draw_page(recognition(scores), [Panel("Title", "Caption", np.zeros((50, 50, 3), np.uint8))])
    blank = where(page, PAPER)
    assert page.height < 800
    assert blank[:, -20:].all()
    assert blank[-20:].all()


def test_panels_neither_overlap_nor_overflow():
    sizes = [(90, 500), (200, 300), (60, 500), (100, 2 * PANELS_PX)]
    panels = [Panel("Title", "word " * 80, np.full((*size, 3), RED, np.uint8)) for size in sizes]
    page = draw_page(recognition({"a": 1.0}), panels)
    assert where(page, RED).sum() == 90 * 500 + 200 * 300 + 60 * 500 + 50 * PANELS_PX


@pytest.mark.parametrize("count", [1, 5])
def test_a_constant_curve_is_drawn_halfway_up(count):
    picture = plots.curves(np.arange(float(count)), np.ones(count), marked=[0], height_px=214)
    assert np.nonzero(where(picture, plots.ORANGE))[0].mean() == pytest.approx(100, abs=1)


def test_a_heat_map_is_brightest_at_the_largest_value():
    brightness = plots.heat_map(np.array([[0.0, 3.0], [1.0, 0.0]]), side_px=10).sum(axis=2)
    assert brightness[0, 0] < brightness[9, 0] < brightness[0, 9]
    assert len(np.unique(plots.heat_map(np.zeros((1, 1))).sum(axis=2))) == 1


@pytest.mark.parametrize("offered", [0, 3, 16, 17, 1000])
def test_a_sample_is_bounded_and_covers_the_whole(offered):
    sample = EvenSample(16)
    for item in range(offered):
        sample.offer(item)
    count = min(offered, 4)
    assert len(sample.items) <= 16
    assert [count * item // offered for item in sample.spread(4)] == list(range(count))
