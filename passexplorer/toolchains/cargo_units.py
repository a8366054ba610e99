"""Chooses the crate that the user means, among those that a cargo command would compile.

It goes by cargo's own plan, the unit graph. A unit is one run of rustc, so a library has several
if it is also built for a build script, or as a test.
"""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from passexplorer.errors import InputError, did_you_mean
from passexplorer.support.markup import list_briefly
from passexplorer.toolchains.cargo_wrapper import CrateSignature

_NOT_LIBRARIES = {"bin", "example", "test", "bench", "custom-build"}
_RUN_BY_THE_COMPILER = {"custom-build", "proc-macro"}


class CargoUnit(NamedTuple):
    """One run of rustc that cargo plans to make."""

    package: str  # cargo's id for it
    name: str
    kind: str  # lib, bin, example, test or bench, or one of the rarer ones
    profile: str
    signature: CrateSignature
    # Whether the command asks for it, and does not only need it.
    is_requested: bool
    # Whether it is built only to be run during the build, by a build script or a macro.
    is_build_time_only: bool
    # Whether no other unit needs it, as is so of a program.
    is_last: bool

    @property
    def root(self) -> Path:
        """The crate's root file, such as src/lib.rs."""
        return Path(self.signature.root)

    @property
    def key(self) -> str:
        """The unit's signature as text, by which its run of rustc is found."""
        return json.dumps(self.signature)

    @property
    def is_program(self) -> bool:
        """Whether it is an executable that the command asks for."""
        return self.is_requested and (self.signature.is_test or self.kind in ("bin", "example"))

    @property
    def is_local(self) -> bool:
        """Whether its package is in a folder of the user's, and was not downloaded."""
        return self.package.startswith("path+")

    @property
    def title(self) -> str:
        """What to call the unit in a sentence, such as "the library core"."""
        if self.kind == "custom-build":
            return "the build script"
        if self.signature.is_test and self.kind not in ("test", "bench"):
            return f"the tests of {self.name}"
        kind = self.kind if self.kind in _NOT_LIBRARIES else "library"
        return f"the {kind} {self.name}"


def _units_linked_into_program(graph: Any) -> set[int]:
    """Return the numbers of the units that are requested, or that are linked into those."""
    reached = set()
    pending = list(graph["roots"])
    while pending:
        number = pending.pop()
        if number in reached:
            continue
        reached.add(number)
        for dependency in graph["units"][number]["dependencies"]:
            kinds = graph["units"][dependency["index"]]["target"]["kind"]
            if _RUN_BY_THE_COMPILER.isdisjoint(kinds):
                pending.append(dependency["index"])
    return reached


def _unit_from_json(
    listed: Any, *, is_requested: bool, is_build_time_only: bool, is_last: bool
) -> CargoUnit:
    """Return a CargoUnit, from one entry of the JSON of cargo's unit graph."""
    target = listed["target"]
    profile = listed["profile"]
    signature = CrateSignature(
        root=str(Path(target["src_path"]).resolve()),
        is_test=listed["mode"] != "build",
        features=sorted(listed["features"]),
        level=profile["opt_level"],
        panic=profile["panic"],
        codegen_units=str(profile["codegen_units"] or ""),
        is_for_a_named_target=listed["platform"] is not None,
    )
    # Before Rust 1.77, an id had a form that cargo's own options do not take.
    package = re.sub(r"(\S+) (\S+) \(([^#]+).*\)", r"\3#\1@\2", listed["pkg_id"])
    return CargoUnit(
        package=package,
        name=target["name"],
        kind=target["kind"][0],
        profile=profile["name"],
        signature=signature,
        is_requested=is_requested,
        is_build_time_only=is_build_time_only,
        is_last=is_last,
    )


def units_in(unit_graph: bytes) -> list[CargoUnit]:
    """Return the units that `cargo build --unit-graph` printed, the likeliest to be meant first."""
    graph = json.loads(unit_graph)
    linked = _units_linked_into_program(graph)
    needed = {edge["index"] for listed in graph["units"] for edge in listed["dependencies"]}
    units = [
        _unit_from_json(
            listed,
            is_requested=number in graph["roots"],
            is_build_time_only=number not in linked,
            is_last=number not in needed,
        )
        for number, listed in enumerate(graph["units"])
        if listed["mode"] in ("build", "test", "bench")
    ]
    return sorted(
        units,
        key=lambda unit: (
            unit.is_build_time_only,
            unit.signature.is_test,
            unit.kind in _NOT_LIBRARIES,
            not unit.is_requested,
            unit.kind != "bin",
        ),
    )


def package_folder(unit: CargoUnit) -> Path:
    """Return the nearest folder above a unit's first file that has a Cargo.toml."""
    folders = (folder for folder in unit.root.parents if (folder / "Cargo.toml").is_file())
    return next(folders, unit.root.parent)


def _units_of_nearest_package(units: Iterable[CargoUnit], path: Path) -> list[CargoUnit]:
    """Return the units of the innermost package whose folder holds a path."""
    with_folders = [(package_folder(unit), unit) for unit in units]
    enclosing = [folder for folder, _ in with_folders if path.is_relative_to(folder)]
    innermost = max(enclosing, default=None)
    return [unit for folder, unit in with_folders if folder == innermost]


def requested_units(units: list[CargoUnit], folder: Path) -> list[CargoUnit]:
    """Return the units that a command in a folder may mean if no file is named, likeliest first."""
    candidates = [unit for unit in units if unit.is_requested]
    if len({unit.package for unit in candidates}) > 1:
        names = dict.fromkeys(unit.name for unit in candidates)
        candidates = _units_of_nearest_package(candidates, folder)
        if not candidates:
            raise InputError(
                f"The command builds {list_briefly(names)}. Choose one with file=, as in "
                'file="core/src/lib.rs", or with -p.'
            )
    if not candidates:
        raise InputError("This cargo command builds nothing.")
    return candidates


def units_that_may_hold(units: list[CargoUnit], file: Path) -> list[CargoUnit]:
    """Return the units that a file may be part of, in the order in which to try them."""
    if not file.is_file():
        siblings = (sibling.name for sibling in file.parent.glob("*.rs"))
        raise InputError(f"There is no file {file}.{did_you_mean(file.name, siblings)}")
    starting_there = [unit for unit in units if unit.root == file]
    return starting_there[:1] or _units_of_nearest_package(units, file)
