"""Puts the body of a callee in the place of its call in the source, as an inliner has done.

What the callee's attributes and scoped alias metadata promise is dropped. That gives the source
less undefined behaviour, so a proof for the result is also one for the source.
"""

import dataclasses
import itertools
from collections.abc import Collection, Mapping

from passexplorer.ir.model.module import FunctionModel
from passexplorer.ir.model.parts import BlockModel, Expression, Form, InstructionModel
from passexplorer.validation.semantics.control_flow import repeated_blocks

# Another definition may take the place of one with such a linkage.
_REPLACEABLE = frozenset(("weak", "linkonce", "extern_weak"))
_COPYING_ATTRIBUTES = frozenset(("byval", "inalloca", "preallocated"))
# These mean something else, or nothing, in another function.
_TIED_TO_FRAME = (
    *("@llvm.va_", "@llvm.stack", "@llvm.frameaddress", "@llvm.returnaddress", "@llvm.local"),
    *("@llvm.addressofreturnaddress", "@llvm.sponentry"),
)


def _semantic_attributes(attributes: Mapping[str, str]) -> dict[str, str]:
    """Those of a function's attributes that change what its instructions mean."""
    starts = ("null_pointer_is_valid", '"no-builtin', '"denormal-fp-math')
    return {name: value for name, value in attributes.items() if name.startswith(starts)}


def _can_inline(caller: FunctionModel, call: InstructionModel, is_in_loop: bool) -> bool:
    """Whether a call does just what its callee's body would do in its place."""
    signature = caller.module.signature(call.callee_name)
    if not (call.call and signature and signature.is_defined) or call.opcode != "call":
        return False
    callee = caller.module.function(call.callee_name)
    kinds = [item.type.text for item in signature.parameters], signature.returns.text
    attributes = [
        *call.call.argument_attributes,
        *(item.attributes for item in signature.parameters),
    ]
    caller_attributes, callee_attributes = caller.signature.attributes, signature.attributes
    allocas_with_lifetime = {
        item.operands[0].text
        for item in callee.instructions
        if item.callee_name.startswith("@llvm.lifetime.start")
    }
    is_called_as_declared = (
        kinds == ([operand.type.text for operand in call.operands], call.type.text)
        and not signature.is_variadic
        and signature.convention == call.call.convention
    )
    if not is_called_as_declared or signature.linkage & _REPLACEABLE or call.call.bundles:
        return False
    if any(_COPYING_ATTRIBUTES.intersection(names) for names in attributes):
        return False
    if "personality" in callee_attributes:
        return False
    if _semantic_attributes(caller_attributes) != _semantic_attributes(callee_attributes):
        return False
    gains_progress = "mustprogress" in caller_attributes and "mustprogress" not in callee_attributes
    if gains_progress and repeated_blocks(callee):
        return False
    if any(item.callee_name.startswith(_TIED_TO_FRAME) for item in callee.instructions):
        return False

    def can_move_to_entry(alloca: InstructionModel) -> bool:
        """Whether an alloca can go in the caller's entry, where only lifetime markers renew it."""
        has_fixed_size = all(operand.form is not Form.LOCAL for operand in alloca.operands)
        is_static = has_fixed_size and alloca in callee.entry.instructions
        return is_static and (not is_in_loop or alloca.name in allocas_with_lifetime)

    return all(can_move_to_entry(item) for item in callee.instructions if item.opcode == "alloca")


def _copy(
    instruction: InstructionModel, names: Mapping[str, str], arguments: Mapping[str, Expression]
) -> InstructionModel:
    """One of a callee's instructions, with new names, and arguments for its parameters."""

    def operand_for(operand: Expression) -> Expression:
        if operand.form is not Form.LOCAL:
            return operand
        return arguments.get(operand.text) or dataclasses.replace(operand, text=names[operand.text])

    call = instruction.call
    if call:
        bundles = tuple((tag, tuple(map(operand_for, items))) for tag, items in call.bundles)
        call = dataclasses.replace(call, callee=operand_for(call.callee), bundles=bundles)
    metadata = instruction.metadata.items()
    return dataclasses.replace(
        instruction,
        name=names.get(instruction.name, ""),
        operands=tuple(map(operand_for, instruction.operands)),
        labels=tuple(names[label] for label in instruction.labels),
        flags=instruction.flags - {"tail", "musttail"},
        call=call,
        metadata={kind: node for kind, node in metadata if kind not in ("alias.scope", "noalias")},
    )


