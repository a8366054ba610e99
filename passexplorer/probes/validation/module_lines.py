"""Compares what a module has besides its code: its own lines, its types and its metadata."""

import re
from collections.abc import Iterator

from passexplorer.ir.references import module_flags_in
from passexplorer.runners.runner import ModuleOfRun
from passexplorer.store.history import GlobalState

_ATTACHMENT = re.compile(r'"[^"]*"|!([-\w.]+) (!\d+)')
# These describe a global, and say nothing of its behaviour.
_DESCRIPTIONS = frozenset(("dbg", "prof", "section_prefix", "annotation", "guid"))
_NODE_NAME = re.compile(r"^!\d+ = ")
_NODE_REFERENCE = re.compile(r'"[^"]*"|!(\d+)')
_MODULE_LINES = {
    "target triple": "The target triple",
    "target datalayout": "The data layout",
    "module asm": "The module's assembly",
}


def changed_module_lines(before: ModuleOfRun, after: ModuleOfRun) -> Iterator[str]:
    """Yield a reason for "unknown" for each change to the target, assembly, flags or types."""
    preambles = [side.history.preamble(side.version).splitlines() for side in (before, after)]
    for start, subject in _MODULE_LINES.items():
        old, new = ([line for line in lines if line.startswith(start)] for lines in preambles)
        if old != new:
            yield f"{subject} has changed, which is not validated."
    if _module_flags(before) != _module_flags(after):
        yield "The module's flags have changed, which is not validated."
    if before.run is not after.run:
        # No pass changes a type's members, but two programs may give one name different ones.
        old_types, new_types = _named_types(before), _named_types(after)
        for name, members in new_types.items():
            if old_types.get(name, members) != members:
                yield f"The type {name} has other members, which is not validated."


def _named_types(state: ModuleOfRun) -> dict[str, str]:
    """The members of each of a module's named structs, as text, by its spelled name."""
    parts = (line.partition(" = type ") for line in state.history.types(state.version).all())
    return {name: members for name, _, members in parts if members}


def _spelled_out(state: ModuleOfRun, text: str, within: frozenset[str] = frozenset()) -> str:
    """Some text with each reference replaced by its node, unless it is `within` that node."""

    def node_for(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0]
        if match[1] in within:
            return "itself"
        nodes = state.history.metadata(state.version).get_many([int(match[1])])
        definition = _NODE_NAME.sub("", "".join(nodes.values()))
        return _spelled_out(state, definition, within | {match[1]})

    return _NODE_REFERENCE.sub(node_for, text)


def _module_flags(state: ModuleOfRun) -> list[str]:
    """The text of each of a module's flags, sorted, with the nodes that it refers to inline."""
    flags = module_flags_in(state.history.preamble(state.version))
    return sorted(_spelled_out(state, f"!{number}") for number in flags)


def attachments_of(state: ModuleOfRun, item: GlobalState) -> list[tuple[str, str]]:
    """The kind and the contents of each attachment of a global that may bear on behaviour."""
    attachments = _ATTACHMENT.findall(state.history.header(item))
    return sorted(
        (kind, _spelled_out(state, node))
        for kind, node in attachments
        if kind and kind not in _DESCRIPTIONS
    )
