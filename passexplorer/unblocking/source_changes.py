"""Finds the edits to a program's source that make `unblock`'s changes.

The compiler says where a function or a call is, and a parser finds the text there. An edit that
removes text is used only once the compiler has shown that it changes nothing else.
"""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.source_files import SourceFiles
from passexplorer.errors import InputError
from passexplorer.ir.inlining_marks import freed_of_noinline
from passexplorer.programs import bounds_edits, declaration_edits, editing
from passexplorer.programs.bounds_edits import Guard
from passexplorer.programs.declaration_edits import Declaration
from passexplorer.programs.merging import Splice, spliced
from passexplorer.programs.program import Program
from passexplorer.programs.source_tree import PARSED_LANGUAGES, SourceTree
from passexplorer.runners.runner import RecordedRun

Edits = tuple[Splice, ...]
# Symbols of the classes whose [] is .at() with no check. On a map, for one, it inserts.
_SEQUENCES_AT = re.compile(r"_ZNK?(Ss|St(3__1|7__cxx11)?\d+(vector|array|deque|span|basic_string))")
# The symbol of an operator[] that is not the standard library's.
_OWN_INDEX = re.compile(r"@_Z(?!NK?S[st])\w*ix[EI]")


def _joined(edits: Iterable[Edits]) -> Edits:
    return tuple(splice for edit in edits for splice in edit)


class SourceChanges:
    """For one run's program. A method gives no edits if the source has no place for them."""

    def __init__(self, run: RecordedRun, program: Program, *, can_compile: bool) -> None:
        self._program = program
        self._initial, self._files = ModuleState.initial(run), run.cached(SourceFiles)
        self._is_editable = can_compile and program.language in PARSED_LANGUAGES
        self._definition_of = functools.cache(self._find_definition)

    @functools.cached_property
    def _tree(self) -> SourceTree:
        return SourceTree(editing.source_bytes(self._program), self._program.language)

    def _place_of(self, function: str) -> tuple[int, str] | None:
        """The line and the name of a function in the source, if that can be edited."""
        start = self._files.definition_of(function) if self._is_editable else None
        if start and start.line and self._files.locations.is_main(start.file.path):
            return start.line, start.function
        return None

    def _find_definition(self, function: str) -> Declaration | None:
        """None also if overloads or lambdas share its line, since the compiler gives no column."""
        place = self._place_of(function)
        if not place or self._program.language == "rust":
            return None
        heads = declaration_edits.definitions(self._tree, *place)
        return heads[0] if len(heads) == 1 else None

    def _ir_with(self, edits: Edits) -> str:
        """Empty if the source does not compile with them."""
        source = spliced(self._tree.text, edits)
        try:
            return editing.edited(self._program, source, self._program.language).printed_ir
        except InputError:
            return ""

    def restricting(self, function: str, parameter: str, keyword: str) -> Edits:
        """Put `restrict`, or another spelling of it, on a parameter."""
        head = self._definition_of(function)
        edit = head and declaration_edits.restricting(self._tree, head, parameter, keyword)
        return (edit,) if edit else ()

    def always_inlining(self, function: str) -> Edits:
        """Give a function of C or C++ the attribute always_inline."""
        head = self._definition_of(function)
        return (declaration_edits.always_inlining(self._tree, head),) if head else ()

    def _only_frees(self, function: str, edits: list[Edits]) -> bool:
        """Whether edits free a function, with its template's other instances, and do no more."""
        if not edits:
            return False
        freed = freed_of_noinline(self._program.printed_ir, self._ir_with(_joined(edits)))
        return function in freed and len(set(map(self._place_of, freed))) == 1

    def without_noinline(self, function: str) -> Edits:
        """Remove noinline from a function of C or C++, and from its prototypes.

        There are no edits if a header has it too, or if it is in a macro that means more.
        """
        head, place = self._definition_of(function), self._place_of(function)
        if not (head and place):
            return ()
        heads = [head, *declaration_edits.prototypes(self._tree, place[1])]
        written_out = declaration_edits.noinline_removals(self._tree, heads)
        for macro in [[], *declaration_edits.macro_removals(self._tree, heads)]:
            if self._only_frees(function, edits := written_out + macro):
                # A prototype may be an overload's that nothing here uses.
                for edit in edits.copy():
                    others = [other for other in edits if other != edit]
                    if self._only_frees(function, others):
                        edits = others
                return _joined(edits)
        return ()

    def guards(self, function: str) -> Iterator[list[Guard]]:
        """For each counted loop of a function of C++ or Rust, the tests that could go before it."""
        if self._program.language in ("c++", "rust") and (place := self._place_of(function)):
            yield from bounds_edits.guards(self._tree, *place)

    @functools.cached_property
    def _checked_indexings(self) -> dict[int, set[int]]:
        """By line, the columns in which `at` is called on the standard library's sequences only."""
        names = {state.entity: state.name for state in self._initial.globals}
        callees = defaultdict(list)
        for function in filter(self._place_of, self._initial.definitions):
            blocks = self._initial.listing(function).blocks
            for call in (line for block in blocks for line in block.instructions if line.callee):
                for frame in self._files.locations.frames_of(call.text)[:1]:
                    callees[frame.line, frame.column].append(names[call.callee or 0])
        columns = defaultdict(set)
        for (line, column), symbols in callees.items():
            # A temporary's constructor and destructor can have the same place.
            ats = [symbol for symbol in symbols if "2atE" in symbol]
            if ats and all(map(_SEQUENCES_AT.match, ats)):
                columns[line].add(column)
        return columns

    def unchecked(self, file: str, line: int) -> Edits:
        """Put [] in place of .at() on a line of C++, wherever it does the same without a check."""
        is_cpp = self._is_editable and self._program.language == "c++"
        if not (is_cpp and self._files.locations.is_main(file)):
            return ()
        edits = tuple(bounds_edits.unchecked(self._tree, line, self._checked_indexings[line]))
        after = self._ir_with(edits) if edits else ""
        # A class may inherit a vector's .at(), and have a [] of its own.
        before = self._program.printed_ir
        if after and len(_OWN_INDEX.findall(after)) <= len(_OWN_INDEX.findall(before)):
            return edits
        return ()
