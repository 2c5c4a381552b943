import asyncio
import os
import time
from functools import partial

import pytest

from actrec.errors import WorkerCrashedError
from pipeline.errors import StillImageError
from service.workers.pool import WorkerPool


def with_pool(scenario, *, size=1, short_s=60):
    async def run():
        async with asyncio.timeout(60), WorkerPool(size, warm_up=int, max_waiting=9, short_s=short_s) as pool:
            return await scenario(pool)

    return asyncio.run(run())


def script(source):
    return partial(exec, source, {})


def test_is_ready_only_once_warm():
    async def scenario(pool):
        assert not pool.ready
        await pool.run(int)
        assert pool.ready

    with_pool(scenario)


def test_errors_cross_over_and_the_worker_lives_on():
    async def scenario(pool):
        worker = await pool.run(os.getpid)
        with pytest.raises(StillImageError, match=r"^a photo$"):
            await pool.run(script("from pipeline.errors import *; raise StillImageError('a photo')"))
        with pytest.raises(RuntimeError, match="ZeroDivisionError"):
            await pool.run(script("1 / 0"))
        assert await pool.run(os.getpid) == worker

    with_pool(scenario)


def test_a_crash_spares_running_and_waiting_tasks():
    async def scenario(pool):
        tasks = [partial(time.sleep, 0.3), partial(os._exit, 1), partial(abs, -2), partial(abs, -3)]
        return await asyncio.gather(*map(pool.run, tasks), return_exceptions=True)

    slept, crash, *others = with_pool(scenario, size=2)
    assert (slept, type(crash), others) == (None, WorkerCrashedError, [2, 3])


def test_a_worker_that_ignores_an_interruption_is_replaced():
    async def scenario(pool):
        hung = await pool.run(os.getpid)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(pool.run(partial(time.sleep, 999)), 0.1)
        assert await pool.run(os.getpid) != hung

    with_pool(scenario)


def test_small_tasks_overtake_large_ones_in_the_queue():
    async def scenario(pool):
        return await asyncio.gather(*(pool.run(time.monotonic_ns, size_bytes=size) for size in (0, 10**9, 10**3)))

    first, large, small = with_pool(scenario)
    assert first < small < large


def test_a_long_task_that_gave_way_is_run_again(tmp_path):
    def waiting_task(name):
        return script(
            "import os, time; from service.workers.child import checkpoint\n"
            f"open({str(tmp_path / name)!r}, 'a').write('started ')\n"
            f"while not os.path.exists({str(tmp_path / 'go')!r}): checkpoint(); time.sleep(0.01)\n"
        )

    async def scenario(pool):
        long_tasks = asyncio.gather(pool.run(waiting_task("first")), pool.run(waiting_task("second")))
        await asyncio.sleep(0)
        await pool.run((tmp_path / "go").touch)
        await long_tasks

    with_pool(scenario, short_s=0.2)
    assert [(tmp_path / name).read_text().count("started") for name in ("first", "second")] == [1, 2]
