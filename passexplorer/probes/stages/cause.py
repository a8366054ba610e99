"""Says whether the front end, the optimiser or the back end makes a function differ in two runs.

One run gives its IR, and the other takes it. That leads from the giver's result to the taker's by
exchanging one stage at a time, from the last to the first. A stage is a cause if exchanging it
changes the result.
"""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from passexplorer.diffs.parting.function_parting import FunctionParting
from passexplorer.errors import Error, InputError
from passexplorer.probes.stages.compilers import GivenIr, StageCompiler, compiler_of
from passexplorer.probes.stages.results import (
    IrResult,
    assembly_distance,
    instructions_in_assembly,
    ir_distance,
)
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.schema import Document
from passexplorer.support import markup
from passexplorer.support.markup import counted, list_briefly
from passexplorer.tasks.progress import progress

_Kept = TypeVar("_Kept")
_SOURCE, _FRONT_END, _OPTIMISER, _BACK_END = "source", "front end", "optimiser", "back end"


@dataclass(frozen=True)
class DivergenceCause:
    """Which stage of compiling makes a function differ. Get one from `Comparison.cause`.

    `stage` is the one behind its first lasting difference: "source", "front end", "optimiser" or
    "back end". It is None if nothing differs, or if it cannot be found out. `lines` has every stage
    that was tried, with how many lines of the result it changes. `reason` says all that in words.
    """

    stage: str | None
    lines: dict[str, int]
    reason: str

    def __repr__(self) -> str:
        return f"<DivergenceCause: {self.reason}>"

    def _repr_html_(self) -> str:
        return markup.output(
            markup.heading("Cause", self.stage or "none named"), markup.note(self.reason)
        )


class _Exchange(NamedTuple):
    """Who gives IR and who takes it, and the function's symbol in each of their runs."""

    giver: StageCompiler
    taker: StageCompiler
    given_symbol: str
    taken_symbol: str
    # The second run's symbol for each of the first's that is only spelled in another way.
    renamed: dict[str, str]

    def symbol_in(self, compiler: StageCompiler) -> str:
        """Return the function's symbol in the giver's run, or in the taker's."""
        return self.given_symbol if compiler is self.giver else self.taken_symbol

    def recorded_instructions(self, compiler: StageCompiler) -> list[str]:
        """Return the function's instructions in the assembly of the giver's or the taker's run."""
        assembly = "".join(compiler.run.data.texts(Document.ASSEMBLY))
        if not assembly:
            raise InputError(f"The trace of {compiler.name} has no assembly to compare with.")
        return instructions_in_assembly(assembly, self.symbol_in(compiler), self.renamed)


class _Trial(NamedTuple):
    """How many lines of the function's "IR" or "assembly" change if one stage is exchanged."""

    stage: str
    lines: int
    result: str


