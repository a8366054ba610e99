"""*Try it*: makes a change that `unblock` found, says what it was, and finds what it did."""

import contextlib
import functools

from passexplorer.analysis.source_files import SourceFiles
from passexplorer.analysis.symbols import in_words
from passexplorer.diffs.step_matching import StepFinder
from passexplorer.errors import Error
from passexplorer.probes.remarks import remarks_of
from passexplorer.programs.editing import source_bytes
from passexplorer.programs.merging import moved_line
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.remarks import Remark
from passexplorer.unblocking.change_search import Finding
from passexplorer.unblocking.changes import Change, apply_changes, changed_source
from passexplorer.unblocking.misses import SUCCESSES, Miss
from passexplorer.widgets.fixes import with_fix
from passexplorer.widgets.session import Run
from passexplorer.widgets.state import Recorded, Selection, State, Tried, program_of
from passexplorer.widgets.versions import Versions

# LLVM's names for the remarks that say that it was done. Nothing remarks on a bounds check.
_DONE = {**SUCCESSES, "load": ("Hoisted", "PromoteLoopAccessesToScalar", "LoadPRE", "LoadElim")}


def _remark_of_doing(miss: Miss, run: RecordedRun) -> Remark | None:
    """The first at the same line. It may have been done in a callee, before that was inlined."""
    wanted = miss.file, miss.line, miss.callee
    found = (
        each
        for each in remarks_of(run)
        if each.identifier in _DONE[miss.kind]
        and (each.file, each.line, each.named.get("Callee", "")) == wanted
        and (miss.line or each.function == miss.function)
    )
    return min(found, key=lambda each: (each.function != miss.function, each.step), default=None)


def _where_done(miss: Miss, run: RecordedRun) -> Selection:
    """The step that does what was missed, or else the first that changes the function."""
    with contextlib.suppress(Error):
        if miss.kind in _DONE and (remark := _remark_of_doing(miss, run)):
            return Selection(StepFinder.of(run.data, remark.step), remark.function)
    steps, strings, function = run.data.steps, run.data.strings, miss.function
    own = function in strings and steps["function"] == strings.index(function)
    numbers = (steps["changed"] & own).nonzero()[0]
    return Selection(StepFinder.of(run.data, int(numbers[0])) if len(numbers) else None, function)


def _where_made(change: Change, lines: list[int], language: str) -> str:
    if lines:
        return f"an edit to line {', '.join(map(str, lines))} of the source"
    if change.ir:
        return "made to the IR" if language == "llvm" else "made to the IR, not to the source"
    if change.args:
        return "added to the compiler's command"
    return "compiled again by Numba" if change.kernel else "in the Explorer's settings"


def tried(finding: Finding, run: Run, versions: Versions) -> State:
    """The state of a run, with a finding's changes. It may take a compiler.

    They build on what has been saved to the file since, so that *Save* does not take that back.
    """
    version, changes, miss = run.state.program, finding.changes, finding.miss
    assert not isinstance(version, Recorded)
    program = program_of(version)
    build, before = program.origin.build, source_bytes(program)
    edited = after = changed_source(changes, program)
    # Compiling again would lose what has been done to the IR.
    if build and not build.is_edited:
        after = versions.rebased(version, edited)
    fix = functools.partial(apply_changes, changes, source=None if after == edited else after)
    state = with_fix(fix, run.state)

    def lines_of(change: Change) -> list[int]:
        lines = {len((before[: edit.start] + b".").splitlines()) for edit in change.source}
        return [moved_line(edited, after, line) for line in sorted(lines)]

    made = (f"{c.words} ({_where_made(c, lines_of(c), program.language)})" for c in changes)
    sentences = [f"Changed for {in_words(finding.function)}: {' and '.join(made)}."]
    if after != edited:
        sentences.append(
            "It also has what was saved to the file meanwhile, and its headers as they are now."
        )
        if run.trace.recording.cached(SourceFiles).locations.is_main(miss.file):
            miss = miss._replace(line=moved_line(edited, after, miss.line))
    elif any(change.ir for change in changes) and state.program.source == program.source:
        sentences.append("The source is unchanged.")
    if run.state.settings.skip and not state.settings.skip:
        sentences.append("Every step is switched on again.")
    words = " ".join([*sentences, "Undo takes it back."])
    lines = tuple(line for change in changes for line in lines_of(change))
    selection = Selection(None, finding.function, functools.partial(_where_done, miss))
    return state.replace(tried=Tried(words, lines), selection=selection)
