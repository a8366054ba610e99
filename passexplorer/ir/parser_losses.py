"""Puts back what LLVM's parser loses, in a module that it has read and printed.

It resets an intrinsic's attributes, and so forgets those that a pass inferred. And it drops the
fast-math flags of a phi that has an attachment.
"""

import re
from collections.abc import Mapping

from passexplorer.ir.names import NAME, name_of

_INTRINSIC = re.compile(
    rf"^(?:; Function Attrs: .*\n)?(declare [^@\n]*(@(?=llvm\.){NAME})\(.*) #(\d+)$", re.MULTILINE
)
_GROUP = re.compile(r"^attributes #(\d+) = \{ (.*) \}\n", re.MULTILINE)
_PHI = re.compile(
    rf"^(  %{NAME} = phi )((?:(?:fast|reassoc|nnan|ninf|nsz|arcp|contract|afn) )*)", re.MULTILINE
)
_USE = re.compile(r'"[^"\n]*"|(?<= #)(\d+)')


def _with_groups_in_order(module: str, groups: Mapping[str, str]) -> str:
    """A module whose groups are numbered as LLVM would: those of globals, and then of calls."""
    definitions = list(_GROUP.finditer(module))
    code, rest = module[: definitions[0].start()], module[definitions[-1].end() :]
    lines = [line for line in code.split("\n") if " #" in line]
    lines.sort(key=lambda line: line.startswith(" "))
    used = [groups[number] for line in lines for number in _USE.findall(line) if number]
    numbers = {text: str(number) for number, text in enumerate(dict.fromkeys(used))}
    code = _USE.sub(lambda use: numbers[groups[use[1]]] if use[1] else use[0], code)
    listed = "".join(f"attributes #{number} = {{ {text} }}\n" for text, number in numbers.items())
    return code + listed + rest


def with_recorded_intrinsics(module: str, declarations: Mapping[str, str]) -> str:
    """A printed module in which each intrinsic has the attributes of its recorded declaration."""
    groups = dict(_GROUP.findall(module))

    def restore(printed: re.Match[str]) -> str:
        """A matched declaration, with a new attribute group if the recorded attributes differ."""
        start, spelling, number = printed.groups()
        recorded = declarations.get(name_of(spelling), "")
        attributes = recorded.removeprefix(f"{start} ")
        if attributes in (recorded, groups[number]):
            return printed[0]
        number = str(len(groups))
        groups[number] = attributes
        # The comment lists all but those in quotes, which come last.
        listed = attributes.partition(' "')[0]
        return f"; Function Attrs: {listed}\n{start} #{number}"

    restored = _INTRINSIC.sub(restore, module)
    return module if restored == module else _with_groups_in_order(restored, groups)


def with_flags_of_phis(module: str, original: str) -> str:
    """A printed module in which each phi has the flags that it had in the text that was read."""
    flags = (phi[2] for phi in _PHI.finditer(original))
    return _PHI.sub(lambda phi: phi[1] + next(flags, phi[2]), module)
