"""C, C++ and Rust source as tree-sitter parses it. Positions are offsets into its bytes."""

from __future__ import annotations

import bisect
import functools
import importlib
import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node

_GRAMMARS = {
    **dict.fromkeys(("c", "objective-c"), "tree_sitter_c"),
    "c++": "tree_sitter_cpp",
    "rust": "tree_sitter_rust",
}
PARSED_LANGUAGES = tuple(_GRAMMARS)
_LITERALS = ("string_literal", "char_literal", "raw_string_literal")


def text_of(node: Node) -> str:
    """Return the source that a node spans. Bytes that are not UTF-8 become surrogates."""
    return (node.text or b"").decode(errors="surrogateescape")


def descendants(node: Node, *types: str, not_inside: tuple[str, ...] = ()) -> Iterator[Node]:
    """Yield a node and all below it, in the source's order; with `types`, only such nodes."""
    waiting = [node]
    while waiting:
        node = waiting.pop()
        if not types or node.type in types:
            yield node
        if node.type not in not_inside:
            waiting += reversed(node.children)


def ancestors(node: Node) -> Iterator[Node]:
    """Yield the nodes that contain a node, from the inside out."""
    while node.parent:
        node = node.parent
        yield node


def operands(node: Node) -> list[Node]:
    """Return a node's children, but for keywords, punctuation and comments."""
    return [child for child in node.named_children if not child.is_extra]


class SourceTree:
    """One file, which has not been preprocessed. A macro may leave a part of the tree an ERROR."""

    def __init__(self, text: bytes, language: str) -> None:
        import tree_sitter

        self.text = text
        self.language = language
        if language != "rust":
            # clang ends a line at a lone carriage return, and tree-sitter does not.
            lines = text.splitlines(keepends=True)
            text = b"".join(line[:-1] + b"\n" if line.endswith(b"\r") else line for line in lines)
        self._lines = text.split(b"\n")
        self._line_starts = [0, *itertools.accumulate(len(line) + 1 for line in self._lines)]
        grammar = tree_sitter.Language(importlib.import_module(_GRAMMARS[language]).language())
        self.root = tree_sitter.Parser(grammar).parse(text).root_node

    def line_at(self, offset: int) -> int:
        """Return the number of the line that has a position, as the compiler counts them."""
        return bisect.bisect_right(self._line_starts, offset)

    def line_of(self, node: Node) -> int:
        """Return the number of the line on which a node starts."""
        return self.line_at(node.start_byte)

    def node_at(self, line: int, column: int) -> Node | None:
        """Return the token that starts at a line and column of the debug information, or None."""
        if not 0 < line <= len(self._lines):
            return None
        offset = self._line_starts[line - 1] + column - 1
        node = self.root.descendant_for_byte_range(offset, offset + 1)
        return node if node and node.start_byte == offset else None

    @functools.cached_property
    def tokens(self) -> list[Node]:
        """The tokens of C or C++, without comments. Of a directive, only the first is here."""
        tokens = []
        last_line_of_directive = 0
        for node in descendants(self.root, not_inside=_LITERALS):
            is_leaf = not node.child_count or node.type in _LITERALS
            if not is_leaf or node.type == "comment" or node.start_byte == node.end_byte:
                continue
            line = self.line_of(node)
            if line <= last_line_of_directive:
                continue
            tokens.append(node)
            if text_of(node).startswith("#"):
                while line < len(self._lines) and self._lines[line - 1].rstrip().endswith(b"\\"):
                    line += 1
                last_line_of_directive = line
        return tokens

    @functools.cached_property
    def words(self) -> list[str]:
        """The text of each of the `tokens`."""
        return list(map(text_of, self.tokens))

    @functools.cached_property
    def renumbers_lines(self) -> bool:
        """Whether the file has a #line, after which the compiler numbers its lines otherwise."""
        directives = (word[1:].strip() for word in self.words if word.startswith("#"))
        return any(name == "line" or name.isdigit() for name in directives)
