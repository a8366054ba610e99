"""The viewer's questions that need LLVM, as two tables.

All else follows from a row: how the question is answered, that it is slow, its TypeScript type,
and the reason that a greyed control gives.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd

from passexplorer.probes.analyses import printout_with_recorded_numbers
from passexplorer.probes.cycles import cycle_estimates
from passexplorer.probes.facts_over_time import fact_history
from passexplorer.probes.imports import imports_of
from passexplorer.probes.inline_costs import call_costs
from passexplorer.probes.inside.edits import edits_of, inside_of
from passexplorer.probes.probe import Probe
from passexplorer.probes.registers import register_report
from passexplorer.probes.remarks import remarks_of
from passexplorer.probes.schedules import scheduler_steps
from passexplorer.probes.trip_counts import trip_counts
from passexplorer.probes.validation.steps import verdict_of
from passexplorer.probes.value_facts import function_facts
from passexplorer.probes.variables.debug_run import debug_run
from passexplorer.runners.runner import RecordedRun
from passexplorer.viewer import (
    costs,
    edits,
    facts,
    registers,
    remarks,
    source_marks,
    variables,
    verdicts,
)
from passexplorer.viewer.imports import import_rows
from passexplorer.viewer.protocol import Table
from passexplorer.viewer.schedules import shown_schedule
from passexplorer.viewer.tables import make_table


class ProbeQuestion(NamedTuple):
    """A question that has a view of its own in static/."""

    # Given the run and then the question's arguments. Its annotations are the question's type.
    answer: Callable[..., Any]
    # The probe that it depends on, which says why there is no answer.
    probe: Probe[..., Any]


PROBE_QUESTIONS = {
    "remarks": ProbeQuestion(remarks.remark_rows, remarks_of),
    "remarked": ProbeQuestion(remarks.remark_counts, remarks_of),
    "margin_remarks": ProbeQuestion(source_marks.margin_remarks, remarks_of),
    "instruction_at": ProbeQuestion(remarks.mentioned_instruction, remarks_of),
    "edits": ProbeQuestion(edits.edit_rows, edits_of),
    "facts": ProbeQuestion(facts.facts_of_value, function_facts),
    "facts_over_time": ProbeQuestion(facts.facts_over_time, fact_history),
    "ir_with": ProbeQuestion(facts.ir_with_overlay, function_facts),
    "graph_with": ProbeQuestion(facts.graph_with_overlay, function_facts),
    "analysis": ProbeQuestion(facts.printed_analysis, printout_with_recorded_numbers),
    "inline_cost": ProbeQuestion(costs.inline_cost, call_costs),
    "cycles": ProbeQuestion(costs.loop_cycles, cycle_estimates),
    "registers": ProbeQuestion(registers.register_chart, register_report),
    "schedule": ProbeQuestion(shown_schedule, scheduler_steps),
    "imports": ProbeQuestion(import_rows, imports_of),
    "variables": ProbeQuestion(variables.variable_list, debug_run),
    "variable_life": ProbeQuestion(variables.variable_life, debug_run),
    "variable_names": ProbeQuestion(variables.variable_names, debug_run),
    "variable_holders": ProbeQuestion(variables.variable_holders, debug_run),
    "step_losses": ProbeQuestion(variables.step_losses, debug_run),
    "verdict": ProbeQuestion(verdicts.shown_verdict, verdict_of),
}

# Probes that give a table for a function at a version, by their labels in a pane's menu. These need
# no JavaScript.
TABLE_VIEWS: dict[str, Probe[[int, str], pd.DataFrame]] = {
    "Trip counts": trip_counts,
}


def table_of(run: RecordedRun, label: str, version: int, function: str) -> Table:
    """The table of one of `TABLE_VIEWS`, for a function at a version."""
    return make_table(TABLE_VIEWS[label](run, version, function))


def reasons_for(run: RecordedRun, step: int | None) -> dict[str, str]:
    """Why questions have no answer for a run, or for one step: by question, or by table's label."""
    probes = {name: row.probe for name, row in PROBE_QUESTIONS.items()}
    probes |= {"inside": inside_of, **TABLE_VIEWS}
    reasons = {probe: probe.why_not(run, step) for probe in set(probes.values())}
    return {name: reasons[probe] for name, probe in probes.items() if reasons[probe]}
