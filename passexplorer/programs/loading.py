"""The ways to get a Program."""

import functools
import os
import shlex
import stat
from collections.abc import Callable, Sequence
from pathlib import Path

from passexplorer.engine.limits import DEFAULT_LIMITS, Limits
from passexplorer.errors import InputError, did_you_mean
from passexplorer.ir.modules import is_mir
from passexplorer.programs import linking, pasted, sources
from passexplorer.programs.checking import check_size, check_text
from passexplorer.programs.numba import Kernel, kernel_of
from passexplorer.programs.program import (
    NO_FILE,
    Origin,
    PrintedModule,
    Program,
)
from passexplorer.support import files

EXAMPLES = Path(__file__).parent / "examples"
_OBJECT_FILES = (".o", ".obj")
_EXTENSIONS = {
    **dict.fromkeys((".ll", ".bc", *_OBJECT_FILES), "llvm"),
    ".mir": "mir",
    **sources.EXTENSIONS,
}
_SPELLINGS = {
    "cpp": "c++",
    "cxx": "c++",
    "ir": "llvm",
    "ll": "llvm",
    "rs": "rust",
    "objc": "objective-c",
}


def _make(
    data: bytes,
    path: Path | None,
    language: str,
    args: Sequence[str],
    limits: Limits,
    *,
    will_be_run: bool = False,
) -> Program:
    # A name that is not UTF-8 would not cross to LLVM.
    name = os.fsencode(path).decode(errors="replace") if path else NO_FILE
    words = shlex.split(args) if isinstance(args, str) else [os.fspath(word) for word in args]
    given = f", args={words!r}" if words else ""
    origin = Origin(f"px.load({str(path)!r}{given})" if path else "", tuple(words), path)
    return program_from(data, name, language, limits, origin, will_be_run=will_be_run)


def program_from(
    data: bytes,
    name: str,
    language: str,
    limits: Limits,
    origin: Origin,
    *,
    will_be_run: bool = False,
) -> Program:
    """The program of some IR or source, which need not be what its file holds."""
    if language in ("llvm", "mir"):
        if origin.args:
            raise InputError(f"args go to a compiler, and {name} is IR already.")
        try:
            return Program(data, name, language, None, limits, origin, will_be_run=will_be_run)
        except InputError:
            if language == "mir" or not (mended := pasted.completed(data, name, limits)):
                raise
        source = data.decode("utf-8-sig", "replace")
        return Program(mended[0], name, language, source, limits, origin._replace(notes=mended[1:]))
    check_size(len(data), name)
    check_text(data, name)
    return sources.compiled(data, name, language, limits, origin)


def read(path: Path) -> bytes:
    """A file's contents. Raises `InputError` for one that is missing, or past the limit."""
    name = files.printable(path)
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{name} is not a regular file.")
        check_size(status.st_size, name)
        return path.read_bytes()
    except FileNotFoundError:
        files.absolute(path)
        if str(path) in example_names():
            raise InputError(
                f"There is no file {path}. Did you mean px.example('{path}')?"
            ) from None
        siblings = (sibling.name for sibling in path.parent.glob("*"))
        raise InputError(f"There is no file {name}.{did_you_mean(path.name, siblings)}") from None
    except (OSError, ValueError) as problem:
        raise InputError(f"{name} cannot be read: {problem}") from None


def language_of(path: Path) -> str | None:
    """What a file's extension says. Case matters only where it does to clang, as in .C."""
    return _EXTENSIONS.get(path.suffix) or _EXTENSIONS.get(path.suffix.lower())


def extension_of(language: str) -> str:
    """The usual one."""
    return next(extension for extension, own in _EXTENSIONS.items() if own == language)


def _part(what: object, args: Sequence[str], limits: Limits, parts: Sequence[object]) -> Program:
    """One of the programs to link. `args` are for those that are source, if any is."""

    def is_source(each: object) -> bool:
        language = isinstance(each, str | os.PathLike) and language_of(Path(each))
        return language in sources.EXTENSIONS.values()

    return load_within(
        what, args if is_source(what) or not any(map(is_source, parts)) else (), limits
    )


def _compiled(kernel: Kernel, call: str, limits: Limits) -> Program:
    name, origin = kernel.function.__name__, Origin(call, kernel=kernel)
    return Program(kernel.ir(limits), name, "python", kernel.source, limits, origin)


def recompiled(program: Program, change: Callable[[Kernel], Kernel]) -> Program:
    """A Numba program, compiled otherwise."""
    own = program.origin.kernel
    assert own
    kernel = change(own)
    options = ", ".join(f"{name}={value!r}" for name, value in kernel.options.items() if value)
    call = f"px.load(numba.jit({options})({program.name}.py_func), signature={kernel.spelled!r})"
    return _compiled(kernel, call, DEFAULT_LIMITS)


