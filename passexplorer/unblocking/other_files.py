"""The changes that might let a call of a function in another file be inlined, in the real link."""

import functools
import math
import re
from collections.abc import Callable, Sequence

from passexplorer.errors import Error
from passexplorer.pipeline.settings import Settings
from passexplorer.probes.imports import imports_of
from passexplorer.runners.imports import TOO_LARGE
from passexplorer.runners.runner import RecordedRun
from passexplorer.runners.table import choose_runner
from passexplorer.store.imports import Import
from passexplorer.toolchains import added_lto
from passexplorer.toolchains.build import Build, Link, Unit
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.linked_unit import LinkedUnit
from passexplorer.toolchains.toolchain import SourceCompiler
from passexplorer.unblocking.baselines import Baseline, for_trial
from passexplorer.unblocking.changes import Change, apply_changes
from passexplorer.unblocking.miss import Miss

_DEFAULT_IMPORT_LIMIT = 100
# What the inliner counts for an ordinary instruction.
_COST_OF_AN_INSTRUCTION = 5
_SMALLEST_THRESHOLD = 250
_THRESHOLDS_TO_TRY = 3
# Trying -flto compiles every file. With more files than this, the user must name a function.
_MOST_FILES_UNASKED = 100
_SLOWER_LINK = "you accept a slower link, and every file is built with it"
_MORE_IMPORTS = "you accept a slower link, as other functions are imported too"
MORE_INLINING = "you accept larger code, as other calls are inlined too"


def link_option(link: Link, llvm_option: str) -> str:
    """Return the argument by which clang gives an option to the LLVM in a link's linker."""
    if added_lto.uses_lld(link):
        return f"-Wl,-mllvm,{llvm_option}"
    # GNU ld, gold and mold know only this spelling, which lld takes too.
    return f"-Wl,-plugin-opt={llvm_option}"


def _doubled_to_reach(start: int, needed: float) -> int:
    """Return the first doubling of a number that is enough, so that calls share their trials."""
    return int(start * 2 ** max(math.ceil(math.log2(max(needed, 1) / start)), 0))


def _arguments(args: Sequence[str], assumes: str, link: LinkedUnit | None = None) -> Change:
    """Return the change that adds arguments to every command of the build."""
    return Change(" ".join(args), assumes, args=tuple(args), link=link)


def _with_flags(flags: Sequence[str], settings: Settings) -> Settings:
    """Return settings with more options for LLVM."""
    return settings.replace(flags=(*settings.flags, *flags))


def _link_options(link: Link, base: Change | None, options: Sequence[str], assumes: str) -> Change:
    """Return the change that gives options to the LLVM in a linker, after any other change."""
    args = [link_option(link, option) for option in options]
    if base is None:
        return _arguments(args, assumes)
    return _arguments([*base.args, *args], assumes, base.link)


def _compiler_options(compiler: SourceCompiler, options: Sequence[str], assumes: str) -> Change:
    """Return the change that gives options to a compiler which is its own link-time optimiser."""
    words = [word for option in options for word in compiler.llvm_option_arguments(option)]
    return Change(" ".join(words), assumes, settings=functools.partial(_with_flags, options))


def _then_with_thresholds(
    change_for: Callable[[Sequence[str], str], Change],
    options: Sequence[str],
    assumes: str,
    callee: Import,
) -> list[Change]:
    """Return the change that brings a callee's body, and then the same with higher thresholds.

    `change_for` makes a change of some options for LLVM, and of what they assume.
    """
    family = [change_for(options, assumes)]
    if callee.size:
        # The inliner takes many instructions to be free, so the first guess is a low one.
        first = _doubled_to_reach(_SMALLEST_THRESHOLD, callee.size * _COST_OF_AN_INSTRUCTION / 2)
        for attempt in range(_THRESHOLDS_TO_TRY):
            threshold = f"-inline-threshold={first * 2**attempt}"
            family.append(change_for([*options, threshold], f"{assumes}; and {MORE_INLINING}"))
    return family


