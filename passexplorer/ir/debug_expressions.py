"""Writes a DIExpression as a formula, such as `%i + 1`."""

import re
from collections.abc import Sequence

_OPERATION = re.compile(r"DW_OP_(\w+)((?:, (?!DW_OP_)\w+)*)")
_OPERATORS = {
    **{"plus": "+", "minus": "-", "mul": "*", "div": "/", "mod": "%", "and": "&", "or": "|"},
    **{"xor": "^", "shl": "<<", "shr": ">>", "shra": ">>", "eq": "==", "ne": "!="},
    **{"lt": "<", "le": "<=", "gt": ">", "ge": ">="},
}
_WITHOUT_EFFECT = ("stack_value", "LLVM_tag_offset")


def _bracketed(term: str) -> str:
    """A term in a form that can be an operand."""
    is_one_load = term.startswith("[") and term.endswith("]") and term.count("[") == 1
    return f"({term})" if " " in term and not is_one_load else term


def _apply(name: str, arguments: list[str], stack: list[str], operands: Sequence[str]) -> None:
    """Do one operation on a stack of formulas. Raises `LookupError` if that cannot be done."""
    if name == "LLVM_arg":
        stack.append(operands[int(arguments[0])])
    elif name in ("constu", "consts"):
        number = int(arguments[0])
        stack.append(str(number - 2**64 if name == "consts" and number >= 2**63 else number))
    elif name.startswith("lit"):
        stack.append(name.removeprefix("lit"))
    elif name == "plus_uconst":
        stack.append(f"{_bracketed(stack.pop())} + {arguments[0]}")
    elif name in ("deref", "deref_size"):
        stack.append(f"[{stack.pop()}]")
    elif name == "not":
        stack.append(f"~{_bracketed(stack.pop())}")
    elif name == "LLVM_entry_value":
        stack.append(f"{stack.pop()} on entry")
    elif name == "LLVM_convert":
        sign = "u" if arguments[1].endswith("unsigned") else "i"
        stack.append(f"{sign}{arguments[0]}({stack.pop()})")
    elif name not in _WITHOUT_EFFECT:
        right, left = stack.pop(), stack.pop()
        stack.append(f"{_bracketed(left)} {_OPERATORS[name]} {_bracketed(right)}")


def formula_of(operands: Sequence[str], expression: str) -> str:
    """The formula that an expression computes from its operands. `[x]` is the memory at x.

    An expression that has a rare operation is given as LLVM prints it.
    """
    stack = [] if "DW_OP_LLVM_arg" in expression else list(operands)
    try:
        for name, arguments in _OPERATION.findall(expression):
            _apply(name, arguments.split(", ")[1:], stack, operands)
        return stack[-1]
    except (LookupError, ValueError):
        return f"{', '.join(operands)} with !DIExpression({expression})"
