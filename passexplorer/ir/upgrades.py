"""Finds a function's values again after our LLVM has read an older LLVM's text.

Reading upgrades calls of intrinsics: one may be made anew, expanded into several instructions, or
deleted. Everything else keeps its name and its order.
"""

import re
from collections import defaultdict

from passexplorer.ir.lent_names import Local, arguments_of
from passexplorer.ir.names import NAME, defined_by, name_of
from passexplorer.ir.parsing import opcode_of
from passexplorer.ir.renumbering import with_recorded_numbers

_HEADER = re.compile(rf"^define [^@\n]*(@{NAME})\(.*", re.MULTILINE)
_LABEL_OR_INSTRUCTION = re.compile(rf"^(?:({NAME}):|  [%a-z].*)", re.MULTILINE)
# An intrinsic's name without the types at its end, which an upgrade may change.
_INTRINSIC = re.compile(r"@(llvm(?:\.(?!(?:[pifv]|nxv|bf)\d)\w+)+)")


def _intrinsic_or_opcode(instruction: str) -> str:
    """The intrinsic that an instruction calls, without its type suffixes, or else its opcode."""
    intrinsic = _INTRINSIC.search(instruction)
    return intrinsic[1] if intrinsic else opcode_of(instruction)


def _recorded_spelling(spelling: str) -> str:
    """How the recording spells a value. One that has a number now is new, and so gets ""."""
    return "" if spelling[1:].isdigit() else with_recorded_numbers(spelling)


def _values_in(printed_module: str, function: str) -> list[tuple[str, str]]:
    """Parse a function's arguments, labels and instructions from IR text, as (name, line) pairs.

    The name is as the recording spells it, or "" if the value has none or is new. An argument's
    line is "".
    """
    headers = _HEADER.finditer(printed_module)
    header = next(match for match in headers if name_of(_recorded_spelling(match[1])) == function)
    values = [(_recorded_spelling(argument.spelling), "") for argument in arguments_of(header[0])]
    end = printed_module.index("\n}", header.end())
    for line in _LABEL_OR_INSTRUCTION.finditer(printed_module, header.end(), end):
        spelling = f"%{line[1]}" if line[1] else defined_by(line[0])
        values.append((_recorded_spelling(spelling), line[0]))
    return values


def _group_by_anchor(
    values: list[tuple[str, str]], shared: set[str]
) -> dict[tuple[str, str], list[int]]:
    """Groups the values' positions by (anchor, opcode or intrinsic).

    `shared` has the names that exist both before and after the upgrade. A value's anchor is the
    last such name at or before it.
    """
    groups = defaultdict(list)
    anchor = ""
    for position, (spelling, text) in enumerate(values):
        if spelling in shared:
            anchor = spelling
            groups[anchor, ""].append(position)
        else:
            groups[anchor, _intrinsic_or_opcode(text)].append(position)
    return groups


def positions_before_upgrade(
    recorded: list[Local], printed_module: str, function: str
) -> dict[int, int]:
    """For each position among a function's values as LLVM read them, that in the recording.

    The module was given to LLVM with its numbers as names. A value that an upgrade made, and that
    cannot be told to stand for one recorded value, is left out.
    """
    before = [(value.spelling, value.text) for value in recorded]
    after = _values_in(printed_module, function)
    shared = {spelling for spelling, _ in before if spelling} & {spelling for spelling, _ in after}
    groups_before = _group_by_anchor(before, shared)
    positions: dict[int, int] = {}
    for key, group in _group_by_anchor(after, shared).items():
        if len(group) == len(groups_before.get(key, ())):
            positions.update(zip(group, groups_before[key], strict=True))
    return positions
