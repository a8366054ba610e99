"""The Compilation of a Rust crate, and the way that its code takes into a program."""

from __future__ import annotations

import os
from dataclasses import dataclass

from passexplorer.engine.limits import Limits
from passexplorer.support.markup import list_briefly
from passexplorer.toolchains import rustc_options
from passexplorer.toolchains.compilation import STANDARD_INPUT, Compilation
from passexplorer.toolchains.crate_graphs import CrateGraph
from passexplorer.toolchains.crates import Crate, dependents_of
from passexplorer.toolchains.rustc_options import LinkTime
from passexplorer.toolchains.toolchain import SourceCompiler, with_source_read

# This links the IR to the source.
LINE_TABLES = "-Cdebuginfo=line-tables-only"


@dataclass(frozen=True, kw_only=True)
class CrateCompilation(Compilation):
    """One run of rustc. If that splits the crate into codegen units, it is about one of them."""

    # See `Crate` for these two.
    stem: str = ""
    is_incremental: bool = False
    # The whole path of the file whose codegen unit is wanted; "" for the crate's root file.
    wanted_file: str = ""
    # The symbols of the functions whose codegen unit is wanted. They count before the file.
    wanted_symbols: tuple[str, ...] = ()
    # The name of the unit that the front end chose by those; "" until it has run.
    codegen_unit: str = ""
    # For a library that a program optimises again at its link: the crates through which the
    # program needs it, in the order of building, and then the program.
    dependents: tuple[Crate, ...] = ()
    # The name of each crate that the user wrote, and its root file as tables have it.
    own_crates: tuple[tuple[str, str], ...] = ()
    # Whether it is compiled as one unit and not linked, whatever its arguments say.
    is_kept_whole: bool = False

    @property
    def crate(self) -> Crate:
        """The run of rustc, with all the arguments that this has now."""
        return Crate(
            program=self.program,
            args=self.words[1:],
            source=self.source,
            folder=self.folder,
            environment=self.environment,
            generated_files=self.generated_files,
            stem=self.stem,
            is_incremental=self.is_incremental,
        )

    @property
    def is_linked_by_a_dependent(self) -> bool:
        """Whether its passes go on in the run of rustc that makes a program."""
        return bool(self.dependents) and rustc_options.leaves_passes_to_a_link(self.words)

    @property
    def linking_crate(self) -> Crate:
        """The run of rustc that does any link-time optimisation of it."""
        return self.dependents[-1] if self.is_linked_by_a_dependent else self.crate

    @property
    def is_built_for_real(self) -> bool:
        """Whether it takes a run like the real build's to split it, or to link it, as that does."""
        is_split = rustc_options.may_have_several_units(self.words)
        return not self.is_kept_whole and (is_split or self.link_time is not LinkTime.NONE)

    @property
    def link_time(self) -> LinkTime:
        """The link-time optimisation that follows its first pipeline."""
        if self.is_kept_whole:
            return LinkTime.NONE
        return rustc_options.link_time_of(self.linking_crate.args)

    def reading_standard_input(self) -> CrateCompilation:
        """Return a copy that reads its source from a pipe, in the folder that has its modules."""
        path = self.path
        if path is None:
            return self
        args = self.args
        if not any(word.startswith("--crate-name") for word in self.words):
            args = (*args, f"--crate-name={path.stem.replace('-', '_')}")
        has_folder = os.path.isdir(path.parent)  # noqa: PTH112
        folder = str(path.parent) if has_folder else self.folder
        return self.replace(args=args, source=STANDARD_INPUT, folder=folder)


def variables_for_line_tables(crate: Crate) -> tuple[tuple[str, str], ...]:
    """Return the variables that keep `LINE_TABLES`, put first, from changing a crate's code.

    See native/plugin/RustcUnits.h. There are none if the crate asks for debug information itself.
    """
    levels = [word for word in crate.args if word.startswith("-Cdebuginfo=")]
    return (("PASSEXPLORER_ADDED_LINES", "1"),) if levels == [LINE_TABLES] else ()


def compilation_of_crate(rustc: SourceCompiler, crate: Crate, limits: Limits) -> CrateCompilation:
    """Return the compilation of a whole command of rustc's, with its source read."""
    compilation = CrateCompilation(
        toolchain=rustc,
        program=crate.program,
        defaults=(LINE_TABLES,),
        args=crate.args,
        folder=crate.folder,
        environment=crate.environment,
        generated_files=crate.generated_files,
        is_whole=True,
        language="rust",
        source=crate.source,
        stem=crate.stem,
        is_incremental=crate.is_incremental,
    )
    examined = with_source_read(rustc.examine(compilation, limits))
    assert isinstance(examined, CrateCompilation)
    return examined


def _optimises_its_libraries(crate: Crate) -> bool:
    return rustc_options.link_time_of(crate.args) in (LinkTime.THIN, LinkTime.FAT)


def with_way_into_program(
    library: CrateCompilation, graph: CrateGraph, preferred_name: str, limits: Limits
) -> Compilation:
    """Return a copy with its `dependents`, if a program's link optimises it again.

    Of several such programs, it is the one that is named, or else the first.
    """
    crates = graph.crates
    ways = {
        name: dependents_of(library.crate, crate, crates.values())
        for name, crate in crates.items()
        if _optimises_its_libraries(crate)
    }
    names = [name for name in ways if ways[name]]
    if not names:
        return library
    if not rustc_options.leaves_passes_to_a_link(library.words):
        return library.with_notes(
            "This crate is compiled to code of its own, so this trace stops before the link of "
            f"{names[0]}, which optimises it again. Record that file to see the program's code."
        )
    name = preferred_name if preferred_name in names else names[0]
    dependents = tuple(graph.with_dependencies_built(crate, limits) for crate in ways[name])
    linked = library.toolchain.examine(library.replace(dependents=dependents), limits)
    if others := [other for other in names if other != name]:
        return linked.with_notes(
            f"This is the crate as it is linked into {name}. The link of {list_briefly(others)} "
            "may optimise it otherwise. Choose the program with cargo's --bin or -p."
        )
    return linked
