"""`px.validate`: whether one version of some code does only what another may do."""

from passexplorer.errors import InputError
from passexplorer.probes.validation import steps
from passexplorer.probes.validation.deciding import decide_all
from passexplorer.probes.validation.questions import function_question, questions_between
from passexplorer.probes.validation.verdict import Verdict
from passexplorer.programs.loading import load
from passexplorer.queries.measuring import require_ir
from passexplorer.runners.runner import ModuleOfRun
from passexplorer.running.run import run
from passexplorer.tasks.progress import progress
from passexplorer.trace.snapshot import Snapshot
from passexplorer.validation.problem import Knowledge


def _state_of(code: object) -> ModuleOfRun:
    """The module of a Snapshot, or of anything that `px.load` takes."""
    if isinstance(code, Snapshot):
        steps.verdict_of.require(code.state.run)
        return code.state
    program = load(code)
    require_ir(program)
    return run(program, []).initial.state


def _validate_src_and_tgt(state: ModuleOfRun, function: str | None, seconds: float) -> Verdict:
    """The verdict on a module's @tgt as a replacement for its @src."""
    if function is not None:
        raise InputError("function= needs both before and after. One file has @src and @tgt.")
    if not {"src", "tgt"} <= state.definitions.keys():
        raise InputError(
            "With one argument, validate compares the functions @src and @tgt, and this does not "
            "define both. To compare two versions, call px.validate(before, after)."
        )
    source, target = state.definitions["src"], state.definitions["tgt"]
    # Whoever wrote @tgt could see the bodies of the other functions.
    question = function_question(state, state, source, target, Knowledge.EFFECTS)
    return decide_all([question], seconds)


def validate(
    before: object,
    after: object = None,
    function: str | None = None,
    *,
    seconds: float = steps.DEFAULT_SECONDS,
) -> Verdict:
    """Check that the code `after` does only what the code `before` may do.

    before, after  Snapshots, Programs or paths. With no `after`, the @src and @tgt of `before`
    function       the function to compare. The default is all, and the worst result is returned
    seconds        how long the search may take
    """
    seconds = steps.checked_seconds(seconds)
    with progress("Validating"):
        old = _state_of(before)
        if after is None:
            return _validate_src_and_tgt(old, function, seconds)
        new = _state_of(after)
        number = old.step_that_leads_to(new)
        if number is not None and function is None:
            return steps.verdict_of(old.run, number, seconds)
        if function is not None:
            function = new.find(old.find(function).name).name
        knowledge = Knowledge.MODULE if number is None else steps.knowledge_of(old.run, number)
        return decide_all(questions_between(old, new, knowledge, function), seconds)
