"""The changes that might let a call of a function in another file be inlined, in the real link."""

import math
import re
from collections.abc import Sequence

from passexplorer.errors import Error
from passexplorer.probes.imports import imports_of
from passexplorer.runners.imports import TOO_LARGE
from passexplorer.runners.runner import RecordedRun
from passexplorer.runners.table import choose_runner
from passexplorer.store.imports import Import
from passexplorer.toolchains import added_lto
from passexplorer.toolchains.build import Build, Link, Unit
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.linked_unit import LinkedUnit
from passexplorer.unblocking.baselines import Baseline, for_trial
from passexplorer.unblocking.changes import Change, apply_changes
from passexplorer.unblocking.misses import Miss

_DEFAULT_IMPORT_LIMIT = 100
# What the inliner counts for an ordinary instruction.
_COST_OF_AN_INSTRUCTION = 5
_SMALLEST_THRESHOLD = 250
_THRESHOLDS_TO_TRY = 3
# Trying -flto compiles every file, which for more than this is done only for a named function.
_MOST_FILES_UNASKED = 100
_SLOWER_LINK = "a slower link will do, and every file is built with it"
_MORE_IMPORTS = "a slower link will do: other functions are imported too"
MORE_INLINING = "larger code will do: other calls are inlined too"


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


def _then_with_thresholds(change: Change, callee: Import, link: Link) -> list[Change]:
    """Return a change that brings a callee's body, and then the same with higher thresholds."""
    family = [change]
    if callee.size:
        # The inliner takes many instructions to be free, so the first guess is a low one.
        first = _doubled_to_reach(_SMALLEST_THRESHOLD, callee.size * _COST_OF_AN_INSTRUCTION / 2)
        for attempt in range(_THRESHOLDS_TO_TRY):
            threshold = link_option(link, f"-inline-threshold={first * 2**attempt}")
            assumes = f"{change.assumes}; {MORE_INLINING}"
            family.append(_arguments([*change.args, threshold], assumes, change.link))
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
        if self._compilation and self._compilation.link and self._recorded.runner.follows_link:
            return [row for row in imports_of(self._recorded) if not row.imported]
        return []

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

    def _import_limit_family(self, callee: Import, link: Link) -> list[Change]:
        """Return a limit that admits a callee, alone and then with higher inlining thresholds."""
        assert self._compilation
        # A call that the profile calls cold has a limit of 0, whatever the option says.
        if not (callee.size and callee.limit):
            return []
        options = " ".join((*link.options, *self._compilation.args, *self._baseline.settings.flags))
        given = re.findall(r"-import-instr-limit=(\d+)", options)
        current = int(given[-1]) if given else _DEFAULT_IMPORT_LIMIT
        limit = _doubled_to_reach(_DEFAULT_IMPORT_LIMIT, callee.size * current / callee.limit)
        change = _arguments([link_option(link, f"-import-instr-limit={limit}")], _MORE_IMPORTS)
        return _then_with_thresholds(change, callee, link)

    def families_for(self, callee: str) -> list[list[Change]]:
        """Return the changes that might inline a callee of another file, in families."""
        assert self._callees
        assert self._compilation
        linked = self._compilation.link
        row = self._callees[callee]
        if linked is None:
            thin, full = self._lto_changes
            assert full.link
            link = full.link.link_in(full.link.build).replace(args=full.args)
            return [[thin, *_then_with_thresholds(full, row, link)]]
        if row.reason != TOO_LARGE:
            return []
        families = [self._import_limit_family(row, linked.link_in(linked.build))]
        # An object that is bitcode already cannot be compiled again for full LTO.
        if not linked.prebuilt:
            families.append([_arguments(["-flto=full"], _SLOWER_LINK)])
        return [family for family in families if family]

    def families_for_any(self, callees: Sequence[str]) -> list[list[Change]]:
        """Return the first family for the largest of these callees that is in another file."""
        known = self._callees or {}
        rows = [known[callee] for callee in callees if callee in known]
        if not rows:
            return []
        return self.families_for(max(rows, key=lambda row: row.size or 0).callee)[:1]
