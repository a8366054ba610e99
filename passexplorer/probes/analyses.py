"""Runs one of LLVM's printers, such as `print<loops>`, on the IR of a step."""

import functools
import re
from typing import NamedTuple

from passexplorer.analysis.excerpt import Excerpt, excerpt_of, whole_module_of
from passexplorer.analysis.module_state import ModuleState
from passexplorer.engine import llvm
from passexplorer.errors import InputError, PipelineError, RunError, did_you_mean
from passexplorer.ir import lent_names
from passexplorer.ir.dumps import functions_in
from passexplorer.ir.fast_math_phis import without_attachments_on_fast_math_phis
from passexplorer.ir.listing import without_attachments
from passexplorer.ir.modules import is_mir, without_attributes
from passexplorer.ir.renumbering import NUMBER_PREFIX, with_recorded_numbers
from passexplorer.pipeline.registry import Registry, RegistryEntry
from passexplorer.probes.probe import probe
from passexplorer.probes.readable_ir import (
    IS_MACHINE_CODE,
    Printout,
    function_in_ir,
    lacks_other_bodies,
    printed_by_llvm,
    recording_first,
    require_all_bodies,
    why_not_analysed,
)
from passexplorer.probes.whole_module import is_stored, module_at, rebuilt_module
from passexplorer.programs.program import Program
from passexplorer.runners.llvm_setup import setup_of
from passexplorer.runners.runner import ModuleOfRun, RecordedRun
from passexplorer.runners.table import execute
from passexplorer.store.data import TraceData
from passexplorer.store.dump_coverage import is_from_log
from passexplorer.store.history import History
from passexplorer.store.schema import Kind
from passexplorer.toolchains.options import without_dump_options

# Why a printer may print nothing, or nothing below its headings.
_WHY_SILENT = {
    "aa-eval": "The function has no two pointers that it loads or stores through, and no calls.",
    "print<assumptions>": "The function has no call of llvm.assume.",
    "print<dxil-resources>": "It is for DirectX shaders.",
    "print<inline-cost>": "The function calls nothing whose body is in the module.",
    "print<lazy-value-info>": "It prints only what a pass before it has asked for, and here it "
    "runs alone. The facts have these ranges: snapshot.facts(function).",
    "print<reg-usage>": "It prints what the back end has collected, and here it runs alone.",
    "print<scev-division>": "The function has no sdiv.",
}
# These look at no other function's body, at no caller and at no debug information, so an excerpt
# of one function gives what the whole module would. Any other printer gets the whole module.
LOCAL_PRINTERS = frozenset(
    {
        *("aa-eval", "print-alias-sets", "print<access-info>", "print<assumptions>"),
        *("print<block-freq>", "print<branch-prob>", "print<cost-model>", "print<cycles>"),
        *("print<da>", "print<delinearization>", "print<demanded-bits>", "print<domfrontier>"),
        *("print<domtree>", "print<iv-users>", "print<loopnest>", "print<loops>"),
        *("print<memoryssa>", "print<memoryssa-walker>", "print<phi-values>"),
        *("print<postdomtree>", "print<regions>", "print<scalar-evolution>", "print<uniformity>"),
    }
)
_HEADING = re.compile(r"^\S.*(for function\b.*|:)$", re.MULTILINE)
# aa-eval prints its tally only as LLVM shuts down. With this flag it prints each answer.
_EXTRA_FLAGS = {"aa-eval": ("-print-all-alias-modref-info",)}
_NO_VOCABULARY = 'LLVM ships none. Run with flags=["-ir2vec-vocab-path=FILE"] to name one.'


class _FunctionInText(NamedTuple):
    """Finds a function again in a printed module, where an unnamed one has another number."""

    name: str
    # For an unnamed function, how many unnamed functions are defined before it.
    among_unnamed: int | None = None

    def name_in(self, data: TraceData) -> str:
        """What the function is called in a run on that module."""
        if self.among_unnamed is None:
            return self.name
        defined = (item.name for item in History(data).globals(1) if item.blocks)
        return [name for name in defined if name.isdigit()][self.among_unnamed]


