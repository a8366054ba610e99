"""Why a pass did nothing.

Each obstacle in OBSTACLES looks for its own signs, which is cheap, and offers a fix. It becomes
a hint only if running again with the fix lets a chosen pass do something that it did not.
"""

import contextlib
import functools
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from passexplorer.analysis.symbols import in_words
from passexplorer.errors import InputError, PipelineError, RunError
from passexplorer.hints.hint import HINTS_INCOMPLETE, Fix, Hint, marked, ran
from passexplorer.ir import modules
from passexplorer.ir.recorded import opcodes_in
from passexplorer.pipeline import syntax
from passexplorer.pipeline.plan import Plan
from passexplorer.pipeline.target import Target
from passexplorer.probes.remarks import remarks_of
from passexplorer.programs import editing
from passexplorer.programs.loading import recompiled
from passexplorer.programs.numba import Kernel
from passexplorer.runners.native import Execution
from passexplorer.runners.table import execute
from passexplorer.store.history import History
from passexplorer.store.remarks import Remark
from passexplorer.support.markup import some

# These tidy a loop or a function even when they then give up, so only their remarks count.
_KNOWN_BY_REMARKS = re.compile(
    r"loop-(vectorize|unroll.*|distribute|fusion|interchange)|slp-vectorizer|ln?icm|.*inline.*"
)
_PROMOTERS = ("mem2reg", "sroa")
_DIVISIONS = {"fdiv", "sdiv", "udiv", "frem", "srem", "urem"}
_LOOP_TIDIERS = ("loop-simplify", "loop-rotate", "lcssa")


@dataclass(frozen=True)
class _Suspect:
    cause: str
    advice: str
    label: str
    fix: Fix
    # The passes that it is known, without another run, to have held back.
    proof: tuple[str, ...] = ()
    # The passes that it can hold back directly. Others may gain only by their doing.
    holds: str = ".*"


def _has_any(run: Execution, opcodes: set[str]) -> bool:
    """Whether the input has an instruction with one of these opcodes."""
    history = History(run.data)
    return any(opcodes.intersection(opcodes_in(history.listing(g))) for g in history.globals(1))


def _triple(run: Execution) -> str:
    return modules.triple_of(History(run.data).preamble(1))


def _chosen(plan: Plan) -> list[str]:
    return [leaf.base for leaf in syntax.leaves(plan.elements)]


def _optnone(run: Execution) -> Iterator[_Suspect]:
    if "<O0>" not in run.data.pipeline and (locked := marked(run, "optnone")):
        skipped = set(run.data.steps["skipped"].nonzero()[0].tolist()) - run.settings.skip
        names, steps = set(locked), map(run.data.step, sorted(skipped))
        held = (step.name for step in steps if names.intersection(step.functions))
        yield _Suspect(
            f"optnone, which clang -O0 adds, is on {in_words(some(f'@{name}' for name in locked))}",
            "Run program.without_optnone() instead, where program is px.load(...).",
            "Drop optnone",
            lambda program, settings: (program.without_optnone(), settings),
            tuple(dict.fromkeys(held)),
        )


def _noinline(run: Execution) -> Iterator[_Suspect]:
    # Numba and Rust mark their own runtimes noinline, on purpose.
    if ran(run, r"(?!always|post-).*inline.*") and run.program.language not in ("python", "rust"):
        locked = set(marked(run, "optnone"))
        if barred := [name for name in marked(run, "noinline") if name not in locked]:
            yield _Suspect(
                f"noinline is on {in_words(some(f'@{name}' for name in barred))}",
                "Remove the attribute, and compile without -fno-inline.",
                "Drop noinline",
                lambda program, settings: (editing.without_noinline(program), settings),
                holds=".*inline.*",
            )


def _target(run: Execution) -> Iterator[_Suspect]:
    if not run.data.has_target:
        triple = _triple(run)
        cause = f'LLVM does not know the target triple "{triple}"' if triple else ""
        yield _Suspect(
            f"{cause or 'The module has no target triple'}, so passes see no vector registers "
            "and no real costs",
            'Pass target=px.Target(triple="host"), or another triple.',
            "Target this machine",
            lambda program, settings: (program, settings.replace(target=Target("host"))),
        )


def _unrolling_forbidden(run: Execution) -> Iterator[_Suspect]:
    # In Numba's IR it is on loops that were optimised before they were linked in.
    is_banned = modules.forbids_unrolling(run.runner.input.ir) and not run.program.origin.kernel
    if is_banned and ran(run, "loop-unroll.*"):
        yield _Suspect(
            "Metadata (llvm.loop.unroll.disable) forbids unrolling",
            "It comes from #pragma nounroll, -fno-unroll-loops or clang -O1: compile without them.",
            "Allow unrolling",
            lambda program, settings: (editing.with_unrolling_allowed(program), settings),
            holds="loop-unroll.*",
        )


def _allocas(run: Execution) -> Iterator[_Suspect]:
    first = [*_chosen(run.plan), _PROMOTERS[0]][0]
    is_plain = not run.plan.named_pipelines()
    if is_plain and first not in _PROMOTERS and _has_any(run, {"alloca"}):
        yield _Suspect(
            "The variables are still in allocas, where most passes cannot follow them",
            "Run mem2reg or sroa first.",
            "Add mem2reg",
            lambda program, settings: (
                program,
                Plan(settings).inserting("mem2reg", lambda _: True),
            ),
        )


