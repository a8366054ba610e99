"""Analyses that need the IR itself, run on a snapshot's module."""

import functools
import re
from collections.abc import Callable
from typing import NamedTuple

from passexplorer.engine import file_access, llvm
from passexplorer.engine.request import Request
from passexplorer.errors import InputError, PipelineError, RunError, did_you_mean
from passexplorer.ir.lent_names import PREFIX, locals_of, with_own_numbers
from passexplorer.ir.listing import without_attachments
from passexplorer.ir.modules import is_mir
from passexplorer.pipeline.plan import Plan
from passexplorer.pipeline.registry import Entry, Registry
from passexplorer.probes.whole_module import module_text
from passexplorer.programs.program import Program, inherited
from passexplorer.runners.native import Execution
from passexplorer.runners.replays import analysis_context
from passexplorer.runners.runner import ModuleOfRun, RecordedRun
from passexplorer.runners.table import execute
from passexplorer.store.history import History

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


class Place(NamedTuple):
    """Finds a function again in a printed module, where unnamed ones have other numbers."""

    name: str
    among_unnamed: int | None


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
    plan = Plan(settings, carried=earlier.runner.on_built_in_llvm().plan.carried)
    request = plan.request(module.encode(), earlier.program.name)
    return file_access.marked(request, earlier.data.received)


def _run_on(earlier: Execution, module: str, pipeline: str, *flags: str) -> Execution:
    """A run on a printed module, with the settings that bear on what analyses find."""
    if is_mir(module):
        raise InputError("This is machine code, and these analyses are of IR. See live_intervals.")
    settings = earlier.settings.for_snapshot(pipeline)
    settings = settings.replace(flags=tuple(dict.fromkeys((*settings.flags, *flags))))
    origin = inherited(earlier.program.origin)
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


def _place_of(state: ModuleOfRun, function: str | None) -> Place:
    name = state.find(function).name
    unnamed = [other for other in state.definitions if other.isdigit()]
    return Place(name, unnamed.index(name) if name in unnamed else None)


def frequencies(state: ModuleOfRun, function: str | None) -> list[float]:
    """How often each block of a function runs per call."""
    run = _run_on(analysis_context(state.run), module_text(state), "")
    position = _find(_place_of(state, function), run)[0]
    return llvm.block_frequencies(run.request, run.settings.limits)[position]


def printers_for(run: RecordedRun) -> list[str]:
    """The analyses that can be printed for a run, with any that its plugins add."""
    return ["aa-eval", *printer_names(analysis_context(run).plan.registry)]


def _analysis(
    run: RecordedRun,
    name: str,
    module: Callable[[], str],
    place: Callable[[], Place],
    function: str | None,
) -> str:
    """A wrong name is refused before the module is printed."""
    context = analysis_context(run)
    printer = printer_for(name, context.plan.registry)
    where = place() if is_per_function(printer, is_named=function is not None) else None
    return printed(context, module(), printer, where)


def analysis(state: ModuleOfRun, name: str, function: str | None) -> str:
    """What `print<name>` prints here."""
    return _analysis(
        state.run, name, lambda: module_text(state), lambda: _place_of(state, function), function
    )


def analysis_with_stable_names(state: ModuleOfRun, name: str, function: str | None) -> str:
    """The same with the numbers of the diffs, and without metadata, as in those."""
    unnamed, defined = state.unnamed_globals, list(state.definitions.values())

    def place() -> Place:
        symbol = state.find(function).name
        return Place(f"{PREFIX}{unnamed.index(symbol)}" if symbol in unnamed else symbol, None)

    def module() -> str:
        text = module_text(state)
        return (
            text if is_mir(text) else llvm.with_lent_names(text, state.run.runner.settings.limits)
        )

    text = _analysis(state.run, name, module, place, function)
    locals_in = functools.cache(lambda at: locals_of(state.history.listing(defined[at])))
    return with_own_numbers(
        without_attachments(text), unnamed.__getitem__, lambda at, local: locals_in(at)[local]
    )
