"""Decides whether a pass that was run again made the same change as a recorded step.

Two runs give other names and numbers to what they create, so texts are compared token by token: the
names on one side must stand, one for one, for those on the other.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from passexplorer.analysis.module_state import ModuleState
from passexplorer.ir.fast_math_phis import without_attachments_on_fast_math_phis
from passexplorer.ir.listing import Listing, lines_of
from passexplorer.ir.names import NAME, STRING, name_of
from passexplorer.store.history import GlobalState
from passexplorer.store.schema import Kind

_TOKEN = re.compile(rf"([%@]{NAME}|!\d+|{STRING})")
_NODE = re.compile(rf"{STRING}|(?<=!)(\d+)")
# An atom group comes from a counter that no module keeps.
_NUMBER_IN_NODE = re.compile(rf"({STRING})|(?:(?<=!)|(?<=atomGroup: ))\d+")
_ATTRIBUTES_OF_CALL = re.compile(rf"(?<=\))(?: (?:{STRING}(?:={STRING})?|\w+(?:\([^()]*\))?))+$")
# How many metadata nodes deep a new attachment is compared.
_METADATA_DEPTH = 2


class ModuleChange(NamedTuple):
    """The module on the two sides of a step."""

    before: ModuleState
    after: ModuleState
    # For a side that was read again from a log: the log's number for each of its unnamed globals.
    numbers_before: Mapping[str, str] = {}
    numbers_after: Mapping[str, str] = {}

    def changed_globals(self) -> set[str]:
        """Every name that a global which was edited, added or deleted has on either side."""
        history, before, after = self.before.history, self.before.version, self.after.version
        edited = history.between(before, after)
        as_they_were = history.states({state.entity for state in edited}, before)
        return {state.name for state in (*edited, *as_they_were)}


def _whole_text(listing: Listing) -> str:
    """A global as one text, in which each label reads like a use of its block."""
    lines = [listing.header]
    for block in listing.blocks:
        lines.append(listing.reference_to(block))
        lines += [instruction.text for instruction in block.instructions]
    # A repeat's input cannot have those attachments.
    return without_attachments_on_fast_math_phis("\n".join(lines))


def _text_that_logs_show(listing: Listing) -> str:
    """`_whole_text` without what a log may lack: metadata, and the attributes after a call."""
    lines = lines_of(listing.header, metadata=False)
    for block in listing.blocks:
        lines.append(listing.reference_to(block))
        for line in block.instruction_lines():
            is_call = " call " in line or " invoke " in line
            lines.append(_ATTRIBUTES_OF_CALL.sub("", line) if is_call else line)
    return "\n".join(lines)


def _without_numbers(metadata: str) -> str:
    """Some lines of metadata, without the numbers that differ from run to run."""
    return _NUMBER_IN_NODE.sub(lambda match: match[1] or "", metadata)


def _new_preamble_lines(change: ModuleChange) -> list[str]:
    """The lines of the target, inline assembly and named metadata that a step added or edited."""
    sides = change.before, change.after
    before, after = (side.history.preamble(side.version).split("\n") for side in sides)
    return sorted(_without_numbers(line) for line in set(after) - set(before))


class _Side:
    """The module of the repeat and the recorded one, on one side of the step."""

    def __init__(
        self, repeat: ModuleState, recorded: ModuleState, numbers: Mapping[str, str]
    ) -> None:
        self.repeat = repeat
        self.recorded = recorded
        self.repeat_globals = {state.name: state for state in repeat.globals}
        self.numbers = numbers
        self.recorded_globals = {
            numbers.get(state.name, state.name): state for state in recorded.globals
        }
        definitions = repeat.history.types(repeat.version).all()
        self.types = {line.partition(" = ")[0] for line in definitions}

    def has_same_node(self, repeat: int, recorded: int, depth: int, known: set[object]) -> bool:
        """Whether two metadata nodes read alike, to a depth. `known` has the pairs that do."""
        if depth == 0 or (repeat, recorded) in known:
            return True
        known.add((repeat, recorded))
        text = self.repeat.history.metadata(self.repeat.version).get(repeat) or ""
        other = self.recorded.history.metadata(self.recorded.version).get(recorded) or ""
        # A compile unit lists all that is in the file, of which an excerpt has only a part.
        if "!DICompileUnit(" in text and "!DICompileUnit(" in other:
            return True
        if _without_numbers(text) != _without_numbers(other):
            return False
        return all(
            self.has_same_node(int(child), int(other_child), depth - 1, known)
            for child, other_child in zip(_NODE.findall(text), _NODE.findall(other), strict=True)
            if child
        )


class StepComparison:
    """Holds a repeat of a step against its recording.

    `unnamed_globals` has the recording's numbers for those of the repeat's input, if that is only
    an excerpt. With `is_from_log`, metadata, declarations and calls' attributes do not count,
    since a log may not show them.
    """

    def __init__(
        self,
        repeat: ModuleChange,
        recorded: ModuleChange,
        *,
        unnamed_globals: Sequence[str] | None,
        is_from_log: bool,
    ) -> None:
        self._repeat = repeat
        self._recorded = recorded
        self._is_from_log = is_from_log
        self._before = _Side(repeat.before, recorded.before, recorded.numbers_before)
        self._after = _Side(repeat.after, recorded.after, recorded.numbers_after)
        self._alike_nodes: set[object] = set()
        # The recording's name for each of the repeat's globals that has been paired with one.
        self.recorded_names: dict[str, str] = {}
        # The repeat's names of the globals that have been compared.
        self.compared: set[str] = set()
        for side in (self._after, self._before):
            unnamed = side.repeat.unnamed_globals, side.recorded.unnamed_globals
            if len(unnamed[0]) == len(unnamed[1]):
                numbers = (side.numbers.get(name, name) for name in unnamed[1])
                self.recorded_names.update(zip(unnamed[0], numbers, strict=True))
        # The passes that were run before the step's may have made or deleted unnamed globals. The
        # counts then differ, and the globals are paired later, by their uses.
        unnamed_in_repeat = repeat.before.unnamed_globals
        if unnamed_globals is not None and len(unnamed_globals) == len(unnamed_in_repeat):
            self.recorded_names.update(zip(unnamed_in_repeat, unnamed_globals, strict=True))

    def agrees_on(self, names: Iterable[str]) -> bool:
        """Whether some of the recording's globals are the same in the repeat, before and after."""
        # A new global is paired when its first use is seen, so those that were there come first.
        old_globals = self._before.recorded_globals
        for name in sorted(names, key=lambda name: (name not in old_globals, name)):
            paired = (key for key, value in self.recorded_names.items() if value == name)
            if not self._agrees_on_global(next(paired, name), name):
                return False
        if self._is_from_log:
            return True
        return _new_preamble_lines(self._repeat) == _new_preamble_lines(self._recorded)

    def changes_nothing_else(self) -> bool:
        """Whether any other global that the repeat changed ends as it does in the recording."""
        others = self._repeat.changed_globals() - self.compared
        if self._is_from_log:
            # No dump of an SCC shows that the inliner deleted a function.
            others &= self._after.repeat_globals.keys()
        return all(
            self._agrees_on_global(name, self.recorded_names.get(name, name))
            for name in sorted(others)
        )

    def _agrees_on_global(self, name: str, recorded_name: str) -> bool:
        """Whether a global of the repeat and one of the recording are alike on both sides."""
        sides = self._before, self._after
        followed = self._recorded.before.run.data.followed_functions
        is_defined = any(name in side.repeat.definitions for side in sides)
        if followed and recorded_name not in followed and is_defined:
            # The recording lacks this function's code, so its edits are neither checked nor shown.
            return all(
                (name in side.repeat_globals) == (recorded_name in side.recorded_globals)
                for side in sides
            )
        self.compared.add(name)
        return all(
            self._is_same_global(
                side, side.repeat_globals.get(name), side.recorded_globals.get(recorded_name)
            )
            for side in sides
        )

    def _is_same_global(
        self, side: _Side, repeat: GlobalState | None, recorded: GlobalState | None
    ) -> bool:
        """Whether two globals are alike on one side of the step. None is one that is not there."""
        kinds = {state.kind for state in (repeat, recorded) if state}
        if kinds <= {Kind.DECLARATION} and self._is_from_log:
            return True
        if repeat is None or recorded is None:
            # A pass declares what it needs, which the whole module may have had already.
            return not kinds or (kinds == {Kind.DECLARATION} and side is self._before)
        # As it reads an intrinsic's declaration, LLVM resets the attributes that passes have added.
        if repeat.name.startswith("llvm.") and kinds == {Kind.DECLARATION}:
            return True
        text_of = _text_that_logs_show if self._is_from_log else _whole_text
        # Tokens are at the odd positions, and the text between them at the even ones.
        pieces = _TOKEN.split(text_of(side.repeat.history.listing(repeat)))
        others = _TOKEN.split(text_of(side.recorded.history.listing(recorded)))
        if pieces[::2] != others[::2]:
            return False
        return self._tokens_correspond(side, set(zip(pieces[1::2], others[1::2], strict=True)))

    def _tokens_correspond(self, side: _Side, pairs: set[tuple[str, str]]) -> bool:
        """Whether each token of the repeat means what the recording has in its place."""
        local_pairs = []
        for token, other in pairs:
            if token[0] != other[0]:
                return False
            if token[0] == "!":
                is_alike = self._is_same_node(side, int(token[1:]), int(other[1:]))
            elif token[0] == "@":
                recorded_name = side.numbers.get(name_of(other), name_of(other))
                is_alike = self._pair_globals(name_of(token), recorded_name)
            elif token[0] == "%" and token not in side.types:
                local_pairs.append((token, other))
                continue
            else:
                # A string or a type. Each run has its own numbers for unnamed types.
                is_alike = token == other or (token[1:] + other[1:]).isdigit()
            if not is_alike:
                return False
        repeat_locals = {token for token, _ in local_pairs}
        recorded_locals = {other for _, other in local_pairs}
        return len(repeat_locals) == len(recorded_locals) == len(local_pairs)

    def _is_same_node(self, side: _Side, repeat: int, recorded: int) -> bool:
        """Whether two metadata nodes are alike. Those that the two runs were given count as so."""
        if side is self._before:
            self._alike_nodes.add((repeat, recorded))
        return side.has_same_node(repeat, recorded, _METADATA_DEPTH, self._alike_nodes)

    def _pair_globals(self, name: str, recorded_name: str) -> bool:
        """Note that two globals are used in the same place. Returns whether they can be one."""
        are_unnamed = name.isdigit() and recorded_name.isdigit()
        are_new = (
            name not in self._before.repeat_globals
            and recorded_name not in self._before.recorded_globals
        )
        # A new global gets a suffix if its name is taken, but a new declaration never does.
        new_global = self._after.repeat_globals.get(name)
        may_differ = are_new and new_global is not None and new_global.kind != Kind.DECLARATION
        if name != recorded_name and not (are_unnamed or may_differ):
            return False
        return self.recorded_names.setdefault(name, recorded_name) == recorded_name
