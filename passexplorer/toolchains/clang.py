"""Has clang compile a file as far as its first pass, and says how it would go on."""

import functools
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from passexplorer.engine import compilers
from passexplorer.engine.compiler_jobs import OUTPUT, PLUGIN, TEXT, WORK, Process
from passexplorer.engine.limits import DEFAULT_LIMITS, Limits
from passexplorer.engine.overlay import View
from passexplorer.errors import InputError
from passexplorer.support import shell
from passexplorer.toolchains import commands, precompiled
from passexplorer.toolchains.commands import LLVM_MAJOR, Build, Command, values_of, without

# They make the IR readable, and link it to the source. Neither changes the code.
READABLE = ("-fno-discard-value-names", "-gline-tables-only")
_ADVICE = (
    "Install it with `sudo apt-get install clang-22`, `brew install llvm@22` or "
    "`conda install -c conda-forge clangxx=22`"
)
# The driver's options that choose the output, or write another file.
_OUTPUTS = (
    *("--", "-c", "-S", "-emit-llvm", "-pipe", "-MM?D", "-MP", "-M[FTQJ].+", "-Wp,-M.*"),
    *("-o(?!bj|pt|rder|penmp|ffload).+", "--output=.*", "--?save-(temps|stats).*"),
    *("-ftime-trace.*", "-fstack-usage", "-fsave-optimization-record.*"),
    *("-foptimization-record-.*", "--?no-integrated-cpp"),
)
_OUTPUTS_WITH_VALUES = ("-o", "--output", "-MF", "-MT", "-MQ", "-MJ", "--serialize-diagnostics")
_DEBUG_PATHS = ("-fdebug-prefix-map=.*", "-f(debug|file)-compilation-dir=.*")
# The rest are options of `clang -cc1`, the compiler proper.
_ACTIONS = ("-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc")
_SIDE_OUTPUTS = ("-fmodule-output=.*", "-stats-file=.*", "-ftime-trace.*", "-fcolor-diagnostics")
_SIDE_OUTPUTS_WITH_VALUES = (
    *("-o", "-dependency-file", "-serialize-diagnostic-file", "-opt-record-file"),
    *("-split-dwarf-output", "-header-include-file", "-diagnostic-log-file"),
    "-fdiagnostics-format",
)
_INCLUSIONS = ("-include", "-include-pch", "-imacros", "-fcuda-include-gpubinary")
_SYSTEM_FOLDERS = ("-isystem", "-internal-isystem", "-internal-externc-isystem")
_FOR_LLC = {
    "-ffunction-sections": "-function-sections",
    "-fdata-sections": "-data-sections",
    "-femulated-tls": "-emulated-tls",
    "-faddrsig": "-addrsig",
}
_FOR_LLC_WITH_VALUES = {"-mrelocation-model": "-relocation-model", "-target-abi": "-target-abi"}
_VECTOR_LIBRARIES = {"libmvec": "LIBMVEC", "SLEEF": "sleefgnuabi"}
_WARNING = re.compile(r"^[^ :]+: warning: (?!.*'linker' input unused)(.*?)(?: \[-W.*\])?$", re.M)
# How the driver prints a command: each word in quotes, with a backslash before ", \ and $.
_PRINTED_WORD = re.compile(r' "((?:[^"\\]|\\.)*)"', re.DOTALL)
_PRINTED_COMMAND = re.compile(f"^(?:{_PRINTED_WORD.pattern})+$", re.DOTALL | re.MULTILINE)
EMBEDS_BITCODE = re.compile("-fembed-bitcode(=all|=bitcode)?")
IN_A_SECOND_PROCESS = (
    "With -fembed-bitcode, clang generates code in a second process, which adds a copy of the IR "
    "and is told of few options. This is the first process, taken on through the back end."
)
_THINLTO_BACK_END = (
    "with -fthinlto-index it first imports functions from other files, and then runs the "
    "link-time passes"
)
_FATAL_WARNING = re.compile(r"^.*error: .*\[-Werror,.*\]$", re.MULTILINE)
_GPU_KEYWORDS = [f"-D__{k}__=__attribute__(({k}))" for k in ("global", "device", "host", "shared")]


