"""The module at one point of a run."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

import pandas as pd

from passexplorer import markup
from passexplorer.engine.history import Block, Delta, Kind
from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError, did_you_mean
from passexplorer.frames import frame
from passexplorer.graphs.graph import Graph
from passexplorer.markup import counted
from passexplorer.trace import analyses, calling, plots, registers, structure
from passexplorer.trace.ledger import ledger_of
from passexplorer.trace.reading import Line, global_lines
from passexplorer.trace.recording import Recording
from passexplorer.trace.symbols import symbol_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Snapshot:
    """The module at a point of a run: `trace.initial`, `trace.final`, `step.before`, `step.after`.

    Wherever a method takes a function's name, it may be left out if there is only one. A C++ or
    Rust function may go by the name in its source.
    """

    def __init__(
        self, recording: Recording, version: int, when: str, printer: Callable[[], str]
    ) -> None:
        self._recording = recording
        self._history = recording.history
        self._version = version
        self._when = when
        self._printer = printer

    @functools.cached_property
    def module(self) -> str:
        """The whole module, exactly as `opt -S` would print it at this point.

        Except for `trace.final`, this runs the pipeline again up to here. From instruction
        selection on it is MIR, as from `llc -stop-after`, with the functions being worked on.
        """
        return self._printer()

    def _is_same(self, other: "Snapshot") -> bool:
        return self._history is other._history and self._version == other._version

    @functools.cached_property
    def _globals(self) -> list[Delta]:
        return self._history.globals(self._version)

    @functools.cached_property
    def _definitions(self) -> dict[str, Delta]:
        return {each.name: each for each in self._globals if each.is_defined}

    @property
    def functions(self) -> list[str]:
        """The names of the defined functions, without @. An unnamed one goes by its number."""
        return list(self._definitions)

    def _find(self, function: str | None) -> Delta:
        known = self._definitions
        if function is None and len(known) == 1:
            return next(iter(known.values()))
        if found := known.get(str(function)) or known.get(str(function).removeprefix("@")):
            return found
        if function is not None and (symbol := symbol_of(str(function), list(known))):
            return known[symbol]
        listed = ", ".join(list(known)[:12]) + (", ..." if len(known) > 12 else "")
        choices = f"The functions are {listed}." if known else "The module defines none."
        if function is None:
            raise InputError(f"Name a function. {choices}")
        nearest = did_you_mean(str(function), known)
        raise InputError(f"No function {function!r} is defined {self._when}.{nearest} {choices}")

    def _blocks(self, function: str | None) -> tuple[str, list[Block]]:
        found = self._find(function)
        return found.name, self._history.listing(found).blocks

    def _lines(self, state: Delta, *, metadata: bool) -> list[Line]:
        return global_lines(self._history.listing(state), metadata=metadata)

    def text(self, function: str | None = None, *, metadata: bool = False) -> str:
        """A function, for reading.

        An unnamed value has the same number at every step, and attribute groups are spelled out.
        Debug records, metadata and lists of predecessors are left out, unless `metadata` is true.
        """
        lines = self._lines(self._find(function), metadata=metadata)
        return "".join(f"{line.text}\n" for line in lines)

    def blame(self, function: str | None = None) -> pd.DataFrame:
        """Each line of `text`, with the steps that `created` it and last `changed` or moved it.

        `created_by` and `changed_by` name their passes. For the input, the step is missing.
        """
        state = self._find(function)
        lines = self._lines(state, metadata=False)
        return ledger_of(self._recording, state.name).blame(lines, self._version)

    def cfg(self, function: str | None = None, *, names_only: bool = False) -> Graph:
        """A function's control-flow graph. Back edges are dashed."""
        return structure.cfg(*self._blocks(function), names_only=names_only)

    def domtree(self, function: str | None = None, *, names_only: bool = False) -> Graph:
        """A function's dominator tree. Unreachable blocks are not in it."""
        return structure.tree(*self._blocks(function), post=False, names_only=names_only)

    def postdomtree(self, function: str | None = None, *, names_only: bool = False) -> Graph:
        """A function's post-dominator tree. Its root, `<<exit node>>`, stands for all the exits."""
        return structure.tree(*self._blocks(function), post=True, names_only=names_only)

    def callgraph(self) -> Graph:
        """Which functions call which. Those that are only declared are dashed."""
        return structure.callgraph(self._history, self._version)

    def analysis(self, name: str, function: str | None = None) -> str:
        """What `print<name>` prints here, as in `analysis("scalar-evolution", "f")`.

        A printer of whole modules takes no function. Unnamed values are numbered as in `module`.
        """
        printer = analyses.printer_for(name, self._recording.plan)
        place = self._place(function) if analyses.is_per_function(printer, function) else None
        return analyses.printed(self._recording, self.module, printer, place)

    def _place(self, function: str | None) -> analyses.Place:
        return analyses.place_of(self._find(function).name, self.functions)

    def frontiers(self, function: str | None = None) -> pd.DataFrame:
        """Dominance frontiers: a row for each `block` and each block in its `frontier`."""
        return structure.frontiers(self._blocks(function)[1])

    def loops(self, function: str | None = None) -> pd.DataFrame:
        """The natural loops: `header`, `depth` from 1, the `parent` loop's header, and `blocks`."""
        return structure.loops(self._blocks(function)[1])

    def frequencies(self, function: str | None = None) -> pd.DataFrame:
        """LLVM's estimate of how often each `block` runs per call: its `frequency`."""
        names = (block.name for block in self._blocks(function)[1])
        values = analyses.frequencies(self._recording, self.module, self._place(function))
        return frame(zip(names, values, strict=True), {"block": str, "frequency": float})

    def opcodes(self, function: str | None = None) -> pd.DataFrame:
        """The `count` of instructions with each `opcode`, commonest first."""
        is_machine = self._find(function).kind == Kind.MACHINE
        return structure.opcodes(self._blocks(function)[1], is_machine=is_machine)

    def live_intervals(self, function: str | None = None) -> pd.DataFrame:
        """When each virtual `register` of machine code is live, with its `register_class`.

        A row is a stretch from the instruction at `start` to the one at `end`, counted from 0 in
        the function. A register may have several. After allocation there are none.
        """
        return registers.intervals(self._recording, self._find(function))

    def plot_intervals(self, function: str | None = None) -> "Axes":
        """A chart of `live_intervals`. Returns its Matplotlib axes."""
        state = self._find(function)
        blocks = [block for block, _ in registers.listed(self._recording, state)]
        return plots.intervals(self.live_intervals(function), blocks, f"{state.name} {self._when}")

    def spills(self, function: str | None = None) -> pd.DataFrame:
        """What register allocation keeps on the stack.

        The columns are `kind` (spill or reload), `slot`, and the instruction's `position`, `block`
        and `text`.
        """
        return registers.spills(self._recording, self._find(function))

    def call(
        self, function: str, *args: object, limits: Limits | None = None
    ) -> int | float | None:
        """Run a function as it stands here, and return its result. This is not sandboxed.

        The arguments are integers, floats, and NumPy arrays or None for pointers. It writes to the
        arrays as C would. The back end does not optimise, and the call may take 10 s.
        """
        call = calling.Call(self._recording, self._find(function).name, args, limits)
        if self.module.startswith("---"):
            raise InputError("This is machine code. Only IR can be called, such as trace.final.")
        return calling.once(call, self.module)

    def _size(self) -> str:
        instructions = sum(each.instructions for each in self._globals)
        return (
            f"{counted(len(self._definitions), 'function')}, {counted(instructions, 'instruction')}"
        )

    def __repr__(self) -> str:
        return f"<Snapshot {self._when}: {self._size()}>"

    def _repr_html_(self) -> str:
        lines: list[str] = []
        for state in self._globals:
            if len(lines) > markup.MOST_LINES:
                break
            gap = [""] if state.is_defined else []
            lines += gap + [line.text for line in self._lines(state, metadata=False)]
        title = f"Code of {self._recording.program._title} {self._when}"
        code = markup.code("\n".join(lines).strip(), "llvm", ".text(function)")
        return markup.output(markup.heading(title, self._size()), code)
