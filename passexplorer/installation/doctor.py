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

_IS_MAC = sys.platform == "darwin"
_REINSTALL = "pip install --force-reinstall, with the wheel or the clone that you installed from"


class Part(NamedTuple):
    """`attempt` returns a word on what it found, or raises."""

    name: str
    attempt: Callable[[], str]
    mend: str
    is_needed: bool = False


def _installing(apt: str, brew: str, conda: str) -> str:
    """The line for whichever manages this Python's machine."""
    if Path(sys.prefix, "conda-meta").is_dir() or not (_IS_MAC or shutil.which("apt-get")):
        return f"conda install -c conda-forge {conda}"
    return f"brew install {brew}" if _IS_MAC else f"sudo apt-get install {apt}"


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise px.Error(otherwise)


def _licm() -> px.Trace:
    return px.run(px.example("licm"), "mem2reg,instcombine")


def _passes() -> str:
    _require(_licm().steps["changed"].any(), "mem2reg changed nothing.")
    return f"LLVM {LLVM_MAJOR}, on {llvm.host()[0]}"


def _graphs() -> str:
    _require("for.body" in _licm().final.cfg("hoist").svg, "The picture lacks a block.")
    return ""


def _calling() -> str:
    result = px.run(px.example("ssa"), "mem2reg").final.call("collatz", 27)
    _require(result == 111, f"collatz(27) gave {result}, not 111.")
    return ""


def _python_passes() -> str:
    own = px.function_pass(lambda function: print(function.name))
    _require(px.run(px.example("licm"), [own])[0].output == "hoist\n", "It printed nothing.")
    return ""


def _edits() -> str:
    _require(_licm()[0].edits["by"].notna().any(), "No edit has its function's name.")
    return ""


def _memory_limit() -> str:
    outcome = pool.call(
        "builtins", "eval", "len(bytearray(2**28))", limits=px.Limits(memory_mb=128)
    )
    _require(outcome.limit_passed, "This system does not hold a worker to memory_mb.")
    return ""


def _confinement() -> str:
    _require(
        confinement.is_available(),
        "This kernel has no Landlock, so nothing stops a statically linked compiler from writing.",
    )
    with tempfile.TemporaryDirectory() as folder:
        pool.call("os", "mkdir", f"{folder}/made", writable=())
        _require(not Path(folder, "made").exists(), "A confined job could write a file.")
    return ""


def _compiler(source: str, language: str) -> Callable[[], str]:
    def attempt() -> str:
        runner = execution_of(px.run(px.from_source(source, language)).recording).runner
        _require(
            runner.host is not None,
            f"It compiles, but a trace is not exactly its own: {runner.fallback_reason}.",
        )
        return runner.build.compilation.program if runner.build else ""

    return attempt


def _program(*names: str) -> Callable[[], str]:
    def attempt() -> str:
        found = [path for name in names if (path := find_program([name]))]
        versions = (
            subprocess.run([p, "--version"], capture_output=True, text=True, check=False)
            for p in found
        )
        own = [
            p for p, done in zip(found, versions, strict=True) if f"{LLVM_MAJOR}." in done.stdout
        ]
        _require(own, f"There is no {names[-1]} of LLVM {LLVM_MAJOR}.")
        return own[0]

    return attempt


def _plugins() -> str:
    config = _program(f"llvm-config-{LLVM_MAJOR}", "llvm-config")()
    _require(shutil.which("c++"), "There is no c++.")
    flags = subprocess.check_output([config, "--cxxflags"], text=True).split()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "t.cpp").write_text('#include "llvm/Plugins/PassPlugin.h"\n')
        done = subprocess.run(
            ["c++", *flags, "-fsyntax-only", "t.cpp"], cwd=folder, capture_output=True, check=False
        )
    _require(not done.returncode, "LLVM's headers do not compile.")
    return config


def _jupyter() -> str:
    own = [name for name in ("jupyterlab", "notebook", "voila") if importlib.util.find_spec(name)]
    _require(own, "This Python has no JupyterLab.")
    from jupyter_core.paths import jupyter_path

    for name in ("anywidget", "@jupyter-widgets/jupyterlab-manager"):
        places = (Path(folder, name) for folder in jupyter_path("labextensions"))
        _require(any(each.is_dir() for each in places), f"Jupyter lacks the extension {name}.")
    return ", ".join(own)


def _numba() -> str:
    _require(importlib.util.find_spec("numba"), "It is not installed.")
    import numba

    px.load(numba.njit(lambda x: x + 1), "(int64,)")
    return str(numba.__version__)


def parts() -> list[Part]:
    """In the order in which they are tried."""
    n = LLVM_MAJOR
    clang = _installing(f"clang-{n} libc6-dev", f"llvm@{n}", f"clang={n}")
    tools = _installing(f"llvm-{n}", f"llvm@{n}", f"llvm-tools={n}")
    # pygraphviz's wheel takes these from the system.
    libraries = "libexpat1 libglib2.0-0 libxext6 libxrender1"
    drawing = _installing(libraries, "graphviz", "pygraphviz")
    drawing += "; or pip install --force-reinstall pygraphviz"
    cpp = "#include <vector>\nint f(std::vector<int> &v) { return v[0]; }"
    return [
        Part("running passes", _passes, _REINSTALL, is_needed=True),
        Part("drawing graphs", _graphs, drawing, is_needed=True),
        Part("calling code", _calling, "pip install --force-reinstall llvmlite", is_needed=True),
        Part("Python passes", _python_passes, "pip install cloudpickle", is_needed=True),
        Part("a step's edits", _edits, "" if _IS_MAC else _REINSTALL),
        Part("the memory limit", _memory_limit, ""),
        Part("guarding files", _confinement, "" if _IS_MAC else "use Linux 5.13 or later"),
        Part("Jupyter", _jupyter, "pip install jupyterlab anywidget jupyterlab_widgets"),
        Part("C", _compiler('#include <stdio.h>\nint f(void) { return puts(""); }', "c"), clang),
        Part(
            "C++", _compiler(cpp, "c++"), _installing(f"clang-{n} g++", f"llvm@{n}", f"clangxx={n}")
        ),
        Part("Rust", _compiler("pub fn f(x: u8) -> u8 { x / 3 }", "rust"), "rustup default 1.95"),
        Part("Numba", _numba, "pip install numba"),
        Part("px.reduce", _program(f"llvm-reduce-{n}", "llvm-reduce"), tools),
        Part(
            "C++ plugins",
            _plugins,
            _installing(f"llvm-{n}-dev g++", f"llvm@{n}", f"llvmdev={n} gxx"),
        ),
    ]


def examine() -> bool:
    """Print a line for each part. Returns whether all that are needed work."""
    print(f"Python {platform.python_version()} at {sys.executable}, on {platform.platform()}")
    is_well = True
    for name, attempt, mend, is_needed in parts():
        try:
            print(f"ok       {name:<18} {attempt()}".rstrip(), flush=True)
        except Exception as problem:
            is_well &= not is_needed
            words = str(problem) if isinstance(problem, px.Error) else repr(problem)
            lines = words.removesuffix(ASK_THE_DOCTOR).splitlines()
            lines += [f"To mend it: {mend}"] * bool(mend)
            print(
                f"{'BROKEN' if is_needed else 'missing':<8} {name:<18}",
                f"\n{' ' * 28}".join(lines),
                flush=True,
            )
    return is_well
