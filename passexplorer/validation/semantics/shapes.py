"""Instructions that pick, move and repack values: select, freeze, bitcast, and those on vectors."""

import functools
from collections.abc import Callable

from passexplorer.ir.model.layout import TypeModel
from passexplorer.ir.model.parts import InstructionModel
from passexplorer.validation import terms
from passexplorer.validation.semantics import float_classes, floating_point
from passexplorer.validation.semantics.state import ExecutionState, ResultLane
from passexplorer.validation.semantics.values import (
    DEFINED,
    NO_OBJECT,
    UNDEF,
    Scalar,
    Scalars,
    is_tainted,
    leaves_of,
    pick,
    poison_of,
)
from passexplorer.validation.terms import FALSE, TRUE, Term


def with_fast_math(state: ExecutionState, instruction: InstructionModel, value: Scalars) -> Scalars:
    """Returns the result of a select, a phi or a call, as its fast-math flags leave it."""
    if not instruction.flags & {"fast", "nnan", "ninf", "nsz"}:
        return value
    results = []
    for index, (scalar, kind) in enumerate(zip(value, instruction.type.leaves, strict=True)):
        lane = ResultLane(state, instruction, index, [scalar])
        form = float_classes.format_of(kind)
        bits = floating_point.under_flags(lane, form, lane.operands[0].bits, "the result")
        results.append(lane.result(bits, "flags"))
    return tuple(results)


def _picked_result(lane: ResultLane, result: Scalar, given: list[Scalar], name: str = "") -> Scalar:
    """Returns a result that the lane's one operand picked from among the given scalars."""
    (deciding,) = lane.operands
    result = result._replace(poison=terms.or_(deciding.poison, result.poison))
    if deciding.undef is DEFINED:
        return result
    if lane.state.environment.is_exact:
        result = lane.state.environment.instance(result)
    lane.operands = [deciding, *given]
    result = lane.with_taint(result, [deciding], name)
    lane.operands = [deciding]
    return result


def select(
    state: ExecutionState, instruction: InstructionModel, operands: list[Scalars]
) -> Scalars:
    """Executes select, which is poison only by its condition or by the operand that it picks."""
    lanes = [ResultLane(state, instruction, index, [bit]) for index, bit in enumerate(operands[0])]
    results = []
    for index, (first, second) in enumerate(zip(operands[1], operands[2], strict=True)):
        lane = lanes[index if len(lanes) > 1 else 0]
        picked = pick(terms.to_truth(lane.operands[0].bits), first, second)
        results.append(_picked_result(lane, picked, [first, second]))
    return with_fast_math(state, instruction, tuple(results))


def freeze(
    state: ExecutionState, instruction: InstructionModel, operands: list[Scalars]
) -> Scalars:
    """Executes freeze. A pointer that it makes up may access nothing."""
    results = []
    for index, scalar in enumerate(operands[0]):
        is_free = terms.or_(scalar.poison, terms.equal(scalar.undef, UNDEF))
        if is_free is FALSE and scalar.undef is DEFINED:
            results.append(scalar)
            continue
        choice = state.choose(instruction, f"freeze {index}", scalar.bits.sort)
        bits = scalar.bits
        if is_free is not TRUE and scalar.undef is not DEFINED:
            bits = terms.ite(is_tainted(scalar), state.environment.frozen(scalar, choice), bits)
        provenance = terms.ite(is_free, NO_OBJECT, scalar.provenance)
        results.append(Scalar(terms.ite(is_free, choice, bits), provenance=provenance))
    return tuple(results)


