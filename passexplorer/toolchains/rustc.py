"""Has rustc compile a crate as far as LLVM's first pass, and says how it would go on."""

import functools
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from passexplorer.engine import compilers, file_access
from passexplorer.engine.compiler_jobs import PLUGIN, WORK, Process
from passexplorer.engine.limits import DEFAULT_LIMITS, Limits
from passexplorer.toolchains import commands
from passexplorer.toolchains.commands import STANDARD_INPUT, Build, Command, without

READABLE = ("-Cdebuginfo=line-tables-only",)
# Left alone, rustc leaves a small public function for other crates to compile.
_EVERY_PUBLIC_FUNCTION = "-Zcross-crate-inline-threshold=never"
# rustc keeps the names of values and constants only when it is asked for IR.
_KEEP_NAMES = "-Zfewer-names=no"
_DEAD_CODE = "-Clink-dead-code"
_LONG_FORMS = {"--codegen": "-C", "--warn": "-W", "--allow": "-A", "--deny": "-D", "--forbid": "-F"}
_WITH_VALUES = (
    *("--cfg", "--check-cfg", "--crate-type", "--crate-name", "--edition", "--emit", "--print"),
    *("--out-dir", "--target", "--cap-lints", "--extern", "--sysroot", "--error-format", "--json"),
    *("--color", "--diagnostic-width", "--remap-path-prefix", "--force-warn", "--explain"),
)
_OUTPUTS = (
    *("--(emit|print|out-dir|error-format|json|color)=.*", "-o.*"),
    *(
        "-C(incremental|save-temps|codegen-units|extra-filename).*",
        "-Z(dump-|self-profile|nll-facts).*",
    ),
)
_DONE_BEFORE = (
    "rustc optimises its own MIR before LLVM starts: it has inlined small functions, propagated "
    "constants and copies, and split up aggregates. Those are not steps here."
)
_FOR_GDB = (
    "Line tables were added, to link the IR to the source, so the C function main has one more "
    "load, of GDB's scripts. With -Cdebuginfo=0 it has not."
)
_KEEPS_UNUSED = (
    f"{_DEAD_CODE} was added, to keep public functions that nothing calls. It keeps others too, "
    "so rustc -O may inline otherwise."
)
_IN_UNITS = (
    "This is the crate as one unit, as `rustc --emit=asm` compiles it. To build an executable or "
    "a library, rustc splits it into several unless codegen-units is 1, and may inline otherwise."
)


def find() -> str:
    """The rustc to use where the user has named none."""
    return commands.default_compiler("PASSEXPLORER_RUSTC", ("rustc",), "Install it with rustup")


def joined(args: Sequence[str]) -> Iterator[str]:
    """Each option and its value as one word."""
    remaining = iter(args)
    for word in remaining:
        name, equals, value = word.partition("=")
        if name in _LONG_FORMS:
            word = _LONG_FORMS[name] + (value if equals else "")
        if re.fullmatch(r"-[CZLlWADFo]", word):
            word += next(remaining, "")
        elif word in _WITH_VALUES:
            word += f"={next(remaining, '')}"
        if word.startswith(("-C", "-Z")):
            name, equals, value = word.partition("=")
            word = name.replace("_", "-") + equals + value
        yield "-Copt-level=3" if word == "-O" else "-Cdebuginfo=2" if word == "-g" else word


def without_outputs(args: Sequence[str]) -> tuple[str, ...]:
    """The arguments that say what to compile, and how."""
    return tuple(without(joined(args), _OUTPUTS))


