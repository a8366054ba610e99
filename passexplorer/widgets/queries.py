"""The Ask panel's questions about a run, each answered in HTML whose step numbers are links."""

import dataclasses
import functools
import html
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd

from passexplorer import markup
from passexplorer.diffs.alignment import alignment_with
from passexplorer.errors import Error, InputError
from passexplorer.frames import frame
from passexplorer.inputs.program import Program
from passexplorer.pipeline.tuning import KNOBS
from passexplorer.progress import progress
from passexplorer.queries.bisection import Predicate
from passexplorer.queries.comparison import compare
from passexplorer.queries.measuring import main_loop_of, measure
from passexplorer.queries.minimizing import minimize
from passexplorer.queries.reducing import reduce_program
from passexplorer.queries.suggestions import suggest
from passexplorer.running.replayer import replayer_of
from passexplorer.running.run import trace_of
from passexplorer.trace.snapshot import Snapshot, state_of
from passexplorer.trace.trace import Trace, recording_of
from passexplorer.viewer import events
from passexplorer.viewer.functions import Functions
from passexplorer.viewer.protocol import Found
from passexplorer.widgets.numbers import whole_numbers
from passexplorer.widgets.switching import run_without, switched_off

_MOST_ROWS = 2000


class Sought(NamedTuple):
    """Some text that the IR has, or lacks: in one function, or anywhere."""

    words: str
    is_there: bool
    function: str | None

    def check(self) -> None:
        """Refuse a question with no text."""
        if not self.words.strip():
            raise InputError("Type some text to look for in the IR.")

    def holds(self, ir: Snapshot) -> bool:
        """For `minimize`."""
        names = [name for name in ir.functions if self.function in (None, name)]
        texts = (ir.text(name, metadata=shown) for name in names for shown in (False, True))
        wanted = state_of(ir).run.derived(Functions).spellings(self.words)
        whole = [] if self.function else [ir.module]
        is_found = any(own in text for text in itertools.chain(texts, whole) for own in wanted)
        return is_found == self.is_there


def _turning_point(rows: list[Found], is_there: bool) -> tuple[str, Found | None]:
    """The first step that made it so, in words and as its row."""
    changes = [row for row in rows if row["step"] is not None]
    if is_there:
        first = next((row for row in changes if row["event"] == "appeared"), None)
        if rows[0]["step"] is None:
            return "It is in the input already." + " More of it appears at" * bool(first), first
        return "It first appears at", first
    count = 0
    for row, following in zip(rows, [*rows[1:], None], strict=True):
        count += row["count"] if row["event"] == "appeared" else -row["count"]
        if not count and (following is None or following["step"] != row["step"]):
            return "The last of it goes at", row
    return "Once it is there, it never all goes.", None


def appearances(trace: Trace, sought: Sought) -> tuple[str, int | None]:
    """Each step at which some text comes or goes, and the one to select."""
    sought.check()
    if not (rows := events.appearances(recording_of(trace), sought.words, sought.function)):
        where = "in this function" if sought.function else "in the IR"
        return markup.heading("", f"{sought.words} is not {where} at any step."), None
    words, turn = _turning_point(rows, sought.is_there)
    step = turn["step"] if turn else None
    if turn and step is not None:
        words += f" step {markup.step_link(step)}: " + html.escape(
            f"{turn['name']} on {turn['where']}"
        )
    columns = {"name": "pass", "where": "in", "count": "lines", "text": "the first"}
    table = pd.DataFrame(rows[:_MOST_ROWS]).drop(columns="function").astype({"step": "Int64"})
    rest = f"{markup.counted(len(rows) - _MOST_ROWS, 'more row')} can be had from trace.find."
    listed = markup.table(table.rename(columns=columns), links="step")
    return f"<b>{words}</b>{listed}" + rest * (len(rows) > _MOST_ROWS), step


def _predicate(trace: Trace, sought: Sought) -> Predicate | None:
    """A run that failed is cut down to what fails, unless something else is asked for."""
    if not (recording_of(trace).data.is_complete or sought.words):
        return None
    sought.check()
    if not sought.holds(trace.final):
        has = "lacks" if sought.is_there else "has"
        raise InputError(f"The IR {has} {sought.words} after the last pass, and this goes by that.")
    return sought.holds


def smallest_program(
    trace: Trace, sought: Sought, better: Callable[[Program], None]
) -> tuple[str, Program]:
    """`better` is given each program that is smaller than the last."""
    replayer = replayer_of(trace)
    settings = replayer.chosen.replace(skip=frozenset())
    program = reduce_program(replayer.program(), settings, _predicate(trace, sought), better)
    lines = markup.counted(program.ir.count("\n"), "line")
    return markup.heading("This is enough:", f"{lines} of IR, which are now in Source."), program


