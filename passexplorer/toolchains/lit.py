"""The toolchain for one of LLVM's tests, whose RUN lines are read with lit's own parser."""

import codecs
import platform
import tempfile
import types
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from passexplorer.engine.compiler_jobs import Process
from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError
from passexplorer.pipeline import tool_lines
from passexplorer.support import files, shell
from passexplorer.support.input_files import read_input
from passexplorer.toolchains import llvm_tools
from passexplorer.toolchains.command_line import CommandLine, process_of
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.toolchain import Toolchain

# These stand for %S, %s and %t until the line has been split, so that a path may have a space.
_FOLDER_MARK = "/\x01"
_NAME_MARK = "\x02"
_TEST_MARK = f"{_FOLDER_MARK}/{_NAME_MARK}"
_TEMPORARY_MARK = "/\x03"
_TARGETS = (
    "aarch64 amdgpu arm avr bpf hexagon lanai loongarch mips msp430 nvptx powerpc riscv sparc "
    "spirv systemz ve webassembly x86 xcore"
)
# What %if asks about. Our LLVM has every target, and no assertions.
_FEATURES = {
    *(f"{target}-registered-target" for target in _TARGETS.split()),
    *("default_triple", "native", "plugins", "shell", "zlib", "zstd"),
    f"system-{platform.system().lower()}",
    f"target-{platform.machine()}",
}


def _commands_in(text: bytes) -> list[str]:
    """Return a test's RUN lines, with DEFINE, %if and lit's own substitutions applied."""
    from lit import Test, TestRunner

    with tempfile.NamedTemporaryFile() as copy:
        copy.write(text)
        copy.flush()
        config = types.SimpleNamespace(
            substitutions=[], available_features=_FEATURES, limit_to_features=()
        )
        test = Test.Test(types.SimpleNamespace(test_times={}), (), config)
        test.getSourcePath = lambda: copy.name
        # A test that lit would skip is still worth a trace.
        test.getMissingRequiredFeatures = test.getUnsupportedFeatures = list
        script = TestRunner.parseIntegratedTestScript(test, require_script=False)
    if not isinstance(script, list):
        raise ValueError(script.output)
    test.getSourcePath = lambda: _TEST_MARK
    substitutions = TestRunner.getDefaultSubstitutions(test, _TEMPORARY_MARK, _TEMPORARY_MARK)
    # Each line begins with a mark of its number, for lit's reports.
    substitutions.append((r"^%dbg\(RUN: at line \d+\)", ""))
    return list(TestRunner.applySubstitutions(script, substitutions, _FEATURES))


def _pipes_in(parsed: Any) -> Iterator[Any]:
    """Yield the pipes that &&, || and ; join in a line that lit has parsed, in order."""
    if hasattr(parsed, "commands"):
        yield parsed
    else:
        yield from _pipes_in(parsed.lhs)
        yield from _pipes_in(parsed.rhs)


def _words_of(pipe: Any, path: Path) -> list[str]:
    """Return the words of a pipe that lit has parsed, with the test's real path in them."""
    replacements = {
        _TEST_MARK: str(path),
        _FOLDER_MARK: str(path.parent),
        _NAME_MARK: path.name,
        f"{_TEMPORARY_MARK}.tmp": "%t",
    }

    def with_paths(argument: Any) -> str:
        """Return an argument as a literal word, with its placeholders filled in."""
        word = str(getattr(argument, "pattern", argument))
        for mark, value in replacements.items():
            word = word.replace(mark, value)
        return shell.Literal(word)

    words = []
    for command in pipe.commands:
        inputs = (file for operator, file in command.redirects if operator == ("<",))
        words += [*map(with_paths, (*command.args, *inputs)), "|"]
    return words[:-1]


def run_lines(path: Path) -> list[list[list[str]]]:
    """Return, for each RUN line of a test, the words of each of its pipes.

    A file that is given with < follows the other words of its command.
    """
    from lit import ShUtil

    lines = read_input(path).removeprefix(codecs.BOM_UTF8).splitlines()
    text = b"\n".join(lines).decode(errors="replace").encode()
    try:
        commands = [command for command in _commands_in(text) if command.strip()]
        parsed = [ShUtil.ShParser(command).parse() for command in commands]
    except (ValueError, IndexError) as problem:
        raise InputError(f"The RUN lines of {path.name} cannot be read: {problem}") from None
    return [[_words_of(pipe, path) for pipe in _pipes_in(line)] for line in parsed]


def _mentions_opt_or_llc(words: Sequence[str]) -> bool:
    return any(tool_lines.tool_of(word) for word in words if "=" not in word)


def _first_tool_pipe(path: Path) -> tuple[Process, list[str]]:
    """Return a test's first pipe that has opt or llc, and a note if other lines have one too."""
    lines = run_lines(path)
    pipes = [pipe for line in lines for pipe in line]
    first = next(filter(_mentions_opt_or_llc, pipes), None)
    if not first:
        raise InputError(
            f"{path.name} has no RUN line with opt or llc. Give a whole command, or use px.run."
        )
    earlier = pipes[: pipes.index(first)]
    exported = [word for pipe in earlier if pipe[0] == "export" for word in pipe[1:]]
    process = llvm_tools.without_prefixes(process_of([*exported, *first], path.parent))
    stages = shell.stages_of(process.words)
    inputs = tool_lines.line_of(stages).inputs if tool_lines.has_tool(stages) else []
    # Another program starts the tool, or an earlier command makes its input.
    if not inputs or not all((path.parent / name).is_file() for name in inputs):
        raise InputError(
            f"The first RUN line of {path.name} with opt or llc needs other commands, which are "
            f"not run: {' '.join(first)}\nRun those yourself, and then record opt's or llc's part."
        )
    count = sum(any(map(_mentions_opt_or_llc, line)) for line in lines)
    if count == 1:
        return process, []
    return process, [f"This is the first of {count} RUN lines. For another, record that line."]


@dataclass(frozen=True)
class RunLines(Toolchain):
    """A test with RUN lines. The command is the test's path."""

    # The extensions that a test may have.
    extensions: frozenset[str]

    file_description = "a test with RUN lines"
    compiles_source = False

    def recognises(self, command: CommandLine) -> bool:
        """Whether the command is one word, the path of a file of IR or of source."""
        suffix = Path(command.words[0]).suffix
        return len(command.words) == 1 and not self.extensions.isdisjoint((suffix, suffix.lower()))

    def compilation_for(self, command: CommandLine, limits: Limits) -> Compilation:
        """Return the compilation of the test's first RUN line that has opt or llc."""
        if command.file:
            raise InputError(
                "file chooses among a build's sources, and opt and llc have one input."
            )
        pipe, notes = _first_tool_pipe(command.folder / files.with_home(command.words[0]))
        tool = llvm_tools.first_tool_in(pipe)
        # In a test, these mean those of the LLVM under test, and not whichever is on PATH.
        if "opt" in pipe.words or "llc" in pipe.words:
            compilation = tool.on_built_in_llvm(pipe)
        else:
            compilation = tool.compilation_of_pipe(pipe, limits)
        return compilation.replace(notes=(*notes, *compilation.notes))
