"""A server's open streams, and the processes that they are spread over.

These are not the pool's workers. A stream needs the same process for every frame, and could not wait behind a long
video; a request could not wait for a stream to end. So the operating system shares the cores between the two.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import NamedTuple, Self

from actrec.errors import NotReadyError, OverloadedError
from service.live.host import Host
from service.live.metrics import StreamMetrics
from service.monitoring.metrics import Metrics
from service.settings import Settings

_KEEP_IDLE_S = 300.0
_FAREWELL_S = 2.0
_STOPPING = "The server is stopping. Connect again."


class Place(NamedTuple):
    host: Host
    number: int
    evicted: asyncio.Future[None]
    """Done once the server wants the stream to end."""

    def check_not_evicted(self) -> None:
        if self.evicted.done():
            raise NotReadyError(_STOPPING)


class Streams:
    """Processes start when streams need them, and end when they have had none for a while."""

    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        self.metrics = StreamMetrics(metrics.registry)
        self._max_hosts = settings.workers
        self._capacity = settings.workers * settings.streams_per_worker
        self._hosts: list[Host] = []
        self._retirements: dict[Host, asyncio.TimerHandle] = {}
        self._places: set[Place] = set()
        self._numbers = count()
        self._stopping = False
        self._vacant = asyncio.Event()
        metrics.watch("streams_active", "Streams that are open.", lambda: len(self._places))
        metrics.watch("streams_capacity", "Streams that may be open at once.", lambda: self._capacity)
        metrics.watch("stream_workers_alive", "Processes that run streams.", lambda: len(self._hosts))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        lives = [host.life for host in self._hosts]
        for life in lives:
            life.cancel()
        await asyncio.gather(*lives, return_exceptions=True)

    @contextmanager
    def admit(self) -> Iterator[Place]:
        if self._stopping:
            raise NotReadyError(_STOPPING)
        if len(self._places) >= self._capacity:
            raise OverloadedError(f"The server has its limit of {self._capacity} streams open. Try again later.")
        host = self._least_busy()
        if retirement := self._retirements.pop(host, None):
            retirement.cancel()
        loop = asyncio.get_running_loop()
        place = Place(host, next(self._numbers), loop.create_future())
        self._places.add(place)
        self._vacant.clear()
        host.stream_count += 1
        try:
            yield place
        finally:
            self._places.remove(place)
            host.stream_count -= 1
            if host.alive and not host.stream_count:
                self._retirements[host] = loop.call_later(_KEEP_IDLE_S, host.life.cancel)
            if not self._places:
                self._vacant.set()

    async def drain(self) -> None:
        """Give each stream a moment to end its open actions and to say why it closes."""
        self._stopping = True
        for place in self._places:
            place.evicted.set_result(None)
        if self._places:
            vacancy = asyncio.create_task(self._vacant.wait())
            await asyncio.wait([vacancy], timeout=_FAREWELL_S)
            vacancy.cancel()

    def _least_busy(self) -> Host:
        alive = [host for host in self._hosts if host.alive]
        if len(alive) >= self._max_hosts or not all(host.stream_count for host in alive):
            return min(alive, key=lambda host: host.stream_count)
        host = Host()
        self._hosts.append(host)
        host.life.add_done_callback(lambda _: self._forget(host))
        return host

    def _forget(self, host: Host) -> None:
        self._hosts.remove(host)
        if retirement := self._retirements.pop(host, None):
            retirement.cancel()
