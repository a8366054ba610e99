"""Decides questions in workers. It needs no trace, so it can run on an executor's machines."""

import dataclasses
import functools
import time
from collections.abc import Sequence

from passexplorer.engine import llvm, pool
from passexplorer.engine.limits import Limits
from passexplorer.engine.program_request import ProgramRequest
from passexplorer.engine.refusals import BadInputError
from passexplorer.ir.fast_math_phis import without_attachments_on_fast_math_phis
from passexplorer.ir.renumbering import with_recorded_numbers
from passexplorer.probes.validation.questions import FunctionQuestion
from passexplorer.probes.validation.verdict import Verdict
from passexplorer.store.received import Received
from passexplorer.validation.problem import OUT_OF_TIME, Conclusion

_JOB = "passexplorer.validation.search.job"
# The search stops by itself when its time is up. If it has not stopped this much later, its process
# is ended.
_SECONDS_OF_GRACE = 1.0
_RESULTS_FROM_WORST = ("wrong", "unknown", "bounded", "proved")


@functools.lru_cache(16)
def _verified_ir(module: str, received: Received | None, limits: Limits) -> str:
    """A module as our LLVM prints it once it has verified it, with any older forms upgraded."""
    text = without_attachments_on_fast_math_phis(module)
    request = ProgramRequest(ir=text.encode(), name="function", received=received)
    printed: bytes = llvm.check(request, limits, prints=True).value("Reading the IR")
    return printed.decode(errors="backslashreplace")


def _conclusion_for(question: FunctionQuestion, seconds: float) -> Conclusion:
    """Run the search for one question in a worker, under the run's limits."""
    problem, limits = question.problem, question.limits
    sides = []
    for when, side in (("before", problem.source), ("after", problem.target)):
        try:
            module = _verified_ir(side.module, question.received, limits)
        except BadInputError as refusal:
            complaint = refusal.message.strip()[:1000]
            return Conclusion(
                "unknown", f"LLVM does not accept the IR {when} the change: {complaint}"
            )
        sides.append(dataclasses.replace(side, module=module))
    problem = dataclasses.replace(problem, source=sides[0], target=sides[1])
    seconds = min(seconds, limits.seconds)
    limits = dataclasses.replace(limits, seconds=seconds + _SECONDS_OF_GRACE)
    outcome = pool.call(
        _JOB, "decide", problem, seconds, limits=limits, doing="Validating", writable=()
    )
    if outcome.code is None:
        return Conclusion("unknown", OUT_OF_TIME)
    if outcome.limit_passed:
        return Conclusion("unknown", f"The search {outcome.limit_passed}.")
    conclusion: Conclusion = outcome.value("Validating")
    return conclusion


def _decide(question: FunctionQuestion, seconds: float) -> Verdict:
    """The verdict on one function."""
    start = time.monotonic()
    conclusion = _conclusion_for(question, seconds)
    verdict = Verdict(
        result=conclusion.result,
        reason=with_recorded_numbers(conclusion.reason),
        function=question.function,
        seconds=time.monotonic() - start,
        bound=conclusion.bound,
        before=question.before,
        after=question.after,
    )
    if conclusion.result in ("proved", "bounded") and question.proof_caveat:
        return dataclasses.replace(verdict, reason=f"{verdict.reason} {question.proof_caveat}")
    example = conclusion.counterexample
    if not example:
        return verdict
    if question.doubt:
        reason = f"The two sides can differ, but {question.doubt}"
        return dataclasses.replace(verdict, result="unknown", reason=reason)
    return dataclasses.replace(
        verdict,
        reason=f"{verdict.reason} {question.caveat}".strip(),
        inputs=example.inputs,
        memory=example.memory,
        before=question.before.with_execution(example.source),
        after=question.after.with_execution(example.target),
    )


def _worst_of(verdicts: Sequence[Verdict]) -> Verdict:
    """One verdict that stands for several: the worst, with all of them as its parts."""
    if not verdicts:
        return Verdict(result="proved", reason="Nothing has changed that any code uses.")
    if len(verdicts) == 1:
        return verdicts[0]
    worst = min(
        verdicts, key=lambda part: (_RESULTS_FROM_WORST.index(part.result), part.bound or 0)
    )
    if worst.result == "proved":
        reason = f"It is right for all inputs, in each of {len(verdicts):,} functions."
        worst = Verdict(result="proved", reason=reason)
    seconds = sum(part.seconds for part in verdicts)
    return dataclasses.replace(worst, seconds=seconds, parts=tuple(verdicts))


def _line_count(question: FunctionQuestion) -> int:
    """How many lines the two sides of a question have together."""
    return len(question.before.lines) + len(question.after.lines)


def decide_all(questions: Sequence[FunctionQuestion | Verdict], seconds: float) -> Verdict:
    """The verdict on a change, given its questions and the seconds that they all must share.

    The smallest go first, so that the time that they do not need is left for the others.
    """
    deadline = time.monotonic() + seconds
    verdicts = {
        index: question for index, question in enumerate(questions) if isinstance(question, Verdict)
    }
    waiting = [
        (index, question)
        for index, question in enumerate(questions)
        if isinstance(question, FunctionQuestion)
    ]
    waiting.sort(key=lambda entry: _line_count(entry[1]))
    for done_count, (index, question) in enumerate(waiting):
        seconds_left = deadline - time.monotonic() if done_count else seconds
        if seconds_left > 0:
            # Most need far less than an even share, so each may take a few shares.
            share = 4 * seconds_left / (len(waiting) - done_count + 3)
            verdicts[index] = _decide(question, min(seconds_left, share))
            continue
        verdicts[index] = Verdict(
            result="unknown",
            reason=OUT_OF_TIME,
            function=question.function,
            before=question.before,
            after=question.after,
        )
    return _worst_of([verdicts[index] for index in range(len(questions))])
