"""What can be seen from a function's text alone: its cycles, where undef may flow, and so on."""

from passexplorer.ir.model.module import FunctionModel
from passexplorer.ir.model.parts import Expression, Form, InstructionModel
from passexplorer.validation.semantics.values import leaves_of


def repeated_blocks(function: FunctionModel) -> set[str]:
    """Returns the labels of the blocks that lie on a cycle."""
    blocks = function.blocks
    finished: list[str] = []
    seen = {function.entry.label}
    stack = [(function.entry.label, iter(function.entry.successors))]
    predecessors: dict[str, list[str]] = {label: [] for label in blocks}
    while stack:
        label, successors = stack[-1]
        successor = next(successors, None)
        if successor is None:
            finished.append(stack.pop()[0])
            continue
        predecessors[successor].append(label)
        if successor not in seen:
            seen.add(successor)
            stack.append((successor, iter(blocks[successor].successors)))
    # Going backward from the block that finished last finds just its own component.
    repeated: set[str] = set()
    for first in reversed(finished):
        if first not in seen:
            continue
        seen.remove(first)
        component = [first]
        for label in component:
            for earlier in predecessors[label]:
                if earlier in seen:
                    seen.remove(earlier)
                    component.append(earlier)
        if len(component) > 1 or first in blocks[first].successors:
            repeated.update(component)
    return repeated


def can_repeat(function: FunctionModel, label: str, avoided: set[str]) -> bool:
    """Returns whether a block lies on a cycle that has none of some blocks in it."""
    reached: set[str] = set()
    waiting = [label]
    while waiting:
        successors = set(function.blocks[waiting.pop()].successors) - avoided - reached
        reached |= successors
        waiting += successors
    return label in reached


def _may_wrap(operation: InstructionModel) -> bool:
    """Returns whether an operation may take a pointer into an object to the address 0."""
    if operation.opcode == "getelementptr":
        return not operation.flags & {"inbounds", "nuw"}
    return operation.callee_name.startswith("@llvm.ptrmask.")


def may_move_to_zero(function: FunctionModel) -> bool:
    """Returns whether a function may hold a pointer that has an object, and the address 0."""
    waiting: list[Expression] = []
    for instruction in function.instructions:
        operands = instruction.all_operands
        # An access at that address is undefined, whatever the object.
        is_access = instruction.opcode in ("load", "store") and not instruction.flags
        waiting += operands[:-1] if is_access else operands
    while waiting:
        operand = waiting.pop()
        operation = operand.operation or function.definitions.get(operand.text)
        if operation and _may_wrap(operation):
            return True
        waiting += operand.operation.operands if operand.operation else operand.members
    return False


def has_undef(operand: Expression) -> bool:
    """Returns whether a constant has undef in it."""
    if operand.form is Form.UNDEF:
        return True
    inner = operand.operation.operands if operand.operation else operand.members
    return "undef" in operand.text and any(map(has_undef, inner))


def stores_undef(function: FunctionModel) -> bool:
    """Returns whether a function plainly stores undef: as a constant, or as padding."""
    stored = (item.operands[0] for item in function.instructions if item.opcode == "store")
    return any(
        has_undef(value)
        or (
            value.type.kind in ("struct", "array")
            and sum(leaf.bits for leaf in leaves_of(value.type)) < 8 * value.type.stored_size
        )
        for value in stored
    )


def tainted_values(function: FunctionModel, loads_of_undef: set[str]) -> set[str]:
    """Returns the instructions that may give undef, or something computed from it."""
    users: dict[str, list[str]] = {}
    tainted = set(loads_of_undef)
    for name, instruction in function.definitions.items():
        if instruction.opcode in ("freeze", "load"):
            continue
        if any(map(has_undef, instruction.operands)):
            tainted.add(name)
        for used in instruction.uses:
            users.setdefault(used, []).append(name)
    waiting = list(tainted)
    while waiting:
        for user in users.get(waiting.pop(), ()):
            if user not in tainted:
                tainted.add(user)
                waiting.append(user)
    return tainted
