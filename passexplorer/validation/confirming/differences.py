"""Compares a run of the target with one run of the source."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from passexplorer.ir.model.operands import ranges_in
from passexplorer.validation import terms
from passexplorer.validation.confirming.calls import SeenCall, is_still_alive
from passexplorer.validation.confirming.comparing import (
    ByteComparison,
    VisibleMemory,
    allows,
    differing_bytes,
)
from passexplorer.validation.confirming.inputs import InexactError
from passexplorer.validation.confirming.running import Run
from passexplorer.validation.semantics.values import Scalar
from passexplorer.validation.terms import FALSE, TRUE, Term

MismatchKind = Literal["value", "poison", "ub", "memory", "call", "ending"]


class RunMismatch(NamedTuple):
    """A point at which the target does what the source allows only if `is_allowed` holds."""

    is_allowed: Term
    kind: MismatchKind
    # The index of the step on each side. The source's may be None.
    source_step: int | None
    target_step: int
    # For a value: its two sides, and its position among the scalars returned or passed.
    scalars: tuple[Scalar, Scalar] | None = None
    position: int = 0
    byte: ByteComparison | None = None


def _scalar_mismatches(
    source: Run, pairs: Iterator[tuple[Scalar, Scalar]], steps: tuple[int, int]
) -> Iterator[RunMismatch]:
    """Yields the mismatches among what is returned, or what is passed to a call."""
    for position, (before, after) in enumerate(pairs):
        is_allowed = allows(source.environment, before, after)
        if is_allowed is not TRUE:
            kind: MismatchKind = "poison" if after.poison is TRUE else "value"
            yield RunMismatch(is_allowed, kind, *steps, (before, after), position)


def _memory_mismatches(
    before: VisibleMemory, after: VisibleMemory, steps: tuple[int, int]
) -> Iterator[RunMismatch]:
    """Yields the mismatches between two states of memory."""
    for byte in differing_bytes(before, after):
        yield RunMismatch(byte.is_allowed, "memory", *steps, byte=byte)


def _declaration(run: Run, call: SeenCall) -> object:
    """Returns what a callee's declaration says in one side's module."""
    callee = run.state.context.function.module.signature(call.instruction.callee_name)
    if callee is None:
        return None
    of_parameters = [parameter.attributes for parameter in callee.parameters]
    return callee.attributes, callee.result_attributes, of_parameters


def _check_is_comparable(source: Run, target: Run, call: SeenCall) -> None:
    """Raises InexactError if a pass could rightly add, drop or replace a call."""
    name = call.instruction.callee_name
    if call.is_known:
        raise InexactError(f"the step may rely on what the library's {name} does")
    if not call.has_hidden_state:
        raise InexactError(f"the attributes of {name or 'a call'} may let it be moved or dropped")
    declarations = [_declaration(run, call) for run in (source, target)]
    callee = source.state.context.function.module.signature(name)
    has_body = callee is not None and callee.is_defined
    if has_body or (None not in declarations and declarations[0] != declarations[1]):
        raise InexactError(f"the step may rely on facts about {name}")
    read_only_calls = source.environment.inputs.read_only_calls
    if any(earlier.instruction.callee_name == name for earlier in read_only_calls):
        raise InexactError(f"two calls of {name or 'a pointer'} have different attributes")


def _check_order_matters(source: Run, target: Run, calls: tuple[SeenCall, SeenCall]) -> None:
    """Raises InexactError if two calls have changed places, and may have no memory in common."""
    names = [
        sorted(event.instruction.callee_name for event in run.calls.events)
        for run in (source, target)
    ]
    if names[0] != names[1] or calls[0].instruction.callee_name == calls[1].instruction.callee_name:
        return
    for run, call in zip((source, target), calls, strict=True):
        if not call.instruction.call:
            continue
        contract = run.state.context.origins.contract(call.instruction)
        if {place for _, place in contract.accesses} == {"inaccessiblemem"}:
            name = call.instruction.callee_name or "a callee"
            raise InexactError(f"the inaccessible memory of {name} may be its own")


def _event_mismatches(source: Run, target: Run, number: int) -> Iterator[RunMismatch]:
    """Yields the mismatches between two calls that are in the same place in their order."""
    before, after = source.calls.events[number], target.calls.events[number]
    steps = source.event_steps[number], target.event_steps[number]
    is_same_callee = before.operands[:1] == after.operands[:1] or not before.instruction.call
    pairs = list(zip(before.operands, after.operands, strict=False))
    mismatches = list(_scalar_mismatches(source, iter(pairs), steps))
    if before.call_form != after.call_form or not is_same_callee:
        _check_is_comparable(source, target, before)
        _check_is_comparable(source, target, after)
        _check_order_matters(source, target, (before, after))
        if before.call_form != after.call_form and is_same_callee and before.instruction.call:
            raise InexactError("a function is called in another way")
        is_allowed = mismatches[0].is_allowed if mismatches else TRUE
        yield RunMismatch(
            is_allowed if before.call_form == after.call_form else FALSE, "call", *steps
        )
        return
    is_declared_alike = _declaration(source, before) == _declaration(target, after)
    if before.promises != after.promises or not is_declared_alike:
        raise InexactError(f"the attributes of a call of {after.instruction.callee_name} differ")
    if before.is_known and mismatches:
        are_numbers = all(old.provenance is new.provenance for old, new in pairs)
        if not (are_numbers and "printf" in before.instruction.callee_name):
            _check_is_comparable(source, target, before)
    mismatches += _memory_mismatches(before.snapshot, after.snapshot, steps)
    if mismatches and not before.has_hidden_state and len(source.calls.events) > 1:
        _check_is_comparable(source, target, before)
    yield from mismatches
    if before.reach != after.reach:
        raise InexactError("a callee can reach other objects on the two sides")


def _visibility_at_end(run: Run) -> Callable[[Term], bool]:
    """Returns the test of whether the caller can see an object once the function has ended."""
    environment = run.environment
    for scalar in run.returned:
        if scalar.poison is FALSE and scalar.provenance in environment.allocated:
            environment.readable.add(scalar.provenance)
    run.calls.note_escapes_through_memory(run.state)
    dead_attribute = "dead_on_return" if run.ending == "returns" else "dead_on_unwind"
    unseen = {
        run.state.values[parameter.name][0].provenance
        for parameter in run.state.context.function.signature.parameters
        if parameter.attributes.keys() & {dead_attribute, "dead_on_return"}
    }

    def is_visible(provenance: Term) -> bool:
        if provenance in unseen or not is_still_alive(environment, run.state.memory, provenance):
            return False
        if provenance in environment.allocated:
            return provenance in environment.readable
        return not environment.is_placed_freely(provenance)

    return is_visible


def check_initialises(source: Run) -> None:
    """Raises InexactError unless the source has plainly kept each `initializes` of its own."""
    for parameter in source.state.context.function.signature.parameters:
        for low, high in ranges_in(parameter.attributes.get("initializes", "")):
            (pointer,) = source.state.values[parameter.name]
            start = pointer.bits.params[0]
            unwritten = set(range(start + low, start + high))
            for provenance, address, size, is_write in source.environment.accesses:
                touched = {byte for byte in unwritten if address <= byte < address + size}
                if provenance is pointer.provenance and touched:
                    if not is_write:
                        break
                    unwritten -= touched
            if unwritten:
                raise InexactError(f"{parameter.name} may not be written as `initializes` says")


def mismatches(source: Run, target: Run) -> Iterator[RunMismatch]:
    """Yields, in order, each point at which the target may have done what the source did not.

    The source's run has ended with no certain undefined behaviour.
    """
    source_count, target_count = len(source.calls.events), len(target.calls.events)
    for number in range(min(source_count, target_count)):
        yield from _event_mismatches(source, target, number)
    ends = len(source.steps) - 1, len(target.steps) - 1
    if target_count > source_count:
        _check_is_comparable(source, target, target.calls.events[source_count])
        yield RunMismatch(FALSE, "call", None, target.event_steps[source_count])
    elif target.ending == "stuck":
        raise InexactError(target.reason)
    elif target.ending == "undefined":
        if source_count > target_count:
            missed_call = source.calls.events[target_count]
            new_declaration = _declaration(target, missed_call)
            if new_declaration and new_declaration != _declaration(source, missed_call):
                _check_is_comparable(source, target, missed_call)
        yield RunMismatch(FALSE, "ub", None, ends[1])
    elif source_count > target_count:
        _check_is_comparable(source, target, source.calls.events[target_count])
        yield RunMismatch(FALSE, "call", source.event_steps[target_count], ends[1])
    elif source.ending != target.ending:
        yield RunMismatch(FALSE, "ending", *ends)
    elif source.ending != "halts":
        yield from _scalar_mismatches(
            source, zip(source.returned, target.returned, strict=True), ends
        )
        before, after = (
            VisibleMemory(run.environment, run.state.memory, _visibility_at_end(run))
            for run in (source, target)
        )
        yield from _memory_mismatches(before, after, ends)
    for call in target.calls.new_read_only_calls[:1]:
        declarations = [_declaration(run, call) for run in (source, target)]
        if declarations[0] in (None, declarations[1]):
            executed = [step.instruction for step in target.steps]
            yield RunMismatch(FALSE, "call", None, executed.index(call.instruction))


def is_allowed(source: Run, points: list[RunMismatch]) -> Term:
    """Returns whether the source, on the way that it took in a run, allows what the target did."""
    agrees = terms.and_(*(mismatch.is_allowed for mismatch in points))
    return terms.and_(source.condition, terms.or_(source.state.ub, agrees))
