"""How a Trace shows as a cell's last line: its table at once, and its hints when they are known."""

import html
import threading
import time
from collections.abc import Callable

import pandas as pd

from passexplorer import markup
from passexplorer.errors import Error
from passexplorer.progress import QUIET_SECONDS, no_progress
from passexplorer.store.recording import Recording

_MOST_ROWS = 20
# Hints take a few more runs. For a run that is longer than this, the table does not wait for them.
_MOST_NANOSECONDS_TO_WAIT = 10**8
_HINTS_PENDING = "Hints take more runs of the pipeline. See .hints"


def _table(run: Recording) -> str:
    data = run.data
    is_short = len(data.steps) <= _MOST_ROWS
    numbers = (data.steps["changed"] | is_short).nonzero()[0][:_MOST_ROWS]
    steps = [data.step(number) for number in numbers.tolist()]
    sizes = data.steps[["instructions_before", "instructions_after"]][numbers].tolist()
    columns = {
        "pass": [step.name for step in steps],
        "on": [step.where for step in steps],
        "effect": [step.effect for step in steps],
        "instructions": [f"{a}" if a == b else f"{a} \N{RIGHTWARDS ARROW} {b}" for a, b in sizes],
        "ms": [round(step.seconds * 1e3, 3) for step in steps],
    }
    table = pd.DataFrame(columns, pd.Index(numbers, name="step")).to_html(border=0)
    more = markup.heading("", f"These are the first {len(steps)} changes. See .steps")
    return table * bool(steps) + more * (not is_short)


def _html(run: Recording, hints: list[str], status: str = "") -> str:
    notes = (f'<div style="{markup.NOTE}">{html.escape(hint)}</div>' for hint in hints)
    pending = markup.heading("", status) * bool(status)
    return markup.output(markup.heading(run.title, run.summary), *notes, _table(run), pending)


def _has_slow_hints(run: Recording) -> bool:
    return run.can_replay and run.data.steps["nanoseconds"].sum() > _MOST_NANOSECONDS_TO_WAIT


def trace_html(run: Recording, known_hints: list[str] | None) -> str:
    """The output, with the hints if they are known or quick to find."""
    if known_hints is None and _has_slow_hints(run):
        return _html(run, [], _HINTS_PENDING)
    return _html(run, known_hints or (run.replayer.hints() if run.can_replay else []))


def _add_hints(run: Recording, update: Callable[[str], None]) -> None:
    start = time.monotonic()
    shown = 0

    def watch(_: int) -> None:
        nonlocal shown
        if (seconds := int(time.monotonic() - start)) > shown and seconds >= QUIET_SECONDS:
            shown = seconds
            update(_html(run, [], f"{_HINTS_PENDING}. Looking for them: {seconds} s"))

    try:
        with no_progress():
            update(_html(run, run.replayer.hints(watch)))
    except Error as problem:
        update(_html(run, [], f"There are no hints. {problem}"))


def display_later(run: Recording, text: str) -> bool:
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
    threading.Thread(target=_add_hints, args=(run, update), daemon=True).start()
    return True
