"""Records a compiler on another LLVM, by having it print a log and reading that."""

import itertools
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from passexplorer.analysis.symbols import symbols_named
from passexplorer.errors import Error, InputError, RunError
from passexplorer.ir import dumps
from passexplorer.ir.declarations import with_other_functions_declared
from passexplorer.runners.log import crashes, stream
from passexplorer.runners.log.compiler_runs import CompileResult, CompilerRuns
from passexplorer.runners.log.reader import LogReader
from passexplorer.runners.log.reading import START_BANNER, data_of, read_dumps
from passexplorer.runners.log.time_trace import with_times
from passexplorer.store.data import TraceData
from passexplorer.support import shell
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.installed import LLVM_MAJOR
from passexplorer.toolchains.toolchain import Stage

_BEFORE_AND_AFTER = ("-print-before-all", "-print-after-all")
_DUMP_BEFORE = {"-print-changed": "-print-before-changed", "-print-after-all": "-print-before-all"}
# The whole module is dumped after each pass if its size times its number of functions is at most
# this. -print-changed writes whole strings, and the others each word, which is many times slower.
_MOST_FOR_MODULE_SCOPE = {"-print-changed": 200_000, "-print-after-all": 15_000}
# A run that is of no use without its metadata may take this many times as long.
_PATIENCE_FOR_METADATA = 100
_FIRST_LLVM_WITH_LOOP_FUNC_SCOPE = 21


@dataclass
class _LoggedCompile:
    """A log that has been read, and what else its compiler gave."""

    reader: LogReader
    result: CompileResult
    # The functions that the log is limited to, or none if it has all.
    symbols: list[str] = field(default_factory=list)
    module: str = ""
    assembly: str = ""
    time_trace: bytes = b""
    why_no_times: str = ""


def _shell_script(compilation: Compilation, stage: Stage) -> str:
    """Return the shell line that prints a compile's result. It holds any source that is edited."""
    compiler = compilation.toolchain
    pipe = ""
    if not (compiler.is_jit or compilation.is_text_on_disk()):
        pipe = f"printf %s {shlex.quote(compilation.source_text)} | "
        compilation = compiler.reading_standard_input(compilation)
    process = compiler.plain_process(compilation, stage)
    variables = "".join(f"{name}={shlex.quote(value)} " for name, value in process.environment)
    return f"(cd {shlex.quote(process.folder)} && {pipe}{variables}{shell.quoted(process.words)})\n"


def _dump_options(
    llvm_major: int, first_module: str, symbols: Sequence[str], stage: Stage, needs_metadata: bool
) -> list[str]:
    """Return the options for the dumps that tell the most in a bearable time."""
    scope = ["-print-loop-func-scope"] if llvm_major >= _FIRST_LLVM_WITH_LOOP_FUNC_SCOPE else []
    if symbols:
        if unfilterable := [symbol for symbol in symbols if re.search(r"[,\s]", symbol)]:
            raise InputError(
                f"LLVM cannot filter by {unfilterable[0]!r}, which has a comma or a space."
            )
        size_limit = _PATIENCE_FOR_METADATA * _MOST_FOR_MODULE_SCOPE["-print-after-all"]
        if needs_metadata and 2 * len(first_module) * len(symbols) <= size_limit:
            scope = ["-print-module-scope"]
        return [*_BEFORE_AND_AFTER, *scope, f"-filter-print-funcs={','.join(symbols)}"]
    # The legacy pass manager, which runs the back end, tells -print-changed too little.
    dump = "-print-after-all" if stage is Stage.ASSEMBLY else "-print-changed"
    size_limit = _MOST_FOR_MODULE_SCOPE[dump] * (_PATIENCE_FOR_METADATA if needs_metadata else 1)
    if len(first_module) * len(dumps.functions_in(first_module)) <= size_limit:
        scope = ["-print-module-scope"]
    # A loop's dump may lack the rest of its function, and -print-changed has none for a deleted
    # loop. Only a dump before the next pass shows that those changes are not the next pass's.
    if dump == "-print-changed" or not scope:
        return [dump, *scope, _DUMP_BEFORE[dump]]
    return [dump, *scope]


def _read_log(runs: CompilerRuns, first_module: str = "") -> LogReader:
    """Read the last run's log, as if it began with a dump of `first_module`, if that is given."""
    start = [f"{START_BANNER}{first_module}"] if first_module else []
    return read_dumps(stream.dumps_in(itertools.chain(start, stream.chunks_of(runs.log_path))))


def _add_results(logged: _LoggedCompile, runs: CompilerRuns, stage: Stage) -> None:
    """Fill in the final module, the assembly and the time trace of a compile that succeeded."""
    compilation = runs.compilation
    logged.why_no_times = compilation.toolchain.reports.why_no_times(compilation)
    # A filter also applies to the IR that the compiler writes.
    whole_output = "" if logged.symbols and stage is Stage.OPTIMISED_IR else logged.result.text
    if not logged.why_no_times:
        try:
            timed, logged.time_trace = runs.run_with_time_trace(stage)
        except Error as problem:
            logged.why_no_times = f"The compile for its time trace failed. {problem}"
        else:
            whole_output = whole_output or timed.text
            if not logged.time_trace:
                logged.why_no_times = f"{compilation.program_name} wrote no time trace."
    if stage is Stage.ASSEMBLY:
        logged.assembly = whole_output
    else:
        logged.module = whole_output
    if compilation.toolchain.makes_ir and not logged.module:
        logged.module = runs.run(Stage.OPTIMISED_IR).text


