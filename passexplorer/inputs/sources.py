"""Programs made of source code, by the user's compilers."""

import functools
import os
import re
import time
import zlib
from pathlib import Path
from types import ModuleType

from passexplorer.engine import compilers, loaded_files
from passexplorer.engine.limits import Limits
from passexplorer.engine.overlay import OverlayEntry, View
from passexplorer.errors import InputError
from passexplorer.inputs import clang, received_sources, rustc
from passexplorer.inputs.commands import STANDARD_INPUT, Build, Command
from passexplorer.inputs.program import Origin, Program, input_of, origin_of
from passexplorer.markup import some
from passexplorer.store.received import Received

EXTENSIONS = {
    **dict.fromkeys((".c", ".h", ".i"), "c"),
    **dict.fromkeys((".cpp", ".cc", ".cxx", ".c++", ".cp", ".C", ".hpp", ".hh", ".ii"), "c++"),
    ".m": "objective-c",
    **dict.fromkeys((".mm", ".M"), "objective-c++"),
    ".cu": "cuda",
    ".hip": "hip",
    ".rs": "rust",
}
LANGUAGES = ("llvm", "mir", *dict.fromkeys(EXTENSIONS.values()))


def compiler_of(command: Command) -> ModuleType:
    """`clang` or `rustc`, which have the same functions for a command."""
    return rustc if command.language == "rust" else clang


def _front_end(command: Command, text: bytes, limits: Limits) -> tuple[bytes, Build]:
    ir, build = compiler_of(command).compile_source(command, text, limits)
    return ir, build.replace(ir_digest=zlib.crc32(ir))


def _source_in_overlay(command: Command) -> str:
    """The path by which the overlay knows the source file, or "" if there is none."""
    path = command.path
    return str(Path(os.path.realpath(path.parent), path.name)) if path else ""


def _changed_since_loading(paths: list[str]) -> InputError:
    return InputError(
        f"This needs the source to be compiled again, and {some(paths)} changed after it was "
        "loaded. The result would be of another program, so load the source again."
    )


def _compile_and_keep_files(command: Command, text: bytes, limits: Limits) -> tuple[bytes, Build]:
    """Compile with the files as they are now, and keep those in the Build's command."""
    started = time.time_ns()
    with compilers.watching(View(command.generated_files)) as lookups:
        ir, build = _front_end(command, text, limits)
    lookups.paths.discard(_source_in_overlay(command))
    loaded = loaded_files.keep(lookups, started, command.program)
    if loaded.changed_since(loaded.files()):
        # A header was saved during the compile, which may have read the older text.
        return _compile_with_kept_files(command.replace(loaded_files=loaded), text, limits)[:2]
    return ir, build.replace(command=build.command.replace(loaded_files=loaded))


def _compile_with_kept_files(
    command: Command, text: bytes, limits: Limits
) -> tuple[bytes, Build, list[str]]:
    """Compile with the files as they were loaded. The list has others that only this one read."""
    loaded, source = command.loaded_files, _source_in_overlay(command)
    assert loaded
    if lost := loaded.lost_files():
        raise _changed_since_loading(lost)
    view = loaded.view()
    entries = [*view.entries, *command.generated_files]
    if source and not command.is_on_disk(text):
        entries.append(OverlayEntry(source, text))
    with compilers.watching(view._replace(entries=tuple(entries))) as lookups:
        ir, build = _front_end(command, text, limits)
    lookups.paths.discard(source)
    return ir, build, loaded.unknown_files(lookups)


def _compile_as_loaded(
    command: Command, text: bytes, limits: Limits, first: Build | None
) -> tuple[bytes, Build]:
    """Compile a command that has run before. `first` is a Build that it gave then."""
    ir, build, unknown = _compile_with_kept_files(command, text, limits)
    loaded = command.loaded_files
    if not (first and loaded) or (loaded.is_watched and not unknown):
        return ir, build
    # This compile may include more than the first, or a link may now lead elsewhere, or rustc may
    # only have passed over a new library. Repeating the first compile tells which.
    _, again, also_unknown = _compile_with_kept_files(first.command, first.text, limits)
    if again.ir_digest != first.ir_digest:
        raise _changed_since_loading(unknown or ["a file that it includes"])
    if newer := loaded.changed_since(sorted({*unknown} - {*also_unknown})):
        raise _changed_since_loading(newer)
    return ir, build


def _compile_received(
    command: Command, text: bytes, limits: Limits, received: Received
) -> tuple[bytes, Build]:
    """Compile source from a saved trace, with its own headers and none of the user's files."""
    with received_sources.compiling(command, received) as confined:
        ir, build = _front_end(confined, text, limits)
    return ir, build.replace(command=command)


def program_of(
    command: Command,
    text: bytes,
    name: str,
    limits: Limits,
    origin: Origin,
    first: Build | None = None,
) -> Program:
    """Run a command's front end on a source.

    A command that comes from a Build reads the headers as they were when that was made. Give that
    Build as `first`, to be refused where this cannot be done.
    """
    if origin.received:
        ir, build = _compile_received(command, text, limits, origin.received)
    elif command.loaded_files:
        ir, build = _compile_as_loaded(command, text, limits, first)
    else:
        ir, build = _compile_and_keep_files(command, text, limits)
    return Program(
        ir,
        name,
        command.language,
        text.decode("utf-8-sig", "replace"),
        limits,
        origin._replace(build=build),
        # What our own LLVM's version printed needs no checking.
        will_be_run=bool(build.saved),
    )


def compiled(text: bytes, name: str, language: str, limits: Limits, origin: Origin) -> Program:
    """The program of a file's contents, or of source text, with the default compiler."""
    # A leading - or @ would make the name an option.
    source = re.sub(r"^(?=[-@])", "./", str(origin.path)) if origin.path else STANDARD_INPUT
    try:
        folder = str(Path.cwd())
    except FileNotFoundError:
        folder = ""
    if language == "rust":
        command = rustc.command_for(source, text, origin.args, folder)
    else:
        command = clang.command_for(language, source, origin.args, folder)
    return program_of(command, text, name, limits, origin)


@functools.lru_cache(12)
def at_level(program: Program, level: str, limits: Limits) -> Program:
    """A program of source as its compiler makes it for default<level>."""
    origin = origin_of(program)
    assert origin.build
    command = compiler_of(origin.build.command).at_level(origin.build, level)
    other = program_of(command, origin.build.text, program.name, limits, origin, origin.build)
    # Whoever asks px.load for -O0 and then runs other passes wants that IR, optnone and all.
    wants_o0 = origin.build.pipeline.endswith("<O0>") and not origin.build.command.is_whole
    if not (origin.build.is_edited or wants_o0):
        return other
    build = origin_of(other).build
    assert build
    kept = origin._replace(build=build.replace(saved=b"", is_edited=True))
    return Program(input_of(program), program.name, program.language, program.source, limits, kept)
