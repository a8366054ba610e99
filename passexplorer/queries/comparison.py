"""`px.compare`: where do two runs really part?"""

import functools
import os

import pandas as pd

from passexplorer.analysis.dags.record import has_dags
from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.symbols import in_words
from passexplorer.diffs.alignment import Alignment
from passexplorer.diffs.paired_diff import PairedDiff
from passexplorer.diffs.parting import tables
from passexplorer.diffs.parting.function_parting import FunctionParting
from passexplorer.diffs.parting.summary import PartingSummary, SideNames
from passexplorer.diffs.results import DifferencesOfRuns, has_marks, section_of_pairing
from passexplorer.diffs.sequences import Pair
from passexplorer.errors import InputError
from passexplorer.probes import main_loops
from passexplorer.probes.stages.cause import DivergenceCause, StageTrials
from passexplorer.probes.stages.parting_remarks import remarks_where_parting
from passexplorer.queries import comparison_display
from passexplorer.store.merged_crates import follow_same_functions
from passexplorer.support.frames import frame
from passexplorer.tasks.progress import progress
from passexplorer.trace.step import Step
from passexplorer.trace.trace import Trace

FunctionChoice = str | tuple[str, str] | None
# With more, following every function takes too long to be done unasked.
_MOST_FUNCTIONS_IN_A_CELL = 20


