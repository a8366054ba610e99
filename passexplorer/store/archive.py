"""A trace as one file. docs/reference/saving.md describes the format."""

import dataclasses
import io
import json
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from passexplorer.errors import InputError
from passexplorer.store import checking, schema
from passexplorer.store.data import STEP, UNKNOWN_TIME, TraceData, with_unknown_times
from passexplorer.store.imports import Import
from passexplorer.store.received import Received
from passexplorer.store.remarks import Remark, RemarkArgument
from passexplorer.store.rows import dtype_of
from passexplorer.store.saved_inputs import SavedCommand, SavedInputs
from passexplorer.support.files import FileKind, printable
from passexplorer.tasks.progress import progress, tick

EXTENSION = ".pxtrace"
MOST_BYTES = 8 * 2**30
_FORMAT = "passexplorer trace"
_INDEX, _INPUT = "trace.json", "input"
# Only a trace of a compiler's back end has this member.
_BACK_END_INPUT = "back_end_input"
# Only a trace without full debug information may have this member.
_VARIABLES = "variables"
# The index is the first member, and its name follows ZIP's header of 30 bytes.
SAVED_TRACE = FileKind("a saved trace", rb"(?s)PK\x03\x04.{26}trace\.json")
_COMPRESSIONS = {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}
_PIECE_BYTES = 2**22
_SIGNS_OF_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, NotImplementedError, RuntimeError),
    *(ValueError, LookupError, TypeError, AttributeError),
)
_TABLES: dict[str, np.dtype[Any]] = {
    name: kind.newbyteorder("<")
    for name, kind in {
        **dict.fromkeys(("steps", "unfinished"), STEP),
        **dict.fromkeys(("document_bytes", "node_bytes", "output"), np.dtype("u1")),
        "numbers": np.dtype("u4"),
        "members": dtype_of(schema.MemberRow),
        "analyses": dtype_of(schema.AnalysisRow),
        "documents": dtype_of(schema.DocumentRow),
        "deltas": dtype_of(schema.DeltaRow),
        "nodes": dtype_of(schema.NodeRow),
        "placements": dtype_of(schema.PlacementRow),
        "replacements": dtype_of(schema.ReplacementRow),
    }.items()
}


def _add(archive: zipfile.ZipFile, name: str, contents: bytes) -> None:
    """Write one member of the archive, in pieces so that saving can be interrupted."""
    with archive.open(name, "w", force_zip64=True) as member:
        for start in range(0, len(contents), _PIECE_BYTES):
            member.write(contents[start : start + _PIECE_BYTES])
            tick()


def write(
    file: BinaryIO, data: TraceData, headers: Sequence[tuple[str, str]], inputs: SavedInputs | None
) -> None:
    """Write the data, each header's path and text, and any inputs with which to run it again."""
    fields = {field.name: getattr(data, field.name) for field in dataclasses.fields(data)}
    del fields["made_from"], fields["compiled_files"], fields["received"]
    del fields["run_for_variables"]
    if data.imports is None:
        del fields["imports"]
    fields["has_times"] = bool((data.steps["nanoseconds"] != UNKNOWN_TIME).any())
    fields["output"] = np.frombuffer(data.output, np.uint8)
    tables = {name: fields.pop(name).astype(kind, copy=False) for name, kind in _TABLES.items()}
    run = None
    if inputs:
        run = {
            "settings": inputs.settings,
            "compiler": inputs.compiler,
            "types": inputs.types,
            "arguments": inputs.arguments,
            "command": inputs.command.text,
            "command_pipeline": inputs.command.pipeline,
            "has_all_arguments": inputs.command.is_saved_whole,
        }
    index = {"format": _FORMAT, **fields, "headers": headers, "run": run}
    archive = zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=3)
    with progress("Saving the trace"), archive:
        _add(archive, _INDEX, json.dumps(index).encode())
        _add(archive, _INPUT, inputs.module if inputs else b"")
        if inputs and inputs.back_end_input:
            _add(archive, _BACK_END_INPUT, inputs.back_end_input)
        if data.run_for_variables:
            _add(archive, _VARIABLES, data.run_for_variables)
        for name, rows in tables.items():
            _add(archive, name, rows.tobytes())


def is_archive(path: Path) -> bool:
    """Whether a file is named as a saved trace, or starts as one."""
    try:
        with path.open("rb") as file:
            return path.suffix == EXTENSION or _starts_as_saved_trace(file.read(64))
    except OSError as problem:
        raise InputError(f"{printable(path)} cannot be read: {problem.strerror}.") from None


def _starts_as_saved_trace(start: bytes) -> bool:
    """Whether a file's first bytes are those of a saved trace."""
    return start.startswith(b"PK\3\4") and _INDEX.encode() in start


def _member(archive: zipfile.ZipFile, name: str) -> bytearray:
    """Read one member of the archive, in pieces so that reading can be interrupted."""
    contents = bytearray()
    with archive.open(name) as member:
        while piece := member.read(_PIECE_BYTES):
            contents += piece
            tick()
    return contents


def _items(value: object) -> tuple[Any, ...]:
    """A list from the JSON index, as a tuple. Raises `TypeError` for any other value."""
    if not isinstance(value, list):
        raise TypeError(f"a {type(value).__name__} stands for a list")
    return tuple(value)


