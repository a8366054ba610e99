"""A command as the user gave it: split into words, without any shell being run."""

import functools
import os
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from passexplorer.engine.compiler_jobs import Process
from passexplorer.errors import InputError, did_you_mean
from passexplorer.support import files, shell
from passexplorer.support.markup import list_briefly
from passexplorer.toolchains.installed import find_program

# These programs only start the command that follows them.
_LAUNCHERS = ("ccache", "sccache", "distcc", "icecc", "buildcache", "env", "time", "nice")


@dataclass(frozen=True)
class CommandLine:
    """A command that no toolchain has looked at yet, and what the user said about it."""

    words: tuple[str, ...]
    folder: Path
    # The source that the user means, if the command compiles several.
    file: str | None = None

    @functools.cached_property
    def process(self) -> Process:
        """The command without what stands before its program. See `process_of`."""
        return process_of(self.words, self.folder)

    @property
    def program_name(self) -> str:
        """The name of the program that the command starts, without its folder."""
        return Path(self.process.words[0]).name

    def single_process(self) -> Process:
        """Return `process` without its redirections. Refuses a line of several commands."""
        if operators := shell.operators_in(self.process.words):
            raise InputError(
                f"No shell is run, so the command cannot have {operators[0]}. "
                "Give the compiler's part."
            )
        [words] = shell.stages_of(self.process.words)
        return self.process._replace(words=tuple(words))


def process_of(words: Sequence[str], folder: Path) -> Process:
    """Return the process that a command starts, after any `cd`, NAME=value, ccache or the like."""
    rest = list(words)
    environment = {}
    while len(rest) > 1:
        if rest[0] == "cd" and rest[2:3] == ["&&"]:
            folder = folder / files.with_home(rest[1])
            del rest[:3]
        elif assignment := shell.ASSIGNMENT.fullmatch(rest[0]):
            environment[assignment[1]] = assignment[2]
            del rest[0]
        elif Path(rest[0]).name in _LAUNCHERS:
            if rest[1].startswith("-"):
                raise InputError(f"The options of {rest[0]} are not followed. Leave {rest[1]} out.")
            del rest[0]
        else:
            break
    if not os.path.isdir(folder):  # noqa: PTH112
        raise InputError(
            f"The command runs in {folder}, and there is no such folder, or it cannot be read."
        )
    return Process(tuple(rest), str(folder), tuple(environment.items()))


def find_program_of(process: Process) -> str | None:
    """Return the path of the program that a process names, or None if it is not installed."""
    word = process.words[0]
    if word.startswith("~"):
        word = str(files.with_home(word))
    if os.sep in word:
        return shutil.which(str(Path(process.folder, word)))
    return shutil.which(word, path=dict(process.environment).get("PATH")) or find_program([word])


def missing_program_error(process: Process) -> InputError:
    """Return the error for a process whose program is not installed."""
    return InputError(f"The command names {process.words[0]}, which was not found.")


def with_program_path(process: Process) -> Process:
    """Return the process with its program's whole path. Raises `InputError` if it is not found."""
    program = find_program_of(process)
    if not program:
        raise missing_program_error(process)
    return process._replace(words=(program, *process.words[1:]))


def _expand_variable(folder: Path, text: str, words_before: list[str]) -> str:
    """Return what a shell would put in the place of $NAME. Refuses $(...) and the like."""
    name = text.strip("${}")
    if not name.isidentifier():
        raise InputError(f"No shell is run, so the command cannot have {text}. Give its result.")
    if name == "PWD":
        # The two words stand for the rest of the command, so that any `cd` before it is followed.
        return process_of([*words_before, "", ""], folder).folder
    # $ORIGIN is meant for the linker, and build tools print it without its quotes.
    if name not in os.environ and name != "ORIGIN":
        raise InputError(
            f"The command has {text}, which is not set in this Python's environment. Give its "
            "value, or put it in single quotes if the compiler is to see it as it is."
        )
    return os.environ.get(name, text)


def _words_in(command: object, folder: Path) -> list[str]:
    """Split a command, given as a string, a path or a list, into its words."""
    if isinstance(command, os.PathLike):
        return [os.fspath(command)]
    if isinstance(command, str):
        # A path may have spaces in it.
        if command and os.path.lexists(folder / command):
            return [command]
        return shell.words_of(command, functools.partial(_expand_variable, folder))
    if not isinstance(command, Iterable):
        raise TypeError
    return [os.fsdecode(word) for word in command]


def split_command(command: object, folder: Path) -> list[str]:
    """Return the words of a command that is given as text, as a path, or as a list of words."""
    try:
        words = _words_in(command, folder)
    except TypeError:
        raise InputError(f"A command is text or a list of words, not {command!r}.") from None
    except ValueError as problem:
        raise InputError(f"The command cannot be split into words: {problem}.") from None
    if any("\0" in word for word in words):
        raise InputError("The command has a null character in it.")
    return words


class SeveralSourcesError(InputError):
    """A command has several sources, and none was chosen. `paths` are their whole paths."""

    def __init__(self, message: str, paths: Sequence[Path] = ()) -> None:
        super().__init__(message)
        self.paths = [os.path.normpath(path) for path in paths]


def choose_source(sources: Iterable[Path], file: str | None, folder: Path, builder: str) -> Path:
    """Return the source that the user means by `file`, or the only one if `file` is None.

    `file` is a path from `folder`, or the end of a source's path. `builder` is what compiles the
    sources, as an error calls it.
    """
    paths = list(dict.fromkeys(sources))
    if not paths:
        raise InputError(f"{builder} compiles no file.")
    root = os.path.commonpath([path.parent for path in paths])

    def listed(chosen: list[Path]) -> str:
        return list_briefly(str(path.relative_to(root)) for path in chosen)

    if file is None:
        if len(paths) > 1:
            message = f"{builder} compiles {listed(paths)}. Choose one with file=."
            raise SeveralSourcesError(message, paths)
        return paths[0]
    wanted = (folder / file).resolve()
    parts = Path(file).parts
    matches = [path for path in paths if path.resolve() == wanted]
    if not matches:
        matches = [path for path in paths if path.parts[-len(parts) :] == parts]
    if len(matches) > 1:
        raise InputError(f"{file} may be any of {listed(matches)} in {builder}.")
    if not matches:
        # Each has as many folders as the user gave, so that like is compared with like.
        endings = (str(Path(*path.parts[-len(parts) :])) for path in paths)
        advice = did_you_mean(str(Path(file)), endings) or f" It has {listed(paths)}."
        raise InputError(f"{builder} does not compile {file}.{advice}")
    return matches[0]
