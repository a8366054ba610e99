"""Records a compiler on another LLVM, by having it print a log and reading that."""

import re
import shlex
import signal
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from passexplorer.analysis.symbols import in_words, nearest_names, symbol_of
from passexplorer.engine import resources
from passexplorer.engine.compiler_jobs import Logged, Process
from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError, PipelineError, RunError
from passexplorer.ir import dumps
from passexplorer.pipeline.codegen import Codegen
from passexplorer.pipeline.settings import Settings
from passexplorer.runners.log import crashes, stream
from passexplorer.runners.log.reader import Reader
from passexplorer.runners.log.reading import data_of, read_dumps
from passexplorer.runners.log.runner import LogRunner
from passexplorer.runners.runner import RecordedRun
from passexplorer.support import shell
from passexplorer.support.markup import some
from passexplorer.toolchains import logs
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.diagnostics import MOST_PRINTED, compile_error
from passexplorer.toolchains.installed import LLVM_MAJOR
from passexplorer.toolchains.toolchain import Stage

_BOTH = ("-print-before-all", "-print-after-all")
_DUMP_BEFORE = {"-print-changed": "-print-before-changed", "-print-after-all": "-print-before-all"}
_BANNER = b"*** IR Dump "
# The most for a module's size times its functions, to have all of it dumped after each pass.
# -print-changed writes whole strings, and the others each word, which is many times slower.
_MOST_FOR_MODULE_SCOPE = {"-print-changed": 200_000, "-print-after-all": 15_000}
_HAS_LOOPS_IN_FUNCTIONS = 21


def symbols_for(names: Iterable[str], defined: list[str]) -> list[str]:
    """The symbol that each name means. Raises `InputError` for one that means none."""
    found = []
    for name in names:
        if not (symbol := symbol_of(name, defined)):
            choices = f"It has {in_words(some(defined))}." if defined else "It has none."
            raise InputError(
                f"The compiler's IR has no function {name!r}."
                f"{nearest_names(name, defined)} {choices}"
            )
        found.append(symbol)
    return found


def _script(process: Process) -> str:
    variables = "".join(f"{name}={shlex.quote(value)} " for name, value in process.environment)
    return f"(cd {shlex.quote(process.folder)} && {variables}{shell.quoted(process.words)})\n"


class _Runs:
    """Runs one compile with various options. Each run's log takes the place of the last."""

    def __init__(self, compilation: Compilation, limits: Limits, path: Path) -> None:
        self.compilation, self._limits, self.path = compilation, limits, path

    def run(
        self, options: Sequence[str], *, assembly: bool, banner: bytes = b""
    ) -> tuple[str, str]:
        """What it made; and how it failed, as the end of a sentence, or ""."""
        stage = Stage.last(assembly=assembly)
        done, self.compilation = logs.run_with_log(
            self.compilation, options, self.path, self._limits, stage=stage, banner=banner
        )
        if isinstance(done, str):
            return "", done
        return done.output.decode(errors="backslashreplace"), self._failure(done)

    def _failure(self, done: Logged) -> str:
        if not done.code:
            return ""
        size, limit = self.path.stat().st_size, self._limits.memory_mb
        with self.path.open("rb") as file:
            file.seek(max(size - MOST_PRINTED, 0))
            tail = file.read().decode(errors="replace")
        if size >= int(limit * 2**20) or re.search("out of memory|bad_alloc|memory alloc", tail):
            return (
                f"ran past the memory limit of {limit:g} MB, which its log has too. "
                "To allow more, pass limits=px.Limits(...)."
            )
        if words := crashes.crash_in(tail):
            return f"crashed:\n{words}"
        if done.code < 0:
            return f"crashed with {signal.Signals(-done.code).name}."
        return f"stopped with exit code {done.code}."

    def start(self, *, assembly: bool) -> str:
        """The module that the first pass is given, under a banner; or "" if no pass runs."""
        options = ["-print-before-all", "-print-module-scope"]
        failure = self.run(options, assembly=assembly, banner=_BANNER)[1]
        first = next((d for d in stream.dumps_in(stream.chunks_of(self.path)) if d.banner), None)
        if failure and not first:
            printed = self.path.read_text(errors="replace").strip()
            if failure.startswith("stopped"):
                raise self.refusal(printed)
            raise RunError(f"{self.compilation.program_name} {failure}")
        return f"*** IR Dump At Start ***{first.text}" if first else ""

    def refusal(self, printed: str) -> InputError:
        """The error for a compile that failed."""
        return compile_error(self.compilation.program_name, self.compilation.title, printed)

    def read(self, start: str = "") -> Reader:
        """The last run's log, after some text."""

        def chunks() -> Iterator[str]:
            yield start
            yield from stream.chunks_of(self.path)

        return read_dumps(stream.dumps_in(chunks()))


def _options(
    compilation: Compilation, start: str, names: Sequence[str], *, assembly: bool
) -> list[str]:
    """The dumps that tell the most in a bearable time."""
    defined = dumps.functions_in(start)
    loops = ["-print-loop-func-scope"] * (compilation.llvm_major >= _HAS_LOOPS_IN_FUNCTIONS)
    if names:
        symbols = symbols_for(names, defined)
        if odd := [symbol for symbol in symbols if re.search(r"[,\s]", symbol)]:
            raise InputError(f"LLVM cannot filter by {odd[0]!r}, which has a comma or a space.")
        return [*_BOTH, *loops, f"-filter-print-funcs={','.join(symbols)}"]
    # The legacy pass manager, which runs the back end, tells -print-changed too little.
    dump = "-print-after-all" if assembly else "-print-changed"
    is_small = len(start) * len(defined) <= _MOST_FOR_MODULE_SCOPE[dump]
    scope = ["-print-module-scope"] if is_small else loops
    # A loop's dump may lack the rest of its function, and -print-changed has none for a deleted
    # loop. Only a dump before the next pass shows that those changes are not the next pass's.
    needs_dump_before = dump == "-print-changed" or not scope
    return [dump, *scope, *([_DUMP_BEFORE[dump]] if needs_dump_before else [])]


