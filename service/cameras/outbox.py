"""Alerts that a receiver has not taken yet. The store has a copy of each, for the next server."""

import asyncio
import logging
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress

from pipeline.errors import StorageError
from service.cameras.store import Delivery, EventStore
from service.monitoring.metrics import CameraMetrics

logger = logging.getLogger(__name__)

_FIRST_RETRY_S, _LAST_RETRY_S = 0.5, 10.0


class NotDeliveredError(Exception):
    """The message never holds the receiver's address."""


class RefusedError(NotDeliveredError):
    """The receiver answered, so it may yet take other alerts."""


class Outbox:
    """Each receiver has a queue of its own, so that none waits for another."""

    def __init__(self, store: EventStore, metrics: CameraMetrics) -> None:
        self._store, self._metrics = store, metrics
        self._queues: defaultdict[str, dict[str, Delivery]] = defaultdict(dict)
        self._added: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)

    def add(self, delivery: Delivery) -> None:
        self._queues[delivery.receiver][delivery.id] = delivery
        self._added[delivery.receiver].set()
        self._metrics.pending.labels(delivery.receiver).set(len(self._queues[delivery.receiver]))

    async def trim(self, most: int) -> None:
        """Give up on what has expired, and on the oldest beyond `most` for one receiver."""
        for queue in list(self._queues.values()):
            excess = len(queue) - most
            for place, delivery in enumerate(list(queue.values())):
                if place < excess or delivery.expires_s < time.time():
                    await self._remove(delivery, "dropped")

    async def deliver(self, receiver: str, send: Callable[[Delivery], Awaitable[None]]) -> None:
        """For ever, oldest first. One that the receiver refuses goes behind the others."""
        queue, added, retry_s = self._queues[receiver], self._added[receiver], _FIRST_RETRY_S
        refusals: Counter[str] = Counter()
        while True:
            added.clear()
            if not queue:
                await added.wait()
                continue
            refusals = Counter({key: count for key, count in refusals.items() if key in queue})
            delivery = queue[min(queue, key=refusals.__getitem__)]
            if delivery.expires_s < time.time():
                await self._remove(delivery, "dropped")
                continue
            try:
                await send(delivery)
            except NotDeliveredError as error:
                refusals[delivery.id] += isinstance(error, RefusedError)
                self._metrics.deliveries.labels(receiver, "failed").inc()
                if retry_s == _FIRST_RETRY_S:
                    logger.warning("An alert did not reach %s, and will be retried. %s", receiver, error)
                with suppress(TimeoutError):
                    async with asyncio.timeout(retry_s):
                        await added.wait()
                retry_s = min(2 * retry_s, _LAST_RETRY_S)
            else:
                retry_s = _FIRST_RETRY_S
                await self._remove(delivery, "delivered")

    async def _remove(self, delivery: Delivery, outcome: str) -> None:
        queue = self._queues[delivery.receiver]
        if queue.pop(delivery.id, None):
            self._metrics.deliveries.labels(delivery.receiver, outcome).inc()
            self._metrics.pending.labels(delivery.receiver).set(len(queue))
            if outcome == "dropped":
                logger.error("The alert %s never reached %s, and has been given up.", delivery.id, delivery.receiver)
            with suppress(StorageError):  # The next server would then send it again, under the same id.
                await asyncio.to_thread(self._store.forget, delivery)

    def owes(self, delivery: Delivery) -> bool:
        return delivery.id in self._queues[delivery.receiver]
