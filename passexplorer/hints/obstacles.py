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
from passexplorer.hints import mark_origins
from passexplorer.hints.hint import (
    HINTS_INCOMPLETE,
    Fix,
    Hint,
    functions_with_attribute,
    has_step_matching,
)
from passexplorer.ir import modules
from passexplorer.ir.recorded import opcodes_in
from passexplorer.pipeline import syntax
from passexplorer.pipeline.plan import Plan
from passexplorer.pipeline.target import Target
from passexplorer.probes.remarks import remarks_of
from passexplorer.programs import editing
from passexplorer.programs.loading import recompile_kernel
from passexplorer.programs.numba import Kernel
from passexplorer.runners.native import Execution
from passexplorer.runners.table import execute
from passexplorer.store.history import History
from passexplorer.store.remarks import Remark
from passexplorer.support.markup import list_briefly

# These tidy a loop or a function even when they then give up, so only their remarks count.
_KNOWN_BY_REMARKS = re.compile(
    r"loop-(vectorize|unroll.*|distribute|fusion|interchange)|slp-vectorizer|ln?icm|.*inline.*"
)
_PROMOTERS = ("mem2reg", "sroa")
_DIVISIONS = {"fdiv", "sdiv", "udiv", "frem", "srem", "urem"}
_LOOP_TIDIERS = ("loop-simplify", "loop-rotate", "lcssa")


@dataclass(frozen=True)
class _Suspect:
    """Something in a run that may have held passes back, and how to remove it."""

    cause: str
    # Advice that takes a compile to work out is a function, which is called only for a hint.
    advice: str | Callable[[], str]
    label: str
    fix: Fix
    # The passes that it is known, without another run, to have held back.
    known_to_hold_back: tuple[str, ...] = ()
    # A pattern for the passes that it can hold back directly. Others gain only through those.
    may_hold_back: str = ".*"


def _has_opcode(run: Execution, opcodes: set[str]) -> bool:
    """Whether the input has an instruction with one of these opcodes."""
    history = History(run.data)
    listings = map(history.listing, history.globals(1))
    return any(opcodes.intersection(opcodes_in(listing)) for listing in listings)


def _chosen_passes(plan: Plan) -> list[str]:
    """Return the names of the passes and named pipelines that the user chose, in order."""
    return [leaf.base for leaf in syntax.leaves(plan.elements)]


def _optnone(run: Execution) -> Iterator[_Suspect]:
    """Suspect `optnone`, for which LLVM skips most passes."""
    if "<O0>" not in run.data.pipeline and (marked := functions_with_attribute(run, "optnone")):
        skipped = set(run.data.steps["skipped"].nonzero()[0].tolist()) - run.settings.skip
        names = set(marked)
        steps = map(run.data.step, sorted(skipped))
        skipped_passes = (step.name for step in steps if names.intersection(step.functions))
        yield _Suspect(
            f"optnone is on {in_words(list_briefly(f'@{name}' for name in marked))}",
            lambda: mark_origins.advice_on_optnone(run),
            "Drop optnone",
            lambda program, settings: (program.without_optnone(), settings),
            tuple(dict.fromkeys(skipped_passes)),
        )


def _noinline(run: Execution) -> Iterator[_Suspect]:
    """Suspect `noinline`, if an inliner ran."""
    # Numba and Rust mark their own runtimes noinline, on purpose.
    if run.program.language in ("python", "rust"):
        return
    if not has_step_matching(run, r"(?!always|post-).*inline.*"):
        return
    with_optnone = set(functions_with_attribute(run, "optnone"))
    names = [name for name in functions_with_attribute(run, "noinline") if name not in with_optnone]
    if names:
        yield _Suspect(
            f"noinline is on {in_words(list_briefly(f'@{name}' for name in names))}",
            lambda: mark_origins.advice_on_noinline(run),
            "Drop noinline",
            lambda program, settings: (editing.without_noinline(program), settings),
            may_hold_back=".*inline.*",
        )


