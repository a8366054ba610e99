"""Measures what recording costs, beside opt, llc and clang. See docs/reference/performance.md.

Run alone, it takes the names of some workloads, or measures them all.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import workloads
from compilers import clang_words
from memory import memory
from oracles import tool
from real_code import source_of
from timing import ratio, report

import passexplorer as px

_O2 = "default<O2>"
# For each workload that is also recorded from source, the function that `functions=` follows.
_FOLLOWED = {"stb": "stbi__bmp_load", "json": "tally"}


def opt_command(path: Path, pipeline: str = _O2) -> list[str]:
    """Return the baseline: opt running a pipeline on a file, and writing nothing."""
    return [tool("opt"), f"-passes={pipeline}", "-disable-output", str(path)]


def _against_opt(name: str, path: Path) -> None:
    """Report the time and the memory from a file of IR to `trace.steps`, over opt's."""
    pipeline = "instcombine" if name == "printf" else _O2
    command = opt_command(path, pipeline)
    baseline = partial(subprocess.run, command, check=True)
    report(name, "run", ratio(lambda: px.run(path, pipeline).steps, baseline))
    report(name, "peak memory", memory(path, pipeline, command))


def _against_opt_and_llc(name: str, path: Path) -> None:
    """Report the time of a run that generates code, over that of opt and then llc."""

    def baseline() -> None:
        subprocess.run([tool("opt"), f"-passes={_O2}", path, "-o", f"{path}.bc"], check=True)
        subprocess.run([tool("llc"), "-O2", f"{path}.bc", "-o", f"{path}.s"], check=True)

    report(name, "run with codegen", ratio(lambda: px.run(path, codegen=True).steps, baseline))


def _against_clang(name: str, folder: Path) -> None:
    """Report the time of `px.record` over that of the bare compile, in four ways."""
    path, include = source_of(name, folder)
    command = clang_words("-O2", include, "-c", path, "-o", folder / "out.o")
    baseline = partial(subprocess.run, command, check=True)

    def record(functions: str | None, codegen: bool) -> object:
        return px.record(command, functions=functions, codegen=codegen).steps

    for label, functions in (("record", None), ("functions=", _FOLLOWED[name])):
        report(name, label, ratio(partial(record, functions, False), baseline))
        report(name, f"{label} with codegen", ratio(partial(record, functions, True), baseline))


def measure_all(files: dict[str, Path], folder: Path) -> None:
    """Report the cost of recording each of some workloads, given their files by name."""
    # The first run starts a worker and imports modules.
    _ = px.run(px.example("licm")).steps
    for name, path in files.items():
        _against_opt(name, path)
        if name in workloads.REAL:
            _against_opt_and_llc(name, path)
        if name in _FOLLOWED:
            _against_clang(name, folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        all_files = workloads.write_all(Path(scratch))
        measure_all({name: all_files[name] for name in sys.argv[1:] or all_files}, Path(scratch))
