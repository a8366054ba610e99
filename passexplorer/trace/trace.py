"""A run of a pipeline, step by step."""

import functools
import html
import operator
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, SupportsIndex, overload

import pandas as pd

from passexplorer import markup
from passexplorer.engine import llvm
from passexplorer.engine.limits import Limits
from passexplorer.engine.log import Frame
from passexplorer.errors import InputError
from passexplorer.markup import counted
from passexplorer.trace import calling, plots, tables
from passexplorer.trace.changes import name_in_either
from passexplorer.trace.hints import find_hints
from passexplorer.trace.ledger import ledger_of
from passexplorer.trace.recording import Recording
from passexplorer.trace.snapshot import Snapshot
from passexplorer.trace.step import Step

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ROWS = 20


class Trace:
    """Every step of one run. Get one from `px.run`.

    It is a sequence of Steps: `trace[41]`, `trace[-1]`, `len(trace)`, `for step in trace`.
    """

    def __init__(self, recording: Recording) -> None:
        self._recording = recording

    def __len__(self) -> int:
        return len(self._recording.ends)

    @overload
    def __getitem__(self, number: SupportsIndex) -> Step: ...
    @overload
    def __getitem__(self, number: slice) -> list[Step]: ...
    def __getitem__(self, number: SupportsIndex | slice) -> Step | list[Step]:
        numbers = range(len(self))
        if isinstance(number, str):
            raise TypeError(f'Steps go by number. Try trace.steps.query("name == {number!r}").')
        if isinstance(number, slice):
            return [Step(self._recording, each) for each in numbers[number]]
        if not -len(self) <= operator.index(number) < len(self):
            raise IndexError(
                f"There is no step {number}: the trace has {counted(len(self), 'step')}."
            )
        return Step(self._recording, numbers[number])

    def __iter__(self) -> Iterator[Step]:
        return (Step(self._recording, number) for number in range(len(self)))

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
        module for a module pass.
        """
        return tables.steps(self._recording)

    @functools.cached_property
    def _steps(self) -> pd.DataFrame:
        """Our own copy, since users edit theirs."""
        return tables.steps(self._recording)

    @functools.cached_property
    def timings(self) -> pd.DataFrame:
        """Where the time went, slowest first.

        The columns are `name`, `kind` (pass or analysis), `runs`, `seconds`, and `share` of the
        total, from 0 to 1. No time is counted twice.
        """
        return tables.timings(self._recording)

    @functools.cached_property
    def remarks(self) -> pd.DataFrame:
        """What passes say they did, did not do, and found.

        The columns are `step`, the pass's `name`, `kind` (passed, missed or analysis), `function`,
        the source `line` if it is known, and `message`, which names the file if it is a header.
        Passes work harder when asked for remarks, so they come from a second run, not timed.
        """
        return tables.remarks(self._recording, self._recording.remarks)

    @functools.cached_property
    def hints(self) -> list[str]:
        """What held a chosen pass back, or kept a knob from being read, and how to mend it.

        A suspected cause is confirmed by running the pipeline again without it.
        """
        return [hint.text for hint in find_hints(self._recording)]

    @property
    def command(self) -> str:
        """The `opt` command that gives the same IR. Add the input's path, or pipe it in.

        A setting that `opt` has no way to say is named in a comment above the command.
        """
        return self._recording.plan.command(retargeted=bool(self._recording.start["retargeted"]))

    @functools.cached_property
    def initial(self) -> Snapshot:
        """The module before any pass."""
        printer = functools.partial(self._recording.replay, 0, after=False)
        return Snapshot(self._recording, 1, "at the start", printer)

    @functools.cached_property
    def final(self) -> Snapshot:
        """The module after the pipeline. If the run failed, what the failing pass was given.

        With `codegen` it is the IR that the back end was given; `trace[-1].after` is machine code.
        """
        recording = self._recording
        if recording.is_complete:
            printer = functools.partial(self._logged, Frame.MODULE)
        elif (row := recording.unfinished) is not None:
            printer = functools.partial(recording.replay, row, after=False)
        else:
            printer = functools.partial(recording.replay, len(self) - 1, after=True)
        return Snapshot(recording, recording.final_version, "at the end", printer)

    def _logged(self, kind: Frame) -> str:
        return llvm.texts_in(self._recording.log, kind)[0]

    @property
    def assembly(self) -> str | None:
        """What `llc` would write, if the run had `codegen` and finished; otherwise None."""
        recording = self._recording
        return (
            self._logged(Frame.DONE) if recording.plan.codegen and recording.is_complete else None
        )

    def history(
        self, function: str | None, value: str, *, at: Snapshot | None = None
    ) -> pd.DataFrame:
        """Where an instruction came from and where it went, as in `history("f", "%mul")`.

        The columns are `step` (missing for the input), the pass's `name`, the `event` (created,
        changed, moved, replaced or deleted), and the instruction's `text` or what replaced it.
        One with no name goes by its whole text. Passes hand names on, so several may have had this
        one: they are listed in turn, unless `at` picks the one that has it in that Snapshot.
        """
        if not isinstance(at, Snapshot | None) or (at and at._recording is not self._recording):
            raise InputError("at takes a Snapshot of this trace, such as trace[5].after.")
        ledger = ledger_of(
            self._recording, name_in_either(self.final, at or self.initial, function)
        )
        return ledger.history(ledger.called(str(value), at._version if at else None))

    def evaluate(self, function: str, *args: object, limits: Limits | None = None) -> pd.DataFrame:
        """Run a function after each step that changed the IR. This is not sandboxed.

        The arguments are as for `Snapshot.call`, but each run has its own copy of the arrays. The
        table is indexed by step: the pass's `name`, the `result`, the `arrays` afterwards, the
        `output`, the best time in `seconds`, and the `error` if the code crashed or ran too long.
        """
        name = name_in_either(self.final, self.initial, function)
        call = calling.Call(self._recording, name, args, limits)
        return calling.at_every_change(self._recording, call)

    def plot(self, most: int = 15) -> "Axes":
        """A bar chart of the `most` slowest rows of `timings`. Returns its Matplotlib axes."""
        return plots.timings(self.timings.head(most), self._title())

    def to_html(self, path: str | Path, functions: Sequence[str] | None = None) -> None:
        """Write the viewer, with this trace in it, as one file that needs no network or kernel.

        Every picture is drawn beforehand, so a large trace must be cut down to some `functions`.
        """
        # The one import against the grain: the page is the widget's viewer.
        from passexplorer.ui.export import page

        file, source = Path(path).expanduser(), self._recording.program._origin.path
        if source and file.resolve() == source.resolve():
            raise InputError(f"{path} is the program itself. Name another file for the page.")
        try:
            file.write_text(page(self, functions), encoding="utf-8")
        except OSError as problem:
            raise InputError(f"{path} cannot be written: {problem.strerror}.") from None

    def _summary(self) -> str:
        changed = int(self._recording.ends["changed"].sum())
        failed = "" if self._recording.is_complete else ", then it failed"
        return f"{counted(len(self), 'step')}, {changed:,} of which changed the IR{failed}"

    def _title(self) -> str:
        pipeline = self._recording.request.pipeline or "no passes"
        shown = pipeline if len(pipeline) <= 100 else f"{pipeline[:97]}..."
        shown += " and code generation" * bool(self._recording.plan.codegen)
        return f"{shown} on {self._recording.program._title}"

    def __repr__(self) -> str:
        return f"<Trace of {self._title()}: {self._summary()}>"

    def _repr_html_(self) -> str:
        steps = self._steps
        is_short = len(steps) <= _MOST_ROWS
        chosen = steps if is_short else steps[steps["changed"]]
        shown = chosen.head(_MOST_ROWS)
        sizes = zip(shown["instructions_before"], shown["instructions_after"], strict=True)
        listed = pd.DataFrame(
            {
                "pass": shown["name"],
                "on": [
                    tables.where(self._recording, self._recording.begins[n]) for n in shown.index
                ],
                "effect": [self[number]._effect() for number in shown.index],
                "instructions": [
                    f"{a}" if a == b else f"{a} \N{RIGHTWARDS ARROW} {b}" for a, b in sizes
                ],
                "ms": (shown["seconds"] * 1e3).round(3),
            }
        )
        parts = [markup.heading(self._title(), self._summary())]
        parts += (f'<div style="{markup.NOTE}">{html.escape(hint)}</div>' for hint in self.hints)
        parts += [listed.to_html(border=0)] * (len(listed) > 0)
        if not is_short:
            parts.append(
                markup.heading("", f"These are the first {len(shown)} changes. See .steps")
            )
        return markup.output(*parts)
