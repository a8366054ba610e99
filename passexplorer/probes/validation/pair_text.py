"""Joins the two sides of a problem into one module with @src and @tgt, as alive-tv reads it."""

import itertools
import re
from collections.abc import Mapping

from passexplorer.ir.declarations import declaration_of
from passexplorer.ir.names import NAME, STRING, spelling_of
from passexplorer.ir.references import is_type_at
from passexplorer.ir.renumbering import NUMBER_PREFIX
from passexplorer.validation.problem import FunctionText

_NODE = re.compile(rf"{STRING}|!(\d+)")
_SYMBOL = re.compile(rf"([%@]{NAME})|{STRING}")
_DEFINED = re.compile(rf"(?:(?:define|declare) [^@]*)?([%@$]{NAME}|!\d+)")
_TBAA = re.compile(rf"({STRING})|, !tbaa(?:\.struct)? !\d+")
_NOT_FOR_A_COPY = re.compile(
    rf"({STRING})|(?<=define )(?:internal|private) | comdat(?:\(.*?\))?(?= )"
)
_WITHOUT_TBAA = "; The !tbaa metadata is left out, since alive-tv refuses it."


def _top_level_items(module: str) -> list[str]:
    """The lines of a module, with the whole of each function as one item."""
    items: list[str] = []
    is_in_body = False
    for line in module.splitlines():
        if line.startswith("  uselistorder "):
            continue
        if is_in_body:
            items[-1] += f"\n{line}"
        elif line:
            items.append(line)
        is_in_body = items[-1].startswith("define ") and line != "}"
    return items


def _by_name(module: str) -> dict[str, str]:
    """Each type, comdat, global and metadata node of a module, by its spelled name."""
    matches = ((_DEFINED.match(item), item) for item in _top_level_items(module))
    return {match[1]: item for match, item in matches if match}


def _renamed(text: str, names: Mapping[str, str]) -> str:
    """Some IR with globals and types renamed. A local value may have a type's name, and stays."""

    def rename(match: re.Match[str]) -> str:
        if match[0] not in names:
            return match[0]
        line = match.string
        if match[0][0] == "@" or match.start() == 0 or is_type_at(line, *match.span()):
            return names[match[0]]
        return match[0]

    return "\n".join(_SYMBOL.sub(rename, line) for line in text.split("\n"))


def _unused_name(spelling: str, text: str) -> str:
    """The name with a numeric suffix, chosen so that it does not occur in `text`."""
    stem = spelling[1:].strip('"')
    names = (spelling_of(f"{stem}.{number}", spelling[0]) for number in itertools.count(1))
    return next(name for name in names if name not in text)


def _used_nodes(code: str, items: Mapping[str, str]) -> list[str]:
    """The definitions of the metadata nodes that some code refers to, directly or not."""
    used: dict[str, None] = {}
    pending = [code]
    while pending:
        for number in _NODE.findall(pending.pop()):
            if number and f"!{number}" not in used:
                used[f"!{number}"] = None
                pending.append(items[f"!{number}"])
    return [items[name] for name in sorted(used, key=lambda name: int(name[1:]))]


def _take_function(items: dict[str, str], spelling: str, new_name: str) -> str:
    """Return a function under a new name, and leave a declaration of it in `items`."""
    header, body = items[spelling].split("\n", 1)
    items[spelling] = declaration_of(header)
    header = _NOT_FOR_A_COPY.sub(lambda match: match[1] or "", header)
    body = body.replace(f"blockaddress({spelling},", f"blockaddress({new_name},")
    return f"{header.replace(f'{spelling}(', f'{new_name}(', 1)}\n{body}"


def pair_text(source: FunctionText, target: FunctionText) -> str:
    """One module that has the source as @src and the target as @tgt.

    A global that both sides have is as the source has it. A recursive call stays a call of the
    function under its old name.
    """
    both_modules = source.module + target.module
    offset = 1 + max((int(number) for number in _NODE.findall(source.module) if number), default=0)
    renumbered_target = _NODE.sub(
        lambda node: f"!{int(node[1]) + offset}" if node[1] else node[0], target.module
    )
    new_names = {name: _unused_name(name, both_modules) for name in ("@src", "@tgt")}
    source_items = _by_name(_renamed(source.module, new_names))
    # Two programs may each have a struct type of one name, with other fields.
    for name, item in _by_name(renumbered_target).items():
        if name[0] == "%" and source_items.get(name, item) != item:
            new_names[name] = _unused_name(name, both_modules)
    target_items = _by_name(_renamed(renumbered_target, new_names))
    spellings = [spelling_of(side.name, "@") for side in (source, target)]
    spellings = [new_names.get(spelling, spelling) for spelling in spellings]
    functions = [
        _take_function(source_items, spellings[0], "@src"),
        _take_function(target_items, spellings[1], "@tgt"),
    ]
    items = source_items | {
        name: item for name, item in target_items.items() if name not in source_items
    }
    globals_and_types = {name: item for name, item in items.items() if name[0] != "!"}
    mentioned = set(_SYMBOL.findall("\n".join(functions)))
    for name, item in globals_and_types.items():
        if name not in spellings:
            mentioned.update(_SYMBOL.findall(item))
    kept = [name for name in globals_and_types if name in mentioned or name not in spellings]
    lines = [line for line in source.module.splitlines() if line.startswith("target ")]
    lines += [items[name] for name in sorted(kept, key=lambda name: name[0] == "@")]
    with_tbaa = "\n\n".join(["\n".join(lines), *functions])
    code = _TBAA.sub(lambda match: match[1] or "", with_tbaa)
    comment = _WITHOUT_TBAA if code != with_tbaa else ""
    text = "\n\n".join([comment, code.strip(), "\n".join(_used_nodes(code, items))]).strip()
    prefix = "v"
    while re.search(rf"[%@]{re.escape(prefix)}\d", text):
        prefix += "."
    return text.replace(NUMBER_PREFIX, prefix) + "\n"
