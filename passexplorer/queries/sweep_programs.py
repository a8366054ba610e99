"""Loads what a sweep is given, a program or a trace, with each list of the compiler's arguments."""

import re
from typing import NamedTuple

from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError
from passexplorer.pipeline.settings import Settings
from passexplorer.programs import editing
from passexplorer.programs.loading import load_within
from passexplorer.programs.program import Program
from passexplorer.runners.log.other_compiler import other_compiler_of
from passexplorer.runners.program_runner import ProgramRunner
from passexplorer.runners.runner import Need
from passexplorer.toolchains.table import source_compiler_for
from passexplorer.trace.snapshot import Snapshot
from passexplorer.trace.trace import Trace

# A pipeline that a compiler builds for a level, which an argument such as -O3 may change.
_PRESET = re.compile(r"[\w-]+<O[0-3sz]>")


class SweptProgram(NamedTuple):
    """A program, and the settings of its rows wherever the sweep does not choose others."""

    program: Program
    settings: Settings
    # What the user should know about these rows.
    warnings: tuple[str, ...] = ()


def without_compilers_flags(settings: Settings, program: Program) -> Settings:
    """Return settings without the flags that only repeat the program's compiler command.

    A saved trace has such flags, for our own LLVM. A compiler would refuse some of them.
    """
    repeated = program.front_end.llvm_flags if program.front_end else ()
    return settings.replace(flags=tuple(flag for flag in settings.flags if flag not in repeated))


def _compilers_pipeline(program: Program) -> str:
    """Return the pipeline of the compiler that runs a program, or default<O2> for plain IR."""
    compilation = other_compiler_of(program)
    return compilation.pipeline if compilation else program.default_pipeline


def _compile_with(program: Program, args: tuple[str, ...]) -> Program:
    """Compile a program's source again, with more arguments for its compiler."""
    if program.front_end and program.front_end.is_edited:
        raise InputError(
            f"The IR of {program.name} has been edited, and compiling it with args would lose "
            "those edits. Sweep its source."
        )
    if not (other_compiler_of(program) or source_compiler_for(program.language)):
        raise InputError(
            f"args are for a compiler, and no compiler's command made {program.name}. For LLVM's "
            "own options, use flags."
        )
    return editing.with_source_edited(program, program.source, program.language, *args)


def _of_trace(trace: Trace, args: tuple[str, ...] | None) -> SweptProgram:
    """The program and the settings of a trace, to sweep. With `args`, it is compiled again."""
    runner = trace.recording.runner
    runner.require(Need.NEW_RUN)
    program, settings = runner.program, runner.settings.replace(skip=frozenset())
    warnings = []
    if runner.settings.skip:
        warnings.append(
            f"The trace of {program.name} skips steps, and its rows do not, since other settings "
            "give the steps other numbers."
        )
    if args is not None:
        pipeline = str(settings.pipeline)
        is_compilers_own = pipeline == _compilers_pipeline(program) or _PRESET.fullmatch(pipeline)
        original = runner.input if isinstance(runner, ProgramRunner) else program
        program = _compile_with(original, args)
        if not original.front_end:
            settings = without_compilers_flags(settings, program)
        if is_compilers_own:
            settings = settings.replace(pipeline=_compilers_pipeline(program))
    return SweptProgram(program, settings, tuple(warnings))


def load_for_sweep(source: object, args: tuple[str, ...] | None, limits: Limits) -> SweptProgram:
    """Load one of a sweep's programs, with arguments for its compiler unless they are None.

    A trace keeps its settings. A recorded command, and a program that is given arguments, get their
    compiler's pipeline. Any other program gets default<O2>.
    """
    if isinstance(source, Trace):
        return _of_trace(source, args)
    if args is None:
        program = load_within(source, (), limits)
    elif isinstance(source, Program | Snapshot):
        program = _compile_with(load_within(source, (), limits), args)
    else:
        program = load_within(source, args, limits)
    is_recorded_command = program.compilation is not None and program.compilation.is_whole
    if args is not None or is_recorded_command:
        return SweptProgram(program, Settings(pipeline=_compilers_pipeline(program)))
    return SweptProgram(program, Settings())
