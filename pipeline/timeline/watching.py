"""Live timelines of several sources at once. Each is decoded in a thread of its own, and analysed in the caller's."""

import math
import threading
import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from pipeline.processes.cores import one_blas_thread
from pipeline.recognition.clip import warm_up
from pipeline.recognition.recognizer import Model
from pipeline.timeline.events import Event
from pipeline.timeline.live import LiveTimeline
from pipeline.video.limits import Limits
from pipeline.video.live.address import Address
from pipeline.video.live.feed import Feed, StateChange
from pipeline.video.live.playback import LiveFrame, Playback

_POLL_S = 0.2
_JOIN_TIMEOUT_S = 1.0
_BEHIND_INTERVAL_S = 60.0


def watch_sources(
    addresses: Sequence[Address],
    model: Model,
    *,
    threshold: float | None,
    limits: Limits,
    timeout_s: float = 10.0,
    should_stop: Callable[[], bool] = lambda: False,
) -> Generator[Event, None, None]:
    """Until every source has ended, or `should_stop`. Every action that starts also ends.

    An error in one source becomes an event of that source, and the others go on.
    """
    warm_up(model)
    playback = Playback(model.recognizer.method.frames, replace(limits, max_duration_s=math.inf), timeout_s)
    changed = threading.Condition()
    feeds = [Feed(address, playback, changed) for address in addresses]
    sources = [_WatchedSource(feed, LiveTimeline(model.recognizer, threshold=threshold)) for feed in feeds]
    for feed in feeds:
        feed.thread.start()
    try:
        while not should_stop() and not all(source.has_ended for source in sources):
            with changed:
                changed.wait_for(lambda: any(feed.is_ready for feed in feeds), _POLL_S)
            for source in sources:
                with one_blas_thread():
                    events = source.advance()
                yield from events
        for source in sources:
            yield from source.end_actions()
    finally:
        for feed in feeds:
            feed.stop()
        deadline_s = time.monotonic() + _JOIN_TIMEOUT_S
        for feed in feeds:
            feed.thread.join(max(deadline_s - time.monotonic(), 0))


class _WatchedSource:
    """Its timeline runs on the monotonic clock, so that setting the system's clock cannot disturb an action."""

    def __init__(self, feed: Feed, timeline: LiveTimeline) -> None:
        self._feed, self._timeline, self._name = feed, timeline, feed.address.name
        self.has_ended = False
        self._dropped = 0
        self._warned_s = -math.inf

    def advance(self) -> list[Event]:
        """Deal with one frame or change of state, if any waits."""
        match self._feed.take():
            case LiveFrame(frame, origin_s):
                self._timeline.origin_s = origin_s
                try:
                    actions = self._timeline.push(frame)
                except Exception as error:
                    self._feed.fail(error)
                    actions = self._timeline.reset()
                return [*map(self._in_utc, actions), *self._warn_if_behind()]
            case StateChange() as state:
                self.has_ended = state.type in ("finished", "failed")
                return [*self.end_actions(), Event(source=self._name, time=datetime.now(UTC), **state._asdict())]
        return []

    def end_actions(self) -> list[Event]:
        try:
            actions = self._timeline.cut()
        except Exception as error:
            self._feed.explain(error)
            actions = self._timeline.reset()
        return [*map(self._in_utc, actions)]

    def _in_utc(self, action: Event) -> Event:
        assert action.start_s is not None
        assert action.end_s is not None
        offset_s = time.time() - time.monotonic()
        start_s, end_s = round(action.start_s + offset_s, 3), round(action.end_s + offset_s, 3)
        moment = datetime.fromtimestamp(end_s if action.type == "end" else start_s, UTC)
        return action.model_copy(update={"source": self._name, "time": moment, "start_s": start_s, "end_s": end_s})

    def _warn_if_behind(self) -> list[Event]:
        count = self._feed.dropped - self._dropped
        if not count or time.monotonic() < self._warned_s + _BEHIND_INTERVAL_S:
            return []
        self._dropped, self._warned_s = self._dropped + count, time.monotonic()
        detail = f"Frames dropped to keep up: {count}. If this recurs, give each process fewer or smaller sources."
        return [Event(type="behind", source=self._name, time=datetime.now(UTC), detail=detail)]
