"""The cameras as any replica sees them. The one that holds their lock runs them, and the others stand by.

A replica that stands by asks the leader through files, because the store is all that replicas share.
"""

import asyncio
import logging
import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from filelock import FileLock
from pydantic import TypeAdapter

from actrec.errors import CameraNotFoundError, NoPictureError, UnavailableError
from pipeline.store.durable import PRIVATE_FILE, PRIVATE_FOLDER, make_folder, storage_errors
from pipeline.store.model_folder import list_names
from service.cameras.config import CAMERA_DOWN
from service.cameras.file import Setup
from service.cameras.leader import Leader
from service.cameras.records import CameraStatus
from service.cameras.store import EventStore
from service.cameras.webhooks import SECRET_FILE, stored_secret
from service.monitoring.metrics import CameraMetrics
from service.settings import Settings

logger = logging.getLogger(__name__)

_STATUSES = TypeAdapter(list[CameraStatus])
_ELECTION_INTERVAL_S, _POLL_S, _ANSWER_LIMIT_S = 0.5, 0.1, 10.0


class Cameras:
    def __init__(self, settings: Settings, setup: Setup | None, metrics: CameraMetrics) -> None:
        self.events = EventStore(settings.store.absolute() / ".cameras")
        self._settings, self._setup, self._metrics = settings, setup, metrics
        self._questions = self.events.folder / "questions"
        self._leader: Leader | None = None
        self._task: asyncio.Task[None] | None = None

    async def __aenter__(self) -> Self:
        if self._setup:
            secret = await asyncio.to_thread(self._create_files, self._setup)
            self._task = asyncio.create_task(self._stand_by(self._setup, secret))
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def statuses(self) -> list[CameraStatus]:
        if self._leader:
            return self._leader.statuses()
        return _STATUSES.validate_json(await self._ask("statuses", "")) if self._setup else []

    async def snapshot(self, name: str, *, marked: bool) -> bytes:
        statuses = {status.name: status for status in await self.statuses()}
        if name not in statuses:
            raise CameraNotFoundError(f"No camera named {name[:80]!r}. Available: {', '.join(statuses) or 'none'}.")
        # An old picture would make a camera that is down look fine.
        if statuses[name].state == "connected" and (picture := await self._ask("marked" if marked else "plain", name)):
            return picture
        raise NoPictureError(f"{name} has no picture now. {statuses[name].detail or 'Try again shortly.'}")

    def _create_files(self, setup: Setup) -> str:
        self.events.create()
        with storage_errors("keep the cameras' state"):
            make_folder(self._questions, PRIVATE_FOLDER)
        config = setup.config
        if any(rule.webhook for rule in config.alerts.values()):
            if not config.webhook_secret:
                logger.info("The secret that signs webhooks is in %s", self.events.folder / SECRET_FILE)
            if not config.mqtt and not config.rule(CAMERA_DOWN).webhook:
                logger.warning("Nobody is told when a camera is down. Give the alert %s a webhook.", CAMERA_DOWN)
        return stored_secret(self.events.folder)

    async def _stand_by(self, setup: Setup, secret: str) -> None:
        lock = FileLock(self.events.folder / "leader.lock", blocking=False, mode=PRIVATE_FILE)
        while True:
            leader = Leader(self._settings, setup, self.events, self._metrics, secret)
            try:
                with suppress(TimeoutError), lock:
                    await leader.prepare()
                    logger.info("This server runs the cameras.")
                    self._leader = leader
                    async with asyncio.TaskGroup() as group:
                        group.create_task(self._answer_questions())
                        await leader.run()
            except Exception:
                logger.exception("The cameras stopped, and will be started again.")
                await asyncio.sleep(5)
            finally:
                self._leader, setup = None, leader.setup
            await asyncio.sleep(_ELECTION_INTERVAL_S)

    async def _answer(self, subject: str, name: str) -> bytes:
        assert self._leader is not None
        if subject == "statuses":
            return _STATUSES.dump_json(self._leader.statuses())
        return await self._leader.supervisor.snapshot(name, marked=subject == "marked") or b""

    async def _ask(self, subject: str, name: str) -> bytes:
        if self._leader:
            return await self._answer(subject, name)
        question = self._questions / f"{secrets.token_hex(8)}.{subject}.{name}.question"
        answer, deadline_s = question.with_suffix(".answer"), time.monotonic() + _ANSWER_LIMIT_S
        try:
            with storage_errors("ask the replica that runs the cameras"):
                question.touch(PRIVATE_FILE)
            while time.monotonic() < deadline_s:
                await asyncio.sleep(_POLL_S / 2)
                if self._leader:
                    return await self._answer(subject, name)
                with suppress(FileNotFoundError):
                    return answer.read_bytes()
        finally:
            question.unlink(missing_ok=True)
            answer.unlink(missing_ok=True)
        raise UnavailableError("The replica that runs the cameras does not answer. Try again shortly.")

    async def _answer_questions(self) -> None:
        first_seen_s: dict[str, float] = {}
        while True:
            await asyncio.sleep(_POLL_S)
            first_seen_s = {name: first_seen_s.get(name, time.monotonic()) for name in list_names(self._questions)}
            paths = [self._questions / name for name in first_seen_s]
            await asyncio.gather(*(self._reply(path, first_seen_s[path.name]) for path in paths))

    async def _reply(self, path: Path, first_seen_s: float) -> None:
        with suppress(OSError, ValueError):
            if time.monotonic() > first_seen_s + _ANSWER_LIMIT_S:  # Whoever asked has died.
                path.unlink()
            elif path.suffix == ".question":
                _, subject, name, _ = path.name.split(".")
                with path.open("r+b") as file:
                    file.write(await self._answer(subject, name))
                path.replace(path.with_suffix(".answer"))
