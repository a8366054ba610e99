"""*Try it*: makes a change that `unblock` found, says what it was, and finds what it did."""

import contextlib
import functools

from passexplorer.analysis.symbols import in_words
from passexplorer.diffs.step_matching import StepFinder
from passexplorer.errors import Error
from passexplorer.queries.change_search import Finding
from passexplorer.queries.misses import SUCCESSES, Miss
from passexplorer.queries.remedies import Change, made
from passexplorer.store.recording import Recording
from passexplorer.store.replayer import Remark
from passexplorer.widgets.fixes import with_fix
from passexplorer.widgets.session import Run
from passexplorer.widgets.state import Selection, State, Subject, Tried
from passexplorer.widgets.versions import Versions

# LLVM's names for the remarks that say that it was done. Nothing remarks on a bounds check.
_DONE = {**SUCCESSES, "load": ("Hoisted", "PromoteLoopAccessesToScalar", "LoadPRE", "LoadElim")}


def _remark_of_doing(miss: Miss, run: Recording) -> Remark | None:
    """The first at the same line. It may have been done in a callee, before that was inlined."""
    wanted = miss.file, miss.line, miss.callee
    found = (
        each
        for each in run.remarks()
        if each.identifier in _DONE[miss.kind]
        and (each.file, each.line, each.named.get("Callee", "")) == wanted
        and (miss.line or each.function == miss.function)
    )
    return min(found, key=lambda each: (each.function != miss.function, each.step), default=None)


def _where_done(miss: Miss, run: Recording) -> Selection:
    """The step that does what was missed, or else the first that changes the function."""
    with contextlib.suppress(Error):
        if miss.kind in _DONE and (remark := _remark_of_doing(miss, run)):
            return Selection(StepFinder.of(run.data, remark.step), remark.function)
    steps, strings, function = run.data.steps, run.data.strings, miss.function
    own = function in strings and steps["function"] == strings.index(function)
    numbers = (steps["changed"] & own).nonzero()[0]
    return Selection(StepFinder.of(run.data, int(numbers[0])) if len(numbers) else None, function)


def _lines_of(change: Change, source: str) -> list[int]:
    return sorted({source.count("\n", 0, edit.start) + 1 for edit in change.source})


def _where_made(change: Change, program: Subject) -> str:
    if lines := _lines_of(change, program.source):
        return f"an edit to line {', '.join(map(str, lines))} of the source"
    if change.ir:
        return "made to the IR" + ", not to the source" * (program.language != "llvm")
    if change.args:
        return "added to the compiler's command"
    return "compiled again by Numba" if change.kernel else "in the Explorer's settings"


def tried(finding: Finding, run: Run, _: Versions | None = None) -> State:
    """The state of a run, with a finding's changes. It may take a compiler."""
    program, changes = run.state.program, finding.changes
    state = with_fix(functools.partial(made, changes), run.state)
    lines = tuple(line for each in changes for line in _lines_of(each, program.source))
    listed = " and ".join(f"{each.words} ({_where_made(each, program)})" for each in changes)
    is_unchanged = any(each.ir for each in changes) and state.program.source == program.source
    is_switched_on = bool(run.state.settings.skip) and not state.settings.skip
    words = (
        f"Changed for {in_words(finding.function)}: {listed}. "
        f"{'The source is unchanged. ' * is_unchanged}"
        f"{'Every step is switched on again. ' * is_switched_on}Undo takes it back."
    )
    selection = Selection(None, finding.function, functools.partial(_where_done, finding.miss))
    return state.replace(tried=Tried(words, lines), selection=selection)
