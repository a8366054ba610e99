"""Lists the changes that a programmer could make, in the terms of the program's language."""

import dataclasses
import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.source_files import SourceFiles
from passexplorer.analysis.symbols import in_words
from passexplorer.ir import modules
from passexplorer.ir.names import name_of
from passexplorer.ir.parsing import parse_header, string_attribute
from passexplorer.pipeline.settings import Settings
from passexplorer.programs.numba import Kernel
from passexplorer.programs.program import Program
from passexplorer.store.remarks import Remark
from passexplorer.toolchains.table import source_compiler_for
from passexplorer.unblocking.baselines import Baseline
from passexplorer.unblocking.changes import Change
from passexplorer.unblocking.miss import Miss
from passexplorer.unblocking.misses import SourceLine
from passexplorer.unblocking.other_files import MORE_INLINING, link_option
from passexplorer.unblocking.source_changes import SourceChanges

_REORDERS = "sums and products may be reordered, which changes their rounding"
_IS_FINITE = "no value is NaN or infinite"
_IGNORES_SIGN_OF_ZERO = "-0 is as good as 0"
_FAST_MATH_ASSUMES = f"{_REORDERS}; {_IS_FINITE}; and functions may be approximated"
_REASSOCIATION_ASSUMES = f"{_REORDERS}, and {_IGNORES_SIGN_OF_ZERO}"


class _FloatingPointMode(NamedTuple):
    """Some fast-math flags, as clang and the IR spell them."""

    clang_flags: str
    ir_flags: str
    assumes: str


# From the one that assumes the least to the one that assumes the most.
_FLOATING_POINT_MODES = (
    _FloatingPointMode(
        "-fassociative-math -fno-signed-zeros", "reassoc nsz", _REASSOCIATION_ASSUMES
    ),
    _FloatingPointMode("-ffinite-math-only", "nnan ninf", _IS_FINITE),
    _FloatingPointMode(
        "-ffinite-math-only -fno-signed-zeros",
        "nnan ninf nsz",
        f"{_IS_FINITE}, and {_IGNORES_SIGN_OF_ZERO}",
    ),
    _FloatingPointMode("-ffast-math", "fast", _FAST_MATH_ASSUMES),
)
# By architecture, oldest first: a CPU, the feature that makes it new, and that feature in words.
_CPUS = {
    "x86_64": (
        ("x86-64-v2", "+sse4.2", "SSE4.2"),
        ("x86-64-v3", "+avx2", "AVX2 and FMA"),
        ("x86-64-v4", "+avx512f", "AVX-512"),
    ),
    "aarch64": (("neoverse-v2", "+sve2", "SVE2, as Neoverse V2 has"),),
}
_C_FAMILY = ("c", "c++", "objective-c")
_STANDARDS_WITHOUT_RESTRICT = ("-ansi", "-std=c89", "-std=c90", "-std=gnu89")
_DEFAULT_THRESHOLD = 225
# Each is twice the one before. The first may be too low: a bonus can be half as much again as the
# threshold, and a cold call's threshold is not ours to set.
_THRESHOLDS_TO_TRY = 3
# With more calls than this, thresholds are rounded so that the calls share their trials.
_MOST_CALLS_WITH_OWN_THRESHOLDS = 4
_SMALLEST_SHARED_THRESHOLD = 125


def _compiler_flag(flag: str, assumes: str) -> Change:
    return Change(flag, assumes, args=tuple(flag.split()))


_NO_ERRNO = _compiler_flag(
    "-fno-math-errno", "nothing reads errno after a call to sqrt or the like"
)
_VECTOR_LIBRARY = _compiler_flag(
    "-fveclib=libmvec", "glibc's vector functions, off by up to 4 ULP, will do"
)


def is_fast_math(change: Change) -> bool:
    """Tell whether a change is all of fast maths, of which a few parts may be enough."""
    return change.assumes == _FAST_MATH_ASSUMES


def _numba_option(words: str, assumes: str, **options: object) -> Change:
    """A Change that sets Numba's `options` on the kernel. `words` is how it is shown."""
    return Change(words, assumes, kernel=lambda kernel: kernel.with_options(**options))


