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
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.toolchain import SourceCompiler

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


def _options_in(args: Iterable[str]) -> Iterator[str]:
    """Yield each argument, with a macro or a target that is given as the next word joined to it."""
    remaining = iter(args)
    for word in remaining:
        if word in ("-D", "-U"):
            word += next(remaining, "")
        elif word == "-target":
            word = f"--target={next(remaining, '')}"
        elif word.startswith("-X") or word == "-mllvm":
            next(remaining, None)
        yield word


def _is_safe(option: str) -> bool:
    return bool(_SAFE_ARGUMENT.fullmatch(option)) and is_text(option)


def safe_arguments(args: Iterable[str]) -> tuple[str, ...]:
    """Return the compiler's arguments that are safe to use even if a stranger chose them."""
    return tuple(filter(_is_safe, _options_in(args)))


def are_all_safe(args: Iterable[str]) -> bool:
    """Whether `safe_arguments` keeps every one of some arguments."""
    return all(map(_is_safe, _options_in(args)))


def note_on_arguments(args: Sequence[str], *, is_complete: bool) -> str:
    """Return the note that says with which of a saved command's arguments an edit was compiled."""
    start = "This edit was compiled by your own compiler"
    if is_complete and args:
        return f"{start}, with the saved command's options: {shlex.join(args)}."
    if is_complete:
        return f"{start}."
    if args:
        return (
            f"{start}, with {shlex.join(args)} from the saved command. Options that may name a "
            "file or a program are not taken from a saved trace."
        )
    return f"{start}, with none of the options that the original command may have had."


def _under_root(path: str) -> PurePath:
    """Return the path at which a compiler is shown what the sender had at `path`."""
    return PurePath(HEADERS_ROOT, os.path.normpath(f"/{path}").lstrip("/"))


@contextlib.contextmanager
def confined(compilation: Compilation, received: Received) -> Iterator[Compilation]:
    """Within the block, compilers can read the received headers, and none of the user's files.

    It gives the compilation to run in the place of this one, which finds those headers.
    """
    headers = {_under_root(path): text for path, text in received.headers if is_text(path)}
    entries = tuple(
        OverlayEntry(str(path), text.encode(errors="replace")) for path, text in headers.items()
    )
    compiler = compilation.toolchain
    if headers and isinstance(compiler, SourceCompiler):
        source_folder = _under_root(received.source_folder)
        compilation = compiler.searching_folders(compilation, source_folder, list(headers))
    with (
        file_access.limited_if_received(received, compilation.program),
        compilers.listing_lookups(View(entries)),
    ):
        yield compilation
