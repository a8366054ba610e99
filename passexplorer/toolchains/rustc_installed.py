"""Finds the rustc that a command really runs, and learns what it needs to be told."""

import functools
import os
import re
from pathlib import Path
from typing import NamedTuple

from passexplorer.engine import compilers, file_access
from passexplorer.engine.compiler_jobs import WORK, Process
from passexplorer.engine.limits import DEFAULT_LIMITS
from passexplorer.toolchains.compilation import STANDARD_INPUT, Compilation
from passexplorer.toolchains.crates import Crate


class InstalledRustc(NamedTuple):
    """What is known of one rustc on this machine."""

    # The real program, behind what may be rustup's proxy.
    program: str
    llvm_major: int
    version: str
    # Being allowed to load a plugin changes how rustc mangles names. These change that back.
    mangling_arguments: tuple[str, ...]


@functools.cache
def _ask_about_itself(
    program: str, _modified_ns: int, environment: tuple[tuple[str, str], ...]
) -> InstalledRustc:
    """Run a rustc to learn its version and its mangling. The file's time is only for the cache."""

    def output_of(*args: str, text: bytes = b"") -> bytes:
        process = Process((program, *args), "", environment, text)
        return compilers.run(process, DEFAULT_LIMITS).stdout

    description = output_of("-vV").decode(errors="replace")
    llvm_version = re.search(r"LLVM version: (\d+)", description)
    print_ir = ("--crate-type=lib", "--emit=llvm-ir=-", f"--out-dir={WORK}", STANDARD_INPUT)
    has_legacy_mangling = b"@_ZN" in output_of(*print_ir, text=b"pub fn f() {}")
    legacy_mangling = ("-Zunstable-options", "-Csymbol-mangling-version=legacy")
    return InstalledRustc(
        program=program,
        llvm_major=int(llvm_version[1]) if llvm_version else 0,
        version=" ".join(description.split()[:2]),
        mangling_arguments=legacy_mangling if has_legacy_mangling else (),
    )


def rustc_of(compilation: Compilation | Crate) -> InstalledRustc:
    """Return the rustc that is run now, which rustup chooses by files that may change."""
    folder = compilation.folder if os.path.isdir(compilation.folder) else ""  # noqa: PTH112
    process = Process((compilation.program, "--print=sysroot"), folder, compilation.environment)
    with file_access.with_users_files():
        done = compilers.run(process, DEFAULT_LIMITS)
        if done.returncode:
            raise compilation.error(done.stderr.decode(errors="replace"))
        in_sysroot = Path(os.fsdecode(done.stdout).strip(), "bin/rustc")
        program = in_sysroot if in_sysroot.is_file() else Path(compilation.program)
        return _ask_about_itself(str(program), program.stat().st_mtime_ns, compilation.environment)


def allowing_unstable_options(crate: Crate) -> Crate:
    """Return a copy that a stable rustc takes even if it has -Z options, with the same symbols."""
    if not any(word.startswith("-Z") for word in crate.args):
        return crate
    return crate.replace(
        args=(*rustc_of(crate).mangling_arguments, *crate.args),
        environment=(("RUSTC_BOOTSTRAP", "1"), *crate.environment),
    )
