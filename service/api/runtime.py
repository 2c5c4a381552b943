"""What a running server holds, and the way from a request to a worker and back."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from time import perf_counter
from typing import Any

from starlette.requests import ClientDisconnect, Request

from actrec.errors import RequestTimeoutError
from actrec.video import EncodedClip
from pipeline.errors import ModelNotFoundError, StorageError
from pipeline.processes.child import Task, Value
from pipeline.results import Recognition, Timeline
from pipeline.store import ExampleStore, ModelStore
from pipeline.store.references import AliasId
from service.api.api_key import ApiKey
from service.cameras.file import Setup
from service.cameras.replica import Cameras
from service.jobs.runner import JobRunner
from service.live.streams import Streams
from service.monitoring.metrics import Metrics
from service.settings import Settings
from service.uploads.body import receive_video
from service.uploads.scratch import Scratch, Spool
from service.workers import tasks
from service.workers.pool import WorkerPool

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Runtime:
    settings: Settings
    key: ApiKey
    metrics: Metrics
    store: ModelStore
    examples: ExampleStore
    scratch: Scratch
    pool: WorkerPool
    jobs: JobRunner
    streams: Streams
    cameras: Cameras
    alias_lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    alias_moved_s: dict[AliasId, float] = field(default_factory=dict)
    """When the request that last moved each alias arrived."""

    def resolve(self, ref: str | None) -> tasks.StoredModel:
        """Resolved anew for each request, so that moving an alias takes effect at once, in every replica."""
        return tasks.StoredModel(self.settings.store, self.store.resolve(ref or self.settings.default_model))

    async def analyse(self, request: Request, method: str, ref: str | None, **options: object) -> Any:
        """Receive the request's video, and call this method of `actrec.Model` on it in a worker."""
        model, started_s = self.resolve(ref), perf_counter()
        async with self.receiving() as spool:
            video = await receive_video(request, spool, self.settings)
            received_s = perf_counter()
            if isinstance(video, EncodedClip) and self.pool.idle > 1:
                video = replace(video, threads=self.pool.idle)  # Idle workers mean idle cores.
            while True:
                task = partial(tasks.analyse, method, model, video, self.settings.limits, **options)
                try:
                    timed = await self.run_for(request, task, size_bytes=spool.size)
                    break
                except ModelNotFoundError:
                    # While the video arrived, the alias may have moved on and its old version been deleted.
                    gone, model = model, self.resolve(ref)
                    if model == gone:
                        raise
        self.metrics.time_stage("upload", received_s - started_s)
        self.metrics.time_stage("queue", perf_counter() - received_s - timed.decode_s - timed.analyse_s)
        self.metrics.time_stage("decode", timed.decode_s)
        self.metrics.time_stage("analyse", timed.analyse_s)
        return timed.value

    def note_answer(self, request: Request, answer: Recognition | Timeline) -> None:
        """Count its verdicts, and name its model in the request's log line."""
        self.metrics.count_verdicts(answer)
        request.state.logged = {"model": f"{answer.model.name}:{answer.model.version}"}

    @asynccontextmanager
    async def receiving(self) -> AsyncIterator[Spool]:
        """Room for an upload that a worker will read, and the time limit on both."""
        self.pool.check_room()  # Before the upload too, which would be wasted.
        async with aclosing(Spool(self.scratch)) as spool, self.time_limit():
            yield spool

    async def run_for(self, request: Request, task: Task[Value], *, size_bytes: int) -> Value:
        """Run a picklable function in a worker, for as long as the client of this fully read request stays."""
        async with _while_connected(request):
            return await self.pool.run(task, size_bytes=size_bytes)

    async def run(self, task: Task[Value], *, request: Request | None = None, urgent: bool = False) -> Value:
        """Run a picklable function that needs no upload in a worker. It may run twice, so it must not write.

        With a `request`, it runs only for as long as that client stays.
        """
        async with self.time_limit(), _while_connected(request) if request else nullcontext():
            return await self.pool.run(task, urgent=urgent)

    @asynccontextmanager
    async def time_limit(self) -> AsyncIterator[None]:
        limit_s = self.settings.request_timeout_s
        try:
            async with asyncio.timeout(limit_s):
                yield
        except TimeoutError:
            raise RequestTimeoutError(
                f"The request took over this server's limit of {limit_s:g} s. Send a shorter or smaller video, "
                "or ask for its timeline as a job."
            ) from None


@asynccontextmanager
async def start_runtime(
    settings: Settings, key: ApiKey, metrics: Metrics, setup: Setup | None
) -> AsyncIterator[Runtime]:
    scratch = Scratch(settings.temp_dir, budget_bytes=settings.max_temp_bytes)
    scratch.sweep()
    store = ModelStore(settings.store)
    examples = ExampleStore(store)
    async with (
        WorkerPool(
            settings.worker_count,
            warm_up=partial(tasks.warm_up, settings.store, settings.default_model),
            max_waiting=settings.worker_count * settings.queue_per_worker,
        ) as pool,
        JobRunner(settings, scratch, metrics) as jobs,
        Streams(settings, metrics) as streams,
        Cameras(settings, setup, metrics.cameras) as cameras,
    ):
        await asyncio.to_thread(_sweep_store, store, examples)
        metrics.watch("queue_waiting", "Requests that wait for a worker.", lambda: len(pool.waiting))
        metrics.watch("queue_capacity", "Requests that may run and wait together.", lambda: pool.capacity)
        metrics.watch("workers_busy", "Workers that are on a request.", lambda: len(pool.running))
        metrics.watch("workers_alive", "Workers that have warmed up.", lambda: len(pool.warm))
        metrics.watch("jobs_active", "Jobs that run or wait here.", lambda: jobs.active)
        metrics.watch("temp_bytes", "Temporary disk that uploads hold.", lambda: scratch.used_bytes)
        yield Runtime(settings, key, metrics, store, examples, scratch, pool, jobs, streams, cameras)


def _sweep_store(store: ModelStore, examples: ExampleStore) -> None:
    try:
        store.sweep()
        examples.sweep()
    except StorageError as error:
        logger.warning("The store was not swept. %s", error)


@asynccontextmanager
async def _while_connected(request: Request) -> AsyncIterator[None]:
    """Cancel the block if the client goes. Any body that is still unread is discarded."""

    async def expire_on_disconnect(scope: asyncio.Timeout) -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        scope.reschedule(0)

    try:
        async with asyncio.timeout(None) as scope:
            watcher = asyncio.create_task(expire_on_disconnect(scope))
            try:
                yield
            finally:
                watcher.cancel()
    except TimeoutError:
        raise ClientDisconnect from None
