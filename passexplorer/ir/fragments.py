"""Mends IR that was copied out of a dump, a terminal or a web page.

Each function returns the text, with its lines where they were, and the names of what it mended.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from passexplorer.ir.names import NAME, STRING

Mended = tuple[str, list[str]]

_COLOUR = re.compile(r"(?:\x1b|\^\[|\\e|\\033)\[[\d;]*[mK]")
_TOP_LEVEL = re.compile(
    rf"\s*(?:define\b.*@|declare\b.*@|attributes #|target \w+ =|source_filename =|module asm"
    rf"|uselistorder|@.* = |[%$!^]{NAME} = |;|$)"
)
_CALLER = re.compile(r"\s*(?:define|declare)\b|.*\b(?:call|invoke)\b")
_MORE_OF_A_NAME = re.compile(r"(?: const| volatile| &&?| \[clone [^]]*\]| \(\.[^)]*\))*(?:\(|::)")
_NODE = re.compile(r"!\d+\b")
_NODE_DEFINITION = re.compile(r"^(!\d+) = .*", re.MULTILINE)
_ATTACHMENT = re.compile(r",? ![-\w.]+ (!\d+)\b")
_GROUP = re.compile(r"(?<= )#\d+\b")
_COMMENTED = re.compile(r"^; Function Attrs: (.*)\n(?:define|declare)\b.* (#\d+)\b", re.MULTILINE)
_COMDAT = re.compile(rf" comdat\b(?:\(\$({NAME})\))?")
_LOCAL_DEFINITION = re.compile(rf"^[ \t]*%({NAME}) = |^({NAME}):", re.MULTILINE)
_QUOTED_OR_COMMENT = re.compile(rf"(?<![%@$]){STRING}(?!:)|;.*|([%@$]?{STRING})")
# Wide enough that what lies in one field of a made-up struct does not reach the next.
_FIELD_ELEMENTS = 64


def _code_only(text: str) -> str:
    """Returns the text without its comments and strings, which may hold anything."""
    return _QUOTED_OR_COMMENT.sub(lambda match: match[1] or "", text)


def _unique(names: Iterator[str] | list[str]) -> list[str]:
    """Returns the names in order, without repeats."""
    return list(dict.fromkeys(names))


def has_definition(text: str) -> bool:
    """Returns whether the text defines a function, even if it has colour codes."""
    return re.search(r"^[ \t]*define\b.*@", _COLOUR.sub("", text), re.MULTILINE) is not None


def without_colours(text: str) -> Mended:
    """Removes a terminal's colour codes. The first code is reported as what was mended."""
    return _COLOUR.sub("", text), _COLOUR.findall(text)[:1]


def without_banners(text: str) -> Mended:
    """Blanks the lines that are not IR, before the first line of IR and after the last."""
    lines = text.split("\n")
    non_comments = [index for index, line in enumerate(lines) if line.strip()[:1] not in ";"]
    starts = [index for index in non_comments if _TOP_LEVEL.match(lines[index])]
    ends = [index for index in non_comments if lines[index].strip() == "}"]
    if not (starts and ends):
        return text, []
    dropped = {
        index for index in non_comments if not starts[0] <= index <= max(starts[-1], ends[-1])
    }
    kept = ("" if index in dropped else line for index, line in enumerate(lines))
    return "\n".join(kept), [lines[index].strip() for index in sorted(dropped)]


def _demangled_callee(line: str) -> str:
    """Returns the name that a line defines or calls, if IR would have to quote it, or ""."""
    start = line.find("@") + 1
    if not start or not _CALLER.match(line[:start]) or line[start : start + 1] == '"':
        return ""
    depth = opened = 0
    for token in re.compile(r"operator(?:\(\)|[<>=-]+)|->|[()<>]").finditer(line, start):
        if token[0] in ("(", "<"):
            if not depth:
                opened = token.start()
            depth += 1
        elif token[0] in (")", ">"):
            depth -= 1
            if not depth and token[0] == ")" and not _MORE_OF_A_NAME.match(line, token.end()):
                return "" if re.fullmatch(NAME, line[start:opened]) else line[start:opened]
    return ""


def with_names_quoted(text: str) -> Mended:
    """Puts quotes around the names of globals that a demangler has spelled out."""
    names = [*map(_demangled_callee, text.split("\n"))]
    variables = (line.partition(" = ") for line in text.split("\n") if line.startswith("@"))
    names += (name[1:] for name, equals, _ in variables if equals and re.search("::| ", name))
    names += re.findall(r"@((?:vtable|typeinfo(?: name)?|guard variable) for [\w:]+)", text)
    unquoted = _unique([name for name in names if name and '"' not in name])
    if not unquoted:
        return text, []
    any_name = "|".join(map(re.escape, sorted(unquoted, key=len, reverse=True)))
    return re.sub(rf"([@$])({any_name})", r'\1"\2"', text), unquoted


def looks_demangled(line: str) -> bool:
    """Returns whether a line has a global's name as C++ or Rust source spells it."""
    return re.search(r'@"?[\w ]*(::|<|\([^()]*\)\()', _code_only(line)) is not None


