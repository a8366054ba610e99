"""Answers the viewer's questions about costs: of inlining a call, and of a loop in cycles."""

from passexplorer.analysis.symbols import in_words
from passexplorer.errors import InputError
from passexplorer.probes import cycles, inline_costs
from passexplorer.runners.runner import RecordedRun
from passexplorer.support.markup import counted
from passexplorer.viewer.fact_protocol import Costs
from passexplorer.viewer.facts import module_at
from passexplorer.viewer.lines import unlinked


def inline_cost(
    run: RecordedRun, number: int, function: str, callee: str, cost: int | None
) -> Costs:
    """The items of the call that a step's remark is about. `cost` is the remark's total."""
    step = run.data.step(number)
    items_by_total: dict[int, list[inline_costs.CostItem]] = {}
    for version in dict.fromkeys((step.before, step.after)):
        if function in module_at(run, version).definitions and cost not in items_by_total:
            for name, items in inline_costs.call_costs(run, version, function):
                if name == callee:
                    items_by_total.setdefault(sum(item.cost for item in items), items)
    if not items_by_total:
        raise InputError(
            in_words(f"{function} calls {callee} only in the middle of this step, ")
            + "after another call was inlined, and there the cost cannot be itemised."
        )
    total = min(items_by_total, key=lambda total: abs(total - (cost or 0)))
    note = ""
    if cost not in (None, total):
        note = (
            f"The inliner came to {cost}. It had the caller as it was in the middle of the step, "
            "and the pipeline's own settings."
        )
    rows = [
        (unlinked(item.text), item.cost, item.simplified or "") for item in items_by_total[total]
    ]
    return {"rows": rows, "total": total, "note": note}


def _estimate_in_words(loop: cycles.Estimate) -> str:
    """A loop's estimated cycles per iteration as a phrase, or why there is no estimate."""
    if loop.cycles is None:
        return f"no estimate: {loop.error}"
    elements = f" of {counted(loop.elements, 'element')}" if loop.elements else ""
    return f"about {loop.cycles:.1f} cycles per iteration{elements} on {loop.cpu}"


def loop_cycles(run: RecordedRun, function: str, cpu: str | None) -> list[tuple[int, str]]:
    """For each innermost loop: the line of the assembly at which it starts, and its estimate."""
    loops = cycles.estimates(run, function, cpu).loops
    return [(loop.row, _estimate_in_words(loop)) for loop in loops]
