"""Compiles the other files of a linked program, once, and keeps their objects for its runs."""

import functools
import os
import tempfile
import threading
import weakref
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from passexplorer.building.workshop import Workshop
from passexplorer.engine import llvm
from passexplorer.engine.compiler_jobs import OUTPUT, Process
from passexplorer.engine.limits import DEFAULT_LIMITS, Limits
from passexplorer.engine.program_jobs import file_state
from passexplorer.toolchains import bitcode_inputs, lld
from passexplorer.toolchains.as_loaded import changed_files_error
from passexplorer.toolchains.build import (
    Archive,
    Build,
    BuildError,
    Link,
    LinkInput,
    Unit,
    UnitObject,
)
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.linked_unit import LinkedUnit, Loading
from passexplorer.toolchains.linking_commands import readable_arguments


class PreparedLink(NamedTuple):
    """A link whose inputs are all on disk."""

    # The linker's own process, which writes to OUTPUT.
    process: Process
    # The contents of the input that stands for the followed file.
    followed_object: bytes
    # A piece of the linker's name for that input, which no other's has.
    followed_name: str
    # For each input that is in a scratch folder, its path in the real build.
    real_paths: Mapping[str, str]
    # For each object of the build, by the name that the linker has for it, the name of its unit.
    unit_names: Mapping[str, str]

    def real_name_of(self, module: str) -> str:
        """Return the name that the real link has for an input, given the one that this link has."""
        path = module if module in self.real_paths else module.rpartition("(")[0]
        return self.real_paths.get(path, path) + module.removeprefix(path)


def why_left_out(name: str) -> str:
    """Return the message for a file that its link does without."""
    return (
        f"The link leaves {name} out: it is a member of an archive, and nothing that is linked "
        "needs a symbol from it. Choose another with file=, or record its compile alone, with -c."
    )


def followed_name_in(linked: LinkedUnit, link: Link, path_of: Callable[[LinkInput], str]) -> str:
    """Return a piece of lld's name for the followed module, given where the link's inputs are."""
    if prebuilt := linked.prebuilt:
        archive, _, member = prebuilt.name.rpartition("(")
        if archive and member.endswith(")"):
            return f"{Path(archive).name}({member.removesuffix(')')} at "
        return prebuilt.name
    own_object = UnitObject(linked.unit_name)
    for link_input in link.inputs:
        if isinstance(link_input, Archive) and own_object in link_input.members:
            return f"{path_of(link_input)}({Path(path_of(own_object)).name} at "
    return path_of(own_object)


@functools.cache
def _placeholder() -> bytes:
    """Return bitcode that no real input has. A job puts the followed file's in its place."""
    module = b'source_filename = "the file that passexplorer follows"\n!passexplorer = !{}\n'
    return bytes(llvm.link([("placeholder", module)], DEFAULT_LIMITS).value("Making bitcode"))


def _real_path_of(unit: Unit, number: int) -> str:
    """Return the path of a unit's object in the real build, or a path like its temporary one."""
    return unit.output or f"{tempfile.gettempdir()}/{Path(unit.source).stem}-{number:06}.o"


def build_of(compilation: Compilation) -> Build:
    """Return a linked compilation's build, with any arguments that were added to its command."""
    linked = compilation.link
    assert linked
    added = linked.added_arguments(compilation.args)
    return linked.build.replace(args=added) if added else linked.build


