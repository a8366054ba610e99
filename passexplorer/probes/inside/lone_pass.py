"""Works out the pipelines that run one step's pass as it was run, without the rest of the run."""

import contextlib
import functools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from passexplorer.engine import llvm
from passexplorer.errors import Error
from passexplorer.pipeline import syntax
from passexplorer.pipeline.syntax import Element
from passexplorer.probes.inside import own_llvm
from passexplorer.probes.marks import is_of_other_llvm
from passexplorer.runners.llvm_setup import setup_of
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.data import StepData, TraceData
from passexplorer.store.dump_coverage import is_from_log
from passexplorer.store.rows import Rows
from passexplorer.store.schema import Scope

# A loop adaptor runs these by itself, so a pipeline does not name them where they ran.
_IMPLIED_PASSES = ("loop-simplify", "lcssa")
# How many steps on either side are held against the pipeline, to find a pass's place in it.
_MOST_NEIGHBOURS = 400
# Passes use these if an earlier pass has left them cached, and do without otherwise.
_MODULE_ANALYSES = ("globals-aa", "profile-summary")
_FUNCTION_ANALYSES = (
    "domtree",
    "postdomtree",
    "loops",
    "scalar-evolution",
    "memoryssa",
    "lazy-value-info",
    "branch-prob",
    "block-freq",
    "assumptions",
    "aa",
)
# Where the pipeline is not known, as in a log, passes are looked for in these.
_USUAL_PIPELINES = ("default<O2>", "default<O3>", "default<Oz>")
# Forms that compilers give to passes, and that no spelled-out pipeline of ours has.
_COMPILERS_FORMS = {
    "asan": "asan<use-after-scope>",
    "msan": "msan<eager-checks>",
    "declare-to-assign": "module-declare-to-assign",
    "inline": "inline<only-mandatory>",
    # LLVM has one class, and so one name for a step, for this and pgo-instr-gen.
    "ctx-instr-gen": "pgo-instr-gen",
}
# At O3, the pipeline gives these to the inliner, whose text has no parameter for them.
_O3_INLINER_FLAGS = ("-inlinedefault-threshold=250", "-locally-hot-callsite-threshold=525")


class PassForm(NamedTuple):
    """A pipeline that has a step's pass, and the options that it needs beyond the run's own."""

    pipeline: str
    flags: tuple[str, ...] = ()


class LeadIn(NamedTuple):
    """The passes that ran on a step's function just before it, up to and beyond the step."""

    pipeline: str
    first_step: StepData


class _PassInPipeline(NamedTuple):
    """A pass in a pipeline, and the name of the innermost adaptor around it."""

    element: Element
    adaptor: str

    @property
    def name(self) -> str:
        """The name that a step of this pass has."""
        is_about_analysis = self.element.base in ("require", "invalidate")
        return self.element.name if is_about_analysis else self.element.base

    @property
    def runs_on_loops(self) -> bool:
        """Whether it is inside a loop adaptor."""
        return self.adaptor in ("loop", "loop-mssa")


def _passes_in(elements: Iterable[Element], adaptor: str = "") -> Iterator[_PassInPipeline]:
    """The passes of a pipeline, in order."""
    for element in elements:
        if element.children is None:
            yield _PassInPipeline(element, adaptor)
        else:
            yield from _passes_in(element.children, element.base)


def _function_pipelines_in(elements: Iterable[Element]) -> Iterator[tuple[Element, ...]]:
    """What each `function(...)` of a pipeline holds."""
    for element in elements:
        if element.children and element.base == "function":
            yield element.children
        elif element.children:
            yield from _function_pipelines_in(element.children)


def _spelled_out_pipeline(run: RecordedRun) -> list[Element]:
    """The run's pipeline with its named pipelines taken apart, as our own LLVM builds them."""
    limits = setup_of(run).limits
    elements = []
    # Either may fail: a plugin that is not loaded may have a pass, or only a compiler take a flag.
    with contextlib.suppress(Error):
        request = own_llvm.request_with(run, run.runner.built_in_plan(), b"")
        elements += syntax.parse(llvm.spell_out(request, limits))
    if is_from_log(run.data) or not elements:
        with contextlib.suppress(Error):
            request = own_llvm.request_for_pass(run, b"", ",".join(_USUAL_PIPELINES))
            elements += syntax.parse(llvm.spell_out(request, limits))
    return elements


