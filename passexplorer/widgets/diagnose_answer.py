"""The answer to *Diagnose*: whose fault a failure is, and the way to its step and its line."""

import functools
from collections.abc import Mapping
from typing import Any

from passexplorer.analysis.source_files import SourceFiles
from passexplorer.diagnosing import display
from passexplorer.diagnosing.diagnose import diagnose
from passexplorer.diagnosing.diagnosis import Diagnosis
from passexplorer.diagnosing.program_faults import place_in_words
from passexplorer.diagnosing.steps import Culprit
from passexplorer.ir.front_end_module import is_same_file
from passexplorer.ir.locations import NO_FILE_NAMES, files_in
from passexplorer.pipeline.settings import Settings
from passexplorer.runners.runner import RecordedRun
from passexplorer.trace.trace import Trace
from passexplorer.viewer.protocol import ColumnKind
from passexplorer.widgets.diagnosed_builds import DiagnosedBuild, build_of_project, build_of_run
from passexplorer.widgets.open_project import OpenProject
from passexplorer.widgets.replies import (
    AnswerRow,
    Reply,
    RowAction,
    SelectStep,
    TryChange,
    answer_table,
)
from passexplorer.widgets.session_view import ShownRun
from passexplorer.widgets.state import State, TriedChange
from passexplorer.widgets.versions import SourceVersions

_KINDS: dict[str, ColumnKind] = {"about": "name", "what was found": "prose"}
_TOOLTIP = "Go to this step"
_STEP_KEY = "step 0"


def _step_in(culprit: Culprit, run: RecordedRun) -> int | None:
    """Return the number that a culprit's step has in another run of the same passes, or None."""
    assert culprit.step
    recorded, number = culprit.step.recording.data, culprit.step.number
    for listed, step_number in culprit.passes.steps_in(recorded).items():
        if step_number == number:
            return culprit.passes.steps_in(run.data).get(listed)
    # A pass that cannot be skipped is in no list. It has the same number if all steps are followed.
    if number < len(run.data.steps) and run.data.step(number).name == culprit.step.name:
        return number
    return None


def _place_in(diagnosis: Diagnosis, run: RecordedRun) -> int:
    """Return the fault's line in a run's source, or the nearest that has to do with it; or 0."""
    if diagnosis.fault is None:
        return 0
    files = files_in(run.history.metadata(1).all())
    for location in filter(None, (diagnosis.fault.location, *diagnosis.fault.related_places)):
        for file in files:
            is_pasted = location.file.endswith(NO_FILE_NAMES) and file.path.endswith(NO_FILE_NAMES)
            if location.line and (is_pasted or is_same_file(file.path, location.file)):
                return run.cached(SourceFiles).place_of(file, location.line)
    return 0


def _settings_for(culprit: Culprit, present: Settings) -> Settings:
    """Return the settings of the real build. The back end runs if it does now, or has the step."""
    assert culprit.step
    run = culprit.step.recording
    settings = run.runner.settings.replace(limits=present.limits)
    optimised_version = run.data.optimised_version or run.data.final_version
    is_in_back_end = run.data.step(culprit.step.number).after > optimised_version
    if not (present.codegen or is_in_back_end or culprit.passes.is_in_link):
        settings = settings.replace(codegen=None)
    return settings


def _state_for(
    culprit: Culprit,
    shown_unit: str,
    project: OpenProject | None,
    run: ShownRun,
    _: SourceVersions,
) -> State:
    """Return the state whose run has a culprit's step. It may run a compiler."""
    assert culprit.unit
    assert culprit.trace
    state = run.state
    if culprit.unit.name != shown_unit and project:
        state = project.state_with_file(culprit.unit.name, state)
    elif culprit.unit.name != shown_unit:
        state = state.with_trace(culprit.trace)
    state = state.with_every_step()
    description = f"This is the real build's run of {culprit.unit.name}. Undo goes back."
    state = state.with_settings(_settings_for(culprit, state.settings))
    return state.replace(tried=TriedChange(description, ()))


