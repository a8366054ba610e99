"""Reads the optimisation record of a clang that cannot load our plugin.

There is no IR to check the remarks against, so their order tells which misses were made good. The
record is YAML, but libyaml takes longer to read it than clang takes to compile the file. LLVM
writes it in one fixed shape, so regular expressions read it here.
"""

import functools
import re
from collections.abc import Iterator
from pathlib import Path

from passexplorer.projects.reading.stages import StageRemark

_SCALAR = r"""'(?:[^']|'')*'|"(?:[^"\\]|\\.)*"|[^\n,]*"""
_REMARK = re.compile(
    rf"(\w+)\nPass: +(.*)\nName: +(.*)\n"
    rf"(?:DebugLoc: +\{{ File: ({_SCALAR}),\s+Line: (\d+),\s+Column: (\d+) \}}\n)?"
    r"Function: +(.*)\n(?:Hotness: +(\d+)\n)?"
)
_ARGUMENT = re.compile(r"^  - ([^\s:]+): +(.*)$", re.MULTILINE)
_CALLEE = re.compile(r"^  - Callee: +(.*)$", re.MULTILINE)
# A record's other tags, such as AnalysisAliasing, are all kinds of analysis.
_KIND_OF_TAG = {"Passed": "passed", "Missed": "missed", "Failure": "missed"}
# These list every instruction or stack slot, and say nothing of a decision.
_LISTING_PASSES = ("size-info", "asm-printer", "stack-frame-layout")
# The remarks which say that the call or the load at their place is gone.
_REMOVALS = ("Inlined", "AlwaysInline", "LoadElim", "Hoisted")


def _unquoted(scalar: str) -> str:
    """Return the text that a YAML scalar stands for."""
    if scalar.startswith("'"):
        return scalar[1:-1].replace("''", "'")
    if scalar.startswith('"'):
        import yaml

        return str(yaml.load(scalar, yaml.CBaseLoader))
    return scalar


@functools.cache
def _whole_path(name: str, folder: Path) -> str:
    """Return a record's file, which is named from the compiler's folder or from one above it."""
    if not name:
        return ""
    paths = [base / name for base in (folder, *folder.parents)]
    return str(next((path for path in paths if path.is_file()), paths[0]))


def _remarks_in(record: str, folder: Path) -> Iterator[StageRemark]:
    """Yield each distinct remark of each function, in the order in which they were last made."""
    latest: dict[tuple[object, ...], tuple[re.Match[str], int]] = {}
    for number, document in enumerate(f"\n{record}".split("\n--- !")):
        header = _REMARK.match(document)
        if not header or header[2] in _LISTING_PASSES:
            continue
        key: tuple[object, ...] = (*header.groups()[:7], *_CALLEE.findall(document))
        # The vectoriser gives its reasons just before its verdict, so each must keep its place.
        if header[2] == "loop-vectorize":
            key = (number,)
        _, count = latest.pop(key, (header, 0))
        latest[key] = header, count + 1
    for header, count in latest.values():
        tag, pass_name, identifier, file, line, column, function, hotness = header.groups("")
        arguments = [(key, _unquoted(value)) for key, value in _ARGUMENT.findall(header.string)]
        yield StageRemark(
            function=_unquoted(function),
            kind=_KIND_OF_TAG.get(tag, "analysis"),
            pass_name=_unquoted(pass_name),
            identifier=_unquoted(identifier),
            message="".join(value for _, value in arguments),
            path=_whole_path(_unquoted(file), folder),
            line=int(line or 0),
            column=int(column or 0),
            times_made=count,
            values={key: value for key, value in reversed(arguments) if key != "String"},
            hotness=int(hotness) if hotness else None,
        )


def read_record(path: Path, folder: Path) -> list[StageRemark]:
    """Return a record's remarks, with no loop depths. `folder` is where the compiler ran."""
    remarks = list(_remarks_in(path.read_text(errors="replace"), folder))
    functions_with_code = {
        remark.function for remark in remarks if remark.identifier == "StackSize"
    }
    # The vectoriser speaks of every function that has a loop left, and licm runs once more after
    # it. What that last run does not complain of is not missed.
    last_by_vectoriser = {
        remark.function: index
        for index, remark in enumerate(remarks)
        if remark.pass_name == "loop-vectorize"
    }
    removed_later = set()
    for index, remark in reversed(list(enumerate(remarks))):
        place = (remark.function, remark.path, remark.line, remark.column)
        subject = (*place, remark.values.get("Callee"))
        is_left = remark.function in functions_with_code
        if remark.identifier in _REMOVALS:
            removed_later.add(subject)
        elif remark.pass_name == "licm":
            is_left = is_left and index > last_by_vectoriser.get(remark.function, len(remarks))
        elif remark.pass_name in ("inline", "gvn"):
            is_left = is_left and subject not in removed_later
        if not is_left:
            remarks[index] = remark._replace(is_subject_left=False)
    return remarks
