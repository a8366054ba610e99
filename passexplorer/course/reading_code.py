"""Questions about what code does, so that an exercise need not search the text of the IR.

Text misleads: a value may be named `%alloca`, and a pass that only renames changes every line.
"""

import re

from passexplorer.errors import InputError
from passexplorer.ir.values import Function, Instruction
from passexplorer.trace.snapshot import Snapshot
from passexplorer.trace.trace import Trace

Code = Trace | Snapshot | Function
_VECTOR_TYPE = re.compile(r"<(?:vscale x )?(\d+) x ")


def _functions_of(code: Code, name: str | None) -> list[Function]:
    """Returns the function with this name, or every function if the name is None."""
    if isinstance(code, Trace):
        code = code.final
    if isinstance(code, Snapshot):
        names = code.functions if name is None else [name]
        return [code.function(function_name) for function_name in names]
    if not isinstance(code, Function):
        raise InputError(f"Expected a Trace, a Snapshot or a Function, not {code!r}.")
    if name is not None and name.removeprefix("@") != code.name:
        raise InputError(f"The function is {code.name}, not {name}. Leave out `function=`.")
    return [code]


def instructions_in(code: Code, *opcodes: str, function: str | None = None) -> list[Instruction]:
    """Returns the instructions that have one of these opcodes, or all of them if none is given.

    `code` is a Snapshot, a Function, or a Trace, which stands for its final code. Every function
    is searched, unless `function` names one.
    """
    return [
        instruction
        for searched in _functions_of(code, function)
        for instruction in searched.instructions
        if not opcodes or instruction.opcode in opcodes
    ]


def returned_constant(code: Code, *, function: str | None = None) -> int | float | None:
    """Returns the number that every `ret` returns, or None if they do not all return one number."""
    constants = set()
    for instruction in instructions_in(code, "ret", function=function):
        constants.add(instruction.operands[0].constant if instruction.operands else None)
    return constants.pop() if len(constants) == 1 else None


def vector_width(code: Code, *, function: str | None = None) -> int:
    """Returns how many elements the widest vector in the code has, or 1 if it has no vector."""
    widths = [1]
    for instruction in instructions_in(code, function=function):
        for value in (instruction, *instruction.operands):
            if vector := _VECTOR_TYPE.match(value.type):
                widths.append(int(vector[1]))
    return max(widths)
