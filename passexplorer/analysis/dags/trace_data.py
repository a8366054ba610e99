"""Makes the data of a trace whose text is a function's DAGs.

The function is machine code to the rest of the package. Each DAG is one of its blocks, from the
step that builds it on, and each node is an instruction.
"""

import dataclasses
import zlib
from collections.abc import Sequence

import numpy as np

from passexplorer.analysis.dags.record import Dag, DagChange, DagRecord, DagStep, to_document
from passexplorer.ir.dag_nodes import BECOMES, DAG_HEADER, DagNode
from passexplorer.ir.names import spelling_of
from passexplorer.store.data import STEP, UNKNOWN_TIME, TraceData
from passexplorer.store.rows import dtype_of
from passexplorer.store.schema import (
    DeltaRow,
    Document,
    DocumentRow,
    Kind,
    NodeRow,
    PlacementRow,
    Scope,
)

_FUNCTION = 1
_OTHERS = "; These machine instructions come from no node:"
# The numbers of the metadata nodes for the compile unit and its file.
_UNIT, _MAIN_FILE = 0, 1


def key_of_node(number: int) -> int:
    """Return the identity that a node has in the trace."""
    return 2 * number + 2


def _key_of_dag(position: int) -> int:
    """Return the identity of a DAG, as a block. No node has the same."""
    return 2 * position + 3


class _Metadata:
    """The debug information that ties nodes to the source. It has only files, lines and columns."""

    def __init__(self, record: DagRecord) -> None:
        self.definitions: list[str] = []
        self._numbers: dict[str, int] = {}
        if record.locations:
            self._define(f"distinct !DICompileUnit(file: !{_MAIN_FILE})")
            self._define(f'!DIFile(filename: "{record.main_file}", directory: "")')
        self.of_locations: list[int] = []
        self.of_function: int | None = None
        for position, place in enumerate(record.locations):
            digest = f', checksumkind: CSK_MD5, checksum: "{place.digest}"' if place.digest else ""
            file = self._define(
                f'!DIFile(filename: "{place.file}", directory: "{place.folder}"{digest})'
            )
            fields = f'name: "{place.function}", file: !{file}'
            if position == record.start:
                self.of_function = self._define(f"!DISubprogram({fields}, line: {place.line})")
            scope = self._define(f"!DISubprogram({fields})")
            fields = f"line: {place.line}, column: {place.column}, scope: !{scope}"
            if place.caller >= 0:
                fields += f", inlinedAt: !{self.of_locations[place.caller]}"
            self.of_locations.append(self._define(f"!DILocation({fields})"))

    def _define(self, node: str) -> int:
        """Return the number of a node with this text, which is added if it is new."""
        if node not in self._numbers:
            self._numbers[node] = len(self.definitions)
            self.definitions.append(f"!{len(self.definitions)} = {node}")
        return self._numbers[node]


