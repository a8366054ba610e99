"""Finds the run in which a trace's variables can be followed, and ties its steps to the trace's.

That is the run itself if it has full debug information. Otherwise it is made again with that, or
read from the file that the trace was saved in.
"""

import contextlib
import itertools
from collections.abc import Iterator

from passexplorer.analysis.authors import Authors
from passexplorer.analysis.dags.record import has_dags
from passexplorer.analysis.symbols import in_words
from passexplorer.analysis.variables.lives import subprograms_of_functions
from passexplorer.analysis.variables.stages import debug_nodes, listing_at, moments_of
from passexplorer.errors import InputError, RunError
from passexplorer.ir.debug_nodes import UndefinedNodeError
from passexplorer.ir.listing import Listing
from passexplorer.probes.inside.rewrites import is_inside_of_step
from passexplorer.probes.probe import probe
from passexplorer.probes.variables.same_code import CodeMatch, CodeMatcher
from passexplorer.runners.debug_runs import can_repeat_with_variables, runner_with_variables
from passexplorer.runners.runner import RecordedRun
from passexplorer.runners.saved import SavedRunner
from passexplorer.store import archive
from passexplorer.store.dump_coverage import LOGGED_PASSES, coverage_of, is_from_log
from passexplorer.store.recording import Recording
from passexplorer.store.schema import Kind
from passexplorer.support.subsequence import common

# A run of up to this many steps, and this much text, is made again without being asked for.
_MOST_STEPS_UNASKED = 3000
_MOST_BYTES_UNASKED = 1_000_000
_WITH_DEBUG_INFO = "-g (for rustc, -Cdebuginfo=2)"


def _has_full_debug_info(run: Recording) -> bool:
    """Whether a run's program describes its variables. Call it through `run.cached`."""
    units = run.history.offsets_of([b"emissionKind: FullDebug"])
    if Kind.METADATA not in run.history.logged_at(units)[1]:
        return False
    nodes = run.cached(debug_nodes)
    for subprogram in run.cached(subprograms_of_functions).values():
        with contextlib.suppress(UndefinedNodeError):
            return nodes.has_variables(subprogram)
    return run.data.starts_from_mir


def _lacks_metadata(run: Recording) -> bool:
    """Whether a run is from a log in which steps that changed functions did not show the module."""
    data = run.data
    coverage = coverage_of(data) if is_from_log(data) else None
    if coverage is None:
        return False
    versions = set(data.deltas["version"][data.deltas["kind"] == Kind.DEFINITION].tolist())
    ends = {
        run.cached(Authors).end(version) for version in versions if version <= data.last_version
    }
    # The input of a filtered log has only some of the functions, but all the metadata.
    return not ends <= {1, *coverage.whole_versions}


def has_own_variables(run: Recording) -> bool:
    """Whether variables can be followed in a run's own recording."""
    return run.cached(_has_full_debug_info) and not run.cached(_lacks_metadata)


def _why_no_variables(run: RecordedRun) -> str:
    """Why a run's variables cannot be followed, or "" if they can. Call it through `run.cached`."""
    if has_dags(run.data):
        return "A SelectionDAG's nodes name no variables. Ask the whole trace."
    if run.data.run_for_variables or can_repeat_with_variables(run) or has_own_variables(run):
        return ""
    if is_inside_of_step(run.data):
        return (
            "The step was run without full debug information, so its rewrites name no variables. "
            f"Ask the whole trace, or compile with {_WITH_DEBUG_INFO}."
        )
    if run.data.pipeline == LOGGED_PASSES:
        return (
            "This log does not describe the variables at each step. Make it with "
            f"{_WITH_DEBUG_INFO} and -print-module-scope, or give the command to px.record."
        )
    if isinstance(run.runner, SavedRunner):
        return (
            "This trace was saved without the debug information of its variables, and a saved "
            "trace never runs a compiler. Ask the live trace for its variables before you save it, "
            f"or record it with {_WITH_DEBUG_INFO}."
        )
    return (
        "This program has no debug information for its variables, and no command with which to "
        f"compile it again. Give its source, or IR that was made with {_WITH_DEBUG_INFO}."
    )