def command_for(source: str, text: bytes, args: Sequence[str], folder: str) -> Command:
    """The command behind `px.load`."""
    name = "source" if source == STANDARD_INPUT else Path(source).stem
    has_main = re.search(rb"^(pub )?fn main\s*\(", text, re.MULTILINE)
    # rustc refuses each if it is given twice. Without them, it takes edition 2015.
    chosen = {
        "--edition": "2021",
        "--crate-name": re.sub(r"\W", "_", name, flags=re.ASCII),
        "--crate-type": "bin" if has_main else "lib",
    }
    own = without_outputs(args)
    unsaid = (f"{k}={v}" for k, v in chosen.items() if not any(a.startswith(k) for a in own))
    defaults = (*unsaid, "-Copt-level=3", *READABLE, _EVERY_PUBLIC_FUNCTION)
    # A program has only what main reaches.
    uses = Counter(re.findall(rb"\w+", text))
    public = re.findall(rb'\bpub (?:const |unsafe |extern "C" )*fn (?!main\b)(\w+)', text)
    if has_main and any(uses[name] == 1 for name in public):
        defaults += (_DEAD_CODE,)
    return Command(find(), "rust", defaults, own, source, folder)


def at_level(build: Build, level: str) -> Command:
    """The command that runs default<level> in the place of a build's own pipeline."""
    kept = without(build.command.args, ["-C(linker-plugin-)?lto.*"])
    return build.command.replace(args=(*kept, f"-Copt-level={level[1:]}"))


class _Identity(NamedTuple):
    program: str  # the one behind what may be rustup's proxy
    major: int  # of its LLVM
    version: str
    # Being let to load a plugin changes how rustc mangles names. These change that back.
    mangling: tuple[str, ...]


@functools.cache
def _examine(program: str, _modified: int, environment: tuple[tuple[str, str], ...]) -> _Identity:
    def ask(*words: str, text: bytes = b"") -> bytes:
        process = Process((program, *words), "", environment, text)
        return compilers.run(process, DEFAULT_LIMITS).stdout

    described = ask("-vV").decode(errors="replace")
    major = re.search(r"LLVM version: (\d+)", described)
    sample = ask(
        "--crate-type=lib", "--emit=llvm-ir=-", f"--out-dir={WORK}", "-", text=b"pub fn f() {}"
    )
    legacy = ("-Zunstable-options", "-Csymbol-mangling-version=legacy") * (b"@_ZN" in sample)
    version = " ".join(described.split()[:2])
    return _Identity(program, int(major[1]) if major else 0, version, legacy)


def _identify(command: Command) -> _Identity:
    """The rustc that a command runs now. rustup chooses it by files that may have changed."""
    folder = command.folder if os.path.isdir(command.folder) else ""  # noqa: PTH112
    process = Process((command.program, "--print=sysroot"), folder, command.environment)
    with file_access.with_users_files():
        if (done := compilers.run(process, DEFAULT_LIMITS)).returncode:
            raise command.failure(done.stderr.decode(errors="replace"))
        real = Path(os.fsdecode(done.stdout).strip(), "bin/rustc")
        program = real if real.is_file() else Path(command.program)
        return _examine(str(program), program.stat().st_mtime_ns, command.environment)


def major_of(command: Command) -> int:
    """The version of its rustc's LLVM."""
    return _identify(command).major


def notes_on(command: Command) -> list[str]:
    """How a trace of a command differs from what its user may expect."""
    is_optimised = not pipeline_of(command).endswith("<O0>")
    return [_DONE_BEFORE] * is_optimised + [_IN_UNITS] * command.is_whole


def _value(command: Command, option: str, default: str = "") -> str:
    given = (word.partition("=") for word in command.words)
    return [default, *(value or "yes" for name, _, value in given if name == option)][-1]


def pipeline_of(command: Command) -> str:
    """The named pipeline that rustc builds for a command."""
    lto = _value(command, "-Clto", "no")
    kind = "default" if lto in ("no", "n", "off", "false") else "lto-pre-link"
    if lto == "thin" or _value(command, "-Clinker-plugin-lto"):
        kind = "thinlto-pre-link"
    return f"{kind}<O{_value(command, '-Copt-level', '0')}>"


