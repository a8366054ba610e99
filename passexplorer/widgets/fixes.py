"""Makes a hint's fix, or a change that `unblock` found, to an Explorer's state."""

from passexplorer.hints.hint import Fix
from passexplorer.programs.editing import edited
from passexplorer.programs.program import Program
from passexplorer.widgets.edit import Edit
from passexplorer.widgets.state import State, original_of


def with_fix(fix: Fix | None, state: State) -> State:
    """Source that is not the file's comes as an Edit, which can be saved like the user's own."""
    mended, original = state.mended(fix), original_of(state.program)
    program = mended.program
    if not (isinstance(program, Program) and isinstance(original, Program)):
        return mended
    build, first = program.origin.build, original.origin.build
    # An Edit is compiled again, which would lose what has been done to the IR.
    if not (build and first) or build.is_edited or build.text == first.text:
        return mended
    if build.command.args != first.command.args:
        original = edited(program, first.text, original.language)
    edit = Edit(original, build.text, program.language, program, program.ir)
    return mended.replace(program=edit)
