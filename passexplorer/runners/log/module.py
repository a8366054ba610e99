"""The module, as far as a log has shown it, and the deltas that each dump makes.

A delta is one change to one global. Its "slot" says which step it belongs to: see tables.py.
"""

import string
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field

from passexplorer._matching import Definitions, Function
from passexplorer.ir import dumps
from passexplorer.ir.dumps import DumpContents, LoopDump
from passexplorer.ir.names import name_of, spelling_of
from passexplorer.runners.log import layout
from passexplorer.runners.log.host import Host
from passexplorer.runners.log.tables import INPUT, NO_NODES, LogTables, Packed, line_node
from passexplorer.store.schema import Kind
from passexplorer.tasks.progress import tick

_NO_DIGITS = str.maketrans("", "", string.digits)
# Returns the slot for a change to the function of this name, or with None to any other global.
Blame = Callable[[str | None], int]

# How native/matching marks a block that a loop pass has edited outside its dump.
_NOT_IN_THE_LOG = b"; Not in the log: "


@dataclass(eq=False)
class _LoggedGlobal:
    """What the log has shown so far of one function or variable."""

    entity: int
    kind: Kind = Kind.GONE
    slot: int = INPUT  # of its last delta
    function: Function | None = None
    text: str = ""  # as it was last printed
    line: str | None = None  # as it is recorded, if it has no body; None if it was never printed
    definitions: Definitions | None = None  # those of the last module that it was read in
    edits: int = 0  # how often it has been seen to change
    is_placed: bool = False  # whether a dump of the module has shown where it stands
    is_in_filter: bool = False  # whether it has been dumped alone, so no filter keeps it out
    shares_numbers: bool = False  # whether its machine code numbers metadata as its IR's dump did
    loop: tuple[LoopDump, str] | None = None  # the last that was dumped, and its header's name


