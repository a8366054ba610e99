"""The cost of inlining a call, item by item, from `print<inline-cost>`."""

import re
from typing import NamedTuple

import pandas as pd

from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.symbols import in_words
from passexplorer.errors import InputError
from passexplorer.probes.analyses import analysis_with_stable_names
from passexplorer.runners.runner import ModuleOfRun, RecordedRun
from passexplorer.support.frames import frame

THE_CALL = "(the call itself: what inlining saves, and bonuses)"
THE_REST = "(the rest: loops, and savings that were lost)"
_HEADING = re.compile(r"^ +Analyzing call of (.*)\.\.\. \(caller:.*\n", re.MULTILINE)
_ITEM = re.compile(
    r"^; cost before = (-?\d+), cost after = (-?\d+),.*?(?:, simplified to (.*))?\n(.*)",
    re.MULTILINE,
)
_TOTAL = re.compile(r"^ +Cost: (-?\d+)", re.MULTILINE)


class Item(NamedTuple):
    """An instruction of the callee that the call can reach, or one of the two other items."""

    text: str
    cost: int
    simplified: str | None = None


def _items(section: str) -> list[Item]:
    listed, total = _ITEM.findall(section), int(_TOTAL.findall(section)[-1])
    own = [Item(text.strip(), int(b) - int(a), to or None) for a, b, to, text in listed]
    items = [Item(THE_CALL, int(listed[0][0]) if listed else total), *own]
    rest = total - sum(each.cost for each in items)
    return items + [Item(THE_REST, rest)] * bool(rest)


def costs_at(run: RecordedRun, version: int, function: str) -> list[tuple[str, list[Item]]]:
    """For `run.cached`: the callee and the items of each call of a function that has a body."""
    parts = _HEADING.split(
        analysis_with_stable_names(ModuleState.at(run, version), "inline-cost", function)
    )
    return [(name, _items(section)) for name, section in zip(parts[1::2], parts[2::2], strict=True)]


def table(state: ModuleOfRun, function: str | None, callee: str) -> pd.DataFrame:
    """See `Snapshot.inline_cost`."""
    caller, wanted = state.find(function).name, state.find(callee).name
    calls = [
        own for name, own in state.run.cached(costs_at, state.version, caller) if name == wanted
    ]
    if not calls:
        raise InputError(in_words(f"{caller} does not call {wanted} {state.when}."))
    rows = ((number, *item) for number, items in enumerate(calls) for item in items)
    return frame(rows, {"call": int, "text": str, "cost": int, "simplified": str})
