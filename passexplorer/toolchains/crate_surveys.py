"""The run of rustc that makes a crate's real compile tell of its time and its remarks."""

from collections.abc import Mapping
from typing import NamedTuple

from passexplorer.engine.compiler_jobs import PLUGIN, WORK, Process
from passexplorer.engine.limits import Limits
from passexplorer.toolchains import rustc_options
from passexplorer.toolchains.crate_builds import CrateUnit
from passexplorer.toolchains.crate_compilation import LINE_TABLES, variables_for_line_tables
from passexplorer.toolchains.crates import Crate, needed_by
from passexplorer.toolchains.installed import LLVM_MAJOR
from passexplorer.toolchains.rustc_installed import allowing_unstable_options, rustc_of
from passexplorer.toolchains.rustc_options import LinkTime
from passexplorer.toolchains.surveys import SURVEY_VARIABLE

_NOTE_ON_FRONT_END = (
    "For a crate, front_end_seconds is all of rustc's time outside LLVM's passes. The time of the "
    "system's linker is in no row, and nor is the code of the standard library that it adds."
)
_NOTE_ON_LINK = (
    "With lto, the program's rustc makes the code of every crate. Each function is in the row of "
    "the crate that compiled it, and the standard library's are in the link's."
)
_NOTE_ON_OTHER_PROGRAMS = (
    "{} also links its libraries with lto. Its row has only its own crate's part of that. Choose "
    "it with target= to see the rest."
)
_NOTE_ON_OTHER_LLVM = (
    "{} cannot load our plugin, which takes a rustc on LLVM {}. So only each crate's whole time "
    "and its functions' bytes are known."
)


class LinkedLibrary(NamedTuple):
    """A crate whose code another crate's rustc makes."""

    # Its unit's name, and its root file.
    name: str
    source: str
    is_own: bool


class SurveyedCrate(NamedTuple):
    """A crate's compile, set up to be measured. It writes its objects to the work folder."""

    process: Process
    # Whether it writes bitcode, of which a later link makes the code.
    leaves_code_to_link: bool
    # Whether it merges every crate into one module.
    is_merged: bool
    # If it makes the code of the build's program with `lto`: the libraries, by `Crate.stem`.
    libraries: Mapping[str, LinkedLibrary] | None
    notes: tuple[str, ...]


def _with_line_tables(crate: Crate) -> Crate:
    return crate.replace(args=(LINE_TABLES, *crate.args))


def _measured_program(unit: CrateUnit) -> str:
    """Return the crate whose link gives the libraries' rows: the build's program, or the first."""
    kinds = (LinkTime.THIN, LinkTime.FAT)
    crates = unit.graph.crates
    names = [name for name in crates if rustc_options.link_time_of(crates[name].args) in kinds]
    return unit.program_name if unit.program_name in names else names[0]


def surveyed_crate(unit: CrateUnit, limits: Limits) -> SurveyedCrate:
    """Return the run that measures a crate. It first builds any libraries that it needs anew."""
    graph, rustc = unit.graph, rustc_of(unit.crate)
    link_time = rustc_options.link_time_of(unit.crate.args)
    notes = [_NOTE_ON_FRONT_END]
    libraries = None
    if link_time in (LinkTime.THIN, LinkTime.FAT):
        own_names = {name for _, name in unit.own_crates}
        needed = {crate.stem for crate in needed_by(unit.crate, graph.crates.values())[:-1]}
        libraries = {
            crate.stem: LinkedLibrary(name, str(crate.path), name in own_names)
            for name, crate in graph.crates.items()
            if crate.stem in needed
        }
        # Remarks need lines, and in a merged module only those tell whose a function is.
        names = [row.name for row in libraries.values() if row.is_own or link_time is LinkTime.FAT]
        graph = graph.changing(names, _with_line_tables)
        if unit.name != _measured_program(unit):
            libraries = None
        notes.append(
            _NOTE_ON_OTHER_PROGRAMS.format(unit.name) if libraries is None else _NOTE_ON_LINK
        )
    crate = graph.with_dependencies_built(unit.crate, limits)
    if rustc.llvm_major == LLVM_MAJOR:
        crate = _with_line_tables(crate)
        environment = (*crate.environment, SURVEY_VARIABLE, *variables_for_line_tables(crate))
        crate = crate.replace(
            args=(*crate.args, f"-Zllvm-plugins={PLUGIN}"), environment=environment
        )
    else:
        notes = [_NOTE_ON_OTHER_LLVM.format(rustc.version, LLVM_MAJOR)]
    # Without a link, rustc leaves its objects where they are.
    crate = allowing_unstable_options(crate.replace(args=(*crate.args, "-Zno-link")))
    return SurveyedCrate(
        process=crate.replace(program=rustc.program).process(WORK),
        leaves_code_to_link=rustc_options.leaves_passes_to_a_link(crate.args),
        is_merged=link_time is LinkTime.FAT,
        libraries=libraries,
        notes=tuple(notes),
    )
