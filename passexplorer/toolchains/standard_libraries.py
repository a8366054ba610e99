"""Finds the libraries, besides those of C and C++, that a compilation's code may call."""

import functools
import os
from pathlib import Path

from passexplorer.engine import compilers
from passexplorer.engine.compiler_jobs import Process
from passexplorer.engine.limits import DEFAULT_LIMITS
from passexplorer.toolchains.compilation import Compilation


@functools.cache
def _rusts_shared_libraries(rustc: Process, _version: str) -> tuple[Path, ...]:
    """Ask rustc where its standard library is. Its version is only part of the cache's key."""
    asking = rustc._replace(words=(*rustc.words, "--print", "target-libdir"))
    folder = os.fsdecode(compilers.run(asking, DEFAULT_LIMITS).stdout.strip())
    return tuple(Path(folder).glob("libstd-*.so")) if folder else ()


def standard_library_arguments(compilation: Compilation) -> list[str]:
    """Return the arguments with which a C compiler links a compilation's standard library."""
    if compilation.language != "rust":
        return []
    rustc = Process((compilation.program,), compilation.folder, compilation.environment)
    arguments = []
    for library in _rusts_shared_libraries(rustc, compilation.version):
        arguments += [str(library), "-Xlinker", f"-rpath={library.parent}"]
    return arguments
