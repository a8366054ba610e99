"""What really differs between the IR of two runs, in the names of the later one."""

from collections import Counter
from collections.abc import Collection

from passexplorer.analysis.module_state import ModuleState
from passexplorer.diffs.parting.listing import rows_of_pairing, unshared_annotations
from passexplorer.diffs.parting.pairing import CodePairing
from passexplorer.diffs.parting.readers import ModuleReaders
from passexplorer.diffs.renaming import IR_NAMES, VIRTUAL_REGISTERS, LocalNames
from passexplorer.diffs.sections import Differences, Section, rows_of
from passexplorer.ir.canonical.spelling import with_opaque_pointers
from passexplorer.ir.listing import ListingLine, lines_of
from passexplorer.ir.names import with_globals_renamed
from passexplorer.ir.numbers import NODES
from passexplorer.store.history import GlobalState
from passexplorer.tasks.progress import tick


def _without_nodes(lines: list[str]) -> list[str]:
    """The lines without the numbers of metadata nodes, which differ from run to run."""
    return [NODES.masked(line) if "!" in line else line for line in lines]


def _types_and_comdats(module: ModuleState) -> dict[str, str]:
    """The line that defines each struct type and each comdat of a module, by its name."""
    return {line.partition(" = ")[0]: line for line in module.history.types(module.version).all()}


def section_of_pairing(
    pairing: CodePairing,
    readers: ModuleReaders,
    states: tuple[GlobalState | None, GlobalState | None],
) -> Section:
    """The diff of two functions in these states. It may have no marked row.

    Annotations are marked only if one LLVM wrote both, since each release has its own.
    """
    rows = rows_of_pairing(pairing, marks_annotations=readers.is_one_llvm)
    names = [state.name for state in states if state]
    return Section(f"@{names[-1]}" if names else "", rows, states)


def has_marks(section: Section) -> bool:
    """Whether a section has a row that was added or removed."""
    return any(row.tag != " " for row in section.rows)


class DifferencesOfRuns(Differences):
    """Finds what differs between two runs' modules: in some functions or, with None, in all.

    The later run's lines are as it has them. The earlier run's get its names and its blocks, and
    are linked to no instruction, since an instruction's identity holds only within one run.
    """

    def __init__(
        self,
        earlier: ModuleState,
        later: ModuleState,
        functions: Collection[str] | None,
        readers: ModuleReaders | None = None,
    ) -> None:
        super().__init__(earlier, later, None)
        self._readers = readers or ModuleReaders(earlier.run, later.run)
        # For each side, the annotations that differ in the last sections, and are not marked.
        self.unmarked = Counter[str](), Counter[str]()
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

    def _texts(self, side: int, state: GlobalState | None) -> list[str]:
        module = (self._a, self._b)[side]
        return [line.text for line in module.lines(state, metadata=False)] if state else []

    def _function_section(self, old: GlobalState | None, new: GlobalState | None) -> Section | None:
        """The diff of a function that at least one run defines; None if nothing really differs."""
        readers = self._readers
        if readers.is_one_llvm and self._texts(0, old) == self._texts(1, new):
            return None
        old_reader, new_reader = readers.function_readers()
        pairing = CodePairing.of(old_reader.read(old), new_reader.read(new))
        if not readers.is_one_llvm:
            for total, counts in zip(self.unmarked, unshared_annotations(pairing), strict=True):
                total.update(counts)
        section = section_of_pairing(pairing, readers, (old, new))
        return section if has_marks(section) else None

    def _other_globals(self, pairs: list[tuple[GlobalState | None, GlobalState | None]]) -> Section:
        """The diff of the module's own lines, and of its variables and declarations."""
        readers = self._readers
        texts: list[dict[str, str]] = [{}, {}]
        for side, module in enumerate((self._a, self._b)):
            if self._whole:
                preamble = lines_of(module.history.preamble(module.version), metadata=False)
                texts[side] = {line: line for line in preamble}
            for pair in pairs:
                for text in self._texts(side, pair[side]):
                    shown = with_globals_renamed(text, self._respelled) if side == 0 else text
                    key = shown if readers.is_one_llvm else readers.modules[side].spell_line(text)
                    if key:
                        texts[side][key] = shown
        before = [ListingLine(texts[1].get(key, text)) for key, text in texts[0].items()]
        after = [ListingLine(text) for text in texts[1].values()]
        shared = {texts[1][key] for key in texts[0].keys() & texts[1].keys()}
        before, after = (
            [line for line in side if line.text not in shared] for side in (before, after)
        )
        return Section("module", rows_of(before, after))

    def _real_sections(self) -> list[Section]:
        """The sections that differ in more than names, spelling, metadata or harmless order."""
        self.unmarked = Counter(), Counter()
        others = []
        sections = []
        for pair in self.pairs:
            tick()
            old, new = (state if state and state.is_defined else None for state in pair)
            if not (old or new):
                others.append(pair)
            elif section := self._function_section(old, new):
                sections.append(section)
        module = self._other_globals(others)
        return [module, *sections] if has_marks(module) else sections

    def sections(self, *, metadata: bool) -> list[Section]:
        """The sections that differ, and one for the struct types and comdats that were edited.

        With `metadata`, they mark every line whose text differs in more than its names.
        """
        sections = super().sections(metadata=True) if metadata else self._real_sections()
        if not self._whole:
            return sections
        old, new = _types_and_comdats(self._a), _types_and_comdats(self._b)
        edited = [
            name
            for name in new
            if name in old and with_opaque_pointers(old[name]) != with_opaque_pointers(new[name])
        ]
        if not edited:
            return sections
        before = [ListingLine(old[name]) for name in edited]
        after = [ListingLine(new[name]) for name in edited]
        return [*sections, Section("types and comdats", rows_of(before, after))]
