"""Finds the user's headers that a source includes, and that its debug information does not name."""

from pathlib import PurePath

from passexplorer.analysis.source_files import MOST_BYTES, SourceFiles
from passexplorer.store.recording import Recording

# A compiler also reads its own settings, the system's and profiles, which are not to be passed on.
_SOURCE_EXTENSIONS = frozenset(
    (
        ".h",
        ".hh",
        ".hpp",
        ".hxx",
        ".cuh",
        ".def",
        ".inc",
        ".inl",
        ".ipp",
        ".tcc",
        ".c",
        ".cpp",
        ".rs",
    )
)


def included_headers(run: Recording) -> dict[str, str]:
    """Return the text, by path, of each of the user's headers and modules that the compiler read.

    Debug information leaves out one that has only macros and types. A saved trace needs that too,
    for its source to be compiled again.
    """
    files = run.cached(SourceFiles)
    return {
        path: contents.decode("utf-8-sig", "replace")
        for path, contents in run.data.compiled_files
        if PurePath(path).suffix in _SOURCE_EXTENSIONS
        and len(contents) <= MOST_BYTES
        and files.is_kept(path)
        and not files.locations.is_main(path)
    }
