"""An alert's way from a camera to the store, and from there to the outbox."""

import asyncio
import logging
import secrets
import time
from collections import OrderedDict, deque
from contextlib import suppress

from pipeline.errors import StorageError
from service.cameras import mqtt, webhooks
from service.cameras.config import Config
from service.cameras.messages import Raised, Recorded
from service.cameras.outbox import Outbox
from service.cameras.records import AlertEvent
from service.cameras.store import Delivery, EventStore
from service.monitoring.metrics import CameraMetrics

logger = logging.getLogger(__name__)

_SWEEP_INTERVAL_S = 10.0
_ENCODING_S = 60.0
_MAX_IN_MEMORY = 1000
_MAX_OWED, _BYTES_PER_OWED = 10_000, 10_000
"""For one receiver. A small `max_size` allows fewer."""


class AlertWriter:
    """The only writer of new events and files, and it takes one at a time, so ids are in order and sizes add up."""

    def __init__(self, store: EventStore, config: Config, metrics: CameraMetrics) -> None:
        self.config, self.outbox = config, Outbox(store, metrics)
        self._store, self._metrics = store, metrics
        self._waiting: asyncio.Queue[Raised | Recorded | None] = asyncio.Queue()
        self._unwritten: deque[tuple[AlertEvent, list[Delivery], float]] = deque(maxlen=_MAX_IN_MEMORY)
        self._recording: OrderedDict[str, str] = OrderedDict()
        self._last_us = 0

    async def load(self) -> None:
        """Take over what the last server still owed."""
        self._last_us = int((await asyncio.to_thread(self._store.newest_id))[:14], 16)
        for delivery in await asyncio.to_thread(self._store.deliveries):
            self.outbox.add(delivery)

    def put(self, item: Raised | Recorded | None) -> None:
        """None ends `run`, once all before it has been written."""
        self._waiting.put_nowait(item)

    async def run(self) -> None:
        due_s = 0.0
        while True:
            if time.monotonic() >= due_s:
                await self._sweep()
                due_s = time.monotonic() + _SWEEP_INTERVAL_S
            with suppress(TimeoutError):
                async with asyncio.timeout(due_s - time.monotonic()):
                    item = await self._waiting.get()
                if item is None:
                    return
                await (self._add(item) if isinstance(item, Raised) else self._add_clip(item))

    async def _add(self, raised: Raised) -> None:
        self._last_us = max(time.time_ns() // 1000, self._last_us + 1)
        event_id = f"{self._last_us:014x}{secrets.token_hex(3)}"
        fields, recorded_by_s = {"id": event_id}, 0.0
        if raised.snapshot:
            try:
                await asyncio.to_thread(self._store.put_file, event_id, ".jpg", raised.snapshot, self.config.retention)
                fields["snapshot"] = f"/events/{event_id}/snapshot"
            except StorageError as error:
                logger.error("The snapshot of the alert %s was not kept. %s", event_id, error)
        if raised.recording_s is not None:
            fields["clip"], recorded_by_s = f"/events/{event_id}/clip", time.time() + raised.recording_s + _ENCODING_S
            self._recording[raised.event.id] = event_id
            if len(self._recording) > _MAX_IN_MEMORY:
                self._recording.popitem(last=False)
        event = raised.event.model_copy(update=fields)
        rule = self.config.rule(event.alert)
        receivers = [webhooks.receiver_of(event.alert)] * bool(rule.webhook) + [mqtt.RECEIVER] * bool(self.config.mqtt)
        body, expires_s = event.model_dump_json(), time.time() + rule.retry_for_s
        deliveries = [Delivery(receiver, event_id, body, expires_s) for receiver in receivers]
        self._unwritten.append((event, deliveries, recorded_by_s))
        try:
            await self._write(newest=deliveries)
        except StorageError as error:
            logger.error("The alert %s is sent, but is only in memory until it can be written. %s", event_id, error)
        for delivery in deliveries:
            self.outbox.add(delivery)
        self._metrics.alerts.labels(event.camera, event.alert).inc()
        logger.info("alert", extra={"fields": {"id": event_id, "alert": event.alert, "camera": event.camera}})

    async def _write(self, newest: list[Delivery]) -> None:
        while self._unwritten:
            event, deliveries, recorded_by_s = self._unwritten[0]
            owed = [each for each in deliveries if each in newest or self.outbox.owes(each)]
            await asyncio.to_thread(self._store.add, event, owed, recorded_by_s)
            self._unwritten.popleft()

    async def _add_clip(self, recorded: Recorded) -> None:
        if (event_id := self._recording.pop(recorded.provisional_id, None)) is None:
            return
        try:
            if recorded.clip:
                await asyncio.to_thread(
                    self._store.put_clip, event_id, recorded.clip, recorded.annotation, self.config.retention
                )
                return
        except StorageError as error:
            logger.error("The clip of the alert %s was not kept. %s", event_id, error)
        with suppress(StorageError):
            await asyncio.to_thread(self._store.change, event_id, clip=None)

    async def _sweep(self) -> None:
        retention = self.config.retention
        await self.outbox.trim(min(retention.max_size // _BYTES_PER_OWED, _MAX_OWED))
        with suppress(StorageError):
            await self._write(newest=[])
        try:
            await asyncio.to_thread(self._store.sweep, retention)
        except (StorageError, OSError) as error:
            logger.warning("Old alerts were not removed. %s", error)
