"""Makes a run's data of what LLVM printed between passes."""

import contextlib
import gc
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from passexplorer.errors import InputError
from passexplorer.runners.log import stream
from passexplorer.runners.log.notes import notes_on
from passexplorer.runners.log.reader import Reader
from passexplorer.runners.log.runner import LogRunner
from passexplorer.runners.log.tables import NO_NODES
from passexplorer.runners.runner import RecordedRun
from passexplorer.store import checking
from passexplorer.store.data import TraceData
from passexplorer.store.received import Received
from passexplorer.store.rows import dtype_of
from passexplorer.store.schema import Document, DocumentRow, Kind
from passexplorer.support import files
from passexplorer.tasks.progress import progress

# How many objects may be made between two looks for cycles. Python's own figure is 700 or 2,000.
_COLLECTION_THRESHOLD = 100_000


@contextlib.contextmanager
def _fewer_collections() -> Iterator[None]:
    """Reading makes many objects and few cycles. Looking for those would take a tenth longer."""
    usual = gc.get_threshold()
    # Another thread's reading may have raised it, and will then put it back.
    if is_raised := 0 < usual[0] < _COLLECTION_THRESHOLD:
        gc.set_threshold(_COLLECTION_THRESHOLD, *usual[1:])
    try:
        yield
    finally:
        if is_raised:
            gc.set_threshold(*usual)


def read_dumps(dumps: Iterable[stream.Dump]) -> Reader:
    """A reader that has taken them all in."""
    reader, size = Reader(), 0
    with progress("Reading the log", "MB") as report, _fewer_collections():
        for dump in dumps:
            reader.read(dump)
            report((size := size + len(dump.text)) // 10**6)
    return reader


def data_of(
    reader: Reader,
    *,
    program: str,
    module: str = "",
    assembly: str = "",
    notes: Iterable[str] = (),
    **known: Any,
) -> TraceData:
    """The data of a finished reader. `module` is the optimised one, if the log lacks it."""
    tables, gaps, steps = reader.tables, reader.gaps, reader.steps
    if not (module or gaps.has_parts or len(gaps.compilations) > 1):
        module = reader.module_text.lstrip("\n")
    is_cut_short = bool(reader.failure) and reader.optimised >= 2 * len(steps) - 1
    if not tables.has_globals:
        tables.add(-1, 0, Kind.PREAMBLE, "", NO_NODES)
    texts = {
        Document.MODULE: (reader.optimised, module.encode() * (not is_cut_short)),
        Document.ASSEMBLY: (2 * len(steps), assembly.encode()),
    }
    rows, end = [], 0
    for kind, (slot, text) in texts.items():
        if text:
            rows.append((kind, (slot + 1) // 2, tables.version_at(slot), end := end + len(text)))
    if steps:
        steps[-1] = steps[-1]._replace(printed=len(reader.output))
    facts: dict[str, Any] = {"path": "", "language": "llvm", "source": "", **known}
    facts.setdefault("pipeline", "the logged passes")
    return TraceData(
        **facts,
        **tables.fields(steps, reader.unfinished),
        program=program,
        command="# A log does not tell which pipeline ran, so there is no command for opt.",
        switched_off=(),
        generates_code=reader.has_machine_code,
        starts_from_mir=False,
        prints_at_every_step=False,
        has_target=True,
        notes=(*notes, *notes_on(gaps)),
        is_complete=not reader.failure,
        failure=reader.failure,
        has_times=False,
        output=bytes(reader.output),
        documents=np.array(rows, dtype_of(DocumentRow)),
        document_bytes=np.frombuffer(b"".join(text for _, text in texts.values()), np.uint8),
    )


def is_log(path: Path) -> bool:
    """Whether a file has a dump's banner in its first quarter of a megabyte."""
    try:
        with contextlib.closing(stream.chunks_of(path, is_limited=False)) as chunks:
            return stream.has_banner(next(chunks, ""))
    except InputError:
        return False


def read_log_file(file: Path, *, every_pass: bool | None) -> RecordedRun:
    """The run that a log file shows. See `px.read_log`."""
    name = files.printable(file.name)
    reader = read_dumps(stream.dumps_in(stream.chunks_of(file)))
    reader.finish(every_pass=every_pass)
    if not reader.tables.has_globals:
        if reader.module_text and not reader.failure:
            raise InputError(
                f"The module in {name} has no functions. A compiler leaves out those that are "
                "unused and static or inline. rustc also leaves out generic and small ones: mark "
                "yours #[inline(never)]."
            )
        if reader.gaps.homeless_loops:
            raise InputError(
                f"{name} has only dumps of loops, and none of their functions. Make it again "
                "with -print-loop-func-scope, or with -print-module-scope on an older LLVM."
            )
        words = f" It ends with:\n{reader.failure}" * bool(reader.failure)
        raise InputError(
            f"{name} has no whole dump of IR. Make a log as with: "
            f"clang -O2 -c f.c -mllvm -print-after-all 2> f.log{words and '.'}{words}"
        )
    data = data_of(reader, program=name, made_from=(str(file.resolve()),), received=Received(name))
    try:
        checking.check(data)
    except ValueError as problem:
        raise InputError(f"{name} is too damaged to read: {problem}. Make it again.") from None
    return RecordedRun(data, LogRunner("another compiler"))