class Comparison:
    """Two runs side by side. Get one from `px.compare`. `a` and `b` are their traces.

    `function` is the symbol of the one function that it is about, a pair of symbols, or None.
    """

    def __init__(self, a: Trace, b: Trace, function: FunctionChoice = None) -> None:
        self.a, self.b = a, b
        self._alignment = Alignment(a.recording, b.recording)
        self._runs = self._alignment.parting
        self._chosen: FunctionParting | None = None
        self._names: SideNames = "a", "b"
        self.function: FunctionChoice = None
        if function is None:
            return
        if isinstance(function, str):
            self._chosen = self._runs.function(self._runs.symbols_for(function))
        else:
            self._chosen = self._runs.function(self._runs.twin_symbols(function))
        old, new = self._chosen.symbols
        self.function = new
        if self._chosen.readers.are_twins:
            self.function = old, new
            self._names = in_words(old), in_words(new)

    @property
    def _partings(self) -> list[FunctionParting]:
        """The chosen function's comparison, or else that of each function."""
        if self._chosen:
            return [self._chosen]
        return [self._runs.function(pair) for pair in self._runs.symbol_pairs]

    @property
    def _main_parting(self) -> FunctionParting | None:
        """The chosen function's comparison, or else that with the first lasting difference."""
        if self._chosen:
            return self._chosen
        first = self._runs.first_lasting
        return first[0] if first else None

    @functools.cached_property
    def steps(self) -> pd.DataFrame:
        """The steps of both runs, aligned.

        The columns are `name`, `function`, the numbers `step_a` and `step_b`, of which one may be
        missing, and `effect`: whether the pass changed the IR in "both" runs or "neither", or
        "stopped" or "started" doing so in b. For a function, `code` says what that did to its
        differences: "parts", "temporary", "heals", "reworks", "alike" or "same".
        """
        return tables.steps_table(self._chosen) if self._chosen else self._alignment.table()

    @property
    def _first_pair(self) -> Pair | None:
        if not self._chosen:
            return self._alignment.first_divergence
        first = self._chosen.first_lasting
        return self._chosen.points[first.start].steps if first else None

    @functools.cached_property
    def first_divergence(self) -> tuple[Step | None, Step | None] | None:
        """The step of each run that makes the first difference that lasts; None if none does.

        One of the two is None if only the other run has that step. Both are, if that difference is
        in the inputs. If no function was named, and one LLVM was given the same IR twice, these are
        the steps after which the IR first differs at all.
        """
        numbers = self._first_pair
        if numbers is None:
            return None
        number_a, number_b = numbers
        step_a = None if number_a is None else self.a[number_a]
        step_b = None if number_b is None else self.b[number_b]
        return step_a, step_b

    @functools.cached_property
    def summary(self) -> str:
        """Where the runs part, in a few sentences."""
        sentences = []
        if not self._chosen and self._alignment.starts_alike:
            sentences.append(self._alignment.sentence)
            if self._alignment.first_divergence is None:
                return sentences[0]
        if parting := self._main_parting:
            summary = PartingSummary(self._runs, parting, self._names)
            sentences += [summary.headline(), *summary.details()]
        else:
            sentences.append("Every function ends with the same code.")
        return " ".join(sentences)

    @functools.cached_property
    def functions(self) -> pd.DataFrame:
        """A row for each function, with its first lasting difference.

        `result` is "same", "heals" or "differs". `name`, `step_a`, `step_b` and `kind` are as in
        `differences`. `largest_by` is the pass that makes the largest lasting difference, and
        `lasting` and `healed` count the function's differences.
        """
        with progress("Comparing the runs", "function") as report:
            return tables.functions_table(comparison_display.reporting(self._partings, report))

    @functools.cached_property
    def differences(self) -> pd.DataFrame:
        """A row for each difference in the code, from the step that makes it to its end.

        `name`, `step_a` and `step_b` say where it begins, and `a` and `b` are its lines there.
        `kind` is "instructions", "operands", "place", "order", "flags", "registers", "schedule" or
        "existence". `fate` is "lasts", "fades", "heals" or "absorbed". `ended_by`, `end_a` and
        `end_b` say where it ends.
        """
        with progress("Comparing the runs", "function") as report:
            return tables.differences_table(comparison_display.reporting(self._partings, report))

    @functools.cached_property
    def annotations(self) -> pd.DataFrame:
        """The attributes, alignments, metadata and newer flags that only one side's code has.

        They never count as differences. `at` is "input" or "result", and `only_a` and `only_b`
        count the instructions that have the `annotation` while their counterparts lack it.
        """
        with progress("Comparing the runs", "function") as report:
            return tables.annotations_table(comparison_display.reporting(self._partings, report))

    @functools.cached_property
    def remarks(self) -> pd.DataFrame:
        """Both sides' remarks on the function, from the steps that make lasting differences.

        The columns are `side`, `function`, `step`, `name`, `kind`, `line` and `message`.
        """
        parting = self._main_parting
        runs = self.a.recording, self.b.recording
        rows = []
        for _, side, remark in remarks_where_parting(runs, parting) if parting else ():
            name = runs[side].data.step(remark.step or 0).name
            about = "ab"[side], remark.function, remark.step, name
            rows.append((*about, remark.kind, remark.line, remark.message))
        columns = {"side": str, "function": str, "step": int, "name": str, "kind": str}
        return frame(rows, {**columns, "line": int, "message": str})

    @functools.cached_property
    def cause(self) -> DivergenceCause:
        """Whether the front end, the optimiser or the back end makes the function differ.

        It gives one run's IR to the other's compiler, and so takes about as long as a compile.
        """
        parting = self._main_parting
        if parting is None:
            return DivergenceCause(None, {}, "No difference lasts, so there is no cause to find.")
        return StageTrials(self.a.recording, self.b.recording).cause_for(parting, ("a", "b"))

    def _diff_at(self, parting: FunctionParting, index: int) -> PairedDiff:
        """Return the diff of two functions at one of their points."""
        point = parting.points[index]
        section = section_of_pairing(parting.pairing_at(index), parting.readers, point.states)
        a, b = (
            ModuleState.initial(run) if step < 0 else ModuleState.after(run, step)
            for run, step in zip(parting.runs, point.reached, strict=True)
        )
        return PairedDiff(a, b, [section] if has_marks(section) else [], parting.symbols)

    @functools.cached_property
    def diff(self) -> PairedDiff:
        """The diff from the final IR of run a to that of run b. It marks only real differences."""
        if self._chosen:
            return self._diff_at(self._chosen, self._chosen.optimised_point)
        a, b = ModuleState.final(self.a.recording), ModuleState.final(self.b.recording)
        with progress("Comparing the IR"):
            differences = DifferencesOfRuns(a, b, None, self._runs.readers)
            return PairedDiff(a, b, differences.sections(metadata=False))

    def diff_after(self, step: Step | int | None = None) -> PairedDiff:
        """The function's real differences after a step of either run. A number is one of run b's.

        By default, that is the step of its first lasting difference, or else its last.
        """
        parting = self._main_parting
        if parting is None:
            raise InputError(
                "No difference lasts. Name a function with px.compare(a, b, function=...)."
            )
        if step is None:
            first = parting.first_lasting
            return self._diff_at(parting, first.start if first else len(parting.points) - 1)
        if not isinstance(step, Step):
            step = self.b[step]
        sides = [side for side, run in enumerate(parting.runs) if step.after.state.run is run]
        if not sides:
            raise InputError("That step is of neither of the two runs that are compared.")
        if (
            len(sides) == 2
            and parting.symbols[0] in parting.runs[0].data.step(step.number).functions
        ):
            sides.pop()
        return self._diff_at(parting, parting.point_after(step.number, sides[-1]))

    @functools.cached_property
    def cycles(self) -> pd.DataFrame:
        """For each function with a loop, `trace.cycles` of its main loop in each run.

        The main loop is the innermost loop of the source that LLVM expects to do most work, and it
        is the same loop on both sides. The columns are `cycles_a` and `cycles_b`, an estimate per
        iteration; `elements_a` and `elements_b`, how many of the source's iterations that is; the
        `loop`, as in "f.c:4"; and `block_a` and `block_b`, its header in `trace.cycles`. A side is
        missing if the loop is gone there. Both runs need `codegen`. These are only estimates:
        `px.benchmark(comparison, "f", *args)` measures the two.
        """
        if isinstance(self.function, tuple):
            raise InputError(
                "Two functions have no loop in common. trace.cycles(function) has each one's."
            )
        table = main_loops.compared(self.a.recording, self.b.recording)
        return table[table.index == self.function] if self.function else table

    def __repr__(self) -> str:
        if self._chosen:
            return (
                f"<Comparison: {PartingSummary(self._runs, self._chosen, self._names).headline()}>"
            )
        return f"<Comparison: {self._alignment.summary}>"

    def _html_below_summary(self) -> list[str]:
        """Return the pieces of HTML for a cell's table, if it has one, and its diff."""
        if self._chosen:
            if self.first_divergence is None:
                return []
            diff = self.diff_after().html_under("Where they part")
            if isinstance(self.function, tuple):
                return [*comparison_display.remarks_html(lambda: self.remarks), diff]
            return [diff]
        table = []
        if self._alignment.starts_alike:
            table = comparison_display.steps_html(self.steps)
        elif len(self._runs.symbol_pairs) <= _MOST_FUNCTIONS_IN_A_CELL:
            table = comparison_display.functions_html(self.functions)
        return [*table, self.diff.html_under("At the end")]

    def _repr_html_(self) -> str:
        with progress("Comparing the runs"):
            return comparison_display.comparison_html(self.summary, self._html_below_summary())


