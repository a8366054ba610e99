"""Works out the value that each knob has in a run if it is left alone, where that is certain."""

import re
from collections.abc import Iterable

from passexplorer.ir import modules
from passexplorer.pipeline import flags, syntax
from passexplorer.pipeline.plan import Plan
from passexplorer.pipeline.settings import Settings
from passexplorer.pipeline.syntax import Element
from passexplorer.pipeline.tuning import KNOBS, Knob
from passexplorer.programs.program import Program
from passexplorer.runners.built_in import BuiltInRunner
from passexplorer.runners.hosted import HostedRunner
from passexplorer.runners.log.other_compiler import OtherCompilerRunner
from passexplorer.runners.native import NativeRunner
from passexplorer.runners.runner import Runner
from passexplorer.toolchains.compilation import Compilation, FrontEndOutput

# These architectures have LLVM's usual register allocators. GPUs and WebAssembly have their own.
_USUAL_BACK_ENDS = re.compile(r"x86_64|i\d86|aarch64|arm|riscv")
_BACK_END_LEVELS = {"O0": 0, "O1": 1, "O3": 3}


def _level_in(element: Element) -> str:
    """Return the level of a named pipeline, such as "O2"; "" for a single pass."""
    levels = [word for word in element.parameters if re.fullmatch("O[0-3sz]", word)]
    return levels[0] if levels else ""


def _default_for(knob: Knob, passes: Iterable[Element]) -> int | None:
    """Return LLVM's default of a knob, or None unless the passes that read it agree on one."""
    values = set()
    for element in passes:
        level = _level_in(element)
        # A pipeline at O0 is built by other code, which reads hardly any knob.
        if ("O0" if level == "O0" else element.base) in knob.readers:
            values.add(knob.default_by_level.get(level, knob.default))
    return values.pop() if len(values) == 1 else None


def _with_flags(values: dict[str, int], llvm_flags: Iterable[str]) -> dict[str, object]:
    """Return the values of knobs after some LLVM options, without any that are in doubt."""
    flag_values = {flags.name_of(flag): flag.partition("=")[2] for flag in llvm_flags}
    certain: dict[str, object] = {}
    for name, value in values.items():
        knob = KNOBS[name]
        if knob.flag not in flag_values:
            certain[name] = value
        elif knob.least is not None and re.fullmatch(r"-?\d+", flag_values[knob.flag]):
            certain[name] = int(flag_values[knob.flag])
    return certain


def _values_in_built_in_llvm(plan: Plan) -> dict[str, object]:
    """Return the tuning that opt would have for a plan's passes and flags."""
    passes = list(syntax.leaves(plan.elements))
    defaults = {name: _default_for(knob, passes) for name, knob in KNOBS.items()}
    if plan.is_numba:
        defaults["slp_vectorization"] = False
    values = {name: value for name, value in defaults.items() if value is not None}
    return _with_flags(values, (*plan.carried, *plan.settings.flags))


def _tuning_of(compilation: Compilation, more_flags: Iterable[str] = ()) -> dict[str, object]:
    """Return the tuning that a compiler sets up for its own pipeline, as far as it is known."""
    if not compilation.knob_values:
        return {}
    passes = syntax.parse(compilation.pipeline)
    switches = dict(compilation.knob_values)
    values: dict[str, int] = {}
    for name, knob in KNOBS.items():
        default = _default_for(knob, passes)
        if default is not None and name in switches:
            values[name] = switches[name]
        elif default is not None and knob.least is not None:
            # A compiler sets a knob that is a number only through LLVM's own options.
            values[name] = default
    llvm_flags = compilation.toolchain.options_for_llvm(compilation)
    return _with_flags(values, (*llvm_flags, *more_flags))


def _machine_of(
    program: Program, level: str, llvm_flags: Iterable[str], settings: Settings
) -> dict[str, object]:
    """Return the target and the back end's choices that a run has unless they are set.

    `level` is that of the compiler's pipeline, such as "O2".
    """
    flag_names = {*map(flags.name_of, llvm_flags)}
    if program.front_end:
        flag_names.update(map(flags.name_of, program.front_end.llvm_flags))
    values: dict[str, object] = {"level": _BACK_END_LEVELS.get(level, 2)}
    triple = modules.triple_of(program.ir)
    if not triple or flag_names & {"mtriple", "march", "mcpu"}:
        return values
    values["triple"] = triple
    if settings.target.triple:
        return values
    if cpu := modules.only_cpu_of(program.ir):
        values["cpu"] = cpu
    if _USUAL_BACK_ENDS.match(triple) and flag_names.isdisjoint({"regalloc", "optimize-regalloc"}):
        chosen_level = settings.codegen.level if settings.codegen else None
        is_level_0 = (values["level"] if chosen_level is None else chosen_level) == 0
        values["register_allocator"] = "fast" if is_level_0 else "greedy"
    return values


def _level_of(front_end: FrontEndOutput) -> str:
    return _level_in(Element(front_end.pipeline.rpartition(",")[2]))


def values_of_command(program: Program) -> dict[str, object]:
    """Return what a program's compiler makes of each knob, as far as that is known."""
    front_end = program.front_end
    if front_end is None:
        return {}
    machine = _machine_of(program, _level_of(front_end), (), Settings())
    return _tuning_of(front_end.compilation) | machine


def values_in_force(runner: Runner) -> dict[str, object]:
    """Return what each field of Tuning, Target and Codegen would be in a run if it were None.

    A field is left out if no pass of the run reads it, or if its value is not certain.
    """
    values: dict[str, object] = {}
    if isinstance(runner, HostedRunner):
        values = _tuning_of(runner.host.compilation, runner.plan.settings.flags)
    elif isinstance(runner, OtherCompilerRunner):
        values = _tuning_of(runner.compilation, runner.given_settings.flags)
    elif isinstance(runner, BuiltInRunner) and not runner.plan.on_mir:
        values = _values_in_built_in_llvm(runner.plan)
    if isinstance(runner, NativeRunner):
        level = _level_of(runner.host) if runner.host else runner.planned.level
        llvm_flags = (*runner.plan.carried, *runner.plan.settings.flags)
        values |= _machine_of(runner.input, level, llvm_flags, runner.plan.settings)
    return values
