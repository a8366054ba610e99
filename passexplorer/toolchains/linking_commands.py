"""Makes the Compilation of a file that goes on through a link with link-time optimisation."""

import dataclasses
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from passexplorer.engine.compiler_jobs import Process
from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError
from passexplorer.support import files
from passexplorer.toolchains import (
    bitcode_inputs,
    build_commands,
    clang_driver,
    driver_words,
    drivers,
    lld,
)
from passexplorer.toolchains.bitcode_inputs import BitcodeFile, BitcodeInput
from passexplorer.toolchains.build import Build, Link, Unit
from passexplorer.toolchains.clang import Clang
from passexplorer.toolchains.clang_driver import READABLE_IR_ARGUMENTS
from passexplorer.toolchains.command_line import CommandLine, choose_source
from passexplorer.toolchains.compilation import Compilation, GivenCommand
from passexplorer.toolchains.driver_units import DriverUnit
from passexplorer.toolchains.linked_unit import LinkedUnit, Loading
from passexplorer.toolchains.toolchain import LinkChoice, Toolchain

_FAT = "-ffat-lto-objects"
_CHOOSES_THE_TARGET = re.compile(r"--target=.*|-target|-m(32|64|x32)")
_BEARS_ON_THE_LINKER = f"{clang_driver.CHOOSES_THE_LINKER}|-B.+"
_FOR_BITCODE = ("-fno-discard-value-names", "-Wno-override-module", drivers.IGNORE_UNUSED_ARGUMENTS)
_NOT_ELF = re.compile(r".*(apple|darwin|macos|windows|mingw|cygwin|uefi|wasm|aix|nvptx|spirv).*")
_ONLY_ELF = (
    "The link of this command is not followed, since that can be done only on Linux, and for a "
    "target whose programs are ELF files."
)


def _target_options(link: Link) -> list[str]:
    """Return those of a link's options that say which machine it is for."""
    arguments = driver_words.arguments_in(link.options)
    chosen = (option for option in arguments if _CHOOSES_THE_TARGET.fullmatch(option.words[0]))
    return [word for option in chosen for word in option.words]


def _is_for_elf(link: Link) -> bool:
    """Whether a link is one that lld's ELF linker can run here."""
    words = (Path(link.driver).name, *_target_options(link))
    return sys.platform == "linux" and not any(map(_NOT_ELF.fullmatch, words))


def is_optimised_by_link(build: Build, unit: Unit) -> bool:
    """Whether a unit's code is made by one of its build's links, from the unit's bitcode."""
    link = build.link_of(unit)
    if not (link and isinstance(unit, DriverUnit) and unit.has_lto):
        return False
    is_fat = driver_words.last_of(unit.options, "-f(no-)?fat-lto-objects") == _FAT
    return not is_fat or bitcode_inputs.uses_fat_objects(link)


def readable_arguments(unit: Unit) -> tuple[str, ...]:
    """Return the arguments that give a unit's bitcode names and lines, as the followed file has."""
    if not (isinstance(unit, DriverUnit) and unit.has_lto):
        return ()
    keeps_names, line_tables = READABLE_IR_ARGUMENTS
    # A command's own -g must win, and these come after it.
    chooses_debug_info = any(word.startswith("-g") and word != "-g0" for word in unit.options)
    return (keeps_names,) if chooses_debug_info else (keeps_names, line_tables)


def _with_link(
    compilation: Compilation,
    build: Build,
    followed: Unit | BitcodeInput,
    names: Sequence[str],
    limits: Limits,
) -> Compilation:
    """Return the compilation of one of a build's files, with the link that takes that file."""
    link = build.link_of(followed) if isinstance(followed, Unit) else build.link
    assert link
    command = Process((link.driver, *link.options), link.folder, link.environment)
    driver = drivers.driver_for(command, limits, is_link=True)
    choices = [word for word in link.options if re.fullmatch(_BEARS_ON_THE_LINKER, word)]
    words = (driver.program, *driver.defaults, *_target_options(link), *choices)
    linker, note = lld.choose_linker(command._replace(words=words), compilation.llvm_major, limits)
    sources = {build.units_by_name[name].source for name in link.unit_names}
    if isinstance(followed, Unit):
        sources.discard(followed.source)
    linked = LinkedUnit(
        build=build,
        linker=linker,
        unit_name=followed.name if isinstance(followed, Unit) else "",
        prebuilt=None if isinstance(followed, Unit) else followed,
        given_args=compilation.args,
        files=tuple(names),
        loading=Loading([*sorted(sources), *bitcode_inputs.prebuilt_paths(link)]),
    )
    notes = [text for text in (note, *build.notes) if text]
    compilation = compilation.replace(link=linked).with_notes(*notes)
    return Clang().examine(compilation, limits)


