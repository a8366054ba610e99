"""How rustc is made to look for undefined behaviour, and to assume less at one line."""

import enum
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from passexplorer.engine.compiler_jobs import PLUGIN
from passexplorer.ir.locations import Location
from passexplorer.toolchains.crate_compilation import LINE_TABLES
from passexplorer.toolchains.installed import LLVM_MAJOR, find_program
from passexplorer.toolchains.sanitizers import (
    SANITIZERS,
    FaultKind,
    Finding,
    findings_in,
    options_of,
)

_UNOPTIMISED = ("-Copt-level=0", "-Cdebuginfo=2", "-Cstrip=none")
PRECONDITION_CHECKS = "rustc's checks of unsafe code"
_ADDRESS_SANITIZER = next(tool for tool in SANITIZERS if tool.name == "AddressSanitizer")
WHY_NO_MEMORY_SANITIZER = "it needs a standard library that was built with it"
# With these, the optimiser is not told that references and boxes are the only way to their memory.
WITHOUT_NOALIAS = ("-Zmutable-noalias=no", "-Zbox-noalias=no")

_FAILED_CHECK = re.compile(
    r"panicked at (?P<file>.+):(?P<line>\d+):(?P<column>\d+):\n"
    r"(?P<message>(?:unsafe precondition\(s\) violated: |misaligned pointer dereference"
    r"|null pointer dereference|trying to construct an enum from an invalid value).*)"
)
_ADDRESS = re.compile(r"0x[0-9a-f]{8,}")
# The kind of fault for each pattern of those messages. The first that matches counts.
_KINDS = {
    "^misaligned": FaultKind.MISALIGNED,
    "^null pointer": FaultKind.NULL_POINTER,
    "invalid value": FaultKind.INVALID_VALUE,
    "get_unchecked|within the (slice|string)|in bounds": FaultKind.OUT_OF_BOUNDS,
    "unchecked_sh[lr]": FaultKind.SHIFT,
    "ptr::(add|sub|offset) ": FaultKind.POINTER_OVERFLOW,
}


class AssumptionEdit(enum.Enum):
    """A way to take assumptions away at one line. native/plugin/Assumptions.h has these names."""

    ASSUME_NOTHING = "assume-nothing"
    KEEP_ALIVE = "keep-alive"
    MAY_ALIAS = "may-alias"


def edit_arguments(edits: Sequence[tuple[AssumptionEdit, Location]]) -> tuple[str, ...]:
    """Return the arguments with which rustc makes some edits before its first pass."""
    passes = (
        f"-Cpasses={edit.value}<{place.line};{os.fsencode(place.file).hex()}>"
        for edit, place in edits
    )
    return LINE_TABLES, f"-Zllvm-plugins={PLUGIN}", *passes


def is_of_standard_library(place: Location) -> bool:
    """Whether a place is in the source of std, core or alloc."""
    return place.file.startswith("/rustc/") or "/lib/rustlib/" in place.file


def _failed_checks_in(printed: str, root: Path) -> Iterator[Finding]:
    """Yield each check that a program says has failed. rustc ran in or above `root`."""
    for check in _FAILED_CHECK.finditer(printed):
        message = _ADDRESS.sub("0x…", check["message"])
        kinds = (kind for pattern, kind in _KINDS.items() if re.search(pattern, message))
        paths = (Path(folder, check["file"]) for folder in (root, *root.parents))
        file = next((os.path.normpath(path) for path in paths if path.is_file()), check["file"])
        place = Location(file, int(check["line"]), int(check["column"]), "", None)
        yield Finding(PRECONDITION_CHECKS, next(kinds, FaultKind.OTHER), message, (place,))


def _address_sanitizer_variables() -> Mapping[str, str]:
    symbolizer = find_program([f"llvm-symbolizer-{LLVM_MAJOR}", "llvm-symbolizer"])
    return {_ADDRESS_SANITIZER.variable: options_of(_ADDRESS_SANITIZER, symbolizer)}


class RustCheck(NamedTuple):
    """A way to build a Rust program so that it reports undefined behaviour."""

    name: str
    # The arguments for each crate.
    arguments: tuple[str, ...]
    # This returns the variables to run the program with.
    variables: Callable[[], Mapping[str, str]]
    # This reads the program's standard error, given the build's root folder.
    findings_in: Callable[[str, Path], Iterator[Finding]]


CHECKS = (
    # Unlike -Cdebug-assertions, -Zub-checks turns on none of the program's own checks.
    RustCheck(PRECONDITION_CHECKS, (*_UNOPTIMISED, "-Zub-checks=yes"), dict, _failed_checks_in),
    RustCheck(
        _ADDRESS_SANITIZER.name,
        (*_UNOPTIMISED, "-Zsanitizer=address", "-Zsanitizer-recover=address"),
        _address_sanitizer_variables,
        lambda printed, _: findings_in(_ADDRESS_SANITIZER, printed),
    ),
)
