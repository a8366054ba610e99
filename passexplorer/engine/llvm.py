"""What the kernel can ask of LLVM. Each call runs one function of the binding in a worker."""

import functools
import json
from typing import Any, NamedTuple

from passexplorer.engine import compilers, pool
from passexplorer.engine.limits import Limits
from passexplorer.engine.outcome import Outcome
from passexplorer.engine.request import Request
from passexplorer.engine.worker import LOG_FD
from passexplorer.errors import PipelineError
from passexplorer.store.schema import MeasuresRow

_BINDING = "passexplorer.engine.native"
_NEEDS = (Request.__module__,)
_PYTHON_NEEDS = (
    "passexplorer.engine.python_jobs",
    "passexplorer.pipeline.python_passes",
    "cloudpickle",
)
_call = functools.partial(pool.call, _BINDING, needs=_NEEDS)


def _ask(function: str, *arguments: Any) -> Any:
    """Call a function of the binding in a worker, and return its result."""
    return _call(function, *arguments, doing="Asking LLVM").value("LLVM")


def run_job(
    job: str,
    request: Request,
    *arguments: Any,
    limits: Limits,
    doing: str,
    unit: str = "step",
    watcher: pool.Watcher | None = None,
) -> Outcome:
    """Run a job of native/jobs/JobTable.cpp, in the request's compiler or on our own LLVM.

    The arguments cross as JSON. For a name that is not in the table, the outcome is an error.
    """
    options: dict[str, Any] = {"limits": limits, "doing": doing, "unit": unit, "watcher": watcher}
    if request.host:
        return compilers.host(job, request, *arguments, **options)
    if request.python_passes:
        # A Python pass may write files, as any cell may.
        options["needs"] = _NEEDS + _PYTHON_NEEDS
    else:
        options["writable"] = ()
    options["environment"] = compilers.environment_of(request)
    encoded = json.dumps([LOG_FD, *arguments])
    return _call("run_job", job, compilers.for_worker(request), encoded, **options)


def check(request: Request, limits: Limits, *, prints: bool = False) -> Outcome:
    """Parse and verify a module. With `prints`, the outcome's value is its text, as bytes."""
    return _call(
        "check", compilers.for_worker(request), prints, limits=limits, doing="Reading the IR"
    )


def link(modules: list[tuple[str, bytes]], limits: Limits) -> Outcome:
    """Link modules, each given with its name. The outcome's value is bitcode."""
    return _call("link", modules, limits=limits, doing="Linking")


def bitcode_in(data: bytes, limits: Limits) -> bytes:
    """Return the contents of an object file's section of bitcode, if it has one."""
    doing = "Reading the object file"
    return bytes(_call("bitcode_in", data, limits=limits, doing=doing).value(doing))


def with_lent_names(module: str, limits: Limits) -> str:
    """Return a module with names for its unnamed values. See native/record/PositionalNames.h."""
    doing = "Reading the IR"
    request = Request(ir=module.encode())
    return str(_call("with_lent_names", request, limits=limits, doing=doing).value(doing), "utf-8")


def simulate(
    target: tuple[str, str, str], pieces: list[str], iterations: int
) -> list[tuple[int, int, int, str]]:
    """Simulate pieces of assembly on a triple, CPU and features. See native/analysis/Cycles.h."""
    doing = "Simulating the CPU"
    return list(_call("simulate", *target, pieces, iterations, doing=doing).value(doing))


def trial(request: Request, limits: Limits, passed: list[str], missed: list[str]) -> Outcome:
    """Run a pipeline with no recording, and log some passes' remarks and the resulting module."""
    return run_job("trial", request, passed, missed, limits=limits, doing="Running passes")


def measure(
    request: Request, limits: Limits, code_size: bool, watcher: pool.Watcher | None
) -> Outcome:
    """Run a pipeline with no recording, and log only its time and the sizes of its result."""
    doing = "Running passes"
    return run_job(
        "measure", request, code_size, limits=limits, doing=doing, unit="", watcher=watcher
    )


def measures_in(outcome: Outcome) -> MeasuresRow:
    """Return the measures that `measure` logged, or raise the error with which the run failed."""
    outcome.value("The run")
    if not outcome.is_done:
        raise PipelineError("A flag made LLVM stop before any pass ran.")
    return MeasuresRow(*outcome.log[MeasuresRow][0].item())


def spell_out(request: Request, limits: Limits) -> str:
    """Return the pipeline with each preset replaced by its passes, which may run differently."""
    doing = "Reading the pipeline"
    return str(
        _call("spell_out", compilers.for_worker(request), limits=limits, doing=doing).value(doing)
    )


def backend_passes() -> list[tuple[str, str, bool]]:
    """Return the name and title of each back-end pass, and whether it is an analysis."""
    return list(_ask("backend_passes"))


class Flow(NamedTuple):
    """LLVM's analyses of a CFG, by its blocks' positions. See native/analysis/Flow.h."""

    dominators: list[int | None]
    postdominators: list[int | None]
    frontiers: list[list[int]]
    back_edges: list[tuple[int, int]]
    loops: list[list[int]]


@functools.lru_cache(256)
def flow(successors: tuple[tuple[int, ...], ...]) -> Flow:
    """Return the dominators and loops of a CFG, given each block's successors."""
    return Flow(*_ask("flow", successors))


def registry() -> str:
    """Return what `opt -print-passes` prints."""
    return str(_ask("registry"))


def demangle(names: list[str]) -> list[str]:
    """Demangle C++ symbols (Itanium and MSVC) and Rust symbols. Other names are unchanged."""
    return [name.decode(errors="replace") for name in _ask("demangle", names)]


def probe(plugins: tuple[str, ...], names: list[str]) -> list[tuple[str, str, str]]:
    """Return the name, scope and class of each of `names` that is a pass, given the plugins."""
    doing = "Loading the plugins"
    return list(_call("probe", Request(plugins=plugins), names, doing=doing).value(doing))


def immediates(path: str) -> list[int]:
    """Return the constants in an object file's instructions, in order."""
    return list(_ask("immediates", path))


def options() -> list[tuple[str, str, bool]]:
    """Return the name and help of each LLVM option, and whether it must have a value."""
    return list(_ask("options"))


def option_values() -> str:
    """Return what LLVM prints of its options' values."""
    return _call("print_option_values", doing="Asking LLVM").output.decode(errors="replace")


@functools.cache
def host() -> tuple[str, str]:
    """Return this machine's triple and CPU."""
    triple, cpu = _ask("host")
    return triple, cpu


@functools.cache
def features_missing_here(cpu: str, features: str) -> tuple[str, ...]:
    """Return the features of a CPU, with others such as "+avx2" added, that this machine lacks."""
    return tuple(_ask("features_missing_here", cpu, features))


@functools.cache
def has_fast_detector() -> bool:
    """Whether the binding was built with the fast detector, and not only the reference one."""
    return bool(_ask("has_fast_detector"))


@functools.cache
def has_hooks() -> bool:
    """Whether the binding was linked with hooks in LLVM's code. See native/inside/Hooks.h."""
    return bool(_ask("has_hooks"))
