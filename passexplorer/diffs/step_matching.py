"""Finds a step again in another run, where its number may be another."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from passexplorer.analysis.symbols import in_words, source_names_of
from passexplorer.diffs.sequences import Pair, pairs_in_order
from passexplorer.store.data import WHOLE_MODULE, TraceData
from passexplorer.store.rows import Rows
from passexplorer.support.subsequence import common

_FIELDS = ("class_name", "function", "unit")
# The passes that LLVM has renamed, and what it calls them now.
_RENAMED_PASSES = {
    "simple-register-coalescing": "register-coalescer",
    "dwarfehprepare": "dwarf-eh-prepare",
    "lowertilecopy": "x86-lower-tile-copy",
    "x86-avoid-SFB": "x86-avoid-sfb",
    "x86-evex-to-vex-compress": "x86-compress-evex",
    "x86-optimize-LEAs": "x86-optimize-leas",
}


def current_name(pass_name: str) -> str:
    """Return the name that the newest LLVM has for a pass."""
    return _RENAMED_PASSES.get(pass_name, pass_name)


def _passes_and_functions(data: TraceData) -> list[tuple[str, str]]:
    """Each step's pass, and the source name of its function.

    A symbol would not do: Rust's has a hash that differs from compiler to compiler.
    """
    rows = [
        (data.strings[name], data.strings[f])
        for name, f in data.steps[["name", "function"]].tolist()
    ]
    names = source_names_of(dict.fromkeys(function for _, function in rows))
    return [(current_name(name), names[function]) for name, function in rows]


def aligned(a: TraceData, b: TraceData) -> tuple[list[Pair], dict[Pair, Pair]]:
    """Pair the steps of two runs that are the same pass on the same function.

    Returns `(pairs, moved)`. `pairs` lists (step of a, step of b) as a diff would, with None for a
    missing partner. If the runs take the functions in different orders, some steps with None do
    have a partner elsewhere: `moved` maps each such (i, None) and (None, j) to (i, j).
    """
    old, new = map(_passes_and_functions, (a, b))
    pairs = pairs_in_order(old, new, a.steps["changed"], b.steps["changed"])
    # A step may move past those on other functions, but past none on its own or on the module.
    last_paired: dict[str, int] = {}
    # Each run's steps that have no partner, by their function and the stretch they may move in.
    unpaired = defaultdict[object, tuple[list[int], list[int]]](lambda: ([], []))
    for at, (i, j) in enumerate(pairs):
        _, function = new[j or 0] if i is None else old[i]
        if i is not None and j is not None:
            last_paired[function] = at
        elif function:
            of_a, of_b = unpaired[function, last_paired.get(function), last_paired.get("")]
            if i is not None:
                of_a.append(i)
            elif j is not None:
                of_b.append(j)
    moved: dict[Pair, Pair] = {}
    for was, now in filter(all, unpaired.values()):
        for x, y in common([old[i] for i in was], [new[j] for j in now]):
            moved[was[x], None] = moved[None, now[y]] = was[x], now[y]
    return pairs, moved


def _steps_like(run: TraceData, texts: tuple[str, ...], *, changed: bool) -> Rows:
    """The numbers of the steps whose (pass class, function, IR unit) starts with `texts`.

    With `changed`, only those that changed the IR.
    """
    kept = run.steps["changed"].copy() if changed else np.ones(len(run.steps), bool)
    for field, text in zip(_FIELDS, texts, strict=False):
        if text in run.strings:
            kept &= run.steps[field] == run.strings.index(text)
        else:
            kept[:] = False
    return kept.nonzero()[0]


@dataclass(frozen=True)
class StepFinder:
    """Looks for one step of a run in other runs. It does not keep its own run alive."""

    name: str
    texts: tuple[str, ...]  # its _FIELDS
    changed: bool
    input: int  # a hash of the pipeline and the source
    # For the first one, two and three of _FIELDS: how many steps before it have the same, and how
    # many of those changed the IR.
    earlier: tuple[tuple[int, int], ...]

    @classmethod
    def of(cls, data: TraceData, number: int) -> "StepFinder":
        """Make the finder of one of a run's finished steps."""
        step, before = data.steps[number], data.steps[:number]
        kept, earlier = np.ones(number, bool), []
        for field in _FIELDS:
            kept &= before[field] == step[field]
            earlier.append((int(kept.sum()), int((kept & before["changed"]).sum())))
        name, *texts = (data.strings[step[field]] for field in ("name", *_FIELDS))
        return cls(name, tuple(texts), bool(step["changed"]), _input_hash(data), tuple(earlier))

    def __str__(self) -> str:
        _, function, unit = self.texts
        return f"{self.name} on {in_words(function or unit) or f'the {WHOLE_MODULE}'}"

    def _counterpart(
        self, run: TraceData, fields: int, *, changed: bool, exactly: bool = False
    ) -> int | None:
        """The step of `run` that agrees with this one in pass class, function and IR unit.

        Only the first `fields` of those three count. Of the steps that agree, it is the one that
        has as many others before it as this step had. If there are too few, it is the last or, with
        `exactly`, None.
        """
        earlier_steps, earlier_changes = self.earlier[fields - 1]
        earlier = earlier_changes if changed else earlier_steps
        candidates = _steps_like(run, self.texts[:fields], changed=changed)
        if len(candidates) > earlier:
            return int(candidates[earlier])
        if len(candidates) and not exactly:
            return int(candidates[-1])
        return None

    def same_turn(self, run: TraceData) -> int | None:
        """The step at which the same pass has run equally often on the same unit; or None."""
        return self._counterpart(run, 3, changed=False, exactly=True)

    def same_change(self, run: TraceData) -> int | None:
        """A step in which the same pass changes the same function."""
        return _first_found(*(self._counterpart(run, fields, changed=True) for fields in (3, 2)))

    def most_alike(self, run: TraceData) -> int | None:
        """The number of the step of `run` most like this one, which may change nothing; or None."""
        return _first_found(
            self.same_turn(run) if self.input == _input_hash(run) or not self.changed else None,
            self.same_change(run),
            self._counterpart(run, 2, changed=False),
            self._counterpart(run, 1, changed=True),
        )


def _input_hash(data: TraceData) -> int:
    """A hash of a run's pipeline and source."""
    return hash((data.pipeline, data.source))


def _first_found(*numbers: int | None) -> int | None:
    """The first of these step numbers that is not None."""
    return next((number for number in numbers if number is not None), None)
