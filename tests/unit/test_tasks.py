"""Cancelling work, on one thread and on several, and stopping it as Python exits."""

import subprocess
import sys
import threading
import time

import pytest

from passexplorer.tasks.cancellation import Cancelled, LatestTask, Task
from passexplorer.tasks.executor import (
    TaskPool,
    outside_any_task,
    run_in_background,
    wait_for_background_work,
)
from passexplorer.tasks.progress import progress, tick, wait_for

EXITING = """
import threading, time
from passexplorer.tasks.cancellation import Task
from passexplorer.tasks.executor import TaskPool, run_in_background
from passexplorer.tasks.progress import tick, wait_for

has_started = threading.Event()

def part():
    try:
        has_started.set()
        while True:
            tick()
            time.sleep(0.01)
    finally:
        print("cleaned up", flush=True)

def work():
    with TaskPool(1) as pool:
        wait_for([pool.submit(part) for _ in range(100)], "Working", "part")

run_in_background(Task(), work)
has_started.wait(60)
"""


def work_for_ever(has_started):
    has_started.release()
    while True:
        tick()
        time.sleep(0.001)


def test_a_newer_task_ends_an_older_one_at_its_next_report_and_past_any_except():
    latest, done = LatestTask(), []
    with latest.replace().running(), progress("Working", "step") as report:
        newer = latest.replace()
        with outside_any_task():
            tick()
        done.append("the block outside the task")
        try:
            report(1)
        except Exception:
            done.append("the handler")
        done.append("the rest")
    assert (done, newer.is_cancelled) == (["the block outside the task"], False)


def test_a_task_does_not_swallow_the_cancellation_of_another():
    outer = Task()
    outer.cancel()
    with pytest.raises(Cancelled), Task().running():
        outer.check()


def test_cancelling_a_task_stops_the_pool_that_its_work_waits_for():
    task, has_started, futures = Task(), threading.Semaphore(0), []

    def work():
        with TaskPool(2) as pool:
            futures.extend(pool.submit(work_for_ever, has_started) for _ in range(5))
            wait_for(futures, "Working", "part")

    run_in_background(task, work)
    assert has_started.acquire(timeout=60)
    assert has_started.acquire(timeout=60)
    task.cancel()
    assert wait_for_background_work(60)
    assert [future.done() for future in futures] == [True] * 5
    assert not has_started.acquire(blocking=False)


def test_a_pool_gives_results_and_errors_and_is_cancelled_when_its_block_is_left():
    has_started = threading.Semaphore(0)
    with TaskPool(2) as pool:
        assert list(pool.map(abs, range(-50, 0))) == list(range(50, 0, -1))
        assert isinstance(pool.submit(divmod, 1, 0).exception(), ZeroDivisionError)
        endless = pool.submit(work_for_ever, has_started)
        assert has_started.acquire(timeout=60)
    assert isinstance(endless.exception(timeout=0), Cancelled)


def test_python_cancels_background_work_as_it_exits_and_lets_it_clean_up():
    done = subprocess.run([sys.executable, "-c", EXITING], capture_output=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"cleaned up\n", b"")
