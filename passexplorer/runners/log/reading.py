"""Makes a run's data of what LLVM printed between passes."""

import contextlib
import dataclasses
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from passexplorer.errors import InputError
from passexplorer.runners.log import stream
from passexplorer.runners.log.notes import notes_on
from passexplorer.runners.log.reader import LogReader
from passexplorer.runners.log.runner import LogRunner
from passexplorer.runners.log.tables import INPUT, NO_NODES
from passexplorer.runners.runner import RecordedRun
from passexplorer.store import checking
from passexplorer.store.data import TraceData
from passexplorer.store.dump_coverage import LOGGED_PASSES
from passexplorer.store.received import Received
from passexplorer.store.rows import Rows, dtype_of
from passexplorer.store.schema import Document, DocumentRow, Kind
from passexplorer.support import files
from passexplorer.support.garbage import fewer_collections
from passexplorer.tasks.progress import progress

# What -print-changed prints above the module that the first pass is given.
START_BANNER = "*** IR Dump At Start ***"
_LOG_FILE_NOTE = "A log file has no times or remarks. px.record gets them from the compiler."


def read_dumps(dumps: Iterable[stream.Dump]) -> LogReader:
    """Return a new reader that has been given all these dumps, and has yet to be finished."""
    reader = LogReader()
    size = 0
    with progress("Reading the log", "MB") as report, fewer_collections():
        for dump in dumps:
            reader.read(dump)
            size += len(dump.text)
            report(size // 10**6)
    return reader


def _documents(reader: LogReader, module: str, assembly: str) -> tuple[Rows, Rows]:
    """Return the rows and the bytes of a log's documents: its results, and its dumps' coverage."""
    last_slot = 2 * len(reader.steps)
    if reader.failure and reader.optimised >= last_slot - 1:
        # The run failed before the pipeline came to its result.
        module = ""
    # This tells where the passes on IR ended, even if no dump has the whole module there.
    coverage_slot = last_slot if reader.optimised == INPUT else reader.optimised
    documents = (
        (Document.MODULE, reader.optimised, module),
        (Document.ASSEMBLY, last_slot, assembly),
        (Document.ANSWER, coverage_slot, reader.coverage().to_json()),
    )
    rows = []
    contents = bytearray()
    for kind, slot, text in documents:
        if text:
            contents += text.encode()
            rows.append((kind, (slot + 1) // 2, reader.tables.version_at(slot), len(contents)))
    return np.array(rows, dtype_of(DocumentRow)), np.frombuffer(contents, np.uint8)


def data_of(
    reader: LogReader,
    *,
    program: str,
    module: str = "",
    assembly: str = "",
    notes: Iterable[str] = (),
    **known_fields: Any,
) -> TraceData:
    """Return the data of a finished reader. `module` is the optimised one, if the log lacks it.

    `known_fields` are fields of TraceData that a log does not tell, such as the `source`.
    """
    tables, gaps, steps = reader.tables, reader.gaps, reader.steps
    if not (module or gaps.has_parts or len(gaps.compilations) > 1):
        module = reader.module_text.lstrip("\n")
    if not tables.has_globals:
        tables.add(-1, 0, Kind.PREAMBLE, "", NO_NODES)
    documents, document_bytes = _documents(reader, module, assembly)
    if steps:
        steps[-1] = steps[-1]._replace(printed=len(reader.output))
    known_fields = {"path": "", "language": "llvm", "source": "", **known_fields}
    is_users_log = known_fields.setdefault("pipeline", LOGGED_PASSES) == LOGGED_PASSES
    return TraceData(
        **known_fields,
        **tables.fields(steps, reader.unfinished),
        program=program,
        command="# A log does not tell which pipeline ran, so there is no command for opt.",
        switched_off=(),
        generates_code=reader.has_machine_code,
        starts_from_mir=False,
        prints_at_every_step=False,
        has_target=True,
        notes=(*notes, *notes_on(gaps, with_advice=is_users_log)),
        is_complete=not reader.failure,
        failure=reader.failure,
        output=bytes(reader.output),
        documents=documents,
        document_bytes=document_bytes,
    )


def data_of_module(module: str, program: str, like: TraceData | None = None) -> TraceData:
    """Return the data of a run with no steps, whose one version is a module that LLVM printed.

    If `like` is given, the data has that run's source, path and language.
    """
    # The banner after it tells the reader that the module has not been cut off.
    log = f"{START_BANNER}\n{module}\n*** IR Pass PassManager<Module> on [module] ignored ***\n"
    reader = read_dumps(stream.dumps_in([log]))
    reader.finish()
    data = data_of(reader, program=program)
    if like is None:
        return data
    fields = ("path", "language", "source", "library_folders", "received")
    return dataclasses.replace(data, **{name: getattr(like, name) for name in fields})


def is_log(path: Path) -> bool:
    """Tell whether a file has a dump's banner in its first quarter of a megabyte."""
    try:
        with contextlib.closing(stream.chunks_of(path, is_limited=False)) as chunks:
            return stream.has_banner(next(chunks, ""))
    except InputError:
        return False


def _why_no_functions(reader: LogReader, name: str) -> str:
    """Return the message for a log file in which no function or variable was found."""
    if reader.module_text and not reader.failure:
        return (
            f"The module in {name} has no functions. A compiler leaves out those that are "
            "unused and static or inline. rustc also leaves out generic and small ones: mark "
            "yours #[inline(never)]."
        )
    if reader.gaps.loops_without_function:
        return (
            f"{name} has only dumps of loops, and none of their functions. Make it again "
            "with -print-loop-func-scope, or with -print-module-scope on an older LLVM."
        )
    message = (
        f"{name} has no whole dump of IR. Make a log as with: "
        "clang -O2 -c f.c -mllvm -print-after-all 2> f.log"
    )
    return f"{message}. It ends with:\n{reader.failure}" if reader.failure else message


def read_log_file(file: Path, *, every_pass: bool | None) -> RecordedRun:
    """Return the run that a log file shows. `every_pass` is the argument of `px.read_log`."""
    name = files.printable(file.name)
    reader = read_dumps(stream.dumps_in(stream.chunks_of(file)))
    reader.finish(every_pass=every_pass)
    if not reader.tables.has_globals:
        raise InputError(_why_no_functions(reader, name))
    data = data_of(reader, program=name, made_from=(str(file.resolve()),), received=Received(name))
    data = dataclasses.replace(data, notes=(*data.notes, _LOG_FILE_NOTE))
    try:
        checking.check(data)
    except ValueError as problem:
        raise InputError(f"{name} is too damaged to read: {problem}. Make it again.") from None
    return RecordedRun(data, LogRunner("another compiler"))
