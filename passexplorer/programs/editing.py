"""Programs made from others, by an edit to their IR or their source."""

import codecs
import contextlib
import re
from pathlib import Path

from passexplorer.engine.limits import DEFAULT_LIMITS
from passexplorer.errors import InputError
from passexplorer.ir import modules
from passexplorer.programs import sources
from passexplorer.programs.checking import check_text
from passexplorer.programs.loading import program_from, read
from passexplorer.programs.program import (
    NO_FILE,
    Program,
    inherited,
    with_ir_edited,
)
from passexplorer.toolchains import received_sources
from passexplorer.toolchains.commands import Command
from passexplorer.toolchains.diagnostics import under_name


def without_noinline(program: Program) -> Program:
    """A copy whose functions may be inlined, unless they are optnone, which needs noinline."""
    return with_ir_edited(
        program,
        lambda ir: modules.without_attributes(ir, ["noinline"], lambda own: "optnone" not in own),
    )


def with_unrolling_allowed(program: Program) -> Program:
    """A copy in which no loop's metadata forbids unrolling."""
    return with_ir_edited(program, modules.with_unrolling_allowed)


def with_attributes(program: Program, *names: str) -> Program:
    """A copy in which every definition has these attributes."""
    return with_ir_edited(program, lambda ir: modules.with_attributes(ir, names))


def compiled_afresh(program: Program) -> Program:
    """A program of source, without the edits to its IR."""
    return edited(program, program.source, program.language)


def _in_language(command: Command, language: str) -> tuple[Command, list[str]]:
    """clang's command for another of its languages, and a note on what had to go."""
    if language == command.language:
        return command, []
    gone = [word for word in command.args if re.match("--?std=", word)]
    args = (*(word for word in command.args if word not in gone), "-x", language)
    notes = [f"{word} is for {command.language}, and was left out." for word in gone]
    return command.replace(language=language, args=args), notes


def source_bytes(program: Program) -> bytes:
    """Its `source` as it was compiled, with any bytes that are not UTF-8."""
    if build := program.origin.build:
        return build.text
    if program.llvm_input.decode(errors="replace") == program.source:
        return program.llvm_input
    return program.source.encode(errors="replace")


def _edited(
    program: Program, data: bytes, language: str, more: tuple[str, ...], reads_current_files: bool
) -> Program:
    origin = program.origin
    is_clangs = {language, program.language}.isdisjoint(("llvm", "mir", "rust"))
    if not (origin.build and (language == program.language or is_clangs)):
        # With the file's path, a compiler finds the headers or the modules beside it.
        path = origin.build.command.path if origin.build else origin.path
        args, notes = more, []
        if origin.received and language not in ("llvm", "mir"):
            saved = origin.args if language == program.language else ()
            args, notes = (*saved, *more), [received_sources.note_on_arguments(saved)]
        origin = inherited(origin)._replace(args=args, path=path, notes=tuple(notes))
        return program_from(data, program.name, language, DEFAULT_LIMITS, origin)
    command, notes = _in_language(origin.build.command, language)
    command, first = command.replace(args=(*command.args, *more)), origin.build
    if reads_current_files:
        command = command.reading_current_files()
    # The Python that makes it again has only the text, and so needs to be told where headers are.
    beside = [f"-iquote{command.path.parent}"] if command.path and language != "rust" else []
    beside += [f"-working-directory={command.folder}"] * (command.is_whole and language != "rust")
    origin = inherited(origin)._replace(
        args=(*command.args, *beside),
        path=origin.path or command.path,
        notes=(*origin.notes, *notes),
    )
    check_text(data, program.name)
    return sources.program_of(command, data, program.name, DEFAULT_LIMITS, origin, first=first)


def edited(
    program: Program,
    text: str | bytes,
    language: str,
    *more: str,
    reads_current_files: bool = False,
) -> Program:
    """A program from edited source, compiled as the original was, and with any more args.

    The program's own `source` stands for its real bytes, which need not be UTF-8. Its headers are
    those that it was loaded with, unless it `reads_current_files`.
    """
    if isinstance(text, str):
        text = source_bytes(program) if text == program.source else text.encode(errors="replace")
    try:
        return _edited(program, text, language, more, reads_current_files)
    except InputError as problem:
        message = str(problem)
        if program.name != NO_FILE:
            message = under_name(message, program.name)
        received = program.origin.received
        raise InputError(received.explained(message) if received else message) from None


def file_of(program: Program) -> Path | None:
    """The file whose text is its `source`, or an earlier or later version of that."""
    origin = program.origin
    if origin.build:
        return origin.build.command.path or origin.path
    is_as_loaded = origin.call.startswith("px.load(") and origin.call.endswith(("')", '")'))
    if is_as_loaded and origin.path and origin.path.suffix in (".ll", ".mir"):
        return origin.path
    return None


def _bytes_on_disk(program: Program) -> bytes | None:
    """What its file holds, unless it has none, or its IR has been edited since it was compiled."""
    path, build = file_of(program), program.origin.build
    return read(path) if path and path.is_file() and not (build and build.is_edited) else None


def _has_lines_of(program: Program, data: bytes) -> bool:
    """Whether a text is the program's, but for a byte order mark and the kind of line end."""
    if program.origin.build or program.source == program.ir:
        texts = source_bytes(program), data
        ours, theirs = (text.removeprefix(codecs.BOM_UTF8).splitlines() for text in texts)
        return ours == theirs
    # IR that had to be completed has kept only its text.
    return data.decode("utf-8-sig", "replace").splitlines() == program.source.splitlines()


def bytes_as_loaded(program: Program) -> bytes:
    """`source_bytes`, with the line ends of the file for IR, which does not keep them."""
    if not program.origin.build:
        with contextlib.suppress(InputError):
            if (data := _bytes_on_disk(program)) and _has_lines_of(program, data):
                return data
    return source_bytes(program)


def has_changed_on_disk(program: Program) -> bool:
    """Whether its own file now holds other lines."""
    data = _bytes_on_disk(program)
    return data is not None and not _has_lines_of(program, data)


def changed_headers(program: Program) -> list[str]:
    """The other files that it was compiled from, and that are no longer as they were."""
    build = program.origin.build
    loaded = build and build.command.loaded_files
    return [*loaded.edited_files(), *loaded.lost_files()] if loaded else []


def reloaded(program: Program) -> Program:
    """From its file and its headers as they are now. It is the same one if nothing has changed."""
    if (data := _bytes_on_disk(program)) is None:
        return program
    if program.origin.build:
        fresh = edited(program, data, program.language, reads_current_files=True)
    else:
        origin = program.origin._replace(notes=())
        fresh = program_from(data, program.name, program.language, DEFAULT_LIMITS, origin)
    is_same = (fresh.ir, source_bytes(fresh)) == (program.ir, source_bytes(program))
    return program if is_same else fresh
