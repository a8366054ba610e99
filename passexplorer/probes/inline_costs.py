"""The cost of inlining a call, item by item, from `print<inline-cost>`."""

import re
from typing import NamedTuple

import pandas as pd

from passexplorer.analysis.symbols import in_words, symbol_of
from passexplorer.errors import InputError
from passexplorer.probes.analyses import printout_with_recorded_numbers
from passexplorer.probes.marks import marked_table
from passexplorer.probes.probe import probe
from passexplorer.probes.readable_ir import lacks_other_bodies, why_not_all_bodies, why_not_analysed
from passexplorer.runners.runner import ModuleOfRun, Need, RecordedRun
from passexplorer.support.frames import frame

THE_CALL = "(the call itself: what inlining saves, and bonuses)"
THE_REST = "(the rest: loops, and savings that were lost)"
_PRINTER = "inline-cost"
_HEADING = re.compile(r"^ +Analyzing call of (.*)\.\.\. \(caller:.*\n", re.MULTILINE)
_INSTRUCTION = re.compile(
    r"^; cost before = (-?\d+), cost after = (-?\d+),.*?(?:, simplified to (.*))?\n(.*)",
    re.MULTILINE,
)
_TOTAL = re.compile(r"^ +Cost: (-?\d+)", re.MULTILINE)


class CostItem(NamedTuple):
    """An instruction of the callee that the call can reach, or `THE_CALL`, or `THE_REST`."""

    text: str
    cost: int
    simplified: str | None = None


def _parse_items(section: str) -> list[CostItem]:
    """The items in what the printer says of one call. Their costs add up to its total."""
    instructions, total = _INSTRUCTION.findall(section), int(_TOTAL.findall(section)[-1])
    cost_before_body = int(instructions[0][0]) if instructions else total
    items = [CostItem(THE_CALL, cost_before_body)]
    for before, after, simplified, text in instructions:
        items.append(CostItem(text.strip(), int(after) - int(before), simplified or None))
    if rest := total - sum(item.cost for item in items):
        items.append(CostItem(THE_REST, rest))
    return items


def _why_no_costs(run: RecordedRun, step: int | None) -> str:
    """Returns why a run cannot give the costs of inlining, or "" if it can.

    A cost depends on the callee's body and on its other callers, so it needs the whole module.
    """
    if reason := why_not_analysed(run, step):
        return reason
    # The optimised module is stored whole, so the run has an answer at its end.
    has_final_answer = step is None and run.data.optimised_version is not None
    if has_final_answer or run.runner.can(Need.SAME_RUN):
        return ""
    return why_not_all_bodies(run)


@probe("Itemising the cost", _why_no_costs)
def call_costs(run: RecordedRun, version: int, function: str) -> list[tuple[str, list[CostItem]]]:
    """The callee and the items of each call that a function makes of one that has a body."""
    parts = _HEADING.split(printout_with_recorded_numbers(run, version, _PRINTER, function).text)
    callees, sections = parts[1::2], parts[2::2]
    return list(zip(callees, map(_parse_items, sections), strict=True))


def _callee_named(state: ModuleOfRun, callee: str) -> str:
    """The symbol of a callee, which a recording of only some functions may merely declare."""
    if lacks_other_bodies(state.run):
        symbol = symbol_of(str(callee).removeprefix("@"), [item.name for item in state.globals])
        if symbol:
            return symbol
    return state.find(callee).name


def table(state: ModuleOfRun, function: str | None, callee: str) -> pd.DataFrame:
    """A row for each item of each call that a function makes of another."""
    run, caller, wanted = state.run, state.find(function).name, _callee_named(state, callee)
    calls = [items for name, items in call_costs(run, state.version, caller) if name == wanted]
    if not calls:
        raise InputError(in_words(f"{caller} does not call {wanted} {state.when}."))
    rows = ((number, *item) for number, items in enumerate(calls) for item in items)
    costs = frame(rows, {"call": int, "text": str, "cost": int, "simplified": str})
    omissions = printout_with_recorded_numbers(run, state.version, _PRINTER, caller).omissions
    return marked_table(costs, run, omissions)