def _typed_pipeline(run: RecordedRun) -> list[Element]:
    """The run's pipeline as the user gave it, with every parameter; none for a log."""
    plan = run.runner.built_in_plan()
    try:
        return plan.elements
    except Error:
        # It names a pass of a plugin that is not loaded.
        return [element for item in plan.typed for element in item]


def _first_uses_of_analyses(run: RecordedRun) -> dict[str, int]:
    """The number of the first step that had each analysis computed."""
    data = run.data
    names, rows = np.unique(data.analyses["name"], return_index=True)
    steps = data.analyses["step"][rows].tolist()
    return {data.strings[name]: step for name, step in zip(names.tolist(), steps, strict=True)}


def is_on_function(data: TraceData, function: str) -> Rows:
    """For each step, whether it was given a function: alone, in its SCC, or as one of its loops."""
    name = data.strings.index(function)
    ordinals_of_sccs = data.members["ordinal"][data.members["function"] == name]
    mask: Rows = (data.steps["function"] == name) | np.isin(data.steps["ordinal"], ordinals_of_sccs)
    return mask


def _names_of_steps(data: TraceData, steps: Rows) -> list[str]:
    """The names of some steps, without those of loop passes and those that a pipeline omits."""
    names = (data.strings[name] for name in steps["name"][steps["scope"] != Scope.LOOP].tolist())
    return [name for name in names if name not in _IMPLIED_PASSES]


def _names_of_passes(passes: Iterable[_PassInPipeline]) -> list[str]:
    """The names of some passes, without the same ones that `_names_of_steps` leaves out."""
    names = (listed.name for listed in passes if not listed.runs_on_loops)
    return [name for name in names if name not in _IMPLIED_PASSES]


def _common_start(names: list[str], others: list[str]) -> int:
    """How many names two lists have in common at their start."""
    for position, (name, other) in enumerate(zip(names, others, strict=False)):
        if name != other:
            return position
    return min(len(names), len(others))


def _with_adaptors(listed: _PassInPipeline, scope: str, analyses: Iterable[str] = ()) -> str:
    """A pipeline of one pass at a scope, after some of a function's analyses are computed."""
    text = listed.element.name
    if scope == "module":
        return text
    if scope == "cgscc":
        return f"cgscc({text})"
    if scope == "loop":
        needs_memory_ssa = listed.adaptor == "loop-mssa" or listed.name in ("licm", "lnicm")
        text = f"loop-mssa({text})" if needs_memory_ssa else f"loop({text})"
    required = "".join(f"require<{analysis}>," for analysis in analyses)
    return f"function({required}{text})"