class _Writer:
    """Fills the tables of `store/schema.py` from a record, one step after the other."""

    def __init__(self, record: DagRecord) -> None:
        self._record = record
        self._metadata = _Metadata(record)
        self.strings = {"": 0}
        self.deltas: list[tuple[int, ...]] = []
        self.nodes: list[tuple[int, int, int, int, int]] = []
        self.numbers: list[int] = []
        self.text = bytearray()
        self.steps: list[dict[str, int]] = []
        self._version = 1
        self._dags: dict[int, Dag] = {}
        self._node_count = 0
        self._other_instructions: tuple[str, ...] = ()
        self._write_metadata()
        if record.opening:
            self._write_dag(0, record.opening)
        self._write_function()
        self._end_delta(Kind.MACHINE)

    def _string(self, text: str) -> int:
        """Return the number of a string in the trace's table."""
        return self.strings.setdefault(text, len(self.strings))

    def _add(self, key: int, text: str, children: Sequence[int] = (), name: str = "") -> None:
        """Add a piece of text to the delta that is being written."""
        encoded = text.encode(errors="replace")
        self.nodes.append((key, self._string(name) if name else 0, len(children), 0, len(encoded)))
        self.numbers += children
        self.text += encoded

    def _end_delta(self, kind: Kind) -> None:
        """Make a delta of what has been added since the last one."""
        entity = name = fingerprint = 0
        if kind == Kind.MACHINE:
            entity, name = _FUNCTION, self._string(self._record.function)
            # A fingerprint of 0 would mean that the trace comes from a log.
            fingerprint = zlib.crc32(self.text[self.deltas[-1][-1] :]) or 1
        sizes = self._node_count, len(self._dags)
        ends = len(self.nodes), len(self.numbers), len(self.text)
        self.deltas.append((self._version, entity, kind, name, *sizes, fingerprint, *ends))

    def _write_metadata(self) -> None:
        """Write the module's own lines, and the debug information."""
        definitions = self._metadata.definitions
        self._add(0, f"!llvm.dbg.cu = !{{!{_UNIT}}}\n" if definitions else "")
        self._end_delta(Kind.PREAMBLE)
        for number, definition in enumerate(definitions):
            self._add(number, definition)
        self._end_delta(Kind.METADATA)

    def _write_function(self) -> None:
        """Write the function's first lines, and its list of DAGs."""
        lines = [DAG_HEADER + spelling_of(self._record.function, "@")]
        if self._metadata.of_function is not None:
            lines[0] += f" !dbg !{self._metadata.of_function}"
        if self._other_instructions:
            lines += [_OTHERS, *(f";   {text}" for text in self._other_instructions)]
        self._add(_FUNCTION, "\n".join(lines), [*map(_key_of_dag, self._dags)])

    def _text_of(self, node: DagNode) -> str:
        """Return a node's lines, with its location at their end as a machine instruction has it."""
        text = f"  {node.line}"
        for instruction in node.instructions:
            text += f"\n{BECOMES}{instruction}"
        if node.location >= 0:
            text += f", debug-location !{self._metadata.of_locations[node.location]}"
        return text

    def _write_dag(self, position: int, changes: list[DagChange]) -> bool:
        """Make some changes to a DAG, and write what differs. Returns whether anything does."""
        dag = self._dags.setdefault(position, Dag())
        before = dag.nodes
        for change in changes:
            dag.apply(change)
        after = dag.nodes
        if after == before:
            return False
        unchanged = set(before)
        for node in after:
            if node not in unchanged:
                self._add(key_of_node(node.number), self._text_of(node))
        name, block = self._record.dags[position]
        label = f"{name}:"
        # A machine block has the name of its block of IR in its own, unless that is a number.
        if block and name.count(".") < 2:
            label += f"  ; from {spelling_of(block)}"
        self._add(_key_of_dag(position), label, [*map(key_of_node, dag.order)], name)
        self._node_count += len(after) - len(before)
        return True

    def _state(self, side: str) -> dict[str, int]:
        """Return the fields of a step's row for the present state, "before" or "after" the step."""
        return {
            f"version_{side}": self._version,
            f"instructions_{side}": self._node_count,
            f"blocks_{side}": len(self._dags),
        }

    def write_step(self, step: DagStep) -> None:
        """Write a step's row, and a new version if it changed anything."""
        row = self._state("before")
        has_changed = bool(step.changes) and self._write_dag(step.dag, step.changes)
        if step.other_instructions or len(self._dags) != row["blocks_before"]:
            self._other_instructions = step.other_instructions
            self._write_function()
            has_changed = True
        if has_changed:
            self._version += 1
            self._end_delta(Kind.MACHINE)
        function = self._record.function
        unit = function if step.other_instructions else self._record.dags[step.dag].name
        row |= self._state("after") | {
            "ordinal": len(self.steps),
            "name": self._string(step.name),
            "class_name": self._string(step.class_name),
            "function": self._string(function),
            "unit": self._string(unit),
            "changed": has_changed,
            "scope": Scope.MACHINE,
            "nanoseconds": UNKNOWN_TIME,
        }
        self.steps.append(row)


def trace_data_of(record: DagRecord, outer: TraceData) -> TraceData:
    """Return a copy of another trace's data that has a record's steps and text in place of its."""
    writer = _Writer(record)
    for step in record.steps:
        writer.write_step(step)
    steps = np.zeros(len(writer.steps), STEP)
    for field in writer.steps[0]:
        steps[field] = [row[field] for row in writer.steps]
    document = to_document(record)
    empty_tables = ("unfinished", "members", "analyses", "replacements")
    return dataclasses.replace(
        outer,
        **{name: getattr(outer, name)[:0] for name in empty_tables},
        is_complete=True,
        imports=None,
        followed_functions=(record.function,),
        strings=list(writer.strings),
        steps=steps,
        documents=np.array([(Document.ANSWER, 0, 1, len(document))], dtype_of(DocumentRow)),
        document_bytes=np.frombuffer(document, np.uint8),
        deltas=np.array(writer.deltas, dtype_of(DeltaRow)),
        nodes=np.array(writer.nodes, dtype_of(NodeRow)),
        numbers=np.array(writer.numbers, np.uint32),
        node_bytes=np.frombuffer(bytes(writer.text), np.uint8),
        placements=np.array([(1, _FUNCTION, 0)], dtype_of(PlacementRow)),
    )
