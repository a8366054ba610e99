"""How to have clang, rustc, opt, llc or Julia, on an LLVM other than ours, print a log."""

import contextlib
import functools
import itertools
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from passexplorer.engine import compilers
from passexplorer.engine.compiler_jobs import OUTPUT, WORK, Process
from passexplorer.engine.limits import DEFAULT_LIMITS
from passexplorer.engine.overlay import View
from passexplorer.errors import InputError
from passexplorer.pipeline import tool_lines, tool_options
from passexplorer.programs import command_lines
from passexplorer.programs.command_lines import Compile
from passexplorer.programs.loading import read
from passexplorer.support import files, shell
from passexplorer.support.markup import some
from passexplorer.toolchains import clang, rustc
from passexplorer.toolchains.commands import (
    LLVM_MAJOR,
    STOPS_BEFORE_THE_LINK,
    find_program,
    without,
)

OLDEST_MAJOR = 14
# The options that choose what is dumped. We choose that.
_DUMPING = re.compile(
    r"(?:-Cllvm-args=)?--?(?:print-(?:after|before|changed|module-scope|loop-func-scope)(?:-all)?"
    r"|filter-print-funcs|filter-passes|ir-dump-directory)(?:=\S*)?"
)
_TOOL_OUTPUTS = ("--?(S|f|disable-output|thinlto-bc)", "--?(o|filetype|[-\\w]*(output|-file))=.*")
_TOOL_OUTPUTS_WITH_VALUES = ("-o", "--o", "-filetype", "-pass-remarks-output", "-time-trace-file")
_JULIA_RAN = (
    "Julia ran the program, and this is what it compiled for that. Any files that the program "
    "wrote were not kept."
)
_READS_A_FILE = re.compile(r"--?[-\w]*(profile|summary|list|remapping)[-\w]*-file=.*")


@dataclass(frozen=True, kw_only=True)
class Logging:
    """A compile that can be told to print dumps."""

    tool: str  # clang, rustc, opt, llc or julia
    name: str  # as the user called it
    major: int  # of its LLVM, or 0 if that is not known
    # The process that takes these options of LLVM's, and writes assembly, or else IR, to OUTPUT.
    process: Callable[[Sequence[str], bool], Process]
    # The same with no options, as a user would run it, to its standard output.
    shown: Callable[[bool], Process]
    title: str
    path: Path | None
    language: str
    source: str
    notes: tuple[str, ...]
    # The same compile with no warnings, for a compiler that can make errors of them.
    without_warnings: "Callable[[], Logging] | None" = None

    def __post_init__(self) -> None:
        if 0 < self.major < OLDEST_MAJOR:
            raise InputError(
                f"{self.name} is built on LLVM {self.major}, and logs are read from LLVM "
                f"{OLDEST_MAJOR} on. Have it write IR, and give that to px.run."
            )