class StageTrials:
    """The trials of two runs. Each compiles a whole module, and so serves all its functions."""

    def __init__(self, a: RecordedRun, b: RecordedRun) -> None:
        self._compilers = compiler_of(a), compiler_of(b)
        self._kept: dict[Hashable, Any] = {}
        self._lock = threading.Lock()

    def _keep(self, key: Hashable, compute: Callable[[], _Kept]) -> _Kept:
        if key not in self._kept:
            self._kept[key] = compute()
        result: _Kept = self._kept[key]
        return result

    def _ir(self, compiler: StageCompiler, *, is_optimised: bool) -> GivenIr:
        read = compiler.optimised_ir if is_optimised else compiler.input_ir
        return self._keep((compiler, is_optimised), read)

    def _trials_in_ir(self, exchange: _Exchange) -> list[_Trial]:
        """Return how much of the optimised function the front end and the optimiser change."""
        giver, taker, given_symbol, taken_symbol, _ = exchange

        def optimised(source: StageCompiler, symbol: str) -> IrResult:
            ir = self._ir(source, is_optimised=False)
            return IrResult(self._keep((source, taker, "IR"), lambda: taker.optimise(ir)), symbol)

        mixed = optimised(giver, given_symbol)
        front_end = ir_distance(mixed, IrResult(taker.run, taken_symbol))
        if front_end:
            # Printing IR and reading it again may itself change what passes do.
            front_end = min(front_end, ir_distance(mixed, optimised(taker, taken_symbol)))
        optimiser = ir_distance(IrResult(giver.run, given_symbol), mixed)
        return [_Trial(_FRONT_END, front_end, "IR"), _Trial(_OPTIMISER, optimiser, "IR")]

    def _assembled(
        self, exchange: _Exchange, source: StageCompiler, *, optimises: bool
    ) -> list[str]:
        """Return the function's instructions as the taker compiles one run's IR."""
        taker, symbol = exchange.taker, exchange.symbol_in(source)
        ir = self._ir(source, is_optimised=not optimises)
        assembly = self._keep(
            (source, taker, optimises), lambda: taker.assemble(ir, symbol, optimises=optimises)
        )
        return instructions_in_assembly(assembly, symbol, exchange.renamed)

    def _trial_of_back_end(self, exchange: _Exchange) -> _Trial:
        """Return how much of the function's assembly the two back ends differ in, for one IR."""
        of_giver = exchange.recorded_instructions(exchange.giver)
        of_taker = self._assembled(exchange, exchange.giver, optimises=False)
        return _Trial(_BACK_END, assembly_distance(of_giver, of_taker), "assembly")

    def _trials_in_assembly(self, exchange: _Exchange) -> list[_Trial]:
        """Return how much of the function's assembly the front end and the optimiser change."""
        giver, taker = exchange.giver, exchange.taker
        of_taker = exchange.recorded_instructions(taker)
        from_optimised = self._assembled(exchange, giver, optimises=False)
        from_input = self._assembled(exchange, giver, optimises=True)
        front_end = assembly_distance(from_input, of_taker)
        if front_end:
            again = self._assembled(exchange, taker, optimises=True)
            front_end = min(front_end, assembly_distance(from_input, again))
        optimiser = assembly_distance(from_optimised, from_input)
        return [
            _Trial(_FRONT_END, front_end, "assembly"),
            _Trial(_OPTIMISER, optimiser, "assembly"),
        ]

    def _trials(self, exchange: _Exchange, parting: FunctionParting, start: int) -> list[_Trial]:
        """Try each stage, for a function whose first lasting difference begins at a point.

        The stage that is likeliest to have made that difference comes first. If it begins in the
        back end, the earlier stages may still be its cause, by their annotations. So they are then
        judged by the assembly, and otherwise by the IR.
        """
        is_in_back_end = parting.has_back_end and start > parting.optimised_point
        judge = self._trials_in_assembly if is_in_back_end else self._trials_in_ir
        trials = judge(exchange)
        if parting.has_two_sources:
            trials[0] = trials[0]._replace(stage=_SOURCE)
        if start:
            trials.sort(key=lambda trial: -trial.lines)
        if parting.has_back_end:
            trials.insert(0 if is_in_back_end else 2, self._trial_of_back_end(exchange))
        return trials

    def cause_for(self, parting: FunctionParting, names: tuple[str, str]) -> DivergenceCause:
        """Find why a function differs. `names` are what to call the two runs."""
        first = parting.first_lasting
        if first is None:
            return DivergenceCause(None, {}, "No difference lasts, so there is no cause to find.")
        if parting.readers.are_twins:
            return _cause_for_twins(parting)
        if not all(run.data.is_complete for run in parting.runs):
            return DivergenceCause(
                None, {}, "A run failed, so it has no result to hold a trial against."
            )
        if not any(parting.points[-1].states):
            reason = "Both runs delete this function. Ask about one that it was inlined into."
            return DivergenceCause(None, {}, reason)
        failures = []
        # A newer LLVM reads an older one's IR, and an older one often cannot read a newer one's.
        sides = sorted((0, 1), key=lambda side: self._compilers[side].llvm_major)
        for given, taken in (sides, sides[::-1]):
            symbols = parting.symbols[given], parting.symbols[taken]
            compilers = self._compilers[given], self._compilers[taken]
            exchange = _Exchange(*compilers, *symbols, parting.readers.respelled)
            giver = f"{names[given]} ({exchange.giver.name})"
            taker = f"{names[taken]} ({exchange.taker.name})"
            try:
                with self._lock, progress("Giving one run's IR to the other's compiler"):
                    return _cause_from(self._trials(exchange, parting, first.start), giver, taker)
            except Error as problem:
                failures.append(f"The IR of {giver} cannot be given to {taker}. {problem}")
        return DivergenceCause(None, {}, "\n".join(["The cause could not be tested.", *failures]))


def _cause_for_twins(parting: FunctionParting) -> DivergenceCause:
    if parting.runs[0] is parting.runs[1]:
        reason = (
            "One run compiled both functions, so the cause is in their source or their callers."
        )
        return DivergenceCause(_SOURCE, {}, reason)
    reason = (
        "These are two functions and two runs, so exchanging a stage would show nothing. Compare "
        "one function in both runs, or both functions in one run."
    )
    return DivergenceCause(None, {}, reason)


def _cause_from(trials: list[_Trial], giver: str, taker: str) -> DivergenceCause:
    """Return the cause that some trials show."""
    method = f"The IR of {giver} was given to {taker}."
    lines = {trial.stage: trial.lines for trial in trials}
    causes = [trial for trial in trials if trial.lines]
    if not causes:
        return DivergenceCause(None, lines, f"{method} No stage changes the function's result.")
    which = "main cause" if len(causes) > 1 else "cause"
    sentences = [f"The {causes[0].stage} is the {which}.", method]
    for stage, count, result in causes:
        sentences.append(
            f"Exchanging the {stage} changes {counted(count, 'line')} of the {result}."
        )
    if innocent := [f"the {trial.stage}" for trial in trials if not trial.lines]:
        sentences.append(f"Exchanging {list_briefly(innocent)} changes nothing.")
    return DivergenceCause(causes[0].stage, lines, " ".join(sentences))
