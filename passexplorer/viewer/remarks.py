"""Answers the viewer's questions about remarks, and links each to the code that it mentions."""

from collections import Counter
from collections.abc import Iterator
from pathlib import PurePath

from passexplorer.analysis.source_files import LINES, SourceFiles
from passexplorer.analysis.symbols import in_words, readable
from passexplorer.analysis.tables import details_of
from passexplorer.ir.locations import File
from passexplorer.ir.parsing import opcode_of
from passexplorer.probes.remarks import remarks_of
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.remarks import Remark
from passexplorer.viewer.event_protocol import InstructionRef, ListedRemark, Mention
from passexplorer.viewer.facts import module_at
from passexplorer.viewer.functions import Functions
from passexplorer.viewer.imports import remarks_with_imports


def _mention(files: SourceFiles, what: str, file: str, line: int, column: int) -> Mention:
    """A link to a place in the source. `what` is the opcode or the name that the remark gives."""
    place = files.place_of(File(str(PurePath(file))), line)
    words = f"{PurePath(file).name}:{line}" if place >= LINES else f"line {line}"
    if column:
        words += f":{column}"
    if what:
        words = f"{in_words(what)} at {words}"
    return Mention(words, place, column, what)


def _mentions(files: SourceFiles, remark: Remark) -> Iterator[Mention]:
    """The remark's own place, if it has one, and then those of its arguments."""
    if remark.line:
        yield _mention(files, "", remark.file, remark.line, remark.column)
    for argument in remark.arguments:
        if argument.line:
            yield _mention(files, argument.value, argument.file, argument.line, argument.column)


def remark_rows(
    run: RecordedRun, first: int, last: int, function: str | None
) -> list[ListedRemark]:
    """The remarks of a range of steps. One that a pass repeats word for word has a single row.

    A remark whose step is not known is listed only if the range has all the steps.
    """
    files, functions = run.cached(SourceFiles), run.cached(Functions)
    wanted, pass_names = functions.among(function), run.data.steps["name"]
    has_all_steps = first == 0 and last >= len(pass_names) - 1

    def pass_name(remark: Remark) -> str:
        return "" if remark.step is None else run.data.strings[pass_names[remark.step]]

    repeats: dict[object, list[Remark]] = {}
    for remark in remarks_with_imports(run):
        is_in_range = has_all_steps if remark.step is None else first <= remark.step <= last
        if is_in_range and (wanted is None or remark.function in wanted):
            repeats.setdefault((pass_name(remark), *remark[1:]), []).append(remark)
    messages = readable(*(alike[0].message for alike in repeats.values()))
    rows: list[ListedRemark] = []
    for alike, message in zip(repeats.values(), messages, strict=True):
        remark = alike[0]
        name, arguments = pass_name(remark), remark.named
        has_inline_cost = name == "inline" and "Cost" in arguments
        rows.append(
            {
                "step": remark.step,
                "times": len(alike),
                "name": name,
                "kind": remark.kind,
                "where": functions.labels.get(remark.function, remark.function),
                "function": remark.function,
                "message": message,
                "details": in_words(details_of(remark)),
                "hotness": remark.hotness,
                "mentions": list(_mentions(files, remark)),
                "callee": arguments.get("Callee", "") if has_inline_cost else "",
                "cost": int(arguments["Cost"]) if has_inline_cost else None,
            }
        )
    return rows


def remark_counts(run: RecordedRun, function: str | None) -> list[tuple[int, int]]:
    """Each step that made remarks, and how many different ones it made."""
    wanted = run.cached(Functions).among(function)
    different = dict.fromkeys(remarks_of(run))
    steps = (remark.step for remark in different if wanted is None or remark.function in wanted)
    return list(Counter(step for step in steps if step is not None).items())


def mentioned_instruction(
    run: RecordedRun, number: int, function: str, place: int, column: int, opcode: str
) -> InstructionRef | None:
    """The instruction at a place that a step's remark mentions, by preference with this opcode."""
    step, files = run.data.step(number), run.cached(SourceFiles)
    fallback: InstructionRef | None = None
    for version in (step.after, step.before):
        module = module_at(run, version)
        if function not in module.definitions:
            continue
        for block in module.listing(function).blocks:
            for instruction in block.instructions:
                frames = files.locations.frames_of(instruction.text)[:1]
                if not frames or frames[0].column != column or files.places_of(frames) != (place,):
                    continue
                ref: InstructionRef = {"owner": function, "key": instruction.id, "version": version}
                if opcode_of(instruction.own_text) == opcode:
                    return ref
                fallback = fallback or ref
    return fallback
