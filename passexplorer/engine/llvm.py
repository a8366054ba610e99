"""What the kernel can ask of LLVM. Each call runs one function of the binding in a worker."""

import functools
from typing import Any, NamedTuple

from passexplorer.engine import pool
from passexplorer.engine.limits import Limits
from passexplorer.engine.log import Frame, Log
from passexplorer.engine.outcome import Outcome
from passexplorer.engine.request import Request
from passexplorer.engine.worker import LOG_FD
from passexplorer.errors import PipelineError

_call = functools.partial(pool.call, "passexplorer.engine.native")


def _ask(function: str, *arguments: Any) -> Any:
    return _call(function, *arguments).value("LLVM")


def check(request: Request, limits: Limits, *, prints: bool = False) -> Outcome:
    """Parse and verify a module. With `prints`, the outcome's value is its text, as bytes."""
    return _call("check", request, prints, limits=limits)


def record(request: Request, limits: Limits, watcher: pool.Watcher | None) -> Outcome:
    """Run a pipeline, logging every step."""
    return _call("record", request, LOG_FD, limits=limits, watcher=watcher)


def replay(request: Request, limits: Limits, points: list[int], *, after: bool) -> list[str]:
    """The module when so many steps have begun or, with `after`, when those steps end."""
    outcome = _call("replay", request, LOG_FD, points, after, limits=limits)
    outcome.value("Running the pipeline again, to print the module,")
    return texts_in(outcome.log)


def texts_in(log: Log, kind: Frame = Frame.MODULE) -> list[str]:
    """The modules that a run logged, or its other frames of text."""
    return [str(frame, "utf-8", "backslashreplace") for frame in log.frames[kind]]


def registers(request: Request, limits: Limits, step: int, function: str) -> str:
    """See native/Registers.h. Step -1 is the input."""
    outcome = _call("registers", request, LOG_FD, step, function, limits=limits)
    outcome.value("Running the pipeline again, to look at the registers,")
    return texts_in(outcome.log)[0]


class Measures(NamedTuple):
    """What a run came to. The digest tells one final module from another."""

    instructions: int
    blocks: int
    nanoseconds: int
    code_bytes: int
    digest: int


def measure(
    request: Request, limits: Limits, code_size: bool, watcher: pool.Watcher | None
) -> Outcome:
    """Run a pipeline with no recording."""
    return _call("measure", request, LOG_FD, code_size, limits=limits, watcher=watcher)


def measures_in(outcome: Outcome) -> Measures:
    """What such a run came to. Raises what went wrong."""
    outcome.value("The run")
    if not outcome.log.frames[Frame.DONE]:
        raise PipelineError("A flag made LLVM stop before any pass ran.")
    return Measures(*memoryview(outcome.log.frames[Frame.DONE][0]).cast("q"))


def spell_out(request: Request, limits: Limits) -> str:
    """The pipeline with its named pipelines taken apart. It is nearly the same, not quite."""
    return str(_call("spell_out", request, limits=limits).value("Reading the pipeline"))


def backend_passes() -> list[tuple[str, str, bool]]:
    """The name and title of each of the back end's passes, and whether it is an analysis."""
    return list(_ask("backend_passes"))


def remarks(request: Request, limits: Limits, count: int) -> Log:
    """A log of the remarks that the first `count` steps make."""
    outcome = _call("remarks", request, LOG_FD, count, limits=limits)
    outcome.value("Running the pipeline again, to collect its remarks,")
    return outcome.log


def block_frequencies(request: Request, limits: Limits) -> list[list[float]]:
    """For each function defined, how often each of its blocks runs per call."""
    outcome = _call("block_frequencies", request, limits=limits)
    frequencies: list[list[float]] = outcome.value("Estimating block frequencies")
    return frequencies


class Flow(NamedTuple):
    """LLVM's analyses of a CFG whose blocks are numbered by position. See native/Flow.h."""

    dominators: list[int | None]
    postdominators: list[int | None]
    frontiers: list[list[int]]
    back_edges: list[tuple[int, int]]
    loops: list[list[int]]


@functools.lru_cache(256)
def flow(successors: tuple[tuple[int, ...], ...]) -> Flow:
    """Dominance and loops of the CFG with these edges."""
    return Flow(*_ask("flow", successors))


def registry() -> str:
    """What `opt -print-passes` prints."""
    return str(_ask("registry"))


def demangle(names: list[str]) -> list[str]:
    """C++ and Rust names as their source spells them. Other names stay as they are."""
    return [name.decode(errors="replace") for name in _ask("demangle", names)]


def probe(plugins: tuple[str, ...], names: list[str]) -> list[tuple[str, str, str]]:
    """The name, scope and class of each of these names that is a pass, given the plugins."""
    outcome = _call("probe", Request(plugins=plugins), names)
    found: list[tuple[str, str, str]] = outcome.value("Loading the plugins")
    return found


def options() -> tuple[list[tuple[str, str]], str]:
    """The name and help of each option, and what LLVM prints of their values."""
    return _ask("options"), _call("print_option_values").output.decode(errors="replace")


@functools.cache
def host() -> tuple[str, str]:
    """This machine's triple and CPU."""
    triple, cpu = _ask("host")
    return triple, cpu
