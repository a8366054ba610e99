"""The life of one variable: at each change, whether it can be read, and which step lost what."""

import enum
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from passexplorer.analysis.variables.catalogue import NO_LINE, CallChain, VariableCopy
from passexplorer.analysis.variables.changes import ChangeLog, VariableChange, whole_log
from passexplorer.analysis.variables.stages import VariableMoment
from passexplorer.ir.debug_nodes import attached_node
from passexplorer.ir.debug_records import ALL_BYTES
from passexplorer.store.recording import Recording
from passexplorer.store.schema import Kind


class VariableState(enum.StrEnum):
    """What has become of a variable."""

    AVAILABLE = "available"
    PARTLY_LOST = "partly lost"
    LOST = "lost"
    # No instruction is left in its scope, so there is nowhere to ask for it.
    NO_CODE = "no code"
    # Its function's own body is gone. The first is for a function that has inlined copies.
    INLINED = "inlined"
    DELETED = "deleted"
    # Machine code names variables, and does not tell this one from another of the same name.
    UNKNOWN = "unknown"


class LifePoint(NamedTuple):
    """How a variable stands after one moment."""

    moment: VariableMoment
    state: VariableState
    # The lines of its scope on which all or some of it can be read.
    readable_lines: tuple[int, ...] = ()
    # The lines that still have code, and on which some of it could once be read and now cannot.
    lost_lines: tuple[int, ...] = ()
    # For each of those, the moment that lost it there.
    lost_lines_at: tuple[VariableMoment, ...] = ()
    # The bytes that are lost on any of those, as a mask. It is ALL_BYTES if none remain there.
    lost_bytes: int = 0
    # The moment that lost it wholly or, if it is lost in part, the first whose loss still lasts.
    lost_at: VariableMoment | None = None
    # The lines on which this very moment lost some of it.
    newly_lost_lines: tuple[int, ...] = ()


def _numbered_lines(lines: Iterable[int]) -> tuple[int, ...]:
    """Some lines in order, without the one that stands for code with no line."""
    return tuple(sorted(line for line in lines if line != NO_LINE))


def life_points(changes: Iterable[VariableChange], data_bytes: int) -> Iterator[LifePoint]:
    """Yield how a variable stands after each change. `data_bytes` is its mask without padding."""
    data_bytes = data_bytes or ALL_BYTES
    with_code: set[int] = set()
    # For each line, the bytes that could be read when it last had code.
    readable: dict[int, int] = {}
    # For each line, the bytes that held a value there from the start. Others may come to have a
    # location by chance, as when code moves, and it is no loss if that goes again.
    expected: dict[int, int] = {}
    # For each line, the bytes that have been lost, and the moment that lost the first of them.
    losses: dict[int, tuple[int, VariableMoment]] = {}
    wholly_lost_at = None
    for moment, lines, assigned in changes:
        newly_lost = []
        for line, byte_mask in lines.items():
            if byte_mask is None:
                with_code.discard(line)
                continue
            with_code.add(line)
            expected[line] = expected.get(line, byte_mask & data_bytes) & assigned.get(
                line, ALL_BYTES
            )
            lost_now = readable.get(line, 0) & ~byte_mask & expected[line]
            readable[line] = byte_mask
            lost_before, first_moment = losses.pop(line, (0, moment))
            lost_before &= ~byte_mask
            if lost_before or lost_now:
                losses[line] = lost_before | lost_now, first_moment if lost_before else moment
            if lost_now:
                newly_lost.append(line)
        readable_lines = [line for line in with_code if readable[line]]
        lost_lines = _numbered_lines(with_code.intersection(losses))
        lost_lines_at = tuple(losses[line][1] for line in lost_lines)
        lost_bytes = 0
        for line in lost_lines:
            lost_bytes |= losses[line][0] if readable[line] & data_bytes else ALL_BYTES
        lost_at = None
        if readable_lines:
            wholly_lost_at = None
            state = VariableState.PARTLY_LOST if lost_lines else VariableState.AVAILABLE
            lost_at = min(lost_lines_at, key=lambda moment: moment.order, default=None)
        elif with_code:
            state = VariableState.LOST
            lost_at = wholly_lost_at = wholly_lost_at or moment
        else:
            state = VariableState.NO_CODE
        yield LifePoint(
            moment,
            state,
            _numbered_lines(readable_lines),
            lost_lines,
            lost_lines_at,
            lost_bytes,
            lost_at,
            _numbered_lines(newly_lost),
        )


