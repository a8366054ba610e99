"""Takes apart and shortens the names that a demangler spells out."""

import re
from collections.abc import Iterator

# Itanium's, Rust's newer kind, and MSVC's.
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


def _unescaped(match: re.Match[str]) -> str:
    if not match[1]:
        return "::" * (match[0] == "..")
    is_code = re.fullmatch("u[0-9a-f]{1,5}", match[1])
    return chr(int(match[1][1:], 16)) if is_code else _RUST_SIGNS.get(match[1], match[0])


def tidied(demangled: str) -> str:
    """Without what the source does not have: ABI tags, and the hash and escapes of Rust."""
    if _RUST_HASH.search(demangled):
        return _RUST_ESCAPE.sub(_unescaped, _RUST_HASH.sub("", demangled))
    return re.sub(r"\[abi:\w+\]", "", demangled)


def split_title(title: str) -> tuple[str, str, str]:
    """The qualified name; the parameters with their qualifiers; and a clone's suffix."""
    clone = _CLONE.search(title)
    title, suffix = (title[: clone.start()], clone[1]) if clone else (title, "")
    if end := _AFTER_PARAMETERS.search(title):
        depth = 0
        for at in range(end.start(), 0, -1):
            if not (depth := depth + (title[at] == ")") - (title[at] == "(")):
                return title[:at], title[at:], suffix
    return title, "", suffix


def _folded(name: str, deepest: int, *, first_only: bool = False) -> Iterator[str]:
    """A name without the template arguments below a depth, and perhaps with only each first."""
    # For each list of arguments that is open: whether the rest of it is left out.
    hiding: list[bool] = []
    for piece in _PIECE.findall(name):
        if piece == ">" and hiding:
            hiding.pop()
        if any(hiding):
            hiding += [True] * (piece == "<")
        elif piece == "<":
            hiding.append(len(hiding) >= deepest)
            yield piece + _ELLIPSIS * hiding[-1]
        elif piece == "," and hiding and first_only:
            hiding[-1] = True
            yield f", {_ELLIPSIS}"
        else:
            yield piece


def without_templates(name: str) -> str:
    """Such as std::vector::size."""
    return "".join(_folded(name, 0)).replace(f"<{_ELLIPSIS}>", "") if "<" in name else name


def shortened(name: str) -> str:
    """It loses its middle: the innermost template arguments first. Its two ends stay."""
    short = name
    for deepest, first_only in ((2, True), (1, True), (0, False)):
        if len(short) > LONGEST_NAME * (1 if deepest < 2 else 0.75):
            short = "".join(_folded(short, deepest, first_only=first_only))
    spare = LONGEST_NAME * 3 // 4
    return short if len(short) <= 2 * spare else f"{short[:spare]}{_ELLIPSIS}{short[-spare:]}"
