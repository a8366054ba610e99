"""The ways to make our own LLVM repeat one step, from the cheapest to the surest.

Watching a step and writing a test of it both go through these until one gives what the recording
has. The first ways need only the recording, and take time in proportion to the step's function.
The last run the pipeline again, where the trace's runner allows that.
"""

import dataclasses
import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from passexplorer.analysis.assembly import first_back_end_step
from passexplorer.analysis.excerpt import Bodies, Excerpt, excerpt_of, whole_module_of
from passexplorer.analysis.module_state import ModuleState
from passexplorer.engine import file_access, llvm
from passexplorer.engine.limits import DEFAULT_LIMITS
from passexplorer.engine.request import Request
from passexplorer.errors import Error
from passexplorer.ir.fast_math_phis import without_attachments_on_fast_math_phis
from passexplorer.ir.names import mentioned_in, name_of, spelling_of
from passexplorer.pipeline import machine, registry
from passexplorer.pipeline.codegen import Codegen
from passexplorer.probes.inside import own_llvm, reasons
from passexplorer.probes.inside.comparison import ModuleChange
from passexplorer.probes.inside.lone_pass import LonePass, PassForm, is_on_function
from passexplorer.probes.marks import is_of_other_llvm
from passexplorer.runners.native import Execution, NativeRunner
from passexplorer.runners.replays import Replays
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.runners.saved import SavedRunner
from passexplorer.store.data import StepData
from passexplorer.store.dump_coverage import is_from_log
from passexplorer.store.recording import Recording
from passexplorer.store.schema import BeginRow

# A variable that is added to an excerpt, to stand for the callers that the excerpt lacks.
OTHER_CALLERS = "other.callers"
# As `Setup.earlier_runs`: the pass is skipped on everything but the step's unit.
ALONE = -1
_INLINERS = ("inline", "always-inline")
_DISCARDABLE = re.compile(r"define (?:internal|private|linkonce|available_externally)")


class Setup(NamedTuple):
    """One way to repeat a step: a run of our own LLVM, and where in that run the step should be.

    The three fields after `request` are arguments of native/inside/InsideJob.h.
    """

    request: Request
    class_name: str
    function: str
    earlier_runs: int
    # The pipeline, if it has no other pass that changes the IR.
    form: PassForm | None = None
    # The request's module, if that was built from the recording.
    excerpt: Excerpt | None = None
    # Whether this is the recorded run itself, so that a failure in it is worth reporting.
    is_same_run: bool = False


def recorded_change(run: RecordedRun, step: StepData) -> ModuleChange:
    """The recorded module before and after a step."""
    return ModuleChange(ModuleState.before(run, step.number), ModuleState.after(run, step.number))


def globals_of_step(run: RecordedRun, step: StepData) -> set[str]:
    """The names of the functions that a step was given, and of the globals that it changed."""
    return {*step.functions, *recorded_change(run, step).changed_globals()}


def loop_header_of(run: Recording, step: StepData) -> int:
    """The position of the header of a step's loop among its function's blocks; or else -1."""
    if step.scope != "loop":
        return -1
    blocks = ModuleState.before(run, step.number).listing(step.functions[0]).blocks
    names = [block.name for block in blocks]
    return names.index(step.unit) if step.unit in names else -1


def _globals_needed(run: RecordedRun, step: StepData) -> set[str]:
    """The step's globals, and the declarations and variables that they use once it is over."""
    names = globals_of_step(run, step)
    after = ModuleState.after(run, step.number)
    without_bodies = {state.name for state in after.globals if not state.is_defined}
    for name in names & after.definitions.keys():
        blocks = run.history.listing(after.definitions[name]).blocks
        text = "\n".join(
            line.text for block in blocks for line in block.instructions if "@" in line.text
        )
        mentioned = {name_of(word) for word in mentioned_in(text) if word[0] == "@"}
        names |= mentioned & without_bodies
    return names


def _outlives_step(run: RecordedRun, step: StepData, entity: int) -> bool:
    """Whether a function is still in the module once a step is over."""
    history = run.history
    if not is_from_log(run.data):
        return history.state(entity, step.after) is not None
    # A log shows only later that the inliner has deleted a function. So this one lives on if it,
    # or a function that leads to it, is there at the end or is given to this pass or a later one.
    seen, pending = {entity}, history.states([entity], step.after)
    while pending:
        function = pending.pop()
        is_given_to_pass = is_on_function(run.data, function.name)[step.number :].any()
        if is_given_to_pass or history.state(function.entity, run.data.last_version):
            return True
        callers = history.callers(function.entity, step.after)
        pending += [caller for caller in callers if caller.entity not in seen]
        seen.update(caller.entity for caller in callers)
    return False


