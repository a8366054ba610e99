"""Makes a program of another, by an edit to its IR or its source, or by reading its file again."""

import codecs
import contextlib
from collections.abc import Sequence
from pathlib import Path

from passexplorer.engine.limits import DEFAULT_LIMITS
from passexplorer.errors import InputError
from passexplorer.ir import modules
from passexplorer.programs import sources
from passexplorer.programs.checking import is_bitcode
from passexplorer.programs.loading import program_from
from passexplorer.programs.program import (
    NO_FILE,
    Program,
    front_end_of_source,
    inherited_origin,
    with_ir_edited,
)
from passexplorer.support.input_files import check_text, read_input
from passexplorer.toolchains import received_sources, variants
from passexplorer.toolchains.compilation import Compilation, FrontEndOutput
from passexplorer.toolchains.diagnostics import with_source_named
from passexplorer.toolchains.table import source_compiler_for


def without_noinline(program: Program) -> Program:
    """Return a copy without `noinline`, except on `optnone` functions, which must have it."""

    def edit(ir: str) -> str:
        """Return the IR without `noinline`, except in the attribute groups that have `optnone`."""
        return modules.without_attributes(
            ir, ["noinline"], lambda attributes: "optnone" not in attributes
        )

    return with_ir_edited(program, edit)


def with_unrolling_allowed(program: Program) -> Program:
    """Return a copy in which no loop's metadata forbids unrolling."""
    return with_ir_edited(program, modules.with_unrolling_allowed)


def with_attributes(program: Program, *names: str) -> Program:
    """Return a copy in which every function that is defined has these attributes."""
    return with_ir_edited(program, lambda ir: modules.with_attributes(ir, names))


def name_when_reduced(file_name: str | None) -> str:
    """Return a name for the IR that is left of a file's program or, given None, of pasted text."""
    stem = Path(file_name).stem.removesuffix(".reduced") if file_name else ""
    return "reduced.ll" if stem in ("", "reduced") else f"{stem}.reduced.ll"


def compile_again(program: Program) -> Program:
    """Compile a program's source again, which undoes any edits to its IR."""
    return with_source_edited(program, program.source, program.language)


def source_bytes(program: Program) -> bytes:
    """Return a program's `source` as it was compiled, with any bytes that are not UTF-8."""
    if front_end := front_end_of_source(program):
        text = front_end.compilation.text
        return program.source.encode(errors="replace") if is_bitcode(text) else text
    if program.llvm_input.decode(errors="replace") == program.source:
        return program.llvm_input
    return program.source.encode(errors="replace")


def _by_same_compiler(
    program: Program,
    front_end: FrontEndOutput,
    text: bytes,
    language: str,
    args: Sequence[str],
    *,
    reads_current_files: bool,
) -> Program:
    """Compile edited source with the command that the program was compiled with."""
    compiler = front_end.compiler
    if text == source_bytes(program):
        # Bitcode is shown as text, and stays bitcode until that text is edited.
        text = front_end.compilation.text
    compilation, notes = compiler.in_language(front_end.compilation, language)
    compilation = compiler.with_arguments(compilation, args).replace(text=text)
    if reads_current_files:
        link = compilation.link.reloaded() if compilation.link else None
        compilation = compilation.replace(loaded_files=None, link=link)
    origin = inherited_origin(program.origin)._replace(
        saved_llvm_flags=program.origin.saved_llvm_flags,
        # The Python that makes it again has only the text, so it must be told where headers are.
        args=(*compilation.args, *compiler.arguments_for_pasted_source(compilation)),
        path=program.origin.path or compilation.path,
        notes=(*program.origin.notes, *notes),
    )
    check_text(text, program.name)
    return sources.compile_program(compilation, program.name, DEFAULT_LIMITS, origin, front_end)


def _for_same_tool(
    program: Program, tool_line: Compilation, text: bytes, args: Sequence[str]
) -> Program:
    """Return the program of edited IR, which is still the input of another LLVM's opt or llc."""
    tool_line = variants.with_arguments(tool_line, args, DEFAULT_LIMITS)
    origin = inherited_origin(program.origin)._replace(
        path=program.origin.path, notes=program.origin.notes, tool_line=tool_line
    )
    return Program(text, program.name, program.language, origin=origin, will_be_run=True)


def _by_default_compiler(
    program: Program, text: bytes, language: str, args: Sequence[str]
) -> Program:
    """Return the program of edited IR, or of source for which the program has no command."""
    origin = program.origin
    # With the file's path, a compiler finds the headers or the modules beside it.
    front_end = front_end_of_source(program)
    path = front_end.compilation.path if front_end else origin.path
    saved_args: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    if origin.received and source_compiler_for(language):
        is_complete = False
        if language == program.language:
            saved_args = origin.args
            is_complete = origin.saved_command.is_saved_whole
        notes = (received_sources.note_on_arguments(saved_args, is_complete=is_complete),)
    origin = inherited_origin(origin)._replace(
        args=(*saved_args, *args), path=path, notes=notes, saved_llvm_flags=origin.saved_llvm_flags
    )
    return program_from(text, program.name, language, DEFAULT_LIMITS, origin)


