"""The table of the runners that can take a program and its settings, and the choice among them."""

from passexplorer.engine.pool import Watcher
from passexplorer.pipeline.settings import Settings
from passexplorer.programs.program import Program
from passexplorer.runners.built_in import BuiltInRunner
from passexplorer.runners.hosted import HostedRunner
from passexplorer.runners.native import Execution, NativeRunner
from passexplorer.runners.planning import plan_run

# In order of preference. Each row is given a PlannedRun and the reason why the rows above it did
# not take that. It returns a runner, or its own reason. The last takes every run.
RUNNERS = (
    HostedRunner.for_run,
    BuiltInRunner.for_run,
)


def choose_runner(program: Program, settings: Settings) -> NativeRunner:
    """The first runner that takes a run. This may run the program's front end again."""
    planned, fallback_reason = plan_run(program, settings), ""
    for offer in RUNNERS:
        answer = offer(planned, fallback_reason)
        if not isinstance(answer, str):
            return answer
        fallback_reason = answer or fallback_reason
    raise AssertionError("The last runner takes every run.")


def execute(program: Program, settings: Settings, watcher: Watcher | None = None) -> Execution:
    """Choose a runner and record its run. A run that fails in a pass is returned, not raised."""
    return choose_runner(program, settings).record(watcher)
