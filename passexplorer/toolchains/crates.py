"""One run of rustc as plain data, and the commands that build some crates anew in other folders.

A crate's metadata has a hash of its options, and each crate that uses it records that hash. So when
a crate is built with other arguments, all that depends on it must be built again too.
"""

from __future__ import annotations

import dataclasses
import functools
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from passexplorer.engine import compilers
from passexplorer.engine.compiler_jobs import WORK, Process
from passexplorer.engine.limits import Limits
from passexplorer.engine.overlay import OverlayEntry, View
from passexplorer.errors import InputError
from passexplorer.toolchains import response_files, rustc_options
from passexplorer.toolchains.command_line import with_program_path
from passexplorer.toolchains.diagnostics import compile_error


def _library_in(word: str) -> Path | None:
    """Return the file that an --extern names, or None for any other word."""
    option, _, assignment = word.partition("=")
    _, _, path = assignment.partition("=")
    return Path(path) if option == "--extern" and path else None


def _stem_of(library: Path) -> str:
    return library.stem.removeprefix("lib")


@dataclass(frozen=True, kw_only=True)
class Crate:
    """What rustc is run with, without any word that names an output."""

    program: str
    # In one spelling, and without the source.
    args: tuple[str, ...]
    source: str
    folder: str
    environment: tuple[tuple[str, str], ...] = ()
    # The files that build scripts would have written in the user's tree.
    generated_files: tuple[OverlayEntry, ...] = ()
    # Its name and the hash that cargo adds to its files' names, as in "helper-97b1668a7dca9d48".
    # It is "" for a crate of a plain rustc command.
    stem: str = ""
    # Whether it has -Cincremental, with which rustc splits and inlines otherwise.
    is_incremental: bool = False

    @classmethod
    def of_process(cls, process: Process, stem: str = "") -> Crate:
        """Return the crate of a process that is known to be rustc, whatever its name."""
        program, *given_args = with_program_path(process).words
        words = [
            *rustc_options.in_one_spelling(response_files.for_rustc(given_args, process.folder))
        ]
        environment = process.environment
        if words and words[0].startswith("+"):
            environment = (*environment, ("RUSTUP_TOOLCHAIN", words.pop(0).removeprefix("+")))
        args = rustc_options.without_outputs(words)
        if rustc_options.outputs_force_one_unit(words):
            args = (*args, rustc_options.ONE_UNIT)
        sources = [word for word in args if not word.startswith("-")]
        if len(sources) != 1:
            raise InputError(f"rustc takes one source file, and the command has {len(sources)}.")
        return cls(
            program=program,
            args=tuple(word for word in args if word.startswith("-")),
            source=sources[0],
            folder=process.folder,
            environment=environment,
            generated_files=process.view.entries,
            stem=stem,
            is_incremental=bool(rustc_options.last_value(words, "-Cincremental")),
        )

    @property
    def path(self) -> Path:
        """The crate's root file."""
        return Path(self.folder, self.source)

    @functools.cached_property
    def libraries(self) -> list[Path]:
        """The file of each crate that this one uses directly."""
        return [library for library in map(_library_in, self.args) if library]

    @functools.cached_property
    def needed_stems(self) -> set[str]:
        """The `stem` of each of those."""
        return set(map(_stem_of, self.libraries))

    @property
    def name(self) -> str:
        """The crate's name, with which those of its codegen units begin."""
        default = Path(self.source).stem.replace("-", "_")
        return rustc_options.last_value(self.args, "--crate-name", default)

    @property
    def is_program(self) -> bool:
        """Whether rustc makes an executable of it."""
        return "bin" in rustc_options.crate_types(self.args)

    def replace(self, **changes: Any) -> Crate:
        """Return a copy in which some fields have other values."""
        return dataclasses.replace(self, **changes)

    def with_arguments(self, args: Sequence[str]) -> Crate:
        """Return a copy with more arguments. Another level does not change which checks it has."""
        added = rustc_options.without_outputs(args)
        if words := [word for word in added if not word.startswith("-")]:
            raise InputError(f"args has {words[0]}, which is no option of rustc's.")
        checks = []
        if rustc_options.last_value(added, "-Copt-level"):
            checks.append(rustc_options.debug_assertions_of(self.args))
        return self.replace(args=(*self.args, *checks, *added))

    def using(self, folders: Mapping[str, str]) -> Crate:
        """Return a copy that takes some crates from other folders, which are given by `stem`."""
        args = []
        for word in self.args:
            library = _library_in(word)
            if library and _stem_of(library) in folders:
                name = library.name.replace(".rmeta", ".rlib")
                word = f"{word.removesuffix(str(library))}{folders[_stem_of(library)]}/{name}"
            args.append(word)
        searched = (f"-Ldependency={folder}" for folder in dict.fromkeys(folders.values()))
        return self.replace(args=(*args, *searched))

    def output_arguments(self, folder: str) -> list[str]:
        """Return the arguments that write to a folder what the real build writes.

        Asked for any other kind of output, rustc would not split the crate as that build does.
        """
        words = ["--emit=link", f"--out-dir={folder}"]
        if "-" in self.stem:
            words.append(f"-Cextra-filename=-{self.stem.rpartition('-')[2]}")
        if self.is_incremental:
            words.append(f"-Cincremental={folder}/incremental")
        return words

    def process(self, folder: str, *more: str) -> Process:
        """Return the process that builds the crate in a folder, with `more` arguments."""
        words = (self.program, *self.args, *more, *self.output_arguments(folder), self.source)
        return Process(words, self.folder, self.environment, view=View(self.generated_files))

    def executable_in(self, folder: Path) -> Path:
        """Return the program that `process` has written to a folder."""
        programs = [
            path for path in folder.iterdir() if path.is_file() and os.access(path, os.X_OK)
        ]
        if not programs:
            raise InputError(f"rustc made no executable of {self.source}, so there is none to run.")
        return programs[0]

    def error(self, printed: str) -> InputError:
        """Return the error to raise if rustc fails, and prints this."""
        return compile_error("rustc", self.source, printed)


def is_in_crate(crate: Crate, file: Path, limits: Limits) -> bool:
    """Whether a file is part of a crate. If rustc cannot tell, it is whether the file exists."""
    words = (crate.program, *crate.args, f"--out-dir={WORK}", "--emit=dep-info=/dev/stdout")
    done = compilers.run(crate.process(WORK)._replace(words=(*words, crate.source)), limits)
    if done.returncode:
        return file.is_file()
    # After the rule for the crate comes an empty rule for each of its files.
    rules = (line for line in os.fsdecode(done.stdout).splitlines() if line.endswith(":"))
    return file in (Path(crate.folder, rule[:-1].replace("\\ ", " ")).resolve() for rule in rules)


def needed_by(last: Crate, crates: Iterable[Crate]) -> list[Crate]:
    """Return `last` and those of the crates that it needs, each after all that it needs itself."""
    unvisited = {crate.stem: crate for crate in crates}
    ordered = []

    def visit(crate: Crate) -> None:
        for stem in sorted(crate.needed_stems):
            if stem in unvisited:
                visit(unvisited.pop(stem))
        ordered.append(crate)

    visit(last)
    return ordered


def dependents_of(first: Crate, last: Crate, crates: Iterable[Crate]) -> list[Crate]:
    """Return, in the order of building, the crates through which `last` needs `first`, and `last`.

    The list is empty if `last` does not need `first`.
    """
    stems = {first.stem}
    dependents = []
    for crate in needed_by(last, crates):
        if crate.needed_stems & stems:
            stems.add(crate.stem)
            dependents.append(crate)
    return dependents
