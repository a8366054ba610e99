"""Reads a run's assembly: its lines without the noise, and each one's function and place."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath

from passexplorer.ir.locations import File, Frame
from passexplorer.store.data import TraceData
from passexplorer.store.history import GlobalState
from passexplorer.store.recording import Recording
from passexplorer.store.schema import Document, Kind

_QUOTED = r'"((?:[^"\\]|\\.)*)"'
_FILE = re.compile(rf"\s+\.(?:file\s+(\d+) {_QUOTED}(?: {_QUOTED})?|cv_file\s+(\d+) {_QUOTED})")
_LOCATION = re.compile(r"\s+\.(?:loc\s|cv_loc\s+\d+)\s*(\d+) (\d+) (\d+)")
_SECTION = re.compile(r"\s+\.(?:section\s+(\S+)|text|data\b|bss)")
_FOR_TOOLS = re.compile(r"debug|DWARF|note|addrsig|drectve|^\.[px]data|custom_section")
_LABEL = re.compile(rf"(?:{_QUOTED}|([^\s:#;]+)):")
_TEMPORARY = re.compile(r"(?:\.L|\bL|\$L__|\$)(?:tmp|func_begin|func_end|loh)\d+")
# A GPU kernel's directives are indented twice, and so are the instructions in a Hexagon packet.
_MNEMONIC = re.compile(r"^\t([^\s#;/]+)\t")
# Few mnemonics are longer.
_MNEMONIC_WIDTH = 11
_INSTRUCTION = re.compile(r"\t\s*[^\s.#;/]")
_NOISE = re.compile(
    r"\s*\.((cfi|cv|seh)_\w+|(file|loc|ident|size|type|addrsig\w*|def|scl|endef|loh|build_version"
    r"|\w+_version_min|subsections_via_symbols|(end_)?data_region)\b)|\s*(#|//|;)DEBUG_"
    r"|(\s*\.(globl|set)\s+)?@feat\.00"
)


@dataclass(slots=True)
class AssemblyLine:
    """A line of assembly, with the function and the source location that it belongs to."""

    text: str
    function: str | None
    # For an instruction: what the `.loc` above it says, and then all its frames.
    frames: tuple[Frame, ...]
    is_instruction: bool = False


def _unescaped(string: str | None) -> str:
    """Decode the backslash escapes in a string of an assembler directive."""
    octets = (string or "").encode().decode("unicode_escape").encode("latin-1", "replace")
    return octets.decode(errors="replace")


def _parse_rows(text: str, functions: dict[str, str | None]) -> Iterator[AssemblyLine]:
    """Yield the lines of assembly, except those that are only for a debugger or a linker.

    `functions` maps each label that starts a function to the function's symbol, or to None if the
    trace does not follow that function.
    """
    lines = text.split("\n")
    instructions = filter(_INSTRUCTION.match, lines)
    used = {name for line in instructions for name in _TEMPORARY.findall(line)}
    files: dict[str, File] = {}
    frames: tuple[Frame, ...] = ()
    function, is_for_tools = None, False
    for line in lines:
        if _INSTRUCTION.match(line) and not is_for_tools:
            yield AssemblyLine(line, function, frames, is_instruction=True)
            continue
        if section := _SECTION.match(line):
            is_for_tools = bool(_FOR_TOOLS.search(section[1] or ""))
        elif file := _FILE.match(line):
            path = PurePath(*(_unescaped(file[part]) for part in (2, 3, 5)))
            files[file[1] or file[4]] = File(str(path))
        elif location := _LOCATION.match(line):
            source_file = files.get(location[1], File(""))
            frames = (Frame(source_file, int(location[2]), int(location[3]), ""),)
        elif (label := _LABEL.match(line)) and (name := label[1] or label[2]) in functions:
            function, frames = functions[name], ()
        elif label and _TEMPORARY.fullmatch(name) and name not in used:
            continue
        if not is_for_tools and not _NOISE.match(line):
            yield AssemblyLine(line, function, ())


def first_back_end_step(data: TraceData) -> int:
    """The number of the back end's first step, or the number of steps if it never began."""
    optimised = data.documents[data.documents["kind"] == Document.MODULE]
    return int(optimised["step"][0]) if len(optimised) else len(data.steps)


def machine_functions(run: Recording) -> dict[str, GlobalState]:
    """The final state of each machine function, by name. Call it through `run.cached`."""
    states = run.history.globals(run.data.last_version)
    return {state.name: state for state in states if state.kind == Kind.MACHINE}


def rows_of(run: Recording) -> list[AssemblyLine]:
    """The run's assembly, without lines for a debugger or linker. Call it through `run.cached`."""
    symbols: dict[str, str | None] = {name: name for name in run.cached(machine_functions)}
    if run.data.followed_functions:
        states = run.history.globals(run.data.last_version)
        symbols |= {state.name: None for state in states if state.kind == Kind.DECLARATION}
    # Mach-O puts an underscore before each name, and private names get a prefix.
    labels = {f"{mark}{name}": symbols[name] for mark in ("", ".L", "l_", "_") for name in symbols}
    text = "".join(run.data.texts(Document.ASSEMBLY)).rstrip()
    if "__TEXT," not in text:
        labels |= symbols
    return list(_parse_rows(text, labels)) if text else []


def with_operands_lined_up(line: str) -> str:
    """Return a line of assembly with spaces for its tabs, and its operands in a fixed column."""
    padded = _MNEMONIC.sub(lambda match: f"\t{match[1]:<{_MNEMONIC_WIDTH}} ", line)
    return padded.expandtabs(4)
