"""The changes that a programmer could make, in the terms of the program's language."""

import dataclasses
import functools
import math
from collections.abc import Iterator

from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.source_files import SourceFiles
from passexplorer.analysis.symbols import in_words
from passexplorer.ir import modules
from passexplorer.ir.names import name_of
from passexplorer.ir.parsing import parse_header, string_attribute
from passexplorer.pipeline.settings import Settings
from passexplorer.programs.numba import Kernel
from passexplorer.programs.program import Program
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.remarks import Remark
from passexplorer.unblocking.changes import Change
from passexplorer.unblocking.misses import Miss
from passexplorer.unblocking.source_changes import SourceChanges

_REORDERS = "sums and products may be reordered, which changes their rounding"
_IS_FINITE = "no value is NaN or infinite"
_ZEROS = "-0 is as good as 0"
_FAST = f"{_REORDERS}; {_IS_FINITE}; and functions may be approximated"
# From the least to the most: clang's flags, the same in IR, and what they assume.
_FLOATING_POINT = (
    ("-fassociative-math -fno-signed-zeros", "reassoc nsz", f"{_REORDERS}, and {_ZEROS}"),
    ("-ffinite-math-only", "nnan ninf", _IS_FINITE),
    (
        "-ffinite-math-only -fno-signed-zeros",
        "nnan ninf nsz",
        f"{_IS_FINITE}, and {_ZEROS}",
    ),
    ("-ffast-math", "fast", _FAST),
)
# By architecture, oldest first: a CPU, the feature that makes it new, and that in words.
_CPUS = {
    "x86_64": (
        ("x86-64-v2", "+sse4.2", "SSE4.2"),
        ("x86-64-v3", "+avx2", "AVX2 and FMA"),
        ("x86-64-v4", "+avx512f", "AVX-512"),
    ),
    "aarch64": (("neoverse-v2", "+sve2", "SVE2, as Neoverse V2 has"),),
}
_THRESHOLDS = {
    "clang": "-mllvm -inline-threshold={}",
    "rustc": "-Cllvm-args=-inline-threshold={}",
    "": "px.Tuning(inliner_threshold={})",
}
_ALWAYS = {"clang": "always_inline", "rustc": "#[inline(always)]", "": "alwaysinline"}
# A bonus can be half as much again as the threshold, and a cold call's is not ours to set.
_USUAL_THRESHOLD, _RETRIES = 225, 3
_FEW_CALLS = 4


def is_fast_math(change: Change) -> bool:
    """Whether it is the one that stands for many changes, of which a few may do."""
    return change.assumes == _FAST


def _option(words: str, assumes: str, **options: object) -> Change:
    return Change(words, assumes, kernel=lambda kernel: kernel.with_options(**options))


