"""Writes the command of a Compilation as one line, for the user to read, edit and run again."""

import os
import shlex
from pathlib import Path

from passexplorer.support import files, shell
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.toolchain import SourceCompiler


def _run_from(folder: str, text: str) -> str:
    """Return a command with the `cd` that it needs to run in a folder, if it needs one."""
    shown_folder = files.as_typed(Path(folder))
    if shown_folder == Path():
        return text
    return f"cd {shlex.quote(os.fspath(shown_folder))} && {text}"


def command_text(compilation: Compilation) -> str:
    """Return a command that makes a compilation from the working folder; "" if none does.

    It is the command as it was given, followed by any arguments that were added since. A
    compilation that had only `args` gets the command that those amount to.
    """
    given = compilation.command
    if given and compilation.args[: len(given.args)] == given.args:
        text = given.text
        if given.toolchain.file_description:
            # It is the path of a test, whose RUN line says where it runs.
            return str(files.as_typed(Path(given.folder, *shell.words_of(text))))
        if added_args := compilation.args[len(given.args) :]:
            text = given.toolchain.command_with_arguments(text, added_args)
        return _run_from(given.folder, text)
    compiler = compilation.toolchain
    if not isinstance(compiler, SourceCompiler):
        return ""
    variables = [f"{name}={shlex.quote(value)}" for name, value in compilation.environment]
    text = " ".join([*variables, shell.quoted(compiler.command_words(compilation))])
    return _run_from(compilation.folder, text)
