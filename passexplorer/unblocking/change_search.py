"""Chooses the changes to try for what a run missed, and reduces those that work to the fewest."""

import functools
import itertools
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import NamedTuple

from passexplorer.analysis.source_files import SourceFiles, is_ir
from passexplorer.analysis.symbols import in_words
from passexplorer.errors import Error
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.support.markup import list_briefly
from passexplorer.unblocking.baselines import baseline_of, baseline_of_saved_source
from passexplorer.unblocking.changes import Change, RunnableChange
from passexplorer.unblocking.idle_passes import caveats_on_idle_passes
from passexplorer.unblocking.miss import Miss
from passexplorer.unblocking.other_files import OtherFiles
from passexplorer.unblocking.remedies import Remedies, is_fast_math
from passexplorer.unblocking.trials import Changes, ChangeTrials

COLUMNS = {
    "missed": str,
    "line": "Int64",
    "change": str,
    "assumes": str,
    "function": str,
    "file": str,
    "runner": str,
}
_IR_WAS_EDITED = (
    "This program's IR has been edited. So changes were made to the IR, and those that need the "
    "compiler, such as -fno-math-errno and tests of bounds, were not tried."
)
_SKIPS_ARE_IGNORED = (
    "This is about a run with no step switched off, since a change gives the steps other numbers."
)
_NOTHING_IS_THE_USERS = (
    "Nothing was searched, since every function here is from a system header or a package. Ask "
    "about one of them."
)


class MissFinding(NamedTuple):
    """A miss, and changes that together were seen to make LLVM do it."""

    missed: str
    line: int | None
    change: RunnableChange
    assumes: str
    function: str
    file: str | None
    # Who ran the passes with these changes.
    runner: str
    changes: Changes
    miss: Miss

    @property
    def row(self) -> tuple[object, ...]:
        """The cells of this finding in `unblock`'s table."""
        return self[: len(COLUMNS)]


@dataclass
class MissSearch:
    """What has been found for one miss so far. Threads add to it as their trials end."""

    miss: Miss
    # For a call, how many calls share the inlining thresholds that are tried.
    call_count: int
    # The search has independent parts. These are their findings, by each part's position.
    findings_by_part: dict[int, list[MissFinding]] = field(default_factory=dict)
    is_done: bool = False

    @property
    def findings(self) -> list[MissFinding]:
        """All the findings so far, in an order that does not depend on which trial ended first."""
        parts = sorted(self.findings_by_part.copy().items())
        return [finding for _, findings in parts for finding in findings]


def _flatten(groups: Iterable[Iterable[Change]]) -> Changes:
    return tuple(itertools.chain.from_iterable(groups))


