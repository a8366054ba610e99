"""Loads after seeded writes at unknown offsets, against a bytearray.

The facts must allow the true result, or a proof could be of anything, and must allow no other.
"""

import math
import random

import pytest
from matrix import in_matrix
from meanings import Formula, run

from passexplorer.validation import terms
from passexplorer.validation.search.solver import Solver
from passexplorer.validation.semantics.facts import Level

DECLARATIONS = """
@buffer = global [16 x i8] zeroinitializer
@table = constant [16 x i8] c"0123456789abcdef"
declare void @llvm.memset.p0.i8(ptr, i8, i8, i1)
declare void @llvm.memmove.p0.p0.i8(ptr, ptr, i8, i1)
"""


class RandomWrites:
    """A function that writes to a buffer and loads from it, with the result that it must have."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.order = ("little", "big")[seed % 2]
        self.base = ("@buffer", "%buffer")[seed // 2 % 2]
        self.arguments = []
        self.lines = ["%buffer = alloca [16 x i8], align 1"]
        self.memory = bytearray(b"0123456789abcdef")
        self.lines.append(
            f"call void @llvm.memmove.p0.p0.i8(ptr {self.base}, ptr @table, i8 16, i1 false)"
        )
        for _ in range(4):
            self.random.choice((self.store, self.store, self.fill, self.move))()
        size = self.random.choice((1, 2, 4))
        pointer, offset = self.pointer()
        self.expected = int.from_bytes(self.memory[offset : offset + size], self.order)
        self.lines += [f"%r = load i{8 * size}, ptr {pointer}, align 1", f"ret i{8 * size} %r"]
        parameters = ", ".join(f"i8 %x{index}" for index in range(len(self.arguments)))
        body = "".join(f"  {line}\n" for line in self.lines)
        layout = f'target datalayout = "{"e" if self.order == "little" else "E"}-p:16:16"'
        self.text = f"{layout}{DECLARATIONS}define i{8 * size} @f({parameters}) {{\n{body}}}\n"

    def number(self, limit):
        """Returns a number, and how the IR has it: as a constant, or as a new argument."""
        value = self.random.randrange(limit)
        if self.random.random() < 0.4:
            return str(value), value
        self.arguments.append(value)
        return f"%x{len(self.arguments) - 1}", value

    def pointer(self):
        text, offset = self.number(6)
        name = f"%p{len(self.lines)}"
        self.lines.append(f"{name} = getelementptr inbounds i8, ptr {self.base}, i8 {text}")
        return name, offset

    def store(self):
        (pointer, offset), size = self.pointer(), self.random.choice((1, 2, 4))
        value = self.random.getrandbits(8 * size)
        self.lines.append(f"store i{8 * size} {value}, ptr {pointer}, align 1")
        self.memory[offset : offset + size] = value.to_bytes(size, self.order)

    def fill(self):
        (pointer, offset), (length, count), (byte, value) = (
            self.pointer(),
            *map(self.number, (6, 99)),
        )
        self.lines.append(
            f"call void @llvm.memset.p0.i8(ptr {pointer}, i8 {byte}, i8 {length}, i1 false)"
        )
        self.memory[offset : offset + count] = bytes([value]) * count

    def move(self):
        (to, offset), (origin, start), (length, count) = (
            self.pointer(),
            self.pointer(),
            self.number(8),
        )
        operands = f"ptr {to}, ptr {origin}, i8 {length}, i1 false"
        self.lines.append(f"call void @llvm.memmove.p0.p0.i8({operands})")
        self.memory[offset : offset + count] = self.memory[start : start + count]


@pytest.mark.parametrize("seeds", [range(12), in_matrix(range(12, 300))], ids=str)
def test_a_load_gets_the_bytes_that_were_written(seeds):
    for seed in seeds:
        case = RandomWrites(seed)
        (result,) = run(case.text, "@f", case.arguments).returned
        assert result.bits.value == case.expected, seed

        formula = Formula(case.text)
        pairs = zip(formula.unknowns, formula.scalars(case.arguments), strict=True)
        given = [terms.equal(*fields) for pair in pairs for fields in zip(*pair, strict=True)]
        is_right = terms.and_(
            terms.not_(terms.or_(formula.ub, formula.result.poison)),
            terms.equal(
                formula.result.bits, terms.constant(case.expected, formula.result.bits.sort)
            ),
        )
        known = [*given, *formula.pair.facts([is_right], Level.BYTES)]
        assert Solver(math.inf).is_satisfiable([*known, is_right]) is True, seed
        assert Solver(math.inf).is_satisfiable([*known, terms.not_(is_right)]) is False, seed
