"""The base of the runners that run our native jobs: our own LLVM, and a hosting compiler."""

import abc
import dataclasses
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from passexplorer.engine import llvm
from passexplorer.engine.outcome import Outcome
from passexplorer.engine.pool import Watcher
from passexplorer.engine.program_request import ProgramRequest
from passexplorer.engine.request import Request
from passexplorer.errors import PipelineError
from passexplorer.pipeline import machine, plugins, syntax
from passexplorer.pipeline.command import command_for
from passexplorer.pipeline.plan import Plan
from passexplorer.pipeline.settings import Settings
from passexplorer.programs.commands import command_to_save
from passexplorer.programs.program import Program, for_another_machine
from passexplorer.programs.types_of_programs import types_to_save
from passexplorer.runners import recorder
from passexplorer.runners.planning import PlannedRun
from passexplorer.runners.program_runner import Measures, ProgramRunner, TrialRun
from passexplorer.runners.remark_rows import pass_remarks_in
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.runners.trace_data import trace_data, versions_alone
from passexplorer.store.data import TraceData
from passexplorer.store.saved_inputs import SavedInputs
from passexplorer.store.schema import Cause, StrayRow
from passexplorer.tasks.progress import progress
from passexplorer.toolchains.compilation import FrontEndOutput
from passexplorer.toolchains.received_sources import safe_arguments


def digests_of_files(plan: Plan) -> tuple[bytes, ...]:
    """The digests of a run's plugins, and of the files that its flags or parameters name."""
    words = [*plan.settings.flags, *re.split("[<>;,()]", syntax.unparse(plan.elements))]
    named = filter(os.path.isfile, (word.partition("=")[2] for word in words))
    return tuple(map(plugins.digest, (*plugins.files_of(plan.settings.plugins), *named)))


