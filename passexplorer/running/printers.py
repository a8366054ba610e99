"""Analyses that need the IR itself, run on a snapshot's module."""

import re
from typing import NamedTuple

from passexplorer.engine import file_access, llvm
from passexplorer.engine.request import Request
from passexplorer.errors import InputError, PipelineError, RunError, did_you_mean
from passexplorer.inputs.program import Program, inherited, origin_of
from passexplorer.ir.modules import is_mir
from passexplorer.pipeline.plan import Plan
from passexplorer.pipeline.registry import Entry, Registry
from passexplorer.running.execution import Execution, execute
from passexplorer.store.history import History
from passexplorer.store.replayer import Place

# Why a printer may print nothing, or nothing below its headings.
_REASONS = {
    "aa-eval": "The function has no two pointers that it loads or stores through, and no calls.",
    "print<assumptions>": "The function has no call of llvm.assume.",
    "print<dxil-resources>": "It is for DirectX shaders.",
    "print<inline-cost>": "The function calls nothing whose body is in the module.",
    "print<lazy-value-info>": "It prints only what a pass before it has asked for, and here it "
    "runs alone. The facts have these ranges: snapshot.facts(function).",
    "print<reg-usage>": "It prints what the back end has collected, and here it runs alone.",
    "print<scev-division>": "The function has no sdiv.",
}
_HEADING = re.compile(r"^\S.*(for function\b.*|:)$", re.MULTILINE)
# aa-eval prints its tally only as LLVM shuts down. With this it gives each answer.
_FLAGS = {"aa-eval": ("-print-all-alias-modref-info",)}
_NO_VOCABULARY = 'LLVM ships none. Run with flags=["-ir2vec-vocab-path=FILE"] to name one.'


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


def request_for(earlier: Execution, module: str) -> Request:
    """For no pass on a printed module, with the settings that bear on what analyses find."""
    settings = earlier.settings.for_snapshot("").replace(aa_pipeline=earlier.request.aa_pipeline)
    plan = Plan(settings, carried=earlier.route.unhosted().plan.carried)
    request = plan.request(module.encode(), earlier.program.name)
    return file_access.marked(request, earlier.data.received)


def _run_on(earlier: Execution, module: str, pipeline: str, *flags: str) -> Execution:
    """A run on a printed module, with the settings that bear on what analyses find."""
    if is_mir(module):
        raise InputError("This is machine code, and these analyses are of IR. See live_intervals.")
    settings = earlier.settings.for_snapshot(pipeline)
    settings = settings.replace(flags=tuple(dict.fromkeys((*settings.flags, *flags))))
    origin = inherited(origin_of(earlier.program))
    program = Program(module.encode(), earlier.program.name, limits=settings.limits, origin=origin)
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


def _why_silent(printer: Printer, text: str) -> str:
    """A comment, if it has said nothing."""
    said = _HEADING.sub("", text) if printer.name in _REASONS else text
    if said.strip() and not re.fullmatch(r"Function: .* 0 call sites\s*", said):
        return ""
    is_for_loops = any(entry.scope.startswith("loop") for entry in printer.entries)
    reason = "There is no loop." if is_for_loops else "The code has nothing of what it looks for."
    return f"; {printer.name} has nothing to say. {_REASONS.get(printer.name, reason)}\n"


def printed(earlier: Execution, module: str, printer: Printer, place: Place | None) -> str:
    """What a printer prints, of one function or of the module."""
    scopes = {entry.scope for entry in printer.entries}
    pipeline = f"function({printer.name})" if place and "function" in scopes else printer.name
    run = _run_on(earlier, module, pipeline, *_FLAGS.get(printer.name, ()))
    data, output = run.data, run.data.output
    if not data.is_complete:
        cause = run.outcome.cause(data.printed_before(len(data.steps)))
        if "vocabulary file path not specified" in cause:
            cause = f"needs a vocabulary, and these settings have none. {_NO_VOCABULARY}"
        raise RunError(f"{printer.name} {cause}")
    if place is not None:
        name, steps = _find(place, run)[1], map(data.step, range(len(data.steps)))
        output = b"".join(data.printed_by(step.number) for step in steps if name in step.functions)
    text = output.decode(errors="backslashreplace")
    return text + _why_silent(printer, text)


def frequencies(earlier: Execution, module: str, place: Place) -> list[float]:
    """How often each block of a function runs per call."""
    run = _run_on(earlier, module, "")
    return llvm.block_frequencies(run.request, run.settings.limits)[_find(place, run)[0]]
