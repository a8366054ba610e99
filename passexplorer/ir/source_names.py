"""Takes apart and shortens the names that a demangler spells out."""

import re
from collections.abc import Iterator

# A mangled name: Itanium's, Rust's newer kind, or MSVC's.
MANGLED = re.compile(r"(?<![\w$])(?:_Z[\w.$]*[\w$]|_R[A-Z][\w.]*\w|\?[\w?$@<>-]+@[\w?$@]*)")
LONGEST_NAME = 60
_ELLIPSIS = "\N{HORIZONTAL ELLIPSIS}"
_RUST_HASH = re.compile(r"::h[0-9a-f]{16}(?=$| \()")
_RUST_ESCAPE = re.compile(r"(?:^|(?<=::))_(?=\$)|\$(\w+?)\$|\.\.")
_RUST_SIGNS = dict(zip(("SP", "BP", "RF", "LT", "GT", "LP", "RP", "C"), "@*&<>(),", strict=True))
_CLONE = re.compile(r" \((\.[\w.]+)\)$")
_AFTER_PARAMETERS = re.compile(
    r"\)(?: const| volatile| restrict| &&?| noexcept)*(?: requires .*)?$"
)
# The angle brackets of an operator's name open and close nothing.
_PIECE = re.compile(r"operator(?:<=>|<<=?|>>=?|[<>]=?|->\*?)|->|\w+|.")


def _decode_rust_escape(match: re.Match[str]) -> str:
    """Returns the text that a match of _RUST_ESCAPE stands for, such as "<" for "$LT$"."""
    if not match[1]:
        return "::" if match[0] == ".." else ""
    is_code = re.fullmatch("u[0-9a-f]{1,5}", match[1])
    return chr(int(match[1][1:], 16)) if is_code else _RUST_SIGNS.get(match[1], match[0])


def tidy_demangled(demangled: str) -> str:
    """Removes from a demangled name what the source lacks: ABI tags, Rust's hash and escapes."""
    if _RUST_HASH.search(demangled):
        return _RUST_ESCAPE.sub(_decode_rust_escape, _RUST_HASH.sub("", demangled))
    return re.sub(r"\[abi:\w+\]", "", demangled)


def split_title(title: str) -> tuple[str, str, str]:
    """Splits a demangled name into (qualified name, parameters and qualifiers, clone suffix)."""
    suffix = ""
    if clone := _CLONE.search(title):
        suffix = clone[1]
        title = title[: clone.start()]
    if end := _AFTER_PARAMETERS.search(title):
        # Go back from the last ")" to the "(" that it closes.
        depth = 0
        for index in range(end.start(), 0, -1):
            if title[index] == ")":
                depth += 1
            elif title[index] == "(":
                depth -= 1
            if depth == 0:
                return title[:index], title[index:], suffix
    return title, "", suffix


def _folded_pieces(name: str, deepest: int, *, first_only: bool = False) -> Iterator[str]:
    """Yields the pieces of a name, with "…" for template arguments nested past `deepest`.

    With `first_only`, each list that is shown keeps only its first argument.
    """
    # For each list of arguments that is open: whether the rest of it is left out.
    hiding: list[bool] = []
    for piece in _PIECE.findall(name):
        if piece == ">" and hiding:
            hiding.pop()
        if any(hiding):
            if piece == "<":
                hiding.append(True)
        elif piece == "<":
            hiding.append(len(hiding) >= deepest)
            yield piece + _ELLIPSIS if hiding[-1] else piece
        elif piece == "," and hiding and first_only:
            hiding[-1] = True
            yield f", {_ELLIPSIS}"
        else:
            yield piece


def without_templates(name: str) -> str:
    """Removes all template arguments from a name, leaving for example "std::vector::size"."""
    return "".join(_folded_pieces(name, 0)).replace(f"<{_ELLIPSIS}>", "") if "<" in name else name


def plain_name(name: str) -> str:
    """Returns a name for a sentence: without template arguments, or Rust's <impl …> in a path."""
    return without_templates(name.replace("::<", "<")).removeprefix("::")


def shortened(name: str) -> str:
    """Shortens a long name: first its innermost template arguments go, and then its middle."""
    short = name
    # Each stage folds more, and applies only to a name that is still longer than its limit.
    stages = ((0.75 * LONGEST_NAME, 2, True), (LONGEST_NAME, 1, True), (LONGEST_NAME, 0, False))
    for longest, deepest, first_only in stages:
        if len(short) > longest:
            short = "".join(_folded_pieces(short, deepest, first_only=first_only))
    end_length = LONGEST_NAME * 3 // 4
    return (
        short
        if len(short) <= 2 * end_length
        else f"{short[:end_length]}{_ELLIPSIS}{short[-end_length:]}"
    )