class _Inliner:
    """Builds the blocks of a function with some of its calls inlined."""

    def __init__(self, caller: FunctionModel) -> None:
        self._caller = caller
        self._taken = {*caller.blocks, *caller.definitions}
        self._taken.update(parameter.name for parameter in caller.signature.parameters)
        self.blocks: dict[str, BlockModel] = {}
        self.allocas: list[InstructionModel] = []

    def _new_name(self, stem: str) -> str:
        """An unused name, which is the one that LLVM would give where that can be known."""
        names = itertools.chain([stem], (f"{stem}{number}" for number in itertools.count(1)))
        name = next(name for name in names if name not in self._taken)
        self._taken.add(name)
        return name

    def add_callee(self, call: InstructionModel) -> tuple[str, str, tuple[InstructionModel, ...]]:
        """Add a copy of a call's callee. Returns its entry, where it returns to, and any phi."""
        callee = self._caller.module.function(call.callee_name)
        names = {
            name: self._new_name(f"{name}.i") for name in (*callee.blocks, *callee.definitions)
        }
        parameters = (parameter.name for parameter in callee.signature.parameters)
        arguments = dict(zip(parameters, call.operands, strict=True))
        return_label = self._new_name(f"%{call.callee_name[1:]}.exit")
        returned: dict[str, Expression] = {}
        for label, block in callee.blocks.items():
            *body, end = (_copy(item, names, arguments) for item in block.all_instructions)
            if end.opcode == "ret":
                returned.update(zip([names[label]], end.operands, strict=False))
                end = InstructionModel("br", labels=(return_label,), text=end.text)
            self.allocas += [item for item in body if item.opcode == "alloca"]
            phis = tuple(body[: len(block.phis)])
            rest = tuple(item for item in body[len(phis) :] if item.opcode != "alloca")
            self.blocks[names[label]] = BlockModel(names[label], phis, rest, end)
        result = InstructionModel(
            "phi",
            call.type,
            tuple(returned.values()),
            call.name,
            labels=tuple(returned),
            text=call.text,
        )
        return names[callee.entry.label], return_label, (result,) if call.name else ()


def with_calls_inlined(
    caller: FunctionModel, calls: Collection[InstructionModel]
) -> tuple[FunctionModel, dict[InstructionModel, InstructionModel]]:
    """The caller with as many of these calls inlined as can be, and each new phi's original."""
    repeated = repeated_blocks(caller)
    inliner = _Inliner(caller)
    last_labels = {}
    for label, block in caller.blocks.items():
        current, phis = label, block.phis
        body: list[InstructionModel] = []
        for instruction in block.instructions:
            if instruction not in calls or not _can_inline(caller, instruction, label in repeated):
                body.append(instruction)
                continue
            inliner.blocks[current] = block
            entry, return_label, results = inliner.add_callee(instruction)
            jump = InstructionModel("br", labels=(entry,), text=instruction.text)
            inliner.blocks[current] = BlockModel(current, phis, tuple(body), jump)
            current, phis, body = return_label, results, []
        inliner.blocks[current] = BlockModel(current, phis, tuple(body), block.terminator)
        last_labels[label] = current
    blocks, originals = inliner.blocks, {}
    for label, block in caller.blocks.items():
        for phi in block.phis:
            labels = tuple(last_labels[incoming] for incoming in phi.labels)
            originals[dataclasses.replace(phi, labels=labels)] = phi
        new_phis = tuple(list(originals)[len(originals) - len(block.phis) :])
        blocks[label] = dataclasses.replace(blocks[label], phis=new_phis)
    entry_block = blocks[caller.entry.label]
    instructions = (*inliner.allocas, *entry_block.instructions)
    blocks[entry_block.label] = dataclasses.replace(entry_block, instructions=instructions)
    return FunctionModel(caller.module, caller.signature, blocks, caller.line), originals
