"""What a copy of an instruction has in common with its original."""

import re
from typing import NamedTuple

from passexplorer.ir.names import NAME, STRING, defined_by, name_of
from passexplorer.ir.parsing import opcode_of
from passexplorer.ir.references import types_in

_PART = re.compile(
    # Attributes, which a copy may gain or lose.
    rf"{STRING}|\balign \d+|\b(?:dereferenceable\w*|range|initializes)\((?:[^()]|\([^()]*\))*\)"
    rf"|(@{NAME}(?=\()|\d+ x |\b(?:i\d+|ptr|half|float|double|void|eq|ne|[suo][lg][te])\b)"
    rf"|([%@]{NAME}|(?<![\w.])-?\d[-+\w.]*|\b(?:null|true|false|undef|poison|zeroinitializer)\b)"
)
_SUFFIXES = re.compile(r"(?<=.)[.\d].*")
# What cloning passes add to a name. LLVM then adds a number if the name is taken.
_INLINED = re.compile(r"(?:\.i\d*)+")
_DUPLICATED = re.compile(
    r"(?:\.(?:\d+|epil|prol|peel|us|lver\.orig|ldist|preloop|postloop|split|jt|thread)\d*)+"
)


class Shape(NamedTuple):
    """An instruction without its metadata, flags and attributes."""

    result: str  # as in "%x", or ""
    opcode: str  # an invoke counts as a call, since inlining turns the one into the other
    fixed: tuple[str, ...]  # its types, predicate and callee
    operands: list[str]

    @property
    def name(self) -> str:
        """The name of its result, or "" if that is only a number or there is none."""
        return "" if self.result[1:].isdigit() else name_of(self.result)

    @property
    def kind(self) -> tuple[str, ...]:
        """The parts that every copy shares, including its name up to any dot or digit."""
        return (self.opcode, _SUFFIXES.sub("", self.name), *self.fixed)


def shape_of(line: str) -> Shape:
    """Returns the Shape of an instruction, given its first line without metadata."""
    result = defined_by(line)
    opcode = opcode_of(line)
    types = types_in(line)
    fixed = []
    operands = []
    for kept, operand in _PART.findall(line, line.index(result) + len(result)):
        if kept or operand in types:
            fixed.append(kept or operand)
        elif operand:
            operands.append(operand)
    return Shape(result, "call" if opcode == "invoke" else opcode, tuple(fixed), operands)


def suffixes_added(original: str, copy: str, *, is_inlined: bool) -> int | None:
    """Returns how many suffixes cloning added to the name `original` to give `copy`.

    It returns None if cloning cannot have made the one name from the other.
    """
    if not copy.startswith(original):
        return None
    added = copy[len(original) :]
    suffixes = _INLINED if is_inlined else _DUPLICATED
    if suffixes.fullmatch(added):
        return added.count(".")
    if not is_inlined and (not added or added.isdigit()):
        return 0
    return None
