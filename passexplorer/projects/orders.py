"""What the jobs of jobs.py are given, and what they return."""

from collections.abc import Mapping
from typing import NamedTuple

from passexplorer.engine.compiler_jobs import Process
from passexplorer.projects.dependencies import Dependencies
from passexplorer.projects.summary import FileSummary

# The key of a summary for the link's row. It is `project_data.LINK`, which takes pandas to import.
LINK_SHARE = "(link)"


class Ownership(NamedTuple):
    """What tells the user's own files from a library's, in one compile."""

    main_file: str
    # The folders in which the compiler was told to look for system headers.
    library_folders: tuple[str, ...] = ()
    # False if the file itself is of a package that the user's build tool downloaded.
    is_own_unit: bool = True
    # Whether a remark on a library's code goes to the user's line that it was inlined at. This is
    # for Rust, in which even a `for` loop is the library's code.
    follows_inlining: bool = False


class CompileOrder(NamedTuple):
    """A compile to measure, as `toolchains/surveys.py` has set it up."""

    process: Process
    language: str
    ownership: Ownership
    has_lto: bool
    keeps_object: bool


class LinkedCrate(NamedTuple):
    """A library whose code a Rust program's compile makes."""

    # What the tables call it.
    unit: str
    ownership: Ownership


class CrateOrder(NamedTuple):
    """A run of rustc to measure. `toolchains/crate_surveys.py` sets it up, and has these fields."""

    process: Process
    ownership: Ownership
    leaves_code_to_link: bool
    is_merged: bool
    libraries: Mapping[str, LinkedCrate] | None


Order = CompileOrder | CrateOrder


class BitcodeUnit(NamedTuple):
    """A unit whose bitcode goes into a link."""

    # The name of its object's file, which no other unit's has.
    object_name: str
    ownership: Ownership
    # The functions that its compile worked on.
    symbols: frozenset[str]


class JobResult(NamedTuple):
    """What a compile or a link gave."""

    # A compile's one summary is under "". So is that of a link's own work, beside its units'.
    summaries: dict[str, FileSummary]
    # None if the result is not to be used again.
    dependencies: Dependencies | None = None
    # The object, if a link is to be made of it.
    object_bytes: bytes | None = None
