"""Runs rustc as far as LLVM's first pass, and takes the module of one codegen unit."""

from collections.abc import Iterator
from typing import NamedTuple

from passexplorer.engine import compilers, overlay
from passexplorer.engine.compiler_jobs import PLUGIN, WORK, Process
from passexplorer.engine.compilers import CapturedModule
from passexplorer.engine.limits import Limits
from passexplorer.support import shell
from passexplorer.toolchains import codegen_units, hosting, rustc_options
from passexplorer.toolchains.compilation import STANDARD_INPUT, Compilation, FrontEndOutput
from passexplorer.toolchains.crate_compilation import CrateCompilation, variables_for_line_tables
from passexplorer.toolchains.installed import LLVM_MAJOR
from passexplorer.toolchains.rustc_installed import InstalledRustc, rustc_of
from passexplorer.toolchains.rustc_options import (
    EVERY_PUBLIC_FUNCTION,
    KEEP_DEAD_CODE,
    KEEP_NAMES,
    ONE_UNIT,
    LinkTime,
)
from passexplorer.toolchains.toolchain import SourceCompiler

LOAD_PLUGIN = (KEEP_NAMES, f"-Zllvm-plugins={PLUGIN}")
_ONE_UNIT_IN_SCRATCH_FOLDER = (f"--out-dir={WORK}", ONE_UNIT)
_AS_ONE_UNIT = ("--emit=asm", *LOAD_PLUGIN, *_ONE_UNIT_IN_SCRATCH_FOLDER)

_NOTE_ON_MIR = (
    "rustc optimises its own MIR before LLVM starts: it has inlined small functions, propagated "
    "constants and copies, and split up aggregates. Those are not steps here."
)
_NOTE_ON_GDB = (
    "Line tables were added, to link the IR to the source, so the C function main has one more "
    "load, of GDB's scripts. With -Cdebuginfo=0 it has not."
)
_NOTE_ON_DEAD_CODE = (
    f"{KEEP_DEAD_CODE} was added, to keep public functions that nothing calls. It keeps others "
    "too, so rustc -O may inline otherwise."
)
_NOTE_ON_MERGE = (
    "Fat LTO merges every crate, the standard library too. From lto-merge on, this trace follows "
    "only the functions of this crate and of your own others. The passes run on the rest, which "
    "are shown as declarations. trace.final.module has them whole."
)
_NOTE_ON_UNITS = (
    "This is the crate as one unit, as `rustc --emit=asm` compiles it. To build an executable or "
    "a library, rustc splits it into several unless codegen-units is 1, and may inline otherwise."
)


class _ChosenUnit(NamedTuple):
    """The module that a run of the front end gave, and what else that run made."""

    module: CapturedModule
    name: str = ""
    notes: tuple[str, ...] = ()
    symbols_elsewhere: tuple[str, ...] = ()


def kept_whole(compilation: CrateCompilation) -> CrateCompilation:
    """Return a copy that is compiled as one unit, and whose trace stops before any link."""
    pipeline = rustc_options.pipeline_of((*compilation.words, ONE_UNIT))
    return compilation.replace(is_kept_whole=True, pipeline=pipeline)


def with_version_and_pipeline(
    compilation: CrateCompilation, rustc: InstalledRustc
) -> CrateCompilation:
    """Return a copy with a rustc's version, and the pipelines that its arguments give."""
    compilation = compilation.replace(
        version=rustc.version,
        llvm_major=rustc.llvm_major,
        knob_values=rustc_options.knob_values_of(compilation.words),
    )
    # Following a real build takes our plugin, and that preloaded, which is done only on Linux.
    if compilation.is_kept_whole or rustc.llvm_major != LLVM_MAJOR or not overlay.IS_AVAILABLE:
        return kept_whole(compilation)
    pipeline = rustc_options.pipeline_of(compilation.words)
    if compilation.link_time is not LinkTime.NONE:
        kind = "lto" if compilation.link_time is LinkTime.FAT else "thinlto"
        level = rustc_options.last_value(compilation.linking_crate.args, "-Copt-level", "0")
        pipeline += f",{kind}<O{level}>"
    return compilation.replace(pipeline=pipeline)


def notes_on_passes(compilation: CrateCompilation) -> Iterator[str]:
    """Yield the ways in which any trace of a compilation differs from what its user may expect."""
    if not compilation.pipeline.endswith("<O0>"):
        yield _NOTE_ON_MIR
    if compilation.is_kept_whole and rustc_options.may_have_several_units(compilation.words):
        yield _NOTE_ON_UNITS
    if compilation.link_time is LinkTime.FAT:
        yield _NOTE_ON_MERGE


def _notes_on_defaults(compilation: CrateCompilation, ir: bytes) -> Iterator[str]:
    """Yield the ways in which the arguments that we added have changed the IR."""
    if KEEP_DEAD_CODE in compilation.defaults:
        yield _NOTE_ON_DEAD_CODE
    has_own_debug_level = any(word.startswith("-Cdebuginfo") for word in compilation.args)
    if b"load volatile i8, ptr @__rustc_debug_gdb" in ir and not has_own_debug_level:
        yield _NOTE_ON_GDB


