import asyncio
import os
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from functools import partial

import psutil
import pytest

from pipeline.processes.worker import Worker
from pipeline.processes.workers import Budget, Workers, local_workers


def test_a_crash_fails_only_its_own_task_and_workers_are_single_threaded():
    calls = [
        (abs, (-1,)),
        (os._exit, (1,)),
        (abs, (-3,)),
        (abs, (-4,)),
        (eval, ("__import__('numpy') and __import__('threadpoolctl').threadpool_info()", {})),
    ]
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


def test_a_worker_that_dies_while_sending_its_result_fails_the_task():
    half_a_reply = "import os; os.write(0, (100).to_bytes(8) + b'half'); os._exit(1)"
    with local_workers(1) as workers:
        assert isinstance(workers.executor.submit(exec, half_a_reply, {}).exception(60), BrokenExecutor)


def test_an_error_or_a_result_that_cannot_travel_fails_only_its_task():
    with local_workers(1) as workers:
        pid = workers.executor.submit(os.getpid).result()
        assert isinstance(workers.executor.submit(divmod, 1, 0).exception(), ZeroDivisionError)
        assert "pickle" in str(workers.executor.submit(threading.Lock).exception())
        assert workers.executor.submit(lambda: 0).exception()
        assert workers.executor.submit(os.getpid).result() == pid


def test_workers_start_under_a_running_event_loop_as_in_a_notebook():
    async def cell():
        with local_workers(1) as workers:
            return workers.executor.submit(abs, -1).result()

    assert asyncio.run(cell()) == 1


def test_workers_see_the_import_path_but_neither_the_script_nor_the_working_folder(tmp_path):
    for name in ("given", "added"):
        (tmp_path / name).mkdir()
        (tmp_path / name / f"{name}_module.py").write_text(f"def name(): return {name!r}")
    (tmp_path / "script.py").write_text(
        "import pathlib, sys; sys.path.append('added'); import given_module, added_module\n"
        "from pipeline.processes.workers import local_workers\n"
        "with local_workers(1) as workers:\n"
        "    for name in ('signal', 'socket', 'pipeline', 'stray'):\n"
        "        pathlib.Path(name + '.py').write_text('import sys; sys.exit(3)')\n"
        "    print(*(workers.executor.submit(module.name).result() for module in (given_module, added_module)))\n"
        "    print(workers.executor.submit(__import__, 'stray').exception())\n"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "given")}
    ran = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (ran.stdout, ran.stderr) == ("given added\nNo module named 'stray'\n", "")


def count_workers(budget):
    """How many of three workers a batch gets, in a process that has this budget."""
    script = (
        "import os, time; from pipeline.processes.workers import *\n"
        "shared_budget.set(budget)\n"
        "with local_workers(3) as workers:\n"
        '    calls = [(eval, (\'__import__("time").sleep(0.1) or __import__("os").getpid()\', {}))] * 6\n'
        "    raise LookupError(len({future.result() for _, future in workers.run(calls)}))"
    )
    return partial(exec, script, {"budget": budget})


def test_jobs_share_one_budget_and_get_back_the_places_of_one_that_dies():
    async def workers_of(job, budget):
        with pytest.raises(LookupError) as count:
            await job.run(count_workers(budget))
        return count.value.args[0]

    async def scenario(budget):
        async with Worker(pass_fds=[budget.descriptor]) as second:
            async with Worker(pass_fds=[budget.descriptor]) as first:
                counts = [await workers_of(job, budget) for job in (first, first, second)]
            return [*counts, await workers_of(second, budget)]

    with tempfile.TemporaryFile() as file:
        assert asyncio.run(scenario(Budget(file.fileno(), 2))) == [2, 2, 1, 2]


def test_a_checkpoint_outside_a_worker_does_nothing():
    script = "from pipeline.processes.child import checkpoint; checkpoint()"
    assert subprocess.run([sys.executable, "-c", script], input=b"waiting input").returncode == 0


def test_calls_are_drawn_only_as_workers_come_free():
    numbers = iter(range(100))
    with ThreadPoolExecutor(1) as executor:
        next(Workers(executor, 1).run((abs, (number,)) for number in numbers))
    assert next(numbers) == 2
