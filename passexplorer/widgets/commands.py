"""Opens what was typed into an Explorer in the place of a program."""

from pathlib import Path

from passexplorer.running import record
from passexplorer.running.opening import reader_of
from passexplorer.trace.trace import Trace
from passexplorer.widgets.state import State


def open_command(command: str, state: State) -> State | Trace:
    """Open a compiler's command, or the path of a log or a saved run. This may be slow.

    Returns `state` with the command's program and pipeline, or a trace if the run has been made
    already. Raises `Error` if the command fails.
    """
    if read_file := reader_of(command.strip()):
        return read_file(Path(command.strip()))
    state = state.with_every_step()
    # The functions that were followed are those of the program before.
    state = state.replace(settings=state.settings.replace(functions=()))
    opened = record.opened(command, None, None, state.settings)
    if isinstance(opened, Trace):
        return opened
    program, settings = opened
    return state.with_program(program).with_settings(settings)
