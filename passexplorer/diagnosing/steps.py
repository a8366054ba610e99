"""Finds, in a trace of the real build, the step at a boundary between two limits."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass

from passexplorer.analysis.symbols import in_words
from passexplorer.diagnosing.narrowing import Boundary, CompileStage, NarrowedFailure
from passexplorer.diagnosing.trials import TrialBuilds
from passexplorer.errors import Error
from passexplorer.pipeline.settings import Settings
from passexplorer.runners.log.pass_runs import PassRun, match_with_steps, pass_runs_of_steps
from passexplorer.running.linked import trace_of_unit
from passexplorer.store.data import TraceData
from passexplorer.store.link_steps import first_link_step
from passexplorer.support.markup import list_briefly
from passexplorer.toolchains.build import Unit
from passexplorer.toolchains.diagnosis_options import PASS_SWITCHES
from passexplorer.toolchains.pass_limits import OptionalPass, split_by_module
from passexplorer.trace.step import Step
from passexplorer.trace.trace import Trace

# Of a compile with more optional passes than this, a log follows only the pass's own functions.
_MOST_PASSES_TO_LOG = 5000
_MOST_UNITS_TO_TRACE = 3


@dataclass(frozen=True)
class ModulePasses:
    """The optional passes that ran on one module, in a compile or in the link."""

    passes: tuple[OptionalPass, ...]
    is_in_link: bool = False

    def steps_in(self, data: TraceData) -> dict[OptionalPass, int]:
        """Return the number of the step that each pass is in a trace, where that is certain.

        The n-th run of a pass is its n-th step only if both have equally many, in the module or on
        that function. Nothing is returned for a trace whose steps come in another order.
        """
        link_start = first_link_step(data)
        if link_start is None:
            link_start = len(data.steps)
        numbers = range(link_start, len(data.steps)) if self.is_in_link else range(link_start)
        # A log does not tell which of its steps are optional.
        is_optional = data.steps["optional"]
        knows_optional = is_optional[numbers.start : numbers.stop].any()
        chosen = [number for number in numbers if is_optional[number] or not knows_optional]
        listed_names = {listed.name for listed in self.passes}
        every_run = pass_runs_of_steps(data)
        steps = []
        for number in chosen:
            step = every_run[number]
            if step.class_name not in listed_names:
                step = step._replace(class_name=data.strings[data.steps["name"][number]])
            steps.append(step)
        runs = [PassRun(listed.name, listed.functions) for listed in self.passes]
        matches = sorted(match_with_steps(runs, steps).items())
        step_indexes = [step_index for _, step_index in matches]
        if step_indexes != sorted(step_indexes):
            return {}
        return {self.passes[index]: chosen[step_index] for index, step_index in matches}


@dataclass(frozen=True)
class Culprit:
    """The pass at a boundary, and its step if a trace has that."""

    boundary: Boundary
    # The file whose trace has it. None if it is one of the link's, and no trace was found.
    unit: Unit | None
    # None if the program fails with no optional pass at all.
    listed: OptionalPass | None = None
    passes: ModulePasses = ModulePasses(())
    trace: Trace | None = None
    step: Step | None = None
    # How a pass was told from its neighbours, if the compiler cannot stop between them.
    evidence: str = ""
    notes: tuple[str, ...] = ()

    @property
    def description(self) -> str:
        """The pass, what it ran on, and where, as in "gvn on f: step 41 of a.c"; or ""."""
        stage = " in the link" if self.passes.is_in_link else ""
        if self.step and self.unit:
            where = in_words(self.step.recording.data.step(self.step.number).where)
            return (
                f"{self.step.name} on {where}{stage}: step {self.step.number} of {self.unit.name}"
            )
        if self.listed is None:
            return ""
        functions = ", ".join(map(in_words, self.listed.functions)) or "the module"
        file = f" of {self.unit.name}" if self.unit else ""
        return f"{self.listed.name} on {functions}{file}{stage}"


def trace_for(trials: TrialBuilds, unit: Unit, functions: Sequence[str] = ()) -> Trace:
    """Record a unit through the back end and any link. It follows `functions`, or else all."""
    settings = Settings.of(codegen=True, limits=trials.shop.limits)
    settings = settings.replace(functions=tuple(functions))
    in_order = unit.replace(args=trials.options.ordering_arguments)
    return trace_of_unit(trials.shop.build, in_order, settings)


def _functions_to_follow(trials: TrialBuilds, unit: Unit, boundary: Boundary) -> list[str]:
    """Return a boundary's functions if a log of all the others would take long to read."""
    suspects = boundary.suspects
    if len(boundary.passes) <= _MOST_PASSES_TO_LOG or not all(
        listed.functions for listed in suspects
    ):
        return []
    compilation = unit.compilation(trials.shop.limits)
    if not compilation.toolchain.needs_log(compilation):
        return []
    return list(dict.fromkeys(name for listed in suspects for name in listed.functions))