def _target(run: Execution) -> Iterator[_Suspect]:
    """Suspect a missing or unknown target triple."""
    if not run.data.has_target:
        cause = "The module has no target triple"
        if triple := modules.triple_of(History(run.data).preamble(1)):
            cause = f'LLVM does not know the target triple "{triple}"'
        yield _Suspect(
            f"{cause}, so passes see no vector registers and no real costs",
            'Pass target=px.Target(triple="host"), or another triple.',
            "Target this machine",
            lambda program, settings: (program, settings.replace(target=Target("host"))),
        )


def _unrolling_forbidden(run: Execution) -> Iterator[_Suspect]:
    """Suspect loops' metadata that forbids unrolling, if an unroller ran."""
    # In Numba's IR it is on loops that were optimised before they were linked in.
    is_banned = modules.forbids_unrolling(run.runner.input.ir) and not run.program.origin.kernel
    if is_banned and has_step_matching(run, "loop-unroll.*"):
        yield _Suspect(
            "Metadata (llvm.loop.unroll.disable) forbids unrolling",
            lambda: mark_origins.advice_on_unrolling(run),
            "Allow unrolling",
            lambda program, settings: (editing.with_unrolling_allowed(program), settings),
            may_hold_back="loop-unroll.*",
        )


def _allocas(run: Execution) -> Iterator[_Suspect]:
    """Suspect variables in memory, if the pipeline does not begin by promoting them."""
    passes = _chosen_passes(run.plan)
    if not passes or run.plan.named_pipelines():
        return
    if passes[0] not in _PROMOTERS and _has_opcode(run, {"alloca"}):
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
    """Suspect loops that are not rotated before the first pass that works on loops."""

    def wants_rotation(name: str) -> bool:
        """Return whether the pass with this name works better on rotated loops."""
        scopes = (entry.scope for entry in run.plan.registry.find(name))
        runs_on_loops = any(scope.startswith("loop") for scope in scopes)
        is_about_loops = name.startswith("loop-") or runs_on_loops
        return is_about_loops and name not in _LOOP_TIDIERS

    names = _chosen_passes(run.plan)
    positions = [index for index, name in enumerate(names) if wants_rotation(name)]
    if positions and "loop-rotate" not in names[: positions[0]] and not run.plan.named_pipelines():
        yield _Suspect(
            "The loops are not rotated: they test at the top, so their bodies may never run",
            f"Run loop-rotate before {names[positions[0]]}.",
            "Add loop-rotate",
            lambda program, settings: (
                program,
                Plan(settings).inserting("loop-rotate", wants_rotation),
            ),
        )


def _numba(run: Execution) -> Iterator[_Suspect]:
    """Suspect those of Numba's defaults that stop the vectoriser."""
    kernel = run.program.origin.kernel
    if not kernel or not has_step_matching(run, "loop-vectorize"):
        return

    def suspect(
        cause: str, advice: str, label: str, change: Callable[[Kernel], Kernel]
    ) -> _Suspect:
        """A possible obstacle to vectorising, tested by recompiling the kernel with `change`."""
        return _Suspect(
            cause,
            advice,
            label,
            lambda program, settings: (recompile_kernel(program, change), settings),
            may_hold_back="loop-vectorize",
        )

    if not kernel.options.get("fastmath"):
        yield suspect(
            "Floating-point operations may not be reordered, since that changes the rounding",
            "If that is acceptable, compile with fastmath=True.",
            "Use fastmath",
            lambda current: current.with_options(fastmath=True),
        )
    if kernel.options.get("error_model") != "numpy" and _has_opcode(run, _DIVISIONS):
        yield suspect(
            "Each division is checked for zero as Python would, so the loop may stop early",
            'Compile with error_model="numpy".',
            "Divide as NumPy does",
            lambda current: current.with_options(error_model="numpy"),
        )
    if kernel.contiguous() is not kernel:
        yield suspect(
            "An array may have any strides",
            "Pass a contiguous one, and type it with [::1], as in float64[::1].",
            "Assume contiguous",
            Kernel.contiguous,
        )


