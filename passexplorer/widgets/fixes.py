"""Applies a hint's fix, or a change that `unblock` found, to an Explorer's state."""

from passexplorer.hints.hint import Fix
from passexplorer.programs.editing import with_source_edited
from passexplorer.programs.program import Program
from passexplorer.runners.planning import plan_run
from passexplorer.widgets.edited_source import EditedSource
from passexplorer.widgets.state import ChosenProgram, State, compile_chosen, original_of


def with_fix(fix: Fix, state: State) -> State:
    """Return a state with a fix made to its program and its settings. This may run a compiler."""
    # The fix is for the program at the pipeline's level, and with any pasted line taken apart.
    planned = plan_run(compile_chosen(state.program), state.settings)
    program, settings = fix(planned.program, planned.plan.settings)
    fixed = state if program is planned.program else state.with_program(program)
    fixed = fixed.with_settings(settings.replace(skip=fixed.settings.skip))
    return fixed.replace(program=_as_edit_of(state.program, fixed.program))


def _as_edit_of(before: ChosenProgram, fixed: ChosenProgram) -> ChosenProgram:
    """Turn a program whose source a fix has changed into an edit, which the user can save."""
    original = original_of(before)
    if not (isinstance(fixed, Program) and isinstance(original, Program)):
        return fixed
    if fixed.front_end is None or original.front_end is None:
        return fixed
    new = fixed.front_end.compilation
    old = original.front_end.compilation
    if new.text == old.text:
        return fixed
    if fixed.front_end.is_edited:
        # An edit is compiled again, which would lose what has been done to the IR.
        return fixed
    if new.args != old.args:
        original = with_source_edited(fixed, old.text, original.language)
    return EditedSource(original, new.text, fixed.language, fixed, fixed.ir)