def _units_with(trials: TrialBuilds, failure: NarrowedFailure, module: ModulePasses) -> list[Unit]:
    """Return the units that a module of the link may have come from, the likeliest first."""
    generated = {
        name for listed in module.passes if listed.generates_code for name in listed.functions
    }
    seen = {name for listed in module.passes for name in listed.functions}

    def likelihood(unit: Unit) -> tuple[int, int]:
        passes = CompileStage(trials, unit).passes_of(failure.variant)
        defined = {name for listed in passes for name in listed.functions}
        return len(defined & generated), len(defined & seen)

    # The needed units are few, and usually have it. Each of the others takes a compile.
    likeliest = sorted(failure.units, key=likelihood, reverse=True)
    if not likelihood(likeliest[0])[0]:
        likeliest = sorted(trials.units, key=likelihood, reverse=True)
    return likeliest[:_MOST_UNITS_TO_TRACE]


def _choose_among(
    trials: TrialBuilds,
    failure: NarrowedFailure,
    boundary: Boundary,
    steps: dict[OptionalPass, Step],
) -> tuple[OptionalPass, str, tuple[str, ...]]:
    """Choose among the passes of a boundary. Returns one, how it was chosen, and any caveat."""
    suspects = boundary.suspects
    if len(suspects) == 1:
        return suspects[0], "", ()
    situation = f"The compiler itself fails if it is stopped between these {len(suspects)} passes."
    remaining = [listed for listed in suspects if listed not in steps or steps[listed].changed]
    for listed in reversed(remaining.copy()):
        switch = PASS_SWITCHES.get(steps[listed].name) if listed in steps else None
        if switch is None:
            continue
        switched_off = boundary.stage.limited(failure.variant, boundary.bad, switch)
        has_passed = trials.passes(switched_off)
        if has_passed:
            trials.confirm(switched_off)
            return listed, f"{situation} With them all, but with {switch}, the program works.", ()
        if has_passed is False:
            remaining.remove(listed)
    if len(remaining) == 1:
        return remaining[0], f"{situation} The others change nothing, or can be switched off.", ()
    remaining = remaining or suspects
    names = list_briefly(listed.name for listed in remaining)
    caveat = (
        f"{situation} The failure comes with one of {names}, and the step is the first of them."
    )
    return remaining[0], "", (caveat,)


def _culprit_in(
    trials: TrialBuilds,
    failure: NarrowedFailure,
    boundary: Boundary,
    unit: Unit,
    passes: ModulePasses,
) -> Culprit:
    """Look for a boundary's pass in the trace of one unit."""
    suspects = boundary.suspects
    try:
        trace = trace_for(trials, unit, _functions_to_follow(trials, unit, boundary))
    except Error as problem:
        note = f"{unit.name} could not be recorded, so the pass has no step. {problem}"
        return Culprit(boundary, unit, suspects[-1], passes, notes=(note,))
    numbers = passes.steps_in(trace.recording.data)
    steps = {listed: trace[numbers[listed]] for listed in suspects if listed in numbers}
    listed, evidence, notes = _choose_among(trials, failure, boundary, steps)
    if listed not in steps:
        notes += (
            f"The trace of {unit.name} has no step that is certain to be {listed.name}, which is "
            f"pass {listed.number} under -opt-bisect-limit.",
        )
    return Culprit(boundary, unit, listed, passes, trace, steps.get(listed), evidence, notes)


def _count_before_link(trials: TrialBuilds, unit: Unit, boundary: Boundary) -> int:
    """Return how many of a compile's passes are its own. A Rust program's lists its link's too."""
    if trials.options.links_in_compile(unit):
        with contextlib.suppress(Error):
            data = trace_for(trials, unit).recording.data
            if (link_start := first_link_step(data)) is not None:
                return int(data.steps["optional"][:link_start].sum())
    return max(listed.number for listed in boundary.passes)


def culprit_at(trials: TrialBuilds, failure: NarrowedFailure, boundary: Boundary) -> Culprit:
    """Return the pass at a boundary, with its step in a trace of the real build."""
    stage = boundary.stage
    if not boundary.suspects:
        return Culprit(boundary, stage.unit if isinstance(stage, CompileStage) else None)
    last = boundary.suspects[-1]
    link_passes = boundary.passes
    if isinstance(stage, CompileStage):
        count = _count_before_link(trials, stage.unit, boundary)
        if last.number <= count:
            own_passes = ModulePasses(tuple(boundary.passes[:count]))
            return _culprit_in(trials, failure, boundary, stage.unit, own_passes)
        link_passes = boundary.passes[count:]
    module = next(module for module in split_by_module(link_passes) if last in module)
    passes = ModulePasses(tuple(module), is_in_link=True)
    for unit in _units_with(trials, failure, passes):
        culprit = _culprit_in(trials, failure, boundary, unit, passes)
        # A pass on the module names no function, so it would match in any file's trace.
        if culprit.step and _is_of_module(culprit.step, passes):
            return culprit
    note = (
        f"No trace has a step that is certain to be {last.name}, which is pass {last.number} of "
        "the link under -opt-bisect-limit."
    )
    return Culprit(boundary, None, last, passes, notes=(note,))


def _is_of_module(step: Step, passes: ModulePasses) -> bool:
    """Whether a step's trace has a step for each of a module's passes that names a function."""
    numbers = passes.steps_in(step.recording.data)
    followed = set(step.recording.data.followed_functions)
    functions = {listed.functions for listed in passes.passes}
    if followed:
        functions = {names for names in functions if followed.intersection(names)}
    return functions <= {listed.functions for listed in numbers}
