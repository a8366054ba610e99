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
_FUNCTION_ATTRIBUTE_FOR_FLAG = {
    "nnan": '"no-nans-fp-math"="true"',
    "nsz": '"no-signed-zeros-fp-math"="true"',
}
# This is in the metadata of every module that has a profile.
ENTRY_COUNT = b'!"function_entry_count"'
_UNROLL_BAN = '!"llvm.loop.unroll.disable"'


def is_mir(module: str) -> bool:
    """Returns whether a module that LLVM printed is machine code."""
    return module.startswith("---")


def is_mir_without_triple(contents: bytes) -> bool:
    """Returns whether an input, which need not parse, looks like MIR that names no target."""
    return (
        contents.startswith((b"---", b"#"))
        and b"\nbody:" in contents
        and b"target triple" not in contents
    )


def first_line_of(definition: str) -> str:
    """Returns the `define` line of a printed function, skipping any comments above it."""
    return next(line for line in definition.splitlines() if line.startswith("define"))


def triple_of(module: str) -> str:
    """Returns a module's target triple, or "" if it has none."""
    match = _TRIPLE.search(module)
    return unescaped(match[1]) if match else ""


def only_cpu_of(module: str) -> str:
    """Returns the CPU that a module's attributes name, or "" if they name none or several."""
    cpus = set(re.findall(r'"target-cpu"="([^"]*)"', module))
    return cpus.pop() if len(cpus) == 1 else ""


def without_strings_and_comments(module: bytes) -> bytes:
    """Removes a module's strings and comments, which leaves only its structure."""
    return _STRING_OR_COMMENT.sub(b"", module)


def without_attributes(
    printed: str, names: Collection[str], where: Callable[[list[str]], bool]
) -> str:
    """Removes these attributes from each attribute group whose words `where` accepts."""

    def strip(group: re.Match[str]) -> str:
        """A matched attribute group without `names`, or unchanged if `where` rejects it."""
        words = group[2].split(" ")
        kept = (word for word in words if word not in names)
        return group[1] + " ".join(kept) if where(words) else group[0]

    stripped = _ATTRIBUTE_GROUP.sub(strip, printed)
    empty = set(_EMPTY_GROUP.findall(stripped))
    return _GROUP_OR_STRING.sub(
        lambda use: "" if use[0][1:] in empty else use[0], _EMPTY_GROUP.sub("", stripped)
    )


def with_attributes(printed: str, names: Collection[str]) -> str:
    """Adds these attributes to each function definition that is not optnone."""
    optnone_groups = {
        group[1].split()[1]
        for group in _ATTRIBUTE_GROUP.finditer(printed)
        if " optnone " in group[2]
    }

    def add(line: re.Match[str]) -> str:
        """A matched line with `names` after its arguments, unless its function is optnone."""
        is_optnone = optnone_groups.intersection(line[0].split())
        end = end_of_arguments(line[0])
        return line[0] if is_optnone else f"{line[0][:end]} {' '.join(names)}{line[0][end:]}"

    return re.sub(r"^define .*", add, printed, flags=re.MULTILINE)


def _with_header(printed: str, function: str, edit: Callable[[str], str]) -> str:
    """Returns the module with `edit` applied to the `define` line of one function."""
    start = re.escape(spelling_of(function, "@"))
    return re.sub(
        rf"^define [^@\n]*{start}\(.*", lambda match: edit(match[0]), printed, count=1, flags=re.M
    )


def with_noalias(printed: str, function: str, argument: str) -> str:
    """Marks one argument of a function, such as "%p", as `noalias`."""
    before_argument = re.compile(rf" (?={re.escape(argument)}[,)])")
    return _with_header(
        printed, function, lambda line: before_argument.sub(" noalias ", line, count=1)
    )


def without_noinline_on(printed: str, function: str, *, and_its_calls: bool = False) -> str:
    """Removes `noinline` from one function and, if asked, from the calls of it.

    Its other attributes are written out in place, since other functions may share their group.
    """
    groups = dict(re.findall(r"^attributes (#\d+) = \{(.*)\}$", printed, re.MULTILINE))

    def spelled_out(use: re.Match[str]) -> str:
        attributes = groups[use[0][1:]] if use[0][0] == " " else ""
        return attributes.replace(" noinline ", " ") if " noinline " in attributes else use[0]

    def edit(line: str) -> str:
        return _GROUP_OR_STRING.sub(spelled_out, line)

    if and_its_calls:
        call = rf"\b(call|invoke) [^@\n]*{re.escape(spelling_of(function, '@'))}\(.*"
        printed = re.sub(call, lambda match: edit(match[0]), printed)
    return _with_header(printed, function, edit)


def with_alwaysinline_on(printed: str, function: str) -> str:
    """Adds `alwaysinline` to the definition of one function."""

    def add(line: str) -> str:
        end = end_of_arguments(line)
        return f"{line[:end]} alwaysinline{line[end:]}"

    return _with_header(printed, function, add)


def with_fast_math(printed: str, flags: str) -> str:
    """Adds these fast-math flags to all floating-point arithmetic and comparisons."""
    edited, count = _FLOATING.subn(rf"\g<0> {flags}", printed)
    attributes = [
        name
        for flag, name in _FUNCTION_ATTRIBUTE_FOR_FLAG.items()
        if {flag, "fast"} & {*flags.split()}
    ]
    return with_attributes(edited, attributes) if count and attributes else edited


def forbids_unrolling(module: str) -> bool:
    """Returns whether the metadata of any loop forbids unrolling it."""
    return _UNROLL_BAN in module


def with_unrolling_allowed(printed: str) -> str:
    """Returns the module without any loop's ban on unrolling."""
    # LLVM passes over a property that it does not know, but dies on an empty one.
    return printed.replace(_UNROLL_BAN, '!"may.unroll"')


def with_producer(printed: str, producer: str) -> str:
    """Returns the module with another compiler's name in its debug information."""
    return _PRODUCER.sub(f'producer: "{producer}"', printed)


def with_functions_renamed(printed: str, rename: Callable[[str], str]) -> str:
    """Renames each defined function to `rename(name)`. A name that is taken gets a number."""
    taken = {name_of(spelling) for spelling in _GLOBAL.findall(printed)}
    spellings = {}
    for old in _DEFINED.findall(printed):
        wanted = rename(name_of(old))
        if wanted != name_of(old):
            names = (f"{wanted}.{number}" if number else wanted for number in range(len(taken) + 1))
            name = next(candidate for candidate in names if candidate not in taken)
            taken.add(name)
            spellings[old] = spelling_of(name, "@")
    return _GLOBAL.sub(lambda match: spellings.get(match[0], match[0]), printed)
