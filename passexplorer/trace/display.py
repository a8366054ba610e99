"""How a Trace shows as a cell's last line: its table at once, and its hints when they are known."""

import functools
import threading
from collections.abc import Callable

import pandas as pd

from passexplorer.analysis.symbols import readable
from passexplorer.errors import Error
from passexplorer.hints.hint import HINTS_INCOMPLETE
from passexplorer.hints.hints import hint_texts
from passexplorer.runners.native import NativeRunner
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.sizes import step_sizes
from passexplorer.support import markup
from passexplorer.tasks.outbox import reporting
from passexplorer.tasks.progress import each_second, progress_shown_by

_MOST_ROWS = 20
# Hints take a few more runs. The table does not wait for them if the passes took longer than this,
# or if the program is large: the passes may be quick only because something holds them back.
_MOST_NANOSECONDS_TO_WAIT = 10**8
_MOST_LINES_TO_WAIT = 10_000
_HINTS_PENDING = "Some hints take more runs of the pipeline. See .hints"


def steps_table(run: RecordedRun, numbers: list[int]) -> str:
    """These steps, with what each did."""
    data = run.data
    steps = [data.step(number) for number in numbers]
    sizes = run.cached(step_sizes)[["instructions_before", "instructions_after"]][numbers].tolist()
    columns = {
        "pass": [step.name for step in steps],
        "on": readable(*(step.where for step in steps)),
        "effect": [step.effect for step in steps],
        "instructions": [f"{a}" if a == b else f"{a} \N{RIGHTWARDS ARROW} {b}" for a, b in sizes],
        "ms": [round(step.seconds * 1e3, 3) for step in steps],
    }
    if not data.has_times:
        del columns["ms"]
    return pd.DataFrame(columns, pd.Index(numbers, name="step")).to_html(border=0) if steps else ""


def _table(run: RecordedRun) -> str:
    is_short = len(run.data.steps) <= _MOST_ROWS
    numbers = (run.data.steps["changed"] | is_short).nonzero()[0]
    table = steps_table(run, numbers[:_MOST_ROWS].tolist())
    if is_short:
        return table
    if len(numbers) > _MOST_ROWS:
        words = f"These are the first {_MOST_ROWS} of {len(numbers):,} changes."
    else:
        words = "The other steps changed nothing." if len(numbers) else "No step changed anything."
    return table + markup.heading("", f"{words} See .steps")


def _html(run: RecordedRun, hints: list[str], status: str = "") -> str:
    hints = [*filter(None, [run.data.failure]), *hints]
    notes = map(markup.note, hints)
    pending = markup.heading("", status) * bool(status)
    return markup.output(markup.heading(run.title, run.summary), *notes, _table(run), pending)


def _has_slow_hints(run: RecordedRun) -> bool:
    is_slow = run.data.steps["nanoseconds"].sum() > _MOST_NANOSECONDS_TO_WAIT
    return isinstance(run.runner, NativeRunner) and (
        is_slow or len(run.data.nodes) > _MOST_LINES_TO_WAIT
    )


def trace_html(run: RecordedRun, known_hints: list[str] | None) -> str:
    """The output, with the hints if they are known or quick to find."""
    if known_hints is None and _has_slow_hints(run):
        return _html(run, hint_texts(run, is_quick=True), _HINTS_PENDING)
    return _html(run, known_hints or hint_texts(run))


def _add_hints(run: RecordedRun, update: Callable[[str], None]) -> None:
    known = hint_texts(run, is_quick=True)

    def show(seconds: int) -> None:
        update(_html(run, known, f"{_HINTS_PENDING}. Looking for them: {seconds} s"))

    keep_going = each_second(show)
    try:
        with progress_shown_by(lambda _: keep_going()):
            update(_html(run, hint_texts(run)))
    except Error as problem:
        update(_html(run, known, f"{HINTS_INCOMPLETE} {problem}"))


def display_later(run: RecordedRun, text: str) -> bool:
    """If the hints are slow, show the table now, and add them when a thread has found them."""
    if not _has_slow_hints(run):
        return False
    # Only a notebook asks for this.
    from IPython.display import DisplayHandle

    handle = DisplayHandle()  # type: ignore[no-untyped-call]

    def bundle(contents: str) -> dict[str, str]:
        return {"text/html": contents, "text/plain": text}

    def update(contents: str) -> None:
        handle.update(bundle(contents), raw=True)  # type: ignore[no-untyped-call]

    handle.display(bundle(trace_html(run, None)), raw=True)  # type: ignore[no-untyped-call]
    work = reporting(functools.partial(_add_hints, run, update))
    threading.Thread(target=work, daemon=True).start()
    return True
