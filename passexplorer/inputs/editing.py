"""Programs made from others, by an edit to their IR or their source."""

import re
from pathlib import Path

from passexplorer.engine.limits import DEFAULT_LIMITS
from passexplorer.errors import InputError
from passexplorer.inputs import sources
from passexplorer.inputs.checking import check_text
from passexplorer.inputs.commands import Command
from passexplorer.inputs.diagnostics import under_name
from passexplorer.inputs.loading import program_from, read
from passexplorer.inputs.program import NO_FILE, Origin, Program, origin_of, with_ir_edited
from passexplorer.ir import modules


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


def compiles_as_before(program: Program) -> bool:
    """Whether its source still gives the same IR. A header may have changed, or be gone."""
    try:
        return compiled_afresh(program).ir == program.ir
    except InputError:
        return False


def _in_language(command: Command, language: str) -> tuple[Command, list[str]]:
    """clang's command for another of its languages, and a note on what had to go."""
    if language == command.language:
        return command, []
    gone = [word for word in command.args if re.match("--?std=", word)]
    args = (*(word for word in command.args if word not in gone), "-x", language)
    notes = [f"{word} is for {command.language}, and was left out." for word in gone]
    return command.replace(language=language, args=args), notes


def _edited(program: Program, data: bytes, language: str, more: tuple[str, ...]) -> Program:
    origin = origin_of(program)
    is_clangs = {language, program.language}.isdisjoint(("llvm", "mir", "rust"))
    if not (origin.build and (language == program.language or is_clangs)):
        # With the file's path, a compiler finds the headers or the modules beside it.
        path = origin.build.command.path if origin.build else origin.path
        return program_from(data, program.name, language, DEFAULT_LIMITS, Origin("", more, path))
    command, notes = _in_language(origin.build.command, language)
    command = command.replace(args=(*command.args, *more))
    # The Python that makes it again has only the text, and so needs to be told where headers are.
    beside = [f"-iquote{command.path.parent}"] if command.path and language != "rust" else []
    beside += [f"-working-directory={command.folder}"] * (command.is_whole and language != "rust")
    origin = Origin(args=(*command.args, *beside), path=origin.path, notes=(*origin.notes, *notes))
    check_text(data, program.name)
    return sources.program_of(command, data, program.name, DEFAULT_LIMITS, origin)


def edited(program: Program, text: str, language: str, *more: str) -> Program:
    """A program from edited source, compiled as the original was, and with any more args."""
    try:
        return _edited(program, text.encode(errors="replace"), language, more)
    except InputError as problem:
        if program.name == NO_FILE:
            raise
        raise InputError(under_name(str(problem), program.name)) from None


def _file_of(program: Program) -> Path | None:
    """The text file that it was made from, unless its IR has been edited since."""
    origin = origin_of(program)
    if origin.build:
        return None if origin.build.is_edited else origin.build.command.path
    is_as_loaded = origin.call.startswith("px.load(") and origin.call.endswith(("')", '")'))
    return (
        origin.path
        if is_as_loaded and origin.path and origin.path.suffix in (".ll", ".mir")
        else None
    )


def _text_on_disk(program: Program) -> str | None:
    path = _file_of(program)
    return read(path).decode("utf-8-sig", "replace") if path and path.is_file() else None


def has_changed_on_disk(program: Program) -> bool:
    """Whether its own file now holds other lines."""
    text = _text_on_disk(program)
    return text is not None and text.splitlines() != program.source.splitlines()


def reloaded(program: Program) -> Program:
    """From its file and its headers as they are now. It is the same one if nothing has changed."""
    if (text := _text_on_disk(program)) is None:
        return program
    fresh = edited(program, text, program.language)
    return program if (fresh.ir, fresh.source) == (program.ir, program.source) else fresh
