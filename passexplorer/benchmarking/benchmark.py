"""`px.benchmark`: is it really faster?"""

import contextlib
import math
from numbers import Real

from passexplorer.benchmarking.agreement import Checker
from passexplorer.benchmarking.call_workload import CallWorkload
from passexplorer.benchmarking.command_workload import command_workload
from passexplorer.benchmarking.rounds import Measurement, Variants, Workload, measure
from passexplorer.benchmarking.table import BenchmarkTable, table_of
from passexplorer.benchmarking.variants import Candidates, candidates_in
from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError


def _is_number_from_zero(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and 0 <= float(value) < math.inf


def measure_candidates(
    candidates: Candidates,
    what: str | None,
    args: tuple[object, ...],
    *,
    seconds: float | None = None,
    check: bool = True,
    tolerance: float | None = None,
    limits: Limits | None = None,
    advice: str = "",
) -> Measurement:
    """Time some traces or projects. `advice` is the `Checker`'s, and the rest is `benchmark`'s."""
    if seconds is not None and not (_is_number_from_zero(seconds) and seconds):
        raise InputError(f"seconds is how long to measure, so a number above 0, not {seconds!r}.")
    if tolerance is not None and not _is_number_from_zero(tolerance):
        raise InputError(f"tolerance is a share, such as 1e-6, not {tolerance!r}.")
    names = [*candidates.traces, *candidates.projects]
    variants = Variants(names, keeps_going=candidates.keeps_going)
    with contextlib.ExitStack() as stack:
        workload: Workload
        if candidates.projects:
            built = command_workload(candidates.projects, variants, what, args, limits, check=check)
            workload = stack.enter_context(built)
        else:
            workload = CallWorkload(candidates.traces, variants, what, args, limits)
        checker = Checker(tolerance, allows_rounding=workload.allows_rounding, advice=advice)
        return measure(workload, variants, checker if check else None, seconds)


def benchmark(
    variants: object,
    what: str | None = None,
    /,
    *args: object,
    seconds: float | None = None,
    check: bool = True,
    tolerance: float | None = None,
    limits: Limits | None = None,
) -> BenchmarkTable:
    """Time the real machine code of several variants, by turns. This runs it, with no sandbox.

    `px.benchmark({"before": a, "after": b}, "f", *args)` times one call in each Trace. The
    arguments are as for `Snapshot.call`, and each call finds the arrays and the globals as they
    were. `px.benchmark({"O2": p, "O3": q}, "{} input.txt")` builds each Project, and times a
    command in which {} is the program. In place of the dict, it takes a comparison, or a table from
    `px.unblock` or `px.sweep`.

    The result is indexed by name. It has the `seconds` of one call or run, their `ratio` to the
    first row's, the `low` and `high` ends of that ratio's 99% interval, and a `verdict`, which is
    "no difference" if the interval holds 1. Its `plot()` draws the ratios.

    seconds    about how long to measure, if the intervals are not narrow sooner; 3 for each variant
    check      whether the variants' results must agree
    tolerance  the share by which their floats may differ, as in 1e-6
    limits     the time and memory that one call or run may use

    Raises `InputError` for code that cannot run here, and `RunError` if a variant crashes, hangs or
    disagrees with the first. For a table's rows, the verdict says so instead.
    """
    candidates = candidates_in(variants)
    measurement = measure_candidates(
        candidates, what, args, seconds=seconds, check=check, tolerance=tolerance, limits=limits
    )
    return table_of(measurement)
