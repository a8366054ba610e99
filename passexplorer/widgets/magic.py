"""The %%passes cell magic."""

import argparse
import shlex
from typing import Any, NoReturn

from passexplorer.errors import PipelineError
from passexplorer.programs.loading import from_source
from passexplorer.support.arguments import Joined, Once
from passexplorer.widgets.explorer import Explorer

_SPELLINGS = ("c", "c++", "cpp", "rust", "llvm", "ir")
_USAGE = (
    "%%passes [c|c++|rust|llvm] [PIPELINE] [--args=COMPILER_ARGS] [--flags=FLAGS] [--target=TRIPLE]"
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise PipelineError(f"{message}\nUsage: {_USAGE}")


def passes_magic(line: str, cell: str) -> Explorer:
    """Explore the program in this cell. Unless named, it is C, with the compiler's pipeline.

    %%passes [c|c++|rust|llvm] [PIPELINE] [--args=COMPILER_ARGS] [--flags=FLAGS] [--target=TRIPLE]
    """
    parser = _Parser(add_help=False)
    parser.add_argument("words", nargs="*")
    for option in ("--args", "--flags"):
        parser.add_argument(option, action=Joined, default="")
    parser.add_argument("--target", action=Once)
    try:
        given = parser.parse_intermixed_args(shlex.split(line))
    except ValueError as problem:
        parser.error(str(problem))
    words = given.words
    language = words.pop(0) if words and words[0].lower() in _SPELLINGS else "c"
    program = from_source(cell, language, args=given.args)
    pipeline = " ".join(words) or None
    return Explorer(program, pipeline, flags=given.flags, target=given.target or None)


def load_ipython_extension(shell: Any) -> None:
    """Called by `%load_ext passexplorer`, which adds the `%%passes` cell magic."""
    shell.register_magic_function(passes_magic, "cell", "passes")
