"""Finds the source lines that have code at one version of a run, and none at a later one."""

import re
from collections.abc import Iterable

from passexplorer.analysis.source_files import LINES, SourceFiles, is_ir
from passexplorer.analysis.variables.blocks import is_code
from passexplorer.analysis.variables.stages import listing_at
from passexplorer.ir.listing import BlockText
from passexplorer.store.recording import Recording


def _places_in(files: SourceFiles, blocks: Iterable[BlockText], is_machine_code: bool) -> set[int]:
    """The source lines of some blocks' code, with those of the calls that it was inlined at."""
    places: set[int] = set()
    for block in blocks:
        for instruction in block.instructions:
            text = instruction.own_text
            if is_code(text, is_machine_code=is_machine_code):
                places.update(files.places_of(files.locations.frames_of(text)))
    return places


def _has_unknown_locations(run: Recording, blocks: list[BlockText]) -> bool:
    """Whether some instruction has a location whose node a log has not shown."""
    locations = run.cached(SourceFiles).locations
    texts = (instruction.own_text for block in blocks for instruction in block.instructions)
    return any(
        ("!dbg " in text or "debug-location " in text) and not locations.frames_of(text)
        for text in texts
    )


def lost_places(run: Recording, functions: Iterable[str], before: int, after: int) -> list[int]:
    """The lines of the user's files that lose their last instruction in one of some functions.

    Each is a place, as `SourceFiles.place_of` gives it. A function that is deleted whole loses no
    line, and nor does one whose code moves to a new function.
    """
    files = run.cached(SourceFiles)
    lost: set[int] = set()
    moved: set[int] = set()
    for function in functions:
        old, new = (listing_at(run, function, version) for version in (before, after))
        unchanged = set(old.blocks) & set(new.blocks)
        new_blocks = [block for block in new.blocks if block not in unchanged]
        if not old.blocks:
            moved |= _places_in(files, new_blocks, new.is_machine_code)
        elif new.blocks:
            old_blocks = (block for block in old.blocks if block not in unchanged)
            missing = _places_in(files, old_blocks, old.is_machine_code)
            missing -= _places_in(files, new_blocks, new.is_machine_code)
            if missing and not _has_unknown_locations(run, new.blocks):
                lost |= missing - _places_in(files, unchanged, new.is_machine_code)
    source_lines = [] if is_ir(run.data.language) else run.data.source.split("\n")
    paths = files.paths

    def is_worth_telling(place: int) -> bool:
        """Whether a line is the user's, and has more than a brace."""
        file, line = divmod(place, LINES)
        if file:
            return files.is_mine(paths[file])
        return line > len(source_lines) or re.search(r"\w", source_lines[line - 1]) is not None

    return sorted(filter(is_worth_telling, lost - moved))
