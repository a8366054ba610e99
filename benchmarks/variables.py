"""Times `trace.variables`: on each example, and on stb_image against one run of it."""

import tempfile
from pathlib import Path

from oracles import EXAMPLES
from real_code import source_of
from timing import report, seconds, spread

import passexplorer as px

# The largest function at the end, and a small one that is inlined into dozens of others.
_FUNCTIONS_OF_STB = ("stbi__create_png_image_raw", "stbi__get8")


def _time_examples() -> None:
    """Report the first answer about each example, which includes its run with variables."""
    px.run(px.example("ssa"), "mem2reg").variables()
    for subject, codegen in (("IR", False), ("machine code", True)):
        times = []
        for name in EXAMPLES:
            trace = px.run(px.example(name), codegen=codegen)
            function = trace.final.functions[-1]
            times.append(seconds(lambda: trace.variables(function)))  # noqa: B023
        report("examples", f"variables, {subject}", spread(times))


def _time_stb(folder: Path, arguments: list[str], subject: str) -> None:
    """Report the first answer about two functions of stb_image, against the time of its run."""
    path, include = source_of("stb", folder)
    traces = []
    run_time = seconds(
        lambda: traces.append(px.run(px.load(path, args=[include, *arguments]), codegen=True))
    )
    for function in _FUNCTIONS_OF_STB:
        answer_time = seconds(lambda: traces[0].variables(function))  # noqa: B023
        figure = f"{answer_time / run_time:.2f}x ({answer_time:.1f} s against {run_time:.1f} s)"
        report(subject, "variables", f"{figure} for {function}")


def measure_variables() -> None:
    """Print all the figures."""
    _time_examples()
    with tempfile.TemporaryDirectory() as folder:
        _time_stb(Path(folder), ["-g"], "stb-g")
        _time_stb(Path(folder), [], "stb")


if __name__ == "__main__":
    measure_variables()