def _action_for(
    culprit: Culprit,
    trace: Trace,
    diagnosed: DiagnosedBuild,
    project: OpenProject | None,
) -> RowAction | None:
    """Return the action that selects a culprit's step. It makes the real build's run if needed."""
    if culprit.step is None or culprit.unit is None:
        return None
    selection = SelectStep(functools.partial(_step_in, culprit), _TOOLTIP, view="diff")
    run = trace.recording
    settings = run.runner.settings
    is_shown_unit = culprit.unit.name == diagnosed.shown_unit
    is_same_run = is_shown_unit and settings == _settings_for(culprit, settings)
    if is_same_run and (number := _step_in(culprit, run)) is not None:
        return selection._replace(step=number)
    change = functools.partial(_state_for, culprit, diagnosed.shown_unit, project)
    return TryChange(change, _TOOLTIP, then=selection)


def _with_line(action: RowAction | None, diagnosis: Diagnosis, view: str = "") -> RowAction | None:
    """Return an action that also selects the fault's line, and then opens any `view`."""
    place, tooltip = functools.partial(_place_in, diagnosis), "Go to this line"
    if isinstance(action, TryChange) and action.then:
        return action._replace(tooltip=tooltip, then=action.then._replace(place=place, view=view))
    if isinstance(action, SelectStep):
        return action._replace(tooltip=tooltip, place=place, view=view)
    return None


def _rows_of(diagnosis: Diagnosis, actions: list[RowAction | None]) -> list[AnswerRow]:
    """Return the rows of a diagnosis, given the action for each of its culprits."""
    rows = [
        AnswerRow(f"step {index}", ("Step", culprit.description), action)
        for index, (culprit, action) in enumerate(zip(diagnosis.culprits, actions, strict=True))
        if culprit.description
    ]
    if location := diagnosis.location:
        text = diagnosis.source_lines.get(location.line, "").strip()
        action = _with_line(actions[0], diagnosis) if actions else None
        rows.append(AnswerRow("line", ("Line", f"{place_in_words(location)}: {text}"), action))
    facts = display.facts_of(diagnosis.symptom, diagnosis.fault)
    casebook = diagnosis.casebook
    facts += [("Seen", sentence) for sentence in casebook.evidence]
    facts += [
        ("Other report", display.finding_in_words(other)) for other in casebook.other_findings
    ]
    facts += [("Tried", line) for line in display.checks_by_result(casebook)]
    return rows + [
        AnswerRow(str(index), (label, text.replace("`", "")))
        for index, (label, text) in enumerate(facts)
    ]


def diagnose_program(trace: Trace, inputs: Mapping[str, Any], project: OpenProject | None) -> Reply:
    """Build and run the project or, if there is none, the program of a run."""
    diagnosed = build_of_project(project) if project else build_of_run(trace)
    command = inputs["command"].strip() or None
    if inputs["is_test"]:
        diagnosis = diagnose(diagnosed.build, command or "{}", diagnosed.limits)
    else:
        diagnosis = diagnose(diagnosed.build, None, diagnosed.limits, run=command)
    actions = [_action_for(culprit, trace, diagnosed, project) for culprit in diagnosis.culprits]
    notes = diagnosis.notes
    if diagnosis.blame == "compiler":
        notes.append("For a reduced report, call project.diagnose().report(path) in a cell.")
    heading = f"{display.blame_in_words(diagnosis.blame)}{diagnosis.headline}"
    return Reply(
        heading.replace("`", ""),
        diagnosis.explanation.replace("`", ""),
        answer_table(_rows_of(diagnosis, actions), _KINDS, link_column="what was found"),
        [note.replace("`", "") for note in notes],
        # Where there is room for only one view, the answer must stay on screen.
        action=_with_line(actions[0], diagnosis, view="answer") if actions else None,
        action_key=_STEP_KEY,
    )
