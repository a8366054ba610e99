"""Each instruction's opcode, type and operands are those that LLVM's own reader finds."""

import llvmlite.binding as llvmlite
import pytest
from oracles import case
from real_code import real_trace
from unusual_code import KINDS, stress, unusual

import passexplorer as px
from passexplorer.ir.tokens import KINDS as TOKEN_KINDS
from passexplorer.ir.tokens import tokens_of

_LOCAL = (px.ir.Argument, px.ir.Block, px.ir.Instruction)


def ours(function):
    everything = (*function.arguments, *function.blocks, *function.instructions)
    index = {value: at for at, value in enumerate(everything)}
    for instruction in function.instructions:
        operands = [
            (v.type, index[v] if isinstance(v, _LOCAL) else None) for v in instruction.operands
        ]
        yield instruction.opcode, instruction.type, operands


def type_of(value):
    # A named struct comes with its body.
    return str(value.type).partition(" = type ")[0]


def theirs(function):
    blocks = list(function.blocks)
    instructions = [instruction for block in blocks for instruction in block.instructions]
    index = {value: at for at, value in enumerate((*function.arguments, *blocks, *instructions))}
    for instruction in instructions:
        yield (
            instruction.opcode,
            type_of(instruction),
            [(type_of(v), index.get(v)) for v in instruction.operands],
        )


def assert_read_as_llvm_does(snapshot):
    assert snapshot.functions
    with llvmlite.parse_assembly(snapshot.module, llvmlite.create_context()) as module:
        defined = (function for function in module.functions if not function.is_declaration)
        for name, function in zip(snapshot.functions, defined, strict=True):
            our_function = snapshot.function(name)
            for instruction, parsed, right in zip(
                our_function.instructions, ours(our_function), theirs(function), strict=True
            ):
                assert parsed == right, instruction.text
            for line in snapshot.text(name, metadata=True).splitlines():
                assert sum(token // TOKEN_KINDS for token in tokens_of(line)) == len(line)


@pytest.mark.parametrize("kind", KINDS)
def test_unusual_code(kind):
    trace = px.run(unusual(kind), KINDS[kind][2])
    assert_read_as_llvm_does(trace.initial)
    assert_read_as_llvm_does(trace.final)


@pytest.mark.parametrize("seed", range(10))
def test_random_instructions(seed):
    assert_read_as_llvm_does(px.run(stress(seed), []).final)


def test_rare_forms():
    assert_read_as_llvm_does(px.run(case("rare-forms.ll"), []).final)


@pytest.mark.parametrize("run", [("containers", "O3"), ("bmp-g", "O2")])
def test_real_code(run):
    assert_read_as_llvm_does(real_trace(*run).final)
