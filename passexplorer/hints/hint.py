"""A hint, and what the hints ask of a run."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from passexplorer.ir.parsing import parse_header
from passexplorer.pipeline.settings import Settings
from passexplorer.programs.program import Program
from passexplorer.runners.native import Execution
from passexplorer.store.history import History

HINTS_INCOMPLETE = "Some hints may be missing."
Fix = Callable[[Program, Settings], tuple[Program, Settings]]


@dataclass(frozen=True)
class Hint:
    """A cause and its fix, in words; and the fix as a button's label and as a function."""

    text: str
    label: str = ""
    fix: Fix | None = None
    # Whether it says that the run is not the one that the user would take it for.
    comes_first: bool = False


def functions_with_attribute(run: Execution, attribute: str) -> list[str]:
    """Return the names of the functions that a run's input defines with an attribute."""
    if attribute not in run.runner.input.ir:
        return []
    history = History(run.data)
    functions = (definition for definition in history.globals(1) if definition.blocks)
    headers = ((function.name, history.header(function)) for function in functions)
    return [
        name
        for name, header in headers
        if attribute in header and attribute in parse_header(header).attributes
    ]


def has_step_matching(run: Execution, pattern: str) -> bool:
    """Whether a run has a step, finished or not, whose whole name matches a regular expression."""
    names = {*run.data.steps["name"].tolist(), *run.data.unfinished["name"].tolist()}
    return any(re.fullmatch(pattern, run.data.strings[name]) for name in names)