class OtherFiles:
    """What one run's link does with the functions that its file calls in other files.

    `recorded` is the user's run. If it has no link-time optimisation, the question is what its
    build would do with that.
    """

    def __init__(self, recorded: RecordedRun, baseline: Baseline) -> None:
        self._recorded = recorded
        self._baseline = baseline
        self._limits = baseline.settings.limits
        self._callees: dict[str, Import] | None = None
        self._lto_changes: list[Change] = []
        self._failure = ""
        self._has_skipped_calls = False
        self._compilation: Compilation | None = None
        self._build_and_unit: tuple[Build, Unit] | None = None
        front_end = baseline.program.front_end
        # With another pipeline or edited IR, a run is of the file alone.
        if not front_end or front_end.is_edited:
            return
        if baseline.settings.pipeline != front_end.pipeline or "<O0>" in front_end.pipeline:
            return
        self._compilation = front_end.compilation
        if front_end.pipeline.startswith("default<"):
            self._build_and_unit = added_lto.build_around(self._compilation, self._limits)

    def _is_too_large_for(self, function: str | None) -> bool:
        """Whether the build has too many files to compile for a search of every function."""
        if function or not self._build_and_unit:
            return False
        return len(self._build_and_unit[0].linked_units) > _MOST_FILES_UNASKED

    def _imports_with_lto(self) -> list[Import]:
        """Work out the changes that turn LTO on, and return the link's imports with the first."""
        assert self._compilation
        assert self._build_and_unit
        build, unit = self._build_and_unit
        linked = added_lto.link_with_lto(self._compilation, build, unit, self._limits)
        if linked is None:
            self._failure = "its link cannot be followed on this system, or for this target."
            return []
        # The trials are linked by lld, and the user's own linker may not read bitcode at all.
        linker = [] if added_lto.uses_lld(linked.link_in(build)) else ["-fuse-ld=lld"]
        self._lto_changes = [
            _arguments([flag, *linker], _SLOWER_LINK, linked) for flag in ("-flto=thin", "-flto")
        ]
        program, settings = self._baseline.program, for_trial(self._baseline.settings)
        runner = choose_runner(*apply_changes(self._lto_changes[:1], program, settings))
        if not runner.follows_link:
            self._failure = "with these settings, a run is of this file alone."
            return []
        return runner.own_imports()

    def _imports(self) -> list[Import]:
        """Return the link's decisions on the callees whose bodies do not reach this file."""
        if self._build_and_unit:
            return self._imports_with_lto()
        if not (self._compilation and self._recorded.runner.follows_link):
            return []
        rows = [row for row in imports_of(self._recorded) if not row.imported]
        if self._compilation.link:
            return rows
        # This link also has the standard library, whose calls that are meant to stay are no misses.
        return [row for row in rows if row.reason == TOO_LARGE]

    def calls_among(self, calls: Sequence[Miss], function: str | None) -> list[Miss]:
        """Return those calls whose callee another of the build's files defines, and keeps.

        `function` is the one that is searched, or None for all. This may compile every other file.
        """
        if not calls:
            return []
        if self._is_too_large_for(function):
            self._has_skipped_calls = True
            return []
        if self._callees is None:
            try:
                self._callees = {row.callee: row for row in self._imports() if row.file}
            except Error as problem:
                self._callees, self._failure = {}, str(problem)
        return [call for call in calls if call.callee in self._callees]

    def caveats_for(self, function: str | None) -> list[str]:
        """Return a sentence on why calls into other files were not searched, if they were not."""
        start = "Calls of functions in other files were not searched:"
        if self._has_skipped_calls and self._is_too_large_for(function):
            return [f"{start} that compiles the whole program. To have it done, name a function."]
        return [f"{start} {self._failure}"] if self._failure else []

    def _import_limit_family(self, callee: Import) -> list[Change]:
        """Return a limit that admits a callee, alone and then with higher inlining thresholds."""
        front_end = self._baseline.program.front_end
        assert front_end
        # A call that the profile calls cold has a limit of 0, whatever the option says.
        if not (callee.size and callee.limit):
            return []
        words = [*front_end.compilation.args, *self._baseline.settings.flags]
        change_for = functools.partial(_compiler_options, front_end.compiler)
        if linked := front_end.compilation.link:
            link = linked.link_in(linked.build)
            words = [*link.options, *words]
            change_for = functools.partial(_link_options, link, None)
        given = re.findall(r"-import-instr-limit=(\d+)", " ".join(words))
        current = int(given[-1]) if given else _DEFAULT_IMPORT_LIMIT
        limit = _doubled_to_reach(_DEFAULT_IMPORT_LIMIT, callee.size * current / callee.limit)
        options = [f"-import-instr-limit={limit}"]
        return _then_with_thresholds(change_for, options, _MORE_IMPORTS, callee)

    def _lto_family(self, callee: Import) -> list[Change]:
        """Return ThinLTO, then full LTO, and then that with higher inlining thresholds."""
        thin, full = self._lto_changes
        assert full.link
        link = full.link.link_in(full.link.build).replace(args=full.args)
        change_for = functools.partial(_link_options, link, full)
        return [thin, *_then_with_thresholds(change_for, [], _SLOWER_LINK, callee)]

    def families_for(self, callee: str) -> list[list[Change]]:
        """Return the changes that might inline a callee of another file, in families."""
        assert self._callees
        assert self._compilation
        row = self._callees[callee]
        if self._lto_changes:
            return [self._lto_family(row)]
        if row.reason != TOO_LARGE:
            return []
        families = [self._import_limit_family(row)]
        # An object that is bitcode already cannot be compiled again for full LTO.
        if self._compilation.link and not self._compilation.link.prebuilt:
            families.append([_arguments(["-flto=full"], _SLOWER_LINK)])
        return [family for family in families if family]

    def families_for_any(self, callees: Sequence[str]) -> list[list[Change]]:
        """Return the first family for the largest of these callees that is in another file."""
        known = self._callees or {}
        rows = [known[callee] for callee in callees if callee in known]
        if not rows:
            return []
        return self.families_for(max(rows, key=lambda row: row.size or 0).callee)[:1]
