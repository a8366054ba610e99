"""The arguments with which each compiler is made to show why a program fails when optimised."""

import abc
import dataclasses
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError
from passexplorer.toolchains import clang_driver, sanitizers
from passexplorer.toolchains.build import Build, Unit
from passexplorer.toolchains.clang import Clang
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.crate_builds import CrateUnit
from passexplorer.toolchains.driver_units import DriverUnit
from passexplorer.toolchains.installed import LLVM_MAJOR, find_program
from passexplorer.toolchains.options import without_options
from passexplorer.toolchains.rustc import Rustc
from passexplorer.toolchains.rustc_options import LinkTime, link_time_of
from passexplorer.toolchains.sanitizers import FaultKind
from passexplorer.toolchains.single_builds import LoadedUnit

# LLVM's own options that make one pass leave the code alone, by the pass's name in a trace.
# They tell two passes apart where the compiler fails if -opt-bisect-limit stops it between them.
PASS_SWITCHES = {
    "stack-coloring": "-no-stack-coloring",
    "early-tailduplication": "-disable-early-taildup",
    "x86-domain-reassignment": "-disable-x86-domain-reassignment",
}
_FIRST_LLVM_THAT_SKIPS_ONE_PASS = 22
_FIRST_CLANG_WITH_ZERO_INITIALISATION = 16
_ALLOW_ZERO = "-enable-trivial-auto-var-init-zero-knowing-it-will-be-removed-from-clang"
_PLUGINS = ("-fpass-plugin=.*",)
_FAST_MATH = re.compile(
    r"-Ofast|-ffast-math|-ffinite-math-only|-fno-honor-.*|-funsafe-math-optimizations"
    r"|-fassociative-math|-freciprocal-math|-fno-signed-zeros|-ffp-model=(fast|aggressive)"
)


class AssumptionFlag(NamedTuple):
    """Arguments that take one assumption away from the optimiser."""

    arguments: tuple[str, ...]
    # The kinds of fault that they hide.
    kinds: set[FaultKind]

    @property
    def text(self) -> str:
        """The arguments as the user would type them."""
        return " ".join(self.arguments)


class DiagnosisOptions(abc.ABC):
    """How to ask one compiler. It is made from any one compilation of the build."""

    # How a message names a build without optimisation.
    unoptimised_name: str
    # What a unit needs, for its passes to run in one order and so have numbers.
    ordering_arguments: tuple[str, ...] = ()

    def __init__(self, compilation: Compilation) -> None:
        self._compilation = compilation
        self.version = compilation.version

    @abc.abstractmethod
    def unoptimised_arguments(self) -> tuple[str, ...]:
        """Return the arguments that turn optimisation off, and change nothing else."""

    @abc.abstractmethod
    def llvm_arguments(self, *options: str) -> tuple[str, ...]:
        """Return the arguments that hand options to LLVM, in a compile that may then crash."""

    def link_arguments(self, *options: str) -> tuple[str, ...]:
        """Return the arguments that hand options to a linker's LLVM, on one thread."""
        return tuple(f"-Wl,-plugin-opt={option}" for option in ("jobs=1", *options))

    def arguments_to_skip(self, number: int) -> tuple[str, ...] | None:
        """Return the arguments that skip one optional pass alone; None if LLVM has none."""
        if self._compilation.llvm_major < _FIRST_LLVM_THAT_SKIPS_ONE_PASS:
            return None
        earlier = f"1-{number - 1}," if number > 1 else ""
        return self.llvm_arguments(f"-opt-bisect={earlier}{number + 1}-{2**31 - 2}")

    def has_link_time_passes(self, build: Build) -> bool:
        """Whether the build's linker runs passes."""
        del build
        return False

    def links_in_compile(self, unit: Unit) -> bool:
        """Whether a unit's compile goes on to run the passes of the program's link."""
        del unit
        return False

    def without_plugins(self, unit: Unit) -> Unit:
        """Return a unit whose compile loads no pass plugin. It may be the same unit."""
        return unit


