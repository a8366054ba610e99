"""The module at one version of a run. A Snapshot shows one of these to users."""

import functools
from typing import Any

from passexplorer.analysis import inlining, structure
from passexplorer.analysis.source_files import SourceFiles
from passexplorer.analysis.symbols import in_words, labels_of, nearest_names, symbol_of
from passexplorer.errors import InputError
from passexplorer.ir import types
from passexplorer.ir.lent_names import PREFIX, locals_of, with_own_numbers
from passexplorer.ir.listing import Line, Listing, without_attachments
from passexplorer.ir.locations import Locations
from passexplorer.ir.recorded import Recorded
from passexplorer.ir.values import Function, Objects, Value
from passexplorer.store.history import GlobalState
from passexplorer.store.recording import Recording
from passexplorer.store.replayer import START, Asked, Place, Point
from passexplorer.store.schema import Document, Kind


class ModuleState:
    """`when` says where in the run it is, in words, and `point` is where a replay stops for it."""

    def __init__(
        self, run: Recording, version: int, when: str = "at this step", point: Point | None = None
    ) -> None:
        self.run, self.history = run, run.history
        self.version, self.when = version, when
        self.point = point

    def __reduce__(self) -> tuple[object, ...]:
        return ModuleState, (self.run, self.version, self.when, self.point)

    @classmethod
    def initial(cls, run: Recording) -> "ModuleState":
        """Before any pass."""
        return cls(run, 1, "at the start", START)

    @classmethod
    def final(cls, run: Recording) -> "ModuleState":
        """After the pipeline, or as the failing pass was given it."""
        data, point = run.data, None
        if failing := data.failing_step:
            point = Point(failing.ordinal, is_after=False)
        elif not data.is_complete:
            point = Point(len(data.steps) - 1, is_after=True)
        return cls(run, data.final_version, "at the end", point)

    @classmethod
    def before(cls, run: Recording, number: int) -> "ModuleState":
        """As a step was given it."""
        step = run.data.step(number)
        return cls(run, step.before, f"before step {number}", Point(step.ordinal, is_after=False))

    @classmethod
    def after(cls, run: Recording, number: int) -> "ModuleState":
        """As a step left it."""
        version = int(run.data.steps["version_after"][number])
        return cls(run, version, f"after step {number}", Point(number, is_after=True))

    @classmethod
    def at(cls, run: Recording, version: int) -> "ModuleState":
        """A version, at the place where it is quickest to come by."""
        data = run.data
        if version == 1:
            return cls.initial(run)
        if version != data.final_version:
            for side, make in (("version_after", cls.after), ("version_before", cls.before)):
                for number in (data.steps[side] == version).nonzero()[0][:1].tolist():
                    return make(run, number)
        return cls.final(run)

    @functools.cached_property
    def module(self) -> str:
        """As LLVM prints it. The recording has this for the end alone."""
        if self.point:
            return self.run.replayer.module(self.point)
        if self.version != self.run.data.optimised_version:
            raise InputError(self.run.why_no_replay)
        return self.run.data.texts(Document.MODULE)[0]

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
        if function is not None and (absence := self._absence(str(function))):
            raise InputError(f"No function {function!r} is defined {self.when}: {absence}")
        owned = self.run.derived(SourceFiles).owned
        labels = list(labels_of(sorted(known, key=lambda name: not owned[name])).values())
        listed = ", ".join(labels[:12]) + (", ..." if len(known) > 12 else "")
        choices = f"The functions are {listed}." if known else "The module defines none."
        if function is None:
            raise InputError(f"Name a function. {choices}")
        nearest = nearest_names(str(function), known)
        raise InputError(f"No function {function!r} is defined {self.when}.{nearest} {choices}")

    def _absence(self, function: str) -> str:
        """Why it is not here, if the run has it at another step."""
        symbol = symbol_of(function, list(self.run.derived(SourceFiles).owned))
        found = inlining.absence(self.run, symbol, self.version) if symbol else None
        return in_words(found.text) if found else ""

    def listing(self, function: str | None) -> Listing:
        """That function's text."""
        return self.history.listing(self.find(function))

    def lines(self, state: GlobalState, *, metadata: bool) -> list[Line]:
        """The lines of any global."""
        return self.history.listing(state).lines(metadata=metadata)

    def place(self, function: str | None) -> Place:
        """How to find a function again in `module`."""
        name = self.find(function).name
        unnamed = [each for each in self.definitions if each.isdigit()]
        return Place(name, unnamed.index(name) if name in unnamed else None)

    @functools.cached_property
    def locations(self) -> Locations:
        """The source locations of its instructions."""
        return Locations(self.history.preamble(1), self.history.metadata(self.version).get)

    @functools.cached_property
    def _objects(self) -> Objects:
        return Objects(Recorded(_Source(self)))

    def function(self, function: str | None) -> Function:
        """A function as objects, which are made once."""
        found = self._objects.module.get(f"@{self.find(function).name}")
        assert isinstance(found, Function)
        return found

    def position_of(self, function: str, given: object) -> int | None:
        """Where one of the objects that `function` gave is among that function's values."""
        if not (isinstance(given, Value) and self._objects.owns(given)):
            return None
        parsed = self.function(function)
        objects = [*parsed.arguments, *(v for b in parsed.blocks for v in (b, *b.instructions))]
        return next((at for at, each in enumerate(objects) if each is given), None)

    @functools.cached_property
    def struct_bodies(self) -> dict[str, str]:
        """What each named struct stands for."""
        return types.bodies_of(self.history.types(self.version).all())

    def asked(self, function: str) -> Asked:
        """Where a replay finds a function of IR."""
        if self.definitions[function].kind == Kind.MACHINE:
            raise InputError(
                "This is machine code, and these analyses are of IR. See live_intervals."
            )
        return Asked(self.point, list(self.definitions).index(function), -1)

    def aliasing(self, function: str, *pointers: int | str) -> str:
        """Each is a value's position in the function, or a global's name."""
        unnamed = self.unnamed_globals
        names = (f"{PREFIX}{unnamed.index(p)}" if p in unnamed else p for p in pointers)
        located = (str(each) if isinstance(each, int) else f"@{each}" for each in names)
        return self.run.derived(_aliasing, self.asked(function), *located)

    @functools.cached_property
    def unnamed_globals(self) -> list[str]:
        """Their numbers, in order."""
        return [each.name for each in self.globals if each.name.isdigit()]

    def analysis(self, name: str, function: str | None) -> str:
        """What `print<name>` prints here."""
        return self.run.replayer.analysis(
            name, lambda: self.module, lambda: self.place(function), is_named=function is not None
        )

    @functools.cached_property
    def _with_lent_names(self) -> str:
        return self.run.replayer.with_lent_names(self.module)

    def steady_analysis(self, name: str, function: str | None) -> str:
        """The same with the numbers of the diffs, and without metadata, as in those."""

        def place() -> Place:
            own = self.find(function).name
            return Place(f"{PREFIX}{unnamed.index(own)}" if own in unnamed else own, None)

        unnamed, defined = self.unnamed_globals, list(self.definitions.values())
        text = self.run.replayer.analysis(
            name, lambda: self._with_lent_names, place, is_named=function is not None
        )
        locals_in = functools.cache(lambda at: locals_of(self.history.listing(defined[at])))
        return with_own_numbers(
            without_attachments(text), unnamed.__getitem__, lambda at, own: locals_in(at)[own]
        )


