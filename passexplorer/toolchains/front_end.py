"""Runs a compiler's front end, and checks that a later run compiles the same program."""

import zlib

from passexplorer.engine.limits import Limits
from passexplorer.toolchains.as_loaded import changed_files_error, run_as_loaded
from passexplorer.toolchains.compilation import Compilation, FrontEndOutput
from passexplorer.toolchains.toolchain import SourceCompiler


def _run(compilation: Compilation, limits: Limits) -> tuple[bytes, FrontEndOutput, list[str]]:
    """Return the IR, the rest of the output, and the files that the first run did not read."""
    compiler = compilation.toolchain
    assert isinstance(compiler, SourceCompiler)
    watched = run_as_loaded(compilation, lambda shown: compiler.run_front_end(shown, limits))
    ir, output = watched.result
    compiled = output.compilation.replace(loaded_files=watched.loaded_files)
    if compilation.received:
        # The options that found the received headers are added afresh for each run.
        compiled = compilation.replace(
            version=compiled.version, llvm_major=compiled.llvm_major, pipeline=compiled.pipeline
        )
    output = output.replace(compilation=compiled, ir_checksum=zlib.crc32(ir))
    return ir, output, watched.unknown_files


def run_front_end(
    compilation: Compilation, limits: Limits, earlier: FrontEndOutput | None = None
) -> tuple[bytes, FrontEndOutput]:
    """Compile a source as far as LLVM's first pass. Returns the IR, and how to go on from there.

    A compilation that has run before reads its headers as they were then. Give the output of that
    run as `earlier`, to get an `InputError` where this cannot be done.
    """
    ir, output, unknown_files = _run(compilation, limits)
    loaded = compilation.loaded_files
    if not (earlier and loaded) or (loaded.is_watched and not unknown_files):
        return ir, output
    # This compile may include more than the earlier one, or a link may now lead elsewhere, or rustc
    # may only have passed over a new library. Repeating the earlier compile tells which.
    _, repeated, also_unknown = _run(earlier.compilation, limits)
    if repeated.ir_checksum != earlier.ir_checksum:
        raise changed_files_error(unknown_files or ["a file that it includes"])
    if newer_files := loaded.changed_since(sorted({*unknown_files} - {*also_unknown})):
        raise changed_files_error(newer_files)
    return ir, output