def _unrotated(run: Execution) -> Iterator[_Suspect]:
    def wants_rotation(name: str) -> bool:
        scopes = (entry.scope for entry in run.plan.registry.find(name))
        is_about_loops = name.startswith("loop-") or any(s.startswith("loop") for s in scopes)
        return is_about_loops and name not in _LOOP_TIDIERS

    names = _chosen(run.plan)
    wanting = [index for index, name in enumerate(names) if wants_rotation(name)]
    if wanting and "loop-rotate" not in names[: wanting[0]] and not run.plan.named_pipelines():
        yield _Suspect(
            "The loops are not rotated: they test at the top, so their bodies may never run",
            f"Run loop-rotate before {names[wanting[0]]}.",
            "Add loop-rotate",
            lambda program, settings: (
                program,
                Plan(settings).inserting("loop-rotate", wants_rotation),
            ),
        )


def _numba(run: Execution) -> Iterator[_Suspect]:
    if not (kernel := run.program.origin.kernel) or not ran(run, "loop-vectorize"):
        return

    def suspect(
        cause: str, advice: str, label: str, change: Callable[[Kernel], Kernel]
    ) -> _Suspect:
        return _Suspect(
            cause,
            advice,
            label,
            lambda program, settings: (recompiled(program, change), settings),
            holds="loop-vectorize",
        )

    if not kernel.options.get("fastmath"):
        yield suspect(
            "Floating-point operations may not be reordered, since that changes the rounding",
            "If that is acceptable, compile with fastmath=True.",
            "Use fastmath",
            lambda own: own.with_options(fastmath=True),
        )
    if kernel.options.get("error_model") != "numpy" and _has_any(run, _DIVISIONS):
        yield suspect(
            "Each division is checked for zero as Python would, so the loop may stop early",
            'Compile with error_model="numpy".',
            "Divide as NumPy does",
            lambda own: own.with_options(error_model="numpy"),
        )
    if kernel.contiguous() is not kernel:
        yield suspect(
            "An array may have any strides",
            "Pass a contiguous one, and type it with [::1], as in float64[::1].",
            "Assume contiguous",
            Kernel.contiguous,
        )


OBSTACLES = (_optnone, _noinline, _target, _unrolling_forbidden, _unrotated, _allocas, _numba)


def _effects(run: Execution, remarks: list[Remark], named: set[str]) -> Counter[tuple[str, ...]]:
    """What the passes did, each effect led by its pass's name."""
    data, effects = run.data, Counter[tuple[str, ...]]()
    for step in map(data.step, data.steps["changed"].nonzero()[0].tolist()):
        if step.name in named and not _KNOWN_BY_REMARKS.fullmatch(step.name):
            effects[step.name, *step.functions] = 1
    every_pass = bool(run.plan.named_pipelines())
    for remark in (each for each in remarks if each.kind == "passed"):
        name = data.strings[data.steps["name"][remark.step]]
        if _KNOWN_BY_REMARKS.fullmatch(name) and (every_pass or name in named):
            effects[name, remark.function, re.split(r"[\d(]", remark.message)[0]] += 1
    return effects


def _confirm(run: Execution, suspects: list[_Suspect]) -> Iterator[tuple[_Suspect, list[str]]]:
    """Each suspect whose fix is needed for some gain, and the passes that gain."""
    # Steps are numbered otherwise in a fixed run, so none is skipped in any.
    settings = run.settings.replace(skip=frozenset(), codegen=None)
    named = set(_chosen(run.plan)) - {*_PROMOTERS, *_LOOP_TIDIERS} or set(_chosen(run.plan))

    @functools.cache
    def effects_with(*fixes: _Suspect) -> Counter[tuple[str, ...]]:
        if not fixes and settings == run.settings:
            return _effects(run, remarks_of(run), named)
        inputs = run.runner.input, settings
        for suspect in fixes:
            inputs = suspect.fix(*inputs)
        trial = execute(*inputs)
        return _effects(trial, remarks_of(trial), named)

    plain = effects_with()
    if gains := effects_with(*suspects) - plain:
        for suspect in suspects:
            lost = gains - (effects_with(*(s for s in suspects if s is not suspect)) - plain)
            # Where either of two fixes would do, neither is needed, but each is enough.
            if len(suspects) > 1 and not lost:
                lost = gains & (effects_with(suspect) - plain)
            if held := [name for name, *_ in lost if re.fullmatch(suspect.holds, name)]:
                yield suspect, held


def found_in(run: Execution) -> list[Hint]:
    """A hint for each obstacle that is confirmed."""
    suspects, caveats = [suspect for obstacle in OBSTACLES for suspect in obstacle(run)], []
    held = {suspect: list(suspect.proof) for suspect in suspects if suspect.proof}
    if len(held) < len(suspects) and not run.outcome.limit_passed:
        try:
            # A fix that the compiler or LLVM refuses is no fix.
            with contextlib.suppress(InputError, PipelineError):
                held = dict(_confirm(run, suspects)) | held
        except RunError as problem:
            caveats.append(Hint(f"{HINTS_INCOMPLETE} {problem}"))
    confirmed = (
        Hint(f"{s.cause}. That held {some(held[s])} back. {s.advice}", s.label, s.fix)
        for s in suspects
        if s in held
    )
    return [*caveats, *confirmed]
