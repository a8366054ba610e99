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
from passexplorer.unblocking.change_search import MissFinding
from passexplorer.unblocking.changes import Change, apply_changes, changed_source
from passexplorer.unblocking.miss import Miss
from passexplorer.unblocking.misses import SUCCESS_REMARKS
from passexplorer.widgets.fixes import with_fix
from passexplorer.widgets.session_view import ShownRun
from passexplorer.widgets.state import (
    Selection,
    State,
    TraceWithoutProgram,
    TriedChange,
    compile_chosen,
)
from passexplorer.widgets.versions import SourceVersions

# For each kind of miss, LLVM's names for the remarks that say that it was done after all. No remark
# says that a bounds check was removed.
_REMARKS_OF_SUCCESS = {
    **SUCCESS_REMARKS,
    "load": ("Hoisted", "PromoteLoopAccessesToScalar", "LoadPRE", "LoadElim"),
}


def _reports_success(remark: Remark, miss: Miss) -> bool:
    """Whether a remark says that what was missed has been done, at the same line."""
    if remark.identifier not in _REMARKS_OF_SUCCESS[miss.kind]:
        return False
    if (remark.file, remark.line) != (miss.file, miss.line):
        return False
    if remark.named.get("Callee", "") != miss.callee:
        return False
    # With a line to go by, it may have been done in a callee, before that was inlined.
    return bool(miss.line) or remark.function == miss.function


def _step_of_success(miss: Miss, run: RecordedRun) -> Selection | None:
    """The first step that reports doing what was missed, in the same function if one does."""
    candidates = [
        (remark.function != miss.function, remark.step, remark.function)
        for remark in remarks_of(run)
        if remark.step is not None and _reports_success(remark, miss)
    ]
    if not candidates:
        return None
    _, step, function = min(candidates)
    return Selection(StepFinder.of(run.data, step), function)


def _first_change_to(function: str, run: RecordedRun) -> StepFinder | None:
    """A StepFinder for the first step that ran on this function and changed it, or None."""
    data = run.data
    if function not in data.strings:
        return None
    is_on_function = data.steps["function"] == data.strings.index(function)
    numbers = (data.steps["changed"] & is_on_function).nonzero()[0]
    return StepFinder.of(data, int(numbers[0])) if len(numbers) else None


def _step_to_select(miss: Miss, run: RecordedRun) -> Selection:
    """The step that now does what was missed, or else the first that changes the function."""
    with contextlib.suppress(Error):
        if miss.kind in _REMARKS_OF_SUCCESS and (selection := _step_of_success(miss, run)):
            return selection
    return Selection(_first_change_to(miss.function, run), miss.function)


def _where_change_is(change: Change, edited_lines: list[int], language: str) -> str:
    """Words that say where the user can see a change, such as "an edit to line 3 of the source"."""
    if edited_lines:
        return f"an edit to line {', '.join(map(str, edited_lines))} of the source"
    if change.ir:
        return "made to the IR" if language == "llvm" else "made to the IR, not to the source"
    if change.args:
        return "added to the compiler's command"
    return "compiled again by Numba" if change.kernel else "in the Explorer's settings"


def how_to_write(finding: MissFinding) -> str:
    """A sentence on what to write in the source for a restricted `this`; "" for other changes."""
    if any(change.words.split()[:3] == ["__restrict", "on", "this"] for change in finding.changes):
        return "In C++, it follows the member function's parameters: void f() __restrict { … }."
    return ""


def _line_at(text: bytes, offset: int) -> int:
    """The number, from 1, of the line that holds a byte."""
    return len((text[:offset] + b".").splitlines())


def state_with_finding(finding: MissFinding, run: ShownRun, versions: SourceVersions) -> State:
    """Return a run's state with a finding's changes made to it. This may run a compiler.

    They build on what has been saved to the file since, so that *Save* does not take that back.
    """
    version = run.state.program
    assert not isinstance(version, TraceWithoutProgram)
    program = compile_chosen(version)
    original_text = source_bytes(program)
    changed_text = merged_text = changed_source(finding.changes, program)
    # If the IR has been edited, compiling newer source would lose that.
    if program.front_end and not program.front_end.is_edited:
        merged_text = versions.with_saved_changes(version, changed_text)
    has_newer_text = merged_text != changed_text
    source = merged_text if has_newer_text else None
    state = with_fix(functools.partial(apply_changes, finding.changes, source=source), run.state)

    edited_lines = []
    descriptions = []
    for change in finding.changes:
        old_lines = sorted({_line_at(original_text, edit.start) for edit in change.source})
        lines = [moved_line(changed_text, merged_text, line) for line in old_lines]
        edited_lines += lines
        descriptions.append(f"{change.words} ({_where_change_is(change, lines, program.language)})")
    sentences = [f"Changed for {in_words(finding.function)}: {' and '.join(descriptions)}."]
    miss = finding.miss
    if has_newer_text:
        sentences.append(
            "It also has what was saved to the file meanwhile, and its headers as they are now."
        )
        if run.trace.recording.cached(SourceFiles).locations.is_main(miss.file):
            miss = miss._replace(line=moved_line(changed_text, merged_text, miss.line))
    elif any(change.ir for change in finding.changes) and state.program.source == program.source:
        sentences.append("The source is unchanged.")
    if advice := how_to_write(finding):
        sentences.append(advice)
    if run.state.settings.skip and not state.settings.skip:
        sentences.append("Every step is switched on again.")
    sentences.append("Undo takes it back.")
    return state.replace(
        tried=TriedChange(" ".join(sentences), tuple(edited_lines)),
        selection=Selection(None, finding.function, functools.partial(_step_to_select, miss)),
    )
