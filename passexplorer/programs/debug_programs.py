"""The same program with full debug information, which names its variables."""

from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError
from passexplorer.programs import sources
from passexplorer.programs.loading import EXAMPLES, example, example_names
from passexplorer.programs.program import Program

# The examples ship in this form too, so that they need no compiler for it.
EXAMPLES_WITH_VARIABLES = EXAMPLES / "with_variables"


def _example_name(program: Program) -> str | None:
    """The name of the example that a program is, or None if it is none."""
    name = program.name.removesuffix(".c")
    if name in example_names() and example(name).llvm_input == program.llvm_input:
        return name
    return None


def can_have_variables(program: Program) -> bool:
    """Whether `with_variables` can make a program again."""
    if program.front_end:
        compilation = program.front_end.compilation
        return compilation.language not in ("llvm", "mir") and not compilation.starts_at_link
    return _example_name(program) is not None


def with_variables(program: Program, limits: Limits) -> Program:
    """Make a program that `can_have_variables` again, with full debug information.

    Of the edits that may have been made to its IR, only `without_optnone` is made again.
    """
    front_end = program.front_end
    if front_end is None:
        ir = (EXAMPLES_WITH_VARIABLES / f"{_example_name(program)}.ll").read_bytes()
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
