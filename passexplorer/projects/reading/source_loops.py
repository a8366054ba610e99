"""Finds how deep in loops a remark is from the source's text, for a clang that cannot tell."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from passexplorer.programs.source_tree import SourceTree, ancestors, text_of
from passexplorer.projects.reading.stages import StageRemark

if TYPE_CHECKING:
    from tree_sitter import Node

_LOOPS = ("for_statement", "for_range_loop", "while_statement", "do_statement")


def _is_loop(node: Node) -> bool:
    """Whether a node is a loop, and not the `do ... while (0)` that only groups statements."""
    if node.type not in _LOOPS:
        return False
    condition = node.child_by_field_name("condition")
    return not condition or text_of(condition).strip("() ") not in ("0", "false")


def _depth_at(tree: SourceTree, line: int, column: int) -> int | None:
    """Return how many loops of its function hold a place; None if the file has no such place."""
    token = tree.node_at(line, column)
    if token is None:
        return None
    inside = itertools.takewhile(lambda node: node.type != "function_definition", ancestors(token))
    return sum(map(_is_loop, inside))


def with_source_depths(
    remarks: Sequence[StageRemark], language: str, is_own: Callable[[str], bool]
) -> list[StageRemark]:
    """Return the remarks, with a loop depth for those that are in the user's own files."""

    @functools.cache
    def tree_of(path: str) -> SourceTree | None:
        """Return the parsed text of one of the user's files, or None for any other path."""
        if not (is_own(path) and Path(path).is_file()):
            return None
        return SourceTree(Path(path).read_bytes(), "c" if language == "c" else "c++")

    with_depths = []
    for remark in remarks:
        tree = tree_of(remark.path) if remark.line and remark.column else None
        depth = _depth_at(tree, remark.line, remark.column) if tree else None
        with_depths.append(remark._replace(loop_depth=depth))
    return with_depths
