"""Answers the questions of the view "What changed", about how a run differs from an earlier one."""

from collections.abc import Collection
from typing import Literal

from passexplorer.analysis.assembly import AssemblyLine
from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.source_files import SourceFiles
from passexplorer.diffs.assembly import assembly_partners, assembly_parts, function_rows
from passexplorer.diffs.diff import Changes, changes_between
from passexplorer.diffs.parting.summary import note_on_annotations
from passexplorer.diffs.parting.verdicts import is_real_difference
from passexplorer.diffs.results import DifferencesOfRuns
from passexplorer.diffs.sections import Section
from passexplorer.errors import InputError
from passexplorer.ir.listing import ListingLine
from passexplorer.runners.runner import ModuleOfRun
from passexplorer.viewer import comparison_tables
from passexplorer.viewer.comparison import (
    RunComparison,
    assembly_data_rows,
    assembly_symbols,
    one_sided_steps,
)
from passexplorer.viewer.diffs import diff_of, sections_that_fit
from passexplorer.viewer.functions import Functions
from passexplorer.viewer.lines import linked, place_in_functions_file, unlinked
from passexplorer.viewer.protocol import (
    ASSEMBLY_TOKENS,
    AlignedSteps,
    CodeLine,
    DiffRow,
    DiffSection,
    ResultDiff,
    SectionedDiff,
    StepPair,
    Table,
)
from passexplorer.viewer.questions import question, slow_question