@dataclass(frozen=True, eq=False)
class NativeRunner(ProgramRunner):
    """Runs the jobs of native/jobs/ on one planned run, and so can meet every need."""

    planned: PlannedRun
    # Why the user's compiler does not run the passes, if the pipeline is one that it has.
    fallback_reason: str = ""

    def why_not(self, need: Need) -> str:
        """Return "", since a native runner meets every need."""
        del need
        return ""

    @property
    def program(self) -> Program:
        """The program as the user gave it."""
        return self.planned.given_program

    @property
    def settings(self) -> Settings:
        """The settings as the user chose them."""
        return self.planned.given_settings

    @property
    def input(self) -> Program:
        """What the passes are given, which may be the program compiled at another level."""
        return self.planned.program

    @property
    def plan(self) -> Plan:
        """The pipeline and the flags that run."""
        return self.planned.plan

    @property
    def front_end(self) -> FrontEndOutput | None:
        """How the input was compiled from source; None if it was given as IR."""
        return self.input.front_end

    @property
    def host(self) -> FrontEndOutput | None:
        """The compile inside which the passes run; None if our own LLVM runs them."""
        return None

    @property
    def environment(self) -> tuple[tuple[str, str], ...]:
        """The NAME=value words of the command that the input came from."""
        compilation = self.input.compilation
        return compilation.environment if compilation else self.input.origin.environment

    def with_plan(self, plan: Plan) -> Self:
        """The same runner, for another pipeline or other flags."""
        return dataclasses.replace(self, planned=dataclasses.replace(self.planned, plan=plan))

    @abc.abstractmethod
    def on_built_in_llvm(self) -> "NativeRunner":
        """The runner that comes closest to this one on our own LLVM."""

    def built_in_plan(self) -> Plan:
        """Return the plan of the closest run on our own LLVM."""
        return self.on_built_in_llvm().plan

    def request(self) -> ProgramRequest:
        """What to ask of a job."""
        return ProgramRequest(
            **vars(self.plan.request(self.input.llvm_input, self.input.name)),
            environment=self.environment,
            received=self.input.origin.received,
        )

    def opt_command(self, *, retargeted: bool) -> str:
        """The opt command that gives the same IR."""
        return command_for(self.plan, retargeted=retargeted)

    def run_first_job(
        self, job: Callable[["NativeRunner"], Outcome]
    ) -> tuple["NativeRunner", Outcome]:
        """Run a job for the first time. Returns the runner that did run it, and the outcome."""
        return self, job(self)

    def record(self, watcher: Watcher | None = None) -> "Execution":
        """Run the passes and record them. A run that fails in a pass is returned, not raised."""
        detector = recorder.chosen_detector()
        with progress("Running passes", "step") as report:
            run = self._record(detector, watcher or report)
        if detector.name == "check" and not run.outcome.limit_passed:
            recorder.check_against_reference(
                run.outcome, run.request, run.settings.limits, detector, run.runner.data_of
            )
        return run

    def data_of(self, outcome: Outcome) -> TraceData:
        """The data of a recording job that this runner ran."""
        return trace_data(outcome, self.input, self.plan, self.opt_command)

    def _record(self, detector: recorder.Detector, watcher: Watcher) -> "Execution":
        """Record the run with one detector of changes. Raises if LLVM refuses the pipeline."""
        digests, limits = digests_of_files(self.plan), self.settings.limits
        runner, outcome = self.run_first_job(
            lambda runner: recorder.record(detector.applied_to(runner.request()), limits, watcher)
        )
        plan, request = runner.plan, detector.applied_to(runner.request())
        outcome, repeats = recorder.attribute_stray_edits(outcome, request, limits, watcher)
        if not recorder.has_started(outcome):
            refusal = recorder.refusal_of(outcome, plan)
            if received := self.program.origin.received:
                raise PipelineError(received.explained(str(refusal)))
            raise refusal
        data = runner.data_of(outcome)
        # A pass that takes for granted what only loop-mssa offers cannot be known beforehand.
        if outcome.failure == Cause.MEMORY_SSA_LOST and not plan.isolates_licm:
            isolating = dataclasses.replace(plan, isolates_licm=True)
            if isolating.elements != plan.elements:
                return NativeRunner._record(runner.with_plan(isolating), detector, watcher)
        if outcome.failure == Cause.WRONG_STAGE and data.failing_step:
            raise PipelineError(machine.wrong_stage(data.failing_step.name, outcome.failure_detail))
        return Execution(data, runner, request, outcome, digests, repeats)

    def inputs_to_save(self) -> SavedInputs:
        """What our own LLVM would need to make this run."""
        settings = self.plan.settings
        settings = settings.replace(flags=(*self.plan.carried, *settings.flags))
        arguments = self.front_end.compilation.args if self.front_end else self.input.origin.args
        return SavedInputs(
            module=self.input.llvm_input,
            settings=settings.to_plain(),
            compiler=self.name if self.host else "",
            types=types_to_save(self.program, settings.limits),
            arguments=safe_arguments(arguments),
            command=command_to_save(self.program),
        )

    def measure(self, *, code_size: bool) -> tuple["NativeRunner", Measures | None]:
        """Run the job that measures the final module. A run that passes a limit raises an error."""
        runner, outcome = self.run_first_job(
            lambda runner: llvm.measure(runner.request(), self.settings.limits, code_size, None)
        )
        if not (outcome.is_done or outcome.limit_passed):
            return runner, None
        return runner, Measures(*llvm.measures_in(outcome))

    def run_trial(self, like: RecordedRun, passed: list[str], missed: list[str]) -> TrialRun | None:
        """Run the job that logs some remarks and the final module. Passing a limit is an error."""
        outcome = llvm.trial(self.request(), self.settings.limits, passed, missed)
        if outcome.limit_passed:
            outcome.value("The run")
        if not outcome.is_done:
            return None
        data = versions_alone(like.data, outcome.log, outcome.log.strings)
        return TrialRun(RecordedRun(data, self), pass_remarks_in(outcome.log))

    def for_another_machine(self) -> Self:
        """Return a copy whose program has neither its source nor its text."""
        program = for_another_machine(self.input)
        planned = dataclasses.replace(self.planned, given_program=program, program=program)
        return dataclasses.replace(self, planned=planned)


class Execution(RecordedRun):
    """A run that a native runner made in this process, with what it takes to replay it.

    A pickled one comes back as a plain `RecordedRun`: see `replays.execution_of`.
    """

    runner: NativeRunner

    def __init__(
        self,
        data: TraceData,
        runner: NativeRunner,
        request: Request,
        outcome: Outcome,
        file_digests: tuple[bytes, ...],
        repeats: int,
    ) -> None:
        super().__init__(data, runner)
        self.request, self.outcome = request, outcome
        # What `digests_of_files` gave before the run.
        self.file_digests = file_digests
        # How often the run was repeated, to find the steps that made stray edits.
        self.repeats = repeats

    @property
    def program(self) -> Program:
        """The program as the user gave it."""
        return self.runner.program

    @property
    def plan(self) -> Plan:
        """The pipeline and the flags that ran."""
        return self.runner.plan

    @property
    def settings(self) -> Settings:
        """What the user chose, with any pasted line of opt or llc taken apart."""
        return self.plan.settings

    @property
    def has_strays(self) -> bool:
        """Whether an edit is left that is not known to be on the step that made it."""
        return len(self.outcome.log[StrayRow]) > 0

    def with_failure(self, message: str) -> "Execution":
        """A copy whose data says why the run failed."""
        data = dataclasses.replace(self.data, failure=message)
        return Execution(
            data, self.runner, self.request, self.outcome, self.file_digests, self.repeats
        )
