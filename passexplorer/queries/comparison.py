"""`px.compare`: what does this knob, or this order, change?"""

import functools
import os

import pandas as pd

from passexplorer.diffs.alignment import Alignment
from passexplorer.diffs.diff import Diff
from passexplorer.errors import InputError
from passexplorer.probes import main_loops
from passexplorer.store.merged_crates import follow_same_functions
from passexplorer.tasks.progress import progress
from passexplorer.trace.snapshot import diff
from passexplorer.trace.step import Step
from passexplorer.trace.trace import Trace


class Comparison:
    """Two runs side by side. Get one from `px.compare`. `a` and `b` are their traces."""

    def __init__(self, a: Trace, b: Trace) -> None:
        self.a, self.b = a, b
        self._alignment = Alignment(a.recording, b.recording)

    @functools.cached_property
    def steps(self) -> pd.DataFrame:
        """The steps of both runs, aligned.

        The columns are `name`, `function`, the numbers `step_a` and `step_b`, of which one may be
        missing, and `effect`: whether the pass changed the IR in "both" runs or "neither", or
        "stopped" or "started" doing so in b.
        """
        return self._alignment.table()

    @functools.cached_property
    def first_divergence(self) -> tuple[Step | None, Step | None] | None:
        """The step of each run after which their IR first differs, or None if it never does.

        One of the two is None if only the other run has that step. Both are, if the inputs differ.
        """
        numbers = self._alignment.first_divergence
        if numbers is None:
            return None
        number_a, number_b = numbers
        step_a = None if number_a is None else self.a[number_a]
        step_b = None if number_b is None else self.b[number_b]
        return step_a, step_b

    @functools.cached_property
    def diff(self) -> Diff:
        """The diff from the final IR of run a to the final IR of run b."""
        return diff(self.a.final, self.b.final)

    @functools.cached_property
    def cycles(self) -> pd.DataFrame:
        """For each function with a loop, `trace.cycles` of its main loop in each run.

        The main loop is the innermost loop of the source that LLVM expects to do most work, and it
        is the same loop on both sides. The columns are `cycles_a` and `cycles_b`, an estimate per
        iteration; `elements_a` and `elements_b`, how many of the source's iterations that is; the
        `loop`, as in "f.c:4"; and `block_a` and `block_b`, its header in `trace.cycles`. A side is
        missing if the loop is gone there. Both runs need `codegen`. These are only estimates:
        `px.benchmark(comparison, "f", *args)` measures the two.
        """
        return main_loops.compared(self.a.recording, self.b.recording)

    def __repr__(self) -> str:
        return f"<Comparison: {self._alignment.summary}>"

    def _repr_html_(self) -> str:
        with progress("Comparing the runs"):
            return self._alignment.html()


def compare(a: Trace, b: Trace) -> Comparison:
    """Align two runs, to see what a knob, an order or a skipped step changed."""
    if not (isinstance(a, Trace) and isinstance(b, Trace)):
        has_path = any(isinstance(given, str | os.PathLike) for given in (a, b))
        advice = (
            "Open a file with px.run, px.read_log or px.read_trace."
            if has_path
            else "For two Snapshots, use px.diff."
        )
        raise InputError(f"compare takes two Traces. {advice}")
    if not follow_same_functions(a.recording.data, b.recording.data):
        raise InputError(
            "These traces follow different functions. Record both with the same functions=."
        )
    return Comparison(a, b)