def _numba_families(kernel: Kernel) -> Iterator[list[Change]]:
    """Yield the families of options that could be added to a Numba function."""
    given_flags = kernel.options.get("fastmath") or set()
    if isinstance(given_flags, set):
        flags = list(dict.fromkeys(("reassoc", "nsz", *sorted(given_flags))))
        words = "fastmath={" + ", ".join(f'"{flag}"' for flag in flags) + "}"
        reordering = _numba_option(words, _REASSOCIATION_ASSUMES, fastmath=set(flags))
        fast = _numba_option("fastmath=True", _FAST_MATH_ASSUMES, fastmath=True)
        yield [fast] if given_flags == set(flags) else [reordering, fast]
    if kernel.options.get("error_model") != "numpy":
        assumes = "dividing by zero gives inf, NaN or 0, and raises nothing"
        yield [_numba_option('error_model="numpy"', assumes, error_model="numpy")]
    if kernel.options.get("boundscheck"):
        yield [_numba_option("boundscheck=False", "every index is in range", boundscheck=False)]
    if kernel.contiguous() is not kernel:
        words = "contiguous arrays, typed as in float64[::1]"
        yield [Change(words, "no array is a slice with a step", kernel=Kernel.contiguous)]


def _with_cpu(cpu: str, settings: Settings) -> Settings:
    return settings.replace(target=dataclasses.replace(settings.target, cpu=cpu))


def _with_threshold(threshold: int, settings: Settings) -> Settings:
    tuning = dataclasses.replace(settings.tuning, inliner_threshold=threshold)
    return settings.replace(tuning=tuning)


def _can_compile(program: Program) -> bool:
    """Tell whether a program's source can be compiled again without losing edits to its IR."""
    return program.front_end is not None and not program.front_end.is_edited


