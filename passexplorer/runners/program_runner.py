"""The base of the runners in table.py, each of which was chosen for a program and its settings."""

import abc
import re
from typing import NamedTuple

from passexplorer.engine import compilers
from passexplorer.engine.compiler_jobs import Process
from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError
from passexplorer.programs.program import Program
from passexplorer.runners.runner import RecordedRun, Runner
from passexplorer.store.remarks import PassRemark


class Measures(NamedTuple):
    """The figures of a run that was not recorded. One that the runner cannot give is None."""

    # Of the final IR.
    instructions: int | None
    blocks: int | None
    nanoseconds: int | None
    code_bytes: int | None
    # It tells one final module from another of the same runner's.
    digest: int


class TrialRun(NamedTuple):
    """A run's final module, in a recording that need not have the steps, and its remarks."""

    run: RecordedRun
    remarks: list[PassRemark]


class ProgramRunner(Runner):
    """Runs the passes on one program with one set of settings: recorded, measured or as a trial."""

    @property
    @abc.abstractmethod
    def input(self) -> Program:
        """What the passes are given, which may be the program compiled at another level."""

    @abc.abstractmethod
    def measure(self, *, code_size: bool) -> tuple["ProgramRunner", Measures | None]:
        """Run the passes without recording them. Returns the runner that did, and the figures.

        They are None if the run failed in a way that only a recorded run can explain.
        """

    @abc.abstractmethod
    def run_trial(self, like: RecordedRun, passed: list[str], missed: list[str]) -> TrialRun | None:
        """Run the passes without recording them, and return the final module with some remarks.

        Those are at least what the `passed` passes did, and what the `missed` passes did not.
        `like` is a run of the same source. Returns None if the run did not reach its end.
        """

    def for_another_machine(self) -> "ProgramRunner":
        """Return a copy to send to another machine, with only what a run needs."""
        return self

    def is_on_this_machine(self) -> bool:
        """Tell whether this machine has the program that runs the passes."""
        return True


def is_installed(program: str, version: str, limits: Limits) -> bool:
    """Tell whether this machine has a compiler at a path, of a version such as "clang 19.1.7"."""
    try:
        printed = compilers.run(Process((program, "--version")), limits).stdout
    except InputError:
        return False
    release = re.escape(version.rpartition(" ")[2])
    return bool(re.search(rf" {release}(?![\d.])", printed.decode(errors="replace")))
