"""The table of the runners that can take a program and its settings, and the choice among them."""

from passexplorer.engine.pool import Watcher
from passexplorer.pipeline.settings import Settings
from passexplorer.programs.program import Program
from passexplorer.runners.built_in import BuiltInRunner
from passexplorer.runners.crate_runner import CrateRunner
from passexplorer.runners.hosted import HostedRunner
from passexplorer.runners.linker import LinkerRunner
from passexplorer.runners.log.other_compiler import OtherCompilerRunner
from passexplorer.runners.native import Execution, NativeRunner
from passexplorer.runners.planning import plan_run
from passexplorer.runners.program_runner import ProgramRunner
from passexplorer.runners.runner import Need

# In order of preference. Each row is given a PlannedRun and the reason why the rows above it did
# not take that. It returns a runner, or its own reason. It raises an error if the run is its own
# and it cannot make it, so that no other runner stands in for it. The last takes every run.
RUNNERS = (
    OtherCompilerRunner.for_run,
    CrateRunner.for_run,
    LinkerRunner.for_run,
    HostedRunner.for_run,
    BuiltInRunner.for_run,
)


def choose_runner(program: Program, settings: Settings) -> ProgramRunner:
    """Return the first runner that takes a run. This may run the program's front end again."""
    planned = plan_run(program, settings)
    fallback_reason = ""
    for offer in RUNNERS:
        answer = offer(planned, fallback_reason)
        if not isinstance(answer, str):
            return answer
        fallback_reason = fallback_reason or answer
    raise AssertionError("The last runner takes every run.")


def choose_native_runner(program: Program, settings: Settings) -> NativeRunner:
    """Choose a runner, and raise `InputError` with its reason unless it can run our native jobs."""
    runner = choose_runner(program, settings)
    runner.require(Need.SAME_RUN)
    assert isinstance(runner, NativeRunner)
    return runner


def execute(program: Program, settings: Settings, watcher: Watcher | None = None) -> Execution:
    """Record a run that can be replayed. A run that fails in a pass is returned, and not raised."""
    return choose_native_runner(program, settings).record(watcher)
