"""Asks clang's driver what it would run, and reads its options and those of `clang -cc1`."""

import functools
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from passexplorer.engine import compilers
from passexplorer.engine.compiler_jobs import Process
from passexplorer.engine.limits import DEFAULT_LIMITS, Limits
from passexplorer.support import shell
from passexplorer.toolchains import installed, precompiled
from passexplorer.toolchains.compilation import STANDARD_INPUT, Compilation
from passexplorer.toolchains.installed import LLVM_MAJOR
from passexplorer.toolchains.options import values_of, without_options

# These make the IR readable, and link it to the source. Neither changes the code.
READABLE_IR_ARGUMENTS = ("-fno-discard-value-names", "-gline-tables-only")
_HOW_TO_INSTALL = (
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
# How the driver prints a command: each word in quotes, with a backslash before ", \ and $.
_PRINTED_WORD = re.compile(r' "((?:[^"\\]|\\.)*)"', re.DOTALL)
_PRINTED_COMMAND = re.compile(f"^(?:{_PRINTED_WORD.pattern})+$", re.DOTALL | re.MULTILINE)
_DRIVER_MESSAGE = re.compile(r"^[^ :]+: (?:error|warning|note): .*", re.MULTILINE)
_UNUSED_OPTION = "argument unused during compilation"
CHOOSES_THE_LINKER = "-fuse-ld=.*|--ld-path=.*"
# We stop a command before its link, and -Werror must not mind the link's options that are left.
ALLOW_UNUSED_ARGUMENTS = "-Wno-error=unused-command-line-argument"
_PIPELINES_BEFORE_THE_LINK = {"-flto=thin": "thinlto-pre-link", "-flto=full": "lto-pre-link"}

EMBEDS_BITCODE = re.compile("-fembed-bitcode(=all|=bitcode)?")
NOTE_ON_EMBEDDED_BITCODE = (
    "With -fembed-bitcode, clang generates code in a second process, which adds a copy of the IR "
    "and is told of few options. This is the first process, taken on through the back end."
)


class DriverPlan(NamedTuple):
    """What clang's driver would do for a command."""

    # The words of each `clang -cc1` that reads one of the command's inputs, which is its last word.
    compiles: list[list[str]]
    # clang's release, such as 22.1.0.
    release: str
    # The driver's errors, warnings and notes.
    messages: str


def default_clang() -> str:
    """Return the path of the clang to use when the user names none."""
    names = (f"clang-{LLVM_MAJOR}", "clang")
    return installed.default_compiler("PASSEXPLORER_CLANG", names, _HOW_TO_INSTALL)


@functools.cache
def system_flags(clang: str) -> tuple[str, ...]:
    """Return the flags, if any, that point conda-forge's clang at this machine's headers."""
    triple = compilers.run(Process((clang, "-dumpmachine")), DEFAULT_LIMITS).stdout.decode().strip()
    if "-conda-" not in triple or not Path("/usr/include/stdio.h").exists():
        return ()
    triple = triple.replace("-conda-", "-unknown-")
    return "--no-default-config", f"--target={triple}", "--sysroot=/", "--gcc-toolchain=/usr"


def without_outputs(args: Sequence[str]) -> tuple[str, ...]:
    """Return the driver's arguments without those that choose the output or write a file."""
    # Debug information must name the real files, since it links the IR to them.
    kept = without_options(args, (*_OUTPUTS, *_DEBUG_PATHS), _OUTPUTS_WITH_VALUES)
    return tuple(re.sub("^-ffile-prefix-map=", "-fmacro-prefix-map=", word) for word in kept)


def reading_standard_input(compilation: Compilation) -> Compilation:
    """Return a copy that reads its source from a pipe, and still finds the headers beside it."""
    if compilation.path is None:
        return compilation
    language = "ir" if compilation.language == "llvm" else compilation.language
    args = (*compilation.args, "-x", language, f"-iquote{compilation.path.parent}")
    return compilation.replace(args=args, source=STANDARD_INPUT)


def commands_in(printed: str) -> Iterator[list[str]]:
    """Yield the words of each command that `clang -###` printed."""
    for line in _PRINTED_COMMAND.finditer(printed):
        yield [re.sub(r"(?s)\\(.)", r"\1", word) for word in _PRINTED_WORD.findall(line[0])]


def _printed_plan(compilation: Compilation, more_words: Sequence[str], limits: Limits) -> str:
    """Return all that `clang -###` prints for a compilation's words and some more."""
    words = (*compilation.words, ALLOW_UNUSED_ARGUMENTS, "-###", *more_words)
    process = Process(words, compilation.folder, compilation.environment)
    return shell.without_colours(os.fsdecode(compilers.run(process, limits).stderr))


def ask_driver(compilation: Compilation, inputs: Sequence[str], limits: Limits) -> DriverPlan:
    """Return what the driver would run for a compilation's words and these inputs."""
    printed = _printed_plan(compilation, ["-c", *inputs], limits)
    compiles = []
    intermediate_files: set[str] = set()
    for command in commands_in(printed):
        if command[1:2] == ["-cc1"] and command[-1] not in intermediate_files:
            compiles.append(command)
        intermediate_files.update(values_of(command, "-o"))
    version = re.search(r"clang version (\d[\d.]*)", printed)
    messages = "\n".join(_DRIVER_MESSAGE.findall(printed))
    if not version:
        raise compilation.error(messages or printed or f"{compilation.program} is not clang.")
    return DriverPlan([] if ": error: " in messages else compiles, version[1], messages)


def without_warnings_on_link_options(
    messages: str, compilation: Compilation, inputs: Sequence[str], limits: Limits
) -> str:
    """Return the messages of `ask_driver`, without those that call an option of the link unused.

    `ask_driver` adds -c, which causes them. So the driver is asked again, without that.
    """
    if _UNUSED_OPTION not in messages:
        return messages
    # If the linker that is named is not installed, the driver says only that.
    args = without_options(compilation.args, [CHOOSES_THE_LINKER])
    with_link = _printed_plan(compilation.replace(args=tuple(args)), inputs, limits)
    if ": error: " in with_link:
        return messages
    lines = messages.splitlines()
    return "\n".join(line for line in lines if _UNUSED_OPTION not in line or line in with_link)


def plan_for_source(compilation: Compilation, limits: Limits) -> tuple[Compilation, DriverPlan]:
    """Ask the driver about a compilation's source. Raises `InputError` if it refuses the command.

    The driver wants a file that exists. If the source's is gone, the compilation that is returned
    reads standard input.
    """
    path = compilation.path
    if path and not (compilation.is_text_read_from_file() or os.path.exists(path)):  # noqa: PTH110
        compilation = reading_standard_input(compilation)
    plan = ask_driver(compilation, [compilation.source], limits)
    if not plan.compiles:
        raise compilation.error(plan.messages)
    return compilation, plan


def _level_of(cc1_words: Sequence[str]) -> str:
    """Return the level that `clang -cc1` takes its words to mean, such as O2."""
    levels = [word[2:] for word in cc1_words if re.fullmatch(r"-O(\d+|[sgz]|fast)?", word)]
    level = levels[-1] if levels else "0"
    if level.isdigit():
        return f"O{min(int(level), 3)}"
    return {"fast": "O3", "g": "O1", "": "O1"}.get(level, f"O{level}")


def _pipeline_of(cc1_words: Sequence[str]) -> str:
    """Return the named pipeline that `clang -cc1` builds for its words, such as default<O2>."""
    level = _level_of(cc1_words)
    if is_thinlto_back_end(cc1_words):
        # A link has no pipelines for size, and goes by the functions' attributes.
        return f"thinlto<{'O2' if level in ('Os', 'Oz') else level}>"
    if "-ffat-lto-objects" in cc1_words:
        return f"fatlto-pre-link<{level}>"
    for word in cc1_words:
        if word in _PIPELINES_BEFORE_THE_LINK:
            return f"{_PIPELINES_BEFORE_THE_LINK[word]}<{level}>"
    return f"default<{level}>"


def _knob_values_of(cc1_words: Sequence[str], llvm_major: int) -> tuple[tuple[str, bool], ...]:
    """Return the value that `clang -cc1` gives some switches of `Tuning`, for its words."""

    def is_on(feature: str, *, by_default: bool = False) -> bool:
        """Whether the last of -fFEATURE and -fno-FEATURE is the first of the two."""
        choices = [word for word in cc1_words if word in (f"-f{feature}", f"-fno-{feature}")]
        return choices[-1] == f"-f{feature}" if choices else by_default

    unrolls = is_on("unroll-loops", by_default=_level_of(cc1_words) not in ("O0", "O1"))
    values = {
        "loop_vectorization": "-vectorize-loops" in cc1_words,
        "slp_vectorization": "-vectorize-slp" in cc1_words,
        "loop_unrolling": unrolls,
        # clang has one option for both.
        "loop_interleaving": unrolls,
        "merge_functions": is_on("merge-functions"),
    }
    if llvm_major == LLVM_MAJOR:
        values["loop_interchange"] = is_on("loop-interchange")
        values["loop_fusion"] = is_on("experimental-loop-fusion")
        values["devirtualize_speculatively"] = is_on("devirtualize-speculatively")
    return tuple(values.items())


def with_details_from_driver(
    compilation: Compilation, cc1_words: Sequence[str], release: str, limits: Limits
) -> Compilation:
    """Return a copy with the version, the pipeline and the headers that the driver has told of."""
    llvm_major = int(release.partition(".")[0])
    pipeline, link = _pipeline_of(cc1_words), compilation.link
    whole_pipeline = link.pipeline(pipeline, compilation.args) if link else ""
    knob_values = _knob_values_of(cc1_words, llvm_major)
    if link and whole_pipeline:
        knob_values = tuple(link.knob_values(dict(knob_values), compilation.args).items())
    return compilation.replace(
        link=link if whole_pipeline else None,
        version=f"clang {release}",
        llvm_major=llvm_major,
        knob_values=knob_values,
        pipeline=whole_pipeline or pipeline,
        included_headers=precompiled.headers_behind(cc1_words, compilation, limits),
    )


def is_thinlto_back_end(words: Sequence[str]) -> bool:
    """Whether a command is one of those into which a distributed ThinLTO link is split."""
    return any(word.startswith("-fthinlto-index=") for word in words)
