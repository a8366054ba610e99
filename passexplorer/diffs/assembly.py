"""What differs between the assembly of two runs, function by function."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from passexplorer.analysis import assembly
from passexplorer.analysis.assembly import AssemblyLine, with_operands_lined_up
from passexplorer.diffs.renaming import ASSEMBLY_LABELS, LocalNames
from passexplorer.diffs.sections import Row, rows_of
from passexplorer.ir.listing import ListingLine
from passexplorer.store.recording import Recording

# A string, which stays; or a comment. Comments name blocks by their numbers, which come and go.
_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|(?:^|\s+)(?:#+|//|;|@)(?:\s.*|$)')
_LABELS = LocalNames(ASSEMBLY_LABELS)


class AssemblyParts(NamedTuple):
    """A run's assembly without comments: each function's code, and all that lies between them."""

    functions: dict[str, list[AssemblyLine]]
    data: list[AssemblyLine]

    def instructions_in(self, function: str) -> int:
        """How many instructions a function has; 0 if it is not there."""
        return sum(line.is_instruction for line in self.functions.get(function, ()))


def without_comment(line: str) -> str:
    """Return a line of assembly without its comment."""
    return _COMMENT.sub(lambda match: match[1] or "", line).rstrip()


def assembly_parts(run: Recording) -> AssemblyParts:
    """Split a run's assembly into functions and data. Call it through `run.cached`."""
    lines_after_label: dict[str | None, list[AssemblyLine]] = defaultdict(list)
    for line in run.cached(assembly.rows_of):
        code = with_operands_lined_up(without_comment(line.text))
        if code:
            plain_line = AssemblyLine(code, line.function, line.frames, line.is_instruction)
            lines_after_label[line.function].append(plain_line)
    data = lines_after_label.pop(None, [])
    if run.data.followed_functions:
        # These are the lines of the functions that the trace does not follow.
        data = []
    parts = AssemblyParts({}, data)
    for function, lines in lines_after_label.items():
        end = max((at + 1 for at, line in enumerate(lines) if line.is_instruction), default=1)
        parts.functions[str(function)] = lines[:end]
        parts.data.extend(lines[end:])
    return parts


def _texts(lines: list[AssemblyLine]) -> list[str]:
    return [line.text for line in lines]


def _renaming(labels: LocalNames, old: list[str], new: list[str]) -> dict[str, str]:
    return {} if old == new else labels.renaming(old, new)


def _rows(labels: LocalNames, old: list[str], new: list[str]) -> list[Row]:
    renamed = labels.rename(old, _renaming(labels, old, new))
    return rows_of([*map(ListingLine, renamed)], [*map(ListingLine, new)])


def function_rows(old: list[AssemblyLine], new: list[AssemblyLine]) -> list[Row]:
    """Every line of two functions, in the order of a unified diff, with the new one's labels."""
    return _rows(_LABELS, _texts(old), _texts(new))


def data_rows(old: AssemblyParts, new: AssemblyParts, symbols: Mapping[str, str]) -> list[Row]:
    """As `function_rows`, for the data. `symbols` has the old symbol of each function.

    A function's labels are renamed here just as in its code. Otherwise, two jump tables that lead
    to the same blocks in another order would look alike.
    """
    old_data = _texts(old.data)
    labels_in_data = set(_LABELS.names_in(old_data))
    renaming: dict[str, str] = {}
    labels_of_code: set[str] = set()
    for name, old_name in symbols.items():
        old_code = _texts(old.functions.get(old_name, []))
        new_code = _texts(new.functions.get(name, []))
        labels_of_code.update(_LABELS.names_in(new_code))
        if shared_labels := labels_in_data.intersection(_LABELS.names_in(old_code)):
            in_code = _renaming(_LABELS, old_code, new_code)
            renaming |= {label: in_code.get(label, label) for label in shared_labels}
    other_labels = LocalNames(ASSEMBLY_LABELS, kept=labels_of_code.union(renaming.values()))
    return _rows(other_labels, _LABELS.rename(old_data, renaming), _texts(new.data))


def assembly_partners(rows: list[Row]) -> dict[int, int]:
    """Pair each removed row with an added row beside it that has its opcode, in both directions."""
    partners: dict[int, int] = {}
    removed_by_opcode: dict[str, list[int]] = defaultdict(list)
    for index, row in enumerate(rows):
        opcode = row.line.text.split()[0]
        if row.tag == " ":
            removed_by_opcode.clear()
        elif row.tag == "-":
            removed_by_opcode[opcode].append(index)
        elif removed_by_opcode[opcode]:
            partner = removed_by_opcode[opcode].pop(0)
            partners[index] = partner
            partners[partner] = index
    return partners
