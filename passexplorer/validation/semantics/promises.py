"""Holds a function to what its own attributes promise, such as `memory(read)` or `captures(none)`.

An instruction that plainly keeps a promise needs nothing. One that may break it has undefined
behaviour under `Environment.breaks`, so the target may only take the risks that the source takes.
"""

from collections.abc import Iterator

from passexplorer.ir.model.parts import Expression, Form, InstructionModel
from passexplorer.validation.semantics.attributes import ALL_CAPTURED, Contract
from passexplorer.validation.semantics.context import FunctionContext
from passexplorer.validation.semantics.origins import (
    CARRYING_INTRINSICS,
    HARMLESS_INTRINSICS,
    NULL,
    OUTSIDE,
)
from passexplorer.validation.semantics.values import NotModelledError

# A promise, as a clause, and whether the instruction is certain to break it.
_Risk = tuple[str, bool]
ABOUT_CALLS = ("nofree", "nosync", "norecurse", "nocallback")
_OPAQUE = frozenset(("atomicrmw", "cmpxchg", "fence", "va_arg"))
_WITHOUT_EFFECT = (*HARMLESS_INTRINSICS, *CARRYING_INTRINSICS, "@llvm.experimental.noalias.")


class _RiskFinder:
    """Finds the promises that each instruction of one function may break."""

    def __init__(self, side: FunctionContext) -> None:
        self._side = side
        self._contract = side.contract
        parameters = side.function.signature.parameters
        self._positions = {parameter.name: index for index, parameter in enumerate(parameters)}

    def risks(self, instruction: InstructionModel) -> Iterator[_Risk]:
        """Yields the risks of one instruction."""
        opcode = instruction.opcode
        operands = instruction.operands
        yield from self._escape_risks(instruction)
        if opcode in _OPAQUE or (opcode in ("load", "store") and instruction.flags):
            yield from self._place("write", "inaccessiblemem")
            if "nosync" in self._contract:
                yield "the function keeps `nosync`", False
        if opcode == "load":
            yield from self._access(operands[0], "read")
        elif opcode == "store":
            yield from self._access(operands[1], "write", is_certain=True)
        elif opcode in _OPAQUE and operands:
            yield from self._access(operands[0], "read")
            yield from self._access(operands[0], "write")
        elif opcode in ("icmp", "ptrtoint", "ptrtoaddr"):
            yield from self._address_risks(instruction)
        elif opcode == "ret" and operands:
            for root in self._side.origins.roots(operands[0]) & self._positions.keys():
                position = self._positions[root]
                for part in ALL_CAPTURED - self._contract.uses[position].returned:
                    yield f"argument {position + 1} keeps `captures`, for returned {part}", False
        elif instruction.call and not instruction.callee_name.startswith(_WITHOUT_EFFECT):
            try:
                yield from self._call(instruction, self._side.origins.contract(instruction))
            except NotModelledError:
                # Executing the call says so.
                return

    def _escape_risks(self, instruction: InstructionModel) -> Iterator[_Risk]:
        """Yields the risks of letting pointers escape. `_call` has those of a call's arguments."""
        origins = self._side.origins
        arguments = instruction.operands if instruction.call else ()
        passed = frozenset[str]().union(*map(origins.roots, arguments))
        for root in origins.escaped.get(instruction, ()):
            for part in ("reading",) if root in passed else ALL_CAPTURED:
                yield from self._capture(root, part)

    def _capture(self, root: str, part: str) -> Iterator[_Risk]:
        """Yields the risk of keeping some part of a pointer."""
        position = self._positions.get(root)
        if position is not None and part not in self._contract.uses[position].captured:
            yield f"argument {position + 1} keeps `captures`, for {part}", False

    def _address_risks(self, instruction: InstructionModel) -> Iterator[_Risk]:
        """Yields the risks of looking at addresses. Those within one object tell nothing."""
        operands = instruction.operands
        roots = frozenset[str]().union(*map(self._side.origins.roots, operands))
        if len(operands) == 1 or len(roots) > 1:
            # Any other comparison with null, as of a pointer that has moved, tells more.
            has_plain_operands = all(
                operand.form is Form.ZERO or operand.text in self._positions for operand in operands
            )
            is_null_test = instruction.flags & {"eq", "ne"} and has_plain_operands and NULL in roots
            for root in roots:
                yield from self._capture(root, "nullness" if is_null_test else "address")

    def _place(self, access: str, place: str, is_certain: bool = False) -> Iterator[_Risk]:
        """Yields the risk of reading or writing one of the places of `memory`."""
        if (access, place) not in self._contract.accesses:
            yield f"the function may {access} {place} memory, by `memory`", is_certain

    def _access(
        self, pointer: Expression, access: str, is_certain: bool = False
    ) -> Iterator[_Risk]:
        """Yields the risks of reading or writing through a pointer."""
        roots = self._side.origins.roots(pointer) - {NULL}
        is_certain &= len(roots) == 1 and OUTSIDE not in roots
        for root in roots:
            variable = self._side.function.module.variable(root) if root[0] == "@" else None
            if root in self._positions:
                position = self._positions[root]
                if access not in self._contract.uses[position].accesses:
                    is_sure = is_certain and "byval" not in self._contract.argument(position)
                    yield f"the function may {access} through argument {position + 1}", is_sure
            elif root[0] != "%" and not (variable and variable.is_constant):
                yield from self._place(access, "other", is_certain)

    def _access_to_exposed(self, call: InstructionModel, access: str) -> Iterator[_Risk]:
        """Yields the risks that a callee reads or writes through an argument that has escaped."""
        for root in self._side.origins.exposed_at(call) & self._positions.keys():
            position = self._positions[root]
            if access not in self._contract.uses[position].accesses:
                yield f"the function may {access} through argument {position + 1}", False

    def _call(self, call: InstructionModel, callee: Contract) -> Iterator[_Risk]:
        """Yields the risks of a call."""
        for access, place in callee.accesses:
            if place != "argmem":
                yield from self._place(access, place)
            if place == "other":
                yield from self._access_to_exposed(call, access)
        escaped = self._side.origins.escaped.get(call, ())
        for index, (operand, use) in enumerate(zip(call.operands, callee.uses, strict=True)):
            is_copied = "byval" in callee.argument(index)
            for access in ("read",) if is_copied else use.accesses:
                yield from self._access(operand, access)
            is_tail = call.flags & {"tail", "musttail"} and use.accesses and not is_copied
            for root in self._side.origins.roots(operand) & self._side.locals.keys():
                if is_tail and self._side.locals[root].address:
                    yield "a `tail` call keeps away from the allocas", False
            for root in () if is_copied else self._side.origins.roots(operand):
                for part in use.captured & {"nullness", "address"}:
                    yield from self._capture(root, part)
                if "writing" in use.captured and root in escaped:
                    yield from self._capture(root, "writing")
        is_intrinsic = call.callee_name.startswith("@llvm.")
        is_volatile = call.callee_name.startswith("@llvm.mem") and call.operands[-1].text == "true"
        holds = {
            "nofree": not callee.may_write,
            "nosync": (is_intrinsic and not is_volatile) or not callee.accesses,
            "norecurse": "nocallback" in callee,
            "nocallback": False,
        }
        for promise in ABOUT_CALLS:
            if promise in self._contract and promise not in callee and not holds[promise]:
                yield f"the function keeps `{promise}`", False


