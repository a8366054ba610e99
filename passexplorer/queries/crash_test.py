"""Writes a lit test of the step in which a run failed."""

from passexplorer.errors import InputError
from passexplorer.export.lit_test import as_comment, run_line
from passexplorer.pipeline import command
from passexplorer.probes import marks
from passexplorer.probes.inside import reasons
from passexplorer.queries.repeating_failures import repeats_of_failure
from passexplorer.runners.native import Execution
from passexplorer.runners.runner import RecordedRun
from passexplorer.tasks.progress import progress
from passexplorer.toolchains.installed import LLVM_MAJOR
from passexplorer.trace.trace import Trace


def _text_of_test(run: RecordedRun, attempt: Execution) -> str:
    """The whole file, given an attempt that has failed as the run did."""
    if attempt.settings.codegen:
        words = command.llc_words(attempt.plan)
    else:
        words = [*command.opt_words(attempt.plan), "-disable-output"]
    first_line = run.data.failure.partition("\n")[0]
    about = f"This test fails until the bug is mended: {first_line}"
    comment = as_comment(about, marks.view_note(run))
    return "\n\n".join([run_line(words), comment, attempt.program.ir])


def why_no_crash_test(run: RecordedRun) -> str:
    """Why no test of a run's failure can be written; "" if it is worth trying."""
    if run.data.is_complete:
        return "This run did not fail."
    if run.data.starts_from_mir:
        return f"{run.data.program} is machine code, and this takes IR."
    return reasons.why_not_run_alone(run)


def crash_test_for(trace: Trace) -> str:
    """The text of a lit test that fails as a run did. It has been run, and did fail so.

    It runs the failing pass alone on the IR that the pass was given or, if that does not fail, the
    whole pipeline or the back end. Raises `InputError` if none of those repeats the failure.
    """
    run = trace.recording
    if reason := why_no_crash_test(run):
        raise InputError(reason)
    with progress("Writing a test"):
        for attempt in repeats_of_failure(run):
            if not command.missing_setting_comments(attempt.plan):
                return _text_of_test(run, attempt)
    advice = "Copy Python gives a script that does."
    if run.data.received:
        advice = "The failure may need the compiler, or a plugin, that made this trace."
    raise InputError(
        f"No test was written, because neither opt nor llc of LLVM {LLVM_MAJOR} fails in this "
        f"way. {advice}"
    )
