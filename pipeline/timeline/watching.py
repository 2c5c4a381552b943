"""Live timelines of several sources at once. Each is decoded in a thread of its own, and analysed in the caller's."""

import math
import threading
import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from threadpoolctl import threadpool_limits

from pipeline.recognition.clip import warm_up
from pipeline.recognition.recognizer import Model
from pipeline.timeline.events import ActionEvent, WatchEvent
from pipeline.timeline.live import LiveTimeline
from pipeline.video.limits import Limits
from pipeline.video.live.address import Address
from pipeline.video.live.feed import Feed, Notice
from pipeline.video.live.playback import Playback, Shown

_POLL_S = 0.2
_PARTING_S = 1.0
_COMPLAINT_INTERVAL_S = 60.0


def watch_sources(
    addresses: Sequence[Address],
    model: Model,
    *,
    threshold: float | None,
    limits: Limits,
    patience_s: float,
    should_stop: Callable[[], bool] = lambda: False,
) -> Generator[WatchEvent, None, None]:
    """Until every source has ended, or `should_stop`. Every action that starts also ends."""
    warm_up(model)
    playback = Playback(model.recognizer.method.frames, replace(limits, max_duration_s=math.inf), patience_s)
    news = threading.Condition()
    feeds = [Feed(address, playback, news) for address in addresses]
    watched = [_Watched(feed, LiveTimeline(model.recognizer, threshold=threshold)) for feed in feeds]
    for feed in feeds:
        feed.thread.start()
    try:
        # The matrices are small, and idle BLAS threads would spin on the cores that decode.
        with threadpool_limits(1, user_api="blas"):
            while not should_stop() and not all(each.has_ended for each in watched):
                with news:
                    news.wait_for(lambda: any(feed.has_news for feed in feeds), _POLL_S)
                for each in watched:
                    yield from each.advance()
            for each in watched:
                yield from each.cut()
    finally:
        for feed in feeds:
            feed.stop()
        deadline_s = time.monotonic() + _PARTING_S
        for feed in feeds:
            feed.thread.join(max(deadline_s - time.monotonic(), 0))


class _Watched:
    """Its timeline runs on the monotonic clock, so that setting the system's clock cannot disturb an action."""

    def __init__(self, feed: Feed, timeline: LiveTimeline) -> None:
        self._feed, self._timeline = feed, timeline
        self.has_ended = False
        self._dropped = 0
        self._complained_s = -math.inf

    def advance(self) -> list[WatchEvent]:
        """Deal with one frame or notice, if any waits."""
        match self._feed.take():
            case Shown(frame, origin_s):
                self._timeline.origin_s = origin_s
                return [*map(self._action, self._timeline.push(frame)), *self._complaints()]
            case Notice() as notice:
                self.has_ended = notice.type in ("finished", "failed")
                return [*self.cut(), WatchEvent(source=self._name, time=datetime.now(UTC), **notice._asdict())]
        return []

    def cut(self) -> list[WatchEvent]:
        return [*map(self._action, self._timeline.cut())]

    @property
    def _name(self) -> str:
        return self._feed.address.name

    def _action(self, event: ActionEvent) -> WatchEvent:
        has_ended = event.type == "end"
        ago_s = time.monotonic() - (event.end_s if has_ended else event.start_s)
        return WatchEvent(
            type=event.type,
            source=self._name,
            time=datetime.fromtimestamp(time.time() - ago_s, UTC),
            actor=event.actor,
            label=event.label,
            confidence=event.confidence,
            duration_s=round(event.end_s - event.start_s, 3) if has_ended else None,
        )

    def _complaints(self) -> list[WatchEvent]:
        count = self._feed.dropped - self._dropped
        if not count or time.monotonic() < self._complained_s + _COMPLAINT_INTERVAL_S:
            return []
        self._dropped, self._complained_s = self._dropped + count, time.monotonic()
        detail = f"Frames dropped to keep up: {count}. If this recurs, give each process fewer or smaller sources."
        return [WatchEvent(type="behind", source=self._name, time=datetime.now(UTC), detail=detail)]