def _step_keys(run: Recording) -> list[tuple[str, str]]:
    """The pass and the function of each step."""
    strings = run.data.strings
    return [(strings[a], strings[b]) for a, b in run.data.steps[["name", "function"]].tolist()]


class DebugRun:
    """A run, and the `described` one in which its variables are followed. They may be the same."""

    def __init__(self, run: RecordedRun, described: RecordedRun) -> None:
        self.run, self.described = run, described
        self.is_repeat = described is not run
        pairs = common(_step_keys(run), _step_keys(described)) if self.is_repeat else []
        self._described_steps = dict(pairs)
        self._own_steps = {theirs: ours for ours, theirs in pairs}
        self._matcher = CodeMatcher(knows_call_attributes=not is_from_log(run.data))
        self._differences: dict[str, list[tuple[int | None, bool]]] = {}

    def own_step(self, described_step: int | None) -> int | None:
        """The number in the user's run of a step of the described run; None if it has none."""
        if not self.is_repeat or described_step is None:
            return described_step
        return self._own_steps.get(described_step)

    def described_step(self, step: int) -> int | None:
        """The number in the described run of a step of the user's; None if it has none."""
        return self._described_steps.get(step) if self.is_repeat else step

    def described_version(self, version: int) -> int | None:
        """The version of the described run that stands where one of the user's run does."""
        if not self.is_repeat:
            return version
        step = self.run.cached(Authors).step(version)
        if step is None:
            return 1
        if (described_step := self.described_step(step)) is None:
            return None
        ours, theirs = self.run.data.step(step), self.described.data.step(described_step)
        if version > ours.after:
            return self.described.data.last_version
        return theirs.before if version <= ours.before else theirs.after

    def match(self, described: Listing, function: str, version: int) -> CodeMatch | None:
        """What a described listing's ids and names are in the user's run; None if it differs."""
        return self._matcher.match(described, listing_at(self.run, function, version))

    def _is_same_at(self, function: str, version: int, described_version: int) -> bool:
        """Whether a function is the same code at a version of each run."""
        described = listing_at(self.described, function, described_version)
        return self._matcher.is_same(described, listing_at(self.run, function, version))

    def _is_same_after(self, function: str, step: int | None) -> bool:
        """Whether a function is the same code in both runs after a step or, with None, at first."""
        if step is None:
            return self._is_same_at(function, 1, 1)
        described_step = self.described_step(step)
        if described_step is None:
            return False
        ours, theirs = self.run.data.step(step), self.described.data.step(described_step)
        return self._is_same_at(function, ours.after, theirs.after)

    def is_same_after(self, function: str, step: int) -> bool:
        """Whether debug information leaves a function's code as it is after a step."""
        return not self.is_repeat or self._is_same_after(function, step)

    def _steps_with_other_code(self, function: str) -> list[tuple[int | None, bool]]:
        """Each step that changes a function in either run, and whether the code then differs."""
        steps = {moment.step for moment in moments_of(self.run, function)}
        steps |= {self.own_step(moment.step) for moment in moments_of(self.described, function)}
        in_order = sorted(steps, key=lambda step: -1 if step is None else step)
        return [(step, not self._is_same_after(function, step)) for step in in_order]

    def _in_words(self, step: int | None) -> str:
        """A step of the user's run as a sentence names it."""
        return "the input" if step is None else f"step {step} ({self.run.data.step(step).name})"

    def note_on_code(self, function: str) -> str:
        """A warning if debug information changes a function's code at any step; otherwise "".

        Raises `InputError` if that is because the user's IR is not what the source compiles to.
        """
        if not self.is_repeat:
            return ""
        if function not in self._differences:
            self._differences[function] = self._steps_with_other_code(function)
        checks = self._differences[function]
        differing = [index for index, (_, differs) in enumerate(checks) if differs]
        if not differing:
            return ""
        name = in_words(function)
        front_end = None if is_from_log(self.run.data) else self.run.runner.program.front_end
        if front_end and front_end.is_edited:
            raise InputError(
                f"This program's IR was edited after it was compiled, so {name} is other code than "
                "its source gives, and its variables cannot be followed. Compile it with "
                f"{_WITH_DEBUG_INFO} before the edit."
            )
        first = self._in_words(checks[differing[0]][0])
        if differing[-1] == len(checks) - 1:
            ending = "and it still differs at the end"
        else:
            ending = f"and the same again from {self._in_words(checks[differing[-1] + 1][0])} on"
        return (
            f"With full debug information, {name} is other code than in this trace from {first}, "
            f"{ending}. The variables are those of that compile. To see its steps, add "
            f"{_WITH_DEBUG_INFO}."
        )


