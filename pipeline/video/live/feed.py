"""A thread that keeps reading one source, whether or not anybody keeps up with it."""

import logging
import threading
import time
import traceback
from typing import Literal, NamedTuple

from pipeline.errors import ActrecError
from pipeline.video.live.address import Address
from pipeline.video.live.backlog import Backlog
from pipeline.video.live.connection import SourceLostError
from pipeline.video.live.playback import LiveFrame, Playback

logger = logging.getLogger(__name__)

_FIRST_RETRY_S, _LAST_RETRY_S = 0.5, 30.0
_STEADY_S = 10.0
"""A connection that lasted this long starts the back-off afresh."""


class StateChange(NamedTuple):
    """`finished` and `failed` are a source's last."""

    type: Literal["connected", "disconnected", "finished", "failed"]
    detail: str | None = None
    retry_s: float | None = None


class Feed:
    """`changed` is shared by the feeds of one reader, and notified whenever there is something to `take`."""

    def __init__(self, address: Address, playback: Playback, changed: threading.Condition) -> None:
        self.address = address
        self.dropped = 0
        self._playback, self._changed = playback, changed
        self._backlog = Backlog[LiveFrame]()
        self._state: StateChange | None = None
        self._readers_error: str | None = None
        self._stopping = threading.Event()
        # A daemon, because nothing interrupts FFmpeg while it waits for a silent source.
        self.thread = threading.Thread(target=self._keep_connected, daemon=True)

    @property
    def is_ready(self) -> bool:
        return bool(self._backlog) or self._state is not None

    def take(self) -> LiveFrame | StateChange | None:
        with self._changed:
            if self._backlog:
                return self._backlog.take()
            if (state := self._state) is None:
                return None
            if self._readers_error and state.type == "finished":
                state = StateChange("failed", self._readers_error)
            self._state = self._readers_error = None
            self._changed.notify_all()
            return state

    def fail(self, error: Exception) -> None:
        """The reader could not use a frame. As after an error in reading, a file fails and a camera reconnects."""
        with self._changed:
            self._readers_error, self._backlog = self.explain(error), Backlog()

    def explain(self, error: Exception) -> str:
        """Another library's message may quote the URL with its password, so only its type and place are told."""
        if isinstance(error, ActrecError):
            return str(error)
        kind, stack = type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
        logger.error("Unexpected %s while watching %r:\n%s", kind, self.address.name, stack)
        return f"An unexpected {kind} was logged. Please report it with the log."

    def stop(self) -> None:
        self._stopping.set()
        with self._changed:
            self._changed.notify_all()

    def _keep_connected(self) -> None:
        retry_s = _FIRST_RETRY_S
        while not self._stopping.is_set():
            played_s = 0.0
            try:
                for index, live in enumerate(self._playback.frames(self.address)):
                    if not index:
                        self._post(StateChange("connected"))
                    if self._stopping.is_set():
                        return
                    played_s = live.frame.time_s
                    with self._changed:
                        if self._readers_error:
                            raise SourceLostError(self._readers_error)
                        self.dropped += self._backlog.add(time.monotonic(), live)
                        self._changed.notify_all()
                self._post(StateChange("finished"))
                return
            except Exception as error:
                if self.address.kind == "file":
                    self._post(StateChange("failed", self.explain(error)))
                    return
                if played_s >= _STEADY_S:
                    retry_s = _FIRST_RETRY_S
                self._post(StateChange("disconnected", self.explain(error), retry_s))
            self._stopping.wait(retry_s)
            retry_s = min(2 * retry_s, _LAST_RETRY_S)

    def _post(self, state: StateChange) -> None:
        """Waits until it is taken, which keeps it in order with the frames."""
        with self._changed:
            self._state = state
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._state is None or self._stopping.is_set())
