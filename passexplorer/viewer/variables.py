"""Answers the viewer's questions about the source's variables.

Where a question has `may_compile`, that says whether the user has asked for variables. Without it,
a run is made again with full debug information only if it is small.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator

from passexplorer.analysis.source_files import SourceFiles
from passexplorer.analysis.variables.changes import whole_log
from passexplorer.analysis.variables.fates import FollowedVariable, variables_in
from passexplorer.analysis.variables.lives import VariableState
from passexplorer.analysis.variables.places import ValueMark
from passexplorer.errors import Error, InputError
from passexplorer.probes.variables import losses, tables
from passexplorer.probes.variables.debug_run import (
    DebugRun,
    debug_run,
    is_quick_to_repeat,
    known_debug_run,
    reading_debug_info,
)
from passexplorer.probes.variables.holders import held_variables
from passexplorer.runners.runner import RecordedRun
from passexplorer.support.markup import counted
from passexplorer.viewer.protocol import ColumnKind, Question, RowLink, StepRange
from passexplorer.viewer.tables import make_table
from passexplorer.viewer.variable_protocol import (
    LostVariable,
    StepLosses,
    VariableChoice,
    VariableHolders,
    VariableLife,
    VariableList,
    VariableName,
)

_MOST_PLACES = 8
_LIST_COLUMNS: dict[str, ColumnKind] = {
    **{"variable": "code", "line": "step", "state": "badge", "lost by": "name", "step": "step"},
    **{"what is lost": "prose", "inlined": "prose"},
}
_LIFE_COLUMNS: dict[str, ColumnKind] = {
    "step": "step",
    "pass": "name",
    "what happens": "prose",
    "inlined": "prose",
}
_NOT_IN_PAGE = (
    "This page does not hold the variables, since they take another long compile. Look at them "
    "before you export the page, or compile with -g."
)


def _debug_run_if_wanted(run: RecordedRun, may_compile: bool) -> DebugRun | None:
    """The run that describes the variables, or None if it would take an unwanted long compile."""
    return debug_run(run) if may_compile or is_quick_to_repeat(run) else known_debug_run(run)


def _is_shown(run: RecordedRun, variable: FollowedVariable) -> bool:
    """Whether a variable is listed. Those of inlined library code would hide the user's."""
    is_mine = run.cached(SourceFiles).is_mine(variable.declaration.file.path)
    return is_mine or not variable.is_inlined


def _choice_of(
    run: RecordedRun, variable: FollowedVariable, owner: str, row: int | None = None
) -> VariableChoice:
    """What selects a variable."""
    declaration = variable.declaration
    place = run.cached(SourceFiles).place_of(declaration.file, declaration.line)
    return {
        "key": variable.node,
        "name": declaration.name,
        "place": place,
        "owner": owner,
        "row": row,
    }


def _shown_fates(run: RecordedRun, function: str) -> list[tables.VariableFate]:
    """The rows of a function's list of variables."""
    fates = run.cached(tables.fates_of, function)
    return [fate for fate in fates if _is_shown(run, fate.variable)]


def _inlining_in_words(variable: FollowedVariable) -> str:
    """Which copy a variable is, or "" if it is in its function's own code."""
    return f"{variable.declared_in} at {variable.inlined_at}" if variable.is_inlined else ""


def variable_list(run: RecordedRun, function: str, may_compile: bool) -> VariableList:
    """A function's variables, with what became of each by the end of the run."""
    debug = _debug_run_if_wanted(run, may_compile)
    if debug is None:
        raise InputError(_NOT_IN_PAGE)
    fates = _shown_fates(run, function)
    copies = Counter(variable.node for variable, _ in fates)
    rows, links, choices = [], list[RowLink | None](), []
    for index, (variable, point) in enumerate(fates):
        name, lost_at = variable.declaration.name, point.lost_at
        step = debug.own_step(lost_at.step) if lost_at else None
        extent = tables.what_is_lost(point) if point.state is VariableState.PARTLY_LOST else None
        rows.append(
            (
                *(name, variable.declaration.line or None, point.state.value),
                *(lost_at and lost_at.name, step, extent, _inlining_in_words(variable)),
            )
        )
        links.append({"tooltip": f"Mark what holds {name}, and show its life"})
        choices.append(
            _choice_of(run, variable, function, index if copies[variable.node] > 1 else None)
        )
    states = Counter(point.state for _, point in fates)
    summary = (
        f"At the end: {states[VariableState.LOST]:,} lost and "
        f"{states[VariableState.PARTLY_LOST]:,} partly lost, of {len(fates):,}"
    )
    notes = tables.notes_on(debug, function, [variable for variable, _ in fates])
    if hidden := len(run.cached(tables.fates_of, function)) - len(fates):
        notes.append(
            f"Left out: {counted(hidden, 'variable')} of inlined library code. "
            "trace.variables lists them."
        )
    table = make_table(rows, _LIST_COLUMNS, links=links)
    return {"table": table, "choices": choices, "summary": summary, "note": " ".join(notes)}


