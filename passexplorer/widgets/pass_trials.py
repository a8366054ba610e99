"""The answer to *Try every pass*: the passes that would change the IR, ready to be added."""

import functools

from passexplorer.diffs.step_matching import StepFinder
from passexplorer.pipeline.settings import Settings
from passexplorer.programs.program import Program
from passexplorer.queries.suggestions import suggest
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.store.data import StepData
from passexplorer.trace.trace import Trace
from passexplorer.viewer.protocol import ColumnKind
from passexplorer.widgets.fixes import with_fix
from passexplorer.widgets.optimiser_steps import count_optimiser_steps, last_ir_of
from passexplorer.widgets.replies import AnswerRow, Reply, TryChange, answer_table
from passexplorer.widgets.session_view import ShownRun
from passexplorer.widgets.state import Selection, State, TriedChange

_KINDS: dict[str, ColumnKind] = {
    "pass": "name",
    "instructions": "change",
    "blocks": "change",
    "what it does": "prose",
    "error": "prose",
}


def _step_of_added_pass(name: str, function: str | None, run: RecordedRun) -> Selection:
    """The first step of a pipeline's last pass that changes the IR, in the function if one does."""
    data = run.data
    steps_by_unit: dict[object, StepData] = {}
    for number in reversed(range(count_optimiser_steps(data))):
        step = data.step(number)
        unit = (*step.functions, step.unit)
        if step.name == name and unit not in steps_by_unit:
            steps_by_unit[unit] = step
        # A loop pass comes with these two. Any other step is of the pipeline as it was.
        elif steps_by_unit and step.name not in ("loop-simplify", "lcssa"):
            break
    steps = list(reversed(steps_by_unit.values()))
    changing = [step for step in steps if step.changed]
    in_function = [step for step in changing if function in step.functions]
    if in_function:
        return Selection(StepFinder.of(data, in_function[0].number), function)
    if steps:
        return Selection(StepFinder.of(data, (changing or steps)[0].number))
    return Selection(None, function)


def _state_with_pass(name: str, run: ShownRun, _: object) -> State:
    """A run's state with a pass added after all the others, and that pass's step selected."""

    def add_pass(program: Program, settings: Settings) -> tuple[Program, Settings]:
        # As an item of a list it runs last. In text, it would join the passes before it.
        pipeline = settings.pipeline
        items = [pipeline] if isinstance(pipeline, str) else pipeline
        return program, settings.replace(pipeline=(*filter(None, items), name))

    function = run.state.selection.function
    return with_fix(add_pass, run.state).replace(
        tried=TriedChange(f"Added {name} at the end of the pipeline. Undo takes it back.", ()),
        selection=Selection(None, function, functools.partial(_step_of_added_pass, name, function)),
    )


def try_every_pass(trace: Trace) -> Reply:
    """Answer which passes would change the last IR, and mark them in the Passes panel."""
    table = suggest(last_ir_of(trace))
    if table.empty:
        return Reply("No pass changes the IR after the last pass.")
    why_not_added = trace.recording.runner.why_not(Need.NEW_RUN)
    rows = []
    marks = {}
    successes = table["error"].isna()
    for cells, succeeded in zip(table.astype(object).to_numpy().tolist(), successes, strict=True):
        name, growth, *_ = cells
        marks[name] = f"{growth:+}" if succeeded else "fails"
        add = TryChange(
            functools.partial(_state_with_pass, name),
            f"Add {name} at the end of the pipeline",
            selects_step=True,
        )
        rows.append(AnswerRow(name, cells, None if why_not_added else add))
    detail = "Each was run alone on the whole module, after the last pass."
    passes = "1 pass" if len(rows) == 1 else f"{len(rows)} passes"
    return Reply(
        f"{passes} would change the IR next.",
        detail if why_not_added else f"{detail} Click one to add it.",
        answer_table(rows, _KINDS, link_column="pass"),
        [f"No pass can be added. {why_not_added}"] if why_not_added else [],
        marks=marks,
    )
