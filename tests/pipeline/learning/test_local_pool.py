import os
import time
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor

import psutil
import pytest
from threadpoolctl import threadpool_info

from pipeline.learning.local_pool import local_workers
from pipeline.learning.workers import Workers


def test_a_crash_fails_only_its_own_task_and_workers_are_single_threaded():
    calls = [(abs, (-1,)), (os._exit, (1,)), (abs, (-3,)), (abs, (-4,)), (threadpool_info, ())]
    with local_workers(2) as workers:
        futures = dict(workers.run(calls))
    assert isinstance(futures[1].exception(), BrokenExecutor)
    assert [futures[position].result() for position in (0, 2, 3)] == [1, 3, 4]
    assert {library["num_threads"] for library in futures[4].result()} == {1}


def test_leaving_the_block_ends_a_busy_worker():
    with local_workers(1) as workers:
        pid = workers.executor.submit(os.getpid).result()
        workers.executor.submit(time.sleep, 3600)
    assert not psutil.pid_exists(pid)


@pytest.mark.skipif(not psutil.LINUX, reason="needs the count of bytes read")
def test_a_worker_that_dies_while_sending_its_result_fails_the_task():
    with local_workers(1) as workers:
        worker = psutil.Process(workers.executor.submit(os.getpid).result())
        read_before = psutil.Process().io_counters().read_chars
        future = workers.executor.submit(bytes, 400_000_000)
        while psutil.Process().io_counters().read_chars < read_before + 5_000_000:
            time.sleep(0.001)
        worker.kill()
        assert isinstance(future.exception(60), BrokenExecutor)


def test_calls_are_drawn_only_as_workers_come_free():
    numbers = iter(range(100))
    with ThreadPoolExecutor(1) as executor:
        next(Workers(executor, 1).run((abs, (number,)) for number in numbers))
    assert next(numbers) == 2
