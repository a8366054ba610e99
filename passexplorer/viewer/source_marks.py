"""The remarks for the margin of a source file."""

from pathlib import PurePath

from passexplorer.analysis.source_files import LINES, SourceFiles
from passexplorer.analysis.symbols import readable
from passexplorer.ir.locations import File
from passexplorer.probes.remarks import remarks_of
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.remarks import Remark
from passexplorer.viewer.functions import Functions
from passexplorer.viewer.protocol import MarginRemark


def margin_remarks(run: RecordedRun, file: int) -> list[MarginRemark]:
    """The remarks at the lines of one source file, those in the user's functions first.

    One that a pass repeats at a line, in the same function, is listed with its first step.
    """
    files = run.cached(SourceFiles)
    functions = run.cached(Functions)
    pass_names = run.data.steps["name"]
    first_remarks: dict[object, tuple[str, Remark]] = {}
    for remark in remarks_of(run):
        place = files.place_of(File(str(PurePath(remark.file))), remark.line)
        if not place or place // LINES != file:
            continue
        if functions.is_extract and remark.function not in functions.mine:
            continue
        name = "" if remark.step is None else run.data.strings[pass_names[remark.step]]
        key = remark.line, remark.kind, name, remark.message, remark.function
        first_remarks.setdefault(key, (name, remark))
    listed = sorted(first_remarks.values(), key=lambda pair: pair[1].function not in functions.mine)
    messages = readable(*(remark.message for _, remark in listed))
    return [
        MarginRemark(remark.line, remark.kind, message, name, remark.step, remark.function)
        for (name, remark), message in zip(listed, messages, strict=True)
    ]
