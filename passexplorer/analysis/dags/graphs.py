"""A SelectionDAG as a Graph, by itself or with its changes marked.

Each edge runs from a node down to the operand that uses it, so the code reads from top to bottom.
"""

import re

from passexplorer.analysis.dags.record import Dag, DagRecord, changes_before, dag_record, has_dags
from passexplorer.analysis.dags.steps import selection_step_of
from passexplorer.analysis.dags.trace_data import key_of_node
from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.symbols import in_words
from passexplorer.errors import InputError
from passexplorer.graphs.graph import Graph
from passexplorer.graphs.parts import Change, Edge, Node
from passexplorer.ir.dag_nodes import DagNode, result_named_by, short_operand
from passexplorer.ir.values import Block
from passexplorer.store.recording import Recording
from passexplorer.support.markup import list_briefly

# An operand that is another node's result: that node, its user, which operand it is, and its kind.
_Use = tuple[int, int, int, str]


def _record_of(state: ModuleState, function: str | None) -> DagRecord:
    """Return the DAGs of a state's trace. Raises `InputError`, saying where some are, if none."""
    name = state.find(function).name
    if has_dags(state.run.data):
        return state.run.cached(dag_record)
    number = selection_step_of(state.run.data, name)
    if number is None:
        where = f"This trace has no such step for {name}. Run it with codegen=True."
    else:
        where = f"Ask a Snapshot of that, such as trace[{number}].inside()[0].after."
    raise InputError(in_words(f"A DAG exists only inside instruction selection. {where}"))


def _steps_over(state: ModuleState) -> int:
    """Return how many steps it takes to come to a state's version."""
    number = state.run.data.step_that_made(state.version)
    return 0 if number is None else number + 1


def _current_dag(state: ModuleState, record: DagRecord) -> int:
    """Return the position of the DAG that the step beside a state works on."""
    if state.point is not None:
        return record.steps[min(max(state.point.step, 0), len(record.steps) - 1)].dag
    return record.steps[max(_steps_over(state) - 1, 0)].dag


def _find_dag(state: ModuleState, record: DagRecord, block: object) -> int:
    """Return the position of the DAG that a user means by a block, or with None the current one."""
    current = _current_dag(state, record)
    if block is None:
        return current
    wanted = (block.name if isinstance(block, Block) else str(block)).removeprefix("%")
    labels = list(enumerate(record.dags))
    matches = [position for position, label in labels if wanted == label.name]
    if not matches:
        matches = [
            position
            for position, label in labels
            if wanted in (label.block, *re.findall(r"^bb\.\d+", label.name))
        ]
    if current in matches:
        return current
    if len(matches) == 1:
        return matches[0]
    if matches:
        names = list_briefly([record.dags[position].name for position in matches])
        raise InputError(f"The block {wanted} became several DAGs. Name one of them: {names}.")
    names = list_briefly([label.name for label in record.dags])
    function = in_words(record.function)
    raise InputError(f"No DAG of {function} is for a block {wanted!r}. Its DAGs are {names}.")


def _nodes_at(state: ModuleState, record: DagRecord, dag: int) -> dict[int, DagNode]:
    """Return a DAG's nodes by number. It has none before the step that builds it."""
    nodes = Dag(changes_before(record, dag, _steps_over(state))).nodes
    return {node.number: node for node in nodes}


def _uses(nodes: dict[int, DagNode]) -> list[_Use]:
    """Return every operand that is the result of another node."""
    uses = []
    for user in nodes.values():
        for position, operand in enumerate(user.operands):
            source, result = result_named_by(operand) or (-1, 0)
            if source in nodes:
                uses.append((source, user.number, position, nodes[source].kind_of_result(result)))
    return uses


def _short_operands(node: DagNode) -> tuple[str, ...]:
    """Return a node's operands in few characters, with source names for mangled symbols."""
    operands = (in_words(text) if "@" in text else text for text in node.operands)
    return tuple(map(short_operand, operands))