class Remedies:
    """The changes that might help one run.

    `source_program` is the run's source as a compiler on this machine compiles it. For a saved
    trace that is another program than the baseline's, whose IR takes the options.
    """

    def __init__(self, baseline: Baseline, source_program: Program) -> None:
        run, program = baseline.run, baseline.program
        self._language = program.language
        self._settings = baseline.settings
        self._initial = ModuleState.initial(run)
        self._files = run.cached(SourceFiles)
        self._triple = modules.triple_of(run.history.preamble(1))
        self._kernel = program.origin.kernel
        linked = program.compilation.link if program.compilation else None
        self._link = linked.link_in(linked.build) if linked and run.runner.follows_link else None
        self._compiler_takes_options = _can_compile(program)
        self._can_compile_source = _can_compile(source_program)
        self._is_c_family = program.language in _C_FAMILY
        # The compiler in whose terms changes are described, or None for IR and for Numba.
        self._compiler = source_compiler_for(program.language)
        self._source = SourceChanges(run, source_program, can_compile=self._can_compile_source)
        self._restrict = self._spelling_of_restrict(source_program)
        self._noinline_removal = functools.cache(self._make_noinline_removal)

    def _spelling_of_restrict(self, program: Program) -> str:
        """The word for `restrict` in this program: "restrict", "__restrict" or "noalias"."""
        if not self._is_c_family:
            return "noalias"
        args = program.compilation.args if program.compilation else ()
        if program.language == "c" and set(args).isdisjoint(_STANDARDS_WITHOUT_RESTRICT):
            return "restrict"
        return "__restrict"

    def _initial_header(self, function: str) -> str:
        """Return a function's first lines in the input, or "" if the input does not define it."""
        state = self._initial.definitions.get(function)
        return self._initial.history.header(state) if state else ""

    def _fast_math_family(self) -> list[Change]:
        """A change for each fast-math mode, as a compiler's flag or else as an edit of the IR."""
        if self._compiler and not self._compiler.has_fast_math_arguments:
            return []
        family = []
        for clang_flags, ir_flags, assumes in _FLOATING_POINT_MODES:
            if self._compiler_takes_options:
                family.append(_compiler_flag(clang_flags, assumes))
                continue
            words = clang_flags
            if not self._is_c_family:
                words = f"{ir_flags} on floating point, as from {clang_flags}"
            edit_ir = functools.partial(modules.with_fast_math, flags=ir_flags)
            family.append(Change(words, assumes, ir=edit_ir))
        return family

    def _newer_cpu_family(self, function: str) -> list[Change]:
        """A change of target for each known CPU with a feature that the function lacks."""
        architecture = self._triple.partition("-")[0].replace("arm64", "aarch64")
        features = string_attribute(self._initial_header(function), "target-features").split(",")
        # A target in the settings is applied after the compiler, which knows nothing of it.
        has_target = self._settings.target.cpu or self._settings.target.triple
        family = []
        for cpu, feature, feature_words in _CPUS.get(architecture, ()):
            if feature in features:
                continue
            words = f'px.Target(cpu="{cpu}")'
            if self._compiler:
                words = self._compiler.cpu_argument(architecture, cpu)
            assumes = f"the code only runs on CPUs with {feature_words}"
            if self._compiler_takes_options and not has_target:
                family.append(_compiler_flag(words, assumes))
            else:
                family.append(Change(words, assumes, settings=functools.partial(_with_cpu, cpu)))
        return family

    def option_families(self, miss: Miss, *, has_floats: bool) -> list[list[Change]]:
        """Return the options for the whole program that might help a loop, a load or a check.

        They come in families, in each of which a later one assumes more.
        """
        if self._kernel:
            return list(_numba_families(self._kernel))
        families = []
        has_maths_library = self._can_compile_source and self._is_c_family and has_floats
        if miss.kind == "loop":
            if has_floats:
                families.append(self._fast_math_family())
            families.append(self._newer_cpu_family(miss.function))
            if has_maths_library and "linux" in self._triple:
                families.append([_VECTOR_LIBRARY])
        if miss.kind in ("loop", "load") and has_maths_library:
            families.append([_NO_ERRNO])
        return [family for family in families if family]

    def functions_around(self, miss: Miss, place: SourceLine) -> list[str]:
        """Return the function whose source has a miss, then any other that it was inlined into."""
        file, line = place
        starts_above = []
        for function in self._initial.definitions:
            start = self._files.definition_of(function)
            if start and start.file.path == file and 0 < start.line <= line:
                starts_above.append((start.line, function))
        inner_line, inner_function = max(starts_above, default=(0, miss.function))
        # Instances of one template start on one line.
        outer_start = self._files.definition_of(miss.function)
        if inner_function == miss.function or (outer_start and outer_start.line == inner_line):
            return [miss.function]
        return [inner_function, miss.function]

    def _restrict_changes(self, function: str, *, is_inlined: bool) -> Iterator[Change]:
        """Yield a change for each pointer parameter that may alias, to say that it does not."""
        header = self._initial_header(function)
        if not header or not (self._is_c_family or self._language == "llvm"):
            return
        parsed = parse_header(modules.first_line_of(header))
        for argument, attributes in zip(parsed.arguments, parsed.argument_attributes, strict=True):
            name = name_of(argument.text) if self._is_c_family else argument.text
            # Up to LLVM 14, a pointer's type names what it points to.
            is_pointer = argument.type == "ptr" or argument.type.endswith("*")
            may_alias = not any(
                attribute.startswith(("noalias", "byval", "sret")) for attribute in attributes
            )
            # A name with a dot is a piece of a struct, which no keyword reaches.
            if not (is_pointer and may_alias) or (self._is_c_family and "." in name):
                continue
            words = f"{self._restrict} on {name}"
            if is_inlined:
                words += f" of {in_words(function)}"
            assumes = f"what the function reaches through {name}, it reaches in no other way"
            if splices := self._source.add_restrict(function, name, self._restrict):
                yield Change(words, assumes, function, source=splices)
            else:
                edit_ir = functools.partial(
                    modules.with_noalias, function=function, argument=argument.text
                )
                yield Change(words, assumes, function, ir=edit_ir)

    def _guard_changes(self, function: str) -> Iterator[list[Change]]:
        """Yield, for each counted loop, the changes that test its bound before it starts."""
        for guards in self._source.guards(function):
            yield [
                Change(
                    f"{test} before the loop on line {line}",
                    # C++ compares a negative bound as unsigned. With a test that lets it pass,
                    # LLVM keeps the check.
                    f"{bound} is always from 0 to the length of {container}, even if the loop "
                    "ends early, or else the program stops",
                    source=(splice,),
                )
                for splice, test, line, bound, container in guards
            ]

    def edit_sets(self, miss: Miss, place: SourceLine) -> list[list[Change]]:
        """Return the edits to single functions that might help, in sets. Part of a set may do."""
        functions = self.functions_around(miss, place)
        edit_sets: list[list[Change]] = []
        if miss.kind in ("loop", "load"):
            for function in functions:
                is_inlined = function != miss.function
                edit_sets.append(list(self._restrict_changes(function, is_inlined=is_inlined)))
        if miss.kind in ("loop", "check"):
            edit_sets += self._guard_changes(functions[0])
        if miss.kind == "check" and (splices := self._source.replace_at_with_index(*place)):
            words = f"[] in place of .at() on line {place[1]}"
            edit_sets.append([Change(words, "the index is in range", source=splices)])
        return edit_sets

    def _make_noinline_removal(self, function: str) -> Change:
        """The change that removes a function's noinline, from the source or else from the IR."""
        attribute = "#[inline(never)]" if self._language == "rust" else "noinline"
        words = f"remove {attribute} from {in_words(function)}"
        assumes = "nothing needs it to be a call"
        if splices := self._source.remove_noinline(function):
            return Change(words, assumes, function, source=splices)
        is_on_calls = self._compiler is not None and self._compiler.marks_calls_noinline
        edit_ir = functools.partial(
            modules.without_noinline_on, function=function, and_its_calls=is_on_calls
        )
        return Change(words, assumes, function, ir=edit_ir)

    def noinline_removals(self, refusal: Remark) -> list[Change]:
        """Return the removal of noinline, if a call of the user's function was refused for that."""
        callee = refusal.named.get("Callee", "")
        if "noinline function attribute" in refusal.message and self._files.is_mine_by_function.get(
            callee
        ):
            return [self._noinline_removal(callee)]
        return []

    def _always_inline_changes(self, refusal: Remark) -> list[Change]:
        """The change that forces inlining, if the user's callee was too costly; or []."""
        callee = refusal.named.get("Callee", "")
        if (
            refusal.identifier != "TooCostly"
            or self._kernel
            or not self._files.is_mine_by_function.get(callee)
        ):
            return []
        attribute = self._compiler.always_inline_attribute if self._compiler else "alwaysinline"
        words = f"{attribute} on {in_words(callee)}"
        assumes = "you accept larger code, as every call of it is inlined"
        if splices := self._source.add_always_inline(callee):
            return [Change(words, assumes, callee, source=splices)]
        edit_ir = functools.partial(modules.with_alwaysinline_on, function=callee)
        return [Change(words, assumes, callee, ir=edit_ir)]

    def _threshold_change(self, threshold: int) -> Change:
        """The change that sets the inliner's threshold, in the words that the user would type."""
        option = f"-inline-threshold={threshold}"
        # The link has the last word on inlining, and clang's -mllvm does not reach it.
        if self._link:
            return _compiler_flag(link_option(self._link, option), MORE_INLINING)
        words = f"px.Tuning(inliner_threshold={threshold})"
        if self._compiler:
            words = " ".join(self._compiler.llvm_option_arguments(option))
        return Change(words, MORE_INLINING, settings=functools.partial(_with_threshold, threshold))

    def _threshold_family(self, refusal: Remark, call_count: int) -> list[Change]:
        """Return higher thresholds for the inliner, from one that should just admit the call."""
        cost, limit = refusal.named.get("Cost", ""), refusal.named.get("Threshold", "")
        if not (cost and limit and int(limit) > 0):
            return []
        current = self._settings.tuning.inliner_threshold or _DEFAULT_THRESHOLD
        needed = max((int(cost) + 1) * current / int(limit), current + 1)
        if call_count > _MOST_CALLS_WITH_OWN_THRESHOLDS:
            doublings = max(math.ceil(math.log2(needed / _SMALLEST_SHARED_THRESHOLD)), 0)
            first = _SMALLEST_SHARED_THRESHOLD * 2**doublings
        else:
            # Rounded up to two significant digits.
            unit = 10 ** max(math.floor(math.log10(needed)) - 1, 0)
            first = math.ceil(needed / unit) * unit
        thresholds = (first * 2**attempt for attempt in range(_THRESHOLDS_TO_TRY))
        return [self._threshold_change(threshold) for threshold in thresholds]

    def families_for_call(self, refusal: Remark, call_count: int) -> list[list[Change]]:
        """Return the changes that might get a call inlined, each family in the order to try it."""
        families = (
            self.noinline_removals(refusal),
            self._always_inline_changes(refusal),
            self._threshold_family(refusal, call_count),
        )
        return [family for family in families if family]
