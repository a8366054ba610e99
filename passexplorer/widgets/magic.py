"""The %%passes cell magic."""

import argparse
import shlex
from typing import Any, NoReturn

from passexplorer.errors import PipelineError
from passexplorer.programs.loading import from_source
from passexplorer.support.arguments import Joined, Once
from passexplorer.widgets.explorer import Explorer

_LANGUAGES = ("c", "c++", "cpp", "rust", "llvm", "ir")
_USAGE = (
    "%%passes [c|c++|rust|llvm] [PIPELINE] [--args=COMPILER_ARGS] [--flags=FLAGS] [--target=TRIPLE]"
)


class _MagicParser(argparse.ArgumentParser):
    """Reads the first line of the magic. On a mistake it raises, and does not exit Python."""

    def error(self, message: str) -> NoReturn:
        raise PipelineError(f"{message}\nUsage: {_USAGE}")


def passes_magic(line: str, cell: str) -> Explorer:
    """Explore the program in this cell. Unless named, it is C, with the compiler's pipeline.

    %%passes [c|c++|rust|llvm] [PIPELINE] [--args=COMPILER_ARGS] [--flags=FLAGS] [--target=TRIPLE]
    """
    parser = _MagicParser(add_help=False)
    parser.add_argument("words", nargs="*")
    for option in ("--args", "--flags"):
        parser.add_argument(option, action=Joined, default="")
    parser.add_argument("--target", action=Once)
    try:
        options = parser.parse_intermixed_args(shlex.split(line))
    except ValueError as problem:
        parser.error(str(problem))
    words = options.words
    language = words.pop(0) if words and words[0].lower() in _LANGUAGES else "c"
    program = from_source(cell, language, args=options.args)
    pipeline = " ".join(words) or None
    return Explorer(program, pipeline, flags=options.flags, target=options.target or None)


def load_ipython_extension(shell: Any) -> None:
    """Add the `%%passes` cell magic to a shell. `%load_ext passexplorer` calls this."""
    shell.register_magic_function(passes_magic, "cell", "passes")
