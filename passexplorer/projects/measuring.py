"""Measures a whole build, and holds what is done so far."""

import os
import threading
import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import Executor

from passexplorer.engine.limits import Limits
from passexplorer.projects import links
from passexplorer.projects.cache import KeptResult
from passexplorer.projects.compiles import Compiles
from passexplorer.projects.dependencies import Dependencies, FilesNow
from passexplorer.projects.joining import joined
from passexplorer.projects.summary import FileSummary
from passexplorer.store.project_data import LINK
from passexplorer.support.markup import counted, list_briefly
from passexplorer.tasks.executor import TaskPool, cores
from passexplorer.tasks.progress import progress
from passexplorer.toolchains.build import Build, Unit
from passexplorer.toolchains.crate_builds import CrateBuild

# A function that is told how many files are done, and how many there are.
ProgressListener = Callable[[int, int], None]


class BuildMeasurement:
    """The summaries of a build's files. One thread may read them while another measures."""

    def __init__(self, build: Build) -> None:
        self._build = build
        self._summaries: dict[str, FileSummary] = {}
        # What each unit's compile read, where that is known.
        self._dependencies: dict[str, Dependencies | None] = {}
        self._lock = threading.Lock()
        self.is_complete = False
        # How many files a compiler really ran on. The others were unchanged.
        self.compiled_count = 0

    def __getstate__(self) -> dict[str, object]:
        copies = {"_summaries": self.summaries(), "_dependencies": dict(self._dependencies)}
        return {**vars(self), **copies, "_lock": None}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    def summaries(self) -> dict[str, FileSummary]:
        """Return the summary of each file that is done, in the build's order, and then `LINK`'s."""
        names = [*(unit.name for unit in self._build.units), LINK]
        with self._lock:
            return {name: self._summaries[name] for name in names if name in self._summaries}

    def changed_paths(self, unit: Unit) -> list[str]:
        """Return the paths that a unit's figures came from, and that have changed since."""
        units = [unit]
        if isinstance(self._build, CrateBuild):
            units += self._build.units
        elif unit.has_lto:
            units += self._build.linked_units
        files_now = FilesNow()
        changed: set[str] = set()
        for name in {unit.name for unit in units}:
            if dependencies := self._dependencies.get(name):
                changed.update(map(os.path.realpath, files_now.changed_paths(dependencies)))
        return sorted(changed)

    def add(self, name: str, summary: FileSummary) -> None:
        """Keep a file's summary. If it has one already, this is of more work on the same file."""
        with self._lock:
            earlier = self._summaries.get(name)
            self._summaries[name] = joined(earlier, summary) if earlier else summary

    def notes(self, summaries: Mapping[str, FileSummary]) -> tuple[str, ...]:
        """Return what the user should know about the tables of these summaries."""
        notes = []
        missing = [unit for unit in self._build.units if unit.name not in summaries]
        if not self.is_complete:
            left = counted(len(missing), "file") if missing else "the link"
            notes.append(f"This is not complete: it lacks {left}. project.measure() goes on.")
        notes += self._build.notes
        notes += [note for summary in summaries.values() for note in summary.notes]
        return tuple(dict.fromkeys([*notes, *self._note_on_unlinked(summaries)]))

    def _note_on_unlinked(self, summaries: Mapping[str, FileSummary]) -> list[str]:
        """Return a note on the files that are still bitcode, if there are any."""
        names = [
            unit.name
            for unit in self._build.units
            if unit.has_lto and (summary := summaries.get(unit.name))
            if summary.code_bytes is None and not summary.error
        ]
        if not names:
            return []
        if not self._build.link and not self._build.tool:
            reason = self._build.why_no_link
        elif {unit.name for unit in self._build.linked_units}.isdisjoint(names):
            reason = "The program that is linked does not use them."
        else:
            reason = "The link has not been made."
        cure = 'project.replace(args="-fno-lto")'
        if isinstance(self._build, CrateBuild):
            cure = "A profile without lto"
        return [
            f"With link-time optimisation the linker makes the code of {list_briefly(names)}, so "
            "their bytes and missed remarks are not known, and their times stop before the link. "
            f"{reason} {cure} measures each file by itself."
        ]

    def run(self, limits: Limits, executor: Executor | None, listener: ProgressListener) -> None:
        """Measure the build as its files are now. If this is stopped, what is done stays."""
        with self._lock:
            self._summaries.pop(LINK, None)
        total = len(self._build.units)
        with progress(f"Compiling {counted(total, 'file')}", "file") as report:

            def count_done(count: int) -> None:
                """Tell the line of progress and the listener how many files are done."""
                listener(count, total)
                report(count)

            compiled = self._compile_units(limits, executor, count_done)
        # With lto, the compile of a Rust program has made the code of other units too.
        for result in compiled.values():
            for name, summary in result.summaries.items():
                if name:
                    self.add(name, summary)
        with progress("Linking"):
            for summaries in links.measure_links(self._build, compiled, limits):
                for name, summary in summaries.items():
                    self.add(name or LINK, summary)
        self.is_complete = True

    def _compile_units(
        self, limits: Limits, executor: Executor | None, count_done: Callable[[int], None]
    ) -> dict[str, KeptResult]:
        """Measure each unit's compile. Returns the results, with the objects that links need."""
        compiled: dict[str, KeptResult] = {}

        def keep(unit: Unit, result: KeptResult) -> None:
            """Hold one unit's result."""
            if unit.name not in compiled:
                compiled[unit.name] = result
                # This takes the place of what an interrupted run may have left.
                with self._lock:
                    self._summaries[unit.name] = result.summaries[""]
                    self._dependencies[unit.name] = result.dependencies

        with TaskPool(cores()) as threads:
            compiles = Compiles(threads, executor, limits, keep)
            names_to_link = links.names_to_link(links.links_with_lto(self._build))
            try:
                compiles.run(self._build.units, names_to_link, lambda: count_done(len(compiled)))
            finally:
                self.compiled_count += compiles.count
        if compiles.note_on_executor:
            warnings.warn(compiles.note_on_executor, stacklevel=5)
        return {unit.name: compiled[unit.name] for unit in self._build.units}
