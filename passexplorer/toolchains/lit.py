"""Reads the RUN lines of one of LLVM's tests, with lit's own parser."""

import codecs
import platform
import tempfile
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from passexplorer.errors import InputError
from passexplorer.programs.loading import read
from passexplorer.support import shell

# These stand for %s, %S and %t until the line has been split, so that a path may have a space.
_TEST, _FOLDER, _TEMPORARY = "/\x01/\x02", "/\x01", "/\x03"
# What a message calls %t.
TEMPORARY = "%t"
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
    """The RUN lines, with DEFINE, %if and lit's own substitutions applied."""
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
    test.getSourcePath = lambda: _TEST
    substitutions = TestRunner.getDefaultSubstitutions(test, _TEMPORARY, _TEMPORARY)
    # Each line begins with a mark of its number, for lit's reports.
    substitutions.append((r"^%dbg\(RUN: at line \d+\)", ""))
    return list(TestRunner.applySubstitutions(script, substitutions, _FEATURES))


def _pipes_in(parsed: Any) -> Iterator[Any]:
    """The pipes that &&, || and ; join, in order."""
    if hasattr(parsed, "commands"):
        yield parsed
    else:
        yield from _pipes_in(parsed.lhs)
        yield from _pipes_in(parsed.rhs)


def _words_of(pipe: Any, path: Path) -> list[str]:
    places = {
        _TEST: str(path),
        _FOLDER: str(path.parent),
        "\x02": path.name,
        f"{_TEMPORARY}.tmp": TEMPORARY,
    }

    def with_paths(argument: Any) -> str:
        word = str(getattr(argument, "pattern", argument))
        for mark, value in places.items():
            word = word.replace(mark, value)
        return shell.Literal(word)

    words = []
    for command in pipe.commands:
        inputs = (file for operator, file in command.redirects if operator == ("<",))
        words += [*map(with_paths, (*command.args, *inputs)), "|"]
    return words[:-1]


def run_lines(path: Path) -> list[list[list[str]]]:
    """For each RUN line, the words of each of its pipes. An input follows its command's words."""
    from lit import ShUtil

    lines = read(path).removeprefix(codecs.BOM_UTF8).splitlines()
    text = b"\n".join(lines).decode(errors="replace").encode()
    try:
        commands = [command for command in _commands_in(text) if command.strip()]
        parsed = [ShUtil.ShParser(command).parse() for command in commands]
    except (ValueError, IndexError) as problem:
        raise InputError(f"The RUN lines of {path.name} cannot be read: {problem}") from None
    return [[_words_of(pipe, path) for pipe in _pipes_in(line)] for line in parsed]
