"""Decides whether the run before is worth comparing with: whether it is of the same program."""

from passexplorer.analysis.source_files import SourceFiles
from passexplorer.widgets.session_view import ShownRun
from passexplorer.widgets.state import original_of


def _users_functions(run: ShownRun) -> set[str]:
    """The functions that a run's program defines in its own files."""
    is_mine_by_function = run.trace.recording.cached(SourceFiles).is_mine_by_function
    return {name for name, is_users in is_mine_by_function.items() if is_users}


def is_of_same_program(earlier: ShownRun, later: ShownRun) -> bool:
    """Whether two runs are of one program, whatever its edits, its command and its settings.

    Programs that have no file are taken to be one if they have a name and a function in common.
    """
    if original_of(earlier.state.program) is original_of(later.state.program):
        return True
    old = earlier.trace.recording.data
    new = later.trace.recording.data
    if new.received and not old.received and old.source != new.source:
        # A saved trace can claim any path. Comparing would put the user's code in its picture.
        return False
    if old.path or new.path:
        return old.path == new.path
    if old.program != new.program:
        return False
    return not _users_functions(earlier).isdisjoint(_users_functions(later))