@dataclass
class LoggedModule:
    """The module of one compilation, as far as the log has shown it.

    `opening` is the slot for whatever the module is assumed to have had from the start.
    """

    tables: LogTables
    opening: int = INPUT
    has_been_whole: bool = False
    # Whether values cannot be given lasting numbers, since a type is called %0 as a value is.
    keeps_numbers: bool = False
    # The functions that were first shown when they might have been changed already.
    first_seen: list[str] = field(default_factory=list)
    other_text: list[str] = field(default_factory=list)
    globals: dict[str, _LoggedGlobal] = field(default_factory=dict)
    # The globals of earlier compilations. Each stays until this compilation has one of its name.
    earlier: dict[str, _LoggedGlobal] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.host = Host(self.tables.string, self._callee)
        self._defined: tuple[str, list[str]] = "", []
        self._definitions = Definitions(self.tables.numbering, *self._defined)
        self._outline: tuple[str, ...] = ()
        self._preamble = ""
        self._types: dict[str, tuple[int, str]] = {}
        self._unshown: list[str] = []
        self._dead: dict[str, _LoggedGlobal] = {}
        # The functions with a block that a loop pass has edited outside its dump.
        self.partly_shown: set[str] = set()

    def following(self, opening: int) -> "LoggedModule":
        """Return an empty module for the log's next compilation, which starts at `opening`."""
        self.earlier.update(self.globals)
        for state in self.globals.values():
            state.function, state.definitions, state.text = None, None, ""
        return LoggedModule(self.tables, opening, first_seen=self.first_seen, earlier=self.earlier)

    def function(self, name: str) -> Function | None:
        """The function with this name, or None if the log has not shown it with a body."""
        state = self.globals.get(name)
        return state.function if state else None

    def deltas_of(self, name: str) -> int:
        """How often a function has been seen to change."""
        return self.globals[name].edits

    def reads_as(self, name: str, text: str) -> bool:
        """Whether the last dump of a function had exactly this text."""
        return name in self.globals and self.globals[name].text == text

    def first_lines(self) -> list[str]:
        """The first line of each defined function, without its numbers."""
        return [state.function.first_line for state in self.globals.values() if state.function]

    def _global(self, name: str) -> _LoggedGlobal:
        """The record of the global with this name, which is created if it is new."""
        if (state := self.globals.get(name)) is None:
            if (namesake := self.earlier.pop(name, None)) and namesake.kind != Kind.GONE:
                self._write(name, namesake, self.opening, Kind.GONE)
            state = self.globals[name] = _LoggedGlobal(
                self.tables.numbering.fresh_id(), slot=self.opening
            )
            last = self.tables.placements[-1][1] if self.tables.placements else 0
            self.tables.placements.append((1, state.entity, last))
        return state

    def _callee(self, name: str) -> int:
        """The id of a called global. One that no dump has shown is kept for `declare_callees`."""
        if (state := self._global(name)).kind == Kind.GONE:
            self._unshown.append(name)
        return state.entity

    def _write(
        self, name: str, state: _LoggedGlobal, slot: int, kind: Kind, line: str = ""
    ) -> None:
        """Add a delta that makes a global a single line with no body, or that deletes it."""
        state.kind, state.slot, state.function, state.loop = kind, max(slot, state.slot), None, None
        nodes = NO_NODES if kind == Kind.GONE else line_node(state.entity, line)
        self.tables.add(state.slot, state.entity, kind, name, nodes)

    def declare_callees(self, slot: int) -> None:
        """Give each callee that no dump has shown a line that says so."""
        for name in self._unshown:
            if (state := self.globals[name]).kind == Kind.GONE:
                line = f"; {spelling_of(name, '@')} is called, and the log has not shown it"
                callee_slot = slot & ~1 if self.has_been_whole else self.opening
                self._write(name, state, callee_slot, Kind.DECLARATION, line)
                state.line, state.text = None, ""
        self._unshown.clear()

    def _record(
        self,
        name: str,
        size: tuple[int, int],
        slot: int,
        edits: Packed | None,
        findings: Packed | None,
    ) -> None:
        """Add deltas for what a step did to a function, and for what was only now found out.

        `size` is the function's size before the edits. native/matching/Nodes.h describes `edits`
        and `findings`.
        """
        state, add = self.globals[name], self.tables.add
        assert state.function
        if any(_NOT_IN_THE_LOG in part for packed in (edits, findings) for part in packed or ()):
            self.partly_shown.add(name)
        if findings:
            state.slot = max(slot & ~1, state.slot)
            add(state.slot, state.entity, state.kind, name, findings, size)
        if edits:
            state.slot, state.edits = max(slot, state.slot), state.edits + 1
            state.kind = Kind.MACHINE if state.function.is_machine_code else Kind.DEFINITION
            add(state.slot, state.entity, state.kind, name, edits, state.function.size)

    def read_function(
        self,
        name: str,
        text: str,
        slot: int,
        definitions: Definitions | None = None,
        *,
        is_machine_code: bool = False,
        is_legacy: bool = False,
    ) -> None:
        """Take in a function's dump, and file what has changed under `slot`."""
        state = self._global(name)
        if state.kind == Kind.MACHINE and not is_machine_code:
            return
        if not is_machine_code:
            state.shares_numbers = is_legacy
            state.is_in_filter |= definitions is None
        if state.function and state.text == text and definitions in (None, state.definitions):
            return
        tick()
        state.text, state.definitions, state.loop = text, definitions, None
        text, messages = dumps.without_messages(text, is_machine_code=is_machine_code)
        if messages:
            self.other_text.append(messages)
        if state.function is None:
            state.function = Function(self.tables.numbering, state.entity)
            if not self.has_been_whole:
                if slot & 1:
                    self.first_seen.append(name)
                slot = self.opening
        size, state.function.keeps_numbers = state.function.size, self.keeps_numbers
        if is_machine_code:
            parts = layout.parts_of_machine_code(text)
            revision = state.function.read_machine_code(*parts, state.shares_numbers, self.host)
        else:
            parts = layout.parts_of_function(text)
            revision = state.function.read(*parts, definitions, name, self.host)
        self._record(name, size, slot, *revision)

    def share_numbers_with_machine_code(self, functions: Iterable[str], slot: int) -> None:
        """Note that the back end has dumped the module for these functions.

        Their machine code will have the numbers that this dump gave to their metadata.
        """
        for name in functions:
            state = self.globals.get(name)
            if state is None or state.kind != Kind.DEFINITION:
                continue
            if state.definitions is None and state.text:
                # It has been renumbered since it was last read.
                self.read_function(name, state.text, slot, self._definitions)
            state.shares_numbers = True

    def lose_loop(self, name: str, header: str, slot: int, pass_name: str) -> None:
        """Mark a loop that a pass has removed without leaving a dump of what remains."""
        state = self.globals[name]
        assert state.function
        revision = state.function.lose_loop(spelling_of(header), pass_name, self.host)
        state.text, state.loop = "", None
        self._record(name, state.function.size, slot, *revision)

    def read_loop(self, name: str, loop: LoopDump, slot: int, pass_name: str) -> str:
        """Take in the dump of a loop of a defined function, and return its header's name."""
        state = self.globals[name]
        assert state.function
        if not (state.loop and state.loop[0] == loop):
            size, state.function.keeps_numbers = state.function.size, self.keeps_numbers
            parts = layout.parts_of_loop(loop)
            revision, operand, is_edited = state.function.read_loop(parts, pass_name, self.host)
            edits, findings = revision
            header = name_of(operand)
            # Around a loop that is first shown, edits are left over from passes on the one before.
            follows_another_loop = state.loop is not None and state.loop[1] != header
            is_left_over = follows_another_loop and not (is_edited or state.text)
            self._record(name, size, slot & ~1 if is_left_over else slot, edits, findings)
            state.loop = loop, header
            if edits:
                state.text = ""
        return state.loop[1]

    def keep_only(self, names: Collection[str], slot: int) -> None:
        """Delete the functions that the filter lets through, except those with these names."""
        for name, state in self.globals.items():
            if state.is_in_filter and state.kind == Kind.DEFINITION and name not in names:
                self._write(name, state, slot, Kind.GONE)

    def discardable(self, *, is_filtered: bool) -> list[str]:
        """The functions that the inliner may delete, except those that a filter keeps out."""
        return [
            name
            for name, state in self.globals.items()
            if state.function
            and state.kind == Kind.DEFINITION
            and (state.is_in_filter or not is_filtered)
            and dumps.is_discardable(state.function.first_line)
        ]

    def unused(self, functions: Collection[str]) -> list[str]:
        """Which of these functions no other global mentioned when it was last printed."""
        if not functions:
            return []
        used: set[str] = set()
        for name, state in self.globals.items():
            used |= dumps.globals_in(state.text) - {name}
            # A function's text is dropped when a loop is put back into it.
            for blocks in state.loop[0] if state.loop else ():
                used |= dumps.globals_in("".join(blocks))
        return [name for name in functions if name not in used]

    def delete(self, functions: Iterable[str], slot: int) -> None:
        """Delete these functions from the module, filing the change under `slot`."""
        for name in functions:
            state = self.globals[name]
            self._write(name, state, slot, Kind.GONE)
            state.text, state.line = "", None
            self._dead.pop(name, None)

    def delete_dead(self, remaining: Collection[str], slot: int) -> None:
        """Delete the functions that the inliner has emptied, unless they are in `remaining`.

        No pass deletes them: LLVM does that after the last SCC.
        """
        self.delete([name for name in self._dead if name not in remaining], slot)

    def read_module(
        self,
        contents: DumpContents,
        unit: Collection[str],
        blame: Blame,
        *,
        unseen: Collection[Kind],
    ) -> None:
        """Record the changes that a dump of the whole module shows.

        The dump is for a pass on the functions `unit`, or on all if that is empty. `blame` gives
        the slot under which to file each change. Passes whose dumps could not show it may have
        deleted globals of the kinds `unseen`, and made others.
        """
        groups = [line for line in contents.outline if line.startswith("attributes #")]
        old_definitions = self._definitions
        if self._defined != (contents.nodes, groups):
            self._defined = contents.nodes, groups
            self._definitions = Definitions(self.tables.numbering, *self._defined)
        if contents.outline != self._outline or (
            old_definitions is not self._definitions and not unit
        ):
            self._read_outline(contents, blame(None), unseen, is_thorough=not unit)
        for name, text in contents.functions.items():
            state = self._global(name)
            if state.function and unit and name not in unit:
                # A change in one function renumbers the metadata of those below it.
                if state.text == text:
                    continue
                if state.text.translate(_NO_DIGITS) == text.translate(_NO_DIGITS):
                    state.text, state.definitions = text, None
                    continue
                if dumps.is_emptied(text):
                    self._dead[name] = state
            self.read_function(name, text, blame(name), self._definitions)
        self.has_been_whole = True

    def _read_outline(
        self, contents: DumpContents, slot: int, unseen: Collection[Kind], *, is_thorough: bool
    ) -> None:
        """Take in all of a module but its function bodies, and delete the globals that it lacks."""
        self._outline = contents.outline
        if not self.has_been_whole:
            slot = self.opening
        lines, preamble = dict[str, str](), []
        for line in contents.outline:
            if line.startswith("define "):
                lines[line[7:]] = ""
            elif line.startswith(("@", "declare ", ";")):
                lines[dumps.global_named_in(line)] = line
            elif line.startswith(("%", "$")):
                self._read_type(line, slot & ~1 if slot != self.opening else slot)
            elif not line.startswith("attributes "):
                preamble.append(f"{line}\n")
        if (text := self._definitions.spelled("".join(preamble), "")) != self._preamble:
            self._preamble = text
            self.tables.add(slot, 0, Kind.PREAMBLE, "", line_node(0, text))
        mentioned: set[str] | None = None
        previous = 0
        for name, line in lines.items():
            state = self._global(name)
            if not state.is_placed:
                state.is_placed = True
                self.tables.placements.append((1, state.entity, previous))
            previous = state.entity
            if not line or (line == state.text and not is_thorough) or state.kind == Kind.MACHINE:
                continue
            is_variable = line.startswith("@")
            header = line if is_variable else layout.header_of(line)
            spelled = self._definitions.spelled(header, name)
            if spelled != state.line or state.function or state.kind == Kind.GONE:
                is_early = False
                if unseen and state.line is None and not state.function:
                    if mentioned is None:
                        texts = (other.text for other in self.globals.values() if other.function)
                        mentioned = dumps.globals_in("".join(texts))
                    is_early = name in mentioned or not is_variable
                kind = Kind.VARIABLE if is_variable else Kind.DECLARATION
                self._write(name, state, slot & ~1 if is_early else slot, kind, spelled)
            state.text, state.line = line, spelled
        for name, state in self.globals.items():
            if name not in lines and state.kind != Kind.GONE:
                is_early = state.kind in unseen or (state.line is None and not state.function)
                self._write(name, state, slot & ~1 if is_early else slot, Kind.GONE)
                state.text, state.line = "", None

    def _read_type(self, line: str, slot: int) -> None:
        """Take in the line that defines a struct type or a comdat, if it is new or has changed."""
        name = line.rpartition(" = type ")[0] or line.rpartition(" = comdat ")[0]
        self.keeps_numbers |= name[1:].isdigit() and name[0] == "%"
        key, known_line = self._types.get(name) or (self.tables.numbering.fresh_id(), "")
        if known_line != line:
            self._types[name] = key, line
            type_slot = slot if known_line else INPUT
            self.tables.add(type_slot, 0, Kind.TYPES, "", line_node(key, line))
