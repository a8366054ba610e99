"""The module at one version of a run. A Snapshot shows one of these to users."""

import functools
from typing import Generic

from typing_extensions import TypeVar

from passexplorer.analysis import inlining
from passexplorer.analysis.source_files import SourceFiles
from passexplorer.analysis.symbols import in_words, labels_of, nearest_names, symbol_of
from passexplorer.errors import InputError
from passexplorer.ir import types
from passexplorer.ir.listing import Listing, ListingLine
from passexplorer.ir.locations import Locations
from passexplorer.store.history import GlobalState
from passexplorer.store.link_steps import READ
from passexplorer.store.merged_crates import ONLY_OWN_CRATES, has_merged_crates
from passexplorer.store.points import START, Point
from passexplorer.store.recording import Recording
from passexplorer.support.markup import list_briefly

_Run = TypeVar("_Run", bound=Recording, covariant=True, default=Recording)
_AnyRun = TypeVar("_AnyRun", bound=Recording)


class ModuleState(Generic[_Run]):
    """The module at one version of a run, with its functions and their text.

    `when` says in words where in the run it is, and `point` is where a replay stops for it.
    """

    def __init__(
        self, run: _Run, version: int, when: str = "at this step", point: Point | None = None
    ) -> None:
        self.run, self.history = run, run.history
        self.version, self.when = version, when
        self.point = point

    def __reduce__(self) -> tuple[object, ...]:
        return ModuleState, (self.run, self.version, self.when, self.point)

    @staticmethod
    def initial(run: _AnyRun) -> "ModuleState[_AnyRun]":
        """The module before any pass has run."""
        return ModuleState(run, 1, "at the start", START)

    @staticmethod
    def final(run: _AnyRun) -> "ModuleState[_AnyRun]":
        """The module after the pipeline or, if a pass failed, as that pass was given it."""
        data, point = run.data, None
        if failing := data.failing_step:
            point = Point(failing.ordinal, is_after=False)
        elif not data.is_complete:
            point = Point(len(data.steps) - 1, is_after=True) if len(data.steps) else START
        return ModuleState(run, data.final_version, "at the end", point)

    @staticmethod
    def before(run: _AnyRun, number: int) -> "ModuleState[_AnyRun]":
        """The module as the step with this number was given it."""
        step = run.data.step(number)
        return ModuleState(
            run, step.before, f"before step {number}", Point(step.ordinal, is_after=False)
        )

    @staticmethod
    def after(run: _AnyRun, number: int) -> "ModuleState[_AnyRun]":
        """The module as the step with this number left it."""
        version = int(run.data.steps["version_after"][number])
        return ModuleState(run, version, f"after step {number}", Point(number, is_after=True))

    @staticmethod
    def at(run: _AnyRun, version: int) -> "ModuleState[_AnyRun]":
        """The module at a version, placed at the point of the run that is quickest to replay to."""
        data = run.data
        if version == 1:
            return ModuleState.initial(run)
        if version != data.final_version:
            for side, state_beside in (
                ("version_after", ModuleState.after),
                ("version_before", ModuleState.before),
            ):
                for number in (data.steps[side] == version).nonzero()[0][:1].tolist():
                    return state_beside(run, number)
        return ModuleState.final(run)

    def is_same(self, other: "ModuleState") -> bool:
        """Whether this and the other are the same version of the same run."""
        return self.run is other.run and self.version == other.version

    def step_that_leads_to(self, later: "ModuleState") -> int | None:
        """The number of the step that turns this state into `later`, or None if there is none."""
        start, end = self.point, later.point
        if self.run is not later.run or start is None or end is None:
            return None
        if start.is_after or not end.is_after:
            return None
        return end.step if self.run.data.step(end.step).ordinal == start.step else None

    @functools.cached_property
    def globals(self) -> list[GlobalState]:
        """Every function and variable of the module, in order."""
        return self.history.globals(self.version)

    @functools.cached_property
    def definitions(self) -> dict[str, GlobalState]:
        """The functions that have a body, by name."""
        return {state.name: state for state in self.globals if state.is_defined}

    def find(self, function: str | None) -> GlobalState:
        """The function that a user means by a name, or with None the module's only function.

        Raises `InputError`, saying which functions there are, if there is no such function.
        """
        known = self.definitions
        if function is None and len(known) == 1:
            return next(iter(known.values()))
        if state := known.get(str(function)) or known.get(str(function).removeprefix("@")):
            return state
        if function is not None:
            if symbol := symbol_of(str(function), list(known)):
                return known[symbol]
            self._refuse_if_not_followed(str(function))
            if absence := self._absence(str(function)):
                raise InputError(f"No function {function!r} is defined {self.when}: {absence}")
        is_mine_by_function = self.run.cached(SourceFiles).is_mine_by_function
        labels = list(
            labels_of(sorted(known, key=lambda name: not is_mine_by_function[name])).values()
        )
        listed = ", ".join(labels[:12]) + (", ..." if len(known) > 12 else "")
        choices = f"The functions are {listed}." if known else "The module defines none."
        if function is None:
            raise InputError(f"Name a function. {choices}")
        nearest = nearest_names(str(function), known)
        if self.run.data.language == "rust" and READ in self.run.data.strings:
            choices += (
                " This is one of its crate's codegen units. If another has the function, "
                f"px.record(..., functions={function!r}) records that one."
            )
        raise InputError(f"No function {function!r} is defined {self.when}.{nearest} {choices}")

    def _refuse_if_not_followed(self, function: str) -> None:
        """Raise `InputError` if the module has a function that the trace does not follow."""
        followed = self.run.data.followed_functions
        if not followed:
            return
        symbol = symbol_of(function, [state.name for state in self.globals])
        if symbol and symbol not in followed:
            cure = "Add that to functions=[...], or leave functions out."
            if has_merged_crates(self.run.data):
                cure = ONLY_OWN_CRATES
            raise InputError(
                f"This trace follows only {in_words(list_briefly(followed))}, so it has no "
                f"code for {function!r}. {cure}"
            )

    def _absence(self, function: str) -> str:
        """Explain why a function that the run has at another step is missing here, or return ""."""
        symbol = symbol_of(function, list(self.run.cached(SourceFiles).is_mine_by_function))
        absence = inlining.absence(self.run, symbol, self.version) if symbol else None
        return in_words(absence.text) if absence else ""

    def listing(self, function: str | None) -> Listing:
        """The text of the function that `find` returns for this name."""
        return self.history.listing(self.find(function))

    def lines(self, state: GlobalState, *, metadata: bool) -> list[ListingLine]:
        """The printed lines of a function or variable, with or without metadata."""
        return self.history.listing(state).lines(metadata=metadata)

    @functools.cached_property
    def locations(self) -> Locations:
        """A reader of the source locations of the module's instructions."""
        return Locations(self.history.preamble(1), self.history.metadata(self.version).get)

    @functools.cached_property
    def struct_bodies(self) -> dict[str, str]:
        """The body of each named struct type, by its name."""
        return types.bodies_of(self.history.types(self.version).all())

    @functools.cached_property
    def unnamed_globals(self) -> list[str]:
        """The numbers of the globals that have no name, such as `@0`, in order."""
        return [state.name for state in self.globals if state.name.isdigit()]


def name_in_either(a: ModuleState, b: ModuleState, function: str | None) -> str:
    """The symbol of the function that a user means, which at least one of two states defines."""
    if function is not None:
        for side in (a, b):
            if str(function).removeprefix("@") in side.definitions:
                return side.find(function).name
        if symbol := symbol_of(str(function), list(b.definitions | a.definitions)):
            return symbol
    return (b if b.definitions else a).find(function).name
