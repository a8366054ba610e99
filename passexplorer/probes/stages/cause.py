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
from passexplorer.errors import Error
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

    `stage` is the earliest stage that does: "source", "front end", "optimiser" or "back end". It is
    None if nothing differs, or if it cannot be found out. `lines` has every stage that was tried,
    with how many lines of the result it changes. `reason` says all that in words.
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

    def _lines_in_ir(self, exchange: _Exchange) -> dict[str, int]:
        """Return how much of the optimised function each stage before the back end changes."""
        giver, taker, given_symbol, taken_symbol = exchange

        def optimised(source: StageCompiler, symbol: str) -> IrResult:
            ir = self._ir(source, is_optimised=False)
            return IrResult(self._keep((source, taker, "IR"), lambda: taker.optimise(ir)), symbol)

        mixed = optimised(giver, given_symbol)
        front_end = ir_distance(mixed, IrResult(taker.run, taken_symbol))
        if front_end:
            # Printing IR and reading it again may itself change what passes do.
            front_end = min(front_end, ir_distance(mixed, optimised(taker, taken_symbol)))
        optimiser = ir_distance(IrResult(giver.run, given_symbol), mixed)
        return {_FRONT_END: front_end, _OPTIMISER: optimiser}

    def _lines_in_assembly(self, exchange: _Exchange, renamed: dict[str, str]) -> dict[str, int]:
        """Return how much of the function's assembly each of the three stages changes."""
        giver, taker, given_symbol, taken_symbol = exchange

        def recorded(compiler: StageCompiler, symbol: str) -> list[str]:
            assembly = "".join(compiler.run.data.texts(Document.ASSEMBLY))
            if not assembly:
                raise Error(
                    f"The trace of {compiler.name} has no assembly to hold a trial against."
                )
            return instructions_in_assembly(assembly, symbol, renamed)

        def assembled(source: StageCompiler, symbol: str, *, optimises: bool) -> list[str]:
            ir = self._ir(source, is_optimised=not optimises)
            assembly = self._keep(
                (source, taker, optimises), lambda: taker.assemble(ir, symbol, optimises=optimises)
            )
            return instructions_in_assembly(assembly, symbol, renamed)

        of_giver, of_taker = recorded(giver, given_symbol), recorded(taker, taken_symbol)
        from_input = assembled(giver, given_symbol, optimises=True)
        from_optimised = assembled(giver, given_symbol, optimises=False)
        front_end = assembly_distance(from_input, of_taker)
        if front_end:
            # Printing IR and reading it again may itself change what passes do.
            again = assembled(taker, taken_symbol, optimises=True)
            front_end = min(front_end, assembly_distance(from_input, again))
        return {
            _FRONT_END: front_end,
            _OPTIMISER: assembly_distance(from_optimised, from_input),
            _BACK_END: assembly_distance(of_giver, from_optimised),
        }

    def cause_for(self, parting: FunctionParting, names: tuple[str, str]) -> DivergenceCause:
        """Find why a function differs. `names` are what to call the two runs."""
        if parting.first_lasting is None:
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
            exchange = _Exchange(self._compilers[given], self._compilers[taken], *symbols)
            giver = f"{names[given]} ({exchange.giver.name})"
            taker = f"{names[taken]} ({exchange.taker.name})"
            try:
                with self._lock, progress("Giving one run's IR to the other's compiler"):
                    if parting.has_back_end:
                        lines = self._lines_in_assembly(exchange, parting.readers.respelled)
                    else:
                        lines = self._lines_in_ir(exchange)
            except Error as problem:
                failures.append(f"The IR of {giver} cannot be given to {taker}. {problem}")
                continue
            if parting.has_two_sources:
                lines = {_SOURCE: lines.pop(_FRONT_END), **lines}
            return _cause_from(lines, giver, taker, "assembly" if parting.has_back_end else "IR")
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


def _cause_from(lines: dict[str, int], giver: str, taker: str, result: str) -> DivergenceCause:
    """Return the cause, given how many lines of the result each stage changes."""
    trial = f"The IR of {giver} was given to {taker}."
    causes = [stage for stage, count in lines.items() if count]
    if not causes:
        reason = f"{trial} Exchanging no single stage changes the function's {result}."
        return DivergenceCause(None, lines, reason)
    sentences = [f"The {causes[0]} is the {'first ' if len(causes) > 1 else ''}cause.", trial]
    for stage in causes:
        sentences.append(
            f"The other {stage} changes {counted(lines[stage], 'line')} of the {result}."
        )
    if innocent := [f"the other {stage}" for stage in lines if stage not in causes]:
        sentences.append(f"Nothing changes with {list_briefly(innocent)}.")
    return DivergenceCause(causes[0], lines, " ".join(sentences))
