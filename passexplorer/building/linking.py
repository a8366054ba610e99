"""Links a program of given objects, after the archives and shared libraries that it takes."""

import os
import re
import sys
from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from passexplorer.building.scratch import Scratch
from passexplorer.engine.compiler_jobs import Process
from passexplorer.engine.program_jobs import file_state
from passexplorer.errors import InputError
from passexplorer.toolchains.build import Archive, Link, LinkInput, PrebuiltFile, UnitObject

_OWN_FOLDER = re.compile(r"\$ORIGIN\b|\$\{ORIGIN\}|@loader_path|@executable_path")


class LinkedProgram(NamedTuple):
    """A program or a shared library in a Workshop's folder, and how its link went."""

    path: Path
    # Both of the linker's streams, after those of the links of its shared libraries.
    printed: str
    # If a tool such as cargo built it: what the compiler printed for each unit, by its name.
    printed_by_unit: Mapping[str, str] = {}


def _existing_path(file: PrebuiltFile) -> Path:
    """Return the path of a file that the build does not make. Raises `InputError` if it is gone."""
    if not os.path.lexists(file.path):
        raise InputError(
            f"The link needs {file.path}, which is not there, and which none of the project's "
            "compiles makes. Check its path, or run the project's own build first."
        )
    return Path(file.path)


class Linking:
    """Makes a link's archives, libraries and program from one set of objects, each only once."""

    def __init__(self, scratch: Scratch, objects: Mapping[str, Path]) -> None:
        self._scratch = scratch
        self._objects = objects
        # The result of each link so far, with only its own messages, by its real output.
        self._results: dict[str, LinkedProgram] = {}

    def path_of(self, link_input: LinkInput, link: Link) -> Path:
        """Return the file for one input of a link."""
        if isinstance(link_input, UnitObject):
            return self._objects[link_input.unit]
        if isinstance(link_input, Link):
            return self._result_of(link_input).path
        if isinstance(link_input, Archive):
            members = [self.path_of(member, link) for member in link_input.members]
            key = ("archive", link_input.output, self._key_of(members))
            return self._scratch.once(key, lambda: self._archive(link_input, members, link))
        return _existing_path(link_input)

    def process_for(self, link: Link) -> Process:
        """Return a link's process, with its inputs made. Its last word is its output."""
        output = self._scratch.new_folder() / Path(link.output).name
        process = link.process(
            lambda link_input: str(self.path_of(link_input, link)),
            str(output),
            self._scratch.limits,
        )
        # The program lies elsewhere than the real one, and must find the same libraries.
        real_folder = str(Path(link.output).parent)
        words = [_OWN_FOLDER.sub(lambda _: real_folder, word) for word in process.words]
        if link.is_shared_library:
            # A library that is named by its whole path is not searched for, so neither an rpath nor
            # LD_LIBRARY_PATH can put the user's stale one, or the system's, in its place.
            option = "-install_name" if sys.platform == "darwin" else "-soname"
            words[-2:-2] = ["-Xlinker", option, "-Xlinker", str(output)]
        return process._replace(words=tuple(words))

    def program_of(self, link: Link) -> LinkedProgram:
        """Return the result of a link, with the messages of its libraries' links too."""
        path = self._result_of(link).path
        return LinkedProgram(path, "".join(result.printed for result in self._results.values()))

    def _key_of(self, paths: Iterable[Path]) -> Hashable:
        """Return what tells one list of inputs from another, even if a caller reuses a path."""
        return tuple((path, file_state(str(path))) for path in paths)

    def _archive(self, archive: Archive, members: Sequence[Path], link: Link) -> Path:
        """Make a static library of some objects."""
        output = self._scratch.new_folder() / Path(archive.output).name
        words = (link.archiver(self._scratch.limits), "qcs", str(output), *map(str, members))
        process = Process(words, str(self._scratch.folder))
        self._scratch.run_tool(process, output, f"Making {output.name}")
        return output

    def _result_of(self, link: Link) -> LinkedProgram:
        """Return the result of one link. It runs unless it has run on the same inputs before."""
        if link.output not in self._results:
            inputs = self._key_of(self.path_of(link_input, link) for link_input in link.inputs)
            key = ("link", link.output, link.driver, tuple(link.options), inputs)
            self._results[link.output] = self._scratch.once(key, lambda: self._run(link))
        return self._results[link.output]

    def _run(self, link: Link) -> LinkedProgram:
        """Run one link."""
        process = self.process_for(link)
        output = Path(process.words[-1])
        self._scratch.count_run("link")
        run = self._scratch.run_tool(process, output, f"Linking {output.name}")
        return LinkedProgram(output, run.printed)
