"""Has `clang -cc1`, the compiler proper, compile a file as far as its first pass."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from passexplorer.engine import compilers
from passexplorer.engine.compiler_jobs import OUTPUT, PLUGIN, TEXT, WORK, Process
from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError
from passexplorer.support import shell
from passexplorer.toolchains import clang_driver, hosting
from passexplorer.toolchains.clang_driver import DriverPlan
from passexplorer.toolchains.compilation import STANDARD_INPUT, Compilation, FrontEndOutput
from passexplorer.toolchains.installed import LLVM_MAJOR
from passexplorer.toolchains.options import values_of, without_options
from passexplorer.toolchains.toolchain import SourceCompiler

# The options with which `clang -cc1` generates IR, and says what to write.
_ACTIONS = ("-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc")
_SIDE_OUTPUTS = ("-fmodule-output=.*", "-stats-file=.*", "-ftime-trace.*", "-fcolor-diagnostics")
_SIDE_OUTPUTS_WITH_VALUES = (
    *("-o", "-dependency-file", "-serialize-diagnostic-file", "-opt-record-file"),
    *("-split-dwarf-output", "-header-include-file", "-diagnostic-log-file"),
    "-fdiagnostics-format",
)
_INCLUSIONS = ("-include", "-include-pch", "-imacros", "-fcuda-include-gpubinary")
_SYSTEM_FOLDERS = ("-isystem", "-internal-isystem", "-internal-externc-isystem")
# llc's spelling of some of the options of `clang -cc1`.
_FOR_LLC = {
    "-ffunction-sections": "-function-sections",
    "-fdata-sections": "-data-sections",
    "-femulated-tls": "-emulated-tls",
    "-faddrsig": "-addrsig",
}
_FOR_LLC_WITH_VALUES = {"-mrelocation-model": "-relocation-model", "-target-abi": "-target-abi"}
_VECTOR_LIBRARIES = {"libmvec": "LIBMVEC", "SLEEF": "sleefgnuabi"}
_WARNING = re.compile(r"^[^ :]+: warning: (?!.*'linker' input unused)(.*?)(?: \[-W.*\])?$", re.M)
_GPU_KEYWORDS = [
    f"-D__{keyword}__=__attribute__(({keyword}))"
    for keyword in ("global", "device", "host", "shared")
]


def _llvm_flags(cc1_words: Sequence[str], compilation: Compilation) -> Iterator[str]:
    """Yield the options of opt and llc that say the same as some of the compiler's."""
    yield from (_FOR_LLC[word] for word in cc1_words if word in _FOR_LLC)
    for cc1_option, llc_option in _FOR_LLC_WITH_VALUES.items():
        yield from (f"{llc_option}={value}" for value in values_of(cc1_words, cc1_option))
    for word in cc1_words:
        if word.startswith("-fveclib="):
            library = word.removeprefix("-fveclib=")
            yield f"-vector-library={_VECTOR_LIBRARIES.get(library, library)}"
    if compilation.llvm_major == LLVM_MAJOR:
        yield from values_of(cc1_words, "-mllvm")
    else:
        # An older driver adds options of its own, which LLVM may have dropped since.
        yield from values_of(compilation.args, "-mllvm")


def _without_pipeline_printing(cc1_words: Sequence[str]) -> list[str]:
    """Return the words without `-mllvm -print-pipeline-passes`, with which no pass would run."""
    kept: list[str] = []
    for word in cc1_words:
        if kept and word.endswith("-print-pipeline-passes"):
            kept.pop()
        else:
            kept.append(word)
    return kept


def _process(cc1_words: list[str], compilation: Compilation, *options: str) -> Process:
    """Return the process that compiles the compilation's text, with more options."""
    *start, source = cc1_words
    words = [*start, *options]
    if compilation.path and not compilation.is_text_read_from_file():
        words += ["-remap-file", f"{source};{TEXT}"]
    if "-fmodules" in cc1_words:
        words.append(f"-fmodules-cache-path={WORK}/modules")
    return Process((*words, source), compilation.folder, compilation.environment, compilation.text)


def _host_words(cc1_words: list[str]) -> tuple[str, ...]:
    """Return the command that compiles an empty source in the same way, with our plugin loaded.

    A step of a distributed link keeps its input, which its index knows by name.
    """
    kept = without_options(cc1_words[:-1], (*_ACTIONS, "-fmodules-reduced-bmi"), _INCLUSIONS)
    # The source of a module's interface cannot be empty.
    kept = [word.removesuffix("-module") if word.endswith("c++-module") else word for word in kept]
    # CodeView would record this command, which is not the user's.
    quiet = ("-w", "-gno-codeview-command-line")
    if clang_driver.is_thinlto_back_end(cc1_words):
        return (*kept, *quiet, "-S", "-o", "-", cc1_words[-1])
    return (*kept, *quiet, "-S", "-o", "-", f"-fpass-plugin={PLUGIN}", STANDARD_INPUT)


