"""The edits of a step inside instruction selection: what it did to each node."""

from collections.abc import Iterator

from passexplorer.analysis.dags.authors import innermost_author
from passexplorer.analysis.dags.record import Dag, DagChange, DagRecord, changes_before, dag_record
from passexplorer.analysis.dags.trace_data import key_of_node
from passexplorer.ir.dag_nodes import DagNode
from passexplorer.probes.inside.rewrites import InstructionEdit
from passexplorer.store.recording import Recording


def _edits_of(record: DagRecord, dag: Dag, change: DagChange) -> Iterator[InstructionEdit]:
    """Make one change to a DAG, and yield its edits."""

    def edit(event: str, node: DagNode, stack: list[str], replacement: str = "") -> InstructionEdit:
        author, key = innermost_author(stack), key_of_node(node.number)
        return InstructionEdit(
            event, node.line, author, tuple(stack), record.function, replacement, key
        )

    before = {node.number: node for node in dag.nodes}
    dag.apply(change)
    after = {node.number: node for node in dag.nodes}
    created = {number: node for number, node in after.items() if number not in before}
    for number, stack, replacement in change.events:
        if replacement and number in before:
            yield edit("replaced", before[number], record.stacks[stack], replacement)
        elif not replacement and number in created:
            yield edit("created", created.pop(number), record.stacks[stack])
    # LLVM tells nobody of the rest, so it is not known which function did it.
    for node in created.values():
        yield edit("created", node, [])
    for number, node in after.items():
        if number in before and before[number].opcode != node.opcode:
            yield edit("morphed", node, [])
    for number, node in before.items():
        if number not in after:
            yield edit("deleted", node, [])


def dag_edits(run: Recording, number: int) -> list[InstructionEdit]:
    """Return the edits of one step of a trace of DAGs."""
    record = run.cached(dag_record)
    step = record.steps[number]
    dag = Dag(changes_before(record, step.dag, number))
    return [edit for change in step.changes for edit in _edits_of(record, dag, change)]
