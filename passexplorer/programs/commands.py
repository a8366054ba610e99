"""The command that a program was compiled with, and the settings that this command makes."""

import re

from passexplorer.ir import modules
from passexplorer.pipeline.codegen import Codegen
from passexplorer.pipeline.settings import Settings
from passexplorer.programs.program import Program
from passexplorer.store.saved_inputs import SavedCommand
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.given_command import command_text
from passexplorer.toolchains.received_sources import are_all_safe


def command_of(program: Program) -> str:
    """Return a program's command as one line, or "" if it has none, as IR and examples do not.

    That of a received program may be a stranger's text.
    """
    if compilation := program.compilation:
        return command_text(compilation)
    return program.origin.saved_command.text


def cpu_option_of(program: Program) -> str:
    """Return how the argument starts that chooses the CPU for a program's compiler; or ""."""
    if program.front_end is None:
        return ""
    compiler = program.front_end.compiler
    is_x86 = re.match(r"x86|i\d86", modules.triple_of(program.ir))
    return compiler.x86_cpu_option if is_x86 else compiler.cpu_option


def cpu_of_command(program: Program) -> str | None:
    """Return the CPU that a program's command names, if it names one."""
    if program.front_end is None:
        return None
    option = cpu_option_of(program)
    words = [word for word in program.front_end.compilation.args if word.startswith(option)]
    return words[-1].removeprefix(option) if words else None


def with_settings_of(compilation: Compilation, settings: Settings) -> Settings:
    """Return some settings with the pipeline of a command, and any others that it makes."""
    compiler = compilation.toolchain
    if not compiler.needs_log(compilation):
        return compiler.settings_for(compilation, settings)
    # Such a compiler is given its own arguments, so none of them becomes a setting.
    codegen = settings.codegen if compiler.makes_ir else Codegen()
    return settings.replace(pipeline=compilation.pipeline, codegen=codegen)


def settings_of_command(program: Program) -> Settings | None:
    """Return the settings with which a program's run is just what its command does; or None."""
    if compilation := program.compilation:
        return with_settings_of(compilation, Settings())
    pipeline = program.origin.saved_command.pipeline
    return Settings(pipeline=pipeline) if pipeline else None


def command_to_save(program: Program) -> SavedCommand:
    """Return what a saved trace holds of a program's command."""
    if program.front_end:
        is_whole = are_all_safe(program.front_end.compilation.args)
        return SavedCommand(command_of(program), program.front_end.pipeline, is_whole)
    return program.origin.saved_command._replace(text=command_of(program))
