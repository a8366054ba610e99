"""What says whether a built program works, and the judge that goes by a command of the user's."""

import abc
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from passexplorer.building.program_commands import LineOrWords, words_to_run
from passexplorer.building.program_runs import ProgramRun, quoted_line, run_program
from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError

# A command, with {} for the program; or a function of the program's path.
ProgramTest = str | Sequence[str] | Callable[[str], object]
# The shell exits with these if a command is not executable, or is not found.
_STATUSES_OF_NO_START = (126, 127)


class JudgedRun(NamedTuple):
    """One run of a program or of its test."""

    has_passed: bool
    # What was seen, as in "crashed with SIGSEGV".
    symptom: str
    seconds: float
    timed_out: bool = False
    # False if it is known that the program crashed or was stopped.
    has_exited: bool = True


class Judge(abc.ABC):
    """Says whether a program works."""

    # What a working program does, as in "passes the test".
    goal = "passes the test"
    # Whether it goes by what the unoptimised build does, and not by a test.
    compares_builds = False

    @abc.abstractmethod
    def test(self, program: Path, seconds: float) -> JudgedRun:
        """Run a program, or its test, for at most some seconds."""

    def test_unoptimised(self, program: Path, seconds: float) -> JudgedRun:
        """Do as `test` does, for the unoptimised build. It is the first to be run."""
        return self.test(program, seconds)

    @abc.abstractmethod
    def run(self, script: Path, program: Path, seconds: float, writable: Path) -> bool:
        """Run the test on a script that starts `program`, and return whether it ended in time.

        The script may really write in the folder `writable`.
        """

    def behave_alike(self, first: Path, second: Path, seconds: float) -> bool:
        """Whether the second program does what the first does. A test cannot tell, so says no."""
        del first, second, seconds
        return False

    def notes(self) -> list[str]:
        """Return what the user should know about the runs so far."""
        return []


class ProgramCommand:
    """A command of the user's, with {} for the program. Text is run by the shell."""

    def __init__(self, command: LineOrWords, folder: str, limits: Limits) -> None:
        self._command = command
        self._folder = folder
        self._limits = limits

    def run(self, program: Path, seconds: float, writable: Sequence[Path] = ()) -> ProgramRun:
        """Run it on a program."""
        words = words_to_run(self._command, program)
        return run_program(
            words, self._folder, seconds=seconds, writable=writable, limits=self._limits
        )

    def require_start(self, run: ProgramRun) -> None:
        """Raise `InputError` if a run shows that the shell could not start the command."""
        if isinstance(self._command, str) and run.status in _STATUSES_OF_NO_START:
            printed = run.errors.decode(errors="replace").strip()
            if printed.startswith("/bin/sh: "):
                raise InputError(f"{self._command!r} cannot be run in {self._folder}: {printed}")


class CommandTest(Judge):
    """A program works if a command exits with status 0."""

    def __init__(self, command: ProgramCommand) -> None:
        self._command = command

    def _judged(self, run: ProgramRun) -> JudgedRun:
        symptom = f"fails the test, which {run.ending}"
        return JudgedRun(run.status == 0, symptom, run.seconds, run.timed_out)

    def test(self, program: Path, seconds: float) -> JudgedRun:
        """Run the command."""
        return self._judged(self._command.run(program, seconds))

    def test_unoptimised(self, program: Path, seconds: float) -> JudgedRun:
        """Run the command, and raise `InputError` if there is no such command."""
        run = self._command.run(program, seconds)
        self._command.require_start(run)
        judged = self._judged(run)
        # If even this build fails, the test's last words may show that the test is wrong.
        if lines := run.errors.decode(errors="backslashreplace").strip().splitlines():
            return judged._replace(
                symptom=f"{judged.symptom} after printing {quoted_line(lines[-1])}"
            )
        return judged

    def run(self, script: Path, program: Path, seconds: float, writable: Path) -> bool:
        """Run the command on the script."""
        del program
        return not self._command.run(script, seconds, [writable]).timed_out
