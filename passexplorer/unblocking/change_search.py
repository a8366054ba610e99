"""Chooses the changes to try for what a run missed, and cuts those that work down to the least."""

import functools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from passexplorer.analysis.source_files import SourceFiles
from passexplorer.queries.measuring import require_ir
from passexplorer.runners.replays import execution_of
from passexplorer.runners.runner import RecordedRun
from passexplorer.running.run import trace_of
from passexplorer.unblocking.changes import Change, RunnableChange
from passexplorer.unblocking.idle_passes import unsearched
from passexplorer.unblocking.misses import Miss, Misses
from passexplorer.unblocking.remedies import Remedies, is_fast_math
from passexplorer.unblocking.trials import Changes, Start, Trials

COLUMNS = {
    "missed": str,
    "line": "Int64",
    **dict.fromkeys(("change", "assumes", "function", "file"), str),
}


class Finding(NamedTuple):
    """Changes that were seen to do, together, what was missed."""

    missed: str
    line: int | None
    change: str
    assumes: str
    function: str
    file: str | None
    changes: Changes
    miss: Miss

    @property
    def row(self) -> tuple[object, ...]:
        """What `unblock` shows of it."""
        return self[: len(COLUMNS)]


@dataclass
class Inquiry:
    """What has been found for one miss so far. Threads add to it as their trials end."""

    miss: Miss
    # How many calls share the thresholds that are tried, if it is a call.
    calls: int
    parts: dict[int, list[Finding]] = field(default_factory=dict)
    is_done: bool = False

    @property
    def found(self) -> list[Finding]:
        """In an order that does not depend on which trial ended first."""
        return [each for _, own in sorted(self.parts.copy().items()) for each in own]


