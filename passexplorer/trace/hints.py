"""Why a pass did nothing.

Each obstacle in OBSTACLES looks for its own signs, which is cheap, and offers a mend. It becomes
a hint only if running again with the mend lets a chosen pass do something that it did not.
"""

import contextlib
import dataclasses
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from passexplorer.engine.pool import Watcher
from passexplorer.errors import Error
from passexplorer.inputs.loading import edited, recompiled
from passexplorer.inputs.numba import Kernel
from passexplorer.inputs.program import Program
from passexplorer.pipeline import syntax
from passexplorer.pipeline.plan import Plan
from passexplorer.pipeline.target import Target, spelled_out
from passexplorer.pipeline.tuning import KNOBS, chosen
from passexplorer.trace.recording import Recording, execute

Mend = Callable[[Program, Plan], tuple[Program, Plan]]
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
_LOOP_TIDIERS = ("loop-simplify", "loop-rotate", "lcssa")


@dataclass(frozen=True)
class Hint:
    """A cause and its mend, in words; and the mend as a button's label and as a function."""

    text: str
    label: str
    mend: Mend | None


@dataclass(frozen=True)
class _Suspect:
    cause: str
    advice: str
    label: str
    mend: Mend
    # The passes that it is known, without another run, to have held back.
    proof: tuple[str, ...] = ()
    # The passes that it can hold back directly. Others may gain only by their doing.
    holds: str = ".*"


def _some(names: Iterable[str]) -> str:
    *others, last = unique = list(dict.fromkeys(names))
    if len(unique) > 4:
        others, last = unique[:3], f"{len(unique) - 3} more"
    return f"{', '.join(others)} and {last}" if others else last


def _marked(run: Recording, attribute: str) -> list[str]:
    """The defined functions that have an attribute."""
    word = re.compile(rf'"[^"]*"|(?<= )({attribute})(?= )')
    defined = (each for each in run.history.globals(1) if each.blocks)
    return [each.name for each in defined if any(word.findall(run.history.header(each)))]


def _chosen(plan: Plan) -> list[str]:
    return [leaf.base for leaf in syntax.leaves(plan.elements)]


def _ran(run: Recording, pattern: str) -> bool:
    return any(re.fullmatch(pattern, run.names[name]) for name in set(run.begun["name"].tolist()))


def _optnone(run: Recording) -> Iterator[_Suspect]:
    if locked := _marked(run, "optnone"):
        skipped = set(run.ends["skipped"].nonzero()[0].tolist()) - run.plan.skip
        names = set(locked)
        held = (run.name_of(n) for n in sorted(skipped) if names.intersection(run.functions_of(n)))
        yield _Suspect(
            f"optnone, which clang -O0 adds, is on {_some(f'@{name}' for name in locked)}",
            "Run program.without_optnone() instead, where program is px.load(...).",
            "Drop optnone",
            lambda program, plan: (program.without_optnone(), plan),
            tuple(dict.fromkeys(held)),
        )


def _noinline(run: Recording) -> Iterator[_Suspect]:
    # Numba marks its own runtime noinline, on purpose.
    if _ran(run, r"(?!always|post-).*inline.*") and not run.program._kernel:
        locked = set(_marked(run, "optnone"))
        if marked := [name for name in _marked(run, "noinline") if name not in locked]:
            yield _Suspect(
                f"noinline is on {_some(f'@{name}' for name in marked)}",
                "Remove the attribute, and compile without -fno-inline.",
                "Drop noinline",
                lambda program, plan: (program._without("noinline", unless="optnone"), plan),
                holds=".*inline.*",
            )


def _target(run: Recording) -> Iterator[_Suspect]:
    if not run.start["has_target"]:
        triple = re.search(r'^target triple = (".*")', run.history.preamble(1), re.MULTILINE)
        cause = f"LLVM does not know the target triple {triple[1]}" if triple else ""
        yield _Suspect(
            f"{cause or 'The module has no target triple'}, so passes see no vector registers "
            "and no real costs",
            'Pass target=px.Target(triple="host"), or another triple.',
            "Target this machine",
            lambda program, plan: (program, dataclasses.replace(plan, target=Target("host"))),
        )


def _unrolling_forbidden(run: Recording) -> Iterator[_Suspect]:
    # In Numba's IR it is on loops that were optimised before they were linked in.
    is_banned = '!"llvm.loop.unroll.disable"' in run.program.ir and not run.program._kernel
    if is_banned and _ran(run, "loop-unroll.*"):
        yield _Suspect(
            "Metadata (llvm.loop.unroll.disable) forbids unrolling",
            "It comes from #pragma nounroll, -fno-unroll-loops or clang -O1: compile without them.",
            "Allow unrolling",
            lambda program, plan: (program._without_unroll_ban(), plan),
            holds="loop-unroll.*",
        )


def _allocas(run: Recording) -> Iterator[_Suspect]:
    first = [*_chosen(run.plan), _PROMOTERS[0]][0]
    is_plain = not run.plan.named_pipelines()
    if is_plain and first not in _PROMOTERS and " = alloca " in run.program._printed:
        yield _Suspect(
            "The variables are still in allocas, where most passes cannot follow them",
            "Run mem2reg or sroa first.",
            "Add mem2reg",
            lambda program, plan: (program, plan.inserting("mem2reg", lambda _: True)),
        )


def _unrotated(run: Recording) -> Iterator[_Suspect]:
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
            lambda program, plan: (program, plan.inserting("loop-rotate", wants_rotation)),
        )


