import pytest

from pipeline.video.live.playback import SourceClock


def test_a_burst_at_the_start_does_not_count_as_the_present():
    clock = SourceClock()
    for time_s in (0, 1, 2):
        clock.lag_s(time_s, arrived_s=102)
    assert clock.origin_s == 100
    assert clock.lag_s(3, arrived_s=107) == pytest.approx(4, abs=0.01)


@pytest.mark.parametrize("drift", [-2e-4, 2e-4])
def test_a_drifting_clock_gathers_no_lag_in_a_week(drift):
    clock = SourceClock()
    lags = [clock.lag_s(time_s, arrived_s=time_s * (1 + drift)) for time_s in range(0, 7 * 86400, 60)]
    assert lags == pytest.approx([0] * len(lags), abs=1e-6)