def _aliasing(run: Recording, asked: Asked, a: str, b: str) -> str:
    return run.replayer.alias(asked, a, b)


def raw_facts(run: Recording, version: int, function: str) -> list[dict[str, Any]]:
    """For `run.derived`: see native/analysis/Facts.cpp."""
    return run.replayer.facts([ModuleState.at(run, version).asked(function)])[0]


class _Source:
    """A `recorded.Source`."""

    def __init__(self, state: ModuleState) -> None:
        self._state, self._globals = state, {each.name: each for each in state.globals}
        self.locations, self.aliasing = state.locations, state.aliasing
        self.struct_bodies = state.struct_bodies
        kinds: dict[int, str] = {Kind.VARIABLE: "variable", Kind.DECLARATION: "declaration"}
        self.symbols = {
            name: kinds.get(own.kind, "definition") for name, own in self._globals.items()
        }
        self.flow_of = functools.cache(lambda name: structure.flow_of(self.listing_of(name).blocks))

    def listing_of(self, name: str) -> Listing:
        return self._state.history.listing(self._globals[name])

    def raw_facts(self, function: str) -> list[dict[str, Any]]:
        return self._state.run.derived(raw_facts, self._state.version, function)


def name_in_either(a: ModuleState, b: ModuleState, function: str | None) -> str:
    """The name of a function that at least one of the two defines."""
    if function is not None:
        for side in (a, b):
            if str(function).removeprefix("@") in side.definitions:
                return side.find(function).name
        if symbol := symbol_of(str(function), list(b.definitions | a.definitions)):
            return symbol
    return (b if b.definitions else a).find(function).name