class _LoadedBuild:
    """The objects of one `Loading` of a build."""

    def __init__(self, linked: LinkedUnit, limits: Limits) -> None:
        self.workshop = Workshop(linked.build, limits)
        self._lock = threading.Lock()
        self._links: dict[tuple[object, ...], PreparedLink] = {}
        self.prebuilt_paths = bitcode_inputs.prebuilt_paths(linked.link_in(linked.build))

    def _compile_others(self, build: Build, link: Link, followed: str) -> dict[str, Path]:
        """Compile every unit that a link needs, but for the followed one in that link itself."""
        libraries = list(link.with_libraries())[1:]
        names = [name for name in link.unit_names if name != followed]
        names += [name for library in libraries for name in library.unit_names]
        units_by_arguments: dict[tuple[str, ...], list[Unit]] = {}
        for name in dict.fromkeys(names):
            unit = build.units_by_name[name]
            units_by_arguments.setdefault(readable_arguments(unit), []).append(unit)
        objects: dict[str, Path] = {}
        for arguments, units in units_by_arguments.items():
            objects |= self.workshop.compile_all(units, arguments)
        return objects

    def _prepare(self, compilation: Compilation, own_object: bytes | None) -> PreparedLink:
        """Make the inputs of a compilation's link, and ask clang for the linker's command."""
        linked = compilation.link
        assert linked
        build = build_of(compilation)
        link = linked.link_in(build)
        objects = self._compile_others(build, link, linked.unit_name)
        own_source = os.path.realpath(compilation.path or "")
        headers = {
            path: state for path, state in self.workshop.read_files().items() if path != own_source
        }
        linked.loading.states = {**headers, **linked.loading.states}
        if linked.prebuilt:
            followed_object = linked.prebuilt.bitcode
        elif linked.unit_name in objects and own_object is None:
            followed_object = objects[linked.unit_name].read_bytes()
        else:
            followed_object = own_object or _placeholder()
            unit = build.units_by_name[linked.unit_name]
            objects[unit.name] = self.workshop.new_folder() / build.object_name_of(unit)
            objects[unit.name].write_bytes(followed_object)
        driver = self.workshop.link_process(objects, link=link)
        process = lld.process_of_linker(driver, linked.linker, OUTPUT, self.workshop.limits)
        real_paths, unit_names = {}, {}
        for number, link_input in enumerate(link.inputs):
            if isinstance(link_input, UnitObject):
                path = _real_path_of(build.units_by_name[link_input.unit], number)
                real_paths[str(objects[link_input.unit])] = path
                unit_names[path] = link_input.unit
            elif isinstance(link_input, Archive):
                real_paths[str(self.workshop.path_of(link_input, link, objects))] = (
                    link_input.output
                )
                for member in link_input.members:
                    if isinstance(member, UnitObject):
                        name = f"{link_input.output}({objects[member.unit].name})"
                        unit_names[name] = member.unit
        name = followed_name_in(
            linked, link, lambda part: str(self.workshop.path_of(part, link, objects))
        )
        return PreparedLink(process, followed_object, name, real_paths, unit_names)

    def link_for(self, compilation: Compilation, own_object: bytes | None) -> PreparedLink:
        """Return what `_prepare` does, which is done once for the same arguments."""
        key = (compilation.args, own_object)
        with self._lock:
            prepared = self._links.get(key)
        if prepared is None:
            prepared = self._prepare(compilation, own_object)
        with self._lock:
            return self._links.setdefault(key, prepared)


_loaded_builds: weakref.WeakKeyDictionary[Loading, _LoadedBuild] = weakref.WeakKeyDictionary()
_lock = threading.Lock()


def _close(workshop: Workshop, process_id: int) -> None:
    """Remove a Workshop's folder, unless this is only a fork of the process that made it."""
    if os.getpid() == process_id:
        workshop.close()


def _loaded_build(linked: LinkedUnit, limits: Limits) -> _LoadedBuild:
    """Return the objects of a linked unit, which last as long as any program that has it."""
    with _lock:
        if linked.loading not in _loaded_builds:
            if changed := linked.loading.changed_files():
                raise changed_files_error(changed)
            loaded = _loaded_builds[linked.loading] = _LoadedBuild(linked, limits)
            weakref.finalize(linked.loading, _close, loaded.workshop, os.getpid())
        return _loaded_builds[linked.loading]


def prepared_link(
    compilation: Compilation, limits: Limits, own_object: bytes | None = None
) -> PreparedLink:
    """Return a compilation's link, ready to run. The first call compiles the other files.

    `own_object` is the followed file's. Without it, the link has a placeholder for a job to fill.
    """
    assert compilation.link
    loaded = _loaded_build(compilation.link, limits)
    # The other sources have been compiled by now, but no copy is kept of a prebuilt input.
    states = compilation.link.loading.states
    if changed := [path for path in loaded.prebuilt_paths if file_state(path) != states.get(path)]:
        raise changed_files_error(changed)
    return loaded.link_for(compilation, own_object)


def errors_of_whole_link(compilation: Compilation, limits: Limits) -> str:
    """Run a compilation's link to its end, on the files as they were loaded. Returns its errors.

    It is run once for each set of arguments.
    """
    linked = compilation.link
    assert linked
    build = build_of(compilation)
    link = linked.link_in(build)
    link = link.replace(args=lld.with_linker([], linked.linker))
    workshop = _loaded_build(linked, limits).workshop
    names = dict.fromkeys(name for part in link.with_libraries() for name in part.unit_names)
    units = [build.units_by_name[name] for name in names]
    objects = {unit.name: workshop.compile(unit, readable_arguments(unit)).path for unit in units}
    try:
        workshop.linked(objects, link=link)
    except BuildError as error:
        return error.printed
    return ""
