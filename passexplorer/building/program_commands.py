"""A command of the user's that runs a built program, for which it has {}."""

import os
import shlex
from pathlib import Path

from passexplorer.errors import InputError

PROGRAM = "{}"
# A line for the shell, or the words of a command that needs no shell.
LineOrWords = str | list[str]


def checked_command(command: object, name: str, alternative: str = "") -> LineOrWords:
    """Return a command as a line or as words. Raises `InputError` unless it is one that has {}.

    The error calls the command `name`, and `alternative` says what else may be given in its place.
    """
    words = [command] if isinstance(command, str) else command
    if not isinstance(words, list | tuple) or not all(map(_is_word, words)):
        or_alternative = f", or {alternative}" if alternative else ""
        raise InputError(
            f"{name} is text or a list of words with {PROGRAM} for the program{or_alternative}, "
            f"not {command!r}."
        )
    if not any(PROGRAM in os.fspath(word) for word in words):
        raise InputError(
            f'{name} needs {PROGRAM} where the program goes, as in "{PROGRAM} input.txt". Each '
            "build that is tried lies in a scratch folder, and not where your own build puts it."
        )
    return command if isinstance(command, str) else [os.fspath(word) for word in words]


def _is_word(word: object) -> bool:
    return isinstance(word, str | os.PathLike) and "\0" not in str(word)


def words_to_run(command: LineOrWords, program: Path) -> list[str]:
    """Return the words that run a command on a program. A line is given to the shell."""
    if isinstance(command, str):
        return ["/bin/sh", "-c", command.replace(PROGRAM, shlex.quote(str(program)))]
    return [word.replace(PROGRAM, str(program)) for word in command]
