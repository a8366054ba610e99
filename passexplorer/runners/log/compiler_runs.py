"""Runs one compilation again and again: for its log, its time trace or its optimisation record."""

import contextlib
import re
import signal
import tempfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from passexplorer.engine import resources
from passexplorer.engine.compiler_jobs import LogResult
from passexplorer.engine.limits import Limits
from passexplorer.errors import Error, RunError
from passexplorer.runners.log import crashes, stream
from passexplorer.runners.log.banners import BannerEvent
from passexplorer.toolchains import logs, reports
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.diagnostics import MOST_PRINTED, compile_error
from passexplorer.toolchains.toolchain import Stage

_DUMP_BANNER = b"*** IR Dump "
_OUT_OF_MEMORY = re.compile("out of memory|bad_alloc|memory alloc")
_INSTRUCTION = re.compile(r"^  [%a-z].*", re.MULTILINE)
_METADATA = re.compile(r", ![a-z][\w.]* !\d+|!\d+")


def _checksum_of_instructions(module: str) -> int:
    """Return a checksum that ignores metadata, since asking for remarks may add debug locations."""
    return zlib.crc32(_METADATA.sub("", "\n".join(_INSTRUCTION.findall(module))).encode())


class CompileResult(NamedTuple):
    """What one run of a compiler wrote, and how it ended."""

    output: bytes
    # How it failed, as the end of a sentence that starts with its name; "" if it did not.
    failure: str = ""

    @property
    def text(self) -> str:
        """The IR or the assembly that it wrote."""
        return self.output.decode(errors="backslashreplace")

    @property
    def was_refused(self) -> bool:
        """Whether the compiler stopped of its own accord, as for a mistake in the source."""
        return self.failure.startswith("stopped")

    @property
    def has_crashed(self) -> bool:
        """Whether the compiler was ended by a signal, or by a fatal error in LLVM."""
        return self.failure.startswith("crashed")


