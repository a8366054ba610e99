"""Writes a lit test of one step: RUN lines for opt, checks for FileCheck, and the input."""

import textwrap
from typing import NamedTuple

from passexplorer.analysis.symbols import in_words
from passexplorer.errors import InputError
from passexplorer.export.lit_search import LoneRun, LoneRunSearch, SearchResult
from passexplorer.ir import file_check
from passexplorer.pipeline import command
from passexplorer.probes import marks
from passexplorer.probes.inside import reasons
from passexplorer.probes.probe import probe
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.data import StepData
from passexplorer.store.dump_coverage import is_from_log
from passexplorer.support import shell
from passexplorer.toolchains.installed import LLVM_MAJOR

_COMMENT_WIDTH = 98


class LitTest(NamedTuple):
    """A file for lit, and how its result differs from the step's, if it does."""

    text: str
    caveat: str


def as_comment(*paragraphs: str) -> str:
    """Some paragraphs as lines of comment, in which nothing reads as a directive."""
    lines = [
        f"; {line}"
        for paragraph in paragraphs
        for line in textwrap.wrap(
            paragraph, _COMMENT_WIDTH, break_long_words=False, break_on_hyphens=False
        )
    ]
    return file_check.as_input("\n".join(lines))


def run_line(words: list[str]) -> str:
    """The RUN line that gives the test's own file to a command."""
    return f"; RUN: {shell.quoted(words).replace('%', '%%')} < %s"


def _globals_to_check(lone_run: LoneRun, step: StepData) -> list[str]:
    """The spellings of the globals that a test checks. With none, it checks every line."""
    if lone_run.changes_anything:
        return lone_run.changed_globals
    defined = lone_run.before.definitions
    functions = [defined[name] for name in step.functions if name in defined]
    return functions or list(defined.values()) or list(lone_run.before.globals)


def _text_of_test(lone_run: LoneRun, step: StepData, comments: list[str]) -> str:
    """The whole file, with checks of what the pass did in a run."""
    checked = _globals_to_check(lone_run, step)
    presences = file_check.checks(lone_run.before, lone_run.after, checked)
    absences = file_check.absences(lone_run.before, lone_run.after, checked)
    if not (presences or absences):
        presences = file_check.exact_checks(lone_run.after)
    opt = run_line(command.opt_words(lone_run.run.plan))
    run_lines = []
    if presences:
        run_lines.append(f"{opt} | FileCheck %s")
    if absences:
        run_lines.append(f"{opt} | FileCheck %s --check-prefix={file_check.GONE}")
    checks = "\n".join([*presences, *absences]).removesuffix("\n;")
    parts = "\n".join(run_lines), as_comment(*comments), checks
    return "\n\n".join([*parts, file_check.as_input(lone_run.module)])


def _caveat_for(run: RecordedRun, step: StepData, result: SearchResult) -> str:
    """How a test differs from its step, in whole sentences; "" if it does not."""
    assert result.lone_run
    if result.repeats_step:
        return ""
    ending = "The test checks what the pass does alone."
    if result.unknown_result:
        return f"This test may differ from step {step.number}. {result.unknown_result} {ending}"
    does = "gives another result" if result.lone_run.changes_anything else "changes nothing here"
    who = step.name
    cause = (
        "The step may depend on what earlier passes left cached, or on how a compiler set the "
        "pass up."
    )
    if marks.is_of_other_llvm(run):
        who = f"LLVM {LLVM_MAJOR}'s {step.name}"
        cause = (
            "A pass changes from one release of LLVM to the next, and a log does not tell its "
            "options."
        )
    elif is_from_log(run.data):
        cause = "A log does not tell a pass's options, or what earlier passes left cached."
    return f"This test differs from step {step.number}: run alone, {who} {does}. {cause} {ending}"


def _no_test_because(step: StepData, reason: str) -> str:
    """The message for a step of which no test can be written, given a clause that says why."""
    return f"No test can be written for step {step.number}, {step.name}: {reason}."


def _why_no_test(run: RecordedRun, number: int | None) -> str:
    """Why no test can be written for a step, or with None for any step; "" if one can."""
    reason = reasons.why_not_run_alone(run)
    if reason or number is None:
        return reason
    step = run.data.step(number)
    if step.skipped:
        reason = "it was skipped"
    elif reasons.works_on_machine_code(run, step):
        reason = "it works on machine code, and tests are written only for IR"
    elif step.name == "refprune":
        reason = "it is llvmlite's, and opt does not have it"
    elif reasons.is_python_pass(run, step.name):
        reason = "it is written in Python, and opt does not have it"
    else:
        reason = reasons.why_pass_is_missing(run, step)
    return _no_test_because(step, reason) if reason else ""


@probe("Writing a test", _why_no_test)
def lit_test_for(run: RecordedRun, number: int) -> LitTest:
    """A lit test of a step. Its checks are of what the pass did alone, so they always pass."""
    lit_test_for.require(run, number)
    step = run.data.step(number)
    result = LoneRunSearch(run, step).find()
    if result.lone_run is None:
        if result.unknown_result:
            raise result.unknown_result
        reason = f"opt cannot run it alone.\n{result.refusal}".removesuffix(".")
        raise InputError(_no_test_because(step, reason))
    effect = "" if step.changed else "which changes nothing, "
    subject = f"{step.name} on {in_words(step.where)}, {effect}from {run.data.program}."
    caveat = _caveat_for(run, step, result)
    comments = [subject, marks.view_note(run, result.lone_run.omissions), caveat]
    return LitTest(_text_of_test(result.lone_run, step, comments), caveat)
