"""The toolchain for cargo.

cargo builds a crate's dependencies outside the user's tree, and is stopped when it starts rustc for
the crate itself. That command of rustc's is the compilation.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError
from passexplorer.support import shell
from passexplorer.support.markup import list_briefly
from passexplorer.toolchains import cargo_build, cargo_units, rustc_options
from passexplorer.toolchains.build import Build
from passexplorer.toolchains.cargo_command import SUBCOMMANDS, CargoCommand
from passexplorer.toolchains.cargo_units import CargoUnit
from passexplorer.toolchains.command_line import CommandLine, with_program_path
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.crate_compilation import compilation_of_crate, with_way_into_program
from passexplorer.toolchains.crates import Crate, is_in_crate
from passexplorer.toolchains.installed import cache_folder
from passexplorer.toolchains.rustc import Rustc
from passexplorer.toolchains.toolchain import LinkChoice, Toolchain

_NO_LINK_TIME_PASSES = "-Cembed-bitcode=no"


def _cargo_for(command: CommandLine, limits: Limits) -> CargoCommand:
    process = with_program_path(command.single_process())
    return CargoCommand(process, cache_folder() / "cargo", limits)


def _unit_holding(
    cargo: CargoCommand, units: list[CargoUnit], file: Path, limits: Limits
) -> tuple[CargoUnit, Crate]:
    """Return the unit that a file is part of, and its run of rustc."""
    for unit in cargo_units.units_that_may_hold(units, file):
        crate = cargo.build_up_to([unit], units).crate_of(unit)
        if unit.root == file or is_in_crate(crate, file, limits):
            return unit, crate
    built = list_briefly(dict.fromkeys(unit.title for unit in units if unit.is_requested))
    raise InputError(
        f"The command does not compile {file}. It builds {built}, and what that needs. "
        "Add -p with the file's package, or an option such as --example or --features."
    )


def _notes_on(unit: CargoUnit) -> list[str]:
    """Return a note for each way in which a unit's code is not that of the final program."""
    notes = []
    if unit.signature.is_test:
        notes.append(f"This is {unit.title}, with the test harness.")
    if unit.is_build_time_only and unit.kind != "custom-build":
        notes.append(f"This is {unit.title} as it is built for a build script or a macro to run.")
    return notes


def _may_be_optimised_again(unit: CargoUnit, crate: Crate) -> bool:
    """Whether a unit is a library with bitcode for the link of another unit."""
    is_library = "rlib" in rustc_options.crate_types(crate.args)
    is_linked = not (unit.is_last or unit.is_build_time_only)
    return is_library and is_linked and _NO_LINK_TIME_PASSES not in crate.args


class Cargo(Toolchain):
    """cargo build, cargo rustc and cargo run."""

    program_names = ("cargo",)

    def recognises(self, command: CommandLine) -> bool:
        """Whether the program is called cargo."""
        return command.program_name == "cargo"

    def command_with_arguments(self, text: str, args: Sequence[str]) -> str:
        """Return the `cargo rustc` command that also gives some arguments to the crate's rustc."""
        subcommands = "|".join(SUBCOMMANDS)
        parts = re.fullmatch(rf"(.*?\bcargo\b.*? )({subcommands})((?: .*)?)", text, re.DOTALL)
        assert parts
        start, subcommand, rest = parts.groups()
        options, _, passed_on = f"{rest} ".partition(" -- ")
        # After `cargo run`, what follows -- is for the program that it would run.
        rustc_words = passed_on if subcommand == "rustc" else ""
        return f"{start}rustc{options.rstrip()} -- {rustc_words}{shell.quoted(args)}"

    def compilation_for(self, command: CommandLine, limits: Limits) -> Compilation:
        """Return rustc's compilation of the crate that holds the file, or else of the library."""
        cargo = _cargo_for(command, limits)
        units = cargo.units()
        notes = cargo.notes_on_wrappers()
        if command.file:
            file = Path(command.process.folder, command.file).resolve()
            unit, crate = _unit_holding(cargo, units, file, limits)
        else:
            unit, *others = cargo_units.requested_units(units, cargo.manifest.parent)
            crate = cargo.build_up_to([unit], units).crate_of(unit)
            file = unit.root
            peers = [other.name for other in others if other.kind == unit.kind]
            if peers and unit.kind != "lib":
                notes.append(
                    f"This is {unit.title}. For {list_briefly(peers)}, give its file as file=."
                )
        notes += _notes_on(unit)
        compilation = compilation_of_crate(Rustc(), crate, limits)
        own_crates = cargo_build.own_crates_of(cargo, units)
        own_units = (other for other in units if other.is_local and not other.is_build_time_only)
        roots = tuple(dict.fromkeys(str(other.root) for other in own_units))
        compilation = compilation.replace(
            wanted_file=str(file), own_crates=own_crates, crate_roots=roots
        )
        if _may_be_optimised_again(unit, crate):
            graph = cargo_build.build_of(cargo, units, None).graph
            return with_way_into_program(compilation, graph, "", limits).with_notes(*notes)
        return compilation.with_notes(*notes)

    def build_for(self, command: CommandLine, choice: LinkChoice, limits: Limits) -> Build:
        """Return the crates that the command builds for its target. cargo builds the libraries."""
        if choice.command is not None:
            raise InputError("cargo links the program itself, so it takes no link=.")
        cargo = _cargo_for(command, limits)
        return cargo_build.build_of(cargo, cargo.units(), choice.target)
