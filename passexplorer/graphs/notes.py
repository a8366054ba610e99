"""Users' notes: a value as text, and the node that a name or an object stands for."""

import difflib
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Set
from dataclasses import replace
from typing import Any

from passexplorer.errors import InputError, did_you_mean
from passexplorer.graphs.parts import Node
from passexplorer.ir.names import name_of
from passexplorer.ir.values import Block, Function

_MOST_LISTED = 12
_DIGITS = re.compile(r"([0-9]+)")


def _natural_order(text: str) -> list[str]:
    """A key for sorting that puts d2 ahead of d10."""
    return [part.zfill(20) if at % 2 else part for at, part in enumerate(_DIGITS.split(text))]


def text_of(value: object) -> str:
    """A value as a textbook would write it: no quotes, sets and dicts in order, IR as `%x`."""
    if isinstance(value, Mapping):
        value = {f"{text_of(key)}: {text_of(item)}" for key, item in value.items()}
    if isinstance(value, Set):
        return f"{{{', '.join(sorted(map(text_of, value), key=_natural_order))}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(text_of, value))}]"
    if isinstance(value, tuple) and type(value).__str__ is tuple.__str__:
        return f"({', '.join(map(text_of, value))})"
    return str(value)


def name_among(key: object, names: Collection[str]) -> str | None:
    """Which of `names` a key means, or None. A key is a Block, a Function or a name."""
    text = key.name if isinstance(key, Block | Function) else str(key)
    spellings = (text, name_of(text), text[1:]) if text.startswith(("%", "@")) else (text,)
    return next((spelling for spelling in spellings if spelling in names), None)


def name_and_suggestions(key: object, names: Collection[str]) -> str:
    """The key's name and the nearest names, which finish a message about a missing block."""
    text = key.name if isinstance(key, Block | Function) else str(key)
    bare = text.lstrip("%@")
    if not (hint := did_you_mean(bare, names)) and names:
        nearest = difflib.get_close_matches(bare, names, _MOST_LISTED, cutoff=0)
        which = "It has" if len(names) <= _MOST_LISTED else "The nearest are"
        hint = f" {which} {', '.join(nearest)}."
    return f"{text!r}.{hint}"


def with_notes(
    nodes: list[Node], notes: Mapping[Any, object], title: str, *, below: bool
) -> list[Node]:
    """Copies of the nodes, with the user's notes added. Nodes of one name all get its note."""
    if not hasattr(notes, "items"):
        raise InputError(
            f'annotate takes a dict, as in {{"entry": "a note"}}, not a {type(notes).__name__}.'
        )
    positions = defaultdict(list)
    for position, node in enumerate(nodes):
        for spelling in {node.name, node.label or node.name}:
            positions[spelling].append(position)
    noted = list(nodes)
    for key, value in notes.items():
        if (name := name_among(key, positions)) is None:
            raise InputError(
                f"The graph ({title}) has no node {name_and_suggestions(key, list(positions))}"
            )
        note = text_of(value)
        for position in positions[name] if note.strip() else ():
            node = noted[position]
            if below:
                noted[position] = replace(node, below=(*node.below, note))
            else:
                noted[position] = replace(node, above=(*node.above, note))
    return noted
