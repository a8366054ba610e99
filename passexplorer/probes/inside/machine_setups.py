"""The ways to make our own LLVM's back end reach one step, from the cheapest to the surest.

The first ways compile only the step's function, from the recording. The later ones have the module
just as the back end was given it, with its uses' order and the compiler's target machine.
"""

import dataclasses
from collections.abc import Iterator
from typing import NamedTuple

from passexplorer.analysis.assembly import first_back_end_step
from passexplorer.analysis.excerpt import excerpt_of
from passexplorer.analysis.module_state import ModuleState
from passexplorer.engine.request import Request
from passexplorer.errors import InputError
from passexplorer.ir.fast_math_phis import without_attachments_on_fast_math_phis
from passexplorer.ir.names import spelling_of
from passexplorer.pipeline import flags
from passexplorer.pipeline.codegen import Codegen
from passexplorer.probes.inside import own_llvm
from passexplorer.probes.inside.lone_pass import is_on_function
from passexplorer.runners.llvm_setup import setup_of
from passexplorer.runners.native import NativeRunner
from passexplorer.runners.replays import Replays
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.runners.saved import SavedRunner
from passexplorer.store.data import StepData
from passexplorer.store.dump_coverage import is_from_log
from passexplorer.store.schema import Kind

# A log does not tell the back end's level. These are tried, the likeliest first.
_LEVELS_OF_A_LOG = (2, 3, 0, 1)


class MachineSetup(NamedTuple):
    """A run of our own LLVM, and where in its back end the step should be."""

    request: Request
    # These four are fields of `WantedStep`, in native/inside/MachineStep.h.
    function: str
    earlier_runs: int
    empties_others: bool = False
    starts_at_selection: bool = False
    # What a log did not show of the IR that the request has.
    omissions: tuple[str, ...] = ()
    # Whether this is the recorded run itself, so that a failure in it is worth reporting.
    is_same_run: bool = False


def is_hosted(run: RecordedRun) -> bool:
    """Whether a run's passes ran in the user's own compiler."""
    return isinstance(run.runner, NativeRunner) and run.runner.host is not None


def name_known_to_llvm(function: str) -> str:
    """A function's name, or "" if LLVM has another for it: it is unnamed, or is not text."""
    if function.strip('"').isdigit() or "\\" in function or not spelling_of(function).isascii():
        return ""
    return function


def _compilers_back_end_request(run: RecordedRun) -> Request:
    """A request for the whole back end, on the module and the target machine of the compiler."""
    first = first_back_end_step(run.data)
    module = Replays(run).saved_module(run.data.step(first).ordinal)
    request = own_llvm.request_with(run, run.runner.built_in_plan(), module)
    skip = frozenset(number - first for number in run.data.switched_off if number >= first)
    return dataclasses.replace(request, pipeline="", skip=skip)


def _excerpt_text(run: RecordedRun, version: int, function: str) -> tuple[bytes, tuple[str, ...]]:
    """A module with a function as it is at a version, and what a log did not show of that."""
    stubs = bool(name_known_to_llvm(function))
    excerpt = excerpt_of(ModuleState(run, version), [function], stubs=stubs)
    return without_attachments_on_fast_math_phis(excerpt.text).encode(), excerpt.omissions


