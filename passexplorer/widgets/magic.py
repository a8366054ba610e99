"""The %%passes cell magic."""

import argparse
import copy
import inspect
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn

from passexplorer.engine.limits import DEFAULT_LIMITS
from passexplorer.errors import InputError, PipelineError
from passexplorer.pipeline import names
from passexplorer.pipeline.python_passes import PythonPass
from passexplorer.programs.guessing import guess_language
from passexplorer.programs.loading import from_source, language_named
from passexplorer.programs.program import Program
from passexplorer.programs.sources import at_level
from passexplorer.support.arguments import Joined, Once
from passexplorer.toolchains.table import source_compiler_for
from passexplorer.widgets.explorer import Explorer

_USAGE = (
    "%%passes [c|c++|rust|llvm] [-O3] [PIPELINE] [--args=COMPILER_ARGS] [--flags=FLAGS] "
    "[--target=TRIPLE]"
)
_COMMENT_MARKS = {"llvm": ";", "mir": "#"}
_LEVEL = re.compile(r"-?(O[0-3sz])")
_PASSES_OPTION = re.compile(r"^--?passes=")
# A word of pipeline text that is not among a pass's <parameters>.
_PASS_NAME = re.compile(r"<[^<>]*>|([\w-]+)")


class _MagicParser(argparse.ArgumentParser):
    """Reads the first line of the magic. On a mistake it raises, and does not exit Python."""

    def error(self, message: str) -> NoReturn:
        raise PipelineError(f"{message}\nUsage: {_USAGE}")


@dataclass
class _MagicLine:
    """What the first line of the magic asks for."""

    language: str
    args: list[str]
    flags: str
    target: str | None
    passes: list[str] = field(default_factory=list)
    # Such as "O3", if the compiler is to run its own pipeline at that level.
    level: str | None = None


def _read_line(line: str, cell: str) -> _MagicLine:
    """Returns what the words after %%passes mean.

    An option that is neither ours, a level nor a pass is the compiler's or, for IR, LLVM's.
    """
    parser = _MagicParser(add_help=False)
    for option in ("--args", "--flags"):
        parser.add_argument(option, action=Joined, default="")
    parser.add_argument("--target", action=Once)
    try:
        options, words = parser.parse_known_args(shlex.split(line))
        args = shlex.split(options.args)
    except ValueError as problem:
        parser.error(str(problem))
    first_word = next((word for word in words if not word.startswith("-")), "")
    named_language = language_named(first_word)
    if named_language:
        words.remove(first_word)
    language = named_language or guess_language(cell)
    magic_line = _MagicLine(language, args, options.flags, options.target or None)
    for word in words:
        if level := _LEVEL.fullmatch(word):
            magic_line.level = level[1]
            magic_line.passes.append(f"default<{level[1]}>")
        elif not word.startswith("-") or names.is_pass(word[1:]) or _PASSES_OPTION.match(word):
            magic_line.passes.append(_PASSES_OPTION.sub("", word))
        elif word.startswith("--"):
            parser.error(f"There is no option {word}. For the compiler, write --args={word}.")
        elif source_compiler_for(language) and not word.startswith("-passes-ep-"):
            magic_line.args.append(word)
        else:
            magic_line.flags += f" {shlex.quote(word)}"
    if magic_line.level and len(magic_line.passes) == 1 and source_compiler_for(language):
        magic_line.passes.clear()
    else:
        magic_line.level = None
    return magic_line


def _python_passes_named(
    magic_line: _MagicLine, variables: Mapping[str, object]
) -> list[PythonPass]:
    """Returns the Python passes whose variables the line names, each under its variable's name."""
    at_extension_points = re.findall(r"-passes-ep-[\w-]+=(\S+)", magic_line.flags)
    text = " ".join([*magic_line.passes, *at_extension_points])
    passes = []
    for name in dict.fromkeys(_PASS_NAME.findall(text)):
        value = variables.get(name)
        if isinstance(value, PythonPass):
            renamed = copy.copy(value)
            renamed.name = name
            passes.append(renamed)
        elif inspect.isfunction(value) and not names.is_pass(name) and f"{name}(" not in text:
            raise PipelineError(
                f"{name} is a Python function, but not a pass. Put @px.function_pass above its "
                "def, and run that cell again."
            )
    return passes


def _pipeline_text(magic_line: _MagicLine, python_passes: list[PythonPass]) -> str:
    """Returns the pipeline, with `shifts(factor=4)` respelled as `shifts<factor=4>`."""
    text = " ".join(magic_line.passes)
    for python_pass in python_passes:
        text = re.sub(rf"(?<![\w-])({python_pass.name})\(([^()]*=[^()]*)\)", r"\1<\2>", text)
    return text


def _program_in(cell: str, line: str, magic_line: _MagicLine, line_number: int) -> Program:
    """Returns the cell's program, in which each line has the number that it has in the cell."""
    mark = _COMMENT_MARKS.get(magic_line.language, "//")
    # In C, a backslash at the end would make the next line part of the comment.
    comment = f"{mark} %%passes {line}".rstrip("\\ ")
    text = "\n" * (line_number - 1) + f"{comment}\n{cell}"
    try:
        return from_source(text, magic_line.language, args=magic_line.args)
    except InputError as problem:
        likely = guess_language(cell)
        # CUDA and the like look like C++, and anything at all may be taken for C.
        if likely in ("c", magic_line.language) or magic_line.language not in (
            "c",
            "c++",
            "rust",
            "llvm",
        ):
            raise
        raise InputError(
            f"This cell looks like {likely}, not {magic_line.language}. Begin it with "
            f"%%passes {likely}.\n{problem}"
        ) from None


def passes_magic(
    line: str, cell: str, variables: Mapping[str, object] | None = None, line_number: int = 1
) -> Explorer:
    """Returns the Explorer for a cell whose line number `line_number` is %%passes and `line`.

    `cell` is the rest of it. The pipeline may name any Python pass among `variables`.
    """
    magic_line = _read_line(line, cell)
    python_passes = _python_passes_named(magic_line, variables or {})
    program = _program_in(cell, line, magic_line, line_number)
    if magic_line.level:
        program = at_level(program, magic_line.level, DEFAULT_LIMITS)
    return Explorer(
        program,
        _pipeline_text(magic_line, python_passes) or None,
        flags=magic_line.flags,
        target=magic_line.target,
        plugins=python_passes,
    )


def load_ipython_extension(shell: Any) -> None:
    """Add the `%%passes` cell magic to a shell. `%load_ext passexplorer` calls this."""
    # IPython drops the blank lines above a magic, and so only the cell as typed has its place.
    typed_lines: list[str] = []

    def remember_cell(execution: Any) -> None:
        typed_lines[:] = execution.raw_cell.split("\n")

    def passes(line: str, cell: str) -> Explorer:
        """Explore the program in this cell, which is C, C++, Rust or LLVM IR.

        %%passes [c|c++|rust|llvm] [-O3] [PIPELINE] [--args=ARGS] [--flags=FLAGS] [--target=TRIPLE]

        The pipeline may name your Python passes. With none, it is the compiler's.
        """
        is_magic = [typed.lstrip().startswith("%%passes") for typed in typed_lines]
        line_number = is_magic.index(True) + 1 if any(is_magic) else 1
        return passes_magic(line, cell, shell.user_ns, line_number)

    shell.events.register("pre_run_cell", remember_cell)
    shell.register_magic_function(passes, "cell", "passes")
