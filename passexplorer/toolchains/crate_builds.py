"""The Build of some Rust crates: a unit for each, and the tool that makes their program."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from passexplorer.engine.compiler_jobs import Process
from passexplorer.engine.limits import DEFAULT_LIMITS, Limits
from passexplorer.errors import InputError
from passexplorer.toolchains import rustc_options
from passexplorer.toolchains.build import Build, BuildTool, ToolBuild, Unit
from passexplorer.toolchains.command_line import with_program_path
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.crate_compilation import (
    compilation_of_crate,
    with_way_into_program,
)
from passexplorer.toolchains.crate_graphs import PRINTED, CrateGraph
from passexplorer.toolchains.crates import Crate, is_in_crate, needed_by
from passexplorer.toolchains.rustc_options import LinkTime
from passexplorer.toolchains.toolchain import SourceCompiler


def _replaced(crate: Crate, args: Sequence[str], compiler: str | None) -> Crate:
    """Return a crate with more arguments, or with another rustc."""
    if compiler:
        if "rustc" not in Path(compiler).name:
            raise InputError(f"A Rust crate is compiled by a rustc, and compiler= is {compiler}.")
        named = Process((compiler,), str(Path.cwd()), crate.environment)
        crate = crate.replace(program=with_program_path(named).words[0])
    return crate.with_arguments(args)


@dataclass(frozen=True, kw_only=True)
class CrateUnit(Unit):
    """One crate of a build."""

    rustc: SourceCompiler
    graph: CrateGraph = dataclasses.field(repr=False)
    # The name of the build's program, whose link may optimise this crate again; or "".
    program_name: str = ""
    # See `CrateCompilation` for these two.
    own_crates: tuple[tuple[str, str], ...] = ()
    wanted_file: str = ""

    @property
    def crate(self) -> Crate:
        """Its run of rustc. That uses its dependencies as cargo built them."""
        return self.graph.crates[self.name]

    @property
    def has_lto(self) -> bool:
        """Whether its code is made together with that of other crates."""
        link_time = rustc_options.link_time_of(self.crate.args)
        is_left = rustc_options.leaves_passes_to_a_link(self.crate.args)
        return is_left or link_time in (LinkTime.THIN, LinkTime.FAT)

    def has_module(self, path: Path) -> bool:
        """Whether a file below the crate's root file is one of its modules. This asks rustc."""
        is_below = path.is_relative_to(Path(self.source).parent)
        return is_below and is_in_crate(self.crate, path, DEFAULT_LIMITS)

    def compilation(self, limits: Limits) -> Compilation:
        """Return its compilation. Any of its dependencies that have changed are built first."""
        crate = self.graph.with_dependencies_built(self.crate, limits)
        compilation = compilation_of_crate(self.rustc, crate, limits)
        compilation = compilation.replace(own_crates=self.own_crates, wanted_file=self.wanted_file)
        return with_way_into_program(compilation, self.graph, self.program_name, limits)

    def replace(self, *, args: Sequence[str] = (), compiler: str | None = None) -> CrateUnit:
        """Return a copy in which this crate alone has more arguments, or another rustc."""
        change = functools.partial(_replaced, args=args, compiler=compiler)
        return dataclasses.replace(self, graph=self.graph.changing([self.name], change))


@dataclass(frozen=True, kw_only=True)
class UnreachedUnit(Unit):
    """A crate for which cargo never started rustc, since one that it needs does not compile."""

    reason: str

    def compilation(self, limits: Limits) -> Compilation:
        """Raise `InputError`, with cargo's messages."""
        del limits
        raise InputError(self.reason)

    def replace(self, *, args: Sequence[str] = (), compiler: str | None = None) -> UnreachedUnit:
        """Return it as it is."""
        del args, compiler
        return self


@dataclass(frozen=True, kw_only=True)
class CrateProgram(BuildTool):
    """Builds a Rust program by running rustc as cargo does."""

    graph: CrateGraph
    # The name of the program's crate.
    name: str
    # The crates that are compiled afresh in any case, since the user may have edited them.
    own_names: frozenset[str]

    @property
    def needed_names(self) -> list[str]:
        """The names of the crates that are in the program, each after those that it needs."""
        crates = self.graph.crates
        names = {crate.stem: name for name, crate in crates.items()}
        return [names[crate.stem] for crate in needed_by(crates[self.name], crates.values())]

    def build_program(
        self,
        folder: Path,
        args_by_unit: Mapping[str, Sequence[str]],
        link_args: Sequence[str],
        limits: Limits,
    ) -> ToolBuild:
        """Build the program. A crate is compiled again only if it or a dependency differs."""
        graph = dataclasses.replace(
            self.graph, changed_names=self.graph.changed_names | self.own_names
        )
        for name, args in (*args_by_unit.items(), (self.name, link_args)):
            graph = graph.changing([name], functools.partial(Crate.with_arguments, args=args))
        crates = {name: graph.crates[name] for name in self.needed_names}
        folders = graph.build(list(crates.values()), folder, limits)
        printed = {
            name: Path(folders[crate.stem], PRINTED).read_text()
            for name, crate in crates.items()
            if crate.stem in folders
        }
        program = crates[self.name]
        return ToolBuild(program.executable_in(Path(folders[program.stem])), printed)

    def replace(self, *, args: Sequence[str] = (), compiler: str | None = None) -> CrateProgram:
        """Return a copy in which every crate has more arguments, or another rustc."""
        change = functools.partial(_replaced, args=args, compiler=compiler)
        return dataclasses.replace(self, graph=self.graph.changing(list(self.graph.crates), change))


@dataclass(frozen=True, kw_only=True)
class CrateBuild(Build):
    """A Build whose units are crates."""

    graph: CrateGraph = dataclasses.field(repr=False)

    @property
    def linked_units(self) -> list[Unit]:
        """The crates that are in the program, each after those that it needs."""
        if not isinstance(self.tool, CrateProgram):
            return []
        return [self.units_by_name[name] for name in self.tool.needed_names]

    def unit_for(self, file: str | None) -> Unit:
        """Return the crate that the user means by its name, or by the path of any of its files."""
        if file is not None and file not in self.units_by_name:
            paths = (Path(folder, file).resolve() for folder in (self.folder, self.root))
            path = next((path for path in paths if path.is_file()), None)
            if path and path not in (Path(unit.source) for unit in self.units):
                for unit in self.units:
                    if isinstance(unit, CrateUnit) and unit.has_module(path):
                        return dataclasses.replace(unit, wanted_file=str(path))
        return super().unit_for(file)

    def replace(self, *, args: Sequence[str] | str = (), compiler: str | None = None) -> Build:
        """Return a copy in which every crate has more arguments, or another rustc."""
        replaced = super().replace(args=args, compiler=compiler)
        # Each unit has changed only its own crate, and must now see the others' changes.
        crates = {unit.name: unit.crate for unit in replaced.units if isinstance(unit, CrateUnit)}
        by_stem = {crate.stem: crate for crate in crates.values()}
        graph = self.graph.changing(list(crates), lambda crate: by_stem[crate.stem])
        units = (
            dataclasses.replace(unit, graph=graph) if isinstance(unit, CrateUnit) else unit
            for unit in replaced.units
        )
        assert isinstance(replaced, CrateBuild)
        return dataclasses.replace(replaced, graph=graph, units=tuple(units))
