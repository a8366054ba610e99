"""The Explorer's Ask panel: a place for bisect, minimize, compare, suggest and sweep."""

import html
import re
from collections.abc import Callable
from typing import Any

import ipywidgets as w

from passexplorer import markup
from passexplorer.errors import Error, InputError
from passexplorer.pipeline.tuning import KNOBS
from passexplorer.queries.bisection import Predicate, bisect
from passexplorer.queries.comparison import Alignment
from passexplorer.queries.minimizing import minimize
from passexplorer.queries.suggestions import suggest
from passexplorer.queries.sweeping import sweep
from passexplorer.running.replayer import replayer_of
from passexplorer.trace.snapshot import Snapshot
from passexplorer.trace.trace import Trace, recording_of
from passexplorer.widgets import controls
from passexplorer.widgets.picker import PickerParts
from passexplorer.widgets.reruns import Reruns, in_background
from passexplorer.widgets.viewer import Viewer

# Works a question out on a trace. It gives HTML, and what to do if that is still wanted by then.
_Question = Callable[[Trace], tuple[str, Callable[[], object] | None]]


def _row(title: str, *parts: Any) -> Any:
    label = w.HTML(f"<b>{title}</b>", layout={"width": "150px", "flex": "none"})
    return w.HBox([label, *parts], layout={"align_items": "center", "flex": "none"})


class QueryPanel(w.VBox):  # type: ignore[misc]
    """Each question is answered off the main thread, and a newer one overtakes an older."""

    def __init__(self, viewer: Viewer, picker: PickerParts) -> None:
        self._viewer, self._picker = viewer, picker
        self._reruns = Reruns()
        self._pinned: Trace | None = None
        self._sense = w.Dropdown(options={"has": True, "lacks": False}, layout={"width": "84px"})
        self._words = controls.styled(controls.entry(placeholder="some text, as in <4 x"), "sought")
        self._pin = w.ToggleButton(description="Pin this run", icon="thumb-tack")
        self._knob = w.Dropdown(options=list(KNOBS), value="inliner_threshold")
        self._values = controls.entry("-100 0 225 1000")
        self._answer = controls.styled(w.HTML(), "answer")

        def button(label: str, tip: str, question: _Question) -> Any:
            return controls.button(label, tip, lambda: self._ask(question))

        find = button("Find the step", "Select the step that made it so", self._find)
        cut = button("Fewest passes", "Cut the pipeline down to what it takes", self._cut_down)
        try_all = button("Try every pass", "They are marked in Passes too", self._suggest)
        rows = [
            _row("When the IR", self._sense, self._words, find, cut),
            _row(
                "What changes?",
                self._pin,
                controls.plain("Later runs are compared with it.", "help"),
            ),
            _row(
                "What next?",
                try_all,
                controls.plain("On the IR after the last pass.", "help"),
            ),
            _row(
                "For each value of",
                self._knob,
                self._values,
                button("Sweep", "Run them all", self._sweep),
            ),
        ]
        super().__init__([*rows, self._answer], layout={"grid_gap": "2px"})
        controls.styled(self, "controls-panel")
        self._pin.observe(self._pinning, "value")

    def _ask(self, question: _Question) -> None:
        if (trace := self._viewer.trace) is None:
            return
        turn = self._reruns.next_turn()
        self._answer.value = "Working on it"

        def work() -> None:
            try:
                answer, act = question(trace)
            except Error as problem:
                answer, act = f'<div style="{markup.NOTE}">{html.escape(str(problem))}</div>', None
            with turn:
                self._answer.value = answer
            if act and trace is self._viewer.trace:
                act()

        in_background(work)

    def follow(self) -> None:
        """Take note that the Explorer has a new run."""
        self._picker.catalogue.mark({})
        if (pinned := self._pinned) is not None:
            self._ask(lambda new: (Alignment(recording_of(pinned), recording_of(new)).html(), None))

    def _pinning(self, change: Any) -> None:
        self._reruns.next_turn()
        self._pinned = self._viewer.trace if change.new else None
        self._answer.value = "Pinned. Now change something." if change.new else ""

    def _predicate(self) -> Predicate:
        words, sense, function = self._words.value, self._sense.value, self._viewer.function
        if not words.strip():
            raise InputError("Type some text to look for in the IR.")

        def holds(ir: Snapshot) -> bool:
            names = [name for name in ir.functions if function in (None, name)]
            return bool(any(words in ir.text(name) for name in names) == sense)

        return holds

    def _find(self, trace: Trace) -> tuple[str, Callable[[], object]]:
        step = bisect(trace, self._predicate())
        answer = markup.heading(
            f"Step {step.number}:",
            f"{step.name} on {recording_of(trace).data.step(step.number).where}",
        )
        return answer, lambda: setattr(self._viewer, "step", step)

    def _cut_down(self, trace: Trace) -> tuple[str, Callable[[], object]]:
        run = replayer_of(trace).run
        settings = run.settings.replace(skip=frozenset(), codegen=None).arguments()
        # A run that failed is cut down to what fails, unless something else is asked for.
        predicate = self._predicate() if run.data.is_complete or self._words.value else None
        passes = minimize(run.program, predicate=predicate, **settings)
        answer = markup.heading("This is enough:", ", ".join(passes) or "no pass at all")
        return answer, lambda: setattr(self._picker, "pipeline", passes)

    def _suggest(self, trace: Trace) -> tuple[str, Callable[[], object]]:
        table = suggest(trace.final)
        effects = zip(table["name"], table["instructions"], table["error"].isna(), strict=True)
        marks = {name: f"{change:+}" if works else "fails" for name, change, works in effects}
        answer = markup.table(table.dropna(axis=1, how="all")) if marks else "No pass changes it."
        return answer, lambda: self._picker.catalogue.mark(marks)

    def _sweep(self, trace: Trace) -> tuple[str, None]:
        run, knob = replayer_of(trace).run, self._knob.value
        values: list[Any] = [False, True]
        if KNOBS[knob].least is not None:
            values = [int(number) for number in re.findall(r"-?\d+", self._values.value)]
        own = {
            name: [value] for name, value in vars(run.settings.tuning).items() if value is not None
        }
        table = sweep(
            run.program,
            [run.settings.pipeline],
            tuning={**own, knob: values},
            flags=[run.settings.flags],
            targets=[run.settings.target],
            code_size=True,
            limits=run.settings.limits,
        )
        shown = table[[knob, "instructions", "blocks", "code_bytes", "seconds", "error"]]
        return markup.table(shown.dropna(axis=1, how="all")), None
