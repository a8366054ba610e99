"""Makes a Build of one Compilation, so that a single file with a `main` can be built and run."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from passexplorer.engine.compiler_jobs import Process
from passexplorer.engine.limits import Limits
from passexplorer.engine.overlay import OverlayEntry, View, entry_path
from passexplorer.errors import InputError
from passexplorer.toolchains import clang_driver, driver_words, drivers
from passexplorer.toolchains.as_loaded import changed_files_error
from passexplorer.toolchains.build import Build, Link, PrebuiltFile, Unit, UnitObject
from passexplorer.toolchains.clang import Clang
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.driver_words import Role


def _real_arguments(compilation: Compilation) -> list[str]:
    """Return a compilation's arguments, without those that are there to make its IR readable."""
    readable = clang_driver.READABLE_IR_ARGUMENTS
    return [*(word for word in compilation.defaults if word not in readable), *compilation.args]


@dataclass(frozen=True, kw_only=True)
class LoadedUnit(Unit):
    """A source that is compiled as it was loaded or edited, whatever its files now hold."""

    loaded: Compilation

    @property
    def has_lto(self) -> bool:
        """Whether its object holds bitcode, of which the linker makes the code."""
        return driver_words.asks_for_lto(self.loaded.args)

    def notes(self, limits: Limits) -> tuple[str, ...]:
        """Return the notes of its compilation."""
        del limits
        return self.loaded.notes

    def compilation(self, limits: Limits) -> Compilation:
        """Return its compilation, with the version and the pipeline that its arguments give."""
        return self.loaded.toolchain.examine(self.loaded, limits)

    def replace(self, *, args: Sequence[str] = (), compiler: str | None = None) -> "LoadedUnit":
        """Return a copy with more arguments, which override its own, or with another compiler."""
        loaded = self.loaded
        command = Process(loaded.words, loaded.folder, loaded.environment)
        change = drivers.change_of_compile(command, loaded.language, args, compiler)
        defaults = [word for word in loaded.defaults if word not in change.left_out]
        loaded = loaded.replace(
            program=change.program,
            defaults=(*change.before, *defaults),
            args=(*loaded.args, *change.after),
        )
        return dataclasses.replace(self, loaded=loaded)

    def with_ir(self, path: Path) -> "LoadedUnit":
        """Return a copy that compiles a file of IR in the place of its source, with its flags."""
        loaded = self.loaded.replace(
            args=(*self.loaded.args, "-x", "ir"),
            language="llvm",
            source=str(path),
            text=path.read_bytes(),
        )
        return dataclasses.replace(self, source=str(path), loaded=loaded)

    def process(self, output: str, limits: Limits, args: Sequence[str] = ()) -> Process:
        """Return the process that compiles its text, and sees each header as it was loaded."""
        del limits
        loaded = self.loaded
        view = View()
        if loaded.loaded_files:
            if lost := loaded.loaded_files.lost_files():
                raise changed_files_error(lost)
            view = loaded.loaded_files.view()
        if not loaded.is_text_read_from_file():
            loaded = clang_driver.reading_standard_input(loaded)
        elif loaded.path and not loaded.is_text_on_disk():
            source = OverlayEntry(entry_path(loaded.path), loaded.text)
            view = view._replace(entries=(*view.entries, source))
        arguments = driver_words.arguments_in(_real_arguments(loaded))
        options = driver_words.words_with_role(arguments, Role.OPTION, Role.LANGUAGE)
        words = [loaded.program, *options, "-c", loaded.source, *args]
        words += [drivers.IGNORE_UNUSED_ARGUMENTS, "-o", output]
        return Process(tuple(words), loaded.folder, loaded.environment, loaded.text, view)


def build_of_compilation(compilation: Compilation) -> Build:
    """Return the build of one C or C++ source, which its own compiler links into a program."""
    if compilation.received:
        raise InputError(
            "This source came from a saved trace or a log, so it is not built or run. "
            "If you trust it, load it from a file of your own."
        )
    if not isinstance(compilation.toolchain, Clang):
        raise InputError(
            f"A single file is built only by clang, and not by {compilation.toolchain.name}. "
            "For Rust, give px.project the cargo command."
        )
    folder = compilation.folder or str(Path.cwd())
    name = compilation.path.name if compilation.path else "the source"
    unit = LoadedUnit(
        name=name, source=str(compilation.path or Path(folder, "source")), loaded=compilation
    )
    arguments: list[str | UnitObject | PrebuiltFile] = [UnitObject(name)]
    for argument in driver_words.arguments_in(_real_arguments(compilation)):
        if argument.role is Role.LINKER_INPUT:
            arguments.append(PrebuiltFile(str(Path(folder, argument.words[0]))))
        elif argument.role in (Role.OPTION, Role.LINKER_OPTION):
            arguments += argument.words
    # A command that only compiles does not name these libraries, which a small program expects.
    arguments += ["--driver-mode=g++"] if "++" in compilation.language else ["-lm"]
    link = Link(
        driver=compilation.program,
        arguments=tuple(arguments),
        folder=folder,
        environment=compilation.environment,
        output=str(Path(folder, "a.out")),
    )
    return Build(root=str(Path(unit.source).parent), units=(unit,), link=link, folder=folder)
