"""Builds the text of a valid module from a recording: some globals, and all that they refer to.

The work follows the size of those globals, not that of the module. Blocks and instructions keep
their order and each block its order of predecessors. Unnamed values get the numbers that LLVM
would print. The order of other use-lists is not recorded, so it is as the parser leaves it.

A log may lack parts of the module. What can be left out without making an answer false is left
out, and `Excerpt.omissions` says so. Anything else raises `InputError`, which names the cure.
"""

import dataclasses
import enum
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from passexplorer.analysis import excerpt_metadata
from passexplorer.analysis.emptied_functions import emptied_functions
from passexplorer.analysis.excerpt_gaps import (
    ExcerptGaps,
    is_placeholder,
    why_no_excerpt,
)
from passexplorer.analysis.excerpt_metadata import MetadataClosure
from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.symbols import in_words
from passexplorer.errors import InputError
from passexplorer.ir import references
from passexplorer.ir.declarations import declaration_of, emptied_header_of, stub_header_of
from passexplorer.ir.listing import BlockText
from passexplorer.ir.names import NAME, name_of
from passexplorer.ir.other_releases import in_our_spelling
from passexplorer.ir.renumbering import GlobalText, Renumbering, label_of, predecessor_orders
from passexplorer.store.dump_coverage import how_to_get_whole_modules
from passexplorer.store.history import GlobalState
from passexplorer.store.recording import Recording
from passexplorer.store.schema import Kind
from passexplorer.tasks.progress import tick

_MENTION = re.compile(rf'([%@]{NAME}|!\d+)|"[^"\n]*"')
_BLOCK_ADDRESS = re.compile(rf"blockaddress\((@{NAME}), (%{NAME})\)")
_ALIAS = re.compile(rf"@{NAME} = (?:[\w()]+ )*(?:alias|ifunc) ")
_SCOPE_DECLARATION = "@llvm.experimental.noalias.scope.decl("
# The label of an emptied function's one block. No value of a recording has so high a number.
_UNNAMED_LABEL = "99999999999:"


class Bodies(enum.Enum):
    """Which functions keep their bodies, besides those that are asked for."""

    NONE = enum.auto()
    # Those that the functions that are asked for mention.
    CALLEES = enum.auto()
    # All that can be reached, also through the initialisers of variables.
    REACHABLE = enum.auto()


@dataclass(frozen=True)
class Excerpt:
    """The text of a module, and how it relates to the recording."""

    text: str
    # The recorded name of each function that the text defines, stubs too, in order.
    definitions: tuple[str, ...]
    # The recorded name of each function that the text only declares.
    declarations: tuple[str, ...]
    # The recorded number of @0, @1 and so on.
    unnamed_globals: tuple[str, ...]
    # The ids of the instructions that the text lacks. They only carry metadata.
    left_out: frozenset[int]
    # The variables that a log never showed. Each is declared with no size and no contents.
    unknown_variables: tuple[str, ...]
    # Whether the module's other functions and variables may since have changed unseen by the log.
    may_be_stale: bool
    # What a log did not give, as clauses such as "the log lacks some !tbaa".
    omissions: tuple[str, ...]


@dataclass(frozen=True)
class _Options:
    """The arguments of `excerpt_of` or, with `is_whole`, of `whole_module_of`."""

    bodies: Bodies
    stubs: bool
    debug_info: bool
    numbers_as_names: bool
    is_whole: bool = False
    emptied: bool = False


def _type_lines(run: Recording, version: int) -> dict[str, list[str]]:
    """The lines that define each struct type and comdat. Only a log may have several for one."""
    lines = defaultdict(list)
    for line in dict.fromkeys(run.history.types(version).all()):
        lines[references.parts_of(line)[0]].append(line)
    return dict(lines)


