"""The run that a viewer shows, beside the earlier run that it is compared with."""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from passexplorer.analysis.assembly import first_back_end_step
from passexplorer.analysis.module_state import ModuleState
from passexplorer.diffs.alignment import Alignment
from passexplorer.diffs.assembly import assembly_parts, data_rows
from passexplorer.diffs.sections import Differences, Row
from passexplorer.diffs.sequences import Pair
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.data import StepData
from passexplorer.store.merged_crates import follow_same_functions
from passexplorer.store.schema import Document
from passexplorer.viewer.functions import Functions
from passexplorer.viewer.protocol import Compared

_Result = TypeVar("_Result")


class Sizes(NamedTuple):
    """How many instructions something has in the earlier run, and in the later."""

    before: int
    now: int


class OneSidedStep(NamedTuple):
    """A step that changed the IR in one run, and whose counterpart did not, or was not run."""

    step: StepData
    has_started: bool
    pair: Pair


def has_assembly(run: RecordedRun) -> bool:
    """Whether a run got as far as assembly."""
    return bool((run.data.documents["kind"] == Document.ASSEMBLY).any())


class RunComparison:
    """Two runs, and what has been worked out about them. Making one takes no time.

    Nothing of it is kept in either run's cache, so a run does not keep all earlier runs alive.
    """

    def __init__(self, earlier: RecordedRun, later: RecordedRun, *, is_pinned: bool) -> None:
        self.earlier = earlier
        self.later = later
        self.is_pinned = is_pinned
        self.results = ModuleState.final(earlier), ModuleState.final(later)
        self.both_have_assembly = has_assembly(earlier) and has_assembly(later)
        self._cache: dict[object, Any] = {}
        self._locks: dict[object, threading.Lock] = {}

    def cached(self, compute: Callable[["RunComparison"], _Result]) -> _Result:
        """Return `compute(self)`, which is called only once, however many threads ask."""
        with self._locks.setdefault(compute, threading.Lock()):
            if compute not in self._cache:
                self._cache[compute] = compute(self)
        result: _Result = self._cache[compute]
        return result

    @property
    def earlier_name(self) -> str:
        """What a sentence calls the earlier run."""
        return "the pinned run" if self.is_pinned else "the run before"

    @property
    def why_no_result(self) -> str:
        """Why the two results cannot be compared, in a sentence; "" if they can."""
        earlier, later = self.earlier.data, self.later.data
        if not later.is_complete:
            return "This run failed, so it has no result to compare."
        if not earlier.is_complete:
            return f"This run finished, and {self.earlier_name} failed, with no result to compare."
        if not follow_same_functions(earlier, later):
            return "The two runs follow different functions, so their results are not compared."
        return ""

    def describe(self) -> Compared:
        """What the browser knows of the comparison before it asks anything."""
        return {
            "name": self.earlier_name,
            "title": self.earlier.title,
            "whyNoResult": self.why_no_result,
            "hasAssembly": self.both_have_assembly,
        }

    @property
    def alignment(self) -> Alignment:
        """The steps of both runs in pairs."""
        return self.cached(_align)

    @property
    def labels(self) -> dict[str, str]:
        """The source name of each global of either run."""
        return self.earlier.cached(Functions).labels | self.later.cached(Functions).labels


def _align(comparison: RunComparison) -> Alignment:
    return Alignment(comparison.earlier, comparison.later)


def earlier_symbols(comparison: RunComparison) -> dict[str, str]:
    """The earlier run's symbol for each function of either result. Most are the same in both."""
    symbols = {}
    for old, new in Differences(*comparison.results, None).pairs:
        if any(state and state.is_defined for state in (old, new)):
            names = [state.name for state in (old, new) if state]
            symbols[names[-1]] = names[0]
    return symbols


def ir_sizes(comparison: RunComparison) -> dict[str, Sizes]:
    """The instructions that each function has in the two results."""
    old, new = (
        {name: state.instructions for name, state in result.definitions.items()}
        for result in comparison.results
    )
    symbols = comparison.cached(earlier_symbols)
    return {name: Sizes(old.get(symbols[name], 0), new.get(name, 0)) for name in symbols}


def assembly_symbols(comparison: RunComparison) -> dict[str, str]:
    """As `earlier_symbols`, with the functions that only the back end made, as by outlining."""
    symbols = dict(comparison.cached(earlier_symbols))
    paired = set(symbols.values())
    for run in (comparison.later, comparison.earlier):
        for name in run.cached(assembly_parts).functions:
            if name not in paired:
                symbols.setdefault(name, name)
    return symbols


def assembly_sizes(comparison: RunComparison) -> dict[str, Sizes]:
    """The instructions that each function has in the two runs' assembly; none if one has none."""
    if not comparison.both_have_assembly:
        return {}
    old = comparison.earlier.cached(assembly_parts)
    new = comparison.later.cached(assembly_parts)
    return {
        name: Sizes(old.instructions_in(earlier_name), new.instructions_in(name))
        for name, earlier_name in comparison.cached(assembly_symbols).items()
    }


def assembly_data_rows(comparison: RunComparison) -> list[Row]:
    """The diff of all that lies between the functions in the two runs' assembly."""
    old = comparison.earlier.cached(assembly_parts)
    new = comparison.later.cached(assembly_parts)
    return data_rows(old, new, comparison.cached(assembly_symbols))


def one_sided_steps(comparison: RunComparison) -> list[OneSidedStep]:
    """The steps that started or stopped changing the IR, in order.

    That leaves out the steps that the user switched off or on, and a back end that only one run
    has. If a run failed there are none, since all its later steps would seem to have stopped.
    """
    if comparison.why_no_result:
        return []
    runs = comparison.earlier.data, comparison.later.data
    ends = [len(data.steps) for data in runs]
    if runs[0].generates_code != runs[1].generates_code:
        ends = [first_back_end_step(data) for data in runs]
    alignment = comparison.alignment
    steps = []
    for pair, effect in zip(alignment.pairs, alignment.effects, strict=True):
        if effect not in ("started", "stopped"):
            continue
        has_started = effect == "started"
        changing_side, idle_side = (1, 0) if has_started else (0, 1)
        number = pair[changing_side]
        is_switched_off = pair[idle_side] in runs[idle_side].switched_off
        if number is not None and number < ends[changing_side] and not is_switched_off:
            steps.append(OneSidedStep(runs[changing_side].step(number), has_started, pair))
    return steps
