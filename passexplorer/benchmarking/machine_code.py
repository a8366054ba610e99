"""Finds the machine code of a trace, as its own compiler and back end make it."""

import re
from typing import NamedTuple

from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.specialisation import refuse_if_specialised, specialising_step
from passexplorer.benchmarking import this_machine
from passexplorer.engine.timing.messages import CodeToLink
from passexplorer.errors import InputError
from passexplorer.ir import modules
from passexplorer.ir.module_text import ModuleText
from passexplorer.pipeline import flags
from passexplorer.pipeline.codegen import Codegen
from passexplorer.pipeline.target import spelled_out
from passexplorer.probes.calls.callable_code import code_to_call
from passexplorer.probes.readable_ir import lacks_other_bodies
from passexplorer.programs.loading import load_within
from passexplorer.programs.program import Program
from passexplorer.runners.built_in import BUILT_IN_NAME
from passexplorer.runners.llvm_setup import setup_of
from passexplorer.runners.program_runner import ProgramRunner
from passexplorer.runners.runner import RecordedRun
from passexplorer.running.run import trace_of
from passexplorer.store.schema import Document
from passexplorer.toolchains.standard_libraries import standard_library_arguments
from passexplorer.trace.trace import Trace

# These act as instructions are encoded, so the assembly does not show them.
_ASSEMBLER_OPTIONS = re.compile(r"x86-(align-branch.*|branches-within-32B-boundaries|pad-.*)")


class FunctionCode(NamedTuple):
    """A function's machine code, and the IR that it was made from."""

    run: RecordedRun
    function: str
    # The function and all that it can reach, as the back end was given them.
    module: ModuleText
    to_link: CodeToLink
    # How the code may differ from the real program's, as the ends of sentences about the trace.
    caveats: list[str]


def _has_assembly(run: RecordedRun) -> bool:
    return bool(run.data.texts(Document.ASSEMBLY))


def _with_back_end(run: RecordedRun, reachable_ir: str) -> RecordedRun:
    """Make a run that stopped before the back end go on through it.

    `reachable_ir` has what a call needs, for a run that does not have its whole module.
    """
    runner = run.runner
    if isinstance(runner, ProgramRunner):
        settings = runner.settings.replace(codegen=Codegen())
        whole = trace_of(runner.program, settings).recording
        has_python_passes = bool(runner.built_in_plan().request(b"", "").python_passes)
        if has_python_passes and Trace(whole).final.module != Trace(run).final.module:
            raise InputError(
                "The passes gave other IR when they were run again with the back end, so that "
                "code would not be this trace's. Run it with codegen=True."
            )
        return whole
    # Nobody can run the passes again. The back end needs only their result.
    setup = setup_of(run)
    if reachable_ir:
        program = Program(
            reachable_ir.encode(), setup.name, limits=setup.limits, origin=setup.origin
        )
    else:
        program = load_within(Trace(run).final, (), setup.limits)
    return trace_of(program, setup.settings_for("").replace(codegen=Codegen())).recording


def _checked_cpu(run: RecordedRun, function: str, module: ModuleText) -> str:
    """Return the CPU that a function is tuned for. Raises `InputError` if it cannot run here."""
    _, cpu, features = spelled_out(run.runner.built_in_plan().settings.target)
    reached = [function] if this_machine.asks_the_cpu(module) else [function, *module.functions]
    return this_machine.require_features(module, reached, default=(cpu, features))[function]


def _symbol_in_assembly(function: str, module: ModuleText) -> str:
    """Return the name by which the assembly knows a function."""
    if function.startswith("\x01"):
        return function[1:]
    return f".L{function}" if "private" in module.header(function).before_name else function


def _libraries_of(run: RecordedRun) -> list[str]:
    """Return the arguments that link the standard library of a run's compiler, if known."""
    if not isinstance(run.runner, ProgramRunner) or run.data.received:
        return []
    compilation = run.runner.program.compilation
    return standard_library_arguments(compilation) if compilation else []


def _caveats_on(given: RecordedRun, with_assembly: RecordedRun) -> list[str]:
    """Return the ways in which the assembly for a run may not be its real program's."""
    caveats = []
    if with_assembly.runner.name == BUILT_IN_NAME and given.runner.name != BUILT_IN_NAME:
        caveats.append(
            f"has no assembly, and {given.runner.name} cannot be run for it, so the "
            f"{BUILT_IN_NAME} generated its code. For the compiler's own, record it with "
            "codegen=True."
        )
    if re.search(r"-pre-link<O.>$", given.data.pipeline):
        caveats.append(
            "stops before a link that optimises further, so this is not the program's final code. "
            "For that, record the command that links."
        )
    return caveats


def machine_code_of(trace: Trace, function: str | None) -> FunctionCode:
    """Return a function's machine code. Raises `InputError` if there is none that can run here."""
    run = given = trace.recording
    if not run.data.is_complete:
        raise InputError("This run failed, so it has no machine code to time.")
    final = ModuleState.final(run)
    this_machine.require_architecture(modules.triple_of(run.history.preamble(final.version)))
    symbol = final.find(function).name
    refuse_if_specialised(run.data, specialising_step(run.data, symbol), final.version, symbol)
    module = ModuleText(code_to_call(final, symbol).text)
    cpu = _checked_cpu(run, symbol, module)
    if not _has_assembly(run):
        run = run.cached(_with_back_end, module.text if lacks_other_bodies(run) else "")
    if not _has_assembly(run):
        raise InputError(f"{run.runner.name} made no assembly of this, so there is none to time.")
    plan = run.runner.built_in_plan()
    first_line = module.functions[symbol].partition("\n")[0]
    to_link = CodeToLink(
        assembly=run.data.texts(Document.ASSEMBLY)[0],
        symbol=_symbol_in_assembly(symbol, module),
        header=module.header(symbol),
        is_variadic=bool(re.search(r"[( ]\.\.\.\)", first_line)),
        type_definitions="\n".join(re.findall(r"^%.* = type .*", module.text, re.MULTILINE)),
        cpu=cpu,
        assembler_options=tuple(
            flag
            for flag in dict.fromkeys([*plan.flags, *plan.carried])
            if _ASSEMBLER_OPTIONS.fullmatch(flags.name_of(flag))
        ),
        libraries=tuple(_libraries_of(run)),
    )
    return FunctionCode(given, symbol, module, to_link, _caveats_on(given, run))
