"""What *Fewest passes* and *Smallest IR* must preserve, given a run and some text."""

from typing import NamedTuple

from passexplorer.errors import InputError
from passexplorer.pipeline.codegen import Codegen
from passexplorer.queries.bisection import Predicate
from passexplorer.queries.subjects import ReductionSubject, subject_of, why_not_reduce
from passexplorer.runners.runner import RecordedRun
from passexplorer.running.run import trace_of
from passexplorer.trace.snapshot import Snapshot
from passexplorer.trace.trace import Trace
from passexplorer.widgets.optimiser_steps import count_optimiser_steps
from passexplorer.widgets.sought_text import CodeForm, SoughtText, presence_changes


class ReductionGoal(NamedTuple):
    """What to cut down, and sentences that say what stays true of it."""

    subject: ReductionSubject
    description: str
    # Whether what stays true is about the back end's work, so that each attempt runs that too.
    needs_back_end: bool = False


def _goal_in_assembly(
    run: RecordedRun, sought: SoughtText, *, cuts_program: bool
) -> tuple[Predicate, str]:
    """A predicate that the assembly has or lacks the text as it does now, and a sentence on it."""
    has_text = bool(sought.lines_of_form(CodeForm.ASSEMBLY, run))
    if not has_text and (sought.wants_present or not run.data.generates_code):
        raise InputError(sought.absence_from(run))
    if has_text and not sought.wants_present:
        raise InputError(f"The assembly has {sought}, so no pass has removed it.")
    if cuts_program and not has_text:
        raise InputError(
            f"The assembly of an empty program lacks {sought} too. Look in the IR or in the "
            "machine code, where a pass can be seen to remove it."
        )

    def still_holds(final: Snapshot) -> bool:
        """Whether the function is still there, and its assembly has or lacks the text as sought."""
        if sought.function is not None and sought.function not in final.functions:
            return False
        return bool(sought.lines_of_form(CodeForm.ASSEMBLY, final.state.run)) == has_text

    return still_holds, f"The assembly still {'has' if has_text else 'lacks'} {sought}."


def _goal_in_steps(
    run: RecordedRun, sought: SoughtText, form: CodeForm, *, needs_same_pass: bool
) -> tuple[Predicate, str]:
    """A predicate that the text ends up present, or comes and goes, and a sentence on it.

    With `needs_same_pass`, it must also be the same pass that brings it or removes it.
    """
    lines = sought.lines_of_form(form, run)
    if not lines:
        raise InputError(sought.absence_from(run))
    uses = sought.uses_among(lines)
    last_change = presence_changes(uses or lines)[-1]
    if last_change.is_present != sought.wants_present:
        verb = "has" if last_change.is_present else "lacks"
        raise InputError(
            f"The {form.value} {verb} {sought} after the last pass, which is what counts here."
        )

    def still_holds(final: Snapshot) -> bool:
        """Whether the text still ends up present or absent as sought, by the same pass if asked."""
        new_lines = sought.lines_of_form(form, final.state.run)
        changes = presence_changes(sought.uses_among(new_lines) if uses else new_lines)
        if not changes or changes[-1].is_present != sought.wants_present:
            return False
        return not needs_same_pass or changes[-1].line.name == last_change.line.name

    if last_change.line.step is None:
        return still_holds, f"{sought} is in the input, and stays."
    culprit = last_change.line.name if needs_same_pass else "It"
    verb = "adds" if sought.wants_present else "removes"
    if form is CodeForm.IR:
        return still_holds, f"{culprit} still {verb} {sought}."
    if needs_same_pass:
        return still_holds, f"{culprit} still {verb} {sought}, in the {form.value}."
    return still_holds, f"The back end still {verb} {sought}, in the {form.value}."


def goal_for(trace: Trace, sought: SoughtText, *, cuts_program: bool) -> ReductionGoal:
    """Work out what must stay true while a trace's program, or else its pipeline, is cut down.

    A run that failed has no code at its end, so its failure is kept, whatever text is typed.
    Otherwise the text must be there at the end, or must have been there and have gone. Raises
    `InputError` if that is not so in the trace.
    """
    run = trace.recording
    if reason := why_not_reduce(run):
        raise InputError(reason)
    caveat = " Every step is switched on." if run.data.switched_off else ""
    if not run.data.is_complete:
        subject = subject_of(trace, None, None, {"skip": ()})
        return ReductionGoal(subject, f"It fails in the same way.{caveat}")
    if run.data.switched_off:
        trace = trace_of(trace.program, run.runner.settings.replace(skip=frozenset()))
        run = trace.recording

    form = sought.form_in(run)
    if form is CodeForm.IR and sought.form is None and count_optimiser_steps(run.data) < len(trace):
        caveat += (
            " This goes by the IR that the back end is given. To go by the machine code or the "
            "assembly, choose that beside “In”."
        )
    try:
        if form is None:
            raise InputError(sought.absence_from(run))
        if form is CodeForm.ASSEMBLY:
            predicate, description = _goal_in_assembly(run, sought, cuts_program=cuts_program)
        else:
            predicate, description = _goal_in_steps(run, sought, form, needs_same_pass=cuts_program)
    except InputError as problem:
        raise InputError(f"{problem}{caveat}") from problem

    subject = subject_of(trace, None, predicate, {})
    needs_back_end = form is not CodeForm.IR
    codegen = (subject.settings.codegen or Codegen()) if needs_back_end else None
    subject = subject._replace(settings=subject.settings.replace(codegen=codegen))
    return ReductionGoal(subject, description + caveat, needs_back_end)
