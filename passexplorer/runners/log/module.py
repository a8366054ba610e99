"""The module, as far as a log has shown it, and the deltas that each dump makes."""

import string
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field

from passexplorer._matching import Definitions, Function
from passexplorer.ir import dumps
from passexplorer.ir.dumps import Contents, Loop
from passexplorer.ir.names import name_of, spelling_of
from passexplorer.runners.log import layout
from passexplorer.runners.log.host import Host
from passexplorer.runners.log.tables import INPUT, NO_NODES, Packed, Tables, line_node
from passexplorer.store.schema import Kind
from passexplorer.tasks.progress import tick

_NO_DIGITS = str.maketrans("", "", string.digits)
# Gives the slot for a change to the function of this name, or with None to any other global.
Blame = Callable[[str | None], int]

# How native/matching marks a block that a loop pass has edited outside its dump.
_NOT_IN_THE_LOG = b"; Not in the log: "


@dataclass(eq=False)
class _Global:
    entity: int
    kind: Kind = Kind.GONE
    slot: int = INPUT  # of its last delta
    function: Function | None = None
    text: str = ""  # as it was last printed
    line: str | None = None  # as it is recorded, if it has no body; None if it was never printed
    definitions: Definitions | None = None  # those of the last module that it was read in
    edits: int = 0
    is_placed: bool = False
    is_in_filter: bool = False
    shares_numbers: bool = False
    loop: tuple[Loop, str] | None = None  # the last that was dumped, and its header's name


