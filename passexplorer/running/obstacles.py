"""Why a pass did nothing.

Each obstacle in OBSTACLES looks for its own signs, which is cheap, and offers a fix. It becomes
a hint only if running again with the fix lets a chosen pass do something that it did not.
"""

import contextlib
import dataclasses
import functools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from passexplorer.engine.pool import Watcher
from passexplorer.errors import InputError, PipelineError, RunError
from passexplorer.inputs import editing
from passexplorer.inputs.loading import recompiled
from passexplorer.inputs.numba import Kernel
from passexplorer.inputs.program import Program, origin_of
from passexplorer.ir import modules
from passexplorer.ir.parsing import parse_header
from passexplorer.ir.values import opcodes_in
from passexplorer.pipeline import syntax
from passexplorer.pipeline.plan import Plan
from passexplorer.pipeline.settings import Settings
from passexplorer.pipeline.target import Target, spelled_out
from passexplorer.pipeline.tuning import KNOBS, chosen
from passexplorer.progress import progress
from passexplorer.running.execution import Execution, execute
from passexplorer.running.replays import Replays
from passexplorer.store.history import History
from passexplorer.store.replayer import Remark

Fix = Callable[[Program, Settings], tuple[Program, Settings]]
_Remarks = Callable[[Watcher | None], list[Remark]]
# These tidy a loop or a function even when they then give up, so only their remarks count.
_KNOWN_BY_REMARKS = re.compile(
    r"loop-(vectorize|unroll.*|distribute|fusion|interchange)|slp-vectorizer|ln?icm|.*inline.*"
)
_TO_BE_COMPILED = {
    "c": " A static or inline function is only compiled if something calls it.",
    "c++": " A static, inline or template function is only compiled if something calls it.",
    "rust": " Mark one `#[no_mangle] pub`, so that rustc has to compile it.",
}
_PROMOTERS = ("mem2reg", "sroa")
_DIVISIONS = {"fdiv", "sdiv", "udiv", "frem", "srem", "urem"}
_LOOP_TIDIERS = ("loop-simplify", "loop-rotate", "lcssa")


@dataclass(frozen=True)
class Hint:
    """A cause and its fix, in words; and the fix as a button's label and as a function."""

    text: str
    label: str
    fix: Fix | None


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


def _some(names: Iterable[str]) -> str:
    *others, last = unique = list(dict.fromkeys(names))
    if len(unique) > 4:
        others, last = unique[:3], f"{len(unique) - 3} more"
    return f"{', '.join(others)} and {last}" if others else last


def _marked(run: Execution, attribute: str) -> list[str]:
    """The input's defined functions that have an attribute."""
    if attribute not in run.program.ir:
        return []
    history = History(run.data)
    defined = (each for each in history.globals(1) if each.blocks)
    headers = ((each.name, history.header(each)) for each in defined)
    return [
        name
        for name, header in headers
        if attribute in header and attribute in parse_header(header).attributes
    ]


def _has_any(run: Execution, opcodes: set[str]) -> bool:
    """Whether the input has an instruction with one of these opcodes."""
    history = History(run.data)
    return any(opcodes.intersection(opcodes_in(history.listing(g))) for g in history.globals(1))


def _triple(run: Execution) -> str:
    return modules.triple_of(History(run.data).preamble(1))


def _chosen(plan: Plan) -> list[str]:
    return [leaf.base for leaf in syntax.leaves(plan.elements)]


def _ran(run: Execution, pattern: str) -> bool:
    names = {*run.data.steps["name"].tolist(), *run.data.unfinished["name"].tolist()}
    return any(re.fullmatch(pattern, run.data.strings[name]) for name in names)


def _optnone(run: Execution) -> Iterator[_Suspect]:
    if locked := _marked(run, "optnone"):
        skipped = set(run.data.steps["skipped"].nonzero()[0].tolist()) - run.settings.skip
        names, steps = set(locked), map(run.data.step, sorted(skipped))
        held = (step.name for step in steps if names.intersection(step.functions))
        yield _Suspect(
            f"optnone, which clang -O0 adds, is on {_some(f'@{name}' for name in locked)}",
            "Run program.without_optnone() instead, where program is px.load(...).",
            "Drop optnone",
            lambda program, settings: (program.without_optnone(), settings),
            tuple(dict.fromkeys(held)),
        )