class _MachineSetups:
    """Builds the setups of one step. Each module is built only when it is first needed."""

    def __init__(self, run: RecordedRun, step: StepData) -> None:
        self._run = run
        self._step = step
        self._is_log = is_from_log(run.data)
        self._first = first_back_end_step(run.data)
        if run.data.starts_from_mir:
            self._first = 0
        self._function = step.functions[0] if len(step.functions) == 1 else ""
        self._known_name = name_known_to_llvm(self._function)

    def _earlier_runs(self, function: str, first: int) -> int:
        """How many steps of the same pass there are from a step on, and before this one.

        Only those on `function` count, unless that is "".
        """
        data, number = self._run.data, self._step.number
        counts = data.steps["name"] == data.steps["name"][number]
        if function:
            counts &= is_on_function(data, function)
        return int(counts[first:number].sum())

    def _selection_step(self) -> StepData | None:
        """The step that turned the function into machine code, if the run has it as IR before."""
        history = self._run.history
        for entity in history.entities_named(self._function):
            states, _ = history.life(entity)
            kinds = [state.kind for state in states]
            if Kind.MACHINE in kinds and Kind.DEFINITION in kinds:
                number = self._run.data.step_that_made(states[kinds.index(Kind.MACHINE)].version)
                return None if number is None else self._run.data.step(number)
        return None

    def _requests_for(self, module: bytes, more_flags: tuple[str, ...]) -> Iterator[Request]:
        """The requests that run the back end on a module, as near to the run's as we can tell."""
        plan = self._run.runner.built_in_plan()
        codegens = [plan.settings.codegen or Codegen()]
        if self._is_log:
            plan = setup_of(self._run).plan
            codegens = [Codegen(level=level) for level in _LEVELS_OF_A_LOG]
        for codegen in codegens:
            settings = plan.settings.for_snapshot("").replace(codegen=codegen)
            request = own_llvm.request_with(
                self._run, dataclasses.replace(plan, settings=settings), module
            )
            dropped = {*map(flags.name_of, more_flags), *own_llvm.FLAGS_OF_THE_WHOLE_RUN}
            kept = (flag for flag in request.flags if flags.name_of(flag) not in dropped)
            yield dataclasses.replace(request, flags=(*kept, *more_flags))

    def _on_excerpt(self, first: StepData, *, starts_at_selection: bool) -> Iterator[MachineSetup]:
        """The back end on the function alone, as it was when a step began."""
        try:
            module, omissions = self._run.cached(_excerpt_text, first.before, self._function)
        except InputError:
            # If a log lacks the IR, that is the thing to tell. Other runs have surer ways.
            if self._is_log:
                raise
            return
        earlier_runs = self._earlier_runs(self._function, first.number)
        counts = [earlier_runs]
        if self._is_log:
            # A log may leave out a run of the pass that changed nothing.
            counts.append(earlier_runs + 1)
        more_flags = (f"-start-before={first.name}",) if starts_at_selection else ()
        for request in self._requests_for(module, more_flags):
            for count in counts:
                yield MachineSetup(
                    request,
                    self._known_name,
                    count,
                    starts_at_selection=starts_at_selection,
                    omissions=omissions,
                )

    def _from_recording(self) -> Iterator[MachineSetup]:
        """The setups that need nothing but the recording."""
        selection = self._selection_step() if self._function else None
        if selection is None:
            return
        # The back end's passes on IR depend on the order of uses more than the later ones do.
        yield from self._on_excerpt(selection, starts_at_selection=True)
        # Selection requires some of those, and stack-protector does not bear running twice.
        if self._first < selection.number:
            yield from self._on_excerpt(self._run.data.step(self._first), starts_at_selection=False)

    def _on_whole_module(self, request: Request, *, is_same_run: bool) -> Iterator[MachineSetup]:
        """A request for the whole back end: first with the other functions emptied, then whole."""
        name = self._known_name
        earlier_runs = self._earlier_runs(name, self._first)
        # Emptying a function changes the numbers of later steps.
        if name and not request.skip and not request.is_mir:
            yield MachineSetup(request, name, earlier_runs, empties_others=True)
        yield MachineSetup(request, name, earlier_runs, is_same_run=is_same_run)

    def in_order(self) -> Iterator[MachineSetup]:
        """All the setups, the cheapest first."""
        run, runner = self._run, self._run.runner
        yield from self._from_recording()
        if isinstance(runner, SavedRunner) and runner.has_back_end_input:
            yield from self._on_whole_module(runner.back_end_request(), is_same_run=False)
        elif is_hosted(run):
            request = run.cached(_compilers_back_end_request)
            yield from self._on_whole_module(request, is_same_run=False)
        elif runner.can(Need.SAME_RUN):
            yield from self._on_whole_module(Replays(run).request(), is_same_run=True)


def machine_setups_for(run: RecordedRun, step: StepData) -> Iterator[MachineSetup]:
    """The ways to reach a step of the back end, the cheapest first. Each is built when asked for.

    Raises `InputError` if a log does not show enough of the function's IR.
    """
    return _MachineSetups(run, step).in_order()