class CompilerRuns:
    """Runs a compilation with various options. What each run prints replaces the last run's log.

    After the first run, `compilation` has the files that it read, and later runs are shown those.
    """

    def __init__(self, compilation: Compilation, limits: Limits, folder: Path) -> None:
        self.compilation = compilation
        self.log_path = folder / "log"
        # The checksum of the module that `first_module` has returned, or None.
        self.input_checksum: int | None = None
        self._limits = limits
        self._folder = folder
        self._reports = compilation.toolchain.reports

    def _run(
        self,
        compilation: Compilation,
        stage: Stage,
        llvm_options: Sequence[str] = (),
        args: Sequence[str] = (),
        banner: bytes = b"",
    ) -> CompileResult:
        """Run the compiler once, logging to `log_path`, and return its output and any failure."""
        done, as_run = logs.run_with_log(
            compilation,
            llvm_options,
            self.log_path,
            self._limits,
            stage=stage,
            output_path=self._folder / reports.OUTPUT_NAME,
            banner=banner,
            args=args,
        )
        self.compilation = self.compilation.replace(loaded_files=as_run.loaded_files)
        if isinstance(done, str):
            return CompileResult(b"", done)
        return CompileResult(done.output, self._describe_failure(done))

    def _describe_failure(self, done: LogResult) -> str:
        """How a compile failed, as words to follow the compiler's name; "" if it succeeded."""
        if not done.code:
            return ""
        size, limit = self.log_path.stat().st_size, self._limits.memory_mb
        with self.log_path.open("rb") as log:
            log.seek(max(size - MOST_PRINTED, 0))
            tail = log.read().decode(errors="replace")
        if size >= int(limit * 2**20) or _OUT_OF_MEMORY.search(tail):
            return (
                f"ran past the memory limit of {limit:g} MB, which its log has too. "
                "To allow more, pass limits=px.Limits(...)."
            )
        if crash := crashes.crash_in(tail):
            return f"crashed:\n{crash}"
        if done.code < 0:
            return f"crashed with {signal.Signals(-done.code).name}."
        return f"stopped with exit code {done.code}."

    def run(self, stage: Stage, llvm_options: Sequence[str] = ()) -> CompileResult:
        """Compile as far as a stage, with more options for LLVM."""
        return self._run(self.compilation, stage, llvm_options)

    def error_for(self, result: CompileResult, printed: str | None = None) -> Error:
        """Return the error to raise for the last run, which failed. `printed` replaces its log."""
        name = self.compilation.program_name
        if not result.was_refused:
            return RunError(f"{name} {result.failure}")
        if printed is None:
            printed = self.log_path.read_text(errors="replace")
        return compile_error(
            name, self.compilation.title, printed.strip() or f"It {result.failure}"
        )

    def dumps(self) -> Iterator[stream.Dump]:
        """Yield the dumps in the last run's log."""
        return stream.dumps_in(stream.chunks_of(self.log_path))

    def first_module(self, stage: Stage) -> str:
        """Return the module that the first pass is given, or "" if no pass runs."""
        options = ["-print-before-all", "-print-module-scope"]
        result = self._run(self.compilation, stage, options, banner=_DUMP_BANNER)
        first_dump = next((dump for dump in self.dumps() if dump.banner), None)
        if first_dump:
            self.input_checksum = _checksum_of_instructions(first_dump.text)
            return first_dump.text
        if result.failure:
            raise self.error_for(result)
        return ""

    def require_same_input(self, input_checksum: int | None) -> None:
        """Raise `RunError` if the last run's log starts with another module than was recorded."""
        first_dump = next((dump for dump in self.dumps() if dump.banner), None)
        if not (first_dump and first_dump.banner and first_dump.banner.event is BannerEvent.START):
            return
        if input_checksum not in (None, _checksum_of_instructions(first_dump.text)):
            raise RunError(
                f"Run again, {self.compilation.program_name} made other IR of "
                f"{self.compilation.title} than this trace starts with. The compiler has changed, "
                "or a file that it reads. Record the command again."
            )

    def tolerate_warnings(self, printed: str) -> bool:
        """If only a warning made the last run fail, turn warnings off and return True."""
        tolerant = self.compilation.toolchain.without_fatal_warnings(self.compilation, printed)
        self.compilation = tolerant or self.compilation
        return tolerant is not None

    def _run_to_the_end(
        self,
        stage: Stage,
        args: Sequence[str] = (),
        llvm_options: Sequence[str] = (),
        environment: tuple[tuple[str, str], ...] = (),
    ) -> CompileResult:
        """Compile without the command's own remarks, and raise an error if that fails."""
        compilation = reports.without_remarks(self.compilation)
        compilation = compilation.replace(environment=(*compilation.environment, *environment))
        result = self._run(compilation, stage, llvm_options, args)
        if result.was_refused and self.tolerate_warnings(self.log_path.read_text(errors="replace")):
            return self._run_to_the_end(stage, args, llvm_options, environment)
        if result.failure:
            raise self.error_for(result)
        return result

    def object_file(self) -> bytes:
        """Compile to an object file, and return its contents."""
        return self._run_to_the_end(Stage.OBJECT_FILE).output

    def run_with_time_trace(self, stage: Stage) -> tuple[CompileResult, bytes]:
        """Compile with no dumps and no remarks. Also returns the time trace, if one was written."""
        args = self._reports.time_trace_arguments(self.compilation, self._folder)
        result = self._run_to_the_end(stage, args)
        path = self._folder / reports.TIME_TRACE_NAME
        return result, path.read_bytes() if path.is_file() else b""

    def run_with_record(
        self, stage: Stage, passes: Sequence[str] = (), llvm_options: Sequence[str] = ()
    ) -> tuple[CompileResult, bytes]:
        """Compile, and also return the optimisation record of some passes.

        With no `passes` it has all of them, and the log has each remark that the compiler prints.
        """
        args = self._reports.record_arguments(self.compilation, self._folder, passes)
        if not passes:
            args += self._reports.printing_arguments()
        result = self._run_to_the_end(stage, args, llvm_options, self._reports.record_environment())
        # rustc writes a file for each stage, and that of the IR's passes comes first.
        paths = sorted(self._folder.glob("*.yaml"), key=lambda path: ".codegen." in path.name)
        return result, b"".join(path.read_bytes() for path in paths)


@contextlib.contextmanager
def compiler_runs(
    compilation: Compilation,
    limits: Limits,
    runs_class: Callable[[Compilation, Limits, Path], CompilerRuns] = CompilerRuns,
) -> Iterator[CompilerRuns]:
    """Give the runs of a compilation a temporary folder, which is removed after the block."""
    prepared = logs.prepare_for_log(compilation)
    with resources.explained():
        scratch = tempfile.TemporaryDirectory(prefix="passexplorer-")
    with scratch as folder:
        yield runs_class(prepared, limits, Path(folder))