class _ExcerptBuilder:
    """Follows references from some globals, and then writes all that it has reached."""

    def __init__(self, state: ModuleState, options: _Options) -> None:
        self._state, self._history = state, state.history
        self._options = options
        emptied = emptied_functions(state) if options.emptied else []
        present = state.globals
        if emptied:
            present = self._history.in_order([*present, *emptied], state.version)
        self._emptied = {item.name: item for item in emptied}
        self._present = {item.name: item for item in present}
        self._types = state.run.cached(_type_lines, self._history.types(state.version).version)
        self._metadata = MetadataClosure(
            self._history.metadata(state.version),
            debug_info=options.debug_info,
            is_whole=options.is_whole,
        )
        self.gaps = ExcerptGaps(state)
        self._items: dict[str, GlobalText] = {}
        self._with_bodies: set[str] = set()
        # For each function, the blocks whose addresses are taken.
        self._addressed: defaultdict[str, set[str]] = defaultdict(set)
        self._used_types: set[str] = set()
        self._left_out: set[int] = set()
        self._preamble = self._history.preamble(state.version)

    @property
    def has_undefined_debug_info(self) -> bool:
        """Whether debug information was wanted, and a log may have given it only in part."""
        is_partial = self.gaps.is_partial or bool(self._metadata.undefined)
        return self._options.debug_info and is_partial and self._mentions_debug_info()

    def _mentions_debug_info(self) -> bool:
        headers = (item.header for item in self._items.values())
        return "!llvm.dbg.cu" in self._preamble or any(" !dbg !" in line for line in headers)

    def _as_ir(self, state: GlobalState) -> GlobalState:
        """A function as it last was in IR, which stays in the module behind its machine code."""
        if state.kind != Kind.MACHINE:
            return state
        life = self._history.life(state.entity)[0]
        as_ir = [item for item in life if item.kind == Kind.DEFINITION]
        if not as_ir:
            raise InputError(f"This trace has {in_words(state.name)} only as machine code.")
        return as_ir[-1]

    def _instructions(self, block: BlockText) -> list[str]:
        """The text of a block's instructions, with or without their debug information."""
        if self._options.debug_info:
            return [instruction.text for instruction in block.instructions]
        texts = []
        for instruction in block.instructions:
            if excerpt_metadata.is_debug_intrinsic(instruction.text):
                self._left_out.add(instruction.id)
            else:
                texts.append(excerpt_metadata.without_debug_attachments(instruction.own_text))
        return texts

    def _definition(self, state: GlobalState) -> GlobalText:
        """A function with its body. Raises `InputError` if a log shows too little of it."""
        if reason := why_no_excerpt(self._state, state):
            raise InputError(reason)
        listing = self._history.listing(state)
        rewired = self.gaps.blocks_with_new_successors(state, listing)
        body = []
        for block in listing.blocks:
            body += [label_of(block), *self._instructions(block)]
            if block.id in rewired:
                body[-1] = self.gaps.without_branch_weights(body[-1])
        return GlobalText(state.name, listing.header, body, predecessor_orders(listing.blocks))

    def _item(self, name: str, user: str) -> GlobalText | None:
        """A global as it is to be written; None for an intrinsic that LLVM will declare itself."""
        state = self._present.get(name)
        if state and name.isdigit() and self.gaps.may_be_stale and not state.is_defined:
            # LLVM numbers unnamed globals anew in each dump.
            state = None
        if name in self._emptied:
            header = emptied_header_of(self._history.header(self._emptied[name]))
            return GlobalText(name, header, [_UNNAMED_LABEL, "  unreachable"], [])
        if state and state.is_defined:
            state = self._as_ir(state)
            if name in self._with_bodies:
                return self._definition(state)
            header = self._history.header(state)
            if self._options.stubs:
                return GlobalText(
                    name, stub_header_of(header), ["stub.entry:", "  unreachable"], []
                )
            return GlobalText(name, declaration_of(header), [], [])
        line = self._history.header(state) if state else None
        if line is None or is_placeholder(line):
            if name.startswith("llvm."):
                return None
            line = self.gaps.line_for_unknown(name, user, is_called=state is not None)
        return GlobalText(name, line, [], [])

    def _note_types_and_nodes(self, text: str) -> set[str]:
        """Take in the types and metadata that some text needs, and return the globals it needs."""
        names = set()
        while text:
            mentions = set(_MENTION.findall(text))
            names |= {name_of(word) for word in mentions if word.startswith("@")}
            types = (mentions & self._types.keys()) - self._used_types
            self._used_types |= types
            lines = self._metadata.add(word for word in mentions if word.startswith("!"))
            # Most metadata names neither a type nor a global.
            lines = [line for line in lines if "@" in line or "%" in line]
            text = "\n".join(lines + [self._types[name][0] for name in types])
        return names

    def collect(self, names: Collection[str]) -> None:
        """Take in some globals whole, and all that they and the module's own lines refer to."""
        bodies = self._options.bodies
        names = dict.fromkeys([*names, *self._emptied])
        self._with_bodies.update(names)
        # Each is a global's name, and the text that mentions it.
        pending = [(name, "") for name in sorted(self._note_types_and_nodes(self._preamble))]
        pending += [(name, "") for name in names]
        visited: set[tuple[str, bool]] = set()
        while pending:
            name, user = pending.pop()
            # A function is visited again if it turns out to need its body.
            visit = name, name in self._with_bodies
            if visit in visited:
                continue
            visited.add(visit)
            if name in self._items and not (name in self._present and self._present[name].blocks):
                continue
            tick()
            item = self._item(name, user)
            if item is None:
                continue
            if not self._options.debug_info:
                header = excerpt_metadata.without_debug_attachments(item.header)
                item = item._replace(header=header)
            self._items[name] = item
            text = "\n".join([item.header, *item.body])
            mentioned = self._note_types_and_nodes(text)
            if name in self._present:
                self.gaps.refuse_namesakes(self._present[name], mentioned)
            self._used_types.update(references.comdats_in(item.header, name))
            if bodies is Bodies.REACHABLE or (bodies is Bodies.CALLEES and name in names):
                self._with_bodies |= mentioned
            elif not self._options.stubs and _ALIAS.match(text):
                # An alias and an ifunc must lead to a definition.
                self._with_bodies |= mentioned
            if "blockaddress(" in text:
                for function, block in _BLOCK_ADDRESS.findall(text):
                    self._with_bodies.add(name_of(function))
                    self._addressed[name_of(function)].add(block)
            pending += [(other, text) for other in sorted(mentioned)]

    def _without_undefined(self, item: GlobalText, nodes: set[str]) -> GlobalText:
        """A global without its attachments of some nodes, and without calls that only name one."""
        dropped: set[tuple[str, str]] = set()

        def detached(text: str) -> str:
            """The text without attachments of undefined nodes, which are noted in `dropped`."""
            if "!" not in text:
                return text
            return excerpt_metadata.without_attachments_of(text, nodes, dropped)

        body, lost_calls = [], set()
        for line in map(detached, item.body):
            if "metadata !" not in line or nodes.isdisjoint(references.nodes_in(line)):
                body.append(line)
            elif _SCOPE_DECLARATION in line:
                lost_calls.add(line.partition(")")[0])
            else:
                advice = how_to_get_whole_modules(self._state.run.data)
                raise InputError(f"The log lacks the metadata of `{line.strip()}`. {advice}")
        if lost_calls:
            self.gaps.note_lack("some !alias.scope")
            for block in self._history.listing(self._as_ir(self._present[item.name])).blocks:
                for instruction in block.instructions:
                    if instruction.own_text.partition(")")[0] in lost_calls:
                        self._left_out.add(instruction.id)
        item = item._replace(header=detached(item.header), body=body)
        for kind in sorted({kind for kind, node in dropped if node not in self._metadata.skipped}):
            self.gaps.note_lack(f"some {kind}")
        return item

    def _in_readable_form(self, item: GlobalText) -> GlobalText:
        """A global of a log, in a form that our own LLVM reads."""

        def readable(text: str) -> str:
            return in_our_spelling(self.gaps.without_undefined_groups(text))

        return item._replace(header=readable(item.header), body=[*map(readable, item.body)])

    def _ordered_items(self) -> list[GlobalText]:
        """The globals in the module's order. Unknown ones come last among their kind."""
        known = [self._items[name] for name in self._present if name in self._items]
        unknown = [item for name, item in self._items.items() if name not in self._present]
        items = sorted(known + unknown, key=lambda item: not item.header.startswith("@"))
        return [self._without_orders_of_addressed_blocks(item) for item in items]

    def _without_orders_of_addressed_blocks(self, item: GlobalText) -> GlobalText:
        """Drop a function's `uselistorder` lines for the blocks that a `blockaddress` names.

        A block's address is one more use of it, whose place in the list is not recorded.
        """
        starts = tuple(f"  uselistorder label {block}," for block in self._addressed[item.name])
        orders = [line for line in item.use_list_orders if not line.startswith(starts)]
        return item._replace(use_list_orders=orders)

    def _preamble_lines(self, absent_nodes: set[str]) -> list[str]:
        """The module's own lines, with some nodes taken out of its named metadata."""
        lines = []
        for line in self._preamble.splitlines():
            if line.startswith("!") and not absent_nodes.isdisjoint(references.nodes_in(line)):
                line = excerpt_metadata.without_operands(line, absent_nodes)
                if line.endswith("!{}"):
                    continue
            lines.append(line)
        return lines

    def _type_definitions(self) -> list[str]:
        """The lines of the struct types and comdats that are used."""
        for name in sorted(self._used_types):
            if len(self._types.get(name, ())) > 1:
                raise InputError(
                    f"The log has several compilations, which define {name} differently. Make a "
                    "log of one file."
                )
        # A log that lacks a comdat's line lacks only how the linker chooses among its copies.
        lacking = sorted(self._used_types - self._types.keys())
        lines = [self._types[name][0] for name in sorted(self._used_types & self._types.keys())]
        return lines + [f"{name} = comdat any" for name in lacking]

    def excerpt(self) -> Excerpt:
        """Write the module of all that has been collected."""
        items = self._ordered_items()
        unusable = self._metadata.unusable()
        absent_nodes = unusable | self._metadata.skipped
        if absent_nodes:
            items = [self._without_undefined(item, absent_nodes) for item in items]
        if self.gaps.is_of_log:
            items = [self._in_readable_form(item) for item in items]
        numbered_types = {name for name in self._used_types if name[1:].isdigit()}
        numbers = Renumbering(items, numbered_types, as_names=self._options.numbers_as_names)
        nodes = self._metadata.lines(unusable)
        lines = [
            *self._preamble_lines(absent_nodes),
            *self._type_definitions(),
            *map(numbers.text_of, items),
            *(numbers.apply(line, {}) if "@" in line else line for line in nodes),
        ]
        return Excerpt(
            text="\n".join(lines) + "\n",
            definitions=tuple(item.name for item in items if item.body),
            declarations=tuple(item.name for item in items if item.header.startswith("declare")),
            unnamed_globals=tuple(item.name for item in items if item.name.isdigit()),
            left_out=frozenset(self._left_out),
            unknown_variables=tuple(self.gaps.unknown_variables),
            may_be_stale=self.gaps.may_be_stale,
            omissions=self.gaps.omissions(),
        )


