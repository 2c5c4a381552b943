import asyncio
import os
import time
from functools import partial

import pytest

from actrec.errors import NotReadyError, WorkerCrashedError
from pipeline.errors import StillImageError
from service.workers.pool import WorkerPool


def with_pool(scenario, *, size=1, short_s=60, warm_up=int):
    async def run():
        async with asyncio.timeout(60), WorkerPool(size, warm_up=warm_up, max_waiting=9, short_s=short_s) as pool:
            return await scenario(pool)

    return asyncio.run(run())


def script(source):
    return partial(exec, source, {})


def test_is_ready_only_once_warm():
    async def scenario(pool):
        with pytest.raises(NotReadyError, match="starting"):
            pool.check_ready()
        await pool.run(int)
        pool.check_ready()

    with_pool(scenario)


def test_errors_cross_over_and_the_worker_lives_on():
    async def scenario(pool):
        worker = await pool.run(os.getpid)
        with pytest.raises(StillImageError, match=r"^a photo$"):
            await pool.run(script("from pipeline.errors import *; raise StillImageError('a photo')"))
        with pytest.raises(ZeroDivisionError):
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


def test_is_never_ready_if_the_warm_up_fails():
    async def scenario(pool):
        with pytest.raises(NotReadyError, match="cannot recognise"):
            await pool.run(int)
        with pytest.raises(NotReadyError, match="cannot recognise"):
            pool.check_ready()

    with_pool(scenario, warm_up=script("1 / 0"))


def until_told(folder, name):
    """A task that notes each of its starts, and ends once the file `go` exists."""
    return script(
        "import os, time; from pipeline.processes.child import checkpoint\n"
        f"open({str(folder / name)!r}, 'a').write('started ')\n"
        f"while not os.path.exists({str(folder / 'go')!r}): checkpoint(); time.sleep(0.01)\n"
    )


def starts(folder, name):
    return (folder / name).read_text().count("started") if (folder / name).exists() else 0


@pytest.mark.parametrize("urgent", [False, True])
@pytest.mark.parametrize("long_count", [1, 3])
def test_neither_a_short_task_nor_a_middling_one_waits_for_long_ones(tmp_path, long_count, urgent):
    names = [f"long-{number}" for number in range(long_count)]

    async def scenario(pool):
        long_tasks = asyncio.gather(*(pool.run(until_told(tmp_path, name)) for name in names))
        while not all(starts(tmp_path, name) for name in names):
            await asyncio.sleep(0.01)
        middling = asyncio.create_task(pool.run(partial(time.sleep, 0.3), urgent=urgent))
        while not middling.done():
            assert await pool.run(partial(abs, -1)) == 1
        await middling
        assert len(pool.warm) <= 3
        (tmp_path / "go").touch()
        await long_tasks

    with_pool(scenario, short_s=0.1)
    assert starts(tmp_path, names[0]) == 1
    assert long_count == 1 or sum(starts(tmp_path, name) for name in names) > long_count


def test_cancelled_tasks_give_back_their_places_and_workers():
    async def scenario(pool):
        worker = await pool.run(os.getpid)
        for turns in range(6):
            tasks = [asyncio.create_task(pool.run(int)) for _ in range(pool.capacity)]
            for _ in range(turns):
                await asyncio.sleep(0)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            assert (pool.waiting, pool.running) == ([], [])
            assert await pool.run(os.getpid) == worker

    with_pool(scenario)