class Remedies:
    """Those that might help one run."""

    def __init__(self, run: RecordedRun, program: Program, settings: Settings) -> None:
        self._program, self._settings = program, settings
        self._initial, self._files = ModuleState.initial(run), run.cached(SourceFiles)
        self._triple = modules.triple_of(run.history.preamble(1))
        build, self._kernel = program.origin.build, program.origin.kernel
        # Compiling again would lose what has been done to the IR, so there the IR is changed.
        self.can_compile = bool(build and not build.is_edited)
        self._is_c = program.language in ("c", "c++", "objective-c")
        self._compiler = "clang" if self._is_c else build.command.compiler if build else ""
        self._source = SourceChanges(run, program, can_compile=self.can_compile)
        has_restrict = program.language == "c" and not any(
            word in ("-ansi", "-std=c89", "-std=c90", "-std=gnu89")
            for word in (build.command.args if build else ())
        )
        self._restrict = "restrict" if has_restrict else "__restrict" if self._is_c else "noalias"
        self._unlocked = functools.cache(self._without_noinline)

    def _header(self, function: str) -> str:
        state = self._initial.definitions.get(function)
        return self._initial.history.header(state) if state else ""

    def _floating_point(self) -> Iterator[Change]:
        for flags, in_ir, assumes in _FLOATING_POINT * (self._compiler != "rustc"):
            if self.can_compile:
                yield Change(flags, assumes, args=tuple(flags.split()))
            else:
                words = flags if self._is_c else f"{in_ir} on floating point, as from {flags}"
                yield Change(
                    words, assumes, ir=functools.partial(modules.with_fast_math, flags=in_ir)
                )

    def _cpus(self, function: str) -> Iterator[Change]:
        architecture = self._triple.partition("-")[0].replace("arm64", "aarch64")
        features = string_attribute(self._header(function), "target-features").split(",")
        option = "-march" if architecture == "x86_64" else "-mcpu"
        for cpu, feature, words in _CPUS.get(architecture, ()):
            if feature in features:
                continue
            flag = f"{'-Ctarget-cpu' if self._compiler == 'rustc' else option}={cpu}"
            assumes = f"the code only runs on CPUs with {words}"
            # A target that is set is applied after the compiler, which knows nothing of it.
            if self.can_compile and not (self._settings.target.cpu or self._settings.target.triple):
                yield Change(flag, assumes, args=(flag,))
                continue

            def aimed(own: Settings, cpu: str = cpu) -> Settings:
                return own.replace(target=dataclasses.replace(own.target, cpu=cpu))

            yield Change(
                flag if self._compiler else f'px.Target(cpu="{cpu}")', assumes, settings=aimed
            )

    def _numba(self, kernel: Kernel) -> Iterator[list[Change]]:
        given = kernel.options.get("fastmath") or set()
        if isinstance(given, set):
            flags = dict.fromkeys(("reassoc", "nsz", *sorted(given)))
            words = "fastmath={" + ", ".join(f'"{each}"' for each in flags) + "}"
            reordering = _option(words, _FLOATING_POINT[0][2], fastmath=set(flags))
            fast = _option("fastmath=True", _FAST, fastmath=True)
            yield [reordering, fast] if given != set(flags) else [fast]
        if kernel.options.get("error_model") != "numpy":
            assumes = "dividing by zero gives inf, NaN or 0, and raises nothing"
            yield [_option('error_model="numpy"', assumes, error_model="numpy")]
        if kernel.options.get("boundscheck"):
            yield [_option("boundscheck=False", "every index is in range", boundscheck=False)]
        if kernel.contiguous() is not kernel:
            words = "contiguous arrays, typed as in float64[::1]"
            yield [Change(words, "no array is a slice with a step", kernel=Kernel.contiguous)]

    def options(self, miss: Miss, *, has_floats: bool) -> list[list[Change]]:
        """Those for the whole program, in families. In each, a later one assumes more."""
        if self._kernel:
            return list(self._numba(self._kernel)) if miss.kind != "call" else []
        errno = Change("-fno-math-errno", "nothing reads errno after a call to sqrt or the like")
        library = Change(
            "-fveclib=libmvec", "glibc's vector functions, off by up to 4 ULP, will do"
        )
        flags = [errno, *[library] * (miss.kind == "loop" and "linux" in self._triple)]
        has_maths = self.can_compile and self._is_c and has_floats
        maths = [[dataclasses.replace(each, args=(each.words,))] for each in flags if has_maths]
        if miss.kind == "loop":
            floating = [*self._floating_point()] * has_floats
            families = [floating, [*self._cpus(miss.function)], *maths[::-1]]
            return [family for family in families if family]
        return maths if miss.kind == "load" else []

    def owners(self, miss: Miss, place: tuple[str, int]) -> list[str]:
        """The function in whose source it is, and the one that this was inlined into."""
        starts = ((self._files.definition_of(name), name) for name in self._initial.definitions)
        above = [(at.line, name) for at, name in starts if at and at.file.path == place[0]]
        inner = max((each for each in above if 0 < each[0] <= place[1]), default=(0, miss.function))
        # Instances of one template start on one line.
        own = self._files.definition_of(miss.function)
        return [miss.function] if own and own.line == inner[0] else [inner[1], miss.function]

    def _restrictions(self, function: str, is_inner: bool) -> Iterator[Change]:
        if not (header := self._header(function)) or not (
            self._is_c or self._program.language == "llvm"
        ):
            return
        parsed = parse_header(modules.first_line_of(header))
        for argument, attributes in zip(parsed.arguments, parsed.argument_attributes, strict=True):
            name = name_of(argument.text) if self._is_c else argument.text
            is_own = not any(each.startswith(("noalias", "byval", "sret")) for each in attributes)
            # A name with a dot is a piece of a struct, which no keyword reaches.
            if argument.type != "ptr" or not is_own or (self._is_c and "." in name):
                continue
            words = f"{self._restrict} on {name}" + f" of {in_words(function)}" * is_inner
            assumes = f"what the function reaches through {name}, it reaches in no other way"
            edits = self._source.restricting(function, name, self._restrict)
            noalias = functools.partial(
                modules.with_noalias, function=function, argument=argument.text
            )
            yield Change(words, assumes, function, source=edits, ir=None if edits else noalias)

    def _guards(self, function: str) -> Iterator[list[Change]]:
        for guards in self._source.guards(function):
            yield [
                Change(
                    f"{test} before the loop on line {line}",
                    # C++ compares a negative bound as unsigned. With a test that lets it pass,
                    # LLVM keeps the check.
                    f"{bound} is always from 0 to the length of {container}, even if the loop "
                    "ends early, or else the program stops",
                    source=(edit,),
                )
                for edit, test, line, bound, container in guards
            ]

    def edits(self, miss: Miss, place: tuple[str, int]) -> list[list[Change]]:
        """Those to one function, in sets, of each of which some part may be enough."""
        owners = list(dict.fromkeys(self.owners(miss, place)))
        sets: list[list[Change]] = []
        if miss.kind in ("loop", "load"):
            sets += ([*self._restrictions(name, name != miss.function)] for name in owners)
        if miss.kind in ("loop", "check"):
            sets += self._guards(owners[0])
        if miss.kind == "check" and (edits := self._source.unchecked(*place)):
            words = f"[] in place of .at() on line {place[1]}"
            sets.append([Change(words, "the index is in range", source=edits)])
        return [changes for changes in sets if changes]

    def _without_noinline(self, function: str) -> Change:
        words = f"remove {'#[inline(never)]' if self._compiler == 'rustc' else 'noinline'}"
        change = Change(f"{words} from {in_words(function)}", "nothing needs it to be a call")
        if edits := self._source.without_noinline(function):
            return dataclasses.replace(change, function=function, source=edits)
        # rustc repeats the attribute on each call.
        in_ir = functools.partial(
            modules.without_noinline_on, function=function, and_its_calls=self._compiler == "rustc"
        )
        return dataclasses.replace(change, function=function, ir=in_ir)

    def unlocking(self, refusal: Remark) -> list[Change]:
        """For a call that was refused because the user's own function is noinline."""
        callee = refusal.named.get("Callee", "")
        is_locked = "noinline function attribute" in refusal.message
        return [self._unlocked(callee)] if is_locked and self._files.owned.get(callee) else []

    def _forcing(self, refusal: Remark) -> list[Change]:
        callee = refusal.named.get("Callee", "")
        if refusal.identifier != "TooCostly" or self._kernel or not self._files.owned.get(callee):
            return []
        words = f"{_ALWAYS[self._compiler]} on {in_words(callee)}"
        assumes = "larger code will do: every call of it is inlined"
        edits = self._source.always_inlining(callee)
        in_ir = functools.partial(modules.with_alwaysinline_on, function=callee)
        return [Change(words, assumes, callee, source=edits, ir=None if edits else in_ir)]

    def for_call(self, refusal: Remark, calls: int) -> list[list[Change]]:
        """In families, each in the order in which to try it."""
        families = self.unlocking(refusal), self._forcing(refusal), self._thresholds(refusal, calls)
        return [family for family in families if family]

    def _thresholds(self, refusal: Remark, calls: int) -> list[Change]:
        """Many `calls` share a few."""
        cost, limit = (refusal.named.get(key, "") for key in ("Cost", "Threshold"))
        if not (cost and limit and int(limit) > 0):
            return []
        now = self._settings.tuning.inliner_threshold or _USUAL_THRESHOLD
        wanted = max((int(cost) + 1) * now / int(limit), now + 1)
        step = 10 ** max(math.floor(math.log10(wanted)) - 1, 0)
        first = math.ceil(wanted / step) * step
        if calls > _FEW_CALLS:
            first = 125 * 2 ** max(math.ceil(math.log2(wanted / 125)), 0)
        return [self._threshold(first * 2**times) for times in range(_RETRIES)]

    def _threshold(self, value: int) -> Change:
        def tuned(own: Settings) -> Settings:
            return own.replace(tuning=dataclasses.replace(own.tuning, inliner_threshold=value))

        assumes = "larger code will do: other calls are inlined too"
        return Change(_THRESHOLDS[self._compiler].format(value), assumes, settings=tuned)
