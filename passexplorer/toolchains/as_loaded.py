"""Runs a compiler so that it reads the same files each time: those that it read the first time."""

import time
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

from passexplorer.engine import compilers, loaded_files
from passexplorer.engine.loaded_files import LoadedFiles
from passexplorer.engine.overlay import Lookups, OverlayEntry, View, entry_path
from passexplorer.errors import InputError
from passexplorer.support.markup import list_briefly
from passexplorer.toolchains import received_sources
from passexplorer.toolchains.compilation import Compilation

Result = TypeVar("Result")


class WatchedRun(NamedTuple, Generic[Result]):
    """What a run of a compiler gave, and which files it read."""

    result: Result
    # The files that later runs are to be shown. None for a source that came from a saved trace.
    loaded_files: LoadedFiles | None
    # The files that this run read, and the first run did not look for.
    unknown_files: list[str]


def changed_files_error(paths: list[str]) -> InputError:
    """Return the error for files that have changed, and cannot be shown as they were loaded."""
    return InputError(
        f"This needs the source to be compiled again, and {list_briefly(paths)} changed after it "
        "was loaded. The result would be of another program, so load the source again."
    )


def _source_in_overlay(compilation: Compilation) -> str:
    """Return the path by which the overlay knows the source file, or "" if there is no file."""
    return entry_path(compilation.path) if compilation.path else ""


def _run_first_time(
    compilation: Compilation, run: Callable[[Compilation], Result]
) -> WatchedRun[Result]:
    """Run with the files as they are now, and keep the ones that the compiler reads."""
    started_ns = time.time_ns()
    with compilers.listing_lookups(View(compilation.generated_files)) as lookups:
        result = run(compilation)
    lookups.paths.discard(_source_in_overlay(compilation))
    loaded = loaded_files.keep(
        lookups, started_ns, compilation.program, compilation.args, compilation.text
    )
    if loaded.changed_since(loaded.files()):
        # A header was saved during the compile, which may have read the older text.
        return _run_again(compilation.replace(loaded_files=loaded), loaded, run)
    return WatchedRun(result, loaded, [])


def _run_in_overlay(
    compilation: Compilation, loaded: LoadedFiles, run: Callable[[Compilation], Result]
) -> tuple[Result, Lookups]:
    """Run in an overlay that has the compilation's text, and each changed file as it was loaded."""
    view = loaded.view()
    entries = [*view.entries, *compilation.generated_files]
    source = _source_in_overlay(compilation)
    if source and not compilation.is_text_on_disk():
        entries.append(OverlayEntry(source, compilation.text))
    with compilers.listing_lookups(view._replace(entries=tuple(entries))) as lookups:
        result = run(compilation)
    lookups.paths.discard(source)
    return result, lookups


def _run_again(
    compilation: Compilation, loaded: LoadedFiles, run: Callable[[Compilation], Result]
) -> WatchedRun[Result]:
    """Run with the files as they were loaded. Raises `InputError` if some cannot be shown so."""
    if lost := loaded.lost_files():
        raise changed_files_error(lost)
    result, lookups = _run_in_overlay(compilation, loaded, run)
    if loaded.displaced_files(lookups):
        # That is as it should be if other arguments, or an edit, name another folder. But if the
        # first compile now finds other files too, a link to a folder has changed.
        first = compilation.replace(args=loaded.arguments, text=loaded.source_text)
        _, first_lookups = _run_in_overlay(first, loaded, run)
        if displaced := loaded.displaced_files(first_lookups):
            raise changed_files_error([f"a link that led to {path}" for path in displaced])
        # The check has overwritten any files that `run` writes.
        result, lookups = _run_in_overlay(compilation, loaded, run)
    return WatchedRun(result, loaded, loaded.unknown_files(lookups))


def run_as_loaded(
    compilation: Compilation, run: Callable[[Compilation], Result]
) -> WatchedRun[Result]:
    """Call `run`, and show each program that it starts the files that belong to a compilation.

    The first time, those are the files on disk, and they are kept. After that they are the kept
    ones. A source from a saved trace sees only the headers that came with it. `run` is given the
    compilation to use in the place of this one.
    """
    if compilation.received:
        with received_sources.confined(compilation, compilation.received) as confined:
            return WatchedRun(run(confined), None, [])
    if compilation.loaded_files:
        return _run_again(compilation, compilation.loaded_files, run)
    return _run_first_time(compilation, run)