def without_missing_metadata(text: str) -> Mended:
    """Removes the attachments, debug records and nodes that refer to an undefined node."""
    code = _code_only(text)
    nodes = {line[1]: set(_NODE.findall(line[0])) for line in _NODE_DEFINITION.finditer(code)}
    missing = set(_NODE.findall(code)) - nodes.keys()
    users = defaultdict(list)
    for node, used in nodes.items():
        for used_node in used:
            users[used_node].append(node)
    pending = list(missing)
    while pending:
        broken = set(users[pending.pop()]) - missing
        missing |= broken
        pending += broken
    kinds = []

    def detach(match: re.Match[str]) -> str:
        """Remove a matched attachment if its node is missing, and note its kind in `kinds`."""
        if match[1] not in missing:
            return match[0]
        kinds.append(match[0].split()[-2])
        return ""

    lines = [
        line if line[:1] == "!" else _ATTACHMENT.sub(detach, line) for line in text.split("\n")
    ]
    for index, line in enumerate(lines):
        is_only_metadata = re.match(r"!|\s*(#dbg_|(tail )?call void @llvm\.)", line)
        if is_only_metadata and missing.intersection(_NODE.findall(_code_only(line))):
            kinds.append(re.findall(r"#dbg_\w+|@llvm\.[\w.]+|!", line)[0])
            lines[index] = ""
    return "\n".join(lines), _unique([kind for kind in kinds if kind != "!"])


def missing_attribute_groups(text: str) -> list[str]:
    """Returns the attribute groups that are used but not defined, which LLVM takes as empty."""
    code = _code_only(text)
    defined = set(re.findall(r"^[ \t]*attributes (#\d+)", code, re.MULTILINE))
    return _unique([group for group in _GROUP.findall(code) if group not in defined])


def with_attributes_from_comments(text: str) -> Mended:
    """Defines each missing attribute group whose words a "Function Attrs" comment lists."""
    missing = missing_attribute_groups(text)
    recovered = {group: words for words, group in _COMMENTED.findall(text) if group in missing}
    added = (f"attributes {group} = {{ {words} }}\n" for group, words in recovered.items())
    return text + "".join(added), list(recovered)


def with_comdats(text: str) -> Mended:
    """Adds a definition of each comdat that is used but not defined."""
    lines = _code_only(text).split("\n")
    defined = {line.partition(" = ")[0] for line in lines if line.startswith("$")}
    uses = ((_COMDAT.search(line), re.search(rf"@({NAME})", line)) for line in lines)
    used = [
        f"${comdat[1] or global_name[1]}" for comdat, global_name in uses if comdat and global_name
    ]
    missing = _unique([name for name in used if name not in defined])
    return text + "".join(f"{name} = comdat any\n" for name in missing), missing


def _made_up_struct(name: str, code: str) -> str:
    """Returns a definition of the struct `name` with room for each index that is used on it."""
    uses = re.findall(rf"{re.escape(name)}, ptr[^,]*, [^,]+((?:, i\d+ [^,\n)]+)+)", code)
    indices = [re.findall(r"i\d+ ([^,]+)", use) for use in uses]
    fields = max((int(path[0]) + 1 for path in indices if path[0].strip().isdigit()), default=1)
    depth = max([2, *map(len, indices)]) - 1
    field = f"[{_FIELD_ELEMENTS} x " * depth + "i64" + "]" * depth
    return f"{name} = type {{ {', '.join([field] * min(fields, 10_000))} }} "


def looks_made_up(body: str) -> bool:
    """Returns whether a struct's printed body has the form that `with_types` makes up."""
    field = rf"(\[{_FIELD_ELEMENTS} x )+i64\]+"
    return bool(re.fullmatch(rf"\{{ {field}(, {field})* \}}", body))


def with_types(text: str) -> Mended:
    """Adds a made-up definition of each named type that is used but not defined."""
    code = _code_only(text)
    defined = {"".join(groups) for groups in _LOCAL_DEFINITION.findall(code)}
    for header in re.findall(r"^[ \t]*define\b.*", code, re.MULTILINE):
        defined.update(re.findall(rf" %({NAME})(?=[,)])", header))
    before_type = (
        r"(?:getelementptr(?: \w+)*? \(?|alloca |\d x |(?:sret|byval|byref|elementtype)\()"
    )
    missing = _unique(
        [f"%{bare}" for bare in re.findall(rf"{before_type}%({NAME})", code) if bare not in defined]
    )
    return "".join(_made_up_struct(name, code) for name in missing) + text, missing


def undeclared_globals(text: str) -> list[str]:
    """Returns the globals, but for intrinsics, that are used and never defined or declared."""
    code = _code_only(text)
    declaring = rf"^[ \t]*(?:(?:define|declare)\b[^@\n]*(@{NAME})|(@{NAME}) = )"
    known = {"".join(groups) for groups in re.findall(declaring, code, re.MULTILINE)}
    used = re.findall(rf"@{NAME}", code)
    return _unique([name for name in used if name not in known and not name.startswith("@llvm.")])


def with_special_globals(text: str) -> str:
    """Declares the missing unnamed and thread-local globals, which LLVM cannot make up."""
    missing = undeclared_globals(text)
    thread_locals = set(re.findall(rf"@llvm\.threadlocal\.address\S*\([^@\n]*(@{NAME})", text))
    numbered = sorted(
        (name for name in missing if name[1:].isdigit()), key=lambda name: int(name[1:])
    )
    return text + "".join(
        f"{name} = external {'thread_local ' if name in thread_locals else ''}global i8\n"
        for name in _unique([*numbered, *(name for name in missing if name in thread_locals)])
    )
