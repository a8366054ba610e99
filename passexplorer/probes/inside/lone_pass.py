"""Works out the pipelines that run one step's pass alone, as it was run in its own pipeline."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from passexplorer.engine import llvm
from passexplorer.errors import Error
from passexplorer.pipeline import syntax
from passexplorer.pipeline.syntax import Element
from passexplorer.runners.native import Execution
from passexplorer.store.data import StepData, TraceData

# A loop adaptor runs these by itself, so a pipeline does not name them where they ran.
_IMPLIED = ("loop-simplify", "lcssa")
# How many steps on either side are held against the pipeline, to find a pass's place in it.
_NEIGHBOURS = 400
# Passes use these if an earlier pass has left them cached, and do without otherwise.
_MODULE_ANALYSES = ("globals-aa", "profile-summary")
_FUNCTION_ANALYSES = (
    *("domtree", "postdomtree", "loops", "scalar-evolution", "memoryssa", "lazy-value-info"),
    *("branch-prob", "block-freq", "assumptions", "aa"),
)


class _Leaf(NamedTuple):
    element: Element
    adaptor: str  # the innermost

    @property
    def name(self) -> str:
        """As a step has it."""
        is_of_analysis = self.element.base in ("require", "invalidate")
        return self.element.name if is_of_analysis else self.element.base

    @property
    def is_of_loop(self) -> bool:
        return self.adaptor in ("loop", "loop-mssa")


def _leaves(elements: Iterable[Element], adaptor: str = "") -> Iterator[_Leaf]:
    for each in elements:
        if each.children is None:
            yield _Leaf(each, adaptor)
        else:
            yield from _leaves(each.children, each.base)


def _spelled_out(run: Execution) -> list[Element]:
    try:
        return syntax.parse(
            llvm.spell_out(run.runner.on_built_in_llvm().request(), run.settings.limits)
        )
    except Error:
        # Only the compiler takes this run's flags.
        return []


def _neighbours(data: TraceData, step: StepData, way: int) -> list[StepData]:
    """The steps before or after one, nearest first, that were given its function."""
    numbers = range(step.number + way, len(data.steps) if way > 0 else -1, way)
    steps = map(data.step, numbers)
    own = (s for s in steps if not s.functions or set(step.functions[:1]) <= set(s.functions))
    return list(itertools.islice(own, _NEIGHBOURS))


def _agreement(steps: list[StepData], leaves: list[_Leaf]) -> tuple[int, bool]:
    """How far the steps follow the pipeline, but for loops; and whether the very next does."""
    ran = (s.name for s in steps if s.scope != "loop" and s.name not in _IMPLIED)
    listed = (e.name for e in leaves if not e.is_of_loop and e.name not in _IMPLIED)
    same = itertools.takewhile(lambda pair: pair[0] == pair[1], zip(ran, listed, strict=False))
    return sum(1 for _ in same), [s.name for s in steps[:1]] == [e.name for e in leaves[:1]]


def _nested(leaf: _Leaf, scope: str, cached: Iterable[str] = ()) -> str:
    text = leaf.element.name
    if scope == "loop":
        needs_memory_ssa = leaf.adaptor == "loop-mssa" or leaf.name in ("licm", "lnicm")
        text = f"{'loop-mssa' if needs_memory_ssa else 'loop'}({text})"
    if scope == "cgscc":
        return f"cgscc({text})"
    required = "".join(f"require<{each}>," for each in cached)
    return text if scope == "module" else f"function({required}{text})"


class LonePass:
    """The pipelines to try for a step. The first has the pass as it most likely was."""

    def __init__(self, run: Execution, step: StepData) -> None:
        self._step = step
        earlier, later = (_neighbours(run.data, step, way) for way in (-1, 1))
        leaves = list(_leaves(_spelled_out(run)))

        def fit(at: int) -> tuple[int, int]:
            back, on = _agreement(earlier, leaves[:at][::-1]), _agreement(later, leaves[at + 1 :])
            return back[0] + on[0], back[1] + on[1]

        places = (at for at, leaf in enumerate(leaves) if leaf.name == step.name)
        typed = (leaf for leaf in _leaves(run.plan.elements) if leaf.name == step.name)
        likely = [leaves[at] for at in sorted(places, key=fit, reverse=True)]
        # LLVM does not print every parameter that it reads.
        self._leaves = list(dict.fromkeys([*likely, *typed, _Leaf(Element(step.name), "")]))
        strings, analyses = run.data.strings, run.data.analyses
        computed = {strings[n] for n in set(analyses["name"][analyses["step"] < step.number])}
        self._cached = "".join(f"require<{each}>," for each in _MODULE_ANALYSES if each in computed)
        self._function_analyses = [each for each in _FUNCTION_ANALYSES if each in computed]

    def likely(self) -> list[str]:
        """The pass with its parameters, with and without the module's analyses."""
        alone = _nested(self._leaves[0], self._step.scope)
        return list(dict.fromkeys([self._cached + alone, alone]))

    def others(self) -> list[str]:
        """With other parameters from the pipeline, or with a function's analyses cached."""
        scope, analyses = self._step.scope, self._function_analyses
        own = [_nested(leaf, scope) for leaf in self._leaves]
        own += [_nested(self._leaves[0], scope, some) for some in [*zip(analyses), analyses]]
        return [self._cached + each for each in dict.fromkeys(own)][1:]