@dataclass
class Module:
    """One compilation's. `opening` is the slot for what it is taken to have had from the start."""

    tables: Tables
    opening: int = INPUT
    has_been_whole: bool = False
    # Whether values cannot be given lasting numbers, since a type is called %0 as a value is.
    keeps_numbers: bool = False
    # The functions that were first shown when they might have been changed already.
    first_seen: list[str] = field(default_factory=list)
    other_text: list[str] = field(default_factory=list)
    globals: dict[str, _Global] = field(default_factory=dict)
    # Those of earlier compilations, which stay until one of this has the same name.
    earlier: dict[str, _Global] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.host = Host(self.tables.string, self._callee)
        self._defined: tuple[str, list[str]] = "", []
        self._definitions = Definitions(self.tables.numbering, *self._defined)
        self._outline: tuple[str, ...] = ()
        self._preamble = ""
        self._types: dict[str, tuple[int, str]] = {}
        self._unshown: list[str] = []
        self._dead: dict[str, _Global] = {}
        # The functions with a block that a loop pass has edited outside its dump.
        self.partly_shown: set[str] = set()

    def following(self, opening: int) -> "Module":
        """The next compilation's."""
        self.earlier.update(self.globals)
        for own in self.globals.values():
            own.function, own.definitions, own.text = None, None, ""
        return Module(self.tables, opening, first_seen=self.first_seen, earlier=self.earlier)

    def function(self, name: str) -> Function | None:
        """One that is defined."""
        own = self.globals.get(name)
        return own.function if own else None

    def deltas_of(self, name: str) -> int:
        """How often a function has been seen to change."""
        return self.globals[name].edits

    def reads_as(self, name: str, text: str) -> bool:
        """Whether a function was last printed just so."""
        return name in self.globals and self.globals[name].text == text

    def first_lines(self) -> list[str]:
        """Those of the functions that are defined, without their numbers."""
        return [own.function.first_line for own in self.globals.values() if own.function]

    def _global(self, name: str) -> _Global:
        if (own := self.globals.get(name)) is None:
            if (namesake := self.earlier.pop(name, None)) and namesake.kind != Kind.GONE:
                self._write(name, namesake, self.opening, Kind.GONE)
            own = self.globals[name] = _Global(self.tables.numbering.fresh_id(), slot=self.opening)
            last = self.tables.placements[-1][1] if self.tables.placements else 0
            self.tables.placements.append((1, own.entity, last))
        return own

    def _callee(self, name: str) -> int:
        if (own := self._global(name)).kind == Kind.GONE:
            self._unshown.append(name)
        return own.entity

    def _write(self, name: str, own: _Global, slot: int, kind: Kind, line: str = "") -> None:
        own.kind, own.slot, own.function, own.loop = kind, max(slot, own.slot), None, None
        nodes = NO_NODES if kind == Kind.GONE else line_node(own.entity, line)
        self.tables.add(own.slot, own.entity, kind, name, nodes)

    def declare_callees(self, slot: int) -> None:
        """Give each callee that no dump has shown a line that says so."""
        for name in self._unshown:
            if (own := self.globals[name]).kind == Kind.GONE:
                line = f"; {spelling_of(name, '@')} is called, and the log has not shown it"
                at = slot & ~1 if self.has_been_whole else self.opening
                self._write(name, own, at, Kind.DECLARATION, line)
                own.line, own.text = None, ""
        self._unshown.clear()

    def _record(
        self,
        name: str,
        size: tuple[int, int],
        slot: int,
        edits: Packed | None,
        findings: Packed | None,
    ) -> None:
        """`size` is what the function's was before. See native/matching/Nodes.h for the rest."""
        own, add = self.globals[name], self.tables.add
        assert own.function
        if any(_NOT_IN_THE_LOG in part for packed in (edits, findings) for part in packed or ()):
            self.partly_shown.add(name)
        if findings:
            own.slot = max(slot & ~1, own.slot)
            add(own.slot, own.entity, own.kind, name, findings, size)
        if edits:
            own.slot, own.edits = max(slot, own.slot), own.edits + 1
            own.kind = Kind.MACHINE if own.function.is_machine_code else Kind.DEFINITION
            add(own.slot, own.entity, own.kind, name, edits, own.function.size)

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
        """Take in a function's dump. `slot` is for what differs."""
        own = self._global(name)
        if own.kind == Kind.MACHINE and not is_machine_code:
            return
        if not is_machine_code:
            own.shares_numbers = is_legacy
            own.is_in_filter |= definitions is None
        if own.function and own.text == text and definitions in (None, own.definitions):
            return
        tick()
        own.text, own.definitions, own.loop = text, definitions, None
        text, messages = dumps.without_messages(text, is_machine_code=is_machine_code)
        self.other_text += [messages] * bool(messages)
        if own.function is None:
            own.function = Function(self.tables.numbering, own.entity)
            if not self.has_been_whole:
                self.first_seen += [name] * (slot & 1)
                slot = self.opening
        size, own.function.keeps_numbers = own.function.size, self.keeps_numbers
        if is_machine_code:
            parts = layout.parts_of_machine_code(text)
            revision = own.function.read_machine_code(*parts, own.shares_numbers, self.host)
        else:
            parts = layout.parts_of_function(text)
            revision = own.function.read(*parts, definitions, name, self.host)
        self._record(name, size, slot, *revision)

    def lose_loop(self, name: str, header: str, slot: int, pass_name: str) -> None:
        """A pass has done away with a loop of a function that is defined, and left no dump."""
        own = self.globals[name]
        assert own.function
        revision = own.function.lose_loop(spelling_of(header), pass_name, self.host)
        own.text, own.loop = "", None
        self._record(name, own.function.size, slot, *revision)

    def read_loop(self, name: str, loop: Loop, slot: int, pass_name: str) -> str:
        """Take in the dump of a loop of a function that is defined. Gives its header's name."""
        own = self.globals[name]
        assert own.function
        if not (own.loop and own.loop[0] == loop):
            size, own.function.keeps_numbers = own.function.size, self.keeps_numbers
            parts = layout.parts_of_loop(loop)
            revision, operand, is_edited = own.function.read_loop(parts, pass_name, self.host)
            edits, findings = revision
            header = name_of(operand)
            # Around a loop that is first shown, edits are left over from passes on the one before.
            is_left_over = not (is_edited or own.text) and bool(own.loop and own.loop[1] != header)
            self._record(name, size, slot & ~1 if is_left_over else slot, edits, findings)
            own.loop = loop, header
            own.text = "" if edits else own.text
        return own.loop[1]

    def keep_only(self, names: Collection[str], slot: int) -> None:
        """A filtered module has just these of the functions that the filter has let through."""
        for name, own in self.globals.items():
            if own.is_in_filter and own.kind == Kind.DEFINITION and name not in names:
                self._write(name, own, slot, Kind.GONE)

    def discardable(self, *, is_filtered: bool) -> list[str]:
        """The functions that the inliner may delete, but for those that a filter keeps out."""
        return [
            name
            for name, own in self.globals.items()
            if own.function
            and own.kind == Kind.DEFINITION
            and (own.is_in_filter or not is_filtered)
            and dumps.is_discardable(own.function.first_line)
        ]

    def unused(self, functions: Collection[str]) -> list[str]:
        """Those of these that no other global mentioned when it was last printed."""
        used: set[str] = set()
        for name, own in self.globals.items() if functions else ():
            used |= dumps.globals_in(own.text) - {name}
            # A function's text is dropped when a loop is put back into it.
            for blocks in own.loop[0] if own.loop else ():
                used |= dumps.globals_in("".join(blocks))
        return [name for name in functions if name not in used]

    def delete(self, functions: Iterable[str], slot: int) -> None:
        """Take them out."""
        for name in functions:
            self._write(name, own := self.globals[name], slot, Kind.GONE)
            own.text, own.line = "", None
            self._dead.pop(name, None)

    def delete_dead(self, remaining: Collection[str], slot: int) -> None:
        """No pass deletes what the inliner has emptied: that happens after the last SCC."""
        self.delete([each for each in self._dead if each not in remaining], slot)

    def read_module(
        self, contents: Contents, unit: Collection[str], blame: Blame, *, unseen: Collection[Kind]
    ) -> None:
        """Take in a whole module, dumped for a pass on the functions `unit`, or on all if none.

        Passes whose dumps could not show it may have deleted globals of the kinds `unseen`, and
        made others.
        """
        groups = [line for line in contents.outline if line.startswith("attributes #")]
        was = self._definitions
        if self._defined != (contents.nodes, groups):
            self._defined = contents.nodes, groups
            self._definitions = Definitions(self.tables.numbering, *self._defined)
        if contents.outline != self._outline or (was is not self._definitions and not unit):
            self._read_outline(contents, blame(None), unseen, is_thorough=not unit)
        for name, text in contents.functions.items():
            own = self._global(name)
            if own.function and unit and name not in unit:
                # A change in one function renumbers the metadata of those below it.
                if own.text == text:
                    continue
                if own.text.translate(_NO_DIGITS) == text.translate(_NO_DIGITS):
                    own.text, own.definitions = text, None
                    continue
                if dumps.is_emptied(text):
                    self._dead[name] = own
            self.read_function(name, text, blame(name), self._definitions)
        self.has_been_whole = True

    def _read_outline(
        self, contents: Contents, slot: int, unseen: Collection[Kind], *, is_thorough: bool
    ) -> None:
        self._outline, slot = contents.outline, slot if self.has_been_whole else self.opening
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
            own = self._global(name)
            if not own.is_placed:
                own.is_placed = True
                self.tables.placements.append((1, own.entity, previous))
            previous = own.entity
            if not line or (line == own.text and not is_thorough) or own.kind == Kind.MACHINE:
                continue
            is_variable = line.startswith("@")
            header = line if is_variable else layout.header_of(line)
            spelled = self._definitions.spelled(header, name)
            if spelled != own.line or own.function or own.kind == Kind.GONE:
                is_early = False
                if unseen and own.line is None and not own.function:
                    if mentioned is None:
                        texts = (each.text for each in self.globals.values() if each.function)
                        mentioned = dumps.globals_in("".join(texts))
                    is_early = name in mentioned or not is_variable
                kind = Kind.VARIABLE if is_variable else Kind.DECLARATION
                self._write(name, own, slot & ~1 if is_early else slot, kind, spelled)
            own.text, own.line = line, spelled
        for name, own in self.globals.items():
            if name not in lines and own.kind != Kind.GONE:
                is_early = own.kind in unseen or (own.line is None and not own.function)
                self._write(name, own, slot & ~1 if is_early else slot, Kind.GONE)
                own.text, own.line = "", None

    def _read_type(self, line: str, slot: int) -> None:
        name = line.rpartition(" = type ")[0] or line.rpartition(" = comdat ")[0]
        self.keeps_numbers |= name[1:].isdigit() and name[0] == "%"
        key, known = self._types.get(name) or (self.tables.numbering.fresh_id(), "")
        if known != line:
            self._types[name] = key, line
            at = slot if known else INPUT
            self.tables.add(at, 0, Kind.TYPES, "", line_node(key, line))
