"""Turns a run's settings into arguments for a compiler on another LLVM, or says why it cannot."""

from collections.abc import Iterator

from passexplorer.errors import InputError, PipelineError
from passexplorer.pipeline import tuning
from passexplorer.pipeline.codegen import Codegen
from passexplorer.pipeline.settings import SWITCHES, Settings
from passexplorer.pipeline.tuning import KNOBS
from passexplorer.support.markup import list_briefly
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.installed import LLVM_MAJOR
from passexplorer.toolchains.toolchain import SourceCompiler

# Only our own LLVM, or our plugin inside a compiler, can act on these settings.
_NEED_OUR_LLVM = ("target", "skip", "plugins", "aa_pipeline", *SWITCHES)


def _llvm_option_arguments(compilation: Compilation, option: str) -> list[str]:
    """The command-line arguments that pass one LLVM option through this compiler or tool."""
    compiler = compilation.toolchain
    if isinstance(compiler, SourceCompiler):
        return compiler.llvm_option_arguments(option)
    return [option]


def _knob_arguments(compilation: Compilation, name: str, value: int) -> list[str] | None:
    """Return the arguments that set a knob, or None if the compiler has none that do just that."""
    compiler, knob = compilation.toolchain, KNOBS[name]
    if compiler.is_jit or not compiler.makes_ir:
        return None
    if not knob.direct:
        return _llvm_option_arguments(compilation, f"-{knob.flag}={str(value).lower()}")
    # The compiler would overrule LLVM's option for such a knob.
    argument: str | None
    if isinstance(compiler, SourceCompiler):
        argument = compiler.knob_arguments.get((name, value))
    else:
        argument = knob.opt_only.get(bool(value))
    return None if argument is None else argument.split()


def unsupported_settings(compilation: Compilation, settings: Settings) -> Iterator[str]:
    """Yield the name of each setting or knob that is set, and that a compiler cannot be given."""
    defaults = Settings()
    for name in _NEED_OUR_LLVM:
        if getattr(settings, name) != getattr(defaults, name):
            yield name
    if settings.flags and compilation.toolchain.is_jit:
        yield "flags"
    for name, value in tuning.chosen(settings.tuning).items():
        if _knob_arguments(compilation, name, value) is None:
            yield name


def without_unsupported(compilation: Compilation, settings: Settings) -> Settings:
    """Return the settings with the default for each one that a compiler cannot be given."""
    unsupported = set(unsupported_settings(compilation, settings))
    knobs = tuning.chosen(settings.tuning)
    kept_knobs = {name: value for name, value in knobs.items() if name not in unsupported}
    defaults = {name: getattr(Settings(), name) for name in unsupported - knobs.keys()}
    return settings.replace(tuning=tuning.Tuning(**kept_knobs), **defaults)  # type: ignore[arg-type]


def require_back_end_is_possible(compilation: Compilation, settings: Settings) -> None:
    """Raise an error if the settings ask for a back end that the compiler does not have."""
    name = compilation.program_name
    if settings.codegen not in (None, Codegen()):
        raise PipelineError(
            f"{name} runs its own back end, so codegen is True or False. "
            "Put its options in the command."
        )
    if settings.codegen and not compilation.toolchain.makes_assembly:
        raise InputError(f"{name} generates no code. Record its LLVM's llc for that.")


def require_supported(compilation: Compilation, settings: Settings) -> None:
    """Raise an error, with the reason, unless a compiler can be given all of some settings."""
    require_back_end_is_possible(compilation, settings)
    unsupported = list(unsupported_settings(compilation, settings))
    if unsupported == ["skip"]:
        raise PipelineError(
            f"{compilation.version} cannot switch off a single step. That takes a run by LLVM "
            f"{LLVM_MAJOR}."
        )
    if unsupported:
        raise PipelineError(
            f"{compilation.version} cannot be given {list_briefly(unsupported)}. If it has "
            "an option for that, put the option in the command, or in a sweep's args."
        )


def with_settings(compilation: Compilation, settings: Settings) -> Compilation:
    """Return a compilation with the arguments for a run's knobs and flags."""
    args = []
    for name, value in tuning.chosen(settings.tuning).items():
        args += _knob_arguments(compilation, name, value) or []
    for flag in settings.flags:
        args += _llvm_option_arguments(compilation, flag)
    return compilation.toolchain.with_arguments(compilation, args) if args else compilation