def load_within(
    what: object,
    args: Sequence[str],
    limits: Limits,
    signature: object = None,
    *,
    will_be_run: bool = False,
) -> Program:
    """`load`, under a run's own limits. With `will_be_run`, a file's IR is not checked yet."""
    if isinstance(what, Program):
        if args:
            raise InputError(f"args go to a compiler, and {what.name} is compiled already.")
        return what
    # By name, since these are slow to import, or are not installed.
    classes = {f"{c.__module__}.{c.__name__}" for c in type(what).__mro__}
    if "numba.core.registry.CPUDispatcher" in classes and not args:
        kernel = kernel_of(what, signature)
        call = f"px.load({kernel.function.__name__}, signature={kernel.spelled!r})"
        return _compiled(kernel, call, limits)
    if signature is not None:
        raise InputError(f"A signature is for a numba.jit function, not for {type(what)}.")
    if isinstance(what, PrintedModule):
        text = what.module
        origin = what.program_origin._replace(args=tuple(args))
        return program_from(
            text.encode(), NO_FILE, "mir" if is_mir(text) else "llvm", limits, origin
        )
    if classes & {"llvmlite.ir.module.Module", "llvmlite.binding.module.ModuleRef"}:
        return _make(str(what).encode(), None, "llvm", args, limits)
    if isinstance(what, list | tuple):
        return linking.linked([_part(each, args, limits, what) for each in what], limits)
    if not isinstance(what, str | os.PathLike):
        raise InputError(
            f"Expected a path or a list of them, a Program, a Snapshot, an llvmlite module or a "
            f"numba.jit function, not {type(what)}."
        )
    if isinstance(what, str) and any(mark in what for mark in "\n{;") and not os.path.lexists(what):
        raise InputError("This is source text, not a path. Use px.from_source(text, language).")
    path = files.with_home(what)
    data = read(path)
    if path.suffix.lower() in _OBJECT_FILES:
        data = linking.bitcode_of(data, str(path), limits)
    if not (language := language_of(path)):
        raise InputError(
            f"The extension of {files.printable(path)} does not tell its language. Use one of "
            f"{' '.join(_EXTENSIONS)}, or px.from_source(text, language). A compiler's log is "
            "opened by px.read_log, and a saved trace by px.read_trace."
        )
    return _make(data, path, language, args, limits, will_be_run=will_be_run)


def load(what: object, signature: object = None, *, args: Sequence[str] = ()) -> Program:
    """Read a program from a file of IR, bitcode or source, a Snapshot or an llvmlite module.

    A list of these is linked into one. A Numba function will do too, with a `signature` unless it
    has been compiled for just one.

    Source is compiled to IR that no pass has touched. `args` go to the compiler, as in
    `args=["-g", "-DN=4", "-Iinclude"]`. Raises `InputError` if the program cannot be read, does
    not compile, or is not valid IR.
    """
    return load_within(what, args, DEFAULT_LIMITS, signature)


def _bytes_of(text: str) -> bytes:
    """As UTF-8. The escapes with which Python reads other bytes become those bytes again."""
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError as problem:
        raise InputError(f"The source is not valid text: {problem}.") from None


def from_source(text: str, language: str = "llvm", *, args: Sequence[str] = ()) -> Program:
    """Make a program from text in llvm, mir, c, c++ or rust. `args` go to the compiler."""
    if not isinstance(text, str):
        raise InputError(f"Expected source text, not {type(text)}. For a file, use px.load.")
    known = _SPELLINGS.get(str(language).lower(), str(language).lower())
    if known not in sources.LANGUAGES:
        choices = ", ".join(sources.LANGUAGES)
        raise InputError(f"The language must be one of {choices}, not {language!r}.")
    return _make(_bytes_of(text), None, known, args, DEFAULT_LIMITS)


def example_names() -> list[str]:
    """The names that `example` takes."""
    return sorted(path.stem for path in EXAMPLES.glob("*.ll"))


@functools.cache
def example(name: str) -> Program:
    """A small C program that shows one optimisation. It ships compiled, so it needs no clang.

    The names are calls, gvn, inline, licm, regalloc, sccp, ssa, ub, unroll and vec.
    """
    stem, names = str(name).removesuffix(".c"), example_names()
    if stem not in names:
        raise InputError(
            f"There is no example {name!r}.{did_you_mean(stem, names)} "
            f"The examples are {', '.join(names)}."
        )
    source = (EXAMPLES / f"{stem}.c").read_text(encoding="utf-8")
    ir = (EXAMPLES / f"{stem}.ll").read_bytes()
    return Program(ir, f"{stem}.c", "c", source, origin=Origin(f"px.example({stem!r})"))
