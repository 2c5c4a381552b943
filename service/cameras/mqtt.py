"""Publishing the cameras' state and alerts to an MQTT broker."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from urllib.parse import unquote, urlsplit

import aiomqtt

from service.cameras.config import MqttConfig
from service.cameras.home_assistant import discovery_filter, discovery_messages
from service.cameras.outbox import Outbox
from service.cameras.records import AlertEvent, CameraStatus
from service.cameras.store import Delivery, EventStore

logger = logging.getLogger(__name__)

RECEIVER = "mqtt"
_RETRY_S, _KEEPALIVE_S, _STATE_INTERVAL_S = 1.0, 15, 0.25
_ABSENT_S = 5.0
"""Presence outlasts a loss of the track this long."""
_REJOIN_S = 12.0
"""After the broker's outage, alerts wait this long for its subscribers. Home Assistant tries every 10 s."""


class MqttPublisher:
    def __init__(
        self, config: MqttConfig, outbox: Outbox, store: EventStore, statuses: Callable[[], list[CameraStatus]]
    ) -> None:
        self._config, self._outbox, self._store, self._statuses = config, outbox, store, statuses
        self._status_topic = f"{config.prefix}/status"
        self._occupied_s: dict[str, float] = {}
        self._was_down = False
        self._pictured: str | None = None

    async def run(self) -> None:
        url, tls = urlsplit(self._config.url), self._config.tls_context()
        while True:
            client = aiomqtt.Client(
                url.hostname or "",
                url.port or (8883 if tls else 1883),
                username=url.username and unquote(url.username),
                password=url.password and unquote(url.password),
                # A server that takes over has the same one, so the old will cannot come after the new `online`.
                identifier=f"actrec-{self._config.prefix}",
                will=aiomqtt.Will(self._status_topic, "offline", qos=1, retain=True),
                keepalive=_KEEPALIVE_S,
                tls_context=tls,
            )
            # A task of its own, because an error that comes with a cancellation would take its place.
            session = asyncio.create_task(self._connect(client, url.hostname))
            try:
                await asyncio.shield(session)
            except asyncio.CancelledError:
                session.cancel()
                await asyncio.gather(session, return_exceptions=True)
                raise
            await asyncio.sleep(_RETRY_S)

    async def _connect(self, client: aiomqtt.Client, host: str | None) -> None:
        try:
            async with client:
                logger.info("Connected to the MQTT broker at %s.", host)
                hold_s, self._was_down = _REJOIN_S if self._was_down else 0, False
                await self._serve(client, hold_s)
        except* (aiomqtt.MqttError, OSError) as errors:
            if not self._was_down:
                logger.warning("No connection to the MQTT broker at %s: %s", host, errors.exceptions[0])
            self._was_down = True

    async def _serve(self, client: aiomqtt.Client, hold_s: float) -> None:
        rejoined = asyncio.Event()

        async def send_alerts() -> None:
            with suppress(TimeoutError):
                async with asyncio.timeout(hold_s):
                    await rejoined.wait()
                await asyncio.sleep(1)  # It subscribes to the entities' topics after it has announced itself.
            await self._outbox.deliver(RECEIVER, partial(self._send, client))

        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(self._listen(client, rejoined))
                group.create_task(self._publish_state(client))
                group.create_task(send_alerts())
        finally:
            with suppress(aiomqtt.MqttError):  # A clean disconnection discards the will.
                await client.publish(self._status_topic, "offline", qos=1, retain=True, timeout=1)

    async def _listen(self, client: aiomqtt.Client, rejoined: asyncio.Event) -> None:
        """The broker repeats the discovery messages that it has kept. Those that no longer apply are withdrawn."""
        birth = f"{self._config.discovery_prefix}/status"
        await client.subscribe([(discovery_filter(self._config), 0), (birth, 0)])
        async for message in client.messages:
            if (topic := message.topic.value) == birth:
                if message.payload == b"online" and not message.retain:
                    rejoined.set()
            elif message.payload and topic not in discovery_messages(self._config, self._statuses()):
                await client.publish(topic, b"", qos=1, retain=True)

    async def _publish_state(self, client: aiomqtt.Client) -> None:
        published: dict[str, str] = {}
        discovery: dict[str, str] = {}
        described = None
        while True:
            cameras = self._statuses()
            if described != (described := [(each.name, each.keep, each.alerts) for each in cameras]):
                discovery = discovery_messages(self._config, cameras)
            wanted = discovery | self._states(cameras) | {self._status_topic: "online"}
            for topic, payload in (dict.fromkeys(published, "") | wanted).items():
                if published.get(topic) != payload:
                    await client.publish(topic, payload, qos=1, retain=True)
            published = wanted
            await asyncio.sleep(_STATE_INTERVAL_S)

    def _states(self, cameras: list[CameraStatus]) -> dict[str, str]:
        states, now_s = {}, time.monotonic()
        for camera in cameras:
            if camera.actors:
                self._occupied_s[camera.name] = now_s + _ABSENT_S
            acting = [each for each in camera.actors if each.label]
            foremost = max(acting, key=lambda each: each.box.width * each.box.height, default=None)
            base = f"{self._config.prefix}/{camera.name}"
            states[f"{base}/presence"] = "ON" if now_s < self._occupied_s.get(camera.name, 0) else "OFF"
            states[f"{base}/action"] = (foremost and foremost.label) or "none"
            states[f"{base}/availability"] = "online" if camera.state == "connected" else "offline"
        return states

    async def _send(self, client: aiomqtt.Client, delivery: Delivery) -> None:
        """Neither is retained: a later subscriber would act on the alert again, and the picture would outlive it."""
        event = AlertEvent.model_validate_json(delivery.body)
        topic = f"{self._config.prefix}/{event.camera}/alerts/{event.alert}"
        with suppress(OSError):
            snapshot = await asyncio.to_thread(self._store.path(event.id, ".jpg").read_bytes)
            # First, so that it is there when the alert is acted on. Only once, since a broker may hang up on its size.
            if self._pictured != event.id:
                self._pictured = event.id
                await client.publish(f"{topic}/snapshot", snapshot)
        await client.publish(topic, delivery.body, qos=1)