def _noinline(run: Execution) -> Iterator[_Suspect]:
    # Numba marks its own runtime noinline, on purpose.
    if _ran(run, r"(?!always|post-).*inline.*") and not origin_of(run.program).kernel:
        locked = set(_marked(run, "optnone"))
        if marked := [name for name in _marked(run, "noinline") if name not in locked]:
            yield _Suspect(
                f"noinline is on {_some(f'@{name}' for name in marked)}",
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
    is_banned = modules.forbids_unrolling(run.program.ir) and not origin_of(run.program).kernel
    if is_banned and _ran(run, "loop-unroll.*"):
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
    if not (kernel := origin_of(run.program).kernel) or not _ran(run, "loop-vectorize"):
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


def _confirm(
    run: Execution, remarks: _Remarks, suspects: list[_Suspect], watcher: Watcher | None
) -> Iterator[tuple[_Suspect, list[str]]]:
    """Each suspect whose fix is needed for some gain, and the passes that gain."""
    # Steps are numbered otherwise in a fixed run, so none is skipped in any.
    settings = run.settings.replace(skip=frozenset(), codegen=None)
    named = set(_chosen(run.plan)) - {*_PROMOTERS, *_LOOP_TIDIERS} or set(_chosen(run.plan))

    @functools.cache
    def effects_with(*fixes: _Suspect) -> Counter[tuple[str, ...]]:
        if not fixes and settings == run.settings:
            return _effects(run, remarks(watcher), named)
        inputs = run.program, settings
        for suspect in fixes:
            inputs = suspect.fix(*inputs)
        trial = execute(*inputs, watcher)
        return _effects(trial, Replays(trial).remarks(watcher), named)

    plain = effects_with()
    if gains := effects_with(*suspects) - plain:
        for suspect in suspects:
            lost = gains - (effects_with(*(s for s in suspects if s is not suspect)) - plain)
            # Where either of two fixes would do, neither is needed, but each is enough.
            if len(suspects) > 1 and not lost:
                lost = gains & (effects_with(suspect) - plain)
            if held := [name for name, *_ in lost if re.fullmatch(suspect.holds, name)]:
                yield suspect, held


def _unread_knobs(plan: Plan) -> Iterator[Hint]:
    named = plan.named_pipelines()
    present = {
        "O0" if leaf in named and "O0" in leaf.parameters else leaf.base
        for leaf in syntax.leaves(plan.elements)
    }
    for name in chosen(plan.settings.tuning):
        if not present & set(readers := KNOBS[name].readers):
            passes = [reader for reader in readers if plan.registry.is_single_pass(reader)]
            where = " or ".join([f"{readers[0]}<O2>", *passes[:1]])

            def unset(
                program: Program, own: Settings, name: str = name
            ) -> tuple[Program, Settings]:
                return program, own.replace(tuning=dataclasses.replace(own.tuning, **{name: None}))

            yield Hint(
                f"This pipeline never reads {name}. Run {where}, which does.", "Unset it", unset
            )


def _compiled_for_another(run: Execution) -> Iterator[Hint]:
    triple = spelled_out(run.settings.target)[0]
    if not triple or run.program.language not in ("c", "c++"):
        return
    own, now = (
        each.partition("-")[0] for each in (modules.triple_of(run.program.ir), _triple(run))
    )
    if own and now and own != now:
        flag = f"--target={triple}"
        yield Hint(
            f"clang compiled this for {own}, whose type sizes and ways of passing arguments it "
            f'keeps. For those of {now}, load it with args=["{flag}"].',
            f"Compile for {now}",
            lambda p, settings: (editing.edited(p, p.source, p.language, flag), settings),
        )


_HAS_STRAYS = (
    "A pass edited something outside its own function, and that edit may be shown on a later step. "
    "Finding its step takes a second run, which failed or ran past a limit."
)


def find_hints(run: Execution, remarks: _Remarks, watcher: Watcher | None = None) -> list[Hint]:
    """The hints for a run, given a function that collects its remarks."""
    caveats = [Hint(_HAS_STRAYS, "", None)] if run.has_strays else []
    if run.plan.on_mir:
        return caveats
    if not any(each.is_defined for each in History(run.data).globals(1)):
        advice = _TO_BE_COMPILED.get(run.program.language, "")
        return [Hint(f"The program defines no function for passes to work on.{advice}", "", None)]
    suspects = [suspect for obstacle in OBSTACLES for suspect in obstacle(run)]
    held = {suspect: list(suspect.proof) for suspect in suspects if suspect.proof}
    if len(held) < len(suspects) and not run.outcome.limit_passed:
        try:
            # A fix that the compiler or LLVM refuses is no fix.
            with contextlib.suppress(InputError, PipelineError), progress("Looking for hints"):
                held = dict(_confirm(run, remarks, suspects, watcher)) | held
        except RunError as problem:
            caveats.append(Hint(f"Some hints may be missing. {problem}", "", None))
    confirmed = (
        Hint(f"{s.cause}. That held {_some(held[s])} back. {s.advice}", s.label, s.fix)
        for s in suspects
        if s in held
    )
    return [*caveats, *confirmed, *_unread_knobs(run.plan), *_compiled_for_another(run)]