class LonePass:
    """The forms in which a step's pass may have run, from the most likely to the least."""

    def __init__(self, run: RecordedRun, step: StepData) -> None:
        self._run = run
        self._step = step
        self._pipeline = run.cached(_spelled_out_pipeline)

    @functools.cached_property
    def _candidates(self) -> list[_PassInPipeline]:
        """The pass with each set of parameters that it has in the pipeline, the likeliest first."""
        data, step = self._run.data, self._step
        is_relevant = np.ones(len(data.steps), bool)
        if step.functions:
            is_relevant = is_on_function(data, step.functions[0]) | (data.steps["unit"] == 0)
        numbers = is_relevant.nonzero()[0]
        earlier = data.steps[numbers[numbers < step.number][::-1][:_MOST_NEIGHBOURS]]
        later = data.steps[numbers[numbers > step.number][:_MOST_NEIGHBOURS]]
        neighbours = [(steps, _names_of_steps(data, steps)) for steps in (earlier, later)]
        passes = list(_passes_in(self._pipeline))

        def fit(position: int) -> tuple[int, int]:
            """How many neighbouring steps agree with a place; and how many of the two nearest."""
            agreeing, nearest = 0, 0
            around = passes[:position][::-1], passes[position + 1 :]
            for (steps, names), listed in zip(neighbours, around, strict=True):
                agreeing += _common_start(names, _names_of_passes(listed))
                if len(steps) and listed and data.strings[steps["name"][0]] == listed[0].name:
                    nearest += 1
            return agreeing, nearest

        places = [position for position, listed in enumerate(passes) if listed.name == step.name]
        candidates = [passes[position] for position in sorted(places, key=fit, reverse=True)]
        # LLVM does not print every parameter that it reads.
        typed = _passes_in(self._run.cached(_typed_pipeline))
        candidates += [listed for listed in typed if listed.name == step.name]
        if step.name in _COMPILERS_FORMS:
            candidates.append(_PassInPipeline(Element(_COMPILERS_FORMS[step.name]), ""))
        candidates.append(_PassInPipeline(Element(step.name), ""))
        return list(dict.fromkeys(candidates))

    def _were_computed(self, analyses: Iterable[str]) -> list[str]:
        """Those of some analyses that may be cached as the step begins."""
        if is_from_log(self._run.data):
            return list(analyses)
        first_uses, number = self._run.cached(_first_uses_of_analyses), self._step.number
        return [name for name in analyses if first_uses.get(name, number) < number]

    @functools.cached_property
    def _module_analyses(self) -> str:
        """The start of a pipeline, which computes the module's analyses that may be cached."""
        return "".join(f"require<{name}>," for name in self._were_computed(_MODULE_ANALYSES))

    def likely_forms(self) -> list[PassForm]:
        """The pass with the parameters of its place, with and without the module's analyses."""
        alone = _with_adaptors(self._candidates[0], self._step.scope)
        forms = [PassForm(self._module_analyses + alone), PassForm(alone)]
        if self._step.name == "inline":
            at_o3 = PassForm(forms[0].pipeline, _O3_INLINER_FLAGS)
            forms.insert(0 if "O3>" in self._run.data.pipeline else 1, at_o3)
        return list(dict.fromkeys(forms))

    def other_forms(self) -> list[PassForm]:
        """The pass with other parameters, or with some of a function's analyses cached."""
        scope, likeliest = self._step.scope, self._candidates[0]
        pipelines = [_with_adaptors(listed, scope) for listed in self._candidates]
        analyses = self._were_computed(_FUNCTION_ANALYSES)
        pipelines.append(_with_adaptors(likeliest, scope, analyses))
        # Between two LLVMs, one cached analysis is seldom what makes the difference.
        if not is_of_other_llvm(self._run):
            pipelines += [_with_adaptors(likeliest, scope, [analysis]) for analysis in analyses]
        return [PassForm(self._module_analyses + text) for text in dict.fromkeys(pipelines)][1:]

    def lead_in(self) -> LeadIn | None:
        """The `function(...)` of the pipeline that the step is part of, and where that began.

        Running it leaves the same analyses cached as the real run did, and puts most uses in the
        same order. None if the step is not in one, or is its first.
        """
        data, step = self._run.data, self._step
        if step.scope not in ("function", "loop"):
            return None
        steps = data.steps[: step.number + 1]
        is_in_stretch = np.isin(steps["scope"], (Scope.FUNCTION, Scope.LOOP))
        is_in_stretch &= steps["function"] == data.strings.index(step.functions[0])
        outside = (~is_in_stretch).nonzero()[0]
        start = int(outside[-1]) + 1 if len(outside) else 0
        pipelines = [
            (elements, _names_of_passes(_passes_in(elements)))
            for elements in _function_pipelines_in(self._pipeline)
        ]
        # In a module with one function, several such pipelines follow each other with no break.
        for first in range(max(start, step.number - _MOST_NEIGHBOURS), step.number):
            names = _names_of_steps(data, steps[first:])
            for elements, listed in pipelines:
                if names and names == listed[: len(names)]:
                    pipeline = f"{self._module_analyses}function({syntax.unparse(elements)})"
                    return LeadIn(pipeline, data.step(first))
        return None
