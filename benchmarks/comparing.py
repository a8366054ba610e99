"""Measures how long it takes to find where two runs part, on an example and on stb_image."""

import functools
import statistics

from oracles import CASES, tool
from real_code import real
from timing import report, seconds

import passexplorer as px

# Every so many of stb_image's functions, in the order of their sizes, is compared.
_SAMPLING_STRIDE = 8


def _summary(a: px.Trace, b: px.Trace, function: str | tuple[str, str] | None) -> str:
    return px.compare(a, b, function=function).summary


def _report_examples() -> None:
    """Report the wait for each function of a small file, under two compilers and as twins."""
    old, new = (
        px.record([tool(f"clang-{major}"), "-O2", "-c", CASES / "parting.c"], codegen=True)
        for major in (14, 22)
    )
    waits = [seconds(functools.partial(_summary, old, new, name)) for name in new.final.functions]
    figures = f"median {statistics.median(waits) * 1e3:.0f} ms, slowest {max(waits) * 1e3:.0f} ms"
    report("compare", "clang 14 and 22", figures)
    wait = seconds(lambda: _summary(new, new, ("sum", "sum_floats")))
    report("compare", "two functions", f"{wait * 1e3:.0f} ms")
    wait = seconds(lambda: px.compare(old, new, function="sum").cause)
    report("compare", "the cause", f"{wait * 1e3:.0f} ms")


def _report_library() -> None:
    """Report the waits for stb_image at O1 and O2, as shares of the time of one run at O2."""
    program = real("stb")
    runs = [px.run(program, "default<O1>", codegen=True)]
    one_run = seconds(lambda: runs.append(px.run(program, "default<O2>", codegen=True)))
    low, high = runs
    report("compare", "stb_image, one run", f"{one_run:.1f} s")
    wait = seconds(lambda: _summary(low, high, None))
    report("compare", "the whole file", f"{wait / one_run:.2f} runs")
    sizes = {name: len(high.final.text(name)) for name in high.final.functions}
    names = sorted(sizes, key=lambda name: -sizes[name])[::_SAMPLING_STRIDE]
    shares = [seconds(functools.partial(_summary, low, high, name)) / one_run for name in names]
    figures = f"median {statistics.median(shares):.2f} runs, the largest {shares[0]:.2f} runs"
    report("compare", "one function", figures)


def comparing() -> None:
    """Measure px.compare on a small file and on a library."""
    _report_examples()
    _report_library()


if __name__ == "__main__":
    comparing()