def _repeated_with_variables(run: RecordedRun) -> DebugRun:
    """Make a run again with full debug information, skipping the steps that it skipped."""
    wanted_skips = sorted(run.data.switched_off)
    skips: list[int] = []
    # Debug information may add steps. The number of a step is certain only once the steps before
    # it have been skipped as they were.
    for attempt in itertools.count():
        runner = runner_with_variables(
            run.runner, frozenset(skips), has_variables=run.cached(_has_full_debug_info)
        )
        debug = DebugRun(run, runner.record())
        numbers = [debug.described_step(step) for step in wanted_skips]
        if numbers == skips:
            break
        if attempt > len(wanted_skips):
            raise RunError(
                "With full debug information the run has other steps, so the same ones cannot be "
                f"skipped. Compile with {_WITH_DEBUG_INFO}, and skip them in that run."
            )
        skips = [number for number in numbers if number is not None]
    return debug


def _made_debug_runs(_: Recording) -> list[DebugRun]:
    """A list that holds a run's DebugRun once that has been made. Call it through `run.cached`."""
    return []


@probe("Compiling again with full debug information", lambda run, _: run.cached(_why_no_variables))
def debug_run(run: RecordedRun) -> DebugRun:
    """The run in which a run's variables can be followed."""
    if has_own_variables(run):
        return DebugRun(run, run)
    if made_earlier := run.cached(_made_debug_runs):
        return made_earlier[0]
    if run.data.run_for_variables:
        debug = DebugRun(run, RecordedRun(archive.read_run_for_variables(run.data), run.runner))
    else:
        debug = _repeated_with_variables(run)
    described = debug.described
    if run.data.is_complete and not described.data.is_complete:
        raise RunError(f"With full debug information, the run fails. {described.data.failure}")
    if described.cached(_lacks_metadata):
        raise InputError(
            f"{run.runner.name} shows variables only by printing the whole module after each pass, "
            "and this file is too large for that. Record fewer functions, with functions=[...], or "
            "a smaller file, or use a compiler on LLVM 22."
        )
    if not described.cached(_has_full_debug_info):
        raise InputError(
            "This program has no debug information for its variables. Make its IR with "
            f"{_WITH_DEBUG_INFO}."
        )
    run.cached(_made_debug_runs).append(debug)
    return debug


def known_debug_run(run: RecordedRun) -> DebugRun | None:
    """The result of `debug_run`, if that needs no compile; otherwise None."""
    is_known = run.cached(_made_debug_runs) or has_own_variables(run)
    return debug_run(run) if is_known and not debug_run.why_not(run, None) else None


def share_debug_run(run: RecordedRun, copy: RecordedRun) -> None:
    """Let a copy of a run, whose cache is empty, use a compile that has been made for the run."""
    copy.cached(_made_debug_runs).extend(run.cached(_made_debug_runs))


def is_quick_to_repeat(run: RecordedRun) -> bool:
    """Whether a run is so small that making it again is hardly noticed."""
    data = run.data
    is_small = (
        len(data.steps) <= _MOST_STEPS_UNASKED and len(data.node_bytes) <= _MOST_BYTES_UNASKED
    )
    if data.run_for_variables:
        return is_small
    return is_small and not is_from_log(data) and not run.runner.follows_link


@contextlib.contextmanager
def reading_debug_info() -> Iterator[None]:
    """Turn a missing node of debug information into an error for the user."""
    try:
        yield
    except UndefinedNodeError as problem:
        raise InputError(
            f"The code refers to the debug information !{problem}, which this trace does not have. "
            "If it is from a log, make that with -print-after-all and -print-module-scope."
        ) from None