class Jobs(NamedTuple):
    """What clang's driver would do."""

    # The words of each `clang -cc1` that reads one of the command's inputs, which they end with.
    compiles: list[list[str]]
    release: str  # such as 22.1.0
    printed: str

    @property
    def major(self) -> int:
        """The version of its LLVM."""
        return int(self.release.partition(".")[0])


def find() -> str:
    """The clang to use where the user has named none."""
    names = (f"clang-{LLVM_MAJOR}", "clang")
    return commands.default_compiler("PASSEXPLORER_CLANG", names, _ADVICE)


@functools.cache
def system_flags(clang: str) -> tuple[str, ...]:
    """Points conda-forge's clang at this machine's headers, which the user's code expects."""
    triple = compilers.run(Process((clang, "-dumpmachine")), DEFAULT_LIMITS).stdout.decode().strip()
    if "-conda-" not in triple or not Path("/usr/include/stdio.h").exists():
        return ()
    triple = triple.replace("-conda-", "-unknown-")
    return "--no-default-config", f"--target={triple}", "--sysroot=/", "--gcc-toolchain=/usr"


def without_outputs(args: Sequence[str]) -> tuple[str, ...]:
    """The arguments that say what to compile, and how."""
    kept = []
    # Debug information must name the real files, since it links the IR to them.
    for word in without(args, (*_OUTPUTS, *_DEBUG_PATHS), _OUTPUTS_WITH_VALUES):
        kept.append(re.sub("^-ffile-prefix-map=", "-fmacro-prefix-map=", word))
    return tuple(kept)


def command_for(language: str, source: str, args: Sequence[str], folder: str) -> Command:
    """The command behind `px.load`."""
    program = find()
    defaults = (*system_flags(program), "-O2", *READABLE, "-x", language)
    return Command(program, language, defaults, without_outputs(args), source, folder)


def at_level(build: Build, level: str) -> Command:
    """The command that runs default<level> in the place of a build's own pipeline."""
    command = build.command
    no_lto = ["-fno-lto"] * any(word.startswith("-flto") for word in command.args)
    args = precompiled.with_headers_instead(command.args, build.included_headers)
    return command.replace(args=(*args, f"-{level}", *no_lto))


def _commands_in(printed: str) -> Iterator[list[str]]:
    for line in _PRINTED_COMMAND.finditer(printed):
        yield [re.sub(r"(?s)\\(.)", r"\1", word) for word in _PRINTED_WORD.findall(line[0])]


def jobs_of(command: Command, inputs: Sequence[str], limits: Limits) -> Jobs:
    """Ask the driver, which runs nothing."""
    words = (*command.words, "-Wno-error=unused-command-line-argument", "-c", "-###", *inputs)
    process = Process(words, command.folder, command.environment)
    printed = shell.without_colours(os.fsdecode(compilers.run(process, limits).stderr))
    compiles, outputs = [], set[str]()
    for job in _commands_in(printed):
        if job[1:2] == ["-cc1"] and job[-1] not in outputs:
            compiles.append(job)
        outputs.update(values_of(job, "-o"))
    version = re.search(r"clang version (\d[\d.]*)", printed)
    complaints = "\n".join(re.findall(r"^[^ :]+: (?:error|warning|note): .*", printed, re.M))
    if not version:
        raise command.failure(complaints or printed or f"{command.program} is not clang.")
    return Jobs([] if ": error: " in complaints else compiles, version[1], complaints)


def _level(words: Sequence[str]) -> str:
    """The level that `clang -cc1` takes its words to mean, such as O2."""
    given = [word[2:] for word in words if re.fullmatch(r"-O(\d+|[sgz]|fast)?", word)] or ["0"]
    if given[-1].isdigit():
        return f"O{min(int(given[-1]), 3)}"
    return {"fast": "O3", "g": "O1", "": "O1"}.get(given[-1], f"O{given[-1]}")


def pipeline_of(words: Sequence[str]) -> str:
    """The named pipeline that `clang -cc1` builds for these words."""
    name = _level(words)
    if "-ffat-lto-objects" in words:
        return f"fatlto-pre-link<{name}>"
    kinds = {"-flto=thin": "thinlto-pre-link", "-flto=full": "lto-pre-link"}
    return f"{next((kinds[word] for word in words if word in kinds), 'default')}<{name}>"


