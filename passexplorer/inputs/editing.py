"""Programs made from others, by an edit to their IR or their source."""

from passexplorer.engine.limits import DEFAULT_LIMITS
from passexplorer.inputs import sources
from passexplorer.inputs.checking import check_text
from passexplorer.inputs.loading import from_source
from passexplorer.inputs.program import Origin, Program, origin_of, with_ir_edited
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


def edited(program: Program, text: str, language: str, *more: str) -> Program:
    """A program from edited source, compiled as the original was, and with any more args."""
    origin = origin_of(program)
    if language != program.language or not origin.build:
        return from_source(text, language, args=more)
    command = origin.build.command
    command = command.replace(args=(*command.args, *more))
    # The Python that makes it again has only the text, and so needs to be told where headers are.
    beside = [f"-iquote{command.path.parent}"] if command.path and language != "rust" else []
    beside += [f"-working-directory={command.folder}"] * (command.is_whole and language != "rust")
    origin = Origin(args=(*command.args, *beside), path=origin.path, notes=origin.notes)
    data = text.encode(errors="replace")
    check_text(data, program.name)
    return sources.program_of(command, data, program.name, DEFAULT_LIMITS, origin)