def _with_other_callers(excerpt: Excerpt, run: RecordedRun, step: StepData) -> Excerpt:
    """An excerpt in which each function that outlives the step is used from outside.

    LLVM's walk over the call graph passes by an internal function that nothing uses, and the
    inliner is far keener on a function's last call, after which it deletes the function.
    """
    definitions = ModuleState.before(run, step.number).definitions
    operands = []
    for name in excerpt.definitions:
        state = definitions[name]
        is_discardable = _DISCARDABLE.match(run.history.header(state))
        if is_discardable and _outlives_step(run, step, state.entity):
            spelled = str(excerpt.unnamed_globals.index(name)) if name.isdigit() else name
            operands.append(f"ptr {spelling_of(spelled, '@')}")
    if not operands:
        return excerpt
    variable = f"@{OTHER_CALLERS} = global [{len(operands)} x ptr] [{', '.join(operands)}]\n"
    return dataclasses.replace(excerpt, text=excerpt.text + variable)


@functools.cache
def _class_of_pass(name: str) -> str:
    """The class that our LLVM's optimiser has for a pass; "" if it has none."""
    for _, _, class_name in llvm.probe((), [name]):
        return class_name
    # That query has no target machine, without which a pass such as codegenprepare cannot be made.
    triple, _ = llvm.host()
    request = Request(ir=b"define void @f() { ret void }", triple=triple, pipeline=name)
    # The name may come from a saved trace or a log.
    with file_access.without_users_files():
        log = llvm.run_job("record", request, limits=DEFAULT_LIMITS, doing="Asking LLVM").log
    return next((str(log.strings[number]) for number in log[BeginRow]["class_name"]), "")


