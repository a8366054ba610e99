"""The module at one version of a run. A Snapshot shows one of these to users."""

import functools
from typing import Generic

from typing_extensions import TypeVar

from passexplorer.analysis import inlining
from passexplorer.analysis.source_files import SourceFiles
from passexplorer.analysis.symbols import in_words, labels_of, nearest_names, symbol_of
from passexplorer.errors import InputError
from passexplorer.ir import types
from passexplorer.ir.listing import Line, Listing
from passexplorer.ir.locations import Locations
from passexplorer.store.history import GlobalState
from passexplorer.store.points import START, Point
from passexplorer.store.recording import Recording
from passexplorer.support.markup import some

_Run = TypeVar("_Run", bound=Recording, covariant=True, default=Recording)
_AnyRun = TypeVar("_AnyRun", bound=Recording)


class ModuleState(Generic[_Run]):
    """`when` says where in the run it is, in words, and `point` is where a replay stops for it."""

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
        """Before any pass."""
        return ModuleState(run, 1, "at the start", START)

    @staticmethod
    def final(run: _AnyRun) -> "ModuleState[_AnyRun]":
        """After the pipeline, or as the failing pass was given it."""
        data, point = run.data, None
        if failing := data.failing_step:
            point = Point(failing.ordinal, is_after=False)
        elif not data.is_complete:
            point = Point(len(data.steps) - 1, is_after=True) if len(data.steps) else START
        return ModuleState(run, data.final_version, "at the end", point)

    @staticmethod
    def before(run: _AnyRun, number: int) -> "ModuleState[_AnyRun]":
        """As a step was given it."""
        step = run.data.step(number)
        return ModuleState(
            run, step.before, f"before step {number}", Point(step.ordinal, is_after=False)
        )

    @staticmethod
    def after(run: _AnyRun, number: int) -> "ModuleState[_AnyRun]":
        """As a step left it."""
        version = int(run.data.steps["version_after"][number])
        return ModuleState(run, version, f"after step {number}", Point(number, is_after=True))

    @staticmethod
    def at(run: _AnyRun, version: int) -> "ModuleState[_AnyRun]":
        """A version, at the place where it is quickest to come by."""
        data = run.data
        if version == 1:
            return ModuleState.initial(run)
        if version != data.final_version:
            for side, make in (
                ("version_after", ModuleState.after),
                ("version_before", ModuleState.before),
            ):
                for number in (data.steps[side] == version).nonzero()[0][:1].tolist():
                    return make(run, number)
        return ModuleState.final(run)

    def is_same(self, other: "ModuleState") -> bool:
        """Whether both are one version of one run."""
        return self.run is other.run and self.version == other.version

    def step_that_leads_to(self, later: "ModuleState") -> int | None:
        """The number of the step that these are the two sides of, if they are."""
        start, end = self.point, later.point
        if self.run is not later.run or not (start and end and end.is_after > start.is_after):
            return None
        return end.step if self.run.data.step(end.step).ordinal == start.step else None

    @functools.cached_property
    def globals(self) -> list[GlobalState]:
        """All of them, in order."""
        return self.history.globals(self.version)

    @functools.cached_property
    def definitions(self) -> dict[str, GlobalState]:
        """The functions that have a body, by name."""
        return {each.name: each for each in self.globals if each.is_defined}

    def find(self, function: str | None) -> GlobalState:
        """The function that a user means, or the only one."""
        known = self.definitions
        if function is None and len(known) == 1:
            return next(iter(known.values()))
        if found := known.get(str(function)) or known.get(str(function).removeprefix("@")):
            return found
        if function is not None and (symbol := symbol_of(str(function), list(known))):
            return known[symbol]
        if function is not None:
            self._refuse_if_not_followed(str(function))
        if function is not None and (absence := self._absence(str(function))):
            raise InputError(f"No function {function!r} is defined {self.when}: {absence}")
        owned = self.run.cached(SourceFiles).owned
        labels = list(labels_of(sorted(known, key=lambda name: not owned[name])).values())
        listed = ", ".join(labels[:12]) + (", ..." if len(known) > 12 else "")
        choices = f"The functions are {listed}." if known else "The module defines none."
        if function is None:
            raise InputError(f"Name a function. {choices}")
        nearest = nearest_names(str(function), known)
        raise InputError(f"No function {function!r} is defined {self.when}.{nearest} {choices}")

    def _refuse_if_not_followed(self, function: str) -> None:
        """Raise `InputError` if the module has a function that the trace does not follow."""
        followed = self.run.data.followed_functions
        if not followed:
            return
        symbol = symbol_of(function, [state.name for state in self.globals])
        if symbol and symbol not in followed:
            raise InputError(
                f"This trace follows only {in_words(some(followed))}, so it has no code for "
                f"{function!r}. Add that to functions=[...], or leave functions out."
            )

    def _absence(self, function: str) -> str:
        """Why it is not here, if the run has it at another step."""
        symbol = symbol_of(function, list(self.run.cached(SourceFiles).owned))
        found = inlining.absence(self.run, symbol, self.version) if symbol else None
        return in_words(found.text) if found else ""

    def listing(self, function: str | None) -> Listing:
        """That function's text."""
        return self.history.listing(self.find(function))

    def lines(self, state: GlobalState, *, metadata: bool) -> list[Line]:
        """The lines of any global."""
        return self.history.listing(state).lines(metadata=metadata)

    @functools.cached_property
    def locations(self) -> Locations:
        """The source locations of its instructions."""
        return Locations(self.history.preamble(1), self.history.metadata(self.version).get)

    @functools.cached_property
    def struct_bodies(self) -> dict[str, str]:
        """What each named struct stands for."""
        return types.bodies_of(self.history.types(self.version).all())

    @functools.cached_property
    def unnamed_globals(self) -> list[str]:
        """Their numbers, in order."""
        return [each.name for each in self.globals if each.name.isdigit()]


def name_in_either(a: ModuleState, b: ModuleState, function: str | None) -> str:
    """The name of a function that at least one of the two defines."""
    if function is not None:
        for side in (a, b):
            if str(function).removeprefix("@") in side.definitions:
                return side.find(function).name
        if symbol := symbol_of(str(function), list(b.definitions | a.definitions)):
            return symbol
    return (b if b.definitions else a).find(function).name