def step_to_open_at(comparison: Comparison) -> int | None:
    """Return the step of run b at which the runs part, or else its last change before that."""
    step_a, step_b = comparison.first_divergence or (None, None)
    if step_b is not None or step_a is None:
        return None if step_b is None else step_b.number
    steps = comparison.steps
    earlier = steps.loc[: (steps["step_a"] == step_a.number).idxmax()]
    numbers = earlier.query("effect != 'neither'")["step_b"].dropna()
    return int(numbers.iloc[-1]) if len(numbers) else None


def _checked_choice(function: object) -> FunctionChoice:
    """Return the user's `function`, or raise `InputError` if it is neither one name nor two."""
    if function is None or isinstance(function, str):
        return function
    if isinstance(function, tuple | list) and [type(name) for name in function] == [str, str]:
        return function[0], function[1]
    raise InputError(f'function is a name, or two as in ("f", "g"). It cannot be {function!r}.')


def compare(a: Trace, b: Trace, function: FunctionChoice = None) -> Comparison:
    """Align two runs, or two functions of one, to see where their code parts."""
    choice = _checked_choice(function)
    if not (isinstance(a, Trace) and isinstance(b, Trace)):
        has_path = any(isinstance(given, str | os.PathLike) for given in (a, b))
        advice = (
            "Open a file with px.run, px.read_log or px.read_trace."
            if has_path
            else "For two Snapshots, use px.diff."
        )
        raise InputError(f"compare takes two Traces. {advice}")
    # A Comparison refuses DAGs, whichever functions the two traces follow.
    holds_dags = has_dags(a.recording.data) or has_dags(b.recording.data)
    follows_same = follow_same_functions(a.recording.data, b.recording.data)
    if choice is None and not follows_same and not holds_dags:
        raise InputError(
            "These traces follow different functions. Record both with the same functions=."
        )
    return Comparison(a, b, choice)
