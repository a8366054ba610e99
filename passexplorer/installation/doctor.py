"""`passexplorer doctor`: tries each part, and says how to mend what is missing."""

import importlib.util
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import passexplorer as px
from passexplorer.engine import confinement, llvm, pool
from passexplorer.engine.outcome import ASK_THE_DOCTOR
from passexplorer.runners.replays import execution_of
from passexplorer.toolchains.installed import LLVM_MAJOR, find_program
from passexplorer.toolchains.lld import find_lld, with_linker

_IS_MAC = sys.platform == "darwin"
_REINSTALL = "pip install --force-reinstall, with the wheel or the clone that you installed from"


class InstallationCheck(NamedTuple):
    """One part of the installation, how to try it, and how to mend it."""

    name: str
    # Returns a few words on what it found, such as a version. It raises if the part does not work.
    attempt: Callable[[], str]
    how_to_mend: str
    # Whether passexplorer is broken without it.
    is_needed: bool = False


def _install_command(apt: str, brew: str, conda: str) -> str:
    """Return the command that installs a package, for the package manager of this machine."""
    if Path(sys.prefix, "conda-meta").is_dir() or not (_IS_MAC or shutil.which("apt-get")):
        return f"conda install -c conda-forge {conda}"
    return f"brew install {brew}" if _IS_MAC else f"sudo apt-get install {apt}"


def _require(condition: object, problem: str) -> None:
    """Raise `px.Error` with the text of `problem`, unless the condition holds."""
    if not condition:
        raise px.Error(problem)


def _small_trace() -> px.Trace:
    return px.run(px.example("licm"), "mem2reg,instcombine")


def _try_passes() -> str:
    """Check that mem2reg runs on an example, and return LLVM's version and the host's triple."""
    _require(_small_trace().steps["changed"].any(), "mem2reg changed nothing.")
    return f"LLVM {LLVM_MAJOR}, on {llvm.host()[0]}"


def _try_graphs() -> str:
    """Check that a control-flow graph can be drawn. There is no detail to report, so return ""."""
    _require("for.body" in _small_trace().final.cfg("hoist").svg, "The picture lacks a block.")
    return ""


def _try_calling() -> str:
    """Check that an example's function can be compiled and called, and return ""."""
    result = px.run(px.example("ssa"), "mem2reg").final.call("collatz", 27)
    _require(result == 111, f"collatz(27) gave {result}, not 111.")
    return ""


def _try_validating() -> str:
    """Check that the solver proves a step of an example, and return ""."""
    verdict = _small_trace()[-1].validate()
    _require(verdict.result == "proved", verdict.reason)
    return ""


def _try_python_passes() -> str:
    """Check that a pass written in Python runs, and return ""."""
    print_name = px.function_pass(lambda function: print(function.name))
    _require(px.run(px.example("licm"), [print_name])[0].output == "hoist\n", "It printed nothing.")
    return ""


def _try_edits() -> str:
    """Check that a pass's edits can be traced to the LLVM functions that made them; return ""."""
    _require(_small_trace()[0].edits["by"].notna().any(), "No edit has its function's name.")
    return ""


def _try_memory_limit() -> str:
    """Check that a job is stopped when it passes its memory limit."""
    outcome = pool.call(
        "builtins", "eval", "len(bytearray(2**28))", limits=px.Limits(memory_mb=128)
    )
    _require(outcome.limit_passed, "This system does not hold a worker to memory_mb.")
    return ""


def _try_confinement() -> str:
    """Check that a confined job cannot write outside its own folder."""
    _require(
        confinement.is_available(),
        "This kernel has no Landlock, so nothing stops a statically linked compiler from writing.",
    )
    with tempfile.TemporaryDirectory() as folder:
        pool.call("os", "mkdir", f"{folder}/made", writable=())
        _require(not Path(folder, "made").exists(), "A confined job could write a file.")
    return ""


def _compiler_check(source: str, language: str) -> Callable[[], str]:
    """Return an attempt that compiles a source, and checks that the compiler ran its own passes."""

    def attempt() -> str:
        """Trace the sample and return its compiler's program. Fail if the trace is inexact."""
        runner = execution_of(px.run(px.from_source(source, language)).recording).runner
        _require(
            runner.host is not None,
            f"It compiles, but a trace is not exactly its own: {runner.fallback_reason}.",
        )
        return runner.front_end.compilation.program if runner.front_end else ""

    return attempt


def _try_linking() -> str:
    """Check that a file can be followed through a link with ThinLTO, and return lld's path."""
    linker = find_lld()
    _require(linker, f"There is no lld of LLVM {LLVM_MAJOR}.")
    assert linker
    _require(linker.can_be_watched, f"{linker.program} has LLVM built in, so it gives only a log.")
    compilation = px.from_source("int unused;", "c").compilation
    assert compilation
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "f.c").write_text("int g(void);\nint f(void) { return g(); }\n")
        Path(folder, "g.c").write_text("int g(void) { return 1; }\n")
        options = ["-O2", "-flto=thin", "-fPIC", "-shared", "-Wl,-Bsymbolic", "-nostdlib"]
        words = with_linker([compilation.program, *options, "f.c", "g.c"], linker)
        trace = px.record(words, cwd=folder, file="f.c")
        _require(trace.imports["imported"].all(), "The link imported nothing.")
    return linker.program


def _find_llvm_tool(name: str) -> str:
    """Return the path of a tool of our LLVM's version. Raises `px.Error` if there is none."""
    for program_name in (f"{name}-{LLVM_MAJOR}", name):
        if path := find_program([program_name]):
            done = subprocess.run([path, "--version"], capture_output=True, text=True, check=False)
            if f"{LLVM_MAJOR}." in done.stdout:
                return path
    raise px.Error(f"There is no {name} of LLVM {LLVM_MAJOR}.")


