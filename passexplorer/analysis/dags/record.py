"""All that is known of a function's DAGs. A trace holds it as one JSON document."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from passexplorer.errors import InputError
from passexplorer.ir.dag_nodes import DagNode
from passexplorer.store.data import TraceData
from passexplorer.store.recording import Recording
from passexplorer.store.schema import Document

_START_OF_DOCUMENT = b'{"dags":'
_DAMAGED = "This trace is damaged: its DAGs cannot be read."


class DagLocation(NamedTuple):
    """A place in the source. Its names are escaped as they are in IR."""

    file: str
    folder: str
    digest: str
    function: str
    line: int
    column: int
    # The position of the earlier location at which it was inlined, or -1.
    caller: int


class NodeEvent(NamedTuple):
    """A node's creation, or the replacement of its uses."""

    number: int
    # The position of its call stack among the record's.
    stack: int
    # What took the uses, as an operand; "" for a creation.
    replacement: str


class DagChange(NamedTuple):
    """One change to a DAG."""

    # The nodes that are new or different.
    nodes: list[DagNode]
    # In the order of the nodes' numbers, those from `start` to `end` give way to `inserted`.
    start: int
    end: int
    inserted: list[int]
    events: list[NodeEvent]


class DagStep(NamedTuple):
    """A phase, or a single combine."""

    # The position of its DAG among the record's.
    dag: int
    name: str
    class_name: str
    changes: list[DagChange]
    # Whether each of its changes is a single combine.
    is_split: bool = False
    # Machine instructions that come from no node, for the step that lists those.
    other_instructions: tuple[str, ...] = ()


class DagLabel(NamedTuple):
    """What a DAG is called, such as "bb.3.loop", and its block of IR, or "" if it has none."""

    name: str
    block: str


class DagRecord(NamedTuple):
    """A function's DAGs, and the steps that changed them."""

    dags: list[DagLabel]
    function: str
    # What made the first DAG as the first step was given it. It is empty if that step builds it.
    opening: list[DagChange]
    steps: list[DagStep]
    # The names of C++ functions, from the innermost out.
    stacks: list[list[str]]
    locations: list[DagLocation]
    # The position of the location at which the function starts, or -1.
    start: int
    # The file that was compiled, escaped as in IR.
    main_file: str


class Dag:
    """One DAG at one moment."""

    def __init__(self, changes: Iterable[DagChange] = ()) -> None:
        self.order: list[int] = []
        # The latest form of every node that it has ever had.
        self.forms: dict[int, DagNode] = {}
        for change in changes:
            self.apply(change)

    def apply(self, change: DagChange) -> None:
        """Make a change to it."""
        self.forms.update((node.number, node) for node in change.nodes)
        self.order[change.start : change.end] = change.inserted

    @property
    def nodes(self) -> list[DagNode]:
        """Its nodes in order. Each comes after its operands."""
        return [self.forms[number] for number in self.order]


def changes_before(record: DagRecord, dag: int, step_count: int) -> list[DagChange]:
    """Return all the changes that one DAG has had once the first `step_count` steps are over."""
    steps = (step for step in record.steps[:step_count] if step.dag == dag)
    opening = record.opening if dag == 0 else []
    return [*opening, *(change for step in steps for change in step.changes)]


def to_document(record: DagRecord) -> bytes:
    """Return a record as the document that `dag_record` reads."""
    return json.dumps(record._asdict(), separators=(",", ":")).encode()


def has_dags(data: TraceData) -> bool:
    """Return whether a trace is of the inside of instruction selection. It may have been saved."""
    return data.document_bytes[: len(_START_OF_DOCUMENT)].tobytes() == _START_OF_DOCUMENT


def _texts(values: Any) -> tuple[str, ...]:
    """Return the items of a list from JSON, each as text."""
    return tuple(map(str, values))


def _read_node(fields: Any) -> DagNode:
    """Return a node, from its form in JSON."""
    number, types, opcode, details, operands, location, instructions = fields
    return DagNode(
        int(number),
        str(types),
        str(opcode),
        str(details),
        _texts(operands),
        int(location),
        _texts(instructions),
    )


def _read_change(fields: Any) -> DagChange:
    """Return a change, from its form in JSON."""
    nodes, start, end, inserted, events = fields
    return DagChange(
        [*map(_read_node, nodes)],
        int(start),
        int(end),
        [*map(int, inserted)],
        [NodeEvent(int(number), int(stack), str(taker)) for number, stack, taker in events],
    )


def _read_record(fields: Any) -> DagRecord:
    """Return a record, from its form in JSON."""
    return DagRecord(
        dags=[DagLabel(str(name), str(block)) for name, block in fields["dags"]],
        function=str(fields["function"]),
        opening=[*map(_read_change, fields["opening"])],
        steps=[
            DagStep(
                int(dag),
                str(name),
                str(class_name),
                [*map(_read_change, changes)],
                bool(is_split),
                _texts(others),
            )
            for dag, name, class_name, changes, is_split, others in fields["steps"]
        ],
        stacks=[list(_texts(stack)) for stack in fields["stacks"]],
        locations=[
            DagLocation(str(file), str(folder), str(digest), str(name), *map(int, numbers))
            for file, folder, digest, name, *numbers in fields["locations"]
        ],
        start=int(fields["start"]),
        main_file=str(fields["main_file"]),
    )


def _is_sound(record: DagRecord, step_count: int) -> bool:
    """Return whether everything that a record refers to is in it."""
    changes = [(0, change) for change in record.opening]
    changes += ((step.dag, change) for step in record.steps for change in step.changes)
    known: set[tuple[int, int]] = set()
    for dag, change in changes:
        known.update((dag, node.number) for node in change.nodes)
        if not (
            all((dag, number) in known for number in change.inserted)
            and all(0 <= event.stack < len(record.stacks) for event in change.events)
            and all(0 <= node.number < 2**30 for node in change.nodes)
            and all(-1 <= node.location < len(record.locations) for node in change.nodes)
        ):
            return False
    return (
        0 < len(record.steps) == step_count
        and all(0 <= step.dag < len(record.dags) for step in record.steps)
        and all(-1 <= place.caller < at for at, place in enumerate(record.locations))
        and -1 <= record.start < len(record.locations)
    )


def dag_record(run: Recording) -> DagRecord:
    """Return the record of a trace that `has_dags`. Call it through `run.cached`."""
    try:
        record = _read_record(json.loads(run.data.texts(Document.ANSWER)[0]))
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError):
        raise InputError(_DAMAGED) from None
    if not _is_sound(record, len(run.data.steps)):
        raise InputError(_DAMAGED)
    return record
