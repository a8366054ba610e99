"""The module at one point of a run."""

import functools
from typing import TYPE_CHECKING

import pandas as pd

from passexplorer.analysis import plots, structure, tables
from passexplorer.analysis.dags.graphs import dag_graph
from passexplorer.analysis.provenance import Provenance
from passexplorer.diffs.diff import Diff
from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError
from passexplorer.graphs.graph import Graph
from passexplorer.ir.values import Function
from passexplorer.probes import analyses, facts, inline_costs, registers, spills
from passexplorer.probes.calls import calling
from passexplorer.probes.marks import marked_module, marked_printout, view_note
from passexplorer.probes.objects import function_object
from passexplorer.probes.readable_ir import Printout
from passexplorer.probes.whole_module import is_stored, module_at
from passexplorer.programs.program import Origin, PrintedModule, origin_of_trace, without_kernel
from passexplorer.runners.runner import ModuleOfRun, Need
from passexplorer.support import markup
from passexplorer.support.markup import counted
from passexplorer.trace.argument_checks import checks_arguments

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@checks_arguments
class Snapshot(PrintedModule):
    """The module at a point of a run: `trace.initial`, `trace.final`, `step.before`, `step.after`.

    Wherever a method takes a function's name, it may be left out if there is only one. A C++ or
    Rust function may go by the name in its source.

    For a log of another LLVM, whatever needs LLVM is answered by our own, and is marked so.
    """

    def __init__(self, state: ModuleOfRun) -> None:
        self.state = state
        self._run = state.run

    @functools.cached_property
    def module(self) -> str:
        """The whole module, exactly as `opt -S` would print it at this point.

        Except for `trace.final`, this runs the pipeline again up to here or, where that cannot be
        done, puts the module together from the recording. From instruction selection on it is MIR,
        as from `llc -stop-after`, with the functions being worked on.
        """
        text, omissions = self._printout
        return text if is_stored(self.state) else marked_module(text, self._run, omissions)

    @functools.cached_property
    def _printout(self) -> Printout:
        return module_at(self.state)

    @property
    def functions(self) -> list[str]:
        """The names of the defined functions, without @. An unnamed one goes by its number."""
        return list(self.state.definitions)

    def function(self, function: str | None = None) -> Function:
        """A function as objects to read: its `blocks`, `instructions` and `arguments`.

        An instruction has an `opcode`, `name`, `type`, `operands`, `users`, `block` and
        `location`. Unnamed values have the numbers that they have in `text`.
        """
        return function_object(self.state, function)

    def instructions(self, function: str | None = None) -> pd.DataFrame:
        """A row for each instruction of a function or, if none is named, of the whole module.

        The columns are `function`, `block`, `name`, `opcode`, `type`, `operands` (a list of text),
        how many `users` it has, its source's `file`, `line` and `column`, and its `text`.
        """
        names = self.functions if function is None else [function]
        return tables.instructions(map(self.function, names))

    def _graph(self, kind: structure.GraphKind, function: str | None, *, names_only: bool) -> Graph:
        """The graph of the given kind over one function's blocks."""
        name = self.state.find(function).name
        blocks = self.state.listing(function).blocks
        return structure.graph_of(kind, name, blocks, names_only=names_only)

    def text(self, function: str | None = None, *, metadata: bool = False) -> str:
        """A function's IR or machine code, as text to read.

        An unnamed value has the same number at every step, and attribute groups are spelled out.
        Debug records, metadata and lists of predecessors are left out, unless `metadata` is true.
        """
        lines = self.state.listing(function).lines(metadata=metadata)
        return "".join(f"{line.text}\n" for line in lines)

    def blame(self, function: str | None = None) -> pd.DataFrame:
        """Each line of `text`, with the steps that `created` it and last `changed` or moved it.

        `created_by` and `changed_by` name their passes. For the input, the step is missing.
        """
        state = self.state.find(function)
        lines = self.state.lines(state, metadata=False)
        return self._run.cached(Provenance, state.name).blame(lines, self.state.version)

    def cfg(self, function: str | None = None, *, names_only: bool = False) -> Graph:
        """A function's control-flow graph. Back edges are dashed."""
        return self._graph("cfg", function, names_only=names_only)

    def domtree(self, function: str | None = None, *, names_only: bool = False) -> Graph:
        """A function's dominator tree. Unreachable blocks are not in it."""
        return self._graph("domtree", function, names_only=names_only)

    def postdomtree(self, function: str | None = None, *, names_only: bool = False) -> Graph:
        """A function's post-dominator tree. Its root, `<<exit node>>`, stands for all the exits."""
        return self._graph("postdomtree", function, names_only=names_only)

    def dag(self, function: str | None = None, block: object = None) -> Graph:
        """A block's SelectionDAG, in the trace of `step.inside()` for instruction selection.

        `block` is a machine block such as "bb.2", or a block of IR such as "loop". By default it
        is the one that this snapshot's step works on. `step.diff().dag()` marks what changed.
        """
        return dag_graph(self.state, function, block)

    def callgraph(self) -> Graph:
        """Which functions call which. Those that are only declared are dashed."""
        return structure.callgraph(self._run.history, self.state.version)

    def analysis(
        self, name: str, function: str | None = None, *, steady_numbers: bool = False
    ) -> str:
        """What `print<name>` prints here, as in `analysis("scalar-evolution", "f")`.

        One that has nothing to say gives a comment that says why.
        A printer of whole modules takes no function. Unnamed values are numbered as in `module`
        or, with `steady_numbers`, as in `text` and the diffs; metadata is then left out too.
        """
        if steady_numbers:
            symbol = None if function is None else self.state.find(function).name
            printout = analyses.printout_with_recorded_numbers(
                self._run, self.state.version, str(name), symbol
            )
        else:
            printout = analyses.printout(self.state, name, function)
        return marked_printout(printout.text, self._run, printout.omissions)

    def facts(self, function: str | None = None, *, of: str = "values") -> pd.DataFrame:
        """What LLVM's analyses know here, indexed by value as in `text`: `facts().loc["%m"]`.

        `known_bits` has the highest bit first, and ? for one that is not known. `range` (unsigned)
        and `signed_range` include both ends. `demanded_bits` has 1 for each bit that is used. Then
        come `may_be_poison`; its `scev` and its `exit_value` after its loop; a pointer's
        `alignment`; the `clobber` of what reads memory, from MemorySSA; the target's `cost`; its
        `block` and its `text`. An instruction with no result goes by its text.

        `of="blocks"` gives each one's `frequency` per call. `of="edges"` gives `source`, `target`,
        `label`, `probability` and `frequency`. `of="loops"` gives, by header, `trip_count` and
        `max_trip_count` if they are constants, and `backedge_taken_count` and
        `max_backedge_taken_count` as text.
        """
        return facts.table(self.state, function, of)

    def alias(self, function: str | None, a: object, b: object) -> str:
        """Whether two pointers alias: "NoAlias", "MayAlias", "PartialAlias" or "MustAlias".

        Each is a value such as "%p" or "@g", and stands for the most that the function loads or
        stores through it. A store, or a load of what is no pointer, brings its type too, for TBAA.
        """
        return facts.aliasing(self.state, function, a, b)

    def inline_cost(self, function: str | None, callee: str) -> pd.DataFrame:
        """What the inliner would reckon for each of a function's calls of another, item by item.

        The columns are the `call`, numbered from 0, the callee's instruction as `text`, its `cost`,
        and what it is `simplified` to given the arguments. A call's costs add up to its total.
        """
        return inline_costs.table(self.state, function, callee)

    def frontiers(self, function: str | None = None) -> pd.DataFrame:
        """Dominance frontiers: a row for each `block` and each block in its `frontier`."""
        return structure.frontiers(self.state.listing(function).blocks)

    def loops(self, function: str | None = None) -> pd.DataFrame:
        """The natural loops: `header`, `depth` from 1, the `parent` loop's header, and `blocks`."""
        return structure.loops(self.state.listing(function).blocks)

    def frequencies(self, function: str | None = None) -> pd.DataFrame:
        """LLVM's estimate of how often each `block` runs per call: its `frequency`."""
        return facts.table(self.state, function, "blocks").reset_index()

    def opcodes(self, function: str | None = None) -> pd.DataFrame:
        """The `count` of instructions with each `opcode`, commonest first."""
        return tables.opcodes(self.state.listing(function))

    def live_intervals(self, function: str | None = None) -> pd.DataFrame:
        """When each virtual `register` of machine code is live, with its `register_class`.

        A row is a stretch from the instruction at `start` to the one at `end`, counted from 0 in
        the function. A register may have several. After allocation there are none.
        """
        return registers.intervals(self._run, self.state.find(function))

    def plot_intervals(self, function: str | None = None) -> "Axes":
        """A chart of `live_intervals`. Returns its Matplotlib axes."""
        state = self.state.find(function)
        blocks = [
            instruction.block for instruction in registers.placed_instructions(self._run, state)
        ]
        return plots.intervals(
            self.live_intervals(function), blocks, f"{state.name} {self.state.when}"
        )

    def spills(self, function: str | None = None) -> pd.DataFrame:
        """What register allocation keeps on the stack.

        The columns are `kind` (spill or reload), `slot`, and the instruction's `position`, `block`
        and `text`. Then come the source `variable` that the value is, the `line` that computes it,
        the allocator's `weight` for it, the `reason` for the spill, and the virtual `register`
        that it was in when the allocator began. What is not known is missing.
        """
        return spills.spills_table(self._run, self.state.find(function))

    def pressure(self, function: str | None = None) -> pd.DataFrame:
        """The register `pressure` in each `pressure_set` at each `position`, and the set's `limit`.

        Both are in LLVM's units. A row also has the instruction's `block`, `text` and source
        `line`, the set's register `classes`, and the `register_weight` that one of those adds.
        After allocation there are no rows.
        """
        return registers.pressure(self._run, self.state.find(function))

    def pressure_peaks(self, function: str | None = None) -> pd.DataFrame:
        """The row of `pressure` at which each set is first at its highest, fullest set first."""
        return registers.pressure_peaks(self._run, self.state.find(function))

    def call(
        self, function: str | None, *args: object, limits: Limits | None = None
    ) -> int | float | None:
        """Run a function as it stands here, and return its result. This is not sandboxed.

        The arguments are numbers, and for pointers NumPy arrays, strings or None. One that does not
        fit its parameter's type raises `InputError`. The code writes to the arrays as C would, and
        an access outside one raises `RunError`. The back end does not optimise, and the call may
        take 10 s.
        """
        return calling.call_once(self.state, self.state.find(function).name, args, limits)

    @property
    def program_origin(self) -> Origin:
        """The origin of the program that `px.load` makes of this Snapshot."""
        runner, origin = self._run.runner, origin_of_trace(self._run.data)
        if runner.can(Need.NEW_RUN):
            origin = origin._replace(parents=(without_kernel(runner.program),))
        if note := view_note(self._run, self._printout.omissions):
            origin = origin._replace(notes=(note,))
        return origin

    def _size_in_words(self) -> str:
        """The module's size, as in "3 functions, 120 instructions"."""
        instructions = sum(item.instructions for item in self.state.globals)
        functions = counted(len(self.state.definitions), "function")
        return f"{functions}, {counted(instructions, 'instruction')}"

    def __repr__(self) -> str:
        return f"<Snapshot {self.state.when}: {self._size_in_words()}>"

    def _repr_html_(self) -> str:
        """The module's size and the start of its code, without metadata, for a notebook."""
        lines: list[str] = []
        for state in self.state.globals:
            if len(lines) > markup.MOST_LINES:
                break
            if state.is_defined:
                lines.append("")
            lines += [line.text for line in self.state.lines(state, metadata=False)]
        title = f"Code of {self._run.data.program} {self.state.when}"
        code = markup.code("\n".join(lines).strip(), "llvm", ".text(function)")
        return markup.output(markup.heading(title, self._size_in_words()), code)


def diff(a: Snapshot, b: Snapshot, function: str | None = None, *, metadata: bool = False) -> Diff:
    """What changed from snapshot `a` to snapshot `b`, in one function or in the whole module.

    Debug records and metadata are hidden, unless `metadata` is true or nothing else changed. If
    the snapshots are from different runs, b's unnamed values take the numbers that they have in a.
    """
    for side in (a, b):
        if not isinstance(side, Snapshot):
            raise InputError(f"diff takes Snapshots, such as trace.final, not {type(side)}.")
    return Diff(a.state, b.state, function, metadata=metadata)
