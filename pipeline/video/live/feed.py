"""A thread that keeps reading one source, whether or not anybody keeps up with it."""

import threading
import time
from typing import Literal, NamedTuple

from pipeline.errors import InputError
from pipeline.video.live.address import Address
from pipeline.video.live.backlog import Backlog
from pipeline.video.live.playback import Playback, Shown

_FIRST_RETRY_S, _LAST_RETRY_S = 0.5, 30.0
_STEADY_S = 10.0
"""A connection that lasted this long starts the back-off afresh."""


class Notice(NamedTuple):
    """A change in a source's state. `finished` and `failed` are its last."""

    type: Literal["connected", "disconnected", "finished", "failed"]
    detail: str | None = None
    retry_s: float | None = None


class Feed:
    """`news` is shared by the feeds of one reader, and notified whenever there is something to `take`."""

    def __init__(self, address: Address, playback: Playback, news: threading.Condition) -> None:
        self.address = address
        self.dropped = 0
        self._playback, self._news = playback, news
        self._backlog = Backlog[Shown]()
        self._notice: Notice | Exception | None = None
        self._stopping = threading.Event()
        # A daemon, because nothing interrupts FFmpeg while it waits for a silent source.
        self.thread = threading.Thread(target=self._run, daemon=True)

    @property
    def has_news(self) -> bool:
        return bool(self._backlog) or self._notice is not None

    def take(self) -> Shown | Notice | None:
        with self._news:
            if self._backlog:
                return self._backlog.take()
            notice, self._notice = self._notice, None
            if notice is not None:
                self._news.notify_all()
        if isinstance(notice, Exception):
            raise notice
        return notice

    def stop(self) -> None:
        self._stopping.set()
        with self._news:
            self._news.notify_all()

    def _run(self) -> None:
        try:
            self._keep_connected()
        except Exception as bug:
            self._post(bug)

    def _keep_connected(self) -> None:
        retry_s = _FIRST_RETRY_S
        while not self._stopping.is_set():
            played_s = 0.0
            try:
                for index, shown in enumerate(self._playback.frames(self.address)):
                    if not index:
                        self._post(Notice("connected"))
                    if self._stopping.is_set():
                        return
                    played_s = shown.frame.time_s
                    with self._news:
                        self.dropped += self._backlog.add(time.monotonic(), shown)
                        self._news.notify_all()
                self._post(Notice("finished"))
                return
            except InputError as error:
                if self.address.kind == "file":
                    self._post(Notice("failed", str(error)))
                    return
                if played_s >= _STEADY_S:
                    retry_s = _FIRST_RETRY_S
                self._post(Notice("disconnected", str(error), retry_s))
            self._stopping.wait(retry_s)
            retry_s = min(2 * retry_s, _LAST_RETRY_S)

    def _post(self, notice: Notice | Exception) -> None:
        """Waits until it is taken, which keeps it in order with the frames."""
        with self._news:
            self._notice = notice
            self._news.notify_all()
            self._news.wait_for(lambda: self._notice is None or self._stopping.is_set())