def _program_of_edit(
    program: Program, text: bytes, language: str, args: Sequence[str], *, reads_current_files: bool
) -> Program:
    """Return the program of edited text, by the same command as before if that can take it."""
    is_same_language = language == program.language
    if program.front_end and not front_end_of_source(program):
        if is_same_language and not args:
            # The edited IR stays tied to the compiler that runs its passes.
            origin = program.origin._replace(call="")
            return Program(text, program.name, language, origin=origin)
    elif front_end := program.front_end:
        compiles_both = all(map(front_end.compiler.compiles, (language, program.language)))
        if is_same_language or compiles_both:
            return _by_same_compiler(
                program, front_end, text, language, args, reads_current_files=reads_current_files
            )
    tool_line = program.origin.tool_line
    if tool_line and is_same_language and tool_line.toolchain.needs_log(tool_line):
        return _for_same_tool(program, tool_line, text, args)
    return _by_default_compiler(program, text, language, args)


def with_source_edited(
    program: Program,
    text: str | bytes,
    language: str,
    *args: str,
    reads_current_files: bool = False,
) -> Program:
    """Return the program of edited source, compiled as the original was, with any more `args`.

    The program's own `source` stands for its real bytes, which need not be UTF-8. Its headers are
    those that it was loaded with, unless it `reads_current_files`.
    """
    if isinstance(text, str):
        text = source_bytes(program) if text == program.source else text.encode(errors="replace")
    try:
        return _program_of_edit(
            program, text, language, args, reads_current_files=reads_current_files
        )
    except InputError as problem:
        message = str(problem)
        if program.name != NO_FILE:
            message = with_source_named(message, program.name)
        received = program.origin.received
        raise InputError(received.explained(message) if received else message) from None


def file_of(program: Program) -> Path | None:
    """Return the file that holds a program's `source`, or another version of it; or None."""
    origin = program.origin
    if front_end := front_end_of_source(program):
        # The text of bitcode must never be saved in its file.
        if front_end.compilation.starts_at_link or is_bitcode(front_end.compilation.text):
            return None
        return front_end.compilation.path or origin.path
    is_as_loaded = origin.call.startswith("px.load(") and origin.call.endswith(("')", '")'))
    if is_as_loaded and origin.path and origin.path.suffix in (".ll", ".mir"):
        return origin.path
    return None


def _bytes_on_disk(program: Program) -> bytes | None:
    """Return what a program's file holds now; None if it has none, or if its IR has been edited."""
    if program.front_end and program.front_end.is_edited:
        return None
    path = file_of(program)
    return read_input(path) if path and path.is_file() else None


def _lines_of(data: bytes) -> list[bytes]:
    return data.removeprefix(codecs.BOM_UTF8).splitlines()


def _is_source_of(program: Program, data: bytes) -> bool:
    """Whether a text is the program's, but for a byte order mark and the kind of line end."""
    if program.front_end or program.source == program.ir:
        return _lines_of(source_bytes(program)) == _lines_of(data)
    # IR that had to be completed has kept only its decoded text.
    return data.decode("utf-8-sig", "replace").splitlines() == program.source.splitlines()


def bytes_as_loaded(program: Program) -> bytes:
    """Return `source_bytes`, but with the file's line ends for IR, which does not keep them."""
    if not program.front_end:
        with contextlib.suppress(InputError):
            data = _bytes_on_disk(program)
            if data and _is_source_of(program, data):
                return data
    return source_bytes(program)


def has_changed_on_disk(program: Program) -> bool:
    """Whether a program's own file now holds other lines than its source."""
    data = _bytes_on_disk(program)
    return data is not None and not _is_source_of(program, data)


def changed_headers(program: Program) -> list[str]:
    """Return the other files that a program was compiled from, and that have changed since."""
    if program.front_end is None:
        return []
    loaded = program.front_end.compilation.loaded_files
    link = program.front_end.compilation.link
    headers = [*loaded.edited_files(), *loaded.lost_files()] if loaded else []
    if link:
        headers += link.loading.changed_files()
    return headers


def reload_program(program: Program) -> Program:
    """Return a program from its file and headers as they are now; itself if none has changed."""
    data = _bytes_on_disk(program)
    if data is None:
        return program
    if program.front_end:
        fresh = with_source_edited(program, data, program.language, reads_current_files=True)
    else:
        origin = program.origin._replace(notes=())
        fresh = program_from(data, program.name, program.language, DEFAULT_LIMITS, origin)
    is_same = fresh.ir == program.ir and source_bytes(fresh) == source_bytes(program)
    link = program.compilation.link if program.compilation else None
    if not is_same or (link and link.loading.changed_files()):
        return fresh
    return program
