"""A run of a pipeline, step by step."""

import functools
import operator
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, SupportsIndex, overload

import pandas as pd

from passexplorer.analysis import plots, search, tables
from passexplorer.analysis.dags.record import has_dags
from passexplorer.analysis.module_state import ModuleState, name_in_either
from passexplorer.analysis.provenance import Provenance
from passexplorer.analysis.source_files import SourceFiles
from passexplorer.analysis.symbols import function_named
from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError
from passexplorer.export import dag_slides, saving, scripts, slides
from passexplorer.hints.hints import hint_texts
from passexplorer.probes import cycles, facts_over_time
from passexplorer.probes.calls import calling
from passexplorer.probes.imports import imports_table
from passexplorer.probes.remarks import remarks_of
from passexplorer.probes.validation import steps as validation
from passexplorer.probes.variables import tables as variable_tables
from passexplorer.programs.program import Program
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.schema import Document
from passexplorer.support.frames import frame, with_notes
from passexplorer.support.markup import counted
from passexplorer.trace import display
from passexplorer.trace.argument_checks import checks_arguments
from passexplorer.trace.snapshot import Snapshot
from passexplorer.trace.step import Step
from passexplorer.viewer import events, page

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@checks_arguments
class Trace:
    """Every step of one run. Get one from `px.run` or `px.record`.

    It is a sequence of Steps: `trace[41]`, `trace[-1]`, `len(trace)`, `for step in trace`.
    """

    def __init__(self, recording: RecordedRun) -> None:
        self.recording = recording

    def __len__(self) -> int:
        return len(self.recording.data.steps)

    @overload
    def __getitem__(self, number: SupportsIndex) -> Step: ...
    @overload
    def __getitem__(self, number: slice) -> list[Step]: ...
    def __getitem__(self, number: SupportsIndex | slice) -> Step | list[Step]:
        numbers = range(len(self))
        if isinstance(number, str):
            raise TypeError(f'Steps go by number. Try trace.steps.query("name == {number!r}").')
        if isinstance(number, slice):
            return [Step(self, self.recording, chosen) for chosen in numbers[number]]
        if not -len(self) <= operator.index(number) < len(self):
            raise IndexError(
                f"There is no step {number}: the trace has {counted(len(self), 'step')}."
            )
        return Step(self, self.recording, numbers[number])

    def __iter__(self) -> Iterator[Step]:
        return (Step(self, self.recording, number) for number in range(len(self)))

    @functools.cached_property
    def steps(self) -> pd.DataFrame:
        """A row for each step, indexed by its number.

        `name` is the pass as a pipeline names it, and `class_name` as `-print-changed` does.
        `scope` is module, cgscc, function, loop or machine. `function` is missing unless the step
        was given just one. `unit` is "module", the SCC's functions, the function, or the loop's
        header.
        `changed` is found from the IR, whatever the pass claimed. `skipped` steps did not run.
        `seconds` leaves out recording, nested passes and analyses. `instructions_before`,
        `instructions_after`, `blocks_before` and `blocks_after` count the step's functions, or the
        module for a module pass. What it took out of other functions, such as a callee that the
        inliner deleted, is added to *before*, and what it put in them to *after*. So the steps'
        changes add up to the run's.
        `source_name` is the function as its source names it, such as app::Cart::total. `mine` says
        whether the step was given a function from your own files, and not only library code.
        """
        return tables.steps(self.recording)

    @functools.cached_property
    def timings(self) -> pd.DataFrame:
        """Where the time in LLVM's passes and analyses went, slowest first.

        The columns are `name`, `kind` (pass or analysis), `runs`, `seconds`, and `share` of the
        sum of `seconds`, from 0 to 1. No time is counted twice. That sum is not the whole compile:
        it leaves out the front end, and the back end too unless the run had `codegen`.
        """
        return tables.timings(self.recording.data)

    @functools.cached_property
    def remarks(self) -> pd.DataFrame:
        """What passes say they did, did not do, and found.

        The columns are `step`, the pass's `name`, `kind` (passed, missed or analysis), `function`,
        the source `line` if it is known, and `message`, which names the file if it is a header.
        `source_name` is the function as its source names it, such as app::Cart::total. Then come
        the `file` and `column`, LLVM's `identifier` for the remark, the `details` that it does not
        print, all its named `arguments`, and its `hotness`, which is empty without a profile.
        Passes work harder when asked for remarks, so they come from a second run, not timed.
        """
        return tables.remarks(self.recording, remarks_of(self.recording))

    @functools.cached_property
    def imports(self) -> pd.DataFrame:
        """What the link imported from other files so that it could be inlined, and what it did not.

        There is a row for each function of another file that this one calls, or that an imported
        function calls. The columns are `callee`, the `file` that defines it, whether it was
        `imported`, the `reason`, its `size` in instructions, the `limit` on that, and its
        `source_name`. Raises `InputError` if the trace does not go through a link.
        """
        return imports_table(self.recording)

    @functools.cached_property
    def hints(self) -> list[str]:
        """What held a pass back, had no effect, or differs from your compiler; and how to fix it.

        A suspected cause is confirmed by running the pipeline again without it.
        """
        return hint_texts(self.recording)

    @property
    def command(self) -> str:
        """The `opt` command that gives the same IR. Add the input's path, or pipe it in.

        A setting that `opt` has no way to say is named in a comment above the command.
        """
        return self.recording.data.command

    @property
    def script(self) -> str:
        """Shell lines that go from your file to the same result, on standard output.

        That is the assembly if the run had `codegen`, and otherwise the IR. A setting that the
        programs have no way to say is named in a comment above them.
        """
        return scripts.shell_script(self.recording)

    @property
    def program(self) -> Program:
        """What was run, as in `px.run(trace.program, "sroa,gvn")` for other passes on it."""
        return self.recording.runner.program

    @functools.cached_property
    def initial(self) -> Snapshot:
        """The module before any pass."""
        return Snapshot(ModuleState.initial(self.recording))

    @functools.cached_property
    def final(self) -> Snapshot:
        """The module after the pipeline. If the run failed, what the failing pass was given.

        With `codegen` it is the IR that the back end was given; `trace[-1].after` is machine code.
        """
        return Snapshot(ModuleState.final(self.recording))

    @property
    def assembly(self) -> str | None:
        """What the compiler or `llc` would write, if the run had `codegen` and ended; or None."""
        return next(iter(self.recording.data.texts(Document.ASSEMBLY)), None)

    def find(self, text: str) -> pd.DataFrame:
        """Each time that a line comes to hold some text, or ceases to, as in `find("<4 x i32>")`.

        The columns are `step` (missing for the input), the pass's `name`, `function` (missing
        outside any), the `event` (appeared or disappeared) and the line's `text`. All of the module
        is searched, with its metadata and without. A line that changes but keeps the text has no
        row. A mangled symbol may be given as its source names it, as in `find("operator new")`.
        """
        columns = {"step": "Int64", "name": str, "function": str, "event": str, "text": str}
        if isinstance(text, str) and text:
            return frame(events.lines_with(self.recording, text, None), columns)
        # This raises an error that says what is wrong with the text.
        return frame(search.find(self.recording, text), columns)

    def _function_at(self, function: str | None, at: Snapshot | None) -> tuple[str, int | None]:
        """The symbol of the function that a user means, and the version of `at` if it is given."""
        if not isinstance(at, Snapshot | None) or (at and at.state.run is not self.recording):
            raise InputError("at takes a Snapshot of this trace, such as trace[5].after.")
        name = name_in_either(self.final.state, (at or self.initial).state, function)
        return name, at.state.version if at else None

    def history(
        self, function: str | None, value: str, *, at: Snapshot | None = None, copies: bool = False
    ) -> pd.DataFrame:
        """Where an instruction came from and where it went, as in `history("f", "%mul")`.

        The columns are `step` (missing for the input), the pass's `name`, the `event` (created,
        changed, moved, replaced or deleted), and the instruction's `text` or what replaced it.
        One with no name goes by its whole text. Passes hand names on, so several may have had this
        one: they are listed in turn, unless `at` picks the one that has it in that Snapshot.

        With `copies`, there is a "copied" event, with the copy's text, for each copy that inlining,
        unrolling or the like is inferred to have made. The copies' own histories follow, and a last
        column has the `function` that the text is in.
        """
        name, version = self._function_at(function, at)
        provenance = self.recording.cached(Provenance, name)
        advice_on_variables = variable_tables.pointer_to_variables(self.recording, name, str(value))
        try:
            keys = provenance.called(str(value), version)
        except InputError as problem:
            raise InputError(f"{problem} {advice_on_variables}".rstrip()) from None
        table = provenance.history_with_copies(keys) if copies else provenance.history(keys)
        is_alloca = " = alloca " in provenance.events[keys[0]][0].text
        if advice_on_variables and (is_alloca or not str(value).startswith("%")):
            return with_notes(table, [advice_on_variables])
        return table

    def variables(
        self, function: str | None = None, variable: str | None = None, *, line: int | None = None
    ) -> pd.DataFrame:
        """What became of each of a function's source variables, or the life of one.

        `variables("f")` has a row for each variable, and for each inlined copy: the `variable`, its
        `line`, its last `state`, and the step that it was `lost_at` and the pass it was `lost_by`.
        The state is "available", "partly lost", "lost", "no code", "inlined", "deleted" or
        "unknown". Then come what is `lost` in words, the `readable_lines` and `lost_lines`, the
        function that it is `declared_in`, the calls that it is `inlined_at`, the `function` whose
        code it is in, and its `file`. If `cause_may_be_earlier`, the loss only shows at that step.

        `variables("f", "x")` has a row for each step that changed the code that x is in: the
        `step`, the pass's `name`, the `state`, any `event`, and the `kind` of place and the
        `location` where x lives. Variables of one name are listed in turn, unless `line` picks the
        one that is declared there.

        A run without full debug information is made again with it. If that changes the code, a
        note below the table says so.
        """
        symbols = self.recording.cached(SourceFiles).is_mine_by_function
        if function is None:
            name = name_in_either(self.final.state, self.initial.state, None)
        else:
            name = function_named(str(function).removeprefix("@"), symbols)
        if variable is not None:
            return variable_tables.life_table(self.recording, name, variable, line)
        if line is not None:
            raise InputError("line picks one of the variables that have a name. Give the name too.")
        return variable_tables.fates_table(self.recording, name)

    def facts(
        self, function: str | None, value: str, *, at: Snapshot | None = None
    ) -> pd.DataFrame:
        """How what LLVM knows of a value changes, as in `facts("f", "%i")`.

        A row has the `step` after which it was so, the pass's `name`, and the columns of
        `Snapshot.facts`. The value is an argument, or an instruction as for `history`.
        """
        name, version = self._function_at(function, at)
        return facts_over_time.table(self.recording, name, str(value), version)

    def cycles(self, function: str | None = None, *, cpu: str | None = None) -> pd.DataFrame:
        """llvm-mca's estimate for each block of a function's assembly, were it run over and over.

        The columns are `block`, `cycles` per iteration, `instructions`, `micro_ops`, the `loop`
        that it is in and that one's `depth`, the `elements` per iteration of a vectorised loop, the
        `cpu`, any `error`, and the `text`. The CPU is the one compiled for, unless you name one.
        An estimate knows nothing of caches or branches: `px.benchmark` measures the real time.
        """
        return cycles.table(self.recording, function, cpu)

    def evaluate(
        self, function: str | None, *args: object, limits: Limits | None = None
    ) -> pd.DataFrame:
        """Run a function after each step that changed the IR. This is not sandboxed.

        The arguments are as for `Snapshot.call`, but each run has its own copy of the arrays. The
        table is indexed by step: the pass's `name`, the `result`, the `arrays` afterwards, the
        `output`, the best time in `seconds`, and the `error` if the code crashed, left an
        array's bounds or ran too long.
        """
        name = name_in_either(self.final.state, self.initial.state, function)
        return calling.evaluate(self.recording, name, args, limits)

    def validate(
        self, function: str | None = None, executor: Executor | None = None, *, seconds: float = 10
    ) -> pd.DataFrame:
        """Validate each step that changed the IR, or that changed one function.

        The table is indexed by step: the pass's `name`, the `function`, the `result` and `reason`
        as for `Step.validate`, the `seconds` taken, and the whole `verdict`. Each step may take
        `seconds`. The steps run on this machine's cores, or on any `executor`, such as Dask's.
        """
        return validation.verdicts_table(
            self.recording, function, executor, validation.checked_seconds(seconds)
        )

    def plot(self, most: int = 15) -> "Axes":
        """A bar chart of the `most` slowest rows of `timings`. Returns its Matplotlib axes."""
        if most < 1:
            raise InputError(f"most is how many bars to draw, so it is at least 1, not {most}.")
        return plots.timings(tables.timings(self.recording.data).head(most), self.recording.title)

    def to_html(self, path: str | Path, functions: Sequence[str] | None = None) -> None:
        """Write the viewer, with this trace in it, as one file that needs no network or kernel.

        Every picture is drawn beforehand. So of a large trace it holds your own functions, or as
        many as fit, or those that `functions` names; and it says so.
        """
        names = functions if isinstance(functions, str | None) else list(functions)
        page.write_page(self.recording, path, names)

    def to_pdf(
        self,
        path: str | Path,
        function: str | None = None,
        steps: Iterable[SupportsIndex] | None = None,
        *,
        names_only: bool = False,
    ) -> None:
        """Write a function's CFG as 16:9 slides, which show what each step changed.

        `steps` are Steps or their numbers, such as `trace[10:40]`; or else all. The slides have the
        function before those steps, each step that changes its blocks, and then the result. Type
        is never smaller than 16 points, so what is too long for one slide goes on over several.
        Inside instruction selection, the slides show each block's DAG in the same way.
        """
        numbers = set()
        for step in range(len(self)) if steps is None else steps:
            if not isinstance(step, Step | Integral):
                raise InputError(f"steps takes Steps or their numbers, and {step!r} is neither.")
            numbers.add(self[step].number)
        if not has_dags(self.recording.data):
            slides.save(self.recording, path, function, sorted(numbers), names_only=names_only)
        elif names_only:
            raise InputError("names_only is for blocks, and these steps have DAGs. Leave it out.")
        else:
            dag_slides.save(self.recording, path, function, sorted(numbers))

    def save(self, path: str | Path) -> None:
        """Write the trace as one file, such as "run.pxtrace", which `px.read_trace` opens anywhere.

        The file has the source with your headers, the settings, the remarks and the hints. It
        answers what this trace does, with no need of the source or the compiler.
        """
        saving.save(self.recording, path)

    def __reduce__(self) -> tuple[object, ...]:
        return Trace, (self.recording,)

    def __repr__(self) -> str:
        return f"<Trace of {self.recording.title}: {self.recording.summary}>"

    def _repr_html_(self) -> str:
        return display.trace_html(self.recording, vars(self).get("hints"))

    def _ipython_display_(self) -> None:
        """If the hints are slow to compute, show the trace now and add them later."""
        # IPython takes this error to mean that it should use _repr_html_.
        if "hints" in vars(self) or not display.display_later(self.recording, repr(self)):
            raise NotImplementedError
