"""A small report of a miscompile, for the compiler's makers."""

import os
import textwrap

from passexplorer.analysis.source_files import program_files
from passexplorer.errors import Error, InputError
from passexplorer.probes.validation.verdict import Verdict
from passexplorer.queries.reducing import reduce
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.running.run import trace_of
from passexplorer.support import files
from passexplorer.trace.snapshot import Snapshot
from passexplorer.trace.step import Step
from passexplorer.trace.trace import Trace

_REPORT = files.FileKind("a report that passexplorer wrote", rb"; A miscompile by ")
_SECONDS_FOR_AN_ATTEMPT = 2


def _refutation_in(run: RecordedRun, like: Step) -> Verdict | None:
    """Return the verdict on the first step of a run that is of the same pass, and is wrong."""
    for step in Trace(run):
        if step.changed and step.class_name == like.class_name:
            verdict = step.validate(_SECONDS_FOR_AN_ATTEMPT)
            if verdict.result == "wrong":
                return verdict
    return None


def _reduced_verdict(trace: Trace, step: Step) -> Verdict:
    """Return the verdict on the smallest program that a step's pass still gets wrong."""
    runner = trace.recording.runner
    verdicts = []

    def is_miscompiled(snapshot: Snapshot) -> bool:
        """Whether a module has been through the pass, and that went wrong."""
        verdict = _refutation_in(snapshot.state.run, step) if snapshot.state.version > 1 else None
        if verdict:
            verdicts.append(verdict)
        return verdict is not None

    if not runner.can(Need.SAME_RUN):
        reduce(trace, is_miscompiled)
        return verdicts[-1]
    smallest = reduce(trace, is_miscompiled, codegen=False)
    settings = runner.settings.replace(codegen=None)
    return _refutation_in(trace_of(smallest, settings).recording, step) or verdicts[-1]


def _report_text(trace: Trace, step: Step, compiler: str) -> str:
    """Return the report. If the code cannot be cut down, it has it whole, and says why."""
    try:
        verdict = _reduced_verdict(trace, step)
        origin = "llvm-reduce has cut the code down."
    except Error as problem:
        verdict = step.validate()
        origin = f"The code is as it was compiled, and has not been cut down. {problem}"
    paragraphs = [
        f"A miscompile by {step.name}, in {compiler}, under {trace.recording.data.pipeline}.",
        f"The pass was given @src, and made @tgt. {verdict.reason}",
        verdict.rewrite.sentence if verdict.rewrite else "",
        origin,
    ]
    lines = [line for paragraph in paragraphs for line in textwrap.wrap(paragraph, 98)]
    return "".join(f"; {line}\n" for line in lines) + f"\n{verdict.pair or ''}"


def reduced_report(
    trace: Trace, step: Step, compiler: str, path: str | os.PathLike[str] | None
) -> str:
    """Return the report on a step that is wrong, and write it to `path` if that is given."""
    if path is None:
        return _report_text(trace, step, compiler)
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"report takes the path of a file to write, not {path!r}.")
    with files.writing(path, _REPORT, unless=program_files(trace.recording)) as file:
        text = _report_text(trace, step, compiler)
        file.write(text.encode())
    return text