def _without_dumping(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """The other words, and a note if there were any such."""
    kept, left = list[str](), []
    for word in words:
        if not _DUMPING.fullmatch(word):
            kept.append(word)
            continue
        left.append(word)
        if kept[-1:] == ["-mllvm"]:
            kept.pop()
    return kept, [f"{some(left)} was left out, since px.record chooses the dumps."] if left else []


def of_compiler(compiled: Compile, notes: Sequence[str]) -> Logging:
    """For clang or rustc."""
    args, left_out = _without_dumping(compiled.command.args)
    # With this, clang would refuse the options for the log.
    if any(map(clang.EMBEDS_BITCODE.fullmatch, args)):
        args = [word for word in args if not clang.EMBEDS_BITCODE.fullmatch(word)]
        left_out.append(clang.IN_A_SECOND_PROCESS)
    command = compiled.command.replace(args=tuple(args))
    text, is_rust = command_lines.text_of(command), command.compiler == "rustc"

    def words(assembly: bool, output: str) -> list[str]:
        if is_rust:
            emit = f"--emit={'asm' if assembly else 'llvm-ir'}={output}"
            return [*command.words, "-Ccodegen-units=1", emit]
        printing = clang.shell_words(command, "assembly" if assembly else "optimised", ())
        return [*printing[:-2], output]

    def process(options: Sequence[str], assembly: bool) -> Process:
        if is_rust:
            # rustc keeps the names of values only when it is asked for IR.
            more = [f"--out-dir={WORK}", *["--emit=llvm-ir"] * assembly]
            more += (f"-Cllvm-args={option}" for option in options)
            own = words(assembly, OUTPUT)
        else:
            more = ["-fno-crash-diagnostics", "-fno-color-diagnostics"]
            more += [f"-fmodules-cache-path={WORK}/modules"] * ("-fmodules" in args)
            more += (word for option in options for word in ("-mllvm", option))
            own = words(assembly, OUTPUT)
        view = View(command.generated_files)
        return Process(
            (*own, *more, command.source), command.folder, command.environment, view=view
        )

    def shown(assembly: bool) -> Process:
        own = words(assembly, "/dev/stdout" if is_rust and compiled.major < 17 else "-")
        return Process((*own, command.source), command.folder, command.environment)

    def without_warnings() -> Logging:
        quiet = compiled.command.replace(args=(*compiled.command.args, "-w"))
        return of_compiler(compiled._replace(command=quiet), notes)

    all_notes = [*notes, *compiled.notes, *left_out]
    if is_rust:
        all_notes += rustc.notes_on(command)
    # Asked for one file, rustc -Clto does the link's passes too, and so does a ThinLTO back end.
    goes_on = any(word.startswith(("-Clto", "-fthinlto-index=")) for word in command.args)
    if "pre-link" in compiled.pipeline and not goes_on:
        all_notes.insert(0, STOPS_BEFORE_THE_LINK)
    return Logging(
        tool=command.compiler,
        name=Path(command.program).name,
        major=compiled.major,
        process=process,
        shown=shown,
        title=command_lines.title_of(command),
        path=command.path,
        language=command.language,
        source="" if b"\0" in text else text.decode("utf-8-sig", "replace"),
        notes=tuple(all_notes),
        without_warnings=None if is_rust or "-w" in args else without_warnings,
    )


@functools.lru_cache(64)
def _major_of(program: str, _modified: int) -> int:
    printed = compilers.run(Process((program, "--version")), DEFAULT_LIMITS).stdout
    return int(found[1]) if (found := re.search(rb"LLVM version (\d+)", printed)) else 0


def _anchored(words: Sequence[str], folder: Path) -> Iterator[tuple[str, bool]]:
    """Each word, with any file's path in full, and whether it is an input."""
    for previous, word in itertools.pairwise(["", *words]):
        name, equals, value = word.partition("=") if word.startswith("-") else ("", "", word)
        path = folder / files.with_home(value)
        is_file = bool(value) and os.path.isfile(path)  # noqa: PTH113
        is_value = previous.startswith("-") and previous.lstrip("-") in tool_options.WITH_VALUES
        yield f"{name}{equals}{path}" if is_file else word, is_file and not (name or is_value)


def of_tool(process: Process) -> Logging | list[str]:
    """For a line whose opt or llc is on another LLVM. Otherwise, notes for running it on ours."""
    stages = shell.stages_of(process.words)
    tools = [stage for stage in stages if tool_lines.tool_of(stage[0])]
    if not tools:
        return []
    word, *args = tools[0]
    is_bare = word in ("opt", "llc") and "PATH" not in dict(process.environment)
    program = find_program([word]) if is_bare else None
    program = program or command_lines.located(process._replace(words=(word,)))
    if not program:
        is_ours = is_bare or word.startswith("%") or word.endswith(f"-{LLVM_MAJOR}")
        return [f"{word} was not found, so LLVM {LLVM_MAJOR} ran the line."] * (not is_ours)
    if (major := _major_of(program, Path(program).stat().st_mtime_ns)) in (0, LLVM_MAJOR):
        return []
    if len(tools) > 1 or stages[0] is not tools[0] or set(args) & set(shell.OPERATORS):
        return [
            f"{word} is built on LLVM {major}, but LLVM {LLVM_MAJOR} ran this line, since it has "
            f"several commands. To follow {word} itself, record it alone."
        ]
    tool, (args, left_out) = tool_lines.tool_of(word), _without_dumping(args)
    reading = [each for each in args if _READS_A_FILE.fullmatch(each)]
    kept = [*without(args, _TOOL_OUTPUTS, _TOOL_OUTPUTS_WITH_VALUES), *reading]
    anchored = list(_anchored(kept, Path(process.folder)))
    inputs = [Path(each) for each, is_input in anchored if is_input]
    if len(inputs) != 1:
        named = " and ".join(each for each in kept if not each.startswith("-")) or "none"
        raise InputError(f"The line must name one input file that is there, and names {named}.")
    words = (program, *(each for each, _ in anchored), *["-S"] * (tool == "opt"))
    text = read(inputs[0])
    return Logging(
        tool=tool,
        name=Path(word).name,
        major=major,
        # Away from the user's tree, since some passes write files where they run.
        process=lambda options, _: Process(
            (*words, *options, "-o", OUTPUT), WORK, process.environment
        ),
        shown=lambda _: process._replace(words=(*words, "-o", "-")),
        title=inputs[0].name,
        path=inputs[0],
        language="mir" if inputs[0].suffix == ".mir" else "llvm",
        source="" if b"\0" in text else text.decode("utf-8-sig", "replace"),
        notes=tuple(left_out),
    )


def is_julia(word: str) -> bool:
    """Whether a command's first word is Julia."""
    return bool(re.fullmatch(r"julia(-?[\d.]+)?", Path(word).name))


def of_julia(process: Process, file: str | None, notes: Sequence[str]) -> Logging:
    """Julia compiles a program as it runs it."""
    if not (program := command_lines.located(process)):
        raise InputError(f"The command names {process.words[0]}, which was not found.")
    if file:
        raise InputError("file chooses among a build's sources, and julia runs one program.")
    variables = {**os.environ, **dict(process.environment)}
    depot = files.with_home(variables.get("JULIA_DEPOT_PATH", "").partition(":")[0] or "~/.julia")
    # Julia loads the packages that it precompiles as libraries, so those files must be real.
    compiled = Path(process.folder, depot, "compiled")
    with contextlib.suppress(OSError):
        compiled.mkdir(parents=True, exist_ok=True)
    view = View(writable=(str(compiled),))
    own = process._replace(words=(program, *process.words[1:]), view=view)
    given = variables.get("JULIA_LLVM_ARGS", "")
    kept, left_out = _without_dumping(given.split())

    def logging(options: Sequence[str], _: bool) -> Process:
        variable = ("JULIA_LLVM_ARGS", " ".join([*kept, *options]))
        return own._replace(environment=(*own.environment, variable))

    scripts = [word for word in process.words[1:] if word.endswith(".jl")]
    return Logging(
        tool="julia",
        name=Path(program).name,
        major=0,
        process=logging,
        shown=lambda _: own,
        title=scripts[0] if scripts else "Julia code",
        path=None,
        language="llvm",
        source="",
        notes=(*notes, *left_out, _JULIA_RAN),
    )
