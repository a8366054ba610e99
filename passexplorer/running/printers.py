"""Analyses that need the IR itself, run on a snapshot's module."""

from typing import NamedTuple

from passexplorer.engine import llvm
from passexplorer.errors import InputError, PipelineError, RunError, did_you_mean
from passexplorer.inputs.program import Program
from passexplorer.ir.modules import is_mir
from passexplorer.pipeline.registry import Entry, Registry
from passexplorer.running.execution import Execution, execute
from passexplorer.store.history import History
from passexplorer.store.replayer import Place


class Printer(NamedTuple):
    """A pass that prints an analysis: its name with any parameters, and where it can run."""

    name: str
    entries: list[Entry]


def printer_names(registry: Registry) -> list[str]:
    """What may stand in `print<...>`."""
    entries = (e for e in registry.entries if e.scope != "machine")
    return sorted({e.name[6:-1] for e in entries if e.name.startswith("print<")})


def printer_for(name: str, registry: Registry) -> Printer:
    """The printer that a user means by "loops", "print<loops>" or "print-alias-sets"."""
    word = str(name).strip()
    for spelling in (f"print<{word}>", word, f"print-{word}"):
        found = [e for e in registry.find(spelling) if e.scope != "machine"]
        if printers := [entry for entry in found if entry.kind == "printer"]:
            return Printer(spelling, printers)
    known = printer_names(registry)
    nearest = did_you_mean(word.removeprefix("print<").removesuffix(">"), known)
    raise PipelineError(f"LLVM has no printer {word!r}.{nearest} It has {', '.join(known)}.")


def is_per_function(printer: Printer, *, is_named: bool) -> bool:
    """Whether to run a printer on one function, rather than on the module."""
    scopes = {entry.scope for entry in printer.entries}
    return "module" not in scopes or (is_named and len(scopes) > 1)


def _run_on(earlier: Execution, module: str, pipeline: str) -> Execution:
    """A run on a printed module, with the settings that bear on what analyses find."""
    if is_mir(module):
        raise InputError("This is machine code, and these analyses are of IR. See live_intervals.")
    settings = earlier.settings.for_snapshot(pipeline)
    program = Program(module.encode(), earlier.program.name, limits=settings.limits)
    # Most printers count as optional, and would pass over an optnone function.
    return execute(
        program.without_optnone(), settings.replace(aa_pipeline=earlier.request.aa_pipeline)
    )


def _find(place: Place, run: Execution) -> tuple[int, str]:
    """Which of that run's defined functions it is, and what it is called there."""
    defined = [each.name for each in History(run.data).globals(1) if each.blocks]
    name = place.name
    if place.among_unnamed is not None:
        name = [each for each in defined if each.isdigit()][place.among_unnamed]
    return defined.index(name), name


def printed(earlier: Execution, module: str, printer: Printer, place: Place | None) -> str:
    """What a printer prints, of one function or of the module."""
    scopes = {entry.scope for entry in printer.entries}
    pipeline = f"function({printer.name})" if place and "function" in scopes else printer.name
    run = _run_on(earlier, module, pipeline)
    data, output = run.data, run.data.output
    if not data.is_complete:
        raise RunError(f"{printer.name} {run.outcome.cause(data.printed_before(len(data.steps)))}")
    if place is not None:
        name, steps = _find(place, run)[1], map(data.step, range(len(data.steps)))
        output = b"".join(data.printed_by(step.number) for step in steps if name in step.functions)
    return output.decode(errors="backslashreplace")


def frequencies(earlier: Execution, module: str, place: Place) -> list[float]:
    """How often each block of a function runs per call."""
    run = _run_on(earlier, module, "")
    return llvm.block_frequencies(run.request, run.settings.limits)[_find(place, run)[0]]
