"""Measures the links in which link-time optimisation makes a project's code."""

import dataclasses
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from passexplorer.building.workshop import Workshop
from passexplorer.engine.compiler_jobs import Process
from passexplorer.engine.limits import Limits
from passexplorer.engine.overlay import View
from passexplorer.engine.program_jobs import file_state
from passexplorer.errors import Error
from passexplorer.projects.cache import CACHE, KeptResult, key_of
from passexplorer.projects.compiles import run_job
from passexplorer.projects.dependencies import FilesNow
from passexplorer.projects.orders import BitcodeUnit, JobResult, Ownership
from passexplorer.projects.summary import FileSummary
from passexplorer.support.markup import list_briefly
from passexplorer.toolchains import surveys
from passexplorer.toolchains.build import Build, Link, PrebuiltFile

_NOTE_ON_OTHER_LINKERS = (
    "It takes clang 22 and lld 22 to watch a link. The bytes are those of the linked program's "
    "symbols, and all the link's time is in one row. What the link did to each function, its "
    "stack, its spills and what was missed in it are not known."
)


def links_with_lto(build: Build) -> list[Link]:
    """Return the build's links that take any bitcode, each after the libraries that it needs."""
    links: dict[str, Link] = {}

    def add(link: Link) -> None:
        """List a link's libraries, and then the link."""
        if link.output not in links:
            for library in link.inputs:
                if isinstance(library, Link):
                    add(library)
            links[link.output] = link

    if build.link:
        add(build.link)
    units = build.units_by_name
    return [link for link in links.values() if any(units[name].has_lto for name in link.unit_names)]


def names_to_link(links: list[Link]) -> set[str]:
    """Return the units whose objects some links need, in their libraries too."""
    return {name for link in links for part in link.with_libraries() for name in part.unit_names}


class _ObjectLinker:
    """Links the objects that the compiles gave, in a Workshop's folder."""

    def __init__(self, shop: Workshop, compiled: Mapping[str, KeptResult]) -> None:
        self._shop = shop
        self._compiled = compiled
        self._objects: dict[str, Path] = {}
        # Each shared library that has been linked here, by its path in the real build.
        self._libraries: dict[str, PrebuiltFile] = {}

    def _copy_objects(self) -> None:
        """Put the objects in the Workshop, each under a name of its own."""
        folder = self._shop.new_folder()
        for number, (name, result) in enumerate(self._compiled.items()):
            if result.stored_object:
                file_name = self._shop.build.units_by_name[name].object_name
                self._objects[name] = folder / f"{number}-{file_name}"
                shutil.copyfile(result.stored_object.path, self._objects[name])

    def _linked_units(self, link: Link) -> Iterator[tuple[str, BitcodeUnit]]:
        """Yield the name of each unit whose bitcode a link takes, and what the job needs of it."""
        for name in link.unit_names:
            unit = self._shop.build.units_by_name[name]
            if unit.has_lto and name in self._compiled:
                folders = surveys.surveyed_compile(unit, self._shop.limits).library_folders
                functions = self._compiled[name].summaries[""].functions.unpack()
                symbols = frozenset(function.symbol for function in functions)
                ownership = Ownership(unit.source, folders, unit.is_own)
                yield name, BitcodeUnit(self._objects[name].name, ownership, symbols)

    def _run(self, process: Process, program: str, units: Mapping[str, BitcodeUnit]) -> JobResult:
        process = process._replace(view=View(writable=(str(self._shop.folder),)))
        limits = self._shop.limits
        return run_job("measure_link", process, program, units, doing="The link", limits=limits)

    def measure(self, link: Link) -> JobResult:
        """Run a link, with our plugin if its linker can load that."""
        if not self._objects:
            self._copy_objects()
        arguments = [
            self._libraries.get(argument.output, argument)
            if isinstance(argument, Link)
            else argument
            for argument in link.arguments
        ]
        link = surveys.keeping_symbols(dataclasses.replace(link, arguments=tuple(arguments)))
        process = self._shop.link_process(self._objects, link=link)
        program = process.words[-1]
        units = dict(self._linked_units(link))
        surveyed = surveys.surveyed_link(process, self._shop.limits)
        process, notes = surveyed or (process, (_NOTE_ON_OTHER_LINKERS,))
        result = self._run(process, program, units)
        result.summaries[""] = result.summaries[""]._replace(notes=notes)
        if not result.summaries[""].error:
            self._libraries[link.output] = PrebuiltFile(program)
        return result


def _why_not_linked(link: Link, compiled: Mapping[str, KeptResult]) -> str:
    """Say which of the files that a link needs did not compile; "" if all did."""
    names = sorted(names_to_link([link]) & compiled.keys())
    failed = [name for name in names if compiled[name].summaries[""].error]
    if not failed:
        return ""
    return f"{Path(link.output).name} was not linked, since {list_briefly(failed)} did not compile."


def _measure_link(
    linker: _ObjectLinker, link: Link, compiled: Mapping[str, KeptResult]
) -> KeptResult:
    """Return the result of one link, which is not run again if all that it takes is unchanged."""
    if reason := _why_not_linked(link, compiled):
        return KeptResult({"": FileSummary(error=reason)})
    names = sorted(names_to_link([link]))
    objects = [compiled[name].stored_object if name in compiled else None for name in names]
    digests = [stored_object.digest if stored_object else None for stored_object in objects]
    # The job does not see the files that go into an archive or a library that is made for it.
    key = key_of(link, digests, [file_state(path) for path in link.prebuilt_paths])
    # The Workshop itself compiles the units that are not measured, such as those in assembly.
    cached = CACHE.find(key, FilesNow()) if all(objects) else None
    try:
        return cached or CACHE.keep(key, linker.measure(link))
    except Error as problem:
        return KeptResult({"": FileSummary(error=str(problem))})


def measure_links(
    build: Build, compiled: Mapping[str, KeptResult], limits: Limits
) -> Iterator[dict[str, FileSummary]]:
    """Yield for each link with LTO what it did for each unit, and under "" what it did for none."""
    links = links_with_lto(build)
    if not links:
        return
    with Workshop(build, limits) as shop:
        linker = _ObjectLinker(shop, compiled)
        for link in links:
            yield _measure_link(linker, link, compiled).summaries