def _drawn(node: DagNode, change: Change = "", earlier: DagNode | None = None) -> Node:
    """Return a node to draw. `earlier` is its form before a change, if it has changed."""
    details = node.details.strip()
    flags, bracket, memory = details.partition("<")
    lines = [bracket + memory] if memory else []
    if change:
        lines = [f" {line}" for line in lines]
    if earlier and earlier.line != node.line:
        operands = ", ".join(_short_operands(earlier))
        types = "" if earlier.types == node.types else f"{earlier.types} = "
        old_details = "" if earlier.details == node.details else earlier.details
        lines.append(f"-was {types}{earlier.opcode}{old_details} {operands}".rstrip())
    return Node(
        node.name,
        tuple(lines),
        key_of_node(node.number),
        change=change,
        label=f"{node.heading} {flags}".rstrip(),
        below=tuple(f"becomes {text.partition(' :: ')[0]}" for text in node.instructions),
        ports=_short_operands(node),
        text=node.line,
    )


def _graph(title: str, nodes: dict[int, Node], uses: dict[_Use, Change]) -> Graph:
    """Return the graph of some nodes, given by number, and their uses."""
    position = {number: index for index, number in enumerate(nodes)}
    edges = []
    for (source, user, operand, kind), change in uses.items():
        # The ports of a node that has changed are those of its new operands.
        is_old_operand = change == "deleted" and nodes[user].change != "deleted"
        port = None if is_old_operand else operand
        edges.append(Edge(position[source], position[user], change=change, kind=kind, port=port))
    return Graph(title, list(nodes.values()), edges)


def dag_graph(state: ModuleState, function: str | None, block: object) -> Graph:
    """Return one DAG of a function as it is at a state."""
    record = _record_of(state, function)
    dag = _find_dag(state, record, block)
    nodes = _nodes_at(state, record, dag)
    title = f"DAG of {record.dags[dag].name} in {in_words(record.function)}"
    if not nodes:
        title += ", which is not built yet"
    drawn = {number: _drawn(node) for number, node in nodes.items()}
    return _graph(title, drawn, dict.fromkeys(_uses(nodes), ""))


def dag_graph_diff(a: ModuleState, b: ModuleState, function: str | None, block: object) -> Graph:
    """Return one DAG at two states of a trace, as one graph that marks what changed."""
    record = _record_of(b, function)
    if a.run is not b.run:
        raise InputError(
            "Only the DAGs of one trace can be drawn in one picture, since another trace numbers "
            "its nodes otherwise. Use each Snapshot's dag()."
        )
    dag = _find_dag(b, record, block)
    old, new = _nodes_at(a, record, dag), _nodes_at(b, record, dag)
    drawn = {}
    for number, node in (old | new).items():
        if number not in new:
            drawn[number] = _drawn(node, "deleted")
        elif number not in old:
            drawn[number] = _drawn(node, "new")
        elif (old[number].line, old[number].instructions) != (node.line, node.instructions):
            drawn[number] = _drawn(node, "changed", old[number])
        else:
            drawn[number] = _drawn(node, "same")
    old_uses = _uses(old)
    uses: dict[_Use, Change] = dict.fromkeys(old_uses, "deleted")
    for use in _uses(new):
        uses[use] = "same" if use in uses else "new"
    title = f"Changes to the DAG of {record.dags[dag].name} in {in_words(record.function)}"
    return _graph(title, drawn, uses)


def dag_graph_of_steps(run: Recording, first: int, last: int) -> Graph:
    """Return the DAG that the step `last` worked on, with the changes from the step `first` on.

    In a DAG that those steps built every node is new, so nothing is marked.
    """
    after = ModuleState.after(run, last)
    changes = dag_graph_diff(ModuleState.before(run, first), after, None, None)
    if all(node.change == "new" for node in changes.parts[0]):
        return dag_graph(after, None, None)
    return changes
