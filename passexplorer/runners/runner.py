"""The Runner: who ran the passes of a trace, and what it can still do for that trace."""

import abc
import enum

from passexplorer.analysis.module_state import ModuleState
from passexplorer.engine.pool import Watcher
from passexplorer.errors import InputError
from passexplorer.pipeline.plan import Plan
from passexplorer.pipeline.settings import Settings
from passexplorer.programs.program import Program
from passexplorer.store.data import TraceData
from passexplorer.store.imports import Import
from passexplorer.store.recording import Recording
from passexplorer.store.remarks import Remark
from passexplorer.store.saved_inputs import SavedInputs


class Need(enum.Enum):
    """What a question about a trace takes, beyond the recorded text."""

    # The IR at a step, in a form that our own LLVM can read.
    IR = enum.auto()
    # One step's pass, run again alone by our own LLVM.
    PASS_ALONE = enum.auto()
    # The very same run again, with one of our jobs watching it.
    SAME_RUN = enum.auto()
    # The program, to be run with other passes or settings.
    NEW_RUN = enum.auto()
    # The program and the run's own passes, to be run with other settings or another source.
    SAME_PASSES = enum.auto()
    # The run's optimisation remarks, from whoever ran its passes.
    REMARKS = enum.auto()


class Runner(abc.ABC):
    """Runs passes, or stands for whoever did. Every trace has one."""

    @property
    @abc.abstractmethod
    def name(self) -> str:
        """Who runs the passes, as a table or a message names it: "clang 22.1.0"."""

    @abc.abstractmethod
    def why_not(self, need: Need) -> str:
        """Why this runner cannot meet a need, in whole sentences for the user; "" if it can.

        Errors and greyed buttons both show this text.
        """

    def can(self, need: Need) -> bool:
        """Whether this runner can meet a need."""
        return not self.why_not(need)

    def require(self, need: Need) -> None:
        """Raise `InputError`, with the reason, unless this runner can meet a need."""
        if reason := self.why_not(need):
            raise InputError(reason)

    @property
    def program(self) -> Program:
        """The program as the user gave it. A runner that meets `Need.NEW_RUN` overrides this."""
        raise InputError(self.why_not(Need.NEW_RUN))

    @property
    def settings(self) -> Settings:
        """The settings as the user chose them. A runner that has a program overrides this."""
        raise InputError(self.why_not(Need.NEW_RUN))

    def record(self, watcher: Watcher | None = None) -> "RecordedRun":
        """Run the passes and record them. A run that fails in a pass is returned, not raised."""
        del watcher
        raise InputError(self.why_not(Need.NEW_RUN))

    def own_remarks(self, data: TraceData) -> list[Remark] | None:
        """Collect the remarks of this runner's recorded run; None if a replay is to do that."""
        del data
        return None

    @property
    def follows_link(self) -> bool:
        """Whether its runs go through a link, which it can ask for `own_imports`."""
        return False

    def own_imports(self) -> list[Import]:
        """Ask the run's link what it imports. A runner that `follows_link` overrides this."""
        raise InputError(f"{self.name} ran no link, so it imported nothing.")

    def built_in_plan(self) -> Plan:
        """The nearest that our own LLVM can come to the run's pipeline, flags and alias analyses.

        It is known without running anything. A runner that knows nothing of them keeps this.
        """
        return Plan(Settings(pipeline=""))

    def inputs_to_save(self) -> SavedInputs | None:
        """What a saved trace should hold of the run's input; None if that is not known."""
        return None


class RecordedRun(Recording):
    """A recording, and the runner that made it. A Trace, its Steps and its views show this."""

    def __init__(self, data: TraceData, runner: Runner) -> None:
        super().__init__(data)
        self.runner = runner

    def __reduce__(self) -> tuple[object, ...]:
        return RecordedRun, (self.data, self.runner)


# The module at one version of a run whose runner is known, so that LLVM can be asked about it.
ModuleOfRun = ModuleState[RecordedRun]
