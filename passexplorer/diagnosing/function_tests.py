"""The judge that goes by a Python function of the user's."""

import contextlib
import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from passexplorer.diagnosing.judges import Judge, JudgedRun
from passexplorer.errors import InputError
from passexplorer.tasks.cancellation import check_cancelled
from passexplorer.tasks.executor import TaskPool
from passexplorer.tasks.progress import TICK_SECONDS


def _end_processes_of(program: Path) -> None:
    """End each process that runs a program of our scratch folder. Only Linux tells which do."""
    for link in Path("/proc").glob("[0-9]*/exe"):
        with contextlib.suppress(OSError):
            if link.readlink() == program:
                os.kill(int(link.parent.name), signal.SIGKILL)


class FunctionTest(Judge):
    """A program works if a Python function, given its path, says so."""

    def __init__(self, function: Callable[[str], object]) -> None:
        self._function = function

    def _call(self, program: Path) -> tuple[bool, str]:
        """Call the function, and return whether the program passed and what was seen."""
        try:
            result = self._function(str(program))
        except (AssertionError, subprocess.SubprocessError) as failure:
            return False, f"raised {type(failure).__name__}"
        if isinstance(result, subprocess.CompletedProcess):
            return result.returncode == 0, f"ran a command that ended with {result.returncode}"
        if result is None or isinstance(result, bool | np.bool_):
            return result is None or bool(result), f"returned {result}"
        raise InputError(
            f"The test returned {result!r:.80}. Have it return True if the program works and False "
            "if not, as in `subprocess.run([path]).returncode == 0`."
        )

    def test(self, program: Path, seconds: float) -> JudgedRun:
        """Call the function with the program's path."""
        return self._test(program, program, seconds)

    def _test(self, path: Path, program: Path, seconds: float) -> JudgedRun:
        """Call the function. If that takes too long, end the program, for which it is waiting."""
        start = time.monotonic()
        has_returned = threading.Event()

        def end_late_programs() -> None:
            """Until the function returns, end its programs if time is up or the task cancelled."""
            try:
                while not has_returned.wait(TICK_SECONDS):
                    check_cancelled()
                    if time.monotonic() - start > seconds:
                        _end_processes_of(program)
            finally:
                _end_processes_of(program)

        with TaskPool(1) as thread:
            thread.submit(end_late_programs)
            try:
                has_passed, symptom = self._call(path)
            except Exception:
                # The function may not have expected that its program would be ended.
                if time.monotonic() - start <= seconds:
                    raise
                has_passed, symptom = False, ""
            finally:
                has_returned.set()
        check_cancelled()
        taken = time.monotonic() - start
        if taken > seconds:
            symptom = f"fails the test, which was still running after {seconds:.2g} s"
            return JudgedRun(False, symptom, taken, timed_out=True)
        return JudgedRun(has_passed, f"fails the test, which {symptom}", taken)

    def run(self, script: Path, program: Path, seconds: float, writable: Path) -> bool:
        """Call the function, which may be upset by a program that a sanitizer has stopped."""
        del writable
        with contextlib.suppress(Exception):
            return not self._test(script, program, seconds).timed_out
        check_cancelled()
        return True
