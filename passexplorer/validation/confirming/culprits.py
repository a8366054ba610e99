"""Follows a difference back to the instruction at which it arose."""

from passexplorer.validation.confirming.comparing import ByteComparison, allows_all
from passexplorer.validation.confirming.differences import RunMismatch
from passexplorer.validation.confirming.inputs import InexactError
from passexplorer.validation.confirming.running import Run
from passexplorer.validation.terms import TRUE


def _partners(source: Run, target: Run) -> dict[int, int]:
    """Maps each step of the target to the source's step for the same execution of that name."""
    waiting: dict[str, list[int]] = {}
    for index in reversed(range(len(source.steps))):
        waiting.setdefault(source.steps[index].instruction.name, []).append(index)
    partners = {}
    for index, step in enumerate(target.steps):
        if step.instruction.name and waiting.get(step.instruction.name):
            partners[index] = waiting[step.instruction.name].pop()
    return partners


def _differs(source: Run, target: Run, partner: int, index: int) -> bool:
    """Returns whether a step of the target gave what one of the source did not."""
    values = source.steps[partner].value, target.steps[index].value
    try:
        return allows_all(source.environment, *values) is not TRUE
    except InexactError:
        return False


def _input_at(run: Run, index: int | None, position: int) -> int | None:
    """Returns the step that gave one of a step's operands, if an instruction did."""
    if index is None or position >= len(run.steps[index].instruction.operands):
        return None
    step = run.steps[index]
    name = step.instruction.operands[position].text
    return next(
        (earlier for earlier in step.inputs if run.steps[earlier].instruction.name == name), None
    )


def _replaced_inputs(source: Run, target: Run, partner: int | None, index: int) -> dict[int, int]:
    """Maps the step behind each changed operand to the source's step that it has replaced."""
    if partner is None:
        return {}
    before, after = source.steps[partner].instruction, target.steps[index].instruction
    if before.opcode != after.opcode or len(before.operands) != len(after.operands):
        return {}
    replaced = {}
    for position, operand in enumerate(after.operands):
        old, new = _input_at(source, partner, position), _input_at(target, index, position)
        if old is not None and new is not None and operand.text != before.operands[position].text:
            replaced[new] = old
    return replaced


def last_write(run: Run, byte: ByteComparison, end: int | None) -> int | None:
    """Returns the last step before `end` that wrote a byte."""
    for index in reversed(range(end or 0)):
        for provenance, address, size in run.steps[index].writes:
            if provenance is byte.provenance and address <= byte.address < address + size:
                return index
    return None


def culprit_steps(source: Run, target: Run, mismatch: RunMismatch) -> tuple[int | None, int]:
    """Returns the step on each side at which a difference arose. -1 is before the first."""
    partner, index = mismatch.source_step, mismatch.target_step
    if mismatch.byte:
        partner = last_write(source, mismatch.byte, partner)
        writer = last_write(target, mismatch.byte, index)
        if writer is None:
            return partner, index
        index = writer
    if index < 0:
        return None, index
    if target.steps[index].instruction.opcode in ("ret", "store") and mismatch.kind != "ub":
        # Compare the two values that are returned or stored, whatever their names.
        before, after = _input_at(source, partner, 0), _input_at(target, index, 0)
        if after is not None and (before is None or _differs(source, target, before, after)):
            partner, index = before, after
    partners = _partners(source, target)
    while not (target.steps[index].poison_reason and target.steps[index].has_poison):
        step = target.steps[index]
        is_by_poison = step.has_poison or (not step.value and "poison" in target.reason)
        is_by_poison |= mismatch.kind == "poison" and index == mismatch.target_step
        partners = _replaced_inputs(source, target, partner, index) | partners
        suspects = []
        for earlier in step.inputs:
            if is_by_poison and not target.steps[earlier].has_poison:
                continue
            if earlier in partners:
                is_suspect = _differs(source, target, partners[earlier], earlier)
            else:
                is_suspect = is_by_poison
            if is_suspect:
                suspects.append(earlier)
        if not suspects:
            break
        partner, index = partners.get(suspects[0]), suspects[0]
    return partner, index
