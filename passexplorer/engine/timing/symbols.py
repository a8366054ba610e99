"""Reads what object files define and need. Only a worker imports this."""

import io
import re
from collections.abc import Sequence

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

_WRITABLE_DATA = re.compile(r"\.(data(?!\.rel\.ro)|bss)")


class ObjectFile:
    """An object file's `contents` and its symbols."""

    def __init__(self, contents: bytes) -> None:
        self.contents = contents
        sections = list(ELFFile(io.BytesIO(contents)).iter_sections())
        names = [section.name for section in sections]
        self.has_constructors = any(name.startswith((".init_array", ".ctors")) for name in names)
        writable: set[object] = {"SHN_COMMON"}
        writable.update(index for index, name in enumerate(names) if _WRITABLE_DATA.match(name))
        # The type of each symbol that it needs, by its name.
        self.undefined: dict[str, str] = {}
        # What other files can see. No two files may have the same strong definition.
        self.defined: set[str] = set()
        self.strongly_defined: set[str] = set()
        # The name and the size of each variable that is strongly defined.
        self.variables: list[tuple[str, int]] = []
        tables = (section for section in sections if isinstance(section, SymbolTableSection))
        for symbol in (symbol for table in tables for symbol in table.iter_symbols()):
            kind, binding = symbol["st_info"]["type"], symbol["st_info"]["bind"]
            if symbol["st_shndx"] == "SHN_UNDEF":
                if binding == "STB_GLOBAL":
                    self.undefined[symbol.name] = kind
                continue
            if binding != "STB_LOCAL":
                self.defined.add(symbol.name)
            if binding == "STB_GLOBAL":
                self.strongly_defined.add(symbol.name)
                if kind == "STT_OBJECT" and symbol["st_shndx"] in writable:
                    self.variables.append((symbol.name, symbol["st_size"]))


def with_all_it_needs(first: ObjectFile, others: Sequence[bytes]) -> list[ObjectFile]:
    """An object, and those of the others that it needs, even indirectly.

    One of the others may be another version of the first, and is never taken.
    """
    definers: dict[str, ObjectFile] = {}
    for other in map(ObjectFile, others):
        if other.strongly_defined.isdisjoint(first.strongly_defined):
            definers |= dict.fromkeys(other.defined - definers.keys(), other)
            definers |= dict.fromkeys(other.strongly_defined, other)
    needed = [first]
    for file in needed:
        for name in file.undefined:
            if name in definers and name not in first.defined and definers[name] not in needed:
                needed.append(definers[name])
    return needed
