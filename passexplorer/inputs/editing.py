"""Programs made from others, by an edit to their IR or their source."""

from passexplorer.inputs.loading import from_source
from passexplorer.inputs.program import Program, origin_of, with_ir_edited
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


def edited(program: Program, text: str, language: str, *more: str) -> Program:
    """A program from edited source, compiled as the original was, and with any more args."""
    args, path = origin_of(program).args, origin_of(program).path
    if language != program.language:
        args = ()
    elif path and language in ("c", "c++"):
        args = (*args, f"-iquote{path.absolute().parent}")
    return from_source(text, language, args=(*args, *more))
