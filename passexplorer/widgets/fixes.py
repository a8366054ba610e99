"""Applies a hint's fix, or a change that `unblock` found, to an Explorer's state."""

from passexplorer.hints.hint import Fix
from passexplorer.programs.editing import edited
from passexplorer.programs.program import Program
from passexplorer.runners.table import choose_runner
from passexplorer.widgets.edited_source import EditedSource
from passexplorer.widgets.state import ChosenProgram, State, compile_chosen, original_of


def with_fix(fix: Fix, state: State) -> State:
    """Return a state with a fix made to its program and its settings. This may run a compiler."""
    # The fix is for the program at the pipeline's level, and with any pasted line taken apart.
    runner = choose_runner(compile_chosen(state.program), state.settings)
    program, settings = fix(runner.input, runner.plan.settings)
    fixed = state if program is runner.input else state.with_program(program)
    fixed = fixed.with_settings(settings.replace(skip=fixed.settings.skip))
    return fixed.replace(program=_as_edit_of(state.program, fixed.program))


def _as_edit_of(before: ChosenProgram, fixed: ChosenProgram) -> ChosenProgram:
    """Turn a program whose source a fix has changed into an edit, which the user can save."""
    original = original_of(before)
    if not (isinstance(fixed, Program) and isinstance(original, Program)):
        return fixed
    build = fixed.origin.build
    original_build = original.origin.build
    if build is None or original_build is None or build.text == original_build.text:
        return fixed
    if build.is_edited:
        # An edit is compiled again, which would lose what has been done to the IR.
        return fixed
    if build.command.args != original_build.command.args:
        original = edited(fixed, original_build.text, original.language)
    return EditedSource(original, build.text, fixed.language, fixed, fixed.ir)
