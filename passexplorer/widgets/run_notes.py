"""What an Explorer has to say of a run besides its hints: of its runner, and of its files."""

from passexplorer.errors import InputError
from passexplorer.hints.hint import Hint
from passexplorer.programs.editing import changed_headers, has_changed_on_disk
from passexplorer.programs.program import Program
from passexplorer.runners.built_in import BUILT_IN_NAME
from passexplorer.runners.native import NativeRunner
from passexplorer.runners.saved import SavedRunner
from passexplorer.trace.trace import Trace
from passexplorer.widgets.state import ChosenProgram


def have_files_changed(chosen: ChosenProgram) -> bool:
    """Whether a program's file or headers have changed on disk. False if that cannot be told."""
    if not isinstance(chosen, Program):
        return False
    try:
        return bool(has_changed_on_disk(chosen) or changed_headers(chosen))
    except InputError:
        return False


def hints_on_runner(previous: Trace | None, trace: Trace) -> list[Hint]:
    """A hint that says that another runner has taken a program over, if one has.

    Between our own LLVM and a compiler that hosts our plugin, the run's own hints say what differs.
    """
    if previous is None or previous.recording.data.program != trace.recording.data.program:
        return []
    old = previous.recording.runner
    new = trace.recording.runner
    if old.name == new.name or (isinstance(old, NativeRunner) and isinstance(new, NativeRunner)):
        return []
    # The program of a saved trace has a note of its own about that.
    if isinstance(old, SavedRunner) and new.name == BUILT_IN_NAME:
        return []
    return [Hint(f"This run was made by {new.name}. The previous run was made by {old.name}.")]
