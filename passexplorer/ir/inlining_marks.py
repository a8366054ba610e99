"""Tells whether two modules differ in anything but what may be inlined."""

import re
from collections.abc import Iterator

from passexplorer.ir.names import NAME, STRING, name_of

_GROUP = re.compile(r"^attributes (#\d+) = \{(.*) \}$", re.MULTILINE)
_GROUP_OR_STRING = re.compile(rf" (#\d+)\b|{STRING}")
_DEFINED = re.compile(rf"define [^@]*(@{NAME})")
# clang gives an inline function inlinehint only if it is not noinline.
_MARKS = re.compile(r" (noinline|inlinehint)\b")


def _code_of(printed: str) -> Iterator[str]:
    """Yields a module's lines with attribute groups written out, and no metadata or comments.

    Metadata is left out because it has source columns, which an edit moves.
    """
    groups = dict(_GROUP.findall(printed))
    for line in printed.splitlines():
        if line and not line.startswith(("!", ";", "attributes ", "source_filename ")):
            yield _GROUP_OR_STRING.sub(lambda use: groups.get(use[1], use[0]), line)


def freed_of_noinline(before: str, after: str) -> set[str]:
    """Returns the functions that lose noinline between two printed modules.

    The set is empty if the modules differ in anything else.
    """
    old_lines = list(_code_of(before))
    new_lines = list(_code_of(after))
    if len(old_lines) != len(new_lines):
        return set()
    freed = set()
    for old, new in zip(old_lines, new_lines, strict=True):
        if old == new:
            continue
        defined = _DEFINED.match(old)
        if not defined or _MARKS.sub("", old) != _MARKS.sub("", new):
            return set()
        freed.add(name_of(defined[1]))
    return freed
