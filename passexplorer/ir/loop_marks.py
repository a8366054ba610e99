"""Reads what IR and machine code say about a loop: where it starts, and how often it repeats."""

import re
from collections.abc import Callable
from typing import NamedTuple

_SUCCESSOR = re.compile(r"%(bb\.\d+)(?:\((0x[0-9a-f]+)\))?")


class LoopMarks(NamedTuple):
    """The `!llvm.loop` metadata of a branch."""

    start: str  # the location of the loop's first token, as in "!12"; or ""
    is_vectorized: bool  # whether it is a vector loop, or the scalar loop beside one


def marks_of(branch: str, definition_of: Callable[[int], str | None]) -> LoopMarks | None:
    """Reads the `!llvm.loop` of a branch's text, or returns None if it has none.

    `definition_of` gives the text of a metadata node from its number.
    """
    attached = re.search(r"!llvm\.loop !(\d+)", branch)
    if not attached:
        return None
    members = re.findall(r"!(\d+)", definition_of(int(attached[1])) or "")
    nodes = {f"!{number}": definition_of(int(number)) or "" for number in members}
    start = next((node for node, text in nodes.items() if "!DILocation(" in text), "")
    return LoopMarks(start, any('"llvm.loop.isvectorized"' in text for text in nodes.values()))


def successor_probabilities(machine_label: str) -> list[tuple[str, float]]:
    """Returns each successor of a machine block, as in "bb.3", with its probability.

    An unoptimised back end has no probabilities, and then all are equal.
    """
    listed = re.search(r"^ +successors: ([^;\n]*)", machine_label, re.MULTILINE)
    successors = _SUCCESSOR.findall(listed[1]) if listed else []
    weights = [int(weight, 16) if weight else 1 for _, weight in successors]
    total = sum(weights) or 1
    return [(name, weight / total) for (name, _), weight in zip(successors, weights, strict=True)]
