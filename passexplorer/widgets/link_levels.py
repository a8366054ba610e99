"""The presets of a program with link-time optimisation, which set the level of its whole build.

The pipeline default<O3> would leave the link out, and so would not give the program's code.
"""

import functools
import re

from passexplorer.pipeline.settings import Settings
from passexplorer.programs import editing
from passexplorer.programs.program import Program, with_origin
from passexplorer.widgets.commands import program_with_command
from passexplorer.widgets.fixes import with_fix
from passexplorer.widgets.session_view import SessionView
from passexplorer.widgets.state import State

_LEVEL_BEFORE_LINK = re.compile(r"pre-link<(O[0-3sz])>")
_LEVEL_ARGUMENT = re.compile(r"-O[0-3sz]")


def level_of_linked_build(view: SessionView) -> str:
    """Return the level, such as O2, at which the open source is compiled for its link.

    It is "" if there is no such link, or if the source cannot be compiled again for it.
    """
    program = program_with_command(view)
    if view.state.command or program is None or program.front_end is None:
        return ""
    if program.front_end.is_edited or program.front_end.compilation.link is None:
        return ""
    level = _LEVEL_BEFORE_LINK.search(program.front_end.pipeline)
    return level[1] if level else ""


def _without_added_level(program: Program) -> Program:
    """Return a program whose next compile lacks the level that an earlier preset added."""
    assert program.front_end
    compilation = program.front_end.compilation
    assert compilation.link
    added = compilation.link.added_arguments(compilation.args)
    if not (added and added[-1] == compilation.args[-1] and _LEVEL_ARGUMENT.fullmatch(added[-1])):
        return program
    front_end = program.front_end.replace(
        compilation=compilation.replace(args=compilation.args[:-1])
    )
    return with_origin(program, program.origin._replace(front_end=front_end))


def _at_level(level: str, program: Program, settings: Settings) -> tuple[Program, Settings]:
    """Return a program whose build has a level's argument, and settings with its pipeline."""
    assert program.front_end
    if f"pre-link<{level}>" not in program.front_end.pipeline:
        program = editing.with_source_edited(
            _without_added_level(program),
            editing.source_bytes(program),
            program.language,
            f"-{level}",
        )
    assert program.front_end
    return program, settings.replace(pipeline=program.front_end.pipeline)


def with_build_at_level(level: str, pipeline: str, state: State) -> State:
    """Return a state whose files are all compiled and linked at a level. This runs the compiler.

    `pipeline` is the command's own, which takes the place of any that the user has typed.
    """
    through_link = state.with_every_step().with_arguments(pipeline=pipeline)
    return with_fix(functools.partial(_at_level, level), through_link)
