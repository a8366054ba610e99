"""What says whether a built program works, and the judge that goes by a command of the user's."""

import abc
import os
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from passexplorer.building.program_runs import ProgramRun, run_program
from passexplorer.diagnosing.outputs import quoted
from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError

# A command, with {} for the program; or a function of the program's path.
ProgramTest = str | Sequence[str] | Callable[[str], object]
PROGRAM = "{}"
_COMMANDS_THAT_CANNOT_RUN = (126, 127)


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
        """Do as `test` does with a script that starts a program. Returns whether it ended in time.

        It may write in one folder.
        """

    def behave_alike(self, first: Path, second: Path, seconds: float) -> bool:
        """Whether two programs work, if the first takes the place of the unoptimised build."""
        del first, second, seconds
        return False

    def notes(self) -> list[str]:
        """Return what the user should know about the runs so far."""
        return []


class ProgramCommand:
    """A command of the user's, with {} for the program. Text is run by the shell."""

    def __init__(self, command: str | Sequence[str], folder: str, limits: Limits) -> None:
        self._command = command
        self._folder = folder
        self._limits = limits

    def run(self, program: Path, seconds: float, writable: Sequence[Path] = ()) -> ProgramRun:
        """Run it on a program."""
        if isinstance(self._command, str):
            line = self._command.replace(PROGRAM, shlex.quote(str(program)))
            words = ["/bin/sh", "-c", line]
        else:
            words = [word.replace(PROGRAM, str(program)) for word in self._command]
        return run_program(
            words, self._folder, seconds=seconds, writable=writable, limits=self._limits
        )

    def require_start(self, run: ProgramRun) -> None:
        """Raise `InputError` if a run shows that the shell could not start the command."""
        if isinstance(self._command, str) and run.status in _COMMANDS_THAT_CANNOT_RUN:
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
            return judged._replace(symptom=f"{judged.symptom} after printing {quoted(lines[-1])}")
        return judged

    def run(self, script: Path, program: Path, seconds: float, writable: Path) -> bool:
        """Run the command on the script."""
        del program
        return not self._command.run(script, seconds, [writable]).timed_out


def checked_command(name: str, command: object) -> str | Sequence[str]:
    """Return the user's `test` or `run`, or raise `InputError` if it is no command with {}."""
    words = [command] if isinstance(command, str) else command
    if not isinstance(words, list | tuple) or not all(
        isinstance(word, str | os.PathLike) and "\0" not in str(word) for word in words
    ):
        or_function = ", or a function of its path" if name == "test" else ""
        raise InputError(
            f"{name} is a command with {{}} for the program{or_function}, not {command!r}."
        )
    if not any(PROGRAM in os.fspath(word) for word in words):
        raise InputError(
            f'{name} needs {{}} where the program goes, as in "{{}} input.txt". Each build that '
            "is tried lies in a scratch folder, and not where your own build puts it."
        )
    return command if isinstance(command, str) else [os.fspath(word) for word in words]