def variable_life(run: RecordedRun, function: str, key: int, row: int | None) -> VariableLife:
    """The steps that did something to a variable: to each of its copies, or to that in one row."""
    debug, fates = debug_run(run), _shown_fates(run, function)
    fates = [fate for fate in fates if fate.variable.node == key] if row is None else [fates[row]]
    # A function that is deleted in the end lists none of the variables that were inlined into it.
    variables = [variable for variable, _ in fates] or [
        variable
        for variable in variables_in(debug.described.cached(whole_log, function))
        if variable.node == key
    ]
    rows, links = [], list[RowLink | None]()
    for variable, point, event, places in tables.life_rows(debug, variables):
        if not event:
            continue
        step = debug.own_step(point.moment.step)
        phrases = [] if event in ("declared", "moved") and places else [event]
        if places:
            phrases.append(f"lives in {_places_in_words([place.text for place in places])}")
        rows.append((step, point.moment.name, "; ".join(phrases), _inlining_in_words(variable)))
        link: RowLink = {"tooltip": "Go to this step", "step": step or 0}
        if variable.log.function != function:
            link["function"] = variable.log.function
        links.append(None if step is None else link)
    states = ", ".join(dict.fromkeys(point.state.value for _, point in fates))
    return {
        "table": make_table(rows, _LIFE_COLUMNS, links=links, link_column="pass"),
        "summary": f"at the end: {states}" if states else "",
        "note": " ".join(tables.notes_on(debug, function, variables)),
    }


def _places_in_words(places: list[str]) -> str:
    """Some places where a variable is, or the first few of them."""
    rest = len(places) - _MOST_PLACES
    return ", ".join(places[:_MOST_PLACES]) + (f" and {rest:,} more" if rest > 0 else "")


def variable_names(run: RecordedRun, function: str, may_compile: bool) -> list[VariableName]:
    """The variables in a function's code, for telling which one was clicked in the source."""
    debug = _debug_run_if_wanted(run, may_compile)
    if debug is None:
        raise InputError(_NOT_IN_PAGE)
    with reading_debug_info():
        log = debug.described.cached(whole_log, function)
    names: dict[int, VariableName] = {}
    for variable in variables_in(log):
        if not _is_shown(run, variable):
            continue
        choice, line = _choice_of(run, variable, function), variable.declaration.line
        changes = log.changes.get(variable.number, ())
        last_line = max([line, *(number for change in changes for number in change.lines)])
        end = choice["place"] + last_line - line
        names[variable.node] = {
            "key": variable.node,
            "name": choice["name"],
            "place": choice["place"],
            "end": max(end, names[variable.node]["end"]) if variable.node in names else end,
            "startsAfterDeclaration": run.data.language == "rust",
        }
    return list(names.values())


def variable_holders(
    run: RecordedRun, version: int, function: str, step: int | None
) -> list[VariableHolders]:
    """Where each variable that has a location is, in a function as a step has left it."""
    texts: defaultdict[int, dict[str, None]] = defaultdict(dict)
    marks: defaultdict[int, set[ValueMark]] = defaultdict(set)
    for variable, places, variable_marks in held_variables(run, function, version, step):
        if _is_shown(run, variable):
            texts[variable.node].update(dict.fromkeys(place.text for place in places))
            marks[variable.node] |= variable_marks
    return [
        VariableHolders(key, _places_in_words(list(texts[key])), sorted(marks[key]))
        for key in sorted(texts)
    ]


def step_losses(
    run: RecordedRun, first: int, last: int, function: str | None, may_compile: bool
) -> StepLosses:
    """The variables and the source lines that some steps lost, in one function or in all."""
    variables: list[LostVariable] = []
    note = ""
    try:
        debug = None if debug_run.why_not(run, None) else _debug_run_if_wanted(run, may_compile)
        for loss in losses.lost_variables(debug, first, last, function) if debug else ():
            choice = _choice_of(run, loss.variable, loss.variable.log.function)
            variables.append({"choice": choice, "label": loss.label, "extent": loss.extent})
        if variables:
            note = losses.note_on_cause(run, first)
    except Error as problem:
        note = f"Lost variables are not known. {problem}" if may_compile else ""
    places = losses.lost_lines(run, first, last, function)
    lines = [(place, losses.places_in_words(run, [place])) for place in places]
    return {"variables": variables, "lines": lines, "note": note}


def questions_at_step(
    run: RecordedRun, moment: StepRange, function: str | None
) -> Iterator[Question]:
    """The questions about variables that a page can ask at one step, or about the whole run."""
    step, focus = moment["step"], moment["focus"]
    number = step["number"] if step else None
    if step:
        yield ["step_losses", number, number, function, False]
    if focus is None or debug_run.why_not(run, None):
        return
    if is_quick_to_repeat(run) or known_debug_run(run):
        yield ["variable_holders", moment["was"], focus, number - 1 if number else None]
        yield ["variable_holders", moment["now"], focus, number]


def questions_about_function(run: RecordedRun, function: str) -> Iterator[Question]:
    """The questions about a function's variables that a page can ask, whatever the step."""
    if debug_run.why_not(run, None):
        return
    yield from (["variables", function, False], ["variable_names", function, False])
    try:
        choices = variable_list(run, function, may_compile=False)["choices"]
        names = variable_names(run, function, may_compile=False)
    except Error:
        # The page holds the error, as the answer to the questions above.
        return
    for choice in choices:
        yield ["variable_life", function, choice["key"], choice["row"]]
    yield from (["variable_life", function, name["key"], None] for name in names)
