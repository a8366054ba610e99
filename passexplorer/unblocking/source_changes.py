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
from passexplorer.programs.declaration_edits import FunctionHead
from passexplorer.programs.merging import Splice, apply_splices
from passexplorer.programs.program import Program
from passexplorer.programs.source_tree import PARSED_LANGUAGES, SourceTree
from passexplorer.runners.runner import RecordedRun

Splices = tuple[Splice, ...]
# Symbols of the classes whose [] is .at() with no check. On a map, for one, [] inserts.
_SEQUENCE_METHOD = re.compile(
    r"_ZNK?(Ss|St(3__1|7__cxx11)?\d+(vector|array|deque|span|basic_string))"
)
# The symbol of an operator[] that is not the standard library's.
_CUSTOM_INDEX_OPERATOR = re.compile(r"@_Z(?!NK?S[st])\w*ix[EI]")


def _join(edits: Iterable[Splices]) -> Splices:
    return tuple(splice for edit in edits for splice in edit)


class SourceChanges:
    """Finds edits to the source of one run. A method returns none if it finds no place for them.

    `program` is that source as its compiler compiles it, and `can_compile` says whether it can.
    """

    def __init__(self, run: RecordedRun, program: Program, *, can_compile: bool) -> None:
        self._program = program
        self._initial = ModuleState.initial(run)
        self._files = run.cached(SourceFiles)
        self._is_editable = can_compile and program.language in PARSED_LANGUAGES
        self._definition_of = functools.cache(self._find_definition)

    @functools.cached_property
    def _tree(self) -> SourceTree:
        return SourceTree(editing.source_bytes(self._program), self._program.language)

    def _line_and_name(self, function: str) -> tuple[int, str] | None:
        """Return a function's first line and its source name; None if it cannot be edited."""
        start = self._files.definition_of(function) if self._is_editable else None
        if start and start.line and self._files.locations.is_main(start.file.path):
            return start.line, start.function
        return None

    def _find_definition(self, function: str) -> FunctionHead | None:
        """Return the head of a function of C or C++ in the source, or None if it is not found.

        It is not found if overloads or lambdas share its line, since the compiler gives no column.
        """
        place = self._line_and_name(function)
        if not place or self._program.language == "rust":
            return None
        heads = declaration_edits.definitions(self._tree, *place)
        return heads[0] if len(heads) == 1 else None

    def _compile_with(self, splices: Splices) -> str:
        """Return the IR of the source with some edits, or "" if that does not compile."""
        source = apply_splices(self._tree.text, splices)
        try:
            return editing.with_source_edited(self._program, source, self._program.language).ir
        except InputError:
            return ""

    def add_restrict(self, function: str, parameter: str, keyword: str) -> Splices:
        """Return the edit that puts `restrict`, spelled as `keyword`, on a parameter."""
        head = self._definition_of(function)
        if head is None:
            return ()
        splice = declaration_edits.restrict_edit(self._tree, head, parameter, keyword)
        return (splice,) if splice else ()

    def add_always_inline(self, function: str) -> Splices:
        """Return the edit that gives a function of C or C++ the attribute always_inline."""
        head = self._definition_of(function)
        return (declaration_edits.always_inline_edit(self._tree, head),) if head else ()

    def _only_removes_noinline(self, function: str, edits: list[Splices]) -> bool:
        """Tell whether edits take noinline off a function and its template's instances alone."""
        if not edits:
            return False
        freed = freed_of_noinline(self._program.ir, self._compile_with(_join(edits)))
        return function in freed and len(set(map(self._line_and_name, freed))) == 1

    def remove_noinline(self, function: str) -> Splices:
        """Return the edits that remove noinline from a function of C or C++, and its prototypes.

        There are none if a header has it too, or if it is in a macro that means more.
        """
        head, place = self._definition_of(function), self._line_and_name(function)
        if not (head and place):
            return ()
        heads = [head, *declaration_edits.prototypes(self._tree, place[1])]
        written_out = declaration_edits.noinline_removals(self._tree, heads)
        for macro_removal in [[], *declaration_edits.macro_removals(self._tree, heads)]:
            edits = written_out + macro_removal
            if not self._only_removes_noinline(function, edits):
                continue
            # A prototype may be an overload's that nothing here uses.
            for edit in edits.copy():
                others = [other for other in edits if other != edit]
                if self._only_removes_noinline(function, others):
                    edits = others
            return _join(edits)
        return ()

    def guards(self, function: str) -> Iterator[list[Guard]]:
        """Yield, for each counted loop of a function of C++ or Rust, tests to put before it."""
        place = self._line_and_name(function)
        if place and self._program.language in ("c++", "rust"):
            yield from bounds_edits.guards(self._tree, *place)

    @functools.cached_property
    def _columns_of_at_calls(self) -> dict[int, set[int]]:
        """By line, the columns in which `at` is called on the standard library's sequences only."""
        names = {state.entity: state.name for state in self._initial.globals}
        callees_by_place = defaultdict(list)
        for function in filter(self._line_and_name, self._initial.definitions):
            for block in self._initial.listing(function).blocks:
                for call in block.instructions:
                    if call.callee and (frames := self._files.locations.frames_of(call.text)):
                        place = frames[0].line, frames[0].column
                        callees_by_place[place].append(names[call.callee])
        columns = defaultdict(set)
        for (line, column), callees in callees_by_place.items():
            # A temporary's constructor and destructor can have the same place.
            at_methods = [symbol for symbol in callees if "2atE" in symbol]
            if at_methods and all(map(_SEQUENCE_METHOD.match, at_methods)):
                columns[line].add(column)
        return columns

    def replace_at_with_index(self, file: str, line: int) -> Splices:
        """Return the edits that put [] for .at() on a line of C++, where only the check differs."""
        is_cpp = self._is_editable and self._program.language == "c++"
        if not (is_cpp and self._files.locations.is_main(file)):
            return ()
        splices = tuple(
            bounds_edits.unchecked_index_edits(self._tree, line, self._columns_of_at_calls[line])
        )
        edited_ir = self._compile_with(splices) if splices else ""
        # A class may inherit a vector's .at(), and have a [] of its own.
        count_before = len(_CUSTOM_INDEX_OPERATOR.findall(self._program.ir))
        if edited_ir and len(_CUSTOM_INDEX_OPERATOR.findall(edited_ir)) <= count_before:
            return splices
        return ()
