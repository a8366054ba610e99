"""Says what `unblock` looked for and what it tried, where it has no change to show."""

from pathlib import PurePath
from typing import NamedTuple

from passexplorer.analysis.source_files import SourceFiles
from passexplorer.errors import Error
from passexplorer.probes.remarks import remarks_of
from passexplorer.runners.runner import RecordedRun
from passexplorer.support.markup import counted, list_briefly
from passexplorer.unblocking.change_search import MissFinding
from passexplorer.viewer.functions import Functions


class UnsolvedMiss(NamedTuple):
    """A miss for which no change worked. It stands for all the misses that have the same row.

    Two loops of a library's under one call have the same row, for example.
    """

    finding: MissFinding
    # How many misses it stands for.
    places: int
    # The descriptions of the changes that were tried.
    tried: list[str]


def place_of(run: RecordedRun, finding: MissFinding) -> str:
    """The function and the line of a miss. A file is named unless it is the main one."""
    place = run.cached(Functions).labels[finding.function]
    if finding.line:
        place += f", line {finding.line}"
        if finding.file and not run.cached(SourceFiles).locations.is_main(finding.file):
            place += f" of {PurePath(finding.file).name}"
    return place


def what_was_tried(miss: UnsolvedMiss) -> str:
    """Sentences on which changes failed to fix a missed optimisation, or that none applied."""
    places = f"It is missed in {miss.places} places. " if miss.places > 1 else ""
    if miss.tried:
        return f"{places}No change that was tried worked: {'; '.join(miss.tried)}."
    return f"{places}There was no change that could be tried."


def what_was_sought(run: RecordedRun, function: str | None, remarks_place: str) -> str:
    """Sentences for a search that found no miss: what it looks for, and what else was missed.

    `remarks_place` is where the reader finds the remarks.
    """
    sought = (
        "This looks only for loops that were not vectorised, loads not hoisted, calls not inlined "
        "and bounds checks kept."
    )
    functions = {function} if function else run.cached(Functions).mine
    try:
        remarks = remarks_of(run)
    except Error:
        # Asking for the remarks says why they cannot be had.
        return sought
    missed = [
        remark for remark in remarks if remark.kind == "missed" and remark.function in functions
    ]
    if not missed:
        return sought
    passes = [run.data.step(remark.step).name for remark in missed if remark.step is not None]
    authors = f", from {list_briefly(dict.fromkeys(passes))}" if passes else ""
    return f"{sought} {remarks_place} has {counted(len(missed), 'other missed remark')}{authors}."
