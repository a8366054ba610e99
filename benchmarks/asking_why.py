"""How long the answers of docs/why.md take. It can be run by itself."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from oracles import EXAMPLES
from real_code import source_of
from timing import report, seconds

import passexplorer as px
from passexplorer.engine import llvm

# Functions of stb_image, by what the pipeline misses in them.
_BLOCKED = {"a call": "stbi_load", "a loop, a load": "stbi__hdr_to_ldr"}


def _questions(trace: px.Trace) -> dict[str, Callable[[], object]]:
    """About instcombine's last change to the largest function, where a replay is longest."""
    table = trace.steps.query("changed and name == 'instcombine'")
    table = table[table["function"].isin(trace.final.functions)]
    largest = str(table.sort_values("instructions_after")["function"].iloc[-1])
    number = table[table["function"] == largest].index[-1]
    function = trace[number].after.function(largest)
    value = str(next(each for each in (*function.instructions, *function.arguments) if each.name))
    pointer = [str(each) for each in function.arguments if each.type == "ptr"][:1] * 2
    questions: dict[str, Callable[[], object]] = {
        "edits": lambda: trace[number].edits,
        "inside": lambda: trace[number].inside(),
        "facts": lambda: trace[number].after.facts(largest),
        "facts over the steps": lambda: trace.facts(largest, value, at=trace[number].after),
        "cycles": lambda: trace.cycles(largest),
    }
    if pointer:
        questions["alias"] = lambda: trace[number].after.alias(largest, *pointer)
    return questions


def asking_why(folder: Path) -> None:
    """The slowest of the examples; and stb_image as clang compiles it, over one run of that."""
    slowest: dict[str, float] = {}
    for name in EXAMPLES:
        trace = px.run(px.example(name), codegen=True)
        if (trace.steps.query("changed")["name"] == "instcombine").any():
            for what, ask in _questions(trace).items():
                slowest[what] = max(slowest.get(what, 0), seconds(ask))
    for what, taken in slowest.items():
        report("examples", what, f"{taken * 1e3:.0f} ms at most")
    # The first round starts the workers that run trials side by side.
    for what in ("unblock, at first", "unblock"):
        px.example.cache_clear()
        llvm.flow.cache_clear()
        unblocking = (seconds(partial(px.unblock, px.run(px.example(name)))) for name in EXAMPLES)
        report("examples", what, f"{max(unblocking) * 1e3:.0f} ms at most")

    path, include = source_of("stb", folder)
    program = px.load(path, args=[include])

    def one_run(*, codegen: bool) -> float:
        return min(seconds(partial(px.run, program, codegen=codegen)) for _ in range(3))

    def ask_twice(what: str, ask: Callable[[], object], run: float) -> None:
        first, again = seconds(ask), seconds(ask)
        report("stb", what, f"{first / run:.2f} runs; again, {again * 1e3:.0f} ms")

    run, with_back_end = one_run(codegen=False), one_run(codegen=True)
    report("stb", "one run", f"{run:.2f} s; with the back end, {with_back_end:.2f} s")
    plain, generated = (_questions(px.run(program, codegen=each)) for each in (False, True))
    for what, ask in (plain | {"cycles": generated["cycles"]}).items():
        ask_twice(what, ask, run)
    # A value is followed into the back end, if there is one.
    ask_twice("facts, into the back end", generated["facts over the steps"], with_back_end)
    for missed, function in _BLOCKED.items():
        ask_twice(f"unblock, {missed}", partial(px.unblock, px.run(program), function), run)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asking_why(Path(scratch))
