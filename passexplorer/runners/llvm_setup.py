"""How our own LLVM is set up to read the IR of any run. Finding that out runs nothing."""

import dataclasses
from dataclasses import dataclass

from passexplorer.engine.limits import Limits
from passexplorer.engine.program_request import ProgramRequest
from passexplorer.ir import references
from passexplorer.pipeline import flags, plugins
from passexplorer.pipeline.plan import Plan
from passexplorer.pipeline.settings import Settings
from passexplorer.programs.program import Origin, origin_of_trace
from passexplorer.runners.native import NativeRunner
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.store.dump_coverage import is_from_log

# opt has these from its own line, but a compiler's passes see the compiler's target machine. For
# one, whether an address is free to compute depends on the relocation model.
_FLAGS_OF_THE_MACHINE = ("relocation-model", "target-abi")


@dataclass(frozen=True)
class LlvmSetup:
    """The flags, alias analyses, plugins and limits of a run, for use on IR that it recorded."""

    # It has no passes and no target, since recorded IR has its own triple and CPU.
    plan: Plan
    # What LLVM's messages call the module.
    name: str
    # Where a program of that IR comes from. It carries the mark of a saved trace or a log.
    origin: Origin

    @property
    def limits(self) -> Limits:
        """The time and memory that one job may take."""
        return self.plan.settings.limits

    def settings_for(self, pipeline: str | tuple[str, ...]) -> Settings:
        """The settings with which to run other passes on recorded IR."""
        return self.plan.settings.replace(pipeline=pipeline)

    def request(self, module: str | bytes, pipeline: str = "") -> ProgramRequest:
        """What to ask of a job on a module. `pipeline` goes to LLVM just as it is written."""
        ir = module.encode() if isinstance(module, str) else module
        request = dataclasses.replace(self.plan.request(ir, self.name), pipeline=pipeline)
        return ProgramRequest(
            **vars(request), environment=self.origin.environment, received=self.origin.received
        )


def compiler_flags_in_effect(run: RecordedRun) -> tuple[str, ...]:
    """Of the options that stand for the compiler's command, those that the run's passes saw."""
    runner, plan = run.runner, run.runner.built_in_plan()
    in_effect = [flag for flag in plan.flags if flag in plan.carried]
    if not isinstance(runner, NativeRunner) or runner.host:
        in_effect += (flag for flag in plan.carried if flags.name_of(flag) in _FLAGS_OF_THE_MACHINE)
    if is_from_log(run.data) and _is_position_independent(run):
        in_effect.append("-relocation-model=pic")
    # The first flag for an option wins, and the user's own come before all of these.
    by_name = {flags.name_of(flag): flag for flag in reversed([*plan.settings.flags, *in_effect])}
    winners = (flag for flag in in_effect if by_name[flags.name_of(flag)] == flag)
    return tuple(dict.fromkeys(flag for flag in winners if flag not in plan.settings.flags))


def _is_position_independent(run: RecordedRun) -> bool:
    """Whether the input has the module flag "PIC Level"."""
    nodes = references.module_flags_in(run.history.preamble(1))
    return any('!"PIC Level"' in line for line in run.history.metadata(1).get_many(nodes).values())


def _setup(run: RecordedRun) -> LlvmSetup:
    """The settings, flags and environment with which the built-in LLVM should read a run's IR."""
    plan, origin = run.runner.built_in_plan(), origin_of_trace(run.data)
    if isinstance(run.runner, NativeRunner):
        # The variables of the user's command, which a plugin may read.
        origin = origin._replace(environment=run.runner.environment)
    all_flags = (*compiler_flags_in_effect(run), *plan.settings.flags)
    if not plugins.files_of(plan.settings.plugins):
        # A flag that only a compiler or a withheld plugin knows cannot bear on our own LLVM.
        all_flags = tuple(filter(flags.is_known, all_flags))
    settings = plan.settings.for_snapshot("")
    settings = settings.replace(aa_pipeline=plan.alias_analyses, flags=all_flags)
    return LlvmSetup(Plan(settings), run.data.program, origin)


def setup_of(run: RecordedRun) -> LlvmSetup:
    """How our LLVM reads a run's IR. Raises `InputError` if the runner cannot meet `Need.IR`."""
    run.runner.require(Need.IR)
    return run.cached(_setup)