class ChangeSearch:
    """For `run.cached`. It keeps what it has found."""

    def __init__(self, run: RecordedRun) -> None:
        execution = execution_of(run)
        require_ir(execution.program)
        self.program = execution.runner.input
        # Steps are numbered otherwise in a changed run, so none is skipped in any.
        self._settings = execution.settings.replace(skip=frozenset())
        settings = self._settings.replace(codegen=None)
        self.ignores_skips = bool(execution.settings.skip)
        if self.ignores_skips or not run.data.is_complete:
            run = trace_of(self.program, settings).recording
        self._run, self.misses = run, run.cached(Misses)
        self.remedies = Remedies(run, self.program, settings)
        self.trials = Trials(run, self.program, settings)
        self.owned = run.cached(SourceFiles).owned
        self._misses_in = functools.cache(self._find_misses)
        self._has_floats = functools.cache(self.misses.has_floating_point)
        self._place_of = functools.cache(self.misses.place_of)
        self._inquiries: dict[tuple[Miss, int], Inquiry] = {}

    def _searched(self, function: str | None) -> list[str]:
        return [function] if function else [name for name, own in self.owned.items() if own]

    def unsearched(self, function: str | None) -> list[str]:
        """What no pass looked at in a function, or in all of the user's, in words."""
        return self._run.cached(unsearched, tuple(self._searched(function)))

    def _find_misses(self, function: str | None) -> list[Miss]:
        if function and not self.misses.is_there(function):
            # It may have been inlined everywhere.
            places = ((miss, self._place_of(miss)) for miss in self._misses_in(None))
            return [m for m, place in places if self.remedies.owners(m, place)[0] == function]
        found = self.misses.found_in(self._searched(function))
        self.trials.asked.update(found)
        return found

    def inquiries(self, function: str | None) -> list[Inquiry]:
        """One for each thing that was missed in a function, or in all of the user's."""
        misses = self._misses_in(function)
        calls = sum(miss.kind == "call" for miss in misses)
        keys = ((miss, calls * (miss.kind == "call")) for miss in misses)
        return [self._inquiries.setdefault(key, Inquiry(*key)) for key in keys]

    def _cut_down(self, miss: Miss, changes: Iterable[Change], kept: Changes = ()) -> Changes:
        """Those of the changes that are needed beside `kept`."""
        needed = tuple(changes)
        for each in needed[::-1]:
            rest = tuple(other for other in needed if other != each)
            needed = rest if self.trials.works(miss, *rest, *kept) else needed
        return needed

    def _usable(self, miss: Miss, edits: list[Change]) -> list[Change]:
        """The edits but for any that do not compile, as restrict on a function's pointer."""
        if self.trials.works(miss, *edits) or not self.trials.has_failed(*edits):
            return edits
        return [e for e in edits if self.trials.works(miss, e) or not self.trials.has_failed(e)]

    def _of_edits(self, miss: Miss, edits: list[Change], start: Start) -> list[Changes]:
        edits = self._usable(miss, edits)
        if not self.trials.works(miss, *edits):
            return []
        for each in edits[1:]:
            start(functools.partial(self.trials.works, miss, each))
        singles: list[Changes] = [(each,) for each in edits if self.trials.works(miss, each)]
        return singles or [self._cut_down(miss, edits)]

    def _of_family(self, miss: Miss, family: list[Change], start: Start) -> list[Changes]:
        # If the one that assumes the most does not help, none does. A threshold can be too high.
        if miss.kind != "call" and not self.trials.works(miss, family[-1]):
            return []
        at = self.trials.first_that_works(miss, [(each,) for each in family], start)
        return [] if at is None else [(family[at],)]

    def _together(
        self, miss: Miss, options: list[list[Change]], edits: Changes, start: Start
    ) -> Iterator[Changes]:
        chosen: list[Changes] = [(family[-1],) for family in options]

        def all_of(parts: list[Changes]) -> Changes:
            return tuple(each for part in parts for each in part)

        if not self.trials.works(miss, *all_of(chosen), *edits):
            return
        if self.trials.works(miss, *all_of(chosen)):
            edits = ()
        for at, family in enumerate(options):
            others = all_of(chosen[:at] + chosen[at + 1 :]) + edits
            choices: list[Changes] = [(), *((each,) for each in family)]
            first = self.trials.first_that_works(miss, [others + own for own in choices], start)
            chosen[at] = choices[-1 if first is None else first]
        yield self._cut_down(miss, edits, all_of(chosen)) + all_of(chosen)

    def complete(self, inquiry: Inquiry, start: Start) -> None:
        """Try all that is left to try."""
        miss = inquiry.miss
        edits = self.remedies.edits(miss, self._place_of(miss))
        if miss.kind == "loop":
            own_calls = (each for each in self._misses_in(miss.function) if each.kind == "call")
            refusals = (self.misses.refusals_of(each)[-1] for each in own_calls)
            edits += [[*dict.fromkeys(c for r in refusals for c in self.remedies.unlocking(r))]]
        if miss.kind == "call":
            options = self.remedies.for_call(self.misses.refusals_of(miss)[-1], inquiry.calls)
        else:
            options = self.remedies.options(miss, has_floats=self._has_floats(miss.function))
        # What is tried for one of these does not depend on another.
        parts = [functools.partial(self._of_edits, miss, own, start) for own in edits if own]
        parts += (functools.partial(self._of_family, miss, own, start) for own in options)

        def note(at: int, part: Callable[[], Iterable[Changes]]) -> None:
            inquiry.parts[at] = [self.finding(miss, own) for own in part()]

        for at, part in list(enumerate(parts))[1:]:
            start(functools.partial(note, at, part))
        for at, part in enumerate(parts):
            note(at, part)
        if miss.kind != "call" and all(is_fast_math(own.changes[0]) for own in inquiry.found):
            every = tuple(dict.fromkeys(each for own in edits for each in self._usable(miss, own)))
            note(-1, functools.partial(self._together, miss, options, every, start))
        inquiry.is_done = True

    def finding(self, miss: Miss, changes: Changes = ()) -> Finding:
        """With no changes, it says only what was missed."""
        file, line = self._place_of(miss)
        return Finding(
            missed=miss.words,
            line=line or None,
            change=RunnableChange(changes, self.program, self._settings),
            assumes="; ".join(dict.fromkeys(each.assumes for each in changes)),
            function=miss.function,
            file=file or None,
            changes=changes,
            miss=miss,
        )
