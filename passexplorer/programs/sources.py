"""Makes a Program of a Compilation, by running the compiler's front end if it has one."""

import functools
import re
from pathlib import Path

from passexplorer.engine.limits import Limits
from passexplorer.programs.checking import is_bitcode
from passexplorer.programs.program import Origin, Program, with_origin
from passexplorer.toolchains import variants
from passexplorer.toolchains.compilation import STANDARD_INPUT, Compilation, FrontEndOutput
from passexplorer.toolchains.front_end import run_front_end
from passexplorer.toolchains.installed import LLVM_MAJOR
from passexplorer.toolchains.table import EXTENSIONS, source_compiler_for

# The languages that a program may be written in.
LANGUAGES = tuple(dict.fromkeys(EXTENSIONS.values()))


def compile_program(
    compilation: Compilation,
    name: str,
    limits: Limits,
    origin: Origin,
    earlier: FrontEndOutput | None = None,
) -> Program:
    """Run a compilation's front end, and return the program that has its IR.

    A compilation that has run before reads its headers as they were then. Give the output of that
    run as `earlier`, to get an `InputError` where this cannot be done.
    """
    received = origin.received or compilation.received
    ir, front_end = run_front_end(compilation.replace(received=received), limits, earlier)
    # What our own LLVM's version printed needs no check, and a newer one's IR is not ours to read.
    needs_no_check = bool(front_end.saved_module) or front_end.compilation.llvm_major > LLVM_MAJOR
    return Program(
        ir,
        name,
        compilation.language,
        None if is_bitcode(compilation.text) else compilation.text.decode("utf-8-sig", "replace"),
        limits,
        origin._replace(front_end=front_end, received=received),
        will_be_run=needs_no_check,
    )


def compile_with_default_compiler(
    text: bytes, name: str, language: str, limits: Limits, origin: Origin
) -> Program:
    """Return the program of some source, compiled with `origin.args` as if at `origin.path`."""
    # A leading - or @ would make the name an option.
    source = re.sub(r"^(?=[-@])", "./", str(origin.path)) if origin.path else STANDARD_INPUT
    try:
        folder = str(Path.cwd())
    except FileNotFoundError:
        folder = ""
    compiler = source_compiler_for(language)
    assert compiler
    compilation = compiler.default_compilation(language, source, text, origin.args, folder)
    return compile_program(compilation, name, limits, origin)


@functools.lru_cache(12)
def at_level(program: Program, level: str, limits: Limits) -> Program:
    """Return a program that has a compilation, as its compiler makes it for default<level>."""
    origin = program.origin
    front_end = program.front_end
    if front_end is None:
        assert origin.tool_line
        tool_line = variants.at_level(origin.tool_line, level, limits)
        return with_origin(program, origin._replace(tool_line=tool_line))
    compilation = front_end.compiler.at_level(front_end.compilation, level)
    recompiled = compile_program(compilation, program.name, limits, origin, front_end)
    # Whoever asks px.load for -O0 and then runs other passes wants that IR, optnone and all.
    wants_o0 = front_end.pipeline.endswith("<O0>") and not compilation.is_whole
    if not (front_end.is_edited or wants_o0):
        return recompiled
    assert recompiled.front_end
    origin = origin._replace(front_end=recompiled.front_end.for_edited_ir())
    return Program(
        program.llvm_input, program.name, program.language, program.source, limits, origin
    )
