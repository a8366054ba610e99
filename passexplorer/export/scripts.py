"""The shell lines and the Python that make a run again: those that were saved, or new ones."""

from passexplorer.export.python_script import python_script_for
from passexplorer.export.shell_script import shell_script_for
from passexplorer.runners.replays import Replays, execution_of
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.store.points import START


def has_scripts(run: RecordedRun) -> bool:
    """Whether a run has a script, or can be given one."""
    return bool(run.data.python_script or run.data.shell_script) or run.runner.can(Need.SAME_RUN)


def shell_script(run: RecordedRun) -> str:
    """Shell lines that print the run's result. They name programs by this machine's paths."""
    if run.data.shell_script:
        return run.data.shell_script
    return shell_script_for(execution_of(run), lambda: Replays(run).modules([START])[0])


def python_script(run: RecordedRun) -> str:
    """Python that makes the same trace. It leaves out settings that have their default values."""
    if run.data.python_script:
        return run.data.python_script
    execution = execution_of(run)
    return python_script_for(execution.program, execution.settings)