class _Setups:
    """Builds the setups of one step. Each module is built only when it is first needed."""

    def __init__(self, run: RecordedRun, step: StepData) -> None:
        self._run = run
        self._step = step
        self._change = recorded_change(run, step)
        self._is_log = is_from_log(run.data)
        self._passes = LonePass(run, step)
        self._names = _globals_needed(run, step)
        self._first_of_back_end = first_back_end_step(run.data)
        self._is_in_back_end = step.number >= self._first_of_back_end
        # LLVM does not know an unnamed function by our number, nor a name by our escapes.
        plain_names = (name for name in step.functions if not re.fullmatch(r'"?\d+"?|.*\\.*', name))
        self._function = next(plain_names, "")
        self._excerpts: dict[Bodies | None, Excerpt] = {}

    def _excerpt_at(self, state: ModuleState, bodies: Bodies | None) -> Excerpt:
        """The step's globals at a version, with some callees' bodies; with None, all the module."""
        if bodies is None:
            excerpt = whole_module_of(state)
        else:
            present = {item.name for item in state.globals}
            excerpt = excerpt_of(state, sorted(self._names & present), bodies=bodies)
        text = without_attachments_on_fast_math_phis(excerpt.text)
        return dataclasses.replace(excerpt, text=text)

    def _input(self, bodies: Bodies | None) -> Excerpt:
        """Returns the module to give the pass: `_excerpt_at` the version before the step."""
        if bodies not in self._excerpts:
            excerpt = self._excerpt_at(self._change.before, bodies)
            if self._step.scope == "cgscc" and bodies is not None:
                excerpt = _with_other_callers(excerpt, self._run, self._step)
            self._excerpts[bodies] = excerpt
        return self._excerpts[bodies]

    def _contexts(self) -> list[Bodies | None]:
        """How much of the module to give the pass, from the least that is likely to do to all."""
        if not self._step.functions:
            return [None]
        if self._step.name in _INLINERS:
            return [Bodies.CALLEES, Bodies.REACHABLE, None]
        return [Bodies.NONE, Bodies.REACHABLE, None]

    def _earlier_runs(self, function: str, first_ordinal: int = 0) -> int:
        """How many steps of the same class began from an ordinal on, and before this one.

        Only those on `function` count, unless that is "".
        """
        data, step = self._run.data, self._step
        counts = data.steps["class_name"] == data.steps["class_name"][step.number]
        counts &= (data.steps["ordinal"] >= first_ordinal) & (data.steps["ordinal"] < step.ordinal)
        if function:
            counts &= is_on_function(data, function)
        return int(counts.sum())

    @property
    def _class_in_optimiser(self) -> str:
        """The pass's class in our optimiser. Another LLVM and the back end have other names."""
        if self._is_log or self._is_in_back_end:
            return _class_of_pass(self._step.name) or self._step.class_name
        return self._step.class_name

    def _alone(self, module: Excerpt | bytes, forms: list[PassForm]) -> Iterator[Setup]:
        """The pass by itself, in each of some forms."""
        excerpt = module if isinstance(module, Excerpt) else None
        ir = module.text.encode() if isinstance(module, Excerpt) else module
        for form in forms:
            request = own_llvm.request_for_pass(self._run, ir, *form)
            class_name = self._class_in_optimiser
            yield Setup(request, class_name, self._function, ALONE, form, excerpt)

    def _after_lead_in(self) -> Iterator[Setup]:
        """The pass after those that ran on the function just before it, on that function alone."""
        lead_in = self._passes.lead_in()
        if lead_in is None:
            return
        first = lead_in.first_step
        excerpt = self._excerpt_at(ModuleState.before(self._run, first.number), Bodies.NONE)
        request = own_llvm.request_for_pass(self._run, excerpt.text.encode(), lead_in.pipeline)
        earlier_runs = self._earlier_runs(self._step.functions[0], first.ordinal)
        yield Setup(request, self._step.class_name, self._function, earlier_runs, excerpt=excerpt)

    def _in_back_end(self) -> Iterator[Setup]:
        """The back end from its start, on the step's globals alone."""
        first = self._run.data.step(self._first_of_back_end)
        plan = self._run.runner.built_in_plan()
        settings = plan.settings.for_snapshot("").replace(
            codegen=plan.settings.codegen or Codegen()
        )
        state = ModuleState.before(self._run, first.number)
        excerpt = self._excerpt_at(state, self._contexts()[0])
        back_end = dataclasses.replace(plan, settings=settings)
        request = own_llvm.request_with(self._run, back_end, excerpt.text.encode())
        earlier_runs = self._earlier_runs(next(iter(self._step.functions), ""), first.ordinal)
        yield Setup(request, self._step.class_name, self._function, earlier_runs, excerpt=excerpt)

    def _from_recording(self) -> Iterator[Setup]:
        """The setups that need nothing but the recording."""
        least, *wider = self._contexts()
        likely = self._passes.likely_forms()
        if self._is_in_back_end:
            yield from self._in_back_end()
        yield from self._alone(self._input(least), likely)
        if not self._is_in_back_end:
            yield from self._after_lead_in()
        for bodies in wider[:-1]:
            if self._input(bodies).definitions != self._input(least).definitions:
                yield from self._alone(self._input(bodies), likely)
        yield from self._alone(self._input(least), self._passes.other_forms())
        # Between two LLVMs, the rest of the module is seldom what makes the difference.
        if wider and not is_of_other_llvm(self._run):
            yield from self._alone(self._input(None), likely)

    def _in_saved_back_end(self) -> Iterator[Setup]:
        """The whole back end, on the module and the target machine that a saved trace holds."""
        runner = self._run.runner
        if self._is_in_back_end and isinstance(runner, SavedRunner) and runner.has_back_end_input:
            earlier_runs = self._earlier_runs("", self._first_of_back_end)
            yield Setup(runner.back_end_request(), self._step.class_name, "", earlier_runs)

    def _in_whole_pipeline(self) -> Iterator[Setup]:
        """The whole run on our own LLVM: the recorded one, or the nearest to a compiler's."""
        run, step = self._run, self._step
        is_hosted = isinstance(run.runner, NativeRunner) and run.runner.host is not None
        if run.runner.can(Need.SAME_RUN) and not is_hosted:
            request = Replays(run).request()
            yield Setup(request, step.class_name, "", self._earlier_runs(""), is_same_run=True)
            return
        inputs = None if self._is_log else run.runner.inputs_to_save()
        # A compiler's steps have other numbers than ours, so we could not skip the same ones.
        if inputs is None or run.data.switched_off:
            return
        module = Replays(run).request().ir if is_hosted else inputs.module
        try:
            request = own_llvm.request_with(run, run.runner.built_in_plan(), module)
        except Error:
            # The pipeline has a pass of a plugin that a saved trace does not load.
            return
        if not self._is_in_back_end:
            request = dataclasses.replace(request, codegen_level=-1)
        yield Setup(request, step.class_name, self._function, self._earlier_runs(self._function))

    def _on_compilers_module(self) -> Iterator[Setup]:
        """The setups on the compiler's own module, with its use-list orders and target machine."""
        run, step, first = self._run, self._step, self._first_of_back_end
        if not isinstance(run.runner, NativeRunner) or run.runner.host is None:
            return
        if not self._is_in_back_end:
            forms = [*self._passes.likely_forms(), *self._passes.other_forms()]
            yield from self._alone(Replays(run).saved_module(step.ordinal), forms)
            return
        module = Replays(run).saved_module(first)
        request = own_llvm.request_with(run, run.runner.built_in_plan(), module)
        skip = frozenset(number - first for number in run.data.switched_off if number >= first)
        back_end = dataclasses.replace(request, pipeline="", skip=skip)
        yield Setup(back_end, step.class_name, "", self._earlier_runs("", first))

    def in_order(self) -> Iterator[Setup]:
        """All the setups, the cheapest first."""
        run, step = self._run, self._step
        if step.skipped:
            excerpt = self._input(self._contexts()[0])
            request = own_llvm.request_for_pass(run, excerpt.text.encode(), "no-op-module")
            yield Setup(request, "NoOpModulePass", "", 0, excerpt=excerpt)
            return
        is_built_in = registry.built_in().find(step.name) or step.name in machine.passes()
        if isinstance(run, Execution) and not is_built_in:
            # This raises if the plugin has been rebuilt, whose pass would then be another.
            Replays(run).request()
        # Python code may keep state or write files, so it is given only what it was given before.
        if not reasons.is_python_pass(run, step.name):
            yield from self._from_recording()
        yield from self._in_saved_back_end()
        yield from self._in_whole_pipeline()
        yield from self._on_compilers_module()


def setups_for(run: RecordedRun, step: StepData) -> Iterator[Setup]:
    """The ways to repeat a step, the cheapest first. Each is built when it is asked for.

    Raises `InputError` if a log does not show enough of the IR that the step was given.
    """
    return _Setups(run, step).in_order()