class Printer(NamedTuple):
    """A pass that prints an analysis: its name with any parameters, and where it can run."""

    name: str
    entries: list[RegistryEntry]

    @property
    def scopes(self) -> set[str]:
        """The kinds of unit that it can be given, such as "function"."""
        return {entry.scope for entry in self.entries}


def _printer_names(registry: Registry) -> list[str]:
    """The words that may stand between the brackets of `print<...>`."""
    names = (entry.name for entry in registry.entries if entry.scope != "machine")
    return sorted({name[len("print<") : -1] for name in names if name.startswith("print<")})


def printers_for(run: RecordedRun) -> list[str]:
    """The analyses that can be printed for a run, with any that its plugins add."""
    return ["aa-eval", *_printer_names(setup_of(run).plan.registry)]


def _find_printer(run: RecordedRun, name: str) -> Printer:
    """The printer that a user means by "loops", "print<loops>" or "print-alias-sets"."""
    registry, word = setup_of(run).plan.registry, str(name).strip()
    for spelling in (f"print<{word}>", word, f"print-{word}"):
        entries = [entry for entry in registry.find(spelling) if entry.scope != "machine"]
        if printers := [entry for entry in entries if entry.kind == "printer"]:
            return Printer(spelling, printers)
    names = _printer_names(registry)
    nearest = did_you_mean(word.removeprefix("print<").removesuffix(">"), names)
    raise PipelineError(f"LLVM has no printer {word!r}.{nearest} It has {', '.join(names)}.")


def _function_to_print(state: ModuleOfRun, printer: Printer, function: str | None) -> str | None:
    """The symbol of the function to run a printer on; None to run it on the whole module."""
    can_take_function = "module" not in printer.scopes or (
        function is not None and len(printer.scopes) > 1
    )
    return function_in_ir(state, function).name if can_take_function else None


def _comment_on_silence(printer: Printer, text: str) -> str:
    """A comment that says why a printer has said nothing; "" if it has said something."""
    content = _HEADING.sub("", text) if printer.name in _WHY_SILENT else text
    if content.strip() and not re.fullmatch(r"Function: .* 0 call sites\s*", content):
        return ""
    is_for_loops = any(scope.startswith("loop") for scope in printer.scopes)
    reason = "There is no loop." if is_for_loops else "The code has nothing of what it looks for."
    return f"; {printer.name} has nothing to say. {_WHY_SILENT.get(printer.name, reason)}\n"


def _run_printer(
    run: RecordedRun, printer: Printer, module: str, function: _FunctionInText | None
) -> str:
    """What a printer prints of a module that LLVM printed, or of one function in that."""
    if is_mir(module):
        raise InputError(IS_MACHINE_CODE)
    setup = setup_of(run)
    is_nested = function is not None and "function" in printer.scopes
    settings = setup.settings_for(f"function({printer.name})" if is_nested else printer.name)
    # A run's -print-after-all would mix dumps into what the printer says.
    quiet_flags, _ = without_dump_options(settings.flags)
    flags = dict.fromkeys((*quiet_flags, *_EXTRA_FLAGS.get(printer.name, ())))
    # Most printers count as optional, and would pass over an optnone function.
    unlocked = without_attributes(module, ("optnone", "noinline"), lambda words: "optnone" in words)
    program = Program(
        unlocked.encode(), setup.name, limits=setup.limits, origin=setup.origin, will_be_run=True
    )
    printing = execute(program, settings.replace(flags=tuple(flags)))
    data, output = printing.data, printing.data.output
    if not data.is_complete:
        cause = printing.outcome.cause(data.printed_before(len(data.steps)))
        if "vocabulary file path not specified" in cause:
            cause = f"needs a vocabulary, and these settings have none. {_NO_VOCABULARY}"
        raise RunError(f"{printer.name} {cause}")
    if function is not None:
        name, steps = function.name_in(data), map(data.step, range(len(data.steps)))
        output = b"".join(data.printed_by(step.number) for step in steps if name in step.functions)
    text = output.decode(errors="backslashreplace")
    return text + _comment_on_silence(printer, text)


