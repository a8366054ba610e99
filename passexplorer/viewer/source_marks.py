"""The remarks for the margin of a source file."""

import functools
from pathlib import PurePath

from passexplorer.analysis.source_files import LINES, SourceFiles
from passexplorer.analysis.symbols import readable
from passexplorer.errors import Error
from passexplorer.ir.locations import File
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.remarks import Remark
from passexplorer.viewer.event_protocol import MarginRemark
from passexplorer.viewer.facts import module_at
from passexplorer.viewer.functions import Functions
from passexplorer.viewer.imports import remarks_with_imports

# LLVM's names for the register allocator's totals, which it always reports as missed.
_ALLOCATORS_TOTALS = ("SpillReloadCopies", "LoopSpillReloadCopies")


def _kind_to_mark(remark: Remark) -> str:
    """A remark's kind. The allocator's totals are only an analysis, unless something is spilled."""
    if remark.identifier not in _ALLOCATORS_TOTALS:
        return remark.kind
    has_spills = any("Spill" in key or "Reload" in key for key in remark.named)
    return remark.kind if has_spills else "analysis"


def _calling_lines(run: RecordedRun, number: int, function: str, file: int) -> dict[int, set[int]]:
    """For each place that a function has code from before a step: the file's lines that call it."""
    files = run.cached(SourceFiles)
    try:
        module = module_at(run, run.data.step(number).before)
        blocks = module.listing(function).blocks if function in module.definitions else ()
    except Error:
        # A log may lack the IR. The remark is then marked only in its own file.
        return {}
    lines: dict[int, set[int]] = {}
    for block in blocks:
        for instruction in block.instructions:
            places = files.places_of(files.locations.frames_of(instruction.text))
            calls = [place % LINES for place in places if place // LINES == file]
            if calls:
                lines.setdefault(places[0], set()).add(calls[0])
    return lines


def margin_remarks(run: RecordedRun, file: int) -> list[MarginRemark]:
    """The remarks at the lines of one source file, those in the user's functions first.

    One that a pass repeats at a line, in the same function, is listed with its first step. What the
    vectoriser says of a loop from another file is listed at the call, if just one line has that.
    """
    files = run.cached(SourceFiles)
    functions = run.cached(Functions)
    pass_names = run.data.steps["name"]
    first_remarks: dict[object, tuple[str, Remark]] = {}
    calling_lines = functools.cache(functools.partial(_calling_lines, run, file=file))
    for remark in remarks_with_imports(run):
        place = files.place_of(File(str(PurePath(remark.file))), remark.line)
        is_mine = remark.function in functions.mine
        if not place or (functions.is_extract and not is_mine):
            continue
        name = "" if remark.step is None else run.data.strings[pass_names[remark.step]]
        marked = remark._replace(kind=_kind_to_mark(remark))
        if place // LINES != file:
            if name != "loop-vectorize" or not is_mine:
                continue
            lines = calling_lines(remark.step, remark.function).get(place, set())
            if len(lines) != 1:
                continue
            message = f"{remark.message} (inlined from {PurePath(remark.file).name}:{remark.line})"
            marked = marked._replace(line=min(lines), message=message)
        key = marked.line, marked.kind, name, marked.message, marked.function
        first_remarks.setdefault(key, (name, marked))
    listed = sorted(first_remarks.values(), key=lambda pair: pair[1].function not in functions.mine)
    messages = readable(*(remark.message for _, remark in listed))
    return [
        MarginRemark(remark.line, remark.kind, message, name, remark.step, remark.function)
        for (name, remark), message in zip(listed, messages, strict=True)
    ]
