"""The jobs of this server: a few at a time, each in a process of its own."""

import asyncio
import logging
import tempfile
from concurrent.futures import BrokenExecutor
from contextlib import AsyncExitStack, suppress
from datetime import UTC, datetime
from functools import partial
from typing import IO, Any, Self

from starlette.concurrency import run_in_threadpool

from actrec.errors import BUG_CODE, BUG_DETAIL, OverloadedError, RequestTimeoutError, WorkerCrashedError
from pipeline.errors import ActrecError, StorageError
from pipeline.processes.child import Value
from pipeline.processes.worker import Worker
from pipeline.processes.workers import Budget
from service.jobs.folder import JobFolder
from service.jobs.records import Failure, Job, JobSummary
from service.jobs.store import JobStore
from service.jobs.work import Work, compute_in_background
from service.monitoring.metrics import Metrics
from service.settings import Settings
from service.uploads.scratch import Scratch

logger = logging.getLogger(__name__)

_CANCEL_POLL_S = 0.1
_EXPIRY_INTERVAL_S = 600


class _CancelledByUserError(Exception):
    pass


class JobRunner:
    def __init__(self, settings: Settings, scratch: Scratch, metrics: Metrics) -> None:
        self.store = JobStore(settings.store, retention_s=settings.job_retention_s)
        self.active = 0
        self._settings = settings
        self._scratch = scratch
        self._metrics = metrics
        self._slots = asyncio.Semaphore(settings.max_running_jobs)
        self._tasks: set[asyncio.Task[None]] = set()
        self._budget_file: IO[bytes] | None = None  # Made by the first job: the disk may be read-only.

    async def __aenter__(self) -> Self:
        self._tasks.add(asyncio.create_task(self._keep_expiring()))
        return self

    async def __aexit__(self, *_: object) -> None:
        """A job may need hours, so none is waited for. Once stopped, it reads as interrupted."""
        for task in self._tasks:
            task.cancel()
        await asyncio.wait(self._tasks)
        if self._budget_file:
            self._budget_file.close()

    def check_room(self) -> None:
        if self.active >= self._settings.max_running_jobs + self._settings.max_queued_jobs:
            raise OverloadedError("This server has as many jobs as it may. Try again when one has ended.")

    async def start(self, work: Work[Any], resources: AsyncExitStack | None = None) -> Job:
        """Once the job is accepted it takes over `resources`, and closes them once it has concluded."""
        self.check_room()
        self.active += 1
        async with AsyncExitStack() as claim:
            claim.callback(self._leave)
            job, folder, owner = await run_in_threadpool(self.store.open, work.kind, work.model)
            claim.enter_context(owner)
            inputs = resources.pop_all() if resources else AsyncExitStack()
            task = asyncio.create_task(self._run_to_end(job, folder, work, claim.pop_all(), inputs))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return Job(**dict(job))

    def _leave(self) -> None:
        self.active -= 1

    async def _run_to_end(
        self, job: JobSummary, folder: JobFolder, work: Work[Any], claim: AsyncExitStack, inputs: AsyncExitStack
    ) -> None:
        async with claim:
            ending = await self._attempt(job, folder, work, inputs)
            job = job.model_copy(update={**ending, "finished_at": datetime.now(UTC)})
            self._metrics.count_job(job.kind, job.status)
            fields = job.model_dump(include={"kind", "model", "status", "error"})
            logger.info("job ended", extra={"fields": {"job": job.id, **fields}})
            try:
                await run_in_threadpool(folder.write, job)
            except StorageError as error:
                logger.error("The job %s will read as interrupted. %s", job.id, error)

    async def _attempt(
        self, job: JobSummary, folder: JobFolder, work: Work[Any], inputs: AsyncExitStack
    ) -> dict[str, Any]:
        """The fields of the job that say how it ended."""
        try:
            async with inputs:
                value = await _unless_cancelled(folder, asyncio.create_task(self._compute(job, folder, work)))
                await run_in_threadpool(lambda: folder.write_result(work.conclude(value)))
        except _CancelledByUserError:
            return {"status": "cancelled"}
        except ActrecError as error:
            return {"status": "failed", "error": Failure(code=error.code, detail=str(error))}
        except Exception:
            logger.exception("The job %s met a bug", job.id)
            return {"status": "failed", "error": Failure(code=BUG_CODE, detail=BUG_DETAIL)}
        progress = folder.read_progress()
        return {"status": "succeeded", "progress": progress and progress.model_copy(update={"fraction": 1.0})}

    async def _compute(self, job: JobSummary, folder: JobFolder, work: Work[Value]) -> Value:
        limit_s = self._settings.job_timeout_s
        async with self._slots, self._scratch.folder() as scratch:
            await run_in_threadpool(folder.write, job.model_copy(update={"status": "running"}))
            self._budget_file = self._budget_file or tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115
            budget = Budget(self._budget_file.fileno(), self._settings.worker_count)
            try:
                async with asyncio.timeout(limit_s), Worker(scratch, pass_fds=[budget.descriptor]) as worker:
                    return await worker.run(partial(compute_in_background, work.compute, folder, budget))
            except TimeoutError:
                raise RequestTimeoutError(f"The job ran past this server's limit of {limit_s:g} s.") from None
            except BrokenExecutor:
                raise WorkerCrashedError("The job's process died, perhaps for lack of memory. Try again.") from None

    async def _keep_expiring(self) -> None:
        while True:
            with suppress(StorageError):  # A read-only store gains no jobs either.
                await run_in_threadpool(self.store.expire)
            await asyncio.sleep(min(self._settings.job_retention_s, _EXPIRY_INTERVAL_S))


async def _unless_cancelled(folder: JobFolder, computing: asyncio.Task[Value]) -> Value:
    """Polls, because the request to cancel may reach another replica, which can only leave it in the store."""
    try:
        while not computing.done():
            await asyncio.wait([computing], timeout=_CANCEL_POLL_S)
            if folder.is_asked_to_cancel():
                raise _CancelledByUserError
        return computing.result()
    finally:
        computing.cancel()
        await asyncio.gather(computing, return_exceptions=True)
