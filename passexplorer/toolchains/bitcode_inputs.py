"""Finds the bitcode among a link's inputs that the build does not make: objects and members."""

import itertools
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from passexplorer.engine import llvm
from passexplorer.engine.limits import Limits
from passexplorer.engine.refusals import BadInputError
from passexplorer.engine.request import Request
from passexplorer.errors import InputError
from passexplorer.toolchains import archives, driver_words
from passexplorer.toolchains.build import Link, PrebuiltFile

_BITCODE_MAGIC = b"BC\xc0\xde"
_FAT_SECTION = b".llvm.lto\0"


class BitcodeFile(NamedTuple):
    """An object, or a member of an archive, that holds bitcode which the link optimises."""

    # Its whole path. That of a member is "ARCHIVE(MEMBER)".
    name: str
    # The path of the object, or the member's name.
    object_name: str
    contents: bytes

    @property
    def is_fat(self) -> bool:
        """Whether it is machine code that has the bitcode in a section."""
        return not self.contents.startswith(_BITCODE_MAGIC)


@dataclass(frozen=True)
class BitcodeInput:
    """The bitcode of one `BitcodeFile`."""

    name: str
    bitcode: bytes = field(repr=False)
    # Whether it is for ThinLTO, and not for full LTO.
    is_thin: bool


def uses_fat_objects(link: Link) -> bool:
    """Whether a link takes the bitcode of fat objects, and not their machine code."""
    options = link.options
    asks_for_them = driver_words.last_of(options, "-f(no-)?fat-lto-objects") == "-ffat-lto-objects"
    if asks_for_them and driver_words.asks_for_lto(options):
        return True
    return any("--fat-lto-objects" in word.split(",") for word in options)


def _files_named_by_options(link: Link) -> Iterator[str]:
    """Yield the archives that -l finds in the folders of -L, and the files that -Wl names."""
    options = ["".join(argument.words) for argument in driver_words.arguments_in(link.options)]
    folders = [option[2:] for option in options if option.startswith("-L")]
    for option in options:
        if option.startswith("-l"):
            name = option[3:] if option.startswith("-l:") else f"lib{option[2:]}.a"
            paths = (Path(link.folder, folder, name) for folder in folders)
            yield from map(str, itertools.islice(filter(Path.is_file, paths), 1))
        elif option.startswith("-Wl,"):
            pieces = (piece for piece in option.split(",") if piece.endswith((".o", ".a")))
            yield from (str(Path(link.folder, piece)) for piece in pieces)


def prebuilt_paths(link: Link) -> list[str]:
    """Return the files that a link reads from the disk as they are, without the system's."""
    paths = [file.path for file in link.inputs_and_members() if isinstance(file, PrebuiltFile)]
    paths += map(os.path.normpath, _files_named_by_options(link))
    return [path for path in dict.fromkeys(paths) if os.path.isfile(path)]  # noqa: PTH113


def bitcode_files(link: Link) -> Iterator[BitcodeFile]:
    """Yield each of a link's prebuilt inputs whose bitcode it would optimise."""
    takes_fat = uses_fat_objects(link)

    def has_bitcode(contents: bytes) -> bool:
        """Whether the link would find bitcode in an object."""
        return contents.startswith(_BITCODE_MAGIC) or (takes_fat and _FAT_SECTION in contents)

    for path in prebuilt_paths(link):
        if ".so" in Path(path).suffixes:
            continue
        try:
            members = archives.contents_of_members(path)
            if members is None:
                files = [BitcodeFile(path, path, Path(path).read_bytes())]
            else:
                files = [
                    BitcodeFile(f"{path}({Path(name).name})", Path(name).name, contents)
                    for name, contents in members
                ]
        except (OSError, ValueError):
            # The linker will say what is wrong with it.
            continue
        yield from (file for file in files if has_bitcode(file.contents))


def read_bitcode(file: BitcodeFile, limits: Limits) -> BitcodeInput:
    """Return a file's bitcode, and its kind. Raises `InputError` if LLVM cannot read it."""
    try:
        bitcode = llvm.bitcode_in(file.contents, limits) if file.is_fat else file.contents
        outcome = llvm.check(Request(ir=bitcode, name=file.name), limits, prints=True)
        module: bytes = outcome.value("Reading the bitcode")
    except BadInputError as problem:
        raise InputError(f"{file.name} is not bitcode that LLVM can read: {problem}") from None
    # clang gives the first flag to any bitcode with a summary, and the second for full LTO.
    flags = set(re.findall(rb'^!\d+ = !\{i32 1, !"(EnableSplitLTOUnit|ThinLTO)"', module, re.M))
    return BitcodeInput(file.name, bitcode, is_thin=flags == {b"EnableSplitLTOUnit"})
