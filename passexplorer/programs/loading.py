"""The ways to get a Program: from a file, from text, from a command, or from an object."""

import functools
import os
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path

from passexplorer.engine.limits import DEFAULT_LIMITS, Limits
from passexplorer.errors import InputError, did_you_mean
from passexplorer.ir.modules import is_mir
from passexplorer.programs import linking, pasted, sources
from passexplorer.programs.numba import Kernel, kernel_of
from passexplorer.programs.program import NO_FILE, Origin, PrintedModule, Program, with_origin
from passexplorer.support import files
from passexplorer.support.input_files import check_size, check_text, read_input
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.llvm_tools import OBJECT_EXTENSIONS
from passexplorer.toolchains.table import EXTENSIONS, source_compiler_for
from passexplorer.toolchains.toolchain import SourceCompiler

EXAMPLES = Path(__file__).parent / "examples"
# Other names that `from_source` takes for a language.
_SPELLINGS = {
    "cpp": "c++",
    "cxx": "c++",
    "ir": "llvm",
    "ll": "llvm",
    "rs": "rust",
    "objc": "objective-c",
}


def language_of(path: Path) -> str | None:
    """Return the language that a file's extension stands for, or None.

    Case matters only where it does to clang, as in .C.
    """
    return EXTENSIONS.get(path.suffix) or EXTENSIONS.get(path.suffix.lower())


def language_named(word: str) -> str | None:
    """Return the language that a word such as "C", "cpp" or "ll" stands for, or None."""
    language = _SPELLINGS.get(word.lower(), word.lower())
    return language if language in sources.LANGUAGES else None


def extension_of(language: str) -> str:
    """Return the usual extension of a file in a language, such as ".cpp"."""
    return next(extension for extension in EXTENSIONS if EXTENSIONS[extension] == language)


def read(path: Path) -> bytes:
    """Return a file's contents, or raise `InputError`. An example's name gets advice of its own."""
    if not os.path.lexists(path) and str(path) in example_names():
        raise InputError(f"There is no file {path}. Did you mean px.example('{path}')?")
    return read_input(path)


def program_from(
    data: bytes,
    name: str,
    language: str,
    limits: Limits,
    origin: Origin,
    *,
    will_be_run: bool = False,
) -> Program:
    """Return the program of some IR or source, which need not be what its file holds.

    Source is compiled by the default compiler. IR that is not a whole module is completed.
    """
    if source_compiler_for(language):
        check_size(len(data), name)
        check_text(data, name)
        return sources.compile_with_default_compiler(data, name, language, limits, origin)
    if origin.args:
        raise InputError(f"args go to a compiler, and {name} is IR already.")
    try:
        return Program(data, name, language, None, limits, origin, will_be_run=will_be_run)
    except InputError:
        completed = None if language == "mir" else pasted.complete_module(data, name, limits)
        if completed is None:
            raise
    ir, note = completed
    source = data.decode("utf-8-sig", "replace")
    return Program(ir, name, language, source, limits, origin._replace(notes=(note,)))


def _program_of_input(
    data: bytes,
    path: Path | None,
    language: str,
    args: Sequence[str],
    limits: Limits,
    *,
    will_be_run: bool = False,
) -> Program:
    """Return the program of a file's contents, or with no `path`, of text that the user gave."""
    words = shlex.split(args) if isinstance(args, str) else [os.fspath(word) for word in args]
    name = NO_FILE
    origin = Origin(args=tuple(words))
    if path:
        # A name that is not UTF-8 would not cross to LLVM.
        name = os.fsencode(path).decode(errors="replace")
        args_in_call = f", args={words!r}" if words else ""
        origin = origin._replace(call=f"px.load({str(path)!r}{args_in_call})", path=path)
        if path.suffix.lower() in OBJECT_EXTENSIONS:
            data = linking.bitcode_of(data, str(path), limits)
    return program_from(data, name, language, limits, origin, will_be_run=will_be_run)


def program_of_command(compilation: Compilation, limits: Limits, call: str) -> Program:
    """Return the program that a recorded command compiles. The program keeps the compilation.

    The compiler may be of any LLVM. `call` is the Python expression that records the command.
    """
    compiler = compilation.toolchain
    if isinstance(compiler, SourceCompiler):
        origin = Origin(
            call=f"{call}.program" if call else "",
            args=compilation.args,
            path=compilation.path,
            notes=compilation.notes,
            made_from=(compilation.listed_in,) if compilation.listed_in else (),
        )
        return sources.compile_program(compilation, compilation.title, limits, origin)
    if compilation.path is None:
        raise InputError(
            f"{compiler.name} compiles its program piece by piece as it runs it, so there is no "
            "one module to run passes on. Give a Snapshot of the trace instead."
        )
    program = _program_of_input(
        compilation.text,
        files.as_typed(compilation.path),
        compilation.language,
        (),
        limits,
        # Another LLVM's tool may read what ours cannot.
        will_be_run=compiler.needs_log(compilation),
    )
    notes = (*program.origin.notes, *compilation.notes)
    tool_line = compilation.replace(text=b"")
    return with_origin(program, program.origin._replace(notes=notes, tool_line=tool_line))


def _is_source_file(what: object) -> bool:
    """Whether something that `load` is given is the path of a file that needs a compiler."""
    if not isinstance(what, str | os.PathLike):
        return False
    return source_compiler_for(language_of(Path(what)) or "") is not None


