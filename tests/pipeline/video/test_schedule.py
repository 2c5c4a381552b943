import pytest

from pipeline.video.schedule import Schedule


@pytest.mark.parametrize(
    ("stamps", "times"),
    [
        ([7.0, 7.1, 7.2], [0, 0.1, 0.2]),
        ([None, None, None], [0, 0.1, 0.2]),
        ([0, 0.2, None, 0.6], [0, 0.2, 0.4, 0.6]),
        ([5.0, 5.1, 0, 0.1], [0, 0.1, 0.2, 0.3]),
        ([0, 0.1, 0.1, 0.05, 0.2], [0, 0.1, None, None, 0.2]),
        ([0, 0.1, 5], [0, 0.1, 5]),
        ([0, 0.1, 5000, 5000.1], [0, 0.1, 0.2, 0.3]),
    ],
    ids=["late start", "no stamps", "missing stamp", "reset", "repeated", "pause", "splice"],
)
def test_the_clock_is_mended(stamps, times):
    schedule = Schedule(1000, interval_s=0.1, max_gap_s=10)
    assert [schedule.admit(stamp) for stamp in stamps] == pytest.approx(times)


def test_foretelling_agrees_with_what_happens_and_changes_nothing():
    stamps = [index / 30 for index in range(40)]
    schedule = Schedule(12.5, interval_s=0.04, start_s=0.2, end_s=1.1)
    foretold = [schedule.would_sample(stamp, after=stamps[:index]) for index, stamp in enumerate(stamps)]
    assert foretold == [schedule.admit(stamp) is not None for stamp in stamps]
    assert schedule.duration_s == pytest.approx(0.9)