def subprograms_of_functions(run: Recording) -> dict[str, int]:
    """The DISubprogram's number of each function that has one. Call it through `run.cached`."""
    data, subprograms = run.data, {}
    rows = data.deltas[data.deltas["kind"] == Kind.DEFINITION][["name", "entity", "version"]]
    first_versions: dict[tuple[int, int], int] = {}
    for name, entity, version in rows.tolist():
        first_versions.setdefault((name, entity), version)
    for (name, entity), version in first_versions.items():
        state = run.history.state(entity, version)
        node = attached_node(run.history.header(state)) if state else None
        if node is not None:
            subprograms[data.strings[name]] = node
    return subprograms


def _functions_of_subprograms(run: Recording) -> dict[int, str]:
    """The first function that has each DISubprogram. Call it through `run.cached`."""
    subprograms = run.cached(subprograms_of_functions)
    return {node: function for function, node in reversed(subprograms.items())}


class LifeStretch(NamedTuple):
    """The part of a variable's life that it spent in one function's code."""

    log: ChangeLog
    variable: int
    changes: list[VariableChange]


def _inlined_at(log: ChangeLog, variable: int) -> VariableMoment:
    """The moment at which the code that a variable is in came into its function."""
    node, calls = log.catalogue.variables[variable]
    copies = [variable]
    if any(call.line == NO_LINE for call in calls):
        # A pass has merged the code of several copies, which were inlined earlier.
        copies = [other for other in log.changes if log.catalogue.variables[other].node == node]
    return min((log.changes[copy][0].moment for copy in copies), key=lambda moment: moment.order)


def stretches_of(run: Recording, log: ChangeLog, variable: int) -> list[LifeStretch]:
    """A variable's life, in order. An inlined copy's begins in the function that it came from."""
    changes = log.changes.get(variable, [])
    node, calls = log.catalogue.variables[variable]
    earlier = _stretches_before(run, node, calls, _inlined_at(log, variable)) if changes else []
    if earlier:
        # The callee's lines have no code in the copy, except those in the copy's first change.
        old_lines = (line for stretch in earlier for old in stretch.changes for line in old.lines)
        lines: dict[int, int | None] = dict.fromkeys(old_lines) | changes[0].lines
        changes = [changes[0]._replace(lines=lines), *changes[1:]]
    return [*earlier, LifeStretch(log, variable, changes)]


def _stretches_before(
    run: Recording, node: int, calls: CallChain, inlined_at: VariableMoment
) -> list[LifeStretch]:
    """The life of the variable that a copy was made of, up to the moment that made the copy."""
    # One step may inline a call, and then the calls that came with it.
    for depth, call in enumerate(calls, 1):
        callee = run.cached(_functions_of_subprograms).get(call.subprogram)
        if callee is None:
            continue
        log = run.cached(whole_log, callee)
        original = log.catalogue.numbers.get(VariableCopy(node, calls[depth:]))
        changes = log.changes.get(original, []) if original is not None else []
        if original is not None and changes and changes[0].moment.order < inlined_at.order:
            *earlier, last = stretches_of(run, log, original)
            before = [change for change in last.changes if change.moment.order < inlined_at.order]
            return [*earlier, last._replace(changes=before)]
    return []


def life_of(run: Recording, log: ChangeLog, variable: int) -> list[LifePoint]:
    """How a variable stands after each change in its whole life."""
    node = log.catalogue.variables[variable].node
    changes = (change for stretch in stretches_of(run, log, variable) for change in stretch.changes)
    return list(life_points(changes, log.catalogue.nodes.bytes_with_data(node)))