def repack(
    state: ExecutionState, instruction: InstructionModel, value: Scalars, width: int
) -> Scalars:
    """Returns the same bits, cut into scalars of another width."""
    old_width = value[0].bits.sort
    if old_width == width:
        return value
    is_big_endian = state.context.shared.layout.is_big_endian
    lowest_first = value[::-1] if is_big_endian else value
    results = []
    for low in range(0, old_width * len(value), width):
        covering = lowest_first[low // old_width : (low + width - 1) // old_width + 1]
        if all(scalar.undef is UNDEF for scalar in covering):
            poison = terms.or_(*(scalar.poison for scalar in covering))
            results.append(Scalar(terms.constant(0, width), poison, UNDEF))
            continue
        lane = ResultLane(state, instruction, len(results), covering)
        joined = terms.concat(*(operand.bits for operand in reversed(lane.operands)))
        results.append(
            lane.result(terms.extract(joined, low % old_width, width), f"from {low % old_width}")
        )
    return tuple(results[::-1] if is_big_endian else results)


def bitcast(
    state: ExecutionState, instruction: InstructionModel, operands: list[Scalars]
) -> Scalars:
    """Executes bitcast. A lane of the result is poison if any of its bits comes from poison."""
    return repack(state, instruction, operands[0], instruction.type.scalar.bits)


def _is_index(index: Term, position: int) -> Term:
    """Returns whether an index, which may be narrow, has some value."""
    if position >> index.sort:
        return FALSE
    return terms.equal(index, terms.constant(position, index.sort))


def _outside(state: ExecutionState, index: Term, count: int) -> Term:
    """Returns whether an index lies beyond a vector's end."""
    is_outside = FALSE
    if not count >> index.sort:
        is_outside = terms.ule(terms.constant(count, index.sort), index)
    return state.poison_if(is_outside, "the index is beyond the vector's end")


def extract_element(
    state: ExecutionState, instruction: InstructionModel, values: list[Scalars]
) -> Scalars:
    """Executes extractelement."""
    vector = values[0]
    lane = ResultLane(state, instruction, 0, values[1])
    index = lane.operands[0].bits
    result = vector[0]
    for position in range(1, len(vector)):
        result = pick(_is_index(index, position), vector[position], result)
    poison = terms.or_(result.poison, _outside(state, index, len(vector)))
    return (_picked_result(lane, result._replace(poison=poison), list(vector)),)


def insert_element(
    state: ExecutionState, instruction: InstructionModel, values: list[Scalars]
) -> Scalars:
    """Executes insertelement."""
    vector, (element,), _ = values
    lane = ResultLane(state, instruction, 0, values[2])
    index = lane.operands[0].bits
    is_outside = _outside(state, index, len(vector))
    results = []
    for position, old in enumerate(vector):
        new = pick(_is_index(index, position), element, old)
        new = new._replace(poison=terms.or_(new.poison, is_outside))
        results.append(_picked_result(lane, new, [element, old], f"at {position}"))
    return tuple(results)


def shuffle(state: ExecutionState, _: InstructionModel, operands: list[Scalars]) -> Scalars:
    """Executes shufflevector."""
    lanes = operands[0] + operands[1]
    results = []
    for index in operands[2]:
        if index.poison is TRUE or index.undef is UNDEF:
            state.poison_if(TRUE, "its mask has poison")
            results.append(poison_of(lanes[0].bits.sort))
        else:
            results.append(lanes[index.bits.params[0]])
    return tuple(results)


def _first_leaf(kind: TypeModel, indices: tuple[int, ...]) -> int:
    """Returns how many scalars of an aggregate come before one of its members."""
    count = 0
    for index in indices:
        if kind.kind == "struct":
            count += sum(member.leaf_count for member in kind.members[:index])
        else:
            count += index * kind.members[0].leaf_count
        kind = kind.member(index)[0]
    return count


def extract_value(
    _: ExecutionState, instruction: InstructionModel, operands: list[Scalars]
) -> Scalars:
    """Executes extractvalue."""
    first = _first_leaf(instruction.operands[0].type, instruction.indices)
    return operands[0][first : first + len(leaves_of(instruction.type))]


def insert_value(
    _: ExecutionState, instruction: InstructionModel, operands: list[Scalars]
) -> Scalars:
    """Executes insertvalue."""
    whole, member = operands
    first = _first_leaf(instruction.type, instruction.indices)
    return whole[:first] + member + whole[first + len(member) :]


def reduce_integers(
    combine: Callable[[Term, Term], Term],
    state: ExecutionState,
    instruction: InstructionModel,
    operands: list[Scalars],
) -> Scalars:
    """Executes a reduction of a vector of integers."""
    lane = ResultLane(state, instruction, 0, operands[0])
    return (lane.result(functools.reduce(combine, (operand.bits for operand in lane.operands))),)


def reduce_floats(
    formula: Callable[..., Term],
    state: ExecutionState,
    instruction: InstructionModel,
    operands: list[Scalars],
) -> Scalars:
    """Executes a reduction of a vector of floats, in order, after any starting value."""
    result, *rest = (scalar for value in operands for scalar in value)
    for index, scalar in enumerate(rest):
        lane = ResultLane(state, instruction, index, [result, scalar])
        result = lane.result(formula(lane, *(operand.bits for operand in lane.operands)))
    return (result,)