def _load_and_link(parts: Sequence[object], args: Sequence[str], limits: Limits) -> Program:
    """Load several programs, and link them. `args` are for those that are source, if any is."""
    has_source = any(map(_is_source_file, parts))
    programs = []
    for part in parts:
        takes_args = _is_source_file(part) or not has_source
        programs.append(load_within(part, args if takes_args else (), limits))
    return linking.link_programs(programs, limits)


def _program_of_kernel(kernel: Kernel, call: str, limits: Limits) -> Program:
    """Have Numba compile a function, and return the program of its IR."""
    origin = Origin(call, kernel=kernel)
    name = kernel.function.__name__
    return Program(kernel.ir(limits), name, "python", kernel.source, limits, origin)


def recompile_kernel(program: Program, change: Callable[[Kernel], Kernel]) -> Program:
    """Return a Numba program compiled again, after a change to its options or its signature."""
    assert program.origin.kernel
    kernel = change(program.origin.kernel)
    options = ", ".join(f"{name}={value!r}" for name, value in kernel.options.items() if value)
    call = f"px.load(numba.jit({options})({program.name}.py_func), signature={kernel.spelled!r})"
    return _program_of_kernel(kernel, call, DEFAULT_LIMITS)


def _load_file(
    what: str | os.PathLike[str], args: Sequence[str], limits: Limits, *, will_be_run: bool
) -> Program:
    """Read a file as a Program, in the language that its extension names."""
    looks_like_code = isinstance(what, str) and any(mark in what for mark in "\n{;")
    if looks_like_code and not os.path.lexists(what):
        raise InputError("This is source text, not a path. Use px.from_source(text, language).")
    path = files.with_home(what)
    data = read(path)
    language = language_of(path)
    if not language:
        raise InputError(
            f"The extension of {files.printable(path)} does not tell its language. Use one of "
            f"{' '.join(EXTENSIONS)}, or px.from_source(text, language). A compiler's log is "
            "opened by px.read_log, and a saved trace by px.read_trace."
        )
    return _program_of_input(data, path, language, args, limits, will_be_run=will_be_run)


def load_within(
    what: object,
    args: Sequence[str],
    limits: Limits,
    signature: object = None,
    *,
    will_be_run: bool = False,
) -> Program:
    """Do as `load` does, within a run's limits. With `will_be_run`, a file's IR is not checked."""
    if isinstance(what, Program):
        if args:
            raise InputError(f"args go to a compiler, and {what.name} is compiled already.")
        return what
    # Classes are compared by name, since their packages are slow to import, or are not installed.
    classes = {f"{base.__module__}.{base.__name__}" for base in type(what).__mro__}
    if "numba.core.registry.CPUDispatcher" in classes and not args:
        kernel = kernel_of(what, signature)
        call = f"px.load({kernel.function.__name__}, signature={kernel.spelled!r})"
        return _program_of_kernel(kernel, call, limits)
    if signature is not None:
        raise InputError(f"A signature is for a numba.jit function, not for {type(what)}.")
    if isinstance(what, PrintedModule):
        text = what.module
        language = "mir" if is_mir(text) else "llvm"
        origin = what.program_origin._replace(args=tuple(args))
        return program_from(text.encode(), NO_FILE, language, limits, origin)
    if classes & {"llvmlite.ir.module.Module", "llvmlite.binding.module.ModuleRef"}:
        return _program_of_input(str(what).encode(), None, "llvm", args, limits)
    if isinstance(what, list | tuple):
        return _load_and_link(what, args, limits)
    if isinstance(what, str | os.PathLike):
        return _load_file(what, args, limits, will_be_run=will_be_run)
    raise InputError(
        f"Expected a path or a list of them, a Program, a Snapshot, an llvmlite module or a "
        f"numba.jit function, not {type(what)}."
    )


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
    """Encode text as UTF-8. The escapes with which Python reads other bytes become those again."""
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError as problem:
        raise InputError(f"The source is not valid text: {problem}.") from None


def from_source(text: str, language: str = "llvm", *, args: Sequence[str] = ()) -> Program:
    """Make a program from text in llvm, mir, c, c++ or rust. `args` go to the compiler."""
    if not isinstance(text, str):
        raise InputError(f"Expected source text, not {type(text)}. For a file, use px.load.")
    known_language = language_named(str(language))
    if known_language is None:
        choices = ", ".join(sources.LANGUAGES)
        raise InputError(f"The language must be one of {choices}, not {language!r}.")
    return _program_of_input(_bytes_of(text), None, known_language, args, DEFAULT_LIMITS)


def example_names() -> list[str]:
    """Return the names that `example` takes."""
    return sorted(path.stem for path in EXAMPLES.glob("*.ll"))


@functools.cache
def example(name: str) -> Program:
    """Return a small C program that shows one optimisation. It is compiled, so needs no clang.

    The names are calls, gvn, inline, licm, regalloc, sccp, ssa, ub, unroll and vec.
    """
    stem = str(name).removesuffix(".c")
    names = example_names()
    if stem not in names:
        raise InputError(
            f"There is no example {name!r}.{did_you_mean(stem, names)} "
            f"The examples are {', '.join(names)}."
        )
    source = (EXAMPLES / f"{stem}.c").read_text(encoding="utf-8")
    ir = (EXAMPLES / f"{stem}.ll").read_bytes()
    return Program(ir, f"{stem}.c", "c", source, origin=Origin(f"px.example({stem!r})"))