class ChangeSearch:
    """The search for changes for one run. Get it from `run.cached`, to keep what it has found."""

    def __init__(self, run: RecordedRun) -> None:
        baseline = baseline_of(run)
        self._baseline = baseline
        self._misses = baseline.misses
        self._caveats: list[str] = []
        self._source_baseline = baseline
        self._note_how_baseline_differs(run)
        source_program = self._source_baseline.program
        self._remedies = Remedies(baseline, source_program)
        self._other_files = OtherFiles(run, baseline)
        self.trials = ChangeTrials(baseline, self._source_baseline)
        # The functions that the trace has steps for, and whether each is the user's own.
        followed = run.data.followed_functions
        self.functions = {
            name: is_mine
            for name, is_mine in baseline.run.cached(SourceFiles).is_mine_by_function.items()
            if name in followed or not followed
        }
        self._misses_in = functools.cache(self._find_misses)
        self._refused_calls_in = functools.cache(self._find_refused_calls)
        self._has_floating_point = functools.cache(self._misses.has_floating_point)
        self._place_of = functools.cache(self._misses.place_of)
        self._searches: dict[tuple[Miss, int], MissSearch] = {}

    def _note_how_baseline_differs(self, run: RecordedRun) -> None:
        """Add the caveats that hold for every function, and compile a saved trace's source."""
        program, runner = self._baseline.program, self._baseline.run.runner
        if program.front_end and program.front_end.is_edited:
            self._caveats.append(_IR_WAS_EDITED)
        if run.runner.settings.skip:
            self._caveats.append(_SKIPS_ARE_IGNORED)
        if not program.origin.received:
            return
        if not run.runner.can(Need.SAME_RUN):
            self._caveats.append(
                f"A saved trace never runs what it names. So this is about what the {runner.name} "
                "misses on the saved IR, which may differ from what the saved run missed."
            )
        if program.front_end or is_ir(program.language):
            return
        try:
            self._source_baseline = baseline_of_saved_source(self._baseline)
        except Error as problem:
            self._caveats.append(
                "Changes were made to the saved IR. Those that need a compiler, such as "
                f"-fno-math-errno and tests of bounds, were not tried: {problem}"
            )

    def _functions_to_search(self, function: str | None) -> list[str]:
        """The function that was asked for, or else all those from the user's files."""
        if function:
            return [function]
        return [name for name, is_mine in self.functions.items() if is_mine]

    def _find_misses(self, function: str | None) -> list[Miss]:
        """The missed optimisations in a function, or with None in all the user's functions."""
        if function and not self._misses.is_defined(function):
            # It may have been inlined everywhere.
            return [
                miss
                for miss in self._misses_in(None)
                if self._remedies.functions_around(miss, self._place_of(miss))[0] == function
            ]
        functions = self._functions_to_search(function)
        calls = self._misses.calls_of_declarations(functions)
        misses = self._misses.find_in(functions, self._other_files.calls_among(calls, function))
        self.trials.misses_to_judge.update(misses)
        return misses

    def searches_in(self, function: str | None) -> list[MissSearch]:
        """Return a search for each miss in a function, or with None in all of the user's."""
        misses = self._misses_in(function)
        call_count = sum(miss.kind == "call" for miss in misses)
        keys = ((miss, call_count if miss.kind == "call" else 0) for miss in misses)
        return [self._searches.setdefault(key, MissSearch(*key)) for key in keys]

    def caveats_for(self, function: str | None) -> list[str]:
        """Return sentences on what is not searched in a function, or in all of the user's."""
        caveats, misses = list(self._caveats), self._misses_in(function)
        if function and not (misses or self._misses.is_defined(function)):
            caveats.append(
                f"{in_words(function)} is not in the final code, and nothing that was missed is "
                "on its lines. Ask about a function that called it."
            )
        elif not function and self.functions and not any(self.functions.values()):
            caveats.append(_NOTHING_IS_THE_USERS)
        only_in_saved_ir = [
            f"{miss.words} in {in_words(miss.function)}"
            for miss in misses
            if self.trials.in_source_baseline(miss) is None
        ]
        if only_in_saved_ir:
            caveats.append(
                "No edit to the source was tried for "
                f"{list_briefly(dict.fromkeys(only_in_saved_ir))}: "
                "as this machine's compiler compiles the saved source, there is no such miss."
            )
        caveats += self._other_files.caveats_for(function)
        return caveats + caveats_on_idle_passes(self._baseline, self._functions_to_search(function))

    def _without_needless(
        self, miss: Miss, changes: Iterable[Change], kept: Changes = ()
    ) -> Changes:
        """Return those of some working changes that are still needed beside the `kept` ones."""
        needed = tuple(changes)
        for change in reversed(needed):
            others = tuple(other for other in needed if other != change)
            if self.trials.works(miss, *others, *kept):
                needed = others
        return needed

    def _without_failing(self, miss: Miss, edits: list[Change]) -> list[Change]:
        """Return the edits but for any that do not compile, as restrict on a function's pointer."""
        trials = self.trials
        if trials.works(miss, *edits) or not trials.has_failed(*edits):
            return edits
        return [edit for edit in edits if trials.works(miss, edit) or not trials.has_failed(edit)]

    def _try_edits(self, miss: Miss, edits: list[Change], pool: Executor) -> list[Changes]:
        """Return each edit that works alone, or else the fewest that work together, or nothing."""
        edits = self._without_failing(miss, edits)
        if not self.trials.works(miss, *edits):
            return []
        for edit in edits[1:]:
            pool.submit(self.trials.works, miss, edit)
        enough_alone: list[Changes] = [(edit,) for edit in edits if self.trials.works(miss, edit)]
        return enough_alone or [self._without_needless(miss, edits)]

    def _try_family(self, miss: Miss, family: list[Change], pool: Executor) -> list[Changes]:
        """Return the first change of a family that works, or nothing."""
        # If the one that assumes the most does not help, none does. A threshold can be too high.
        if miss.kind != "call" and not self.trials.works(miss, family[-1]):
            return []
        index = self.trials.first_that_works(miss, [(change,) for change in family], pool)
        return [] if index is None else [(family[index],)]

    def _try_together(
        self, miss: Miss, families: list[list[Change]], edits: Changes, pool: Executor
    ) -> list[Changes]:
        """Try all the edits with the strongest of each family. If that works, return the least."""
        chosen: list[Changes] = [(family[-1],) for family in families]
        if not self.trials.works(miss, *_flatten(chosen), *edits):
            return []
        if self.trials.works(miss, *_flatten(chosen)):
            edits = ()
        for index, family in enumerate(families):
            others = _flatten(chosen[:index] + chosen[index + 1 :]) + edits
            choices: list[Changes] = [(), *((change,) for change in family)]
            first = self.trials.first_that_works(
                miss, [others + choice for choice in choices], pool
            )
            chosen[index] = choices[-1 if first is None else first]
        return [self._without_needless(miss, edits, _flatten(chosen)) + _flatten(chosen)]

    def _find_refused_calls(self, function: str) -> list[Miss]:
        """The calls in a function that the inliner refused."""
        return [miss for miss in self._misses.find_in([function]) if miss.kind == "call"]

    def _edit_sets(self, miss: Miss) -> list[list[Change]]:
        """Lists of source edits that might let LLVM make a missed optimisation."""
        edit_sets = self._remedies.edit_sets(miss, self._place_of(miss))
        if miss.kind == "loop":
            # A call that stays in a loop keeps the loop from being vectorised.
            refusals = map(self._misses.last_refusal, self._refused_calls_in(miss.function))
            removals = _flatten(map(self._remedies.noinline_removals, refusals))
            edit_sets.append(list(dict.fromkeys(removals)))
        return [edits for edits in edit_sets if edits]

    def _families(self, search: MissSearch) -> list[list[Change]]:
        """Lists of related changes of options that might let LLVM make a missed optimisation."""
        miss = search.miss
        if miss.kind == "call" and not self._misses.is_refused(miss):
            return self._other_files.families_for(miss.callee)
        if miss.kind == "call":
            refusal = self._misses.last_refusal(miss)
            return self._remedies.families_for_call(refusal, search.call_count)
        has_floats = self._has_floating_point(miss.function)
        families = self._remedies.option_families(miss, has_floats=has_floats)
        if miss.kind in ("loop", "load"):
            # A call of another file's function may be what stops the loop, or writes the memory.
            families += self._other_files.families_for_any(
                self._misses.callees_in_loops(miss.function)
            )
        return families

    def complete(self, search: MissSearch, pool: Executor) -> None:
        """Try all that is left to try for a miss. The `pool` runs some of the trials ahead."""
        miss = search.miss
        edit_sets = self._edit_sets(miss)
        families = self._families(search)
        # What is tried for one of these parts does not depend on another.
        parts = [functools.partial(self._try_edits, miss, edits, pool) for edits in edit_sets]
        parts += (functools.partial(self._try_family, miss, family, pool) for family in families)

        def run_part(position: int, part: Callable[[], list[Changes]]) -> None:
            search.findings_by_part[position] = [self.finding(miss, changes) for changes in part()]

        for position, part in enumerate(parts[1:], 1):
            pool.submit(run_part, position, part)
        for position, part in enumerate(parts):
            run_part(position, part)
        # Where only -ffast-math has worked, a few weaker changes together may work too.
        only_fast_math_works = all(is_fast_math(finding.changes[0]) for finding in search.findings)
        if miss.kind != "call" and only_fast_math_works:
            usable = _flatten(self._without_failing(miss, edits) for edits in edit_sets)
            all_edits = tuple(dict.fromkeys(usable))
            run_part(-1, functools.partial(self._try_together, miss, families, all_edits, pool))
        search.is_done = True

    def finding(self, miss: Miss, changes: Changes = ()) -> MissFinding:
        """Return the finding that these changes fix a miss. With none, it only names the miss."""
        file, line = self._place_of(miss)
        return MissFinding(
            missed=miss.words,
            line=line or None,
            change=RunnableChange(changes, self._baseline.program, self._baseline.settings),
            assumes="; ".join(dict.fromkeys(change.assumes for change in changes)),
            function=miss.function,
            file=file or None,
            runner=self.trials.runner_name(changes),
            changes=changes,
            miss=miss,
        )