def compilation_of_unit(
    build: Build, unit: Unit, limits: Limits, choices: Sequence[str] = ()
) -> Compilation:
    """Return a unit's compilation, with its link if that has link-time passes to run on it.

    `choices` are the names by which a command's files can be chosen, if not just its units'.
    """
    compilation = unit.compilation(limits)
    link = build.link_of(unit)
    if not (link and is_optimised_by_link(build, unit)):
        return compilation
    if not _is_for_elf(link):
        return compilation.with_notes(_ONLY_ELF)
    # The link takes only a fat object's bitcode, which is what the same pipeline makes without.
    args = tuple(word for word in compilation.args if word != _FAT)
    given = dataclasses.replace(compilation.command, args=args) if compilation.command else None
    names = tuple(choices) or tuple(linked.name for linked in build.linked_units)
    # The link uses the options that the compile does not.
    defaults = (*compilation.defaults, drivers.IGNORE_UNUSED_ARGUMENTS)
    compilation = compilation.replace(defaults=defaults, args=args, command=given)
    return _with_link(compilation, build, unit, names, limits)


def _compilation_of_bitcode(
    build: Build, file: BitcodeFile, names: Sequence[str], limits: Limits
) -> Compilation:
    """Return the compilation of an input that has no source, and so starts in the link."""
    link = build.link
    assert link
    if not _is_for_elf(link):
        raise InputError(_ONLY_ELF)
    prebuilt = bitcode_inputs.read_bitcode(file, limits)
    command = Process((link.driver, *link.options), link.folder, link.environment)
    driver = drivers.driver_for(command, limits, is_link=True)
    name = _name_from(link.folder, file.name)
    compilation = Compilation(
        toolchain=Clang(),
        program=driver.program,
        defaults=(*driver.defaults, *_FOR_BITCODE),
        args=(*_target_options(link), "-x", "ir"),
        folder=link.folder,
        environment=link.environment,
        is_whole=True,
        language="llvm",
        # No file has just this text, if it is a part of another.
        source=f"{name}(.llvm.lto)" if file.is_fat and file.name == file.object_name else name,
        text=prebuilt.bitcode,
        notes=driver.notes,
    )
    compilation = Clang().examine(compilation, limits)
    return _with_link(compilation, build, prebuilt, names, limits)


def _name_from(folder: str, path: str) -> str:
    """Return a path as a command in a folder would name it."""
    is_inside = Path(path).is_relative_to(folder)
    return os.path.relpath(path, folder) if is_inside else path


def _bitcode_meant_by(file: str, candidates: Sequence[BitcodeFile]) -> list[BitcodeFile]:
    """Return the inputs that `file` names by their object's name alone, or by their source's."""
    name = Path(file).name
    object_names = (file, f"{name}.o", f"{Path(name).stem}.o")
    return [bitcode for bitcode in candidates if Path(bitcode.object_name).name in object_names]


def _choose_file(
    build: Build, bitcode_files: Sequence[BitcodeFile], file: str | None
) -> Unit | BitcodeFile:
    """Return the unit or the prebuilt input that `file` means. One source needs no `file`."""
    if file is None and len(build.units) == 1:
        return build.units[0]
    if file in build.units_by_name:
        return build.unit_for(file)
    bitcode_by_path = {Path(bitcode.name): bitcode for bitcode in reversed(bitcode_files)}
    paths = [*(Path(unit.source) for unit in build.units), *reversed(bitcode_by_path)]
    try:
        path = choose_source(paths, file, Path(build.folder), "The command")
    except InputError:
        is_source = any(Path(unit.source).name == Path(file or "").name for unit in build.units)
        meant = _bitcode_meant_by(file, bitcode_files) if file and not is_source else []
        if len(meant) != 1:
            raise
        return meant[0]
    return bitcode_by_path.get(path) or build.unit_for(str(path))


def _build_of(line: CommandLine) -> Build | None:
    """Return the build of a command that links, or None for any other command."""
    if "-c" in line.words and "&&" not in line.process.words:
        return None
    try:
        build = build_commands.build_of_line(line, LinkChoice())
    except InputError:
        # Taken as one compile, the command works or has an error of its own.
        return None
    return build if build.link else None


def compilation_through_link(
    line: CommandLine, text: str, toolchain: Toolchain, limits: Limits
) -> Compilation | None:
    """Return the compilation of a command for clang or GCC that has link-time optimisation.

    For any other command it is None. `text` is the command as its user wrote it.
    """
    build = _build_of(line)
    if not (build and build.link):
        return None
    bitcode_files = list(bitcode_inputs.bitcode_files(build.link))
    if not (bitcode_files or any(is_optimised_by_link(build, unit) for unit in build.units)):
        return None
    names = [unit.name for unit in build.units]
    names += [files.printable(_name_from(build.folder, file.name)) for file in bitcode_files]
    chosen = _choose_file(build, bitcode_files, line.file)
    if isinstance(chosen, BitcodeFile):
        if sum(file.name == chosen.name for file in bitcode_files) > 1:
            raise InputError(
                f"{_name_from(build.folder, chosen.name)} may be any of several members of that "
                "name. Give the command that compiles and archives them, or link the objects."
            )
        compilation = _compilation_of_bitcode(build, chosen, names, limits)
    else:
        compilation = compilation_of_unit(build, chosen, limits, names)
    given = GivenCommand(
        text=text,
        folder=str(line.folder),
        toolchain=toolchain,
        file=line.file,
        args=compilation.args,
    )
    linked = dataclasses.replace(compilation.link, is_in_command=True) if compilation.link else None
    return compilation.replace(command=given, link=linked)
