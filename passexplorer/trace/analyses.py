"""Analyses that need the IR itself, run on a snapshot's module."""

import dataclasses
from typing import NamedTuple

from passexplorer.engine import llvm
from passexplorer.errors import InputError, PipelineError, RunError, did_you_mean
from passexplorer.inputs.program import Program
from passexplorer.pipeline.plan import Plan
from passexplorer.pipeline.registry import Entry
from passexplorer.pipeline.target import Target
from passexplorer.trace.recording import Recording, execute


class Place(NamedTuple):
    """Finds a function again in a printed module, where unnamed ones have other numbers."""

    name: str
    among_unnamed: int | None

    def position_in(self, defined: list[str]) -> int:
        """Which of that module's defined functions it is."""
        if self.among_unnamed is None:
            return defined.index(self.name)
        return [index for index, name in enumerate(defined) if name.isdigit()][self.among_unnamed]


class Printer(NamedTuple):
    """A pass that prints an analysis: its name with any parameters, and where it can run."""

    name: str
    entries: list[Entry]


def place_of(name: str, functions: list[str]) -> Place:
    """The place of one of these functions."""
    unnamed = [function for function in functions if function.isdigit()]
    return Place(name, unnamed.index(name) if name in unnamed else None)


def printer_names(plan: Plan) -> list[str]:
    """What may stand in `print<...>`."""
    entries = (e for e in plan.registry.entries if e.scope != "machine")
    return sorted({e.name[6:-1] for e in entries if e.name.startswith("print<")})


def printer_for(name: str, plan: Plan) -> Printer:
    """The printer that a user means by "loops", "print<loops>" or "print-alias-sets"."""
    word = str(name).strip()
    for spelling in (f"print<{word}>", word, f"print-{word}"):
        found = [e for e in plan.registry.find(spelling) if e.scope != "machine"]
        if printers := [entry for entry in found if entry.kind == "printer"]:
            return Printer(spelling, printers)
    known = printer_names(plan)
    nearest = did_you_mean(word.removeprefix("print<").removesuffix(">"), known)
    raise PipelineError(f"LLVM has no printer {word!r}.{nearest} It has {', '.join(known)}.")


def is_per_function(printer: Printer, function: str | None) -> bool:
    """Whether to run a printer on one function, rather than on the module."""
    scopes = {entry.scope for entry in printer.entries}
    return "module" not in scopes or (function is not None and len(scopes) > 1)


def _run_on(recording: Recording, module: str, pipeline: str) -> Recording:
    """A run on a printed module, with the settings that bear on what analyses find."""
    if module.startswith("---"):
        raise InputError("This is machine code, and these analyses are of IR. See live_intervals.")
    plan = recording.plan
    plan = dataclasses.replace(
        plan,
        pipeline=pipeline,
        aa_pipeline=recording.request.aa_pipeline,
        # The module has the triple and the CPU by now.
        target=Target(),
        skip=frozenset(),
        debug_logging=False,
        codegen=None,
    )
    program = Program(module.encode(), recording.program.name, limits=recording.limits)
    # Most printers count as optional, and would pass over an optnone function.
    return execute(program.without_optnone(), plan, recording.limits)


def _defined(run: Recording) -> list[str]:
    return [each.name for each in run.history.globals(1) if each.blocks]


def printed(recording: Recording, module: str, printer: Printer, place: Place | None) -> str:
    """What a printer prints, of one function or of the module."""
    scopes = {entry.scope for entry in printer.entries}
    pipeline = f"function({printer.name})" if place and "function" in scopes else printer.name
    run = _run_on(recording, module, pipeline)
    output = run.outcome.output
    if not run.is_complete:
        raise RunError(f"{printer.name} {run.outcome.cause(run.printed_before(len(run.ends)))}")
    if place is not None:
        defined = _defined(run)
        name = defined[place.position_in(defined)]
        output = b"".join(
            output[run.printed_before(step) : run.printed_before(step + 1)]
            for step in range(len(run.ends))
            if name in run.functions_of(step)
        )
    return output.decode(errors="backslashreplace")


def frequencies(recording: Recording, module: str, place: Place) -> list[float]:
    """How often each block of a function runs per call."""
    run = _run_on(recording, module, "")
    return llvm.block_frequencies(run.request, run.limits)[place.position_in(_defined(run))]