def _excerpt_for(state: ModuleOfRun, printer: Printer, function: str | None) -> Excerpt:
    """As much of the module as a printer can look at, with its numbers as names."""
    if function is not None and printer.name in LOCAL_PRINTERS:
        return excerpt_of(state, [function], stubs=True, debug_info=False, numbers_as_names=True)
    if any(item.kind == Kind.MACHINE for item in state.globals):
        raise InputError(IS_MACHINE_CODE)
    require_all_bodies(state.run)
    needs_debug_info = printer.name != "print<inline-cost>"
    return whole_module_of(state, debug_info=needs_debug_info, numbers_as_names=True)


def _print_from_recording(state: ModuleOfRun, printer: Printer, function: str | None) -> Printout:
    """Run an analysis's printer on IR rebuilt from the recording, with no replay of the run."""
    excerpt = _excerpt_for(state, printer, function)
    place = None
    if function is not None:
        place = _FunctionInText(NUMBER_PREFIX + function if function.isdigit() else function)
    module = without_attachments_on_fast_math_phis(printed_by_llvm(state.run, excerpt))
    text = _run_printer(state.run, printer, module, place)
    return Printout(with_recorded_numbers(without_attachments(text)), excerpt.omissions)


def _print_with_lent_names(state: ModuleOfRun, printer: Printer, function: str | None) -> Printout:
    """Run a printer on the whole module's text, and give its output the recording's numbers."""
    module, unnamed = module_at(state).text, state.unnamed_globals
    if not is_mir(module):
        module = llvm.with_lent_names(module, setup_of(state.run).limits)
    place = None
    if function is not None:
        is_unnamed = function in unnamed
        place = _FunctionInText(
            f"{lent_names.PREFIX}{unnamed.index(function)}" if is_unnamed else function
        )
    text = without_attachments(_run_printer(state.run, printer, module, place))
    symbols = functions_in(module)

    @functools.cache
    def values_in(index: int) -> list[lent_names.Local]:
        """The local values of the function at an index, or [] if its body was not recorded."""
        symbol = lent_names.with_own_numbers(symbols[index], unnamed.__getitem__, value_at)
        if symbol not in state.definitions:
            return []
        return lent_names.locals_of(state.listing(symbol))

    def value_at(index: int, position: int) -> lent_names.Local:
        """The local value at a position in the function at an index, or a placeholder."""
        if values := values_in(index):
            return values[position]
        # The recording lacks this function's body, so its values go by their positions.
        return lent_names.Local("instruction", 0, f"%{position}", "", "")

    return Printout(lent_names.with_own_numbers(text, unnamed.__getitem__, value_at))


@probe("Running the analysis", why_not_analysed)
def printout_with_recorded_numbers(
    run: RecordedRun, version: int, name: str, function: str | None
) -> Printout:
    """What `print<name>` prints at a version, with the numbers of the diffs and no metadata."""
    state, printer = ModuleState.at(run, version), _find_printer(run, name)
    symbol = _function_to_print(state, printer, function)
    if lacks_other_bodies(run) and is_stored(state) and printer.name not in LOCAL_PRINTERS:
        return _print_with_lent_names(state, printer, symbol)
    return recording_first(
        run,
        lambda: _print_from_recording(state, printer, symbol),
        lambda: _print_with_lent_names(state, printer, symbol),
    )


def printout(state: ModuleOfRun, name: str, function: str | None) -> Printout:
    """What `print<name>` prints of a module, with the numbers that the module's own text has."""
    run = state.run
    printer = _find_printer(run, name)
    symbol = _function_to_print(state, printer, function)
    try:
        # The stored text of a log is in its own LLVM's form, which ours may be unable to read.
        module = rebuilt_module(state) if is_from_log(run.data) else module_at(state)
    except InputError:
        if printer.name not in LOCAL_PRINTERS:
            raise
        # Another function is at fault, and there is no module's text whose numbers to follow.
        return printout_with_recorded_numbers(run, state.version, name, symbol)
    place = None
    if symbol is not None:
        unnamed = [other for other in state.definitions if other.isdigit()]
        place = _FunctionInText(symbol, unnamed.index(symbol) if symbol in unnamed else None)
    return Printout(_run_printer(run, printer, module.text, place), module.omissions)