def _log_compiler(
    runs: CompilerRuns, names: Sequence[str], stage: Stage, needs_metadata: bool
) -> _LoggedCompile:
    """Compile with LLVM's options for dumping IR, and read the log that they print.

    `names` are the only functions to follow, if any. If the log is empty or does not explain a
    crash, it compiles again with dumps before and after every pass.
    """
    first_module = runs.first_module(stage)
    symbols = symbols_named(names, dumps.functions_in(first_module))
    options = _dump_options(
        runs.compilation.llvm_major, first_module, symbols, stage, needs_metadata
    )
    result = runs.run(stage, options)
    if symbols:
        # A filtered log has no types, variables or metadata of its own.
        reader = _read_log(runs, with_other_functions_declared(first_module, symbols))
    else:
        reader = _read_log(runs, "" if "-print-changed" in options else first_module)
        # Only a dump before a pass tells which one crashed. And the legacy pass manager prints
        # nothing under -print-changed.
        is_crash_unexplained = result.has_crashed and not crashes.step_in(result.failure)
        is_log_empty = not (reader.steps or result.failure)
        if first_module and (is_crash_unexplained or is_log_empty):
            scope = [option for option in options[1:] if option not in _DUMP_BEFORE.values()]
            result = runs.run(stage, [*_BEFORE_AND_AFTER, *scope])
            reader = _read_log(runs)
    logged = _LoggedCompile(reader, result, symbols)
    if result.failure:
        logged.why_no_times = "The compile failed, and only one that ends writes a time trace."
    else:
        _add_results(logged, runs, stage)
    return logged


def _log_jit(runs: CompilerRuns, names: Sequence[str], stage: Stage) -> _LoggedCompile:
    """Log Julia. Its symbols have numbers that cannot be foreseen, so this filters the log."""
    result = runs.run(stage, ["-print-after-all"])
    # As the keys of a dict, to have each once and in order.
    methods: dict[str, None] = {}

    def wanted_dumps() -> Iterator[stream.Dump]:
        """Yield the dumps of the wanted methods and stage, and list every method in `methods`."""
        method = ""
        for dump in runs.dumps():
            method = dumps.module_id_of(dump.text) or method
            methods[method] = None
            is_wanted_method = method in names or not names
            is_wanted_stage = stage is Stage.ASSEMBLY or not (dump.banner and dump.banner.is_legacy)
            if not dump.banner or (is_wanted_method and is_wanted_stage):
                yield dump
            elif dump.is_last:
                yield stream.Dump(None, f"\n{dumps.contents_of(dump.text).other_text}", True)

    reader = read_dumps(wanted_dumps())
    if not result.failure:
        symbols_named(names, [method for method in methods if method])
    why_no_times = runs.compilation.toolchain.reports.why_no_times(runs.compilation)
    return _LoggedCompile(reader, result, why_no_times=why_no_times)


def _data_of_compile(
    runs: CompilerRuns, logged: _LoggedCompile, stage: Stage, notes: Sequence[str], script: str
) -> TraceData:
    """Make a trace's data from a logged compile. Raises `RunError` if it failed before any IR."""
    compilation, reader = runs.compilation, logged.reader
    name, major = compilation.program_name, compilation.llvm_major
    failure = f"{name} {logged.result.failure}" if logged.result.failure else ""
    reader.finish(failure, logged.module)
    if reader.failure and not reader.tables.has_globals:
        raise RunError(reader.failure)
    all_notes = [*compilation.notes, *notes]
    if major not in (0, LLVM_MAJOR):
        all_notes.insert(0, f"{name} is built on LLVM {major}, so it was asked for a log.")
    if logged.why_no_times:
        all_notes.append(f"This trace has no times. {logged.why_no_times}")
    loaded_files = compilation.loaded_files
    data = data_of(
        reader,
        program=compilation.title,
        module=logged.module,
        assembly=logged.assembly,
        notes=all_notes,
        pipeline=f"{name}'s passes",
        path=str(compilation.path.resolve()) if compilation.path else "",
        language=compilation.language,
        source=compilation.source_text,
        made_from=(compilation.listed_in,) if compilation.listed_in else (),
        compiled_files=loaded_files.paths_and_contents() if loaded_files else (),
        received=compilation.received,
        followed_functions=tuple(logged.symbols),
        shell_script=_shell_script(compilation, stage),
        python_script=script,
    )
    return with_times(data, logged.time_trace) if logged.time_trace else data


def record_log(
    runs: CompilerRuns,
    names: Sequence[str],
    stage: Stage,
    notes: Sequence[str],
    script: str,
    *,
    needs_metadata: bool = False,
) -> TraceData:
    """Have a compiler print its log, and return the trace's data, with its times.

    `names` are the only functions to follow, if there are any. `notes` become hints, and `script`
    is the Python that makes the same trace. A compile that crashes is returned, and not raised.
    With `needs_metadata`, whole modules are dumped even if that makes a far longer log.
    """
    if runs.compilation.toolchain.is_jit:
        logged = _log_jit(runs, names, stage)
    else:
        logged = _log_compiler(runs, names, stage, needs_metadata)
    if logged.result.was_refused:
        printed = logged.reader.output.decode(errors="replace")
        if not runs.tolerate_warnings(printed):
            raise runs.error_for(logged.result, printed)
        return record_log(runs, names, stage, notes, script, needs_metadata=needs_metadata)
    return _data_of_compile(runs, logged, stage, notes, script)
