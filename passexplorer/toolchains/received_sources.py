"""Compiles source that came in a saved trace, with its own headers and none of the user's files."""

import contextlib
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath

from passexplorer.engine import compilers, file_access
from passexplorer.engine.overlay import OverlayEntry, View
from passexplorer.errors import is_text
from passexplorer.store.received import HEADERS_ROOT, Received
from passexplorer.toolchains.commands import Command

# The options of clang and rustc that shape a program, and can name no file, program or plugin.
_SAFE_ARGUMENT = re.compile(
    r"-[DU]\w.*|--?std=[\w+:]+|--target=[\w.-]+(?<!\.json)|-O\w*|-g\w*|-pthread"
    r"|-m(arch|cpu|tune|abi|fpu|float-abi|prefer-vector-width|cmodel)=[\w.+-]+|-m(?!llvm|lir)[\w.-]+"
    r"|-f(?!.*(module|plugin|profile|ld|lto|cuda|hip|sycl|offload))[\w+-]+"
    r"|-f(sanitize|visibility|fp-contract|fp-model|veclib|cf-protection)=[\w,-]+"
    r"|--(edition|crate-name|crate-type|cfg)=.*"
    r"|-C(opt-level|panic|target-cpu|target-feature|overflow-checks|debug-assertions)=[\w,.+-]+",
    re.DOTALL,
)


def safe_arguments(args: Iterable[str]) -> tuple[str, ...]:
    """Those of a compiler's arguments that may be saved, and used again on a stranger's word."""
    kept, remaining = [], iter(args)
    for word in remaining:
        if word in ("-D", "-U"):
            word += next(remaining, "")
        elif word == "-target":
            word = f"--target={next(remaining, '')}"
        elif word.startswith("-X") or word == "-mllvm":
            next(remaining, None)
        if _SAFE_ARGUMENT.fullmatch(word) and is_text(word):
            kept.append(word)
    return tuple(kept)


def note_on_arguments(args: Sequence[str]) -> str:
    """Says how an edit of a saved trace's source was compiled."""
    if not args:
        return (
            "The saved trace has no compiler options, so this edit was compiled with the default "
            "ones. Any -D or other option of the original command is missing."
        )
    return (
        f"This edit was compiled by your own compiler, with {shlex.join(args)} from the saved "
        "command. Options that may name a file or a program are not taken from a saved trace."
    )


def _under_root(path: str) -> PurePath:
    return PurePath(HEADERS_ROOT, os.path.normpath(f"/{path}").lstrip("/"))


def _with_search_paths(command: Command, received: Received, headers: list[PurePath]) -> Command:
    """A saved trace does not say how its headers were found, so every folder above one is tried."""
    if command.language == "rust":
        return command.replace(folder=str(_under_root(received.source_folder)))
    folders = dict.fromkeys(folder for header in headers for folder in header.parents[:-1])
    options = (
        f"-iquote{_under_root(received.source_folder)}",
        *(f"-idirafter{folder}" for folder in folders),
        f"-ffile-prefix-map={HEADERS_ROOT}=",
    )
    # clang would look for a header in the working folder first.
    return command.replace(defaults=(*command.defaults, *options), folder="/")


@contextlib.contextmanager
def compiling(command: Command, received: Received) -> Iterator[Command]:
    """Gives the command to run within the block, in the place of this one."""
    headers = {_under_root(path): text for path, text in received.headers if is_text(path)}
    entries = tuple(
        OverlayEntry(str(path), text.encode(errors="replace")) for path, text in headers.items()
    )
    with file_access.suited_to(received, command.program), compilers.listing_lookups(View(entries)):
        yield _with_search_paths(command, received, [*headers]) if headers else command