def is_thinlto_back_end(words: Sequence[str]) -> bool:
    """Whether a command is one of those into which a distributed ThinLTO link is split."""
    return any(word.startswith("-fthinlto-index=") for word in words)


def _llvm_flags(words: Sequence[str]) -> Iterator[str]:
    yield from (_FOR_LLC[word] for word in words if word in _FOR_LLC)
    for ours, theirs in _FOR_LLC_WITH_VALUES.items():
        yield from (f"{theirs}={value}" for value in values_of(words, ours))
    for name in (word.partition("=")[2] for word in words if word.startswith("-fveclib=")):
        yield f"-vector-library={_VECTOR_LIBRARIES.get(name, name)}"


def _front_end(words: list[str], command: Command, text: bytes, *more: str) -> Process:
    """The compile, of `text` if the file no longer holds that."""
    if command.path and not command.finds_in_file(text):
        more = (*more, "-remap-file", f"{words[-1]};{TEXT}")
    if "-fmodules" in words:
        more = (*more, f"-fmodules-cache-path={WORK}/modules")
    return Process((*words[:-1], *more, words[-1]), command.folder, command.environment, text)


def _host(words: list[str]) -> tuple[str, ...]:
    kept = without(words[:-1], (*_ACTIONS, "-fmodules-reduced-bmi"), _INCLUSIONS)
    # CodeView would record this command, which is not the user's.
    quiet = ("-w", "-gno-codeview-command-line")
    # The source of a module's interface cannot be empty.
    kept = (word.removesuffix("-module") if word.endswith("c++-module") else word for word in kept)
    return (*kept, *quiet, "-S", "-o", "-", f"-fpass-plugin={PLUGIN}", commands.STANDARD_INPUT)


def _plain_ir(words: list[str], command: Command, text: bytes, limits: Limits) -> bytes:
    """The IR, from a clang that cannot load our plugin."""
    more = ("-emit-llvm", "-disable-llvm-passes", "-o", "-")
    done = compilers.run(_front_end([*without(words, _ACTIONS)], command, text, *more), limits)
    if done.returncode:
        raise command.failure(done.stderr.decode(errors="replace"))
    return done.stdout


def _compile(command: Command, text: bytes, limits: Limits) -> tuple[bytes, Build]:
    # The driver wants a file that exists, and it may be gone since it was loaded.
    if command.path and not (command.finds_in_file(text) or os.path.exists(command.path)):  # noqa: PTH110
        command = command.reading_standard_input()
    jobs = jobs_of(command, [command.source], limits)
    if not jobs.compiles:
        raise command.failure(jobs.printed)
    words = [*without(jobs.compiles[0], _SIDE_OUTPUTS, _SIDE_OUTPUTS_WITH_VALUES)]
    flags = [*_llvm_flags(words)]
    # An older clang adds options of its own, which LLVM may have dropped since.
    flags += values_of(words if jobs.major == LLVM_MAJOR else command.args, "-mllvm")
    # With this, clang would run no pass.
    while at := next((n for n, w in enumerate(words) if w.endswith("-print-pipeline-passes")), 0):
        del words[at - 1 : at + 1]
    if not set(words) & set(_ACTIONS) or "-fsyntax-only" in words:
        raise InputError(
            f"clang makes no IR, given {shlex.join(command.args)}. "
            "Leave out what stops it early, such as -E and -fsyntax-only."
        )
    notes = [f"clang says: {warning}." for warning in _WARNING.findall(jobs.printed)]
    if "-fcuda-is-device" in words and len(jobs.compiles) > 1:
        notes.append(
            f"This is the code for the device, {values_of(words, '-target-cpu')[0]}. "
            "For the host's, add --offload-host-only to the arguments."
        )
    if any(map(EMBEDS_BITCODE.fullmatch, command.args)):
        notes.append(IN_A_SECOND_PROCESS)
    captured = compilers.Captured(b"")
    obstacle = commands.obstacle_of_version(command, jobs.major)
    if "-disable-llvm-passes" in words or "-disable-llvm-optzns" in words:
        obstacle = "the command has -disable-llvm-passes"
    if is_thinlto_back_end(words):
        obstacle, words = _THINLTO_BACK_END, [*without(words, ["-fthinlto-index=.*"])]
    if not obstacle:
        process = _front_end(words, command, text, "-o", OUTPUT, f"-fpass-plugin={PLUGIN}")
        captured = compilers.capture(process, limits)
        if not captured.ir and ": error: " in captured.printed and "plugin" not in captured.printed:
            raise command.failure(captured.printed)
        if not captured.ir:
            obstacle = commands.obstacle_of_plugin(command, captured.printed)
    ir = captured.ir or _plain_ir(words, command, text, limits)
    host = () if obstacle else _host(words)
    build = Build(
        command, text, pipeline_of(words), captured.saved, host, obstacle, (*flags,), (*notes,)
    )
    folders = (Path(command.folder, f) for kind in _SYSTEM_FOLDERS for f in values_of(words, kind))
    return ir, build.replace(
        system_folders=tuple(map(os.path.normpath, folders)),
        version=f"clang {jobs.release}",
        included_headers=precompiled.headers_behind(words, command, limits),
    )


