"""What an Explorer has to say of a run besides its hints: of its runner, and of its files."""

from passexplorer.errors import InputError
from passexplorer.hints.hint import Hint
from passexplorer.programs.editing import changed_headers, has_changed_on_disk
from passexplorer.programs.program import Program
from passexplorer.runners.built_in import BUILT_IN_NAME
from passexplorer.runners.native import NativeRunner
from passexplorer.runners.saved import SavedRunner
from passexplorer.trace.trace import Trace
from passexplorer.widgets.edited_source import EditedSource
from passexplorer.widgets.state import ChosenProgram, original_of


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
    text = f"This run was made by {new.name}. The previous run was made by {old.name}."
    return [Hint(text, comes_first=new.name == BUILT_IN_NAME)]


def _has_changed_ir(chosen: ChosenProgram) -> bool:
    """Whether a program's IR has a change that its source lacks."""
    program = chosen.program if isinstance(chosen, EditedSource) else chosen
    if not isinstance(program, Program) or program.language == "llvm":
        return False
    return program.front_end is not None and program.front_end.is_edited


def hints_on_lost_ir(before: ChosenProgram, now: ChosenProgram) -> list[Hint]:
    """A hint that says that a change to the IR is gone, if its source has been compiled again."""
    is_same_file = original_of(before).name == original_of(now).name
    if not (is_same_file and _has_changed_ir(before)) or _has_changed_ir(now):
        return []
    text = (
        "The change to the IR was not carried over, since the source was compiled again. "
        "Undo leads back to it."
    )
    return [Hint(text, comes_first=True)]
