"""Assembly for people to read, linked to the source.

A `.loc` gives an instruction's own line, but not the calls that it was inlined at. Those come from
the function's last machine code, whose lines and columns come in the same order.
"""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath

from passexplorer.analysis.source_files import SourceFiles
from passexplorer.ir import machine
from passexplorer.ir.listing import Listing
from passexplorer.ir.locations import File, Frame
from passexplorer.progress import progress
from passexplorer.store.recording import Recording
from passexplorer.store.schema import Document, Kind
from passexplorer.subsequence import common
from passexplorer.viewer.lines import own_place
from passexplorer.viewer.protocol import Line

_QUOTED = r'"((?:[^"\\]|\\.)*)"'
_FILE = re.compile(rf"\s+\.(?:file\s+(\d+) {_QUOTED}(?: {_QUOTED})?|cv_file\s+(\d+) {_QUOTED})")
_LOCATION = re.compile(r"\s+\.(?:loc\s|cv_loc\s+\d+)\s*(\d+) (\d+) (\d+)")
_SECTION = re.compile(r"\s+\.(?:section\s+(\S+)|text|data\b|bss)")
_FOR_TOOLS = re.compile(r"debug|DWARF|note|addrsig|drectve|^\.[px]data|custom_section")
_LABEL = re.compile(rf"(?:{_QUOTED}|([^\s:#;]+)):")
_TEMPORARY = re.compile(r"(?:\.L|\bL|\$L__|\$)(?:tmp|func_begin|func_end|loh)\d+")
_INSTRUCTION = re.compile(r"\t[^.#;/]")
_BEFORE_COMMENT = re.compile(r"(?<=\S) {3,}")
_NOISE = re.compile(
    r"\s*\.((cfi|cv|seh)_\w+|(file|loc|ident|size|type|addrsig\w*|def|scl|endef|loh|build_version"
    r"|\w+_version_min|subsections_via_symbols|(end_)?data_region)\b)|\s*(#|//|;)DEBUG_"
    r"|(\s*\.(globl|set)\s+)?@feat\.00"
)
# Machine instructions that become no instruction.
_UNEMITTED = re.compile(r"DBG_|SEH_|CFI_INSTRUCTION|KILL|IMPLICIT_DEF|\w+_LABEL|MEMBARRIER|BUNDLE")


@dataclass(slots=True)
class _Row:
    text: str
    function: str | None
    # For an instruction: what the `.loc` above it says, and then all its frames.
    frames: tuple[Frame, ...]


def _unescaped(string: str | None) -> str:
    octets = (string or "").encode().decode("unicode_escape").encode("latin-1", "replace")
    return octets.decode(errors="replace")


def _rows(text: str, functions: dict[str, str]) -> Iterator[_Row]:
    """`functions` has the symbol of each label that starts one."""
    lines = text.split("\n")
    used = {name for own in lines if _INSTRUCTION.match(own) for name in _TEMPORARY.findall(own)}
    files: dict[str, File] = {}
    frames: tuple[Frame, ...] = ()
    function, is_for_tools = None, False
    for line in lines:
        if _INSTRUCTION.match(line) and not is_for_tools:
            yield _Row(line, function, frames)
            continue
        if section := _SECTION.match(line):
            is_for_tools = bool(_FOR_TOOLS.search(section[1] or ""))
        elif file := _FILE.match(line):
            path = PurePath(*(_unescaped(file[part]) for part in (2, 3, 5)))
            files[file[1] or file[4]] = File(str(path))
        elif at := _LOCATION.match(line):
            frames = (Frame(files.get(at[1], File("")), int(at[2]), int(at[3]), ""),)
        elif (label := _LABEL.match(line)) and (name := label[1] or label[2]) in functions:
            function, frames = functions[name], ()
        elif label and _TEMPORARY.fullmatch(name) and name not in used:
            continue
        if not is_for_tools and not _NOISE.match(line):
            yield _Row(line, function, ())


def _add_callers(rows: list[_Row], code: Listing, files: SourceFiles) -> None:
    """Give each of a function's instructions the frames of the machine instruction behind it."""
    located = [row for row in rows if row.frames and row.frames[0].line]
    instructions = (each.text for block in code.blocks for each in block.instructions)
    emitted = (text for text in instructions if not _UNEMITTED.match(machine.opcode_of(text)))
    known = [own for own in map(files.locations.frames_of, emitted) if own and own[0].line]
    # CodeView has no columns.
    has_columns = any(row.frames[0].column for row in located)

    def key(frames: tuple[Frame, ...]) -> tuple[int, int]:
        return frames[0].line, frames[0].column * has_columns

    ours = [(k, list(run)) for k, run in itertools.groupby(located, lambda row: key(row.frames))]
    theirs = [(k, list(run)) for k, run in itertools.groupby(known, key)]
    for i, j in common([k for k, _ in ours], [k for k, _ in theirs]):
        own, candidates = ours[i][1], theirs[j][1]
        for index, row in enumerate(own):
            row.frames = candidates[index * len(candidates) // len(own)]


def lines_of(run: Recording) -> list[Line]:
    """Each line that is not for a debugger or a linker."""
    files, history = run.derived(SourceFiles), run.history
    states = {s.name: s for s in history.globals(run.data.last_version) if s.kind == Kind.MACHINE}
    # Mach-O puts an underscore before each name, and private names get a prefix.
    labels = {f"{mark}{name}": name for mark in ("", ".L", "l_", "_") for name in states}
    text = "".join(run.data.texts(Document.ASSEMBLY)).rstrip()
    if "__TEXT," not in text:
        labels |= {name: name for name in states}
    lines = []
    with progress("Reading the assembly", "line") as report:
        rows = _rows(text, labels) if text else ()
        for function, group in itertools.groupby(rows, lambda row: row.function):
            own = list(group)
            if function:
                _add_callers(own, history.listing(states[function]), files)
            for row in own:
                places = files.places_of(row.frames)
                plain = _BEFORE_COMMENT.sub("  ", row.text).expandtabs(4)
                lines.append(Line(plain, 0, 0, own_place(places), (), places))
            report(len(lines))
    return lines
