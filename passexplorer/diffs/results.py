"""What differs between the IR of two runs, in the names of the later one."""

from collections.abc import Collection

from passexplorer.analysis.module_state import ModuleState
from passexplorer.diffs.renaming import IR_NAMES, VIRTUAL_REGISTERS, LocalNames
from passexplorer.diffs.sections import Differences, Section, rows_of
from passexplorer.ir.listing import ListingLine
from passexplorer.ir.numbers import NODES


def _without_nodes(lines: list[str]) -> list[str]:
    """The lines without the numbers of metadata nodes, which differ from run to run."""
    return [NODES.masked(line) if "!" in line else line for line in lines]


def _types_and_comdats(module: ModuleState) -> dict[str, str]:
    """The line that defines each struct type and each comdat of a module, by its name."""
    return {line.partition(" = ")[0]: line for line in module.history.types(module.version).all()}


class DifferencesOfRuns(Differences):
    """Finds what differs between two runs' modules: in some functions or, with None, in all.

    The later run's lines are as it has them. The earlier run's get its names and its blocks, and
    are linked to no instruction, since an instruction's identity holds only within one run.
    """

    def __init__(
        self, earlier: ModuleState, later: ModuleState, functions: Collection[str] | None
    ) -> None:
        super().__init__(earlier, later, None)
        types = {name.removeprefix("%") for name in earlier.struct_bodies | later.struct_bodies}
        self._ir_names = LocalNames(IR_NAMES, kept=types)
        if functions is not None:
            self._whole = False
            self.pairs = [
                pair for pair in self.pairs if any(s and s.name in functions for s in pair)
            ]

    def _match_names(
        self, before: list[ListingLine], after: list[ListingLine]
    ) -> tuple[list[ListingLine], list[ListingLine]]:
        """Return both runs' lines of a function, the earlier run's with the later run's names."""
        old_texts = [line.text for line in before]
        new_texts = [line.text for line in after]
        if old_texts == new_texts:
            return after, after
        is_machine_code = bool(before) and old_texts[0].startswith("#")
        names = LocalNames(VIRTUAL_REGISTERS) if is_machine_code else self._ir_names
        renaming = names.renaming(_without_nodes(old_texts), _without_nodes(new_texts))
        new_blocks = {line.block.name: line.block for line in after if line.block}
        renamed = []
        for line, text in zip(before, names.rename(old_texts, renaming), strict=True):
            block_name = line.block.name if line.block else ""
            renamed.append(ListingLine(text, new_blocks.get(renaming.get(block_name, block_name))))
        return renamed, after

    def sections(self, *, metadata: bool) -> list[Section]:
        """The sections that differ, and one for the struct types and comdats that were edited."""
        sections = super().sections(metadata=metadata)
        if not self._whole:
            return sections
        old, new = _types_and_comdats(self._a), _types_and_comdats(self._b)
        edited = [name for name in new if name in old and old[name] != new[name]]
        if not edited:
            return sections
        before = [ListingLine(old[name]) for name in edited]
        after = [ListingLine(new[name]) for name in edited]
        return [*sections, Section("types and comdats", rows_of(before, after))]