def fewest_passes(trace: Trace, sought: Sought) -> tuple[str, list[str]]:
    """The passes that it takes."""
    run = replayer_of(trace).run
    settings = run.settings.replace(skip=frozenset(), codegen=None).arguments()
    passes = minimize(run.program, predicate=_predicate(trace, sought), **settings)
    enough = markup.heading("This is enough:", ", ".join(passes) or "no pass at all")
    whole = " with every step on" * bool(run.settings.skip)
    return enough + markup.heading("", f"It replaces {recording_of(trace).title}{whole}."), passes


def suggestions(trace: Trace) -> tuple[str, dict[str, str]]:
    """The passes that would change the final IR, and a word on each for the picker."""
    table = suggest(trace.final)
    effects = zip(table["name"], table["instructions"], table["error"].isna(), strict=True)
    marks = {name: f"{change:+}" if works else "fails" for name, change, works in effects}
    return markup.table(table.dropna(axis=1, how="all")) if marks else "No pass changes it.", marks


def sweep(trace: Trace, knob: str, typed: str, function: str | None = None) -> str:
    """The run again with each value of a knob, and all else as it is.

    With the back end on, it has the cycles of the main loop of the function, or of the only one.
    """
    run = replayer_of(trace).run
    values: list[Any] = [False, True] if KNOBS[knob].least is None else whole_numbers(knob, typed)
    tunings = [dataclasses.replace(run.settings.tuning, **{knob: value}) for value in values]
    off = switched_off(trace, run.settings.skip)
    has_cycles = run.settings.codegen and (function or len(trace.final.functions) == 1)
    rows: list[tuple[object, ...]] = []
    with progress("Sweeping", "run") as report:
        for value, tuning in zip(values, tunings, strict=True):
            report(len(rows) + 1)
            settings = run.settings.replace(tuning=tuning)
            try:
                if off:
                    again = run_without(off, settings, functools.partial(trace_of, run.program))
                    settings = replayer_of(again).run.settings
                own = measure(run.program, settings, code_size=True)
                loop = (
                    main_loop_of(run.program, settings, function, None)
                    if has_cycles
                    else (None, None)
                )
            except Error as problem:
                rows.append((value, *[None] * 6, str(problem)))
            else:
                counts = own.instructions, own.blocks, own.code_bytes
                rows.append((value, *counts, round(own.nanoseconds / 1e6, 1), *loop, None))
    sizes = dict.fromkeys(("instructions", "blocks", "code_bytes"), "Int64")
    estimate = {"estimated cycles per iteration": float, "elements per iteration": "Int64"}
    table = frame(rows, {knob: object, **sizes, "ms": float, **estimate, "error": str})
    is_flat = len(rows) > 1 and len(table[list(sizes)].drop_duplicates()) == 1
    title = markup.heading(
        markup.counted(len(rows), "value"), "Each gives the same sizes." * is_flat
    )
    return title + markup.table(table.dropna(axis=1, how="all"))


def _cycles(pinned: Trace, trace: Trace) -> str:
    """Those of the main loops that are not the same in both runs."""
    try:
        table = compare(pinned, trace).cycles
    except Error as problem:
        return markup.heading("", f"No cycles: {problem}")

    def words(cycles: Any, elements: Any) -> str:
        per = "" if pd.isna(elements) else f" for {markup.counted(elements, 'element')}"
        return "no loop" if pd.isna(cycles) else f"{cycles:.1f}{per}"

    labels = recording_of(trace).derived(Functions).labels
    rows = [
        (labels.get(name, name), words(a, m), words(b, n))
        for name, a, m, b, n in table.itertuples()
    ]
    columns = dict.fromkeys(("estimated cycles per iteration in", "pinned", "now"), str)
    unlike = [row for row in rows if row[1] != row[2]]
    return markup.table(frame(unlike, columns)) if unlike else ""


def comparison(pinned: Trace, trace: Trace) -> str:
    """What differs from the run that is pinned."""
    if pinned is trace:
        return "Pinned. Now change something."
    alignment = recording_of(trace).derived(alignment_with, recording_of(pinned))
    first, pairs = alignment.first_difference, alignment.pairs
    # If only the pinned run has that step, this run's next one is the place to look.
    later = pairs[pairs.index(first) :] if first else []
    step = next((own for _, own in later if own is not None), None)
    link = "" if step is None else f" See step {markup.step_link(step)}."
    words = f"Against {recording_of(pinned).title}: {alignment.account}"
    said = f"{html.escape(words)}{link} The Comparison view has both runs' steps."
    if pinned.assembly is None or trace.assembly is None:
        return said
    return said + _cycles(pinned, trace)
