"""Works out, without running a function, what each pointer may be based on.

A root is the name of an alloca, a parameter or a global, or OUTSIDE or NULL. A root is exposed once
code outside the function may hold a pointer that is based on it.
"""

import functools
from collections.abc import Iterable

from passexplorer.ir.model.layout import TypeModel
from passexplorer.ir.model.module import FunctionModel
from passexplorer.ir.model.parts import Expression, Form, InstructionModel
from passexplorer.validation.semantics.attributes import Contract, contract_of_call
from passexplorer.validation.semantics.values import NotModelledError

# A pointer that came from outside the function, other than as an argument.
OUTSIDE = "outside"
# A pointer that may access nothing.
NULL = "null"

Roots = frozenset[str]
_NONE: Roots = frozenset()
_ONLY_OUTSIDE = frozenset((OUTSIDE,))
# These give what their operands hold, or a part of it.
CARRIERS = frozenset(
    (
        *("getelementptr", "bitcast", "phi", "select", "freeze", "shufflevector"),
        *("extractelement", "insertelement", "extractvalue", "insertvalue"),
    )
)
# The result of each of these points into the same object as one of these operands.
BASE_OPERANDS = {"phi": slice(None), "select": slice(1, None), "getelementptr": slice(1)}
CARRYING_INTRINSICS = ("@llvm.ptrmask.", "@llvm.threadlocal.address.")
COPYING_INTRINSICS = ("@llvm.memcpy.", "@llvm.memmove.")
# These take pointers, and neither keep them nor read through them.
HARMLESS_INTRINSICS = ("@llvm.lifetime.", "@llvm.assume", "@llvm.objectsize.", "@llvm.prefetch.")


def has_pointer(kind: TypeModel) -> bool:
    """Returns whether a value of this type may hold a pointer."""
    return "ptr" in kind.text


