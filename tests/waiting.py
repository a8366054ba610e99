"""Waiting with a deadline, for what has no event to wait on."""

import time

import psutil

# How long any one thing is waited for. Only a test that fails waits so long.
SECONDS = 60
_SECONDS_BETWEEN_LOOKS = 0.02


def wait_until(condition, awaited):
    """Returns the first true result of `condition()`, or fails after `SECONDS`.

    `awaited` ends the sentence "Waited for ...". It may be a function that returns that text.
    """
    deadline = time.monotonic() + SECONDS
    while True:
        result = condition()
        if result:
            return result
        if time.monotonic() > deadline:
            description = awaited() if callable(awaited) else awaited
            raise AssertionError(f"Waited {SECONDS} s for {description}.")
        time.sleep(_SECONDS_BETWEEN_LOOKS)


def wait_until_ended(processes):
    """Waits until each of some `psutil` processes is gone, or is a zombie."""

    def has_ended(process):
        try:
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(has_ended, processes)), "the processes to end")
