"""Writes the C++ header for the log's schema and the request, from their Python definitions."""

import dataclasses
import runpy
import sys
import typing
from collections.abc import Iterator
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent / "passexplorer"
_COLUMN_TYPES = {"?": "bool", "u1": "uint8_t", "u4": "uint32_t", "u8": "uint64_t"}
# Python's bytes end in a null, which LLVM's parser needs, and may be too large to copy.
_FIELD_TYPES = {bytes: "std::string_view", str: "std::string", bool: "bool", int: "int64_t"}
_CONTAINERS = {tuple: "std::vector", dict: "std::map", frozenset: "std::set"}
_ACRONYMS = {"aa", "cgscc", "cpu", "ir", "mir", "ssa"}
_INCLUDES = ("cstdint", "map", "set", "string", "string_view", "vector")


def _camel(name: str) -> str:
    """Return a snake_case name in LLVM's CamelCase."""
    words = name.lower().split("_")
    return "".join(word.upper() if word in _ACRONYMS else word.title() for word in words)


def _cpp_type(kind: type) -> str:
    """Return the C++ type for the Python type of a field of the request."""
    if origin := typing.get_origin(kind):
        inner = (_cpp_type(item) for item in typing.get_args(kind) if item is not ...)
        return f"{_CONTAINERS[origin]}<{', '.join(inner)}>"
    return _FIELD_TYPES[kind]


def _log_lines() -> Iterator[str]:
    """Yield the C++ lines that define the log's constants, enums and rows."""
    schema = runpy.run_path(str(_PACKAGE / "store/schema.py"))
    for name in ("BUFFER_BYTES", "OUT_OF_MEMORY"):
        yield f"constexpr int {_camel(name)} = {schema[name]};"
    yield f"constexpr int TableCount = {len(schema['TABLES'])};"
    for kind in schema["ENUMS"]:
        members = ", ".join(f"{_camel(member.name)} = {member.value}" for member in kind)
        yield f"enum class {kind.__name__} : uint8_t {{ {members} }};"
    yield "#pragma pack(push, 1)"
    for number, table in enumerate(schema["TABLES"]):
        yield f"struct {table.__name__} {{"
        yield f"  static constexpr int Table = {number};"
        for name, kind, code in schema["fields_of"](table):
            stored = f"px::{kind.__name__}" if kind in schema["ENUMS"] else _COLUMN_TYPES[code]
            yield f"  {stored} {_camel(name)};"
        yield "};"
    yield "#pragma pack(pop)"


def _request_lines() -> Iterator[str]:
    """Yield the C++ lines that define `struct Request`."""
    fields = dataclasses.fields(runpy.run_path(str(_PACKAGE / "engine/request.py"))["Request"])
    yield "struct Request {"
    yield from (f"  {_cpp_type(typing.cast(type, f.type))} {_camel(f.name)};" for f in fields)
    yield "  template <typename Visitor> void forEachField(Visitor Visit) {"
    yield from (f'    Visit("{field.name}", {_camel(field.name)});' for field in fields)
    yield "  }"
    yield "};"


def header() -> str:
    """Return the text of Schema.h."""
    lines = ["// Made by native/generate_schema.py, which names the files to edit.", "#pragma once"]
    lines += (f"#include <{name}>" for name in _INCLUDES)
    lines += ["namespace px {", *_log_lines(), *_request_lines(), "} // namespace px", ""]
    return "\n".join(lines)


if __name__ == "__main__":
    # Nearly every object depends on this file, so it keeps its date unless it changes.
    output = Path(sys.argv[1])
    if not output.exists() or output.read_text() != header():
        output.write_text(header())
