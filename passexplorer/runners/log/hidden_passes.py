"""Finds the steps whose change may be the work of passes that the log does not show.

A log does not say which options made it. With `-print-after=instcombine`, what differs between two
dumps was done by every pass in between. Such a step is named for that stretch of the pipeline, so
that no table, history or search blames the one pass.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Collection

from passexplorer.runners.log.tables import LoggedStep
from passexplorer.store.schema import Scope

# Nobody lists this many passes in an option. Even `llc -O0` runs more.
_MOST_CHOSEN = 24
# Quiet logs have only the passes that changed something, so they are short without being filtered.
_MOST_CHOSEN_IF_QUIET = 6
# Nobody asks to see these, so they come from an option that shows every pass.
_BOOKKEEPING = {
    *("annotation2metadata", "annotation-remarks", "forceattrs", "memprof-remove-attributes"),
    *("verify", "pre-isel-intrinsic-lowering", "BitcodeWriterPass"),
}
# Every optimising pipeline runs each of these several times on a function.
_REPEATED = {"sroa", "instcombine", "simplifycfg", "globalopt"}


class HiddenPasses:
    """Collects the signs of passes with no dump as a log is read, and then renames its steps."""

    def __init__(self) -> None:
        # Whether the log has a banner even for a pass with no dump, as -print-changed's has.
        self.lists_every_pass = False
        # Whether a step has changed what a pass of its kind cannot, or the like.
        self.has_proof = False
        self.pass_classes: set[str] = set()
        # The numbers of the steps that the log itself shows to include other passes.
        self.known_stretches: set[int] = set()
        self._clock = itertools.count(1)
        # When each function was last given to a hidden pass, and last shown. None is all of them.
        self._hidden_at: dict[str | None, int] = {}
        self._shown_at: dict[str | None, int] = {}

    @property
    def needs_signs(self) -> bool:
        """Whether the log may still turn out to be of a few chosen passes."""
        return not self.lists_every_pass and len(self.pass_classes) < _MOST_CHOSEN

    @property
    def has_hidden_pass(self) -> bool:
        """Whether some pass is known to have run with no dump."""
        return bool(self._hidden_at)

    def hide(self, functions: Collection[str]) -> None:
        """Note that a pass has run with no dump on these functions, or on any if there are none."""
        now = next(self._clock)
        for function in functions or (None,):
            self._hidden_at[function] = now

    def show(self, functions: Collection[str], step_number: int | None) -> None:
        """Note a dump of these functions, which is the result of the step with that number."""
        for function in functions:
            hidden_at = max(self._hidden_at.get(function, 0), self._hidden_at.get(None, 0))
            if step_number is not None and hidden_at > self._shown_at.get(function, 0):
                self.known_stretches.add(step_number)
            self._shown_at[function] = next(self._clock)

    def is_certainly_whole(self, steps: list[LoggedStep]) -> bool:
        """Whether the log itself shows that no pass was left out."""
        return not self.needs_signs or any(step.name in _BOOKKEEPING for step in steps)

    def shows_chosen_passes(
        self, steps: list[LoggedStep], headers: list[str], *, is_quiet: bool
    ) -> bool:
        """Whether the log is of some passes only. `headers` are its functions' first lines."""
        if not self.needs_signs:
            return False
        if self.has_proof:
            return True
        names = {step.name for step in steps}
        if is_quiet and len(names) > _MOST_CHOSEN_IF_QUIET:
            return False
        if _repeats_a_pass(steps, (Scope.FUNCTION, Scope.MACHINE)):
            return True
        if names & _BOOKKEEPING:
            return False
        if _repeats_a_pass(steps, (Scope.MODULE, Scope.CGSCC)):
            return True
        if any(step.unit.scope == Scope.MACHINE for step in steps):
            return True
        if not is_quiet and (_lacks_loop_setup(steps) or _returns_to_a_function(steps)):
            return True
        # globalopt marks functions so, early in every optimising pipeline.
        is_optimised = any("unnamed_addr" in header for header in headers)
        return is_optimised and not _is_written_by_hand(steps)


def _repeats_a_pass(steps: list[LoggedStep], scopes: Collection[Scope]) -> bool:
    """Whether a pass of one of these scopes follows itself on a unit, with none in between."""
    last_on: dict[tuple[str, ...], str] = {}
    for step in steps:
        functions = step.unit.functions
        is_repeat = last_on.get(functions) == step.name and step.name not in _BOOKKEEPING
        if is_repeat and step.unit.scope in scopes:
            return True
        if functions:
            last_on.pop((), None)
        else:
            last_on.clear()
        last_on[functions] = step.name
    return False


def _lacks_loop_setup(steps: list[LoggedStep]) -> bool:
    """Whether a loop pass runs without lcssa, which LLVM always runs before the first."""
    has_loop_pass = any(step.unit.scope == Scope.LOOP for step in steps)
    return has_loop_pass and all(step.name != "lcssa" for step in steps)


def _returns_to_a_function(steps: list[LoggedStep]) -> bool:
    """Whether passes come back to a function with no module or SCC pass in between.

    A list of function passes takes one function through all of them, and then the next.
    """
    finished: set[tuple[str, ...]] = set()
    for previous, step in itertools.pairwise(steps):
        if step.unit.scope in (Scope.MODULE, Scope.CGSCC):
            finished.clear()
        elif step.unit.functions in finished:
            return True
        elif previous.unit.scope == Scope.FUNCTION and previous.unit != step.unit:
            finished |= {previous.unit.functions} - {step.unit.functions}
    return False


def _is_written_by_hand(steps: list[LoggedStep]) -> bool:
    """Whether some pass runs less often than it does in any of LLVM's optimising pipelines."""
    runs: defaultdict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for step in steps:
        if step.name in _REPEATED:
            runs[step.name][step.unit.functions] += 1
    return any(max(counts.values()) == 1 for counts in runs.values())


def as_stretch(step: LoggedStep) -> LoggedStep:
    """The step, renamed for all the passes between two dumps, unless both dumps are its own."""
    if step.has_dump_before and step.has_dump_after:
        return step
    if step.has_dump_after:
        return step._replace(name=f"(passes up to {step.name})")
    return step._replace(name=f"(passes from {step.name} on)")
