"""Compiles C, C++ and Rust to IR on which no pass has run, but which is open to them all."""

import functools
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from passexplorer.engine import pool
from passexplorer.engine.compiler_jobs import SCRATCH
from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError


@dataclass(frozen=True)
class Compiler:
    """A front end: where to find it, and how to ask it for IR."""

    variable: str  # the environment variable that may name it
    names: tuple[str, ...]
    flags: tuple[str, ...]
    advice: str


_CLANG = Compiler(
    "PASSEXPLORER_CLANG",
    ("clang-22", "clang"),
    # Not -O0, which adds optnone and noinline, nor -O1, which forbids unrolling.
    (
        *("-S", "-emit-llvm", "-O2", "-Xclang", "-disable-llvm-passes"),
        *("-Xclang", "-disable-lifetime-markers", "-fno-discard-value-names"),
        *("-gline-tables-only", "-fno-crash-diagnostics", "-o", "-"),
    ),
    "Install it with `sudo apt-get install clang-22`, `brew install llvm@22` or "
    "`conda install -c conda-forge clangxx=22`",
)
_RUSTC = Compiler(
    "PASSEXPLORER_RUSTC",
    ("rustc",),
    (
        *("--crate-type=lib", "--emit=llvm-ir=-", "--out-dir", SCRATCH, "-Copt-level=3"),
        *("-Cno-prepopulate-passes", "-Ccodegen-units=1", "-Cpanic=abort"),
        *("-Cdebuginfo=line-tables-only",),
    ),
    "Install it with rustup",
)
# For each language: its compiler, and the flags that select it.
_LANGUAGES = {"c": (_CLANG, ["-x", "c"]), "c++": (_CLANG, ["-x", "c++"]), "rust": (_RUSTC, [])}
LANGUAGES = ("llvm", "mir", *_LANGUAGES)


def _find(compiler: Compiler, language: str) -> str:
    if chosen := os.environ.get(compiler.variable):
        if found := shutil.which(chosen):
            return found
        raise InputError(f"{compiler.variable} is {chosen!r}, which is not a program.")
    # The last is where the build puts conda-forge's LLVM and clang: see native/find_llvm.py.
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folders = [Path(sys.executable).parent, *os.get_exec_path(), cache / "passexplorer/llvm-22/bin"]
    for name in compiler.names:
        if found := shutil.which(name, path=os.pathsep.join(map(str, folders))):
            return found
    raise InputError(
        f"Compiling {language.title()} needs {compiler.names[-1]}, which was not found. "
        f"{compiler.advice}, or name it in {compiler.variable}."
    )


@functools.cache
def _system_flags(clang: str) -> tuple[str, ...]:
    """Points conda-forge's clang at this machine's headers, which the user's code expects."""
    asked = subprocess.run([clang, "-dumpmachine"], capture_output=True, text=True, check=False)
    if "-conda-" not in asked.stdout or not Path("/usr/include/stdio.h").exists():
        return ()
    triple = asked.stdout.strip().replace("-conda-", "-unknown-")
    return "--no-default-config", f"--target={triple}", "--sysroot=/", "--gcc-toolchain=/usr"


def _rust_defaults(path: Path | None, args: Sequence[str]) -> list[str]:
    """rustc refuses these twice over. Left alone, it takes edition 2015, and any file name."""
    crate = re.sub(r"\W", "_", path.stem, flags=re.ASCII) if path else "source"
    defaults = {"--edition": "2021", "--crate-name": crate}
    return [f"{k}={v}" for k, v in defaults.items() if not any(a.startswith(k) for a in args)]


def compile_to_ir(
    source: Path | bytes, language: str, args: Sequence[str], limits: Limits
) -> bytes:
    """The IR for a file, or for source text."""
    compiler, selecting = _LANGUAGES[language]
    program = _find(compiler, language)
    path = source if isinstance(source, Path) else None
    extra = _system_flags(program) if compiler is _CLANG else _rust_defaults(path, args)
    # A leading - or @ would make the name an option.
    word = "-" if path is None else re.sub(r"^(?=[-@])", "./", str(path))
    command = [program, *compiler.flags, *extra, *selecting, *args, word]
    text = source if isinstance(source, bytes) else b""
    job = "passexplorer.engine.compiler_jobs", "compile_to_ir"
    outcome = pool.call(*job, command, text, limits=limits, doing="Compiling")
    done: subprocess.CompletedProcess[bytes] = outcome.value(compiler.names[-1])
    if done.returncode:
        words = done.stderr.decode(errors="replace").strip()[:20_000]
        raise InputError(f"{compiler.names[-1]} could not compile {path or 'the source'}:\n{words}")
    if not done.stdout:
        raise InputError(
            f"{compiler.names[-1]} wrote no IR, given {shlex.join(args)}. "
            "Leave out args that choose its output, such as -o and -fsyntax-only."
        )
    return done.stdout
