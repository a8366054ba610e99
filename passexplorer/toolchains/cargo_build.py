"""Makes a Build of a cargo command: a unit for each crate that is compiled for the target."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence

from passexplorer.errors import InputError, did_you_mean
from passexplorer.support.markup import counted, list_briefly
from passexplorer.toolchains.build import Unit
from passexplorer.toolchains.cargo_command import CargoCommand
from passexplorer.toolchains.cargo_units import CargoUnit, package_folder
from passexplorer.toolchains.crate_builds import CrateBuild, CrateProgram, CrateUnit, UnreachedUnit
from passexplorer.toolchains.crate_graphs import CrateGraph, digest_of_libraries
from passexplorer.toolchains.rustc import Rustc


def _root_of(cargo: CargoCommand, planned: Sequence[CargoUnit]) -> str:
    """Return the folder that holds the manifest, and each package that the command asks for."""
    folders = [package_folder(unit) for unit in planned if unit.is_requested and unit.is_local]
    return os.path.commonpath([cargo.manifest.parent, *folders])


def _named_units(cargo: CargoCommand, planned: Sequence[CargoUnit]) -> dict[str, CargoUnit]:
    """Return the target's units by name, such as "core/src/lib.rs" or "serde-1.0.9/src/lib.rs"."""
    root = _root_of(cargo, planned)
    units = [unit for unit in planned if not unit.is_build_time_only]
    named = {}
    counts = Counter[str]()
    for unit in units:
        name = os.path.relpath(unit.root, root if unit.is_local else package_folder(unit).parent)
        if unit.signature.is_test and unit.kind not in ("test", "bench"):
            name += " (tests)"
        counts[name] += 1
        named[name if counts[name] == 1 else f"{name} #{counts[name]}"] = unit
    return named


def own_crates_of(cargo: CargoCommand, planned: Sequence[CargoUnit]) -> tuple[tuple[str, str], ...]:
    """Return the name of each crate that was not downloaded, and that of its unit in the Build."""
    named = _named_units(cargo, planned).items()
    return tuple((unit.name.replace("-", "_"), name) for name, unit in named if unit.is_local)


def _choose_program(units: Mapping[str, CargoUnit], target: str | None) -> tuple[str, str]:
    """Return the name of the unit that is the program; or else "", and the reason."""
    programs = {name: unit for name, unit in units.items() if unit.is_program}
    choices = [unit.name for unit in programs.values()]
    if target is not None:
        for name, unit in programs.items():
            if target in (name, unit.name):
                return name, ""
        listed = f" It builds {list_briefly(choices)}." if choices else ""
        advice = did_you_mean(target, choices) or listed
        raise InputError(f"The command builds no program {target}.{advice}")
    binaries = [
        name for name, unit in programs.items() if unit.kind == "bin" and not unit.signature.is_test
    ]
    candidates = binaries or list(programs)
    if len(candidates) == 1:
        return candidates[0], ""
    if not candidates:
        return "", "The command builds no program. Add --bin, --example or --test with its name."
    return "", f"The command builds {list_briefly(choices)}. Choose one with target=."


def build_of(cargo: CargoCommand, planned: Sequence[CargoUnit], target: str | None) -> CrateBuild:
    """Have cargo build the libraries that other crates need, and return the command's Build."""
    named = _named_units(cargo, planned)
    for_target = list(named.values())
    if not for_target:
        raise InputError("This cargo command builds nothing.")
    own_crates = own_crates_of(cargo, planned)
    program_name, why_no_link = _choose_program(named, target)
    reached = cargo.build_up_to(for_target, planned)
    crates = {
        name: reached.crates[unit.key] for name, unit in named.items() if unit.key in reached.crates
    }
    graph = CrateGraph(
        named_crates=tuple(crates.items()),
        cache=str(cargo.folder_of_variants),
        digest_of_sources=digest_of_libraries(list(crates.values())),
    )

    def unit_of(name: str, unit: CargoUnit) -> Unit:
        source = str(unit.root)
        if name not in crates:
            reason = reached.why_not_reached(unit)
            return UnreachedUnit(name=name, source=source, is_own=unit.is_local, reason=reason)
        return CrateUnit(
            name=name,
            source=source,
            is_own=unit.is_local,
            rustc=Rustc(),
            graph=graph,
            program_name=program_name,
            own_crates=own_crates,
        )

    tool = None
    if program_name in crates:
        own_names = frozenset(name for name in crates if named[name].is_local)
        tool = CrateProgram(graph=graph, name=program_name, own_names=own_names)
    elif program_name:
        why_no_link = reached.why_not_reached(named[program_name])
    notes = cargo.notes_on_wrappers()
    if left_out := len(planned) - len(for_target):
        notes.append(
            f"cargo also compiles {counted(left_out, 'crate')} for the build's own use, as build "
            "scripts, macros or what those need. They are in no program, and in no table."
        )
    in_order = sorted(named.items(), key=lambda item: (not item[1].is_local, item[0]))
    return CrateBuild(
        root=_root_of(cargo, planned),
        folder=cargo.working_folder,
        graph=graph,
        units=tuple(unit_of(name, unit) for name, unit in in_order),
        tool=tool,
        why_no_link=why_no_link,
        notes=tuple(notes),
    )