OBSTACLES = (_optnone, _noinline, _target, _unrolling_forbidden, _unrotated, _allocas, _numba)


def _effects(run: Execution, remarks: list[Remark], passes: set[str]) -> Counter[tuple[str, ...]]:
    """Count what some passes did in a run. An effect is a tuple that starts with a pass's name."""
    data = run.data
    effects = Counter[tuple[str, ...]]()
    for step in map(data.step, data.steps["changed"].nonzero()[0].tolist()):
        if step.name in passes and not _KNOWN_BY_REMARKS.fullmatch(step.name):
            effects[step.name, *step.functions] = 1
    counts_every_pass = bool(run.plan.named_pipelines())
    for remark in remarks:
        if remark.kind != "passed":
            continue
        name = data.strings[data.steps["name"][remark.step]]
        if _KNOWN_BY_REMARKS.fullmatch(name) and (counts_every_pass or name in passes):
            # The figures in a message may change while the effect stays the same.
            effects[name, remark.function, re.split(r"[\d(]", remark.message)[0]] += 1
    return effects


def _confirm(run: Execution, suspects: list[_Suspect]) -> Iterator[tuple[_Suspect, list[str]]]:
    """Run with the suspects' fixes. Yields each one whose fix helps, and the passes it helps."""
    # A fix changes the numbers of the steps, so no trial run skips any.
    settings = run.settings.replace(skip=frozenset(), codegen=None)
    chosen = set(_chosen_passes(run.plan))
    # Passes that only prepare for others are of interest only if there are no others.
    passes = (chosen - {*_PROMOTERS, *_LOOP_TIDIERS}) or chosen

    @functools.cache
    def effects_with(*fixed: _Suspect) -> Counter[tuple[str, ...]]:
        """Return what the passes achieve in a run that has these suspects fixed."""
        if not fixed and settings == run.settings:
            return _effects(run, remarks_of(run), passes)
        inputs = run.runner.input, settings
        for suspect in fixed:
            inputs = suspect.fix(*inputs)
        trial = execute(*inputs)
        return _effects(trial, remarks_of(trial), passes)

    baseline = effects_with()
    gains = effects_with(*suspects) - baseline
    if not gains:
        return
    for suspect in suspects:
        others = (other for other in suspects if other is not suspect)
        due_to_fix = gains - (effects_with(*others) - baseline)
        # Where either of two fixes would do, neither is needed, but each is enough.
        if len(suspects) > 1 and not due_to_fix:
            due_to_fix = gains & (effects_with(suspect) - baseline)
        names = [name for name, *_ in due_to_fix if re.fullmatch(suspect.may_hold_back, name)]
        if names:
            yield suspect, names


def confirmed_hints(run: Execution) -> list[Hint]:
    """Return a hint for each obstacle that is seen to have held a pass back. This may take runs."""
    suspects = [suspect for obstacle in OBSTACLES for suspect in obstacle(run)]
    held_back = {
        suspect: list(suspect.known_to_hold_back)
        for suspect in suspects
        if suspect.known_to_hold_back
    }
    hints = []
    if len(held_back) < len(suspects) and not run.outcome.limit_passed:
        try:
            # A fix that the compiler or LLVM refuses is no fix.
            with contextlib.suppress(InputError, PipelineError):
                held_back = dict(_confirm(run, suspects)) | held_back
        except RunError as problem:
            hints.append(Hint(f"{HINTS_INCOMPLETE} {problem}"))
    for suspect in suspects:
        if suspect in held_back:
            advice = suspect.advice() if callable(suspect.advice) else suspect.advice
            text = f"{suspect.cause}. That held {list_briefly(held_back[suspect])} back. {advice}"
            hints.append(Hint(text, suspect.label, suspect.fix))
    return hints
