"""Reads the optimisation record that a compiler writes: its remarks, as YAML."""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from passexplorer.ir.locations import files_in, tidy_path
from passexplorer.store.data import TraceData
from passexplorer.store.history import History
from passexplorer.store.remarks import PassRemark, Remark, RemarkArgument

if TYPE_CHECKING:
    import yaml

# A record's other tags, such as !AnalysisAliasing, are all kinds of analysis.
_KIND_OF_TAG = {"!Passed": "passed", "!Missed": "missed", "!Failure": "missed"}
_NO_PLACE = ("", 0, 0)


def _fields_of(mapping: yaml.Node) -> dict[str, Any]:
    """Return the nodes of a YAML mapping by their keys."""
    return {key.value: value for key, value in mapping.value}


def _path_finder(data: TraceData, folder: str) -> Callable[[str], str]:
    """Return a function from a file's name in a record to its whole path.

    A record has only the name from the debug information, which may be relative to a folder above
    the one that the compiler ran in. The module's debug information has that folder.
    """
    files = files_in(History(data).metadata(data.last_version).all())
    paths = sorted({tidy_path(file.path) for file in files}, key=len)

    @functools.cache
    def whole_path(name: str) -> str:
        """The debug information's path for a file name, or else that name within `folder`."""
        in_folder = tidy_path(str(PurePath(folder, name)))
        if in_folder in paths:
            return in_folder
        ending = f"/{tidy_path(name)}"
        return next((path for path in paths if f"/{path}".endswith(ending)), in_folder)

    return whole_path


def read_record(record: bytes, data: TraceData, folder: str) -> list[PassRemark]:
    """Return the remarks in a record, in the order in which they were made, with no steps.

    `data` has the IR that the compiler worked on, and `folder` is where it ran. A message
    has all of its remark's arguments, since a record does not mark those that are not printed.
    """
    # Importing this takes as long as a small run does, and only another LLVM's remarks need it.
    import yaml

    whole_path = _path_finder(data, folder)

    def place_of(location: yaml.Node | None) -> tuple[str, int, int]:
        """The file, line and column of a YAML location, or `_NO_PLACE` for None."""
        if location is None:
            return _NO_PLACE
        fields = _fields_of(location)
        line, column = int(fields["Line"].value), int(fields["Column"].value)
        return whole_path(fields["File"].value), line, column

    def argument_of(node: yaml.Node) -> RemarkArgument:
        """A remark's argument, from its YAML node: its key, its value and any location."""
        key, value = node.value[0]
        location = node.value[1][1] if len(node.value) > 1 else None
        return RemarkArgument(key.value, value.value, *place_of(location))

    remarks = []
    # Nodes keep their tags and have all values as text, and libyaml makes them without Python.
    for document in yaml.compose_all(record.decode(errors="replace"), yaml.CBaseLoader):
        fields = _fields_of(document)
        file, line, column = place_of(fields.get("DebugLoc"))
        arguments = tuple(map(argument_of, fields["Args"].value)) if "Args" in fields else ()
        remark = Remark(
            step=None,
            kind=_KIND_OF_TAG.get(document.tag, "analysis"),
            function=fields["Function"].value,
            line=line,
            message="".join(argument.value for argument in arguments),
            file=file,
            column=column,
            identifier=fields["Name"].value,
            hotness=int(fields["Hotness"].value) if "Hotness" in fields else None,
            arguments=arguments,
        )
        remarks.append(PassRemark(fields["Pass"].value, remark))
    return remarks
