"""Runs a compiler's front end, so that a later compile reads the files that the first one read."""

import time
import zlib
from types import ModuleType

from passexplorer.engine import compilers, loaded_files
from passexplorer.engine.limits import Limits
from passexplorer.engine.overlay import OverlayEntry, View, entry_path
from passexplorer.errors import InputError
from passexplorer.store.received import Received
from passexplorer.support.markup import some
from passexplorer.toolchains import clang, received_sources, rustc
from passexplorer.toolchains.commands import Build, Command


def compiler_of(command: Command) -> ModuleType:
    """`clang` or `rustc`, which have the same functions for a command."""
    return rustc if command.language == "rust" else clang


def _compile(command: Command, text: bytes, limits: Limits) -> tuple[bytes, Build]:
    ir, build = compiler_of(command).compile_source(command, text, limits)
    return ir, build.replace(ir_digest=zlib.crc32(ir))


def _source_in_overlay(command: Command) -> str:
    """The path by which the overlay knows the source file, or "" if there is none."""
    return entry_path(command.path) if command.path else ""


def _changed_since_loading(paths: list[str]) -> InputError:
    return InputError(
        f"This needs the source to be compiled again, and {some(paths)} changed after it was "
        "loaded. The result would be of another program, so load the source again."
    )


def _compile_and_keep_files(command: Command, text: bytes, limits: Limits) -> tuple[bytes, Build]:
    """Compile with the files as they are now, and keep those in the Build's command."""
    started = time.time_ns()
    with compilers.listing_lookups(View(command.generated_files)) as lookups:
        ir, build = _compile(command, text, limits)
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
    with compilers.listing_lookups(view._replace(entries=tuple(entries))) as lookups:
        ir, build = _compile(command, text, limits)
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
        ir, build = _compile(confined, text, limits)
    return ir, build.replace(command=command)


def run_front_end(
    command: Command, text: bytes, limits: Limits, received: Received | None, first: Build | None
) -> tuple[bytes, Build]:
    """The IR of a source on which no pass has run, and how to go on. See `sources.program_of`."""
    if received:
        return _compile_received(command, text, limits, received)
    if command.loaded_files:
        return _compile_as_loaded(command, text, limits, first)
    return _compile_and_keep_files(command, text, limits)
