"""The inside of instruction selection, and of one of its phases, as runs of their own."""

import dataclasses

from passexplorer.analysis.dags.authors import combines_of
from passexplorer.analysis.dags.phases import PHASES
from passexplorer.analysis.dags.record import DagRecord, dag_record
from passexplorer.analysis.dags.steps import GLOBAL_ISEL_PASSES, is_selection
from passexplorer.analysis.dags.trace_data import trace_data_of
from passexplorer.analysis.symbols import in_words
from passexplorer.errors import InputError
from passexplorer.probes import marks
from passexplorer.probes.inside import machine_repeats, rewrites
from passexplorer.probes.inside.reasons import why_not_watch
from passexplorer.probes.inside.watched_dags import WatchedDags
from passexplorer.runners.dags import DagRunner
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.data import StepData
from passexplorer.support.markup import counted

# To tell combines apart, the whole DAG is looked at each time that the combiner takes a node. So
# the time grows with the square of the DAG's size. This counts constants and registers too.
MOST_NODES_TO_SPLIT = 3000
_HOW_TO_GET_DAGS = (
    'To see the DAGs of all the code, use codegen=px.Codegen(instruction_selector="dag").'
)


def selects_instructions(step: StepData) -> bool:
    """Return whether a step is a target's selector, or one of GlobalISel's passes."""
    return is_selection(step) or step.name in GLOBAL_ISEL_PASSES


def why_no_dags(run: RecordedRun, number: int) -> str:
    """Return why a step that `selects_instructions` has no DAGs to show, or "" if it may have."""
    step = run.data.step(number)
    if step.name in GLOBAL_ISEL_PASSES:
        return (
            f"Step {number}, {step.name}, is a part of GlobalISel, which builds no DAG. Each of "
            "its phases is a step of this trace, with a diff and edits. "
            f"{_HOW_TO_GET_DAGS}"
        )
    if not step.changed:
        return (
            f"Step {number}, {step.name}, built no DAG, since GlobalISel had selected the "
            f"function's instructions in earlier steps. {_HOW_TO_GET_DAGS}"
        )
    return why_not_watch(run, number)


def _run_of(
    record: DagRecord, outer: RecordedRun, step: StepData, notes: tuple[str, ...]
) -> RecordedRun:
    """Return the run whose steps are those of a record, as the inside of another run's step."""
    data = dataclasses.replace(
        trace_data_of(record, outer.data),
        pipeline=rewrites.title_of_inside(step),
        notes=notes,
        **rewrites.NOT_INSIDE,
    )
    return RecordedRun(data, DagRunner(outer.runner.name))


def inside_selection(run: RecordedRun, number: int) -> RecordedRun:
    """Return a run whose steps are the phases of each DAG of a step of instruction selection.

    Raises `RunError` if our own LLVM does not select the same instructions as the step did.
    """
    step = run.data.step(number)
    repeat = machine_repeats.repeat_machine_step(
        run, number, "watch_selection", MOST_NODES_TO_SPLIT
    )
    function = in_words(step.functions[0])
    if not repeat.answer["dags"]:
        raise InputError(
            f"Step {number}, {step.name}, built no DAG. FastISel selected all of {function}, one "
            f"instruction at a time, and the step's diff has the result. {_HOW_TO_GET_DAGS}"
        )
    notes = marks.notes_of_inside(run, repeat.omissions)
    if count := repeat.answer["selected_by_fast_isel"]:
        notes += (
            f"FastISel selected {counted(count, 'instruction')} of {function} without a DAG. The "
            f"DAGs here are for what it could not do. {_HOW_TO_GET_DAGS}",
        )
    return _run_of(WatchedDags(run, step, repeat).record(), run, step, notes)


def why_not_split(run: RecordedRun, number: int | None) -> str:
    """Return why a step of a trace of DAGs, or with None every step, has no inside; or ""."""
    record = run.cached(dag_record)
    if record.opening:
        return "Each step here is a single combine, which has no smaller steps. See its edits."
    if number is None:
        return ""
    step = record.steps[number]
    if step.class_name != PHASES["combine"].class_name:
        return (
            f"Only the combiner's phases can be split into single rewrites, and {step.name} is "
            "none of those. Use its edits instead: step.edits."
        )
    if not step.is_split:
        return (
            f"This DAG has over {MOST_NODES_TO_SPLIT:,} nodes, so it would take too long to tell "
            "its combines apart. Use the phase's edits instead: step.edits."
        )
    if not step.changes:
        return f"Step {number}, {step.name}, changed nothing, so it has no combines."
    return ""


def inside_combiner(run: RecordedRun, number: int) -> RecordedRun:
    """Return a run whose steps are the single combines of a phase. Nothing is run for it."""
    record = combines_of(run.cached(dag_record), number)
    return _run_of(record, run, run.data.step(number), run.data.notes)
