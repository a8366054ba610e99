"""Says in a phrase what a step did to a DAG, and picks the steps that did most."""

from collections import Counter, defaultdict

from passexplorer.analysis.dags.record import Dag, DagRecord
from passexplorer.support.markup import counted

_MOST_OPCODES = 3


def _listed(opcodes: Counter[str]) -> str:
    """Return the first few of some opcodes, and how many others there are."""
    names = list(opcodes)
    text = ", ".join(names[:_MOST_OPCODES])
    if others := names[_MOST_OPCODES:]:
        text += f" and {counted(len(others), 'other kind')} of node"
    return text


def _phrase(gone: Counter[str], come: Counter[str]) -> str:
    """Return what a step did, given the opcodes of which it left fewer, and more."""
    if gone and come:
        return f"replaced {_listed(gone)} with {_listed(come)}"
    if gone:
        return f"removed {_listed(gone)}"
    return f"added {_listed(come)}"


def largest_effects(record: DagRecord, most: int) -> dict[int, str]:
    """Return a phrase for up to `most` steps, by number: those that changed most opcodes."""
    dags: defaultdict[int, Dag] = defaultdict(Dag, {0: Dag(record.opening)})
    sizes, phrases = {}, {}
    for number, step in enumerate(record.steps):
        dag = dags[step.dag]
        before = Counter(node.opcode for node in dag.nodes)
        for change in step.changes:
            dag.apply(change)
        after = Counter(node.opcode for node in dag.nodes)
        gone, come = before - after, after - before
        if not (gone or come):
            continue
        sizes[number] = gone.total() + come.total()
        phrase = _phrase(gone, come) if before else f"built {counted(after.total(), 'node')}"
        if len(record.dags) > 1:
            phrase += f" in {record.dags[step.dag].name}"
        phrases[number] = phrase
    largest = sorted(sizes, key=lambda number: -sizes[number])[:most]
    return {number: phrases[number] for number in sorted(largest)}
