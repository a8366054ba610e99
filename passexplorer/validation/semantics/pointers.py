"""Instructions that compute pointers, or turn them into integers."""

from passexplorer.ir.model.parts import InstructionModel
from passexplorer.validation import terms
from passexplorer.validation.semantics.objects import exposed_object
from passexplorer.validation.semantics.regions import is_outside, regions_of
from passexplorer.validation.semantics.state import ExecutionState, ResultLane, lane_of
from passexplorer.validation.semantics.values import NotModelledError, Scalars
from passexplorer.validation.terms import Term


def _offsets(lane: ResultLane) -> list[Term]:
    """Returns what each index of a getelementptr adds to the address."""
    width = lane.operands[0].bits.sort
    forbids_signed_wrap = bool(lane.flags & {"inbounds", "nusw"})
    kind = lane.instruction.element_type
    if kind.kind == "other":
        raise NotModelledError(f"The type {kind.text} is not modelled.")
    offsets = []
    for position, operand in enumerate(lane.operands[1:]):
        if position and kind.kind == "struct":
            kind, offset = kind.member(operand.bits.params[0])
            offsets.append(terms.constant(offset, width))
            continue
        is_lane = position and kind.kind == "vector"
        if position:
            kind = kind.members[0]
        index = terms.resize(operand.bits, width, is_signed=True)
        size = terms.constant(kind.stored_size if is_lane else kind.size, width)
        for applies, as_signed in ((forbids_signed_wrap, True), ("nuw" in lane.flags, False)):
            if applies:
                wraps = terms.overflows("mul", index, size, as_signed)
                if operand.bits.sort > width:
                    restored = terms.resize(index, operand.bits.sort, as_signed)
                    wraps = terms.or_(wraps, terms.differs(restored, operand.bits))
                lane.poison_if(wraps, "an index times the size of its element overflows")
        offsets.append(terms.mul(index, size))
    return offsets


def _joined(offsets: list[Term]) -> list[Term]:
    """Leaves out zeros, and adds up small forward steps, between which nothing can go wrong."""
    steps: list[Term] = []
    for offset in offsets:
        if offset.value == 0:
            continue
        pair = [term.value for term in (*steps[-1:], offset) if term.value is not None]
        if len(pair) == 2 and sum(pair) < 1 << (offset.sort - 1):
            offset = terms.add(steps.pop(), offset)
        steps.append(offset)
    return steps


def _check_bounds(lane: ResultLane, addresses: list[Term]) -> None:
    """Makes an `inbounds` getelementptr poison if it moves, and is ever outside its object."""
    state = lane.state
    has_zero_indices = terms.and_(*(terms.is_zero(index.bits) for index in lane.operands[1:]))
    if has_zero_indices is terms.TRUE:
        return
    roots = state.context.origins.roots(lane.instruction.operands[0])
    for region in regions_of(state, lane.operands[0], roots):
        is_outside_object = terms.or_(
            *(is_outside(state, region, address) for address in addresses)
        )
        is_poison = terms.and_(region.condition, terms.not_(has_zero_indices), is_outside_object)
        lane.poison_if(is_poison, "it has `inbounds`, and the address is outside the object")


def _element_address(lane: ResultLane) -> Term:
    """Computes the address of one lane of a getelementptr."""
    addresses = [lane.operands[0].bits]
    total = terms.constant(0, addresses[0].sort)
    for step in _joined(_offsets(lane)):
        before = addresses[-1]
        addresses.append(terms.add(before, step))
        if "inbounds" in lane.flags:
            # An object is less than half of all memory, so a step within it cannot wrap.
            if "nuw" in lane.flags:
                lane.poison_if(terms.is_negative(step), "it has `nuw`, and moves backward")
            continue
        if lane.flags & {"nuw", "nusw"}:
            lane.state.environment.observe_address(lane.operands[0])
        carries = terms.overflows("add", before, step, is_signed=False)
        if "nuw" in lane.flags:
            lane.poison_if(carries, "it has `nuw`, and the address wraps around")
        if "nusw" in lane.flags:
            wraps = terms.differs(carries, terms.is_negative(step))
            wraps = terms.or_(wraps, terms.overflows("add", total, step, is_signed=True))
            lane.poison_if(wraps, "it has `nusw`, and the address wraps around")
        total = terms.add(total, step)
    if "inbounds" in lane.flags:
        _check_bounds(lane, addresses)
    return addresses[-1]


def element_pointer(
    state: ExecutionState, instruction: InstructionModel, values: list[Scalars]
) -> Scalars:
    """Executes getelementptr."""
    results = []
    for index in range(instruction.type.leaf_count):
        lane = ResultLane(state, instruction, index, [lane_of(value, index) for value in values])
        result = lane.result(_element_address(lane))
        results.append(result._replace(provenance=lane.operands[0].provenance))
    return tuple(results)


def mask_pointer(
    state: ExecutionState, instruction: InstructionModel, values: list[Scalars]
) -> Scalars:
    """Executes llvm.ptrmask."""
    results = []
    for index, pair in enumerate(zip(*values, strict=True)):
        lane = ResultLane(state, instruction, index, pair)
        pointer, mask = lane.operands
        state.environment.observe_address(pointer)
        result = lane.result(terms.bit_and(pointer.bits, mask.bits))
        results.append(result._replace(provenance=pointer.provenance))
    return tuple(results)


def to_integer(lane: ResultLane, address: Term) -> Term:
    """Computes ptrtoint or ptrtoaddr."""
    lane.state.environment.observe_address(lane.operands[0])
    return terms.resize(address, lane.instruction.type.scalar.bits)


def from_integer(
    state: ExecutionState, instruction: InstructionModel, values: list[Scalars]
) -> Scalars:
    """Executes inttoptr. Which object the result may access is a function of its address."""
    results = []
    for index, scalar in enumerate(values[0]):
        lane = ResultLane(state, instruction, index, [scalar])
        address = terms.resize(lane.operands[0].bits, instruction.type.scalar.bits)
        provenance = exposed_object(address, state.environment, state.context.shared.null_is_valid)
        results.append(lane.result(address)._replace(provenance=provenance))
    return tuple(results)
