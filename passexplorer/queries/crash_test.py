"""Makes a lit test of the step in which a run failed."""

import textwrap
from collections.abc import Iterator

from passexplorer.errors import Error, InputError
from passexplorer.ir import file_check
from passexplorer.pipeline import command
from passexplorer.pipeline.settings import Settings
from passexplorer.probes.inside.lone_pass import LonePass
from passexplorer.programs.program import NO_FILE, Program, inherited
from passexplorer.queries.effects import failure_in
from passexplorer.queries.measuring import require_ir
from passexplorer.runners.native import Execution
from passexplorer.runners.replays import execution_of
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.runners.table import execute
from passexplorer.support import shell
from passexplorer.tasks.progress import progress
from passexplorer.trace.trace import Trace


def _ways_to_fail(trace: Trace, run: Execution) -> Iterator[tuple[str, Settings]]:
    """SavedInputs and settings that may fail as the run did, the narrowest first."""
    settings = run.runner.on_built_in_llvm().plan.settings.replace(skip=frozenset())
    optimiser = settings.replace(codegen=None)
    step = run.data.failing_step
    if step is not None and step.scope != "machine":
        for pipeline in LonePass(run, step).likely():
            yield trace.final.module, optimiser.replace(pipeline=pipeline)
    yield trace.initial.module, optimiser
    if settings.codegen:
        yield trace.final.module, settings.replace(pipeline="")


def _test_text(ir: str, attempt: Execution, failure: str) -> str:
    if attempt.settings.codegen:
        words = command.llc_words(attempt.plan)
    else:
        words = [*command.opt_words(attempt.plan), "-disable-output"]
    run_line = f"; RUN: {shell.quoted(words).replace('%', '%%')} < %s"
    about = f"This test fails until the bug is mended: {failure.splitlines()[0]}"
    comment = "\n".join(f"; {line}" for line in textwrap.wrap(about, 98, break_long_words=False))
    return "\n\n".join([run_line, file_check.as_input(comment), ir])


def why_no_crash_test(run: RecordedRun) -> str:
    """Why no test of a run's failure can be written; "" if it is worth trying."""
    if run.data.is_complete:
        return "This run did not fail."
    if run.data.starts_from_mir:
        return f"{run.data.program} is machine code, and this takes IR."
    return run.runner.why_not(Need.PASS_ALONE)


def crash_test_for(trace: Trace) -> str:
    """The text of a lit test that fails as this run did. It has been run, and did fail so.

    It runs the failing pass alone on the IR that the pass was given or, if that does not fail, the
    whole pipeline or the back end. Raises `InputError` if none of those repeats the failure.
    """
    run = execution_of(trace.recording)
    if (failure := failure_in(run)) is None:
        raise InputError("This run did not fail.")
    require_ir(run.program)
    origin = inherited(run.program.origin)
    with progress("Writing a test"):
        for module, settings in _ways_to_fail(trace, run):
            ir = file_check.as_input(module)
            program = Program(ir.encode(), NO_FILE, origin=origin, will_be_run=True)
            try:
                attempt = execute(program, settings)
            except Error:
                # For example, opt has no pass of this name, since it is the back end's.
                continue
            again = failure_in(attempt)
            # The user's compiler may have other symbols than our LLVM, so stacks are not compared.
            is_same = again is not None and again._replace(functions=failure.functions) == failure
            if is_same and not command.shortfalls(attempt.plan):
                return _test_text(ir, attempt, run.data.failure)
    raise InputError(
        "No test was written, because neither opt nor llc fails in this way. "
        "Copy Python gives a script that does."
    )