def _try_plugins() -> str:
    """Check that LLVM's headers for pass plugins compile, and return llvm-config's path."""
    config = _find_llvm_tool("llvm-config")
    _require(shutil.which("c++"), "There is no c++.")
    flags = subprocess.check_output([config, "--cxxflags"], text=True).split()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "t.cpp").write_text('#include "llvm/Plugins/PassPlugin.h"\n')
        compiled = subprocess.run(
            ["c++", *flags, "-fsyntax-only", "t.cpp"], cwd=folder, capture_output=True, check=False
        )
    _require(not compiled.returncode, "LLVM's headers do not compile.")
    return config


def _try_jupyter() -> str:
    """Check that a Jupyter front end has the widget extensions, and return the front ends."""
    front_ends = [
        name for name in ("jupyterlab", "notebook", "voila") if importlib.util.find_spec(name)
    ]
    _require(front_ends, "This Python has no JupyterLab.")
    from jupyter_core.paths import jupyter_path

    for name in ("anywidget", "@jupyter-widgets/jupyterlab-manager"):
        places = (Path(folder, name) for folder in jupyter_path("labextensions"))
        _require(any(place.is_dir() for place in places), f"Jupyter lacks the extension {name}.")
    return ", ".join(front_ends)


def _try_numba() -> str:
    """Check that a Numba function can be loaded, and return Numba's version."""
    _require(importlib.util.find_spec("numba"), "It is not installed.")
    import numba

    px.load(numba.njit(lambda x: x + 1), "(int64,)")
    return str(numba.__version__)


def checks() -> list[InstallationCheck]:
    """Return the checks of the installation, in the order in which they are tried."""
    major = LLVM_MAJOR
    clang = _install_command(f"clang-{major} libc6-dev", f"llvm@{major}", f"clang={major}")
    tools = _install_command(f"llvm-{major}", f"llvm@{major}", f"llvm-tools={major}")
    # pygraphviz's wheel takes these from the system.
    libraries = "libexpat1 libglib2.0-0 libxext6 libxrender1"
    drawing = _install_command(libraries, "graphviz", "pygraphviz")
    drawing += "; or pip install --force-reinstall pygraphviz"
    cpp = "#include <vector>\nint f(std::vector<int> &v) { return v[0]; }"
    return [
        InstallationCheck("running passes", _try_passes, _REINSTALL, is_needed=True),
        InstallationCheck("drawing graphs", _try_graphs, drawing, is_needed=True),
        InstallationCheck(
            "calling code", _try_calling, "pip install --force-reinstall llvmlite", is_needed=True
        ),
        InstallationCheck(
            "Python passes", _try_python_passes, "pip install cloudpickle", is_needed=True
        ),
        InstallationCheck(
            "validating steps", _try_validating, "pip install z3-solver", is_needed=True
        ),
        InstallationCheck("a step's edits", _try_edits, "" if _IS_MAC else _REINSTALL),
        InstallationCheck("the memory limit", _try_memory_limit, ""),
        InstallationCheck(
            "guarding files", _try_confinement, "" if _IS_MAC else "use Linux 5.13 or later"
        ),
        InstallationCheck(
            "Jupyter", _try_jupyter, "pip install jupyterlab anywidget jupyterlab_widgets"
        ),
        InstallationCheck(
            "C", _compiler_check('#include <stdio.h>\nint f(void) { return puts(""); }', "c"), clang
        ),
        InstallationCheck(
            "C++",
            _compiler_check(cpp, "c++"),
            _install_command(f"clang-{major} g++", f"llvm@{major}", f"clangxx={major}"),
        ),
        InstallationCheck(
            "link-time passes",
            _try_linking,
            "" if _IS_MAC else _install_command(f"lld-{major}", "", f"lld={major}"),
        ),
        InstallationCheck(
            "Rust",
            _compiler_check("pub fn f(x: u8) -> u8 { x / 3 }", "rust"),
            "rustup default 1.95",
        ),
        InstallationCheck("Numba", _try_numba, "pip install numba"),
        InstallationCheck("px.reduce", lambda: _find_llvm_tool("llvm-reduce"), tools),
        InstallationCheck(
            "C++ plugins",
            _try_plugins,
            _install_command(f"llvm-{major}-dev g++", f"llvm@{major}", f"llvmdev={major} gxx"),
        ),
    ]


def _print_failure(check: InstallationCheck, problem: Exception) -> None:
    """Print what went wrong with one part, and how to mend it."""
    message = str(problem) if isinstance(problem, px.Error) else repr(problem)
    lines = message.removesuffix(ASK_THE_DOCTOR).splitlines()
    if check.how_to_mend:
        lines.append(f"To mend it: {check.how_to_mend}")
    heading = f"{'BROKEN' if check.is_needed else 'missing':<8} {check.name:<18} "
    indentation = " " * len(heading)
    print(heading + f"\n{indentation}".join(lines), flush=True)


def examine() -> bool:
    """Print a line for each part. Returns whether all that are needed work."""
    print(f"Python {platform.python_version()} at {sys.executable}, on {platform.platform()}")
    needed_parts_work = True
    for check in checks():
        try:
            print(f"ok       {check.name:<18} {check.attempt()}".rstrip(), flush=True)
        except Exception as problem:
            _print_failure(check, problem)
            if check.is_needed:
                needed_parts_work = False
    return needed_parts_work