def _remark(row: list[Any]) -> Remark:
    """Rebuild a remark from its row in the JSON index."""
    *columns, arguments = row
    return Remark._make([*columns, tuple(map(RemarkArgument._make, _items(arguments)))])


def _contents(archive: zipfile.ZipFile, path: Path) -> tuple[TraceData, SavedInputs | None]:
    """Read and check an open archive's trace, and any inputs for running it again."""
    if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
        raise InputError(f"{printable(path)} unpacks past the limit of {MOST_BYTES // 2**30} GB.")
    if {member.compress_type for member in archive.infolist()} - _COMPRESSIONS:
        raise ValueError("it is packed by a method other than deflate")
    fields: dict[str, Any] = json.loads(_member(archive, _INDEX))
    if fields.pop("format", None) != _FORMAT:
        raise InputError(f"{printable(path)} is not a saved trace.")
    if (version := fields["format_version"]) > schema.FORMAT_VERSION:
        raise InputError(
            f"{printable(path)} was saved by a newer passexplorer, in format {version}. This one "
            f"reads up to format {schema.FORMAT_VERSION}. Upgrade it."
        )
    run = fields.pop("run")
    fields |= {name: np.frombuffer(_member(archive, name), kind) for name, kind in _TABLES.items()}
    fields["output"] = fields["output"].tobytes()
    fields.setdefault("followed_functions", [])
    has_times = fields.pop("has_times", True)
    if not isinstance(has_times, bool):
        raise TypeError("has_times has a value of the wrong type")
    if not has_times:
        fields["steps"] = with_unknown_times(fields["steps"])
    for name in ("switched_off", "library_folders", "notes", "followed_functions"):
        fields[name] = _items(fields[name])
    if fields["remarks"] is not None:
        fields["remarks"] = tuple(map(_remark, _items(fields["remarks"])))
    if fields.get("imports") is not None:
        fields["imports"] = tuple(Import._make(_items(row)) for row in _items(fields["imports"]))
    headers = tuple(map(_items, _items(fields.pop("headers") or [])))
    fields["received"] = Received(
        printable(path.name), headers, printable(Path(fields["path"]).parent)
    )
    fields |= {"made_from": (str(path.resolve()),), "compiled_files": ()}
    has_variables = _VARIABLES in archive.namelist()
    fields["run_for_variables"] = bytes(_member(archive, _VARIABLES)) if has_variables else b""
    data = TraceData(**fields)
    checking.check(data)
    if run is None:
        return data, None
    settings, compiler, types = run["settings"], run["compiler"], run.get("types", "")
    arguments = run.get("arguments", [])
    has_kinds = isinstance(settings, dict) and isinstance(arguments, list)
    command = SavedCommand(
        run.get("command", ""),
        run.get("command_pipeline", ""),
        run.get("has_all_arguments") is True,
    )
    texts = (compiler, types, command.text, command.pipeline, *arguments)
    if not (has_kinds and all(isinstance(text, str) for text in texts)):
        raise TypeError("run has a value of the wrong type")
    back_end_input = b""
    if _BACK_END_INPUT in archive.namelist():
        back_end_input = bytes(_member(archive, _BACK_END_INPUT))
    module = bytes(_member(archive, _INPUT))
    return data, SavedInputs(
        module, settings, compiler, types, tuple(arguments), back_end_input, command
    )


def read(path: Path) -> tuple[TraceData, SavedInputs | None]:
    """Read a saved trace's data, and any inputs for running it again.

    Raises `InputError` for a file that is missing, cut off, damaged or newer.
    """
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{printable(path)} is not a regular file.")
        file = path.open("rb")
    except OSError as problem:
        raise InputError(f"{printable(path)} cannot be read: {problem.strerror}.") from None
    with file, progress("Reading the trace"):
        start = file.read(64)
        if not start or (len(start) < 64 and start.startswith(b"PK"[: len(start)])):
            raise InputError(f"{printable(path)} is {'cut off' if start else 'empty'}.")
        if not zipfile.is_zipfile(file):
            if _starts_as_saved_trace(start):
                raise InputError(
                    f"{printable(path)} is cut off: its end is missing. Copy it again."
                )
            raise InputError(
                f"{printable(path)} is not a saved trace. For a compiler's log, use px.read_log."
            )
        try:
            with zipfile.ZipFile(file) as archive:
                if _INDEX not in archive.namelist() and not _starts_as_saved_trace(start):
                    raise InputError(f"{printable(path)} is not a saved trace.")
                return _contents(archive, path)
        except _SIGNS_OF_DAMAGE as problem:
            raise InputError(f"{printable(path)} is damaged: {problem}") from None


def read_run_for_variables(saved: TraceData) -> TraceData:
    """Unpack a saved trace's `run_for_variables`. Raises `InputError` if that is damaged."""
    path = Path(saved.made_from[0])
    try:
        with zipfile.ZipFile(io.BytesIO(saved.run_for_variables)) as archive:
            data, _ = _contents(archive, path)
    except _SIGNS_OF_DAMAGE as problem:
        raise InputError(f"The variables in {printable(path)} are damaged: {problem}") from None
    return dataclasses.replace(data, received=saved.received)