def _of_compiler(
    compilation: Compilation, runs: _Runs, names: Sequence[str], *, assembly: bool
) -> tuple[Reader, str, dict[str, str]]:
    """The log, how the compiler failed, and what it made."""
    start = runs.start(assembly=assembly)
    options = _options(compilation, start, names, assembly=assembly)
    made, failure = runs.run(options, assembly=assembly)
    reader = runs.read(start * (options[0] == "-print-after-all"))
    # Only a dump before a pass tells which crashed, and the legacy manager has no other kind.
    is_unexplained = failure.startswith("crashed") and not crashes.step_in(failure)
    if not names and start and (is_unexplained or not (reader.steps or failure)):
        scope = [option for option in options[1:] if option not in _DUMP_BEFORE.values()]
        made, failure = runs.run([*_BOTH, *scope], assembly=assembly)
        reader = runs.read()
    if failure:
        return reader, failure, {}
    # The filter applies to the IR that the compiler writes, too.
    if not (assembly or names):
        return reader, "", {"module": made}
    module = runs.run([], assembly=False)[0] if compilation.toolchain.makes_ir else ""
    return reader, "", {"module": module, "assembly": made if assembly else ""}


def _of_julia(runs: _Runs, names: Sequence[str], *, assembly: bool) -> tuple[Reader, str]:
    """A method's symbol has a number that cannot be foreseen, so the log is filtered afterwards."""
    failure = runs.run(["-print-after-all"], assembly=assembly)[1]
    seen: dict[str, None] = {}

    def wanted() -> Iterator[stream.Dump]:
        method = ""
        for dump in stream.dumps_in(stream.chunks_of(runs.path)):
            method = dumps.module_id_of(dump.text) or method
            seen[method] = None
            is_back_end = dump.banner and dump.banner.is_legacy
            if not dump.banner or (
                (method in names or not names) and assembly >= bool(is_back_end)
            ):
                yield dump
            elif dump.is_last:
                yield stream.Dump(None, f"\n{dumps.contents_of(dump.text).other_text}", True)

    reader = read_dumps(wanted())
    if not failure:
        symbols_for(names, [method for method in seen if method])
    return reader, failure


def _unused(settings: Settings) -> list[str]:
    plain = Settings(codegen=settings.codegen, limits=settings.limits, pipeline=settings.pipeline)
    given = [name for name, value in vars(settings).items() if value != getattr(plain, name)]
    return [f"{some(given)} had no effect: put such options in the command."] if given else []


def record_by_log(
    compilation: Compilation, settings: Settings, names: Sequence[str], call: str
) -> RecordedRun:
    """Run the compile. `call` is the Python that does the same."""
    compilation = logs.prepare_for_log(compilation)
    compiler = compilation.toolchain
    if settings.codegen not in (None, Codegen()):
        raise PipelineError(
            f"{compilation.program_name} runs its own back end, so codegen is True or False. "
            "Put its options in the command."
        )
    if settings.codegen and not compiler.makes_assembly:
        raise InputError(
            f"{compilation.program_name} generates no code. Record its LLVM's llc for that."
        )
    assembly = bool(settings.codegen) or not compiler.makes_ir
    with resources.explained():
        scratch = tempfile.TemporaryDirectory(prefix="passexplorer-")
    with scratch as folder:
        runs = _Runs(compilation, settings.limits, Path(folder, "log"))
        if compiler.is_jit:
            (reader, failure), made = _of_julia(runs, names, assembly=assembly), dict[str, str]()
        else:
            reader, failure, made = _of_compiler(compilation, runs, names, assembly=assembly)
    if failure.startswith("stopped"):
        printed = reader.output.decode(errors="replace").strip()
        if quiet := compiler.without_fatal_warnings(runs.compilation, printed):
            return record_by_log(quiet, settings, names, call)
        raise runs.refusal(printed or f"It {failure}")
    reader.finish(failure and f"{compilation.program_name} {failure}", made.get("module", ""))
    if reader.failure and not reader.tables.has_globals:
        raise RunError(reader.failure)
    why = []
    if compilation.llvm_major not in (0, LLVM_MAJOR):
        why.append(
            f"{compilation.program_name} is built on LLVM {compilation.llvm_major}, "
            "so it was asked for a log."
        )
    data = data_of(
        reader,
        program=compilation.title,
        notes=(*why, *compilation.notes, *_unused(settings)),
        pipeline=f"{compilation.program_name}'s passes",
        path=str(compilation.path.resolve()) if compilation.path else "",
        language=compilation.language,
        source=compilation.source_text,
        shell_script=_script(compiler.plain_process(compilation, Stage.last(assembly=assembly))),
        python_script=f"import passexplorer as px\n\ntrace = {call}\n",
        **made,
    )
    return RecordedRun(data, LogRunner(compilation.program_name))