def find_risks(side: FunctionContext) -> None:
    """Fills in a side's `risks`."""
    finder = _RiskFinder(side)
    has_promises = bool(side.contract.promises)
    for instruction in side.function.instructions:
        if not has_promises and not instruction.call:
            continue
        if risks := sorted(set(finder.risks(instruction))):
            side.risks[instruction] = risks


def speculated_loads(source: FunctionContext, target: FunctionContext) -> set[InstructionModel]:
    """Returns the target's loads that are new to their block, and may be safe anywhere.

    A proof counts only those that are plainly safe. A run counts all the new ones, so that it never
    blames a load that was safe.
    """
    old_places = {
        (label, instruction.name)
        for label, block in source.function.blocks.items()
        for instruction in block.instructions
    }
    safe_roots = set(target.locals) | {
        item.name for item in target.shared.globals.by_provenance.values()
    }
    for parameter in target.function.signature.parameters:
        if any(word.startswith(("dereferenceable", "sret")) for word in parameter.attributes):
            safe_roots.add(parameter.name)
    return {
        load
        for label, block in target.function.blocks.items()
        for load in block.instructions
        if load.opcode == "load" and (label, load.name) not in old_places
        if target.environment.is_exact or target.origins.roots(load.operands[0]) <= safe_roots
    }
