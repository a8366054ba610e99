"""The same program with full debug information, which names its variables."""

from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError
from passexplorer.programs import sources
from passexplorer.programs.loading import EXAMPLES, example_names
from passexplorer.programs.program import Program

# The examples ship in this form too, so that they need no compiler for it.
EXAMPLES_WITH_VARIABLES = EXAMPLES / "with_variables"


def is_example(file_name: str, ir: bytes) -> bool:
    """Whether the program that has a name and some IR is one of the examples, unchanged."""
    name = file_name.removesuffix(".c")
    return name in example_names() and (EXAMPLES / f"{name}.ll").read_bytes() == ir


def can_have_variables(program: Program) -> bool:
    """Whether `with_variables` can make a program again."""
    if program.front_end:
        compilation = program.front_end.compilation
        return compilation.language not in ("llvm", "mir") and not compilation.starts_at_link
    return is_example(program.name, program.llvm_input)


def with_variables(program: Program, limits: Limits) -> Program:
    """Make a program that `can_have_variables` again, with full debug information.

    Of the edits that may have been made to its IR, only `without_optnone` is made again.
    """
    front_end = program.front_end
    if front_end is None:
        ir = (EXAMPLES_WITH_VARIABLES / program.name).with_suffix(".ll").read_bytes()
        return Program(
            ir, program.name, "c", program.source, limits, program.origin, will_be_run=True
        )
    compiler = front_end.compiler
    compilation = compiler.with_arguments(front_end.compilation, compiler.full_debug_arguments)
    try:
        compiled = sources.compile_program(
            compilation, program.name, limits, program.origin, front_end
        )
    except InputError as problem:
        raise InputError(
            f"Variables need full debug information, and {compiler.name} could not give it. "
            f"{problem}"
        ) from None
    if front_end.is_edited and program.without_optnone() is program:
        return compiled.without_optnone()
    return compiled
