"""Applies a hint's fix, or a change that `unblock` found, to an Explorer's state."""

from passexplorer.hints.hint import Fix
from passexplorer.programs.editing import source_bytes, with_source_edited
from passexplorer.programs.program import Program, front_end_of_source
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
    front_end = front_end_of_source(fixed)
    if front_end is None or (original.front_end is None and before is original):
        return fixed
    new = front_end.compilation
    old_text = source_bytes(original)
    if new.text == old_text:
        return fixed
    old_args = original.front_end.compilation.args if original.front_end else original.origin.args
    if new.args != old_args:
        original = with_source_edited(fixed, old_text, original.language)
    # The edit comes compiled, so it has any change to the IR until it is compiled again.
    return EditedSource(original, new.text, fixed.language, fixed, fixed.ir)