def _capture_without_plugin(
    cc1_words: list[str], compilation: Compilation, limits: Limits
) -> compilers.CapturedModule:
    """Return the IR on which no pass has run, from a clang that cannot load our plugin."""
    printing = ("-emit-llvm", "-disable-llvm-passes", "-o", "-")
    process = _process(without_options(cc1_words, _ACTIONS), compilation, *printing)
    done = compilers.run(process, limits)
    printed = done.stderr.decode(errors="replace")
    if done.returncode:
        raise compilation.error(printed)
    return compilers.CapturedModule(done.stdout, b"", printed)


def _notes_on(
    compilation: Compilation, plan: DriverPlan, cc1_words: list[str], limits: Limits
) -> Iterator[str]:
    """Yield the driver's warnings, and a note if this is only one of the processes that it runs."""
    messages = clang_driver.without_warnings_on_link_options(
        plan.messages, compilation, [compilation.source], limits
    )
    yield from (f"clang says: {warning}." for warning in _WARNING.findall(messages))
    if "-fcuda-is-device" in cc1_words and len(plan.compiles) > 1:
        yield (
            f"This is the code for the device, {values_of(cc1_words, '-target-cpu')[0]}. "
            "For the host's, add --offload-host-only to the arguments."
        )
    if any(map(clang_driver.EMBEDS_BITCODE.fullmatch, compilation.args)):
        yield clang_driver.NOTE_ON_EMBEDDED_BITCODE


def _why_not_hosted(compilation: Compilation, cc1_words: list[str]) -> str:
    """Say why there is no use in trying to load our plugin; "" if there is."""
    reason = hosting.reason_from_version(compilation)
    if "-disable-llvm-passes" in cc1_words or "-disable-llvm-optzns" in cc1_words:
        return "the command has -disable-llvm-passes"
    return reason


def _system_folders(cc1_words: list[str], working_folder: str) -> tuple[str, ...]:
    """Return the folders of system headers that a `clang -cc1` command names, as full paths."""
    folders = (folder for option in _SYSTEM_FOLDERS for folder in values_of(cc1_words, option))
    return tuple(os.path.normpath(Path(working_folder, folder)) for folder in folders)


def _run_once(
    clang: SourceCompiler, compilation: Compilation, limits: Limits
) -> tuple[bytes, FrontEndOutput]:
    """Run clang's front end, and return its unoptimised IR and what else the compile told us.

    Our plugin captures the IR if clang can load it. Otherwise clang is run without the plugin, and
    the result's `fallback_reason` says why.
    """
    compilation, plan = clang_driver.plan_for_source(compilation, limits)
    words = without_options(plan.compiles[0], _SIDE_OUTPUTS, _SIDE_OUTPUTS_WITH_VALUES)
    compilation = clang_driver.with_details_from_driver(compilation, words, plan.release, limits)
    llvm_flags = tuple(_llvm_flags(words, compilation))
    words = _without_pipeline_printing(words)
    if set(words).isdisjoint(_ACTIONS) or "-fsyntax-only" in words:
        raise InputError(
            f"clang makes no IR, given {shlex.join(compilation.args)}. "
            "Leave out what stops it early, such as -E and -fsyntax-only."
        )
    fallback_reason = _why_not_hosted(compilation, words)
    host_words = _host_words(words)
    words = without_options(words, ["-fthinlto-index=.*"])
    captured = compilers.CapturedModule(b"")
    if not fallback_reason:
        process = _process(words, compilation, "-o", OUTPUT, f"-fpass-plugin={PLUGIN}")
        captured = compilers.capture(process, limits)
        if not captured.ir:
            if ": error: " in captured.printed and "plugin" not in captured.printed:
                raise compilation.error(captured.printed)
            fallback_reason = hosting.reason_from_output(compilation, captured.printed)
    if not captured.ir:
        captured = _capture_without_plugin(words, compilation, limits)
    return captured.ir, FrontEndOutput(
        compiler=clang,
        compilation=compilation,
        saved_module=captured.saved,
        host_words=() if fallback_reason else host_words,
        fallback_reason=fallback_reason,
        llvm_flags=llvm_flags,
        notes=tuple(_notes_on(compilation, plan, words, limits)),
        system_folders=_system_folders(words, compilation.folder),
        printed=shell.without_colours(captured.printed),
    )


def run(
    clang: SourceCompiler, compilation: Compilation, limits: Limits
) -> tuple[bytes, FrontEndOutput]:
    """Return the IR on which no pass has run, and how to go on from there.

    Code for a GPU is compiled without CUDA's or ROCm's headers if those are not installed.
    """
    try:
        return _run_once(clang, compilation, limits)
    except InputError as problem:
        if not re.search(r"cannot find (CUDA|libdevice|ROCm|HIP)", str(problem)):
            raise
    defaults = (*compilation.defaults, "-nogpuinc", "-nogpulib", *_GPU_KEYWORDS)
    ir, output = _run_once(clang, compilation.replace(defaults=defaults), limits)
    note = "clang found no CUDA or ROCm, so this was compiled without their headers and libraries."
    return ir, output.replace(notes=(*output.notes, note))