def _llvm_flags(command: Command) -> Iterator[str]:
    model = _value(command, "-Crelocation-model", "pic")
    yield f"-relocation-model={'pic' if model == 'pie' else model}"
    for word in command.args:
        if word.startswith("-Cllvm-args="):
            yield from word.partition("=")[2].split()


def _stable(words: Sequence[str]) -> list[str]:
    """For a rustc that does not load our plugin, and so runs as it was released."""
    return [_DEAD_CODE if word == _EVERY_PUBLIC_FUNCTION else word for word in words]


def compile_source(command: Command, text: bytes, limits: Limits) -> tuple[bytes, Build]:
    """The IR on which no pass has run."""
    program, major, version, mangling = _identify(command)
    obstacle = commands.obstacle_of_version(command, major)
    if _value(command, "-Cno-prepopulate-passes"):
        obstacle = "the command has -Cno-prepopulate-passes"
    if command.path and not command.finds_in_file(text):
        command = command.reading_standard_input()
    scratch = (f"--out-dir={WORK}", "-Ccodegen-units=1")
    loading = ("--emit=asm", _KEEP_NAMES, f"-Zllvm-plugins={PLUGIN}", *scratch)

    def process(*words: str) -> Process:
        return Process((program, *words, command.source), command.folder, command.environment, text)

    captured = compilers.Captured(b"")
    if not obstacle:
        captured = compilers.capture(process(*mangling, *command.words[1:], *loading), limits)
        if not captured.ir and "plugin" not in captured.printed:
            raise command.failure(captured.printed)
        if not captured.ir:
            obstacle = commands.obstacle_of_plugin(command, captured.printed)
    if not (ir := captured.ir):
        command = command.replace(defaults=tuple(_stable(command.defaults)))
        plain = ("--emit=llvm-ir=-", "-Cno-prepopulate-passes", *scratch)
        done = compilers.run(process(*command.words[1:], *plain), limits)
        if done.returncode:
            raise command.failure(done.stderr.decode(errors="replace"))
        ir = done.stdout
    for_llvm = (w for w in command.words if w.startswith(("-C", "-Z", "--target=", "--sysroot=")))
    empty = ("--crate-type=lib", "-Zcrate-attr=no_std", STANDARD_INPUT)
    host = (program, *for_llvm, *loading, *empty)
    pipeline = pipeline_of(command)
    notes = notes_on(command) + [_KEEPS_UNUSED] * (_DEAD_CODE in command.defaults)
    has_own_level = any(word.startswith("-Cdebuginfo") for word in command.args)
    notes += [_FOR_GDB] * (b"load volatile i8, ptr @__rustc_debug_gdb" in ir and not has_own_level)
    flags = tuple(_llvm_flags(command))
    return ir, Build(
        command,
        text,
        pipeline,
        captured.saved,
        () if obstacle else host,
        obstacle,
        flags,
        (*notes,),
        version=version,
    )


def host_options(flags: Sequence[str], plugins: Sequence[str], switches: set[str]) -> list[str]:
    """Options of rustc for some of a run's settings. It has none for `switches` or `plugins`."""
    assert not plugins
    assert not switches
    return [f"-Cllvm-args={flag}" for flag in flags]


def shell_words(command: Command, output: str, options: Sequence[str]) -> list[str]:
    """The command that prints the "assembly", the "optimised" IR, or the "initial" IR."""
    choice = {
        "assembly": ["--emit=asm=-", _KEEP_NAMES],
        "optimised": ["--emit=llvm-ir=-"],
        "initial": ["--emit=llvm-ir=-", "-Cno-prepopulate-passes"],
    }
    is_unstable = output == "assembly" or _EVERY_PUBLIC_FUNCTION in command.words
    start = command.words
    if is_unstable:
        program, *args = command.words
        start = ("env", "RUSTC_BOOTSTRAP=1", program, *_identify(command).mangling, *args)
    return [*start, *options, "-Ccodegen-units=1", *choice[output], command.source]