def _build(state: ModuleState, names: Collection[str], options: _Options) -> Excerpt:
    """Build the excerpt of these globals, without debug information if a log lacks part of it."""
    builder = _ExcerptBuilder(state, options)
    builder.collect(names)
    if builder.has_undefined_debug_info:
        builder = _ExcerptBuilder(state, dataclasses.replace(options, debug_info=False))
        builder.gaps.note_lack("some debug information, so all of it is left out")
        builder.collect(names)
    return builder.excerpt()


def excerpt_of(
    state: ModuleState,
    names: Collection[str],
    *,
    bodies: Bodies = Bodies.NONE,
    stubs: bool = False,
    debug_info: bool = True,
    numbers_as_names: bool = False,
) -> Excerpt:
    """A module with the named functions and variables as they are at a version.

    Every variable that is reached keeps its initialiser. A defined function that is reached and
    does not keep its body is declared. With `stubs` it is defined as `unreachable` instead, and
    keeps its linkage: to a pass or an analysis of one function, it then looks just as it was.
    A function that has become machine code is taken as it last was in IR.

    With `numbers_as_names`, each unnamed value gets a name, which `with_recorded_numbers` turns
    back into its recorded number wherever LLVM prints it.
    """
    options = _Options(bodies, stubs, debug_info, numbers_as_names)
    return _build(state, dict.fromkeys(names), options)


def whole_module_of(
    state: ModuleState,
    *,
    debug_info: bool = True,
    numbers_as_names: bool = False,
    emptied: bool = False,
) -> Excerpt:
    """A module with every global that the recording has at a version.

    With `emptied`, it also has the functions that the inliner has used up and LLVM still holds.
    The other options are as for `excerpt_of`.
    """
    options = _Options(
        Bodies.NONE, False, debug_info, numbers_as_names, is_whole=True, emptied=emptied
    )
    return _build(state, dict.fromkeys(item.name for item in state.globals), options)
