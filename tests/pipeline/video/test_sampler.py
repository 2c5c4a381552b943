import numpy as np
import pytest

from pipeline.video.sampler import Sampler


def taken(times, rate_hz=12.5):
    sampler = Sampler(rate_hz)
    return [index for index, time_s in enumerate(times) if sampler.take(float(time_s))]


def test_half_the_rate_is_every_second_picture_despite_jitter():
    times = np.arange(90_000) / 25
    times[1:] += np.random.default_rng(0).uniform(-0.002, 0.002, len(times) - 1)
    assert taken(times) == list(range(0, len(times), 2))


@pytest.mark.parametrize("fps", [12.5, 12, 10, 7.3, 1])
def test_slow_video_gives_every_picture_once(fps):
    assert taken(np.round(np.arange(2000) / fps, 3)) == list(range(2000))


@pytest.mark.parametrize("fps", [15, 24, 30000 / 1001, 30, 50, 60, 240])
def test_each_tick_gets_its_nearest_picture(fps):
    times = np.arange(1200) / fps
    chosen = times[taken(times)]
    ticks = np.arange(len(chosen)) / 12.5
    assert len(chosen) == pytest.approx(1200 / fps * 12.5, abs=1)
    np.testing.assert_allclose(abs(chosen - ticks), abs(times[:, None] - ticks).min(axis=0), atol=1e-9)


def test_a_pause_is_not_made_up_for():
    assert taken([0, 0.04, 0.08, 8, 8.04, 8.08, 8.12, 8.16]) == [0, 2, 3, 5, 7]


def test_time_that_stands_or_goes_back_is_refused():
    assert taken([0, 0, 1, 0.5, 1, 2]) == [0, 2, 5]
