"""Makes a declaration, or the first line of a stub, from the first line of a definition."""

import re
from collections.abc import Sequence

from passexplorer.ir import dumps
from passexplorer.ir.names import NAME, STRING
from passexplorer.ir.parsing import end_of_arguments

_LINKAGE = re.compile(
    r"define (?:(private|internal)|available_externally|linkonce(?:_odr)?|weak(?:_odr)?) "
)
# A string, which stays; a comdat; or all from the first part that only goes with a real body.
_NEEDS_A_BODY = re.compile(
    rf"({STRING})| comdat(?:\(\${NAME}\))?(?= )| (?:prefix |prologue |personality |!|\{{$).*"
)
_LOST_WITH_THE_BODY = re.compile(rf"({STRING})| (?:prefix |prologue |personality |!|\{{$).*")
_ATTACHMENT = re.compile(rf"{STRING}|( !(?!dbg )[-\w.$\\]+ !\d+)")


def _without_parts_of_body(header: str) -> str:
    """Removes from a function's first line what only a definition may have."""
    end = end_of_arguments(header)
    return header[:end] + _NEEDS_A_BODY.sub(lambda match: match[1] or "", header[end:])


def declaration_of(header: str) -> str:
    """The line that declares a function, with the attributes that its definition has."""
    line = _without_parts_of_body(header)
    linkage = _LINKAGE.match(line)
    if not linkage:
        return f"declare {line.removeprefix('define ')}"
    # Local linkage implies dso_local, which LLVM therefore does not print.
    start = "declare dso_local " if linkage[1] else "declare "
    return start + line[linkage.end() :]


def emptied_header_of(header: str) -> str:
    """The first line of a function once the inliner has dropped its body."""
    end = end_of_arguments(header)
    return header[:end] + _LOST_WITH_THE_BODY.sub(lambda match: match[1] or "", header[end:]) + " {"


def stub_header_of(header: str) -> str:
    """The first line of a function that keeps its linkage and attributes but has an empty body."""
    attachments = "".join(_ATTACHMENT.findall(header, end_of_arguments(header)))
    return f"{_without_parts_of_body(header)}{attachments} {{"


def with_other_functions_declared(module: str, symbols: Sequence[str]) -> str:
    """Return a module in which only some functions are defined, and the others are declared."""

    def definition_or_declaration(definition: re.Match[str]) -> str:
        """A matched definition as it is if it is in `symbols`, or else as a declaration."""
        first_line = definition[1]
        if dumps.global_named_in(first_line) in symbols:
            return definition[0]
        return declaration_of(first_line)

    return re.sub(r"(?m)^(define .*\{)\n(?:.*\n)*?\}$", definition_or_declaration, module)
