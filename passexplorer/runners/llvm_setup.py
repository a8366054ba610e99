"""How our own LLVM is set up to read the IR of any run. Finding that out runs nothing."""

import dataclasses
from dataclasses import dataclass

from passexplorer.engine.compilers import ProgramRequest
from passexplorer.engine.limits import Limits
from passexplorer.pipeline import flags, plugins
from passexplorer.pipeline.plan import Plan
from passexplorer.pipeline.settings import Settings
from passexplorer.programs.program import Origin, origin_of_trace
from passexplorer.runners.native import NativeRunner
from passexplorer.runners.runner import Need, RecordedRun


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
        chosen = self.plan.settings.flags
        carried = [flag for flag in self.plan.flags if flag in self.plan.carried]
        all_flags = tuple(dict.fromkeys([*carried, *chosen]))
        return self.plan.settings.replace(pipeline=pipeline, flags=all_flags)

    def request(self, module: str | bytes, pipeline: str = "") -> ProgramRequest:
        """What to ask of a job on a module. `pipeline` goes to LLVM just as it is written."""
        ir = module.encode() if isinstance(module, str) else module
        request = dataclasses.replace(self.plan.request(ir, self.name), pipeline=pipeline)
        return ProgramRequest(
            **vars(request), environment=self.origin.environment, received=self.origin.received
        )


def _known_flags(given: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(flag for flag in given if flags.exists(flags.name_of(flag)))


def _setup(run: RecordedRun) -> LlvmSetup:
    plan, origin = run.runner.built_in_plan(), origin_of_trace(run.data)
    if isinstance(run.runner, NativeRunner):
        # The variables of the user's command, which a plugin may read.
        origin = origin._replace(environment=run.runner.request().environment)
    settings = plan.settings.for_snapshot("").replace(aa_pipeline=plan.alias_analyses)
    carried = plan.carried
    if not plugins.files_of(settings.plugins):
        # A flag that only a compiler or a withheld plugin knows cannot bear on our own LLVM.
        settings = settings.replace(flags=_known_flags(settings.flags))
        carried = _known_flags(carried)
    return LlvmSetup(Plan(settings, carried=carried), run.data.program, origin)


def setup_of(run: RecordedRun) -> LlvmSetup:
    """How our LLVM reads a run's IR. Raises `InputError` if the runner cannot meet `Need.IR`."""
    run.runner.require(Need.IR)
    return run.cached(_setup)
