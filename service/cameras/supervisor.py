"""Spreading the cameras over worker processes, and replacing one that dies or hangs."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from functools import partial

from pipeline.processes.worker import Worker
from service.cameras import tasks
from service.cameras.messages import Plan, Report
from service.settings import Settings

logger = logging.getLogger(__name__)

_START_LIMIT_S, _HUNG_S, _FINISH_LIMIT_S = 180.0, 60.0, 5.0
_RESTART_S = 1.0


class Supervisor:
    """A camera stays in its process for as long as it is in the file."""

    def __init__(self, settings: Settings, receive: Callable[[Report], None]) -> None:
        self._slots = [_Slot(settings, receive) for _ in range(settings.worker_count)]

    def assign(self, plans: Mapping[str, Plan]) -> None:
        for slot in self._slots:
            slot.plans = {name: plans[name] for name in slot.plans if name in plans}
        for name, plan in plans.items():
            if not any(name in slot.plans for slot in self._slots):
                min(self._slots, key=lambda slot: len(slot.plans)).plans[name] = plan

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            for slot in self._slots:
                group.create_task(slot.run())

    async def snapshot(self, name: str, *, marked: bool) -> bytes | None:
        for slot in self._slots:
            if name in slot.plans and slot.worker:
                with suppress(BrokenExecutor):
                    return await slot.worker.run(partial(tasks.snapshot, name, marked), limit_s=_HUNG_S)
        return None


class _Slot:
    """The cameras that share a process. There is no process while there are none."""

    def __init__(self, settings: Settings, receive: Callable[[Report], None]) -> None:
        self.plans: dict[str, Plan] = {}
        self.worker: Worker | None = None
        self._settings, self._receive = settings, receive

    async def run(self) -> None:
        while True:
            if not self.plans:
                await asyncio.sleep(0.2)
                continue
            try:
                async with Worker(self._settings.temp_dir) as worker:
                    await worker.run(partial(tasks.start, self._settings.log_format), limit_s=_START_LIMIT_S)
                    await self._watch(worker)
            except Exception as error:
                logger.error("The process of %s failed.", ", ".join(self.plans), exc_info=error)
                detail = "Its process failed, and is being replaced. The server's log says why."
                self._receive(Report([plan.status("failed", detail) for plan in self.plans.values()], [], []))
                await asyncio.sleep(_RESTART_S)

    async def _watch(self, worker: Worker) -> None:
        async def step() -> None:
            self._receive(await worker.run(tasks.watch, limit_s=_HUNG_S))

        assigned: dict[str, Plan] = {}
        self.worker = worker
        try:
            while self.plans:
                if assigned != self.plans:
                    assigned = dict(self.plans)
                    await worker.run(partial(tasks.assign, list(assigned.values())), limit_s=_HUNG_S)
                await asyncio.shield(step())  # A report that comes while the server stops may hold an alert.
        finally:
            self.worker = None
            with suppress(BrokenExecutor, TimeoutError):
                self._receive(await asyncio.wait_for(worker.run(tasks.finish), _FINISH_LIMIT_S))
