"""What a running server holds, and the way from a request to a worker and back."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from functools import partial

from starlette.requests import ClientDisconnect, Request

from pipeline.store import ModelStore
from service.errors import RequestTimeoutError
from service.settings import Settings
from service.uploads.body import receive_footage
from service.uploads.scratch import Scratch
from service.uploads.spool import Spool
from service.workers import tasks
from service.workers.pool import Pool
from service.workers.protocol import Task, Value


@dataclass(frozen=True)
class Runtime:
    settings: Settings
    store: ModelStore
    scratch: Scratch
    pool: Pool

    def resolve(self, ref: str | None) -> tasks.StoredModel:
        """Resolved anew for each request, so that moving an alias takes effect at once, in every replica."""
        return tasks.StoredModel(self.settings.store, self.store.resolve(ref or self.settings.default_model))

    async def analyse(self, request: Request, analysis: tasks.Analysis[Value]) -> Value:
        """Receive the request's video, and run a picklable function of it in a worker."""
        self.pool.check_room()  # Before the upload too, which would be wasted.
        async with aclosing(Spool(self.scratch)) as spool, self._time_limit():
            footage = await receive_footage(request, spool, self.settings)
            task = partial(tasks.analyse_interruptibly, analysis, footage, self.settings.limits)
            async with _while_connected(request):
                return await self.pool.run(task, size_bytes=spool.size)

    async def run(self, task: Task[Value]) -> Value:
        """Run a picklable function that needs no upload in a worker."""
        async with self._time_limit():
            return await self.pool.run(task)

    @asynccontextmanager
    async def _time_limit(self) -> AsyncIterator[None]:
        limit_s = self.settings.request_timeout_s
        try:
            async with asyncio.timeout(limit_s):
                yield
        except TimeoutError:
            raise RequestTimeoutError(
                f"The request took over this server's limit of {limit_s:g} s. Send a shorter or smaller video."
            ) from None


@asynccontextmanager
async def start_runtime(settings: Settings) -> AsyncIterator[Runtime]:
    scratch = Scratch(settings.temp_dir, budget_bytes=settings.max_temp_bytes)
    scratch.sweep()
    async with Pool(
        settings.workers,
        warm_up=partial(tasks.warm_up, settings.store, settings.default_model),
        max_waiting=settings.workers * settings.queue_per_worker,
    ) as pool:
        yield Runtime(settings, ModelStore(settings.store), scratch, pool)


@asynccontextmanager
async def _while_connected(request: Request) -> AsyncIterator[None]:
    """Cancel the block if the client goes. With the body read, that is the only message still to come."""

    async def expire_on_disconnect(scope: asyncio.Timeout) -> None:
        await request.receive()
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