def compile_source(command: Command, text: bytes, limits: Limits) -> tuple[bytes, Build]:
    """The IR on which no pass has run."""
    try:
        return _compile(command, text, limits)
    except InputError as problem:
        if not re.search(r"cannot find (CUDA|libdevice|ROCm|HIP)", str(problem)):
            raise
    bare = command.replace(defaults=(*command.defaults, "-nogpuinc", "-nogpulib", *_GPU_KEYWORDS))
    ir, build = _compile(bare, text, limits)
    note = "clang found no CUDA or ROCm, so this was compiled without their headers and libraries."
    return ir, build.replace(notes=(*build.notes, note))


def note_on_fatal_warnings(printed: str) -> str:
    """What to say of a compile that printed this, if -Werror made it fail; and otherwise ""."""
    warnings = _FATAL_WARNING.findall(shell.without_colours(printed))
    if not warnings:
        return ""
    more = f" (and {len(warnings) - 1} more)" if warnings[1:] else ""
    return (
        "The command itself fails, and writes no code, since -Werror makes an error of a warning "
        f"from LLVM's passes: {warnings[0]}{more}. This is the code that it would make otherwise."
    )


def printed_by_whole_compile(build: Build, limits: Limits) -> str:
    """Compile to the end, as the user's own command does, and return the compiler's messages."""
    command = build.command
    if not command.is_on_disk(build.text):
        command = command.reading_standard_input()
    view = command.loaded_files.view() if command.loaded_files else View()
    words = (*command.words, "-S", "-o", OUTPUT, command.source)
    process = Process(words, command.folder, command.environment, build.text, view)
    return compilers.run(process, limits).stderr.decode(errors="replace")


def host_options(flags: Sequence[str], plugins: Sequence[str], switches: set[str]) -> list[str]:
    """Options of `clang -cc1` for some of a run's settings."""
    own = {"verify_each": "-llvm-verify-each", "debug_logging": "-fdebug-pass-manager"}
    return [
        *(word for flag in flags for word in ("-mllvm", flag)),
        *(word for path in plugins for word in ("-load", path, f"-fpass-plugin={path}")),
        *(own[name] for name in sorted(switches)),
    ]


def shell_words(command: Command, output: str, options: Sequence[str]) -> list[str]:
    """The command that prints the "assembly", the "optimised" IR, or the "initial" IR."""
    # With -flto, the driver would print IR. The compiler proper goes on to assembly.
    lto = ["-fno-lto", *(word for word in command.args if re.match("-f(no-)?lto(=|$)", word))][-1]
    kind = "-flto=thin" if lto == "-flto=thin" else "-flto=full"
    choice = {
        "assembly": ["-fno-lto", "-Xclang", kind, "-Xclang", "-flto-unit"] * (lto != "-fno-lto"),
        "optimised": ["-emit-llvm"],
        "initial": ["-emit-llvm", "-Xclang", "-disable-llvm-passes"],
    }
    device = ["--offload-device-only"] * (command.language in ("cuda", "hip"))
    more = (word for option in options for word in ("-Xclang", option))
    words = [command.program, *command.defaults, *device, *command.args, *more]
    return [*words, "-S", *choice[output], "-o", "-", command.source]