def with_stable_defaults(compilation: CrateCompilation) -> CrateCompilation:
    """Return a copy for a rustc that does not load our plugin, and so takes no unstable option."""
    defaults = (
        KEEP_DEAD_CODE if word == EVERY_PUBLIC_FUNCTION else word for word in compilation.defaults
    )
    return compilation.replace(defaults=tuple(defaults))


def process_of(compilation: Compilation, *words: str) -> Process:
    """Return the process of some words, followed by the compilation's source."""
    words = (*words, compilation.source)
    return Process(words, compilation.folder, compilation.environment, compilation.text)


def _ir_without_plugin(compilation: Compilation, program: str, limits: Limits) -> bytes:
    """Return the IR on which no pass has run, from a rustc that cannot load our plugin."""
    printing = ("--emit=llvm-ir=-", "-Cno-prepopulate-passes", *_ONE_UNIT_IN_SCRATCH_FOLDER)
    process = process_of(compilation, program, *compilation.words[1:], *printing)
    done = compilers.run(process, limits)
    if done.returncode:
        raise compilation.error(done.stderr.decode(errors="replace"))
    return done.stdout


def _host_words(compilation: Compilation, program: str) -> tuple[str, ...]:
    """Return the command that compiles an empty crate in the same way, with our plugin loaded."""
    prefixes = ("-C", "-Z", "--target=", "--sysroot=")
    for_llvm = [word for word in compilation.words if word.startswith(prefixes)]
    empty_crate = ("--crate-type=lib", "-Zcrate-attr=no_std", STANDARD_INPUT)
    return (program, *for_llvm, *_AS_ONE_UNIT, *empty_crate)


def _capture(compilation: CrateCompilation, rustc: InstalledRustc, limits: Limits) -> _ChosenUnit:
    """Run rustc with our plugin. The module has no IR if rustc fails, or does not load that."""
    words = (rustc.program, *rustc.mangling_arguments, *compilation.words[1:])
    if not compilation.is_built_for_real:
        incremental = [f"-Cincremental={WORK}/incremental"] if compilation.is_incremental else []
        process = process_of(compilation, *words, *incremental, *_AS_ONE_UNIT)
        return _ChosenUnit(compilers.capture(process, limits))
    outputs = (*compilation.crate.output_arguments(WORK), "-Zno-link")
    process = process_of(compilation, *words, *LOAD_PLUGIN, *outputs)
    environment = (*process.environment, *variables_for_line_tables(compilation.crate))
    modules, printed = compilers.capture_each(process._replace(environment=environment), limits)
    if not modules:
        return _ChosenUnit(CapturedModule(b"", printed=printed))
    units = [codegen_units.CodegenUnit.of_module(module, compilation.folder) for module in modules]
    chosen = codegen_units.choose_unit(units, compilation)
    return _ChosenUnit(
        chosen.module._replace(printed=printed),
        chosen.name,
        tuple(codegen_units.notes_on_choice(units, chosen, compilation)),
        tuple(function.symbol for function in codegen_units.functions_elsewhere(units, chosen)),
    )


def run(
    compiler: SourceCompiler, compilation: CrateCompilation, limits: Limits
) -> tuple[bytes, FrontEndOutput]:
    """Compile as far as LLVM's first pass. Returns the IR, and how to go on from there."""
    rustc = rustc_of(compilation)
    compilation = with_version_and_pipeline(compilation, rustc)
    fallback_reason = hosting.reason_from_version(compilation)
    if rustc_options.last_value(compilation.words, "-Cno-prepopulate-passes"):
        fallback_reason = "the command has -Cno-prepopulate-passes"
    if not compilation.is_text_read_from_file():
        compilation = compilation.reading_standard_input()
    unit = _ChosenUnit(CapturedModule(b""))
    if not fallback_reason:
        unit = _capture(compilation, rustc, limits)
        if not unit.module.ir:
            if "plugin" not in unit.module.printed:
                raise compilation.error(unit.module.printed)
            fallback_reason = hosting.reason_from_output(compilation, unit.module.printed)
    ir = unit.module.ir
    if not ir:
        compilation = kept_whole(with_stable_defaults(compilation))
        ir = _ir_without_plugin(compilation, rustc.program, limits)
    return ir, FrontEndOutput(
        compiler=compiler,
        compilation=compilation.replace(codegen_unit=unit.name),
        saved_module=unit.module.saved,
        host_words=() if fallback_reason else _host_words(compilation, rustc.program),
        fallback_reason=fallback_reason,
        llvm_flags=tuple(rustc_options.llvm_flags_of(compilation.words)),
        notes=(*unit.notes, *notes_on_passes(compilation), *_notes_on_defaults(compilation, ir)),
        printed=shell.without_colours(unit.module.printed),
        symbols_elsewhere=unit.symbols_elsewhere,
    )
