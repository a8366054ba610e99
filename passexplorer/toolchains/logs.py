"""Runs a whole Compilation with its own compiler, and keeps what that prints as a log."""

from collections.abc import Sequence
from pathlib import Path

from passexplorer.engine import compilers
from passexplorer.engine.compiler_jobs import OUTPUT, LogResult
from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError
from passexplorer.toolchains.as_loaded import changed_files_error, run_as_loaded
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.toolchain import Stage

OLDEST_MAJOR = 14
# rustc opens every library in a folder to find one, so a new library there changes nothing.
_LIBRARY_SUFFIXES = (".rlib", ".rmeta", ".so")


def prepare_for_log(compilation: Compilation) -> Compilation:
    """Return the copy of a compilation to give to `run_with_log`, with notes on what was left out.

    Raises `InputError` if the compiler is too old for its log to be read.
    """
    if 0 < compilation.llvm_major < OLDEST_MAJOR:
        raise InputError(
            f"{compilation.program_name} is built on LLVM {compilation.llvm_major}, and logs are "
            f"read from LLVM {OLDEST_MAJOR} on. Have it write IR, and give that to px.run."
        )
    prepared = compilation.toolchain.prepare_for_log(compilation)
    # It may have been prepared before.
    return prepared.replace(notes=tuple(dict.fromkeys(prepared.notes)))


def run_with_log(
    compilation: Compilation,
    llvm_options: Sequence[str],
    log_path: Path,
    limits: Limits,
    *,
    stage: Stage,
    output_path: Path | None = None,
    banner: bytes = b"",
    args: Sequence[str] = (),
) -> tuple[LogResult | str, Compilation]:
    """Compile as far as a stage, with options for LLVM, and write what is printed to a file.

    Returns what `compilers.log` gives, and the compilation with the files that it read. Use that
    one for later runs, which then compile the same program whatever happens to the files.

    `args` are more arguments for the compiler itself. They may name files to write in the log's
    folder, which must be a temporary one, and so may `output_path`, which is where the compiler
    writes its result. Given a `banner`, the compiler is stopped when it prints that a second time.
    """
    compiler = compilation.toolchain

    def run(shown: Compilation) -> LogResult | str:
        """Run the compiler once with logging. The result includes any file at `output_path`."""
        if output_path:
            output_path.unlink(missing_ok=True)
        if not shown.is_text_read_from_file():
            shown = compiler.reading_standard_input(shown)
        shown = shown.replace(args=(*shown.args, *args))
        process = compiler.log_process(shown, llvm_options, stage, str(output_path or OUTPUT))
        done = compilers.log(process, str(log_path), limits, banner)
        if isinstance(done, LogResult) and output_path and output_path.is_file():
            return done._replace(output=output_path.read_bytes())
        return done

    if compiler.is_jit:
        # It runs the user's program, whose files are not ours to keep.
        return run(compilation), compilation
    watched = run_as_loaded(compilation, run)
    if compilation.loaded_files:
        newly_read = [
            path for path in watched.unknown_files if not path.endswith(_LIBRARY_SUFFIXES)
        ]
        if changed := compilation.loaded_files.changed_since(newly_read):
            raise changed_files_error(changed)
    return watched.result, compilation.replace(loaded_files=watched.loaded_files)