def _numba(run: Recording) -> Iterator[_Suspect]:
    if not (kernel := run.program._kernel) or not _ran(run, "loop-vectorize"):
        return

    def suspect(
        cause: str, advice: str, label: str, change: Callable[[Kernel], Kernel]
    ) -> _Suspect:
        return _Suspect(
            cause,
            advice,
            label,
            lambda program, plan: (recompiled(program, change), plan),
            holds="loop-vectorize",
        )

    if not kernel.options.get("fastmath"):
        yield suspect(
            "Floating-point operations may not be reordered, since that changes the rounding",
            "If that is acceptable, compile with fastmath=True.",
            "Use fastmath",
            lambda own: own.with_options(fastmath=True),
        )
    if kernel.options.get("error_model") != "numpy" and re.search(
        r"= [fsu](div|rem) ", run.program.ir
    ):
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


def _deeds(run: Recording, named: set[str]) -> Counter[tuple[str, ...]]:
    """What the passes did, each deed led by its pass's name."""
    deeds: Counter[tuple[str, ...]] = Counter()
    for step in run.ends["changed"].nonzero()[0].tolist():
        name = run.name_of(step)
        if name in named and not _KNOWN_BY_REMARKS.fullmatch(name):
            deeds[name, *run.functions_of(step)] = 1
    every_pass = bool(run.plan.named_pipelines())
    for remark in run.remarks[run.remarks["kind"] == "passed"]:
        name = run.name_of(remark["step"])
        if _KNOWN_BY_REMARKS.fullmatch(name) and (every_pass or name in named):
            deeds[name, remark["function"], re.split(r"[\d(]", remark["message"])[0]] += 1
    return deeds


def _confirm(
    run: Recording, suspects: list[_Suspect], watcher: Watcher | None
) -> Iterator[tuple[_Suspect, list[str]]]:
    """Each suspect whose mend is needed for some gain, and the passes that gain."""
    # Steps are numbered otherwise in a mended run, so none is skipped in any.
    plan = dataclasses.replace(run.plan, skip=frozenset(), codegen=None)
    named = set(_chosen(plan)) - {*_PROMOTERS, *_LOOP_TIDIERS} or set(_chosen(plan))

    def deeds_with(mends: list[_Suspect]) -> Counter[tuple[str, ...]]:
        if not mends and plan == run.plan:
            return _deeds(run, named)
        settings = run.program, plan
        for suspect in mends:
            settings = suspect.mend(*settings)
        return _deeds(execute(*settings, run.limits, watcher), named)

    plain, best = deeds_with([]), deeds_with(suspects)
    if gains := best - plain:
        for suspect in suspects:
            lost = gains - (deeds_with([s for s in suspects if s is not suspect]) - plain)
            # Where either of two mends would do, neither is needed, but each is enough.
            if len(suspects) > 1 and not lost:
                lost = gains & (deeds_with([suspect]) - plain)
            if held := [deed[0] for deed in lost if re.fullmatch(suspect.holds, deed[0])]:
                yield suspect, held


def _unread_knobs(plan: Plan) -> Iterator[Hint]:
    named = plan.named_pipelines()
    present = {
        "O0" if leaf in named and "O0" in leaf.parameters else leaf.base
        for leaf in syntax.leaves(plan.elements)
    }
    for name in chosen(plan.tuning):
        if not present & set(readers := KNOBS[name].readers):
            passes = [reader for reader in readers if plan.registry.is_single_pass(reader)]
            where = " or ".join([f"{readers[0]}<O2>", *passes[:1]])

            def unset(program: Program, plan: Plan, name: str = name) -> tuple[Program, Plan]:
                tuning = dataclasses.replace(plan.tuning, **{name: None})
                return program, dataclasses.replace(plan, tuning=tuning)

            yield Hint(
                f"This pipeline never reads {name}. Run {where}, which does.", "Unset it", unset
            )


def _compiled_for_another(run: Recording) -> Iterator[Hint]:
    triple = spelled_out(run.plan.target)[0]
    if not triple or run.program.language not in ("c", "c++"):
        return
    own = re.search(r'^target triple = "(\w+)', run.program.ir, re.MULTILINE)
    now = re.search(r'^target triple = "(\w+)', run.history.preamble(1), re.MULTILINE)
    if own and now and own[1] != now[1]:
        flag = f"--target={triple}"
        yield Hint(
            f"clang compiled this for {own[1]}, whose type sizes and ways of passing arguments it "
            f'keeps. For those of {now[1]}, load it with args=["{flag}"].',
            f"Compile for {now[1]}",
            lambda program, plan: (edited(program, program.source, program.language, flag), plan),
        )


def find_hints(run: Recording, watcher: Watcher | None = None) -> list[Hint]:
    """The hints for a run."""
    if run.plan.on_mir:
        return []
    if not any(each.is_defined for each in run.history.globals(1)):
        advice = _TO_BE_COMPILED.get(run.program.language, "")
        return [Hint(f"The program defines no function for passes to work on.{advice}", "", None)]
    suspects = [suspect for obstacle in OBSTACLES for suspect in obstacle(run)]
    held = {suspect: list(suspect.proof) for suspect in suspects if suspect.proof}
    if len(held) < len(suspects) and not run.outcome.limit_passed:
        # A mend that LLVM refuses is no mend.
        with contextlib.suppress(Error):
            held = dict(_confirm(run, suspects, watcher)) | held
    confirmed = (
        Hint(f"{s.cause}. That held {_some(held[s])} back. {s.advice}", s.label, s.mend)
        for s in suspects
        if s in held
    )
    return [*confirmed, *_unread_knobs(run.plan), *_compiled_for_another(run)]
