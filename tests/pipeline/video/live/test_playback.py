import errno
import io
from itertools import islice

import av
import pytest

from pipeline.video.frame import FrameParameters
from pipeline.video.limits import DEFAULT_LIMITS
from pipeline.video.live.decoder import LiveDecoder
from pipeline.video.live.playback import SourceClock
from rendering import encode_video, render_clip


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


class Webcam:
    """A container that answers EAGAIN between its packets, as AVFoundation does, and for ever after `count`."""

    def __init__(self, container, count):
        self._container, self._packets = container, islice(container.demux(), count)

    def __getattr__(self, name):
        return getattr(self._container, name)

    def demux(self, _):
        yield from islice(self._packets, 1)
        raise av.error.BlockingIOError(errno.EAGAIN, "Resource temporarily unavailable")


def test_a_webcam_that_has_no_frame_yet_is_asked_again_until_the_time_out():
    with av.open(io.BytesIO(encode_video(render_clip("walk", duration_s=1), fps=25))) as container:
        options = {"parameters": FrameParameters(rate_hz=25), "name": "0", "limits": DEFAULT_LIMITS}
        decoder = LiveDecoder(Webcam(container, 20), timeout_s=2, **options)
        assert len(list(decoder)) == 20
    assert decoder.has_stalled
