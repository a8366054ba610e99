"""Reads and edits a whole module's text."""

import re
from collections.abc import Callable, Collection

from passexplorer.ir.names import NAME, STRING, name_of, spelling_of, unescaped
from passexplorer.ir.parsing import end_of_arguments

_TRIPLE = re.compile(rf"^\s*target\s+triple\s*=\s*({STRING})", re.MULTILINE)
_ATTRIBUTE_GROUP = re.compile(r'^(attributes #\d+ = \{)([^"\n]*)', re.MULTILINE)
_EMPTY_GROUP = re.compile(r"^attributes (#\d+) = \{ \}$", re.MULTILINE)
_GROUP_OR_STRING = re.compile(rf" #\d+\b|{STRING}")
_STRING_OR_COMMENT = re.compile(rf"{STRING}|;[^\n]*".encode())
_DEFINED = re.compile(rf"^define [^@]*(@{NAME})", re.MULTILINE)
_GLOBAL = re.compile(rf"@{NAME}")
_PRODUCER = re.compile(rf"producer: {STRING}")
_FLOATING = re.compile(
    rf"^  %{NAME} = (?:f(?:add|sub|mul|div|neg|cmp)\b|(?:phi|select)(?= (?:i1 \S+, )?"
    r"(?:float|double) )|(?:tail )?call(?= [^@\n]*@llvm\.(?:fmuladd|m..num)\.))",
    re.MULTILINE,
)
# What clang adds beside these flags. The vectoriser goes by them to find a minimum or a maximum.
_FOR_FUNCTIONS = {"nnan": '"no-nans-fp-math"="true"', "nsz": '"no-signed-zeros-fp-math"="true"'}
# In the metadata of a module that has a profile.
ENTRY_COUNT = b'!"function_entry_count"'
_UNROLL_BAN = '!"llvm.loop.unroll.disable"'


def is_mir(module: str) -> bool:
    """Whether a module that LLVM printed is machine code."""
    return module.startswith("---")


def is_mir_without_triple(given: bytes) -> bool:
    """Whether an input, which need not parse, looks like machine code that names no target."""
    return (
        given.startswith((b"---", b"#")) and b"\nbody:" in given and b"target triple" not in given
    )


def first_line_of(definition: str) -> str:
    """The header of a function that LLVM printed, which may have comments above it."""
    return next(line for line in definition.splitlines() if line.startswith("define"))


def triple_of(module: str) -> str:
    """The target triple, or ""."""
    match = _TRIPLE.search(module)
    return unescaped(match[1]) if match else ""


def without_strings_and_comments(module: bytes) -> bytes:
    """What is left is structure."""
    return _STRING_OR_COMMENT.sub(b"", module)


def without_attributes(
    printed: str, names: Collection[str], where: Callable[[list[str]], bool]
) -> str:
    """A printed module without these function attributes, in the groups that `where` accepts."""

    def strip(group: re.Match[str]) -> str:
        words = group[2].split(" ")
        kept = (word for word in words if word not in names)
        return group[1] + " ".join(kept) if where(words) else group[0]

    stripped = _ATTRIBUTE_GROUP.sub(strip, printed)
    empty = set(_EMPTY_GROUP.findall(stripped))
    return _GROUP_OR_STRING.sub(
        lambda use: "" if use[0][1:] in empty else use[0], _EMPTY_GROUP.sub("", stripped)
    )


def with_attributes(printed: str, names: Collection[str]) -> str:
    """A printed module in which each definition that is not optnone has these attributes."""
    locked = {g[1].split()[1] for g in _ATTRIBUTE_GROUP.finditer(printed) if " optnone " in g[2]}

    def add(line: re.Match[str]) -> str:
        is_locked = locked.intersection(line[0].split())
        at = end_of_arguments(line[0])
        return line[0] if is_locked else f"{line[0][:at]} {' '.join(names)}{line[0][at:]}"

    return re.sub(r"^define .*", add, printed, flags=re.MULTILINE)


def _with_header(printed: str, function: str, edit: Callable[[str], str]) -> str:
    start = re.escape(spelling_of(function, "@"))
    return re.sub(
        rf"^define [^@\n]*{start}\(.*", lambda m: edit(m[0]), printed, count=1, flags=re.M
    )


def with_noalias(printed: str, function: str, argument: str) -> str:
    """A printed module in which an argument, as in "%p", is `noalias`."""
    own = re.compile(rf" (?={re.escape(argument)}[,)])")
    return _with_header(printed, function, lambda line: own.sub(" noalias ", line, count=1))


def without_noinline_on(printed: str, function: str, *, and_its_calls: bool = False) -> str:
    """A printed module in which one function has a copy of its attributes, but for `noinline`."""
    groups = dict(re.findall(r"^attributes (#\d+) = \{(.*)\}$", printed, re.MULTILINE))

    def spelled_out(use: re.Match[str]) -> str:
        own = groups[use[0][1:]] if use[0][0] == " " else ""
        return own.replace(" noinline ", " ") if " noinline " in own else use[0]

    def edit(line: str) -> str:
        return _GROUP_OR_STRING.sub(spelled_out, line)

    if and_its_calls:
        call = rf"\b(call|invoke) [^@\n]*{re.escape(spelling_of(function, '@'))}\(.*"
        printed = re.sub(call, lambda found: edit(found[0]), printed)
    return _with_header(printed, function, edit)


def with_alwaysinline_on(printed: str, function: str) -> str:
    """A printed module in which one function is `alwaysinline`."""

    def add(line: str) -> str:
        return f"{line[: (at := end_of_arguments(line))]} alwaysinline{line[at:]}"

    return _with_header(printed, function, add)


def with_fast_math(printed: str, flags: str) -> str:
    """A printed module whose floating-point arithmetic and comparisons have these flags."""
    edited, count = _FLOATING.subn(rf"\g<0> {flags}", printed)
    own = [name for flag, name in _FOR_FUNCTIONS.items() if {flag, "fast"} & {*flags.split()}]
    return with_attributes(edited, own) if count and own else edited


def forbids_unrolling(module: str) -> bool:
    """Whether any loop's metadata does."""
    return _UNROLL_BAN in module


def with_unrolling_allowed(printed: str) -> str:
    """A printed module in which none does."""
    # LLVM passes over a property that it does not know, but dies on an empty one.
    return printed.replace(_UNROLL_BAN, '!"may.unroll"')


def with_producer(printed: str, producer: str) -> str:
    """A printed module whose debug information names another compiler."""
    return _PRODUCER.sub(f'producer: "{producer}"', printed)


def with_functions_renamed(printed: str, rename: Callable[[str], str]) -> str:
    """A printed module with other names for its definitions. A name that is taken gets a number."""
    taken = {name_of(spelling) for spelling in _GLOBAL.findall(printed)}
    spellings = {}
    for old in _DEFINED.findall(printed):
        if (wanted := rename(name_of(old))) != name_of(old):
            names = (f"{wanted}.{n}" if n else wanted for n in range(len(taken) + 1))
            taken.add(name := next(each for each in names if each not in taken))
            spellings[old] = spelling_of(name, "@")
    return _GLOBAL.sub(lambda match: spellings.get(match[0], match[0]), printed)
