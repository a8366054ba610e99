"""How far apart two results of compiling one function are: in IR, or in assembly."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from passexplorer.analysis.inlining import definition_at
from passexplorer.diffs.assembly import without_comment
from passexplorer.diffs.parting.pairing import CodePairing
from passexplorer.diffs.parting.readers import ModuleReaders
from passexplorer.store.recording import Recording
from passexplorer.support.subsequence import common

_LABEL = re.compile(r'"?([\w.$]+)"?:$')
_LOCAL_LABEL = re.compile(r"(?<![\w.$])(?:\.L|L(?=BB|CPI|JTI|tmp|func)|l_)[\w.$]+")
_DATA = re.compile(r"\.(?:byte|short|h?word|long|quad|xword|ascii|asciz|zero|[248]byte|half)\b")
_END_OF_FUNCTION = re.compile(r"\.?Lfunc_end\d+:|\.cfi_endproc|\.seh_endproc|\.size\b")
_SYMBOL = re.compile(r"[\w.$]+")
# LLVM leaves out a shift's count of 1 in some releases, and writes it in others.
_SHIFT_BY_ONE = re.compile(r"^((?:sh|sa|ro)[lr][bwlq]) \$1, ")


class IrResult(NamedTuple):
    """A function in the last IR of a recording."""

    run: Recording
    symbol: str


def ir_distance(one: IrResult, other: IrResult) -> int:
    """Return how many instructions and blocks really differ between two results."""
    readers = ModuleReaders(one.run, other.run, (one.symbol, other.symbol))
    a, b = (
        reader.read(definition_at(run.history, symbol, run.data.final_version))
        for reader, (run, symbol) in zip(readers.function_readers(), (one, other), strict=True)
    )
    return sum(map(len, CodePairing.of(a, b).mismatches))


def _data_by_label(lines: list[str]) -> dict[str, list[str]]:
    """Return the directives that follow each label of data."""
    data = defaultdict(list)
    label = ""
    for line in lines:
        if match := _LABEL.match(line):
            label = match[1]
        elif _DATA.match(line):
            data[label].append(line)
        else:
            label = ""
    return data


def instructions_in_assembly(assembly: str, symbol: str, renamed: Mapping[str, str]) -> list[str]:
    """Return a function's instructions, with no comments, directives or numbers of labels.

    A constant's label gives way to its value, and a branch's target to how far away that is.
    """
    lines = [" ".join(without_comment(line).split()) for line in assembly.split("\n")]
    lines = [line for line in lines if line]
    starts = (f"{symbol}:", f"_{symbol}:", f'"{symbol}":', f'"_{symbol}":')
    start = next((index for index, line in enumerate(lines) if line in starts), len(lines))
    instructions: list[str] = []
    targets: dict[str, int] = {}
    for line in lines[start + 1 :]:
        if _END_OF_FUNCTION.match(line):
            break
        if label := _LABEL.match(line):
            targets[label[1]] = len(instructions)
        elif not line.startswith("."):
            instructions.append(_SHIFT_BY_ONE.sub(r"\1 ", line))
    data = _data_by_label(lines)

    def spell(text: str, position: int, depth: int = 2) -> str:
        def replace(label: re.Match[str]) -> str:
            if label[0] in targets:
                return f"<{targets[label[0]] - position}>"
            contents = " ".join(data.get(label[0], ())) if depth else ""
            return f"<{spell(contents, position, depth - 1)}>"

        return _LOCAL_LABEL.sub(replace, text)

    return [
        _SYMBOL.sub(lambda word: renamed.get(word[0], word[0]), spell(line, position))
        for position, line in enumerate(instructions)
    ]


def assembly_distance(one: list[str], other: list[str]) -> int:
    """Return how many lines a diff of two lists of instructions marks."""
    return len(one) + len(other) - 2 * len(common(one, other))
