"""Running the cameras, in the one replica that holds their lock."""

import asyncio
import logging
import math
import time
import traceback
from collections.abc import Callable, Coroutine, Hashable
from datetime import UTC, datetime
from functools import cache, partial
from typing import Any

from pipeline.errors import ActrecError
from pipeline.store import ModelStore
from service.cameras.config import CAMERA_DOWN
from service.cameras.file import Setup, read_setup, resolve_model
from service.cameras.messages import Plan, Raised, Report
from service.cameras.mqtt import MqttPublisher
from service.cameras.outages import Outage
from service.cameras.records import AlertEvent, CameraStatus
from service.cameras.store import EventStore
from service.cameras.supervisor import Supervisor
from service.cameras.webhooks import run_webhook
from service.cameras.writer import AlertWriter
from service.monitoring.metrics import CameraMetrics
from service.settings import Settings
from service.workers.tasks import StoredModel

logger = logging.getLogger(__name__)

_TICK_S = 0.5

_Sender = Callable[[], Coroutine[Any, Any, None]]


class Leader:
    def __init__(
        self, settings: Settings, setup: Setup, events: EventStore, metrics: CameraMetrics, secret: str
    ) -> None:
        self.setup = setup
        self._settings, self._events, self._metrics, self._secret = settings, events, metrics, secret
        self._models = ModelStore(settings.store)
        self._writer = AlertWriter(events, setup.config, metrics)
        self.supervisor = Supervisor(settings, self._receive)
        self._plans: dict[str, Plan] = {}
        self._reported: dict[str, CameraStatus] = {}
        self._model_problems: dict[str, str] = {}
        self._outages: dict[str, Outage] = {}
        self._alerted_s: dict[tuple[str, str], float] = {}
        self._senders: dict[Hashable, asyncio.Task[None]] = {}
        self._file_error: str | None = None
        self._content: bytes | None = None
        self._accepted: bytes | None = b""

    def statuses(self) -> list[CameraStatus]:
        statuses = []
        for name, plan in self._plans.items():
            status = self._reported.get(name) or plan.status("starting")
            detail = status.detail or self._model_problems.get(name)
            planned = plan.status(status.state).model_dump(include={"keep", "zones", "alerts"})
            statuses.append(status.model_copy(update={**planned, "detail": detail, "file_error": self._file_error}))
        return statuses

    async def prepare(self) -> None:
        await self._writer.load()
        self._alerted_s = await asyncio.to_thread(self._events.last_times)
        await asyncio.to_thread(self._read_file)
        self._plans = await asyncio.to_thread(self._plan)

    async def run(self) -> None:
        writing = asyncio.create_task(self._writer.run())
        try:
            async with asyncio.TaskGroup() as group:
                self.supervisor.assign(self._plans)
                group.create_task(self.supervisor.run())
                while not writing.done():
                    self._writer.config = self.setup.config
                    await self._update_senders(group)
                    self._check_cameras()
                    await asyncio.sleep(_TICK_S)
                    await asyncio.to_thread(self._read_file)
                    self._plans = await asyncio.to_thread(self._plan)
                    self.supervisor.assign(self._plans)
                writing.result()
        finally:
            self._metrics.show_cameras({})
            self._writer.put(None)  # The workers have handed in their last clips by now.
            await asyncio.wait([writing])

    def _read_file(self) -> None:
        """A change counts once it has been seen twice, because an editor may be half way through saving."""
        assert self._settings.cameras is not None
        try:
            content = self._settings.cameras.read_bytes()
        except OSError:
            content = None
        is_steady, self._content = content == self._content or self._accepted == b"", content
        if not is_steady or (content == self._accepted and not self._file_error):
            return
        try:
            setup = read_setup(self._settings.cameras, self._models)
        except ActrecError as error:
            if str(error) != self._file_error:
                logger.error("The cameras go on as they were. %s", error)
            self._file_error, self._accepted = str(error), None
            return
        if setup != self.setup:
            logger.info("The cameras file has changed.")
        self.setup, self._file_error, self._accepted = setup, None, content

    def _plan(self) -> dict[str, Plan]:
        """Models are resolved anew each time, so that a camera follows an alias."""
        plans, problems, resolve = {}, {}, cache(partial(resolve_model, self._models))
        for name, camera in self.setup.config.cameras.items():
            model, rules = self._plans[name].model if name in self._plans else None, self.setup.rules[name]
            try:
                model = StoredModel(self._settings.store, resolve(camera.model))
                is_known = name in self._plans and (self._plans[name].model, self._plans[name].rules) == (model, rules)
                if not is_known or name in self._model_problems:
                    labels = {rule.label for rule in rules.values() if rule.label}
                    if lacking := sorted(labels - set(self._models.manifest(model.version).labels)):
                        problems[name] = (
                            f"{model.version} lacks {', '.join(lacking)}. Roll it back, or change the rule."
                        )
            except ActrecError as error:
                problems[name] = str(error)
            alerted_s = {alert: self._alerted_s.get((name, alert), -math.inf) for alert in rules}
            plans[name] = Plan(name, self.setup.addresses[name], camera, rules, model, self._settings.limits, alerted_s)
        self._model_problems = problems
        return plans

    async def _update_senders(self, group: asyncio.TaskGroup) -> None:
        config, outbox = self.setup.config, self._writer.outbox
        secret = config.webhook_secret or self._secret
        wanted: dict[Hashable, _Sender] = {
            (alert, rule.webhook, secret): partial(run_webhook, outbox, alert, rule.webhook, secret)
            for alert, rule in config.alerts.items()
            if rule.webhook
        }
        if config.mqtt:
            wanted[config.mqtt] = MqttPublisher(config.mqtt, outbox, self._events, self.statuses).run
        for key in self._senders.keys() - wanted.keys():
            self._senders[key].cancel()
            await asyncio.wait([self._senders.pop(key)])
        for key in wanted.keys() - self._senders.keys():
            self._senders[key] = group.create_task(_keep_running(wanted[key]))

    def _check_cameras(self) -> None:
        statuses, now_s = self.statuses(), time.monotonic()
        self._metrics.show_cameras({each.name: (each.state, each.fps, each.lag_s) for each in statuses})
        for name in self._outages.keys() - self._plans.keys():
            del self._outages[name]
            self._reported.pop(name, None)
        for status in statuses:
            plan = self._plans[status.name]
            alerted_s = plan.alerted_s.get(CAMERA_DOWN, -math.inf) - time.time() + now_s
            outage = self._outages.setdefault(status.name, Outage(now_s, alerted_s))
            if (rule := plan.rules.get(CAMERA_DOWN)) and outage.is_due(status, rule, now_s):
                event = AlertEvent(
                    id="",
                    alert=CAMERA_DOWN,
                    camera=status.name,
                    time=datetime.fromtimestamp(round(time.time(), 3), UTC),
                    duration_s=round(now_s - outage.started_s, 1),
                    detail=status.detail or "It has not started.",
                )
                self._writer.put(Raised(event, None))

    def _receive(self, report: Report) -> None:
        for raised in report.raised:
            self._alerted_s[raised.event.camera, raised.event.alert] = raised.event.time.timestamp()
            self._writer.put(raised)
        for recorded in report.recorded:
            self._writer.put(recorded)
        for status in report.statuses:
            earlier, self._reported[status.name] = self._reported.get(status.name), status
            if earlier is None or (earlier.state, earlier.detail) != (status.state, status.detail):
                fields = status.model_dump(include={"state", "detail"}, exclude_none=True)
                logger.info("camera", extra={"fields": {"camera": status.name, **fields}})


async def _keep_running(sender: _Sender) -> None:
    """A bug in one sender must stop neither the cameras nor the other senders. Its message may quote an address."""
    while True:
        try:
            await sender()
        except Exception as error:
            logger.error(
                "Unexpected %s while sending alerts:\n%s",
                type(error).__name__,
                "".join(traceback.format_tb(error.__traceback__)),
            )
        await asyncio.sleep(5)