class Origins:
    """The roots of every pointer of one function, and what is exposed at each instruction."""

    def __init__(self, function: FunctionModel) -> None:
        self._function = function
        self.contract = functools.cache(self._read_contract)
        self._roots: dict[str, Roots] = {
            parameter.name: frozenset((parameter.name,))
            for parameter in function.signature.parameters
            if has_pointer(parameter.type)
        }
        # The roots of the pointers that each alloca may ever hold.
        self._held: dict[str, Roots] = {}
        for instruction in function.instructions:
            if instruction.opcode == "alloca":
                self._held[instruction.name] = _NONE
                self._roots[instruction.name] = frozenset((instruction.name,))
        self._exposed_before: dict[InstructionModel, Roots] = {}
        self._exposed_after: dict[InstructionModel, Roots] = {}
        # The roots that each instruction itself lets escape.
        self.escaped: dict[InstructionModel, Roots] = {}
        self._is_changed = True
        # The values whose roots were read in this round. Only a change to these needs another.
        self._consulted: set[str] = set()
        self._solve()

    def _read_contract(self, call: InstructionModel) -> Contract:
        """Returns what a call and its callee promise."""
        return contract_of_call(self._function, call)

    def roots(self, operand: Expression) -> Roots:
        """Returns what the pointers in an operand may be based on."""
        if operand.form is Form.LOCAL:
            self._consulted.add(operand.text)
            return self._roots.get(operand.text, _NONE)
        if operand.form in (Form.UNDEF, Form.POISON) or not has_pointer(operand.type):
            return _NONE
        if operand.form is Form.GLOBAL:
            return frozenset((operand.text,))
        if operand.form is Form.ZERO:
            return frozenset((NULL,))
        if operand.operation and operand.operation.opcode == "getelementptr":
            return self.roots(operand.operation.operands[0])
        return _ONLY_OUTSIDE

    def roots_of_result(self, instruction: InstructionModel) -> Roots:
        """Returns what the pointers in an instruction's result may be based on."""
        return self._roots.get(instruction.name, _NONE)

    def exposed_at(self, call: InstructionModel) -> Roots:
        """Returns the roots that a callee may reach other than through its arguments."""
        return self._exposed_after.get(call, _NONE)

    def exposed_before(self, call: InstructionModel) -> Roots:
        """Returns the roots that are exposed when a call starts, leaving aside its arguments."""
        return self._exposed_before.get(call, _NONE)

    def _union(self, operands: Iterable[Expression]) -> Roots:
        """Returns the roots of several operands."""
        return _NONE.union(*map(self.roots, operands))

    def _solve(self) -> None:
        """Goes over the function until nothing changes."""
        blocks = self._function.blocks
        at_start = dict.fromkeys(blocks, _NONE)
        relevant = {
            label: [
                instruction
                for instruction in block.all_instructions
                if instruction.opcode not in ("alloca", "icmp", "ptrtoaddr", "ret")
                if has_pointer(instruction.type)
                or any(has_pointer(operand.type) for operand in instruction.all_operands)
            ]
            for label, block in blocks.items()
        }
        while self._is_changed:
            self._is_changed = False
            self._consulted.clear()
            visited = set()
            for label, block in blocks.items():
                visited.add(label)
                exposed = at_start[label]
                for instruction in relevant[label]:
                    exposed = self._visit(instruction, exposed)
                for successor in block.successors:
                    if not exposed <= at_start[successor]:
                        at_start[successor] |= exposed
                        self._is_changed |= successor in visited

    def _grow(self, table: dict[str, Roots], name: str, roots: Roots) -> None:
        """Adds roots to one entry of a table."""
        known = table.get(name, _NONE)
        if not roots <= known:
            table[name] = known | roots
            self._is_changed |= table is self._held or name in self._consulted

    def _loaded(self, pointer: Expression, exposed: Roots) -> Roots:
        """Returns the roots of the pointers that may lie where a pointer points."""
        held = _NONE.union(*(self._held.get(root, _ONLY_OUTSIDE) for root in self.roots(pointer)))
        return held | exposed if OUTSIDE in held else held

    def _stored(self, pointer: Expression, roots: Roots) -> Roots:
        """Notes that pointers with some roots are stored. Returns those that escape."""
        is_private = True
        for root in self.roots(pointer):
            if root in self._held:
                self._grow(self._held, root, roots)
            else:
                is_private = False
        return _NONE if is_private else roots

    def _visit(self, instruction: InstructionModel, exposed: Roots) -> Roots:
        """Notes the roots of an instruction's result, and returns what is exposed after it."""
        self._exposed_before[instruction] = exposed
        result, escaped = self._effect(instruction, exposed)
        waiting = [root for root in escaped if root[0] == "%"]
        if waiting:
            escaped = frozenset(waiting)
            while waiting:
                root = waiting.pop()
                if root in self._held:
                    self._grow(self._held, root, _ONLY_OUTSIDE)
                    inner = {name for name in self._held[root] if name[0] == "%"} - escaped
                    escaped |= inner
                    waiting += inner
            self._is_changed |= escaped != self.escaped.get(instruction)
            self.escaped[instruction] = escaped
            exposed |= escaped
        self._exposed_after[instruction] = exposed
        if has_pointer(instruction.type):
            self._grow(self._roots, instruction.name, result)
        return exposed

    def _effect(self, instruction: InstructionModel, exposed: Roots) -> tuple[Roots, Roots]:
        """Returns the roots of an instruction's result, and those that it lets escape."""
        operands = instruction.operands
        opcode = instruction.opcode
        callee = instruction.callee_name
        if opcode == "freeze":
            return self.roots(operands[0]) | {NULL}, _NONE
        if opcode in CARRIERS or callee.startswith(CARRYING_INTRINSICS):
            return self._union(operands), _NONE
        if opcode == "load" and not instruction.flags:
            loaded = self._loaded(operands[0], exposed)
            if instruction.type.scalar.kind == "ptr":
                return loaded, _NONE
            return loaded, loaded - exposed
        if opcode == "store" and not instruction.flags:
            roots = self.roots(operands[0])
            if operands[0].type.scalar.kind != "ptr":
                roots |= _ONLY_OUTSIDE
            return _NONE, self._stored(operands[1], roots)
        if callee.startswith(HARMLESS_INTRINSICS):
            return _NONE, _NONE
        if callee.startswith(COPYING_INTRINSICS) and operands[3].text == "false":
            return _NONE, self._stored(operands[0], self._loaded(operands[1], exposed)) - exposed
        if callee.startswith("@llvm.memset.") and operands[3].text == "false":
            return _NONE, self._stored(operands[0], _ONLY_OUTSIDE)
        if instruction.call and not instruction.call.bundles:
            try:
                return self._call_effect(instruction, self.contract(instruction), exposed)
            except NotModelledError:
                pass
        everything = self._union(instruction.all_operands)
        return exposed | self.exposed_at(instruction) | _ONLY_OUTSIDE, everything

    def _call_effect(
        self, call: InstructionModel, contract: Contract, exposed: Roots
    ) -> tuple[Roots, Roots]:
        """Returns the roots of a call's result, and those that it lets escape."""
        result = escaped = _NONE
        can_keep = contract.may_write or "nounwind" not in contract or call.type.kind != "void"
        for index, (operand, use) in enumerate(zip(call.operands, contract.uses, strict=True)):
            roots = self.roots(operand)
            if not roots:
                continue
            escaped |= self._loaded(operand, _NONE)
            if "byval" in contract.argument(index):
                continue
            if "write" in use.accesses:
                self._stored(operand, _ONLY_OUTSIDE)
            if "reading" in use.captured and can_keep:
                escaped |= roots
            if "reading" in use.returned:
                result |= roots
        if "noalias" in contract.result:
            return _ONLY_OUTSIDE, escaped
        if call.type.kind not in ("ptr", "void"):
            escaped |= result
        return result | exposed | self.exposed_at(call) | _ONLY_OUTSIDE, escaped
