"""The answer to *Find the step*: each step at which some text comes or goes."""

from passexplorer.analysis.search import Appearance
from passexplorer.runners.runner import RecordedRun
from passexplorer.support.markup import counted
from passexplorer.trace.trace import Trace
from passexplorer.viewer import events
from passexplorer.viewer.functions import Functions
from passexplorer.viewer.protocol import ColumnKind
from passexplorer.widgets.replies import AnswerRow, Reply, SelectStep, answer_table
from passexplorer.widgets.sought_text import CodeForm, SoughtText, presence_changes

_MOST_ROWS = 20_000
_KINDS: dict[str, ColumnKind] = {
    "step": "step",
    "pass": "name",
    "function": "name",
    "event": "badge",
    "lines": "number",
    "first line": "code",
}


def _step_in_words(run: RecordedRun, line: Appearance) -> str:
    """The step at which a line came or went: its number, its pass and its function."""
    where = run.cached(Functions).labels.get(line.function or "", "module")
    return f"step {line.step}: {line.name} on {where}"


def _reply_about(heading: str, detail: str, step: int | None) -> Reply:
    """A reply with no table yet, which selects a step if it is given one."""
    return Reply(heading, detail, action=None if step is None else SelectStep(step))


def _when_it_comes(run: RecordedRun, sought: SoughtText, lines: list[Appearance]) -> Reply:
    """A reply that names and selects the step at which the text first appears."""
    if lines[0].step is not None:
        heading = f"{sought} first appears at {_step_in_words(run, lines[0])}."
        return _reply_about(heading, "", lines[0].step)
    heading = f"{sought} is in the input already."
    for line in lines:
        if line.step is not None and line.event == "appeared":
            detail = f"More of it appears at {_step_in_words(run, line)}."
            return _reply_about(heading, detail, line.step)
    return Reply(heading)


def _when_it_goes(
    run: RecordedRun,
    sought: SoughtText,
    deciding_lines: list[Appearance],
    all_lines: list[Appearance],
) -> Reply:
    """A reply that names and selects the step at which the last of the text goes."""
    changes = presence_changes(deciding_lines)
    if len(changes) < 2:
        return Reply(f"Once {sought} is there, it never all goes.")
    gone = changes[1].line
    last_anywhere = presence_changes(all_lines)[-1]
    keeper = "A declaration, or another line that does not use it, keeps it"
    if len(changes) > 2:
        detail = f"It comes back at {_step_in_words(run, changes[2].line)}."
    elif last_anywhere.is_present:
        detail = f"{keeper} to the end."
    elif last_anywhere.line.step != gone.step:
        detail = f"{keeper} until {_step_in_words(run, last_anywhere.line)}."
    else:
        detail = ""
    heading = f"The last of {sought} goes at {_step_in_words(run, gone)}."
    return _reply_about(heading, detail, gone.step)


def _only_in_assembly(run: RecordedRun, sought: SoughtText) -> Reply:
    """The reply about text that no step has: the lines of assembly that have it, if any do."""
    lines = sought.lines_of_form(CodeForm.ASSEMBLY, run)
    if not lines:
        return Reply(sought.absence_from(run))
    labels = run.cached(Functions).labels
    rows = [
        AnswerRow(str(index), (labels.get(line.function or "", "module"), line.text))
        for index, line in enumerate(lines)
    ]
    return Reply(
        f"Only the assembly has {sought}, on {counted(len(lines), 'line')}.",
        "Machine code has its own names for instructions: look for that name to find the step.",
        answer_table(rows, {"function": "name", "line": "code"}, link_column="function"),
    )


def _in_another_case(trace: Trace, sought: SoughtText) -> Reply | None:
    """The reply about the text in capitals or in small letters, if the code has it only so.

    Machine code has in capitals the mnemonic with which a line of assembly starts.
    """
    run = trace.recording
    assembly_lines = sought.lines_of_form(CodeForm.ASSEMBLY, run)
    if assembly_lines:
        in_assembly = counted(len(assembly_lines), "line")
        opening = f"The assembly has {sought} on {in_assembly}, and machine code has capitals."
        spellings = [sought.text.split()[0].upper()]
        forms = [CodeForm.MACHINE_CODE]
    else:
        opening = f"Nothing has {sought} in just that case."
        spellings = [sought.text.lower(), sought.text.upper()]
        forms = list(CodeForm)
    for spelling in spellings:
        other = sought._replace(text=spelling)
        if spelling != sought.text and any(other.lines_of_form(form, run) for form in forms):
            reply = find_the_step(trace, other)
            return reply._replace(detail=f"{opening} {reply.detail}".strip())
    return None


def find_the_step(trace: Trace, sought: SoughtText) -> Reply:
    """Return a reply that lists each step at which some text comes or goes, and selects one.

    If instructions ever have the text, they alone decide which step that is.
    """
    run = trace.recording
    lines = sought.lines_in(run)
    if not lines:
        return _in_another_case(trace, sought) or _only_in_assembly(run, sought)
    deciding_lines = sought.uses_among(lines) or lines
    if sought.wants_present:
        reply = _when_it_comes(run, sought, deciding_lines)
    else:
        reply = _when_it_goes(run, sought, deciding_lines, lines)
    appearances = events.rows_of(run, lines)
    rows = []
    for row in appearances[:_MOST_ROWS]:
        step = row["step"]
        cells = (step, row["name"], row["where"], row["event"], row["count"], row["text"])
        key = f"{step} {row['event']} {row['function']}"
        rows.append(AnswerRow(key, cells, None if step is None else SelectStep(step)))
    notes = []
    if len(appearances) > _MOST_ROWS:
        notes.append(f"trace.find gives {counted(len(appearances) - _MOST_ROWS, 'more row')}.")
    return reply._replace(rows=answer_table(rows, _KINDS, link_column="pass"), notes=notes)
