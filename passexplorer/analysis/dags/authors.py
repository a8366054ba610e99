"""Says which of LLVM's C++ functions made a change to a DAG, from the call stacks of its events."""

import itertools
import re

from passexplorer.analysis.dags.record import (
    Dag,
    DagChange,
    DagRecord,
    DagStep,
    NodeEvent,
    changes_before,
)
from passexplorer.ir.dag_nodes import opcode_of_leaf, result_named_by

_COMBINE = "DAGCombiner::combine"
_LEGALIZE_NODE = "SelectionDAG::LegalizeOp"
_MAIN_LOOP = "SelectionDAG::Combine"
# Our own frames, which only report the event.
_OURS = re.compile(r"px::.*|std::_Function_handler.*|SelectionDAG::(DAGNodeIns.*|InsertNode)")
# These only hand a node on to the function for its opcode.
_DISPATCHERS = re.compile(
    r"DAGCombiner::visit|\w+::(PerformDAGCombine|LowerOperation)|SelectionDAGLegalize::LegalizeOp"
)
# These make and replace nodes for whoever asks.
_HELPERS = re.compile(
    r"""SelectionDAG::(?!Combine$|Legalize).*
    |(TargetLowering::)?DAGCombinerInfo::.*
    |DAGCombiner::(CombineTo|CommitTargetLoweringOpt)
    |\w+::(ReplaceNode\w*(?<!Results)|ReplaceUses|ReplaceValueWith|MorphNode)
    |(std|function_ref|Small\w+|VPMatchContext|EmptyMatchContext)::.*""",
    re.VERBOSE,
)


def without_our_frames(labels: list[str]) -> list[str]:
    """Return a call stack without the frames of our hooks, and with repeated names only once."""
    kept = (label for label in labels if not _OURS.fullmatch(label))
    return [label for label, _ in itertools.groupby(kept)]


def innermost_author(stack: list[str]) -> str:
    """Return the innermost function of a stack that is no mere helper, or "" if there is none."""
    return next((label for label in stack if not _HELPERS.fullmatch(label)), "")


def _author_under(entry: str, stack: list[str]) -> str:
    """Return the function that `entry` handed a node to, or the nearest to it that is known.

    One that LLVM's compiler inlined has no frame. Its caller is named then, or what it called.
    """
    author = entry
    for label in reversed(stack[: stack.index(entry)]):
        if _HELPERS.fullmatch(label):
            break
        author = label
        if not _DISPATCHERS.fullmatch(label):
            break
    return author


def _combine_on(stack: list[str]) -> str:
    """Return the function that a stack shows the combiner to have handed a node to, or ""."""
    entries = [entry for entry in (_COMBINE, _LEGALIZE_NODE) if entry in stack]
    return _author_under(entries[0], stack) if entries else ""


def _tells_little(author: str) -> bool:
    """Return whether a function is one that nodes of every opcode go through."""
    return author in ("", _COMBINE, _LEGALIZE_NODE) or bool(_DISPATCHERS.fullmatch(author))


def _author_of(record: DagRecord, change: DagChange, event: NodeEvent) -> str:
    """Return the function to which one event of a change is due, or "" if it is not known."""
    author = _combine_on(record.stacks[event.stack])
    replacement = result_named_by(event.replacement)
    if author and replacement and _tells_little(author):
        # A target's lowering only returns a node. The legaliser then puts that in place.
        for creation in change.events:
            if creation.number == replacement[0] and not creation.replacement:
                creator = _combine_on(record.stacks[creation.stack])
                return author if _tells_little(creator) else creator
    return author


def _replaced_opcode(before: Dag, change: DagChange, event: NodeEvent) -> str:
    """Return the opcode of the node whose uses an event replaced, or "" if it is not known."""
    if event.number in before.forms:
        return before.forms[event.number].opcode
    # A node without operands has no line, so it is found where it was used.
    for user in change.nodes:
        earlier = before.forms.get(user.number, user)
        for old, new in zip(earlier.operands, user.operands, strict=False):
            if new == event.replacement and old != new and (opcode := opcode_of_leaf(old)):
                return opcode
    return ""


def _names_of(record: DagRecord, before: Dag, change: DagChange) -> tuple[str, str]:
    """Return the name and the class name of the step for one combine."""
    replacements = (event for event in change.events if event.replacement)
    opcodes = (_replaced_opcode(before, change, event) for event in replacements)
    replaced = [opcode for opcode in opcodes if opcode]
    # The combiner tries one function after another, so the last to leave a mark has succeeded.
    for event in reversed(change.events):
        if author := _author_of(record, change, event):
            if _tells_little(author):
                return " ".join(["rewrite", *replaced[-1:]]), author
            return author.rpartition("::")[2], author
    # A combine that only returns a node that was there already leaves no stack of its own.
    if replaced:
        return f"fold {replaced[0]}", _COMBINE
    if change.nodes:
        return "in place", _MAIN_LOOP
    return "dead nodes", _MAIN_LOOP


def combines_of(record: DagRecord, number: int) -> DagRecord:
    """Return a record whose steps are the single combines of one of another's phases."""
    phase = record.steps[number]
    opening = changes_before(record, phase.dag, number)
    dag = Dag(opening)
    steps = []
    for change in phase.changes:
        steps.append(DagStep(0, *_names_of(record, dag, change), [change]))
        dag.apply(change)
    return record._replace(dags=[record.dags[phase.dag]], opening=opening, steps=steps)
