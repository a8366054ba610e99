"""Finds out which of a build's units are in a static library that is on disk."""

import collections
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

from passexplorer.support.markup import list_briefly
from passexplorer.toolchains.build import Archive, PrebuiltFile, Unit, UnitObject

_MAGIC, _THIN_MAGIC = b"!<arch>\n", b"!<thin>\n"
_HEADER_SIZE = 60
_INDEX_NAMES = (b"/", b"/SYM64/", b"__.SYMDEF", b"__.SYMDEF SORTED")


class _Member(NamedTuple):
    """A file in an archive."""

    # In a thin archive, this is its path from the archive's folder.
    name: str
    # Where its contents are in the archive. A thin archive does not have them.
    start: int
    size: int


def _members_in(file: BinaryIO, *, is_thin: bool) -> Iterator[_Member]:
    """Yield the members of an archive of GNU's or BSD's kind, which is read past its first line."""
    long_names = b""
    while len(header := file.read(_HEADER_SIZE)) == _HEADER_SIZE:
        name, size = header[:16].rstrip(), int(header[48:58])
        if size < 0:
            raise ValueError
        end = file.tell() + size
        is_table = name == b"//" or name in _INDEX_NAMES
        if name == b"//":
            long_names = file.read(size)
        elif name.startswith(b"#1/"):
            name = file.read(int(name[3:])).rstrip(b"\0")
        elif name.startswith(b"/") and not is_table:
            name = long_names[int(name[1:].rstrip(b" /")) :].partition(b"\n")[0]
        if not is_table and name not in _INDEX_NAMES:
            yield _Member(os.fsdecode(name.removesuffix(b"/")), file.tell(), end - file.tell())
        if is_table or not is_thin:
            file.seek(end + end % 2)


def _holds(path: str, contents: bytes) -> bool:
    """Whether a file is there, and has these contents."""
    return Path(path).is_file() and Path(path).read_bytes() == contents


def _unit_behind(member: _Member, file: BinaryIO, candidates: Sequence[Unit]) -> Unit | None:
    """Return the unit whose object on disk is a member of an archive, or None."""
    if not candidates:
        return None
    file.seek(member.start)
    contents = file.read(member.size)
    return next((unit for unit in candidates if _holds(unit.output, contents)), None)


def archive_of_units(path: str, units: Sequence[Unit]) -> tuple[Archive | None, str]:
    """Return an archive on disk as an `Archive` of units, or None; and a note for the user, or "".

    A member is a unit's only if it has the name and the bytes of that unit's object. If only some
    members are, there is no `Archive`, and the note says why.
    """
    units_by_name = collections.defaultdict(list)
    for unit in units:
        if unit.output:
            units_by_name[Path(unit.output).name].append(unit)
    try:
        with Path(path).open("rb") as file:
            magic = file.read(len(_MAGIC))
            if magic not in (_MAGIC, _THIN_MAGIC):
                return None, ""
            members = list(_members_in(file, is_thin=magic == _THIN_MAGIC))
            if magic == _THIN_MAGIC:
                return _thin_archive(path, members, units), ""
            owners = [_unit_behind(member, file, units_by_name[member.name]) for member in members]
    except (OSError, ValueError):
        # The linker will say what is wrong with it.
        return None, ""
    if owners and all(owners):
        return Archive(path, tuple(UnitObject(unit.name) for unit in owners if unit)), ""
    if not any(units_by_name[member.name] for member in members):
        return None, ""
    unknown = [member.name for member, unit in zip(members, owners, strict=True) if not unit]
    return None, (
        f"{Path(path).name} is linked as it is on disk, since the build does not make its "
        f"{list_briefly(unknown)}. To have it made anew, put its ar command and && before the link."
    )


def _thin_archive(path: str, members: Sequence[_Member], units: Sequence[Unit]) -> Archive | None:
    """Return a thin archive, which only names its members; or None if none is a unit's object."""
    names = {os.path.realpath(unit.output): unit.name for unit in units if unit.output}
    paths = [os.path.realpath(Path(path).parent / member.name) for member in members]
    if not names.keys() & set(paths):
        return None
    inputs = (UnitObject(names[file]) if file in names else PrebuiltFile(file) for file in paths)
    return Archive(path, tuple(inputs))


def contents_of_members(path: str) -> list[tuple[str, bytes]] | None:
    """Return the name and the contents of each member of an archive; None for any other file.

    Raises `OSError` or `ValueError` if the archive cannot be read.
    """
    with Path(path).open("rb") as file:
        magic = file.read(len(_MAGIC))
        if magic not in (_MAGIC, _THIN_MAGIC):
            return None
        contents = []
        for member in list(_members_in(file, is_thin=magic == _THIN_MAGIC)):
            if magic == _THIN_MAGIC:
                contents.append((member.name, Path(path).parent.joinpath(member.name).read_bytes()))
            else:
                file.seek(member.start)
                contents.append((member.name, file.read(member.size)))
        return contents