class ClangOptions(DiagnosisOptions):
    """How to ask clang 14 and later."""

    unoptimised_name = "-O0"
    # With these, a compile writes the IR that its first pass would be given, as text.
    front_end_arguments = (
        *("-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes"),
        *("-g", "-gcolumn-info", "-gno-split-dwarf", "-fno-discard-value-names", "-w"),
    )

    def unoptimised_arguments(self) -> tuple[str, ...]:
        """Return -O0. The C library warns if that is used with _FORTIFY_SOURCE."""
        return "-O0", "-w"

    def llvm_arguments(self, *options: str) -> tuple[str, ...]:
        """Return -mllvm before each option. A crash then prints no report, which is slow."""
        words = ["-w", "-fno-crash-diagnostics"]
        for option in ("-disable-symbolication", *options):
            words += ["-mllvm", option]
        return tuple(words)

    def has_link_time_passes(self, build: Build) -> bool:
        """Whether any unit is compiled with -flto."""
        return any(unit.has_lto for unit in build.linked_units)

    def assumption_flags(self, args: Sequence[str]) -> list[AssumptionFlag]:
        """Return the flags that each take one assumption away from compiles with these `args`."""
        zero: tuple[str, ...] = ("-ftrivial-auto-var-init=zero",)
        if self._compilation.llvm_major < _FIRST_CLANG_WITH_ZERO_INITIALISATION:
            zero += (_ALLOW_ZERO,)
        flags = [
            AssumptionFlag(("-fwrapv",), {FaultKind.SIGNED_OVERFLOW}),
            AssumptionFlag(("-fno-strict-overflow",), {FaultKind.POINTER_OVERFLOW}),
            AssumptionFlag(("-fno-strict-aliasing",), {FaultKind.ALIASING}),
            AssumptionFlag(zero, {FaultKind.UNINITIALISED}),
            AssumptionFlag(("-fno-delete-null-pointer-checks",), {FaultKind.NULL_POINTER}),
            AssumptionFlag(("-Xclang", "-disable-lifetime-markers"), {FaultKind.USE_AFTER_SCOPE}),
            AssumptionFlag(("-fno-finite-loops",), {FaultKind.ENDLESS_LOOP}),
            AssumptionFlag(("-ffp-contract=off",), {FaultKind.ROUNDING}),
            AssumptionFlag(("-fno-builtin",), {FaultKind.OTHER}),
        ]
        if any(map(_FAST_MATH.fullmatch, args)):
            kinds = {FaultKind.FAST_MATH, FaultKind.ROUNDING}
            flags.append(AssumptionFlag(("-fno-fast-math",), kinds))
        return flags

    def without_plugins(self, unit: Unit) -> Unit:
        """Return a unit without -fpass-plugin."""
        if isinstance(unit, LoadedUnit):
            args = tuple(without_options(unit.loaded.args, _PLUGINS))
            return dataclasses.replace(unit, loaded=unit.loaded.replace(args=args))
        if isinstance(unit, DriverUnit):
            return dataclasses.replace(unit, options=tuple(without_options(unit.options, _PLUGINS)))
        return unit

    def sanitizer_arguments(self, sanitizer: sanitizers.Sanitizer) -> tuple[str, ...]:
        """Return the arguments for each compile and link, in place of any other sanitizer."""
        return "-fno-sanitize=all", *sanitizer.arguments, *sanitizers.COMMON_ARGUMENTS

    def why_sanitizer_is_missing(self, printed: str) -> str:
        """If a build that printed this failed for want of a sanitizer, say so; or else ""."""
        major = self._compilation.llvm_major
        if re.search(r"libclang_rt\.\w*san", printed) and re.search("cannot (find|open)", printed):
            return f"{self.version} lacks its runtime, which is in Debian's libclang-rt-{major}-dev"
        if re.search(r"unsupported (argument|option) .*-?fsanitize", printed):
            return f"{self.version} does not have it"
        return ""

    def other_compiler(self) -> str | None:
        """Return the clang whose sanitizers can stand in for this one's, or None."""
        try:
            clang = clang_driver.default_clang()
        except InputError:
            return None
        return None if Path(clang).samefile(self._compilation.program) else clang

    def symbolizer(self) -> str | None:
        """Return the path of the newest llvm-symbolizer that is at hand, or None."""
        for clang in filter(None, (self.other_compiler(), self._compilation.program)):
            beside_clang = Path(clang).resolve().with_name("llvm-symbolizer")
            if beside_clang.exists():
                return str(beside_clang)
        majors = (LLVM_MAJOR, self._compilation.llvm_major)
        return find_program([*(f"llvm-symbolizer-{major}" for major in majors), "llvm-symbolizer"])


class RustcOptions(DiagnosisOptions):
    """How to ask rustc."""

    unoptimised_name = "opt-level 0"
    ordering_arguments: tuple[str, ...] = ("-Ccodegen-units=1",)

    def __init__(self, compilation: Compilation) -> None:
        super().__init__(compilation)
        if compilation.llvm_major == LLVM_MAJOR:
            # With thin LTO, the link's modules would share one count among several threads.
            self.ordering_arguments += ("-Zno-parallel-backend",)

    def links_in_compile(self, unit: Unit) -> bool:
        """Whether the unit is a program with lto, whose rustc runs the link's passes too."""
        if not isinstance(unit, CrateUnit):
            return False
        return link_time_of(unit.crate.args) in (LinkTime.THIN, LinkTime.FAT)

    def unoptimised_arguments(self) -> tuple[str, ...]:
        """Return opt-level 0. A unit keeps the assertions and the overflow checks that it has."""
        return ("-Copt-level=0",)

    def llvm_arguments(self, *options: str) -> tuple[str, ...]:
        """Return -Cllvm-args for each option."""
        return tuple(f"-Cllvm-args={option}" for option in options)


def options_for(units: Sequence[Unit], limits: Limits) -> DiagnosisOptions:
    """Return how to ask the compiler of a build's units."""
    compilation = units[-1].compilation(limits)
    if isinstance(compilation.toolchain, Clang):
        return ClangOptions(compilation)
    if isinstance(compilation.toolchain, Rustc):
        return RustcOptions(compilation)
    raise InputError(f"A program of {compilation.toolchain.name} cannot be diagnosed.")