class ComparisonAnswers:
    """Answers questions about a comparison. With None, each of them is refused."""

    def __init__(self, comparison: RunComparison | None) -> None:
        self._comparison_if_any = comparison

    @property
    def _comparison(self) -> RunComparison:
        if self._comparison_if_any is None:
            raise InputError("There is no earlier run to compare this one with.")
        return self._comparison_if_any

    @property
    def _functions(self) -> Functions:
        return self._comparison.later.cached(Functions)

    def _names(self, function: str | None) -> Collection[str] | None:
        """The functions that a diff is about; None for the whole module."""
        if function is None and self._functions.is_extract:
            return self._functions.mine
        return self._functions.among(function)

    def _line(self, line: ListingLine) -> CodeLine:
        return linked(self._comparison.later.cached(SourceFiles), line)

    def _users_first(self, sections: list[Section], first: str | None) -> list[Section]:
        """The sections with one function's first, then those of the user's other functions."""

        def rank(section: Section) -> tuple[bool, bool, bool]:
            names = [state.name for state in section.states if state]
            return first not in names, not names, self._functions.is_library(*section.states)

        return sorted(sections, key=rank)

    def _differences(
        self, old: ModuleState, new: ModuleState, function: str | None
    ) -> DifferencesOfRuns:
        readers = self._comparison.alignment.parting.readers
        return DifferencesOfRuns(old, new, self._names(function), readers)

    def _with_unmarked(self, note: str, differences: DifferencesOfRuns) -> str:
        """A diff's note, and a sentence on the annotations that it leaves unmarked."""
        names = self._comparison.earlier_name, "this run"
        return f"{note} {note_on_annotations(differences.unmarked, names)}".strip()

    def _ir_diff(self, function: str | None, first: str | None, *, metadata: bool) -> ResultDiff:
        """The diff of the two final modules, or of one function in them."""
        comparison = self._comparison
        differences = self._differences(*comparison.results, function)
        sections = differences.sections(metadata=metadata)
        change = Changes(sections, is_all_hidden=False)
        diff = diff_of(change, self._users_first(sections, first), self._line, comparison.labels)
        diff["note"] = self._with_unmarked(diff["note"], differences)
        result = comparison.results[1]
        state = None if sections else result.definitions.get(first or "")
        unchanged = result.lines(state, metadata=metadata) if state else []
        return {**diff, "unchanged": [*map(self._line, unchanged)]}

    def _assembly_line(self, line: AssemblyLine) -> CodeLine:
        """A line of the later run's assembly, linked to its line of the source."""
        places = self._comparison.later.cached(SourceFiles).places_of(line.frames)
        return CodeLine(line.text, 0, 0, place_in_functions_file(places), ASSEMBLY_TOKENS, places)

    def _assembly_section(
        self, function: str | None, old: list[AssemblyLine], new: list[AssemblyLine]
    ) -> DiffSection | None:
        """The diff of one function's assembly or, with None, of the data. None if it is empty."""
        if function is None:
            rows = self._comparison.cached(assembly_data_rows)
        else:
            rows = function_rows(old, new)
        if all(row.tag == " " for row in rows):
            return None
        partners = assembly_partners(rows)
        shown = []
        for index, row in enumerate(rows):
            partner = partners.get(index, -1)
            if row.tag == "-":
                line = CodeLine(row.line.text, 0, 0, 0, ASSEMBLY_TOKENS, ())
                shown.append(DiffRow("-", line, partner, False))
            else:
                line = self._assembly_line(new[row.new - 1])
                shown.append(DiffRow("+" if row.tag == "+" else " ", line, partner, False))
        fate: Literal["", "new", "deleted"] = ""
        if function is not None and not (old and new):
            fate = "new" if new else "deleted"
        title = self._comparison.labels.get(function, function) if function else "data"
        return {"title": title, "function": function, "fate": fate, "rows": shown}

    def _assembly_diff(self, function: str | None, first: str | None) -> ResultDiff:
        """The diff of the two runs' assembly. A function's comes with that of the data."""
        comparison = self._comparison
        old = comparison.earlier.cached(assembly_parts)
        new = comparison.later.cached(assembly_parts)
        symbols = comparison.cached(assembly_symbols)
        wanted = self._names(function)
        names = [name for name in symbols if wanted is None or name in wanted]
        names.sort(key=lambda name: (name != first, name not in self._functions.mine))
        candidates = [
            self._assembly_section(
                name, old.functions.get(symbols[name], []), new.functions.get(name, [])
            )
            for name in names
        ]
        candidates.append(self._assembly_section(None, old.data, new.data))
        sections = [section for section in candidates if section]
        count, note = sections_that_fit(
            [len(section["rows"]) for section in sections], len(sections)
        )
        unchanged = [] if sections else new.functions.get(first or "", [])
        return {
            "sections": sections[:count],
            "note": note,
            "unchanged": [*map(self._assembly_line, unchanged)],
        }

    @slow_question
    def result_diff(
        self,
        kind: Literal["ir", "assembly"],
        function: str | None,
        first: str | None,
        metadata: bool,
    ) -> ResultDiff:
        """How the result differs: in one function or, with None, in all, starting with `first`."""
        if reason := self._comparison.why_no_result:
            raise InputError(reason)
        if kind == "assembly":
            return self._assembly_diff(function, first)
        return self._ir_diff(function, first, metadata=metadata)

    @slow_question
    def one_sided(self, function: str | None) -> list[StepPair]:
        """The steps of some functions and of the module that started or stopped changing the IR."""
        comparison = self._comparison
        pairs = {entry.pair for entry in comparison.cached(one_sided_steps)}
        rows = comparison_tables.step_pairs(comparison, function)
        if pairs and not comparison.alignment.parting.readers.is_one_llvm:
            # A pass of one LLVM often changes what another only spells or annotates otherwise.
            rows = comparison_tables.with_verdicts(comparison, function)
            rows = [row for row in rows if row.verdict and is_real_difference(row.verdict)]
        return [row for row in rows if (row.earlier, row.later) in pairs]

    @slow_question
    def aligned(self, function: str | None, compares_code: bool = True) -> AlignedSteps:
        """The steps of both runs in pairs, without those in which neither changed the IR."""
        return comparison_tables.aligned_steps(
            self._comparison, function, compares_code=compares_code
        )

    @slow_question
    def compared_functions(self, with_cycles: bool) -> Table:
        """Each function's size in both runs and, if asked for, the cycles of its main loop."""
        return comparison_tables.functions_table(self._comparison, with_cycles=with_cycles)

    @question
    def earlier_step(self, number: int, function: str | None) -> SectionedDiff:
        """What a step of the earlier run changed."""
        run = self._comparison.earlier
        before, after = ModuleState.before(run, number), ModuleState.after(run, number)
        change = changes_between(before, after)
        names = self._names(function)
        sections = [
            section
            for section in change.sections
            if names is None or any(state and state.name in names for state in section.states)
        ]
        ordered = self._users_first(sections, None)
        return diff_of(change, ordered, lambda line: unlinked(line.text), self._comparison.labels)

    @slow_question
    def between_runs(self, earlier: int, later: int, function: str | None) -> SectionedDiff:
        """The diff from a version of the earlier run to a version of this one."""
        comparison = self._comparison
        old: ModuleOfRun = ModuleState(comparison.earlier, earlier)
        new: ModuleOfRun = ModuleState(comparison.later, later)
        differences = self._differences(old, new, function)
        sections = differences.sections(metadata=False)
        change = Changes(sections, is_all_hidden=False)
        ordered = self._users_first(sections, None)
        diff = diff_of(change, ordered, lambda line: unlinked(line.text), comparison.labels)
        diff["note"] = self._with_unmarked(diff["note"], differences)
        return diff
