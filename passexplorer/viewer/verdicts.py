"""Answers the viewer's questions about whether a step is right."""

from passexplorer.probes.validation.display import path_graph
from passexplorer.probes.validation.known_verdicts import KnownVerdicts, StepVerdict
from passexplorer.probes.validation.sides import VerdictLine, VerdictSide, aligned_lines
from passexplorer.probes.validation.verdict import Verdict
from passexplorer.runners.runner import RecordedRun
from passexplorer.validation.problem import OUT_OF_TIME
from passexplorer.viewer.lines import unlinked
from passexplorer.viewer.pictures import picture
from passexplorer.viewer.verdict_protocol import (
    ShownVerdict,
    ValueRow,
    VerdictMark,
    VerdictMarks,
    VerdictPath,
)

# A longer function is shown around its changes and its first difference.
_MOST_ROWS = 300
_ROWS_OF_CONTEXT = 3
_MOST_BLOCKS_DRAWN = 40
_MOST_BLOCKS_NAMED = 60
# A search that took less than this share of its time was not stopped by the clock.
_SHARE_OF_LONG_SEARCH = 0.2


def reason_on_screen(verdict: Verdict) -> str:
    """A verdict's reason without the advice on a Python argument, for which there is a control."""
    return verdict.reason.replace(OUT_OF_TIME, "The search ran out of time.")


def _mark_of(step_verdict: StepVerdict) -> VerdictMark:
    """What the list of steps shows of a verdict."""
    return VerdictMark(
        step_verdict.number,
        step_verdict.only_function,
        step_verdict.verdict.result,
        step_verdict.seconds_allowed,
    )


def marks_of_run(run: RecordedRun, run_number: int) -> VerdictMarks:
    """The mark of each step of a run whose verdict is known."""
    return {"run": run_number, "marks": [*map(_mark_of, run.cached(KnownVerdicts).all())]}


def _value_of(line: VerdictLine | None) -> str | None:
    return None if line is None else line.value


def _value_rows(verdict: Verdict) -> list[ValueRow]:
    """A function's diff, with what each instruction gave on either side."""
    rows = []
    for old, new in aligned_lines(verdict.before, verdict.after):
        is_first = any(line.is_first_difference for line in (old, new) if line)
        is_instruction = any(line.position for line in (old, new) if line)
        before, after = _value_of(old), _value_of(new)
        if old and new and old.text == new.text:
            rows.append(ValueRow(" ", unlinked(old.text), is_instruction, before, after, is_first))
            continue
        if old:
            is_first = old.is_first_difference
            rows.append(
                ValueRow("-", unlinked(old.text), bool(old.position), before, None, is_first)
            )
        if new:
            is_first = new.is_first_difference
            rows.append(
                ValueRow("+", unlinked(new.text), bool(new.position), None, after, is_first)
            )
    return rows


def _rows_of_interest(rows: list[ValueRow]) -> list[ValueRow | int]:
    """The rows to show. A number stands for so many rows that are left out of a long function."""
    if len(rows) <= _MOST_ROWS:
        return [*rows]
    first = next((index for index, row in enumerate(rows) if row.is_first_difference), 0)
    near_changes = {
        nearby
        for index, row in enumerate(rows)
        if row.tag != " " or row.is_first_difference
        for nearby in range(index - _ROWS_OF_CONTEXT, index + _ROWS_OF_CONTEXT + 1)
    }
    kept = set(sorted(near_changes, key=lambda index: abs(index - first))[:_MOST_ROWS])
    shown: list[ValueRow | int] = []
    for index, row in enumerate(rows):
        if index in kept:
            shown.append(row)
        elif shown and isinstance(shown[-1], int):
            shown[-1] += 1
        else:
            shown.append(1)
    return shown


def _outline_of(side: VerdictSide) -> object:
    """A side's CFG and its path, by the names of the blocks."""
    return [(block.name, block.successors) for block in (*side.blocks, *side.path)]


def _path_of(title: str, side: VerdictSide, other: VerdictSide) -> VerdictPath:
    """How one side ended, and the blocks that it went through: named and, if few, drawn."""
    names = [block.name for block in side.path[:_MOST_BLOCKS_NAMED]]
    if len(side.path) > len(names):
        names.append(f"{len(side.path) - len(names):,} more")
    is_drawn = 1 < len(side.blocks) <= _MOST_BLOCKS_DRAWN
    drawing = picture(path_graph(title, side), "blocks") if is_drawn else None
    is_same = _outline_of(side) == _outline_of(other)
    return {"ending": side.ending, "blocks": names, "picture": drawing, "isSameAsOther": is_same}


def shown_verdict(
    run: RecordedRun, number: int, function: str | None, seconds: float
) -> ShownVerdict:
    """The verdict on a step or, if it changed a function among others, on that function."""
    step_verdict = run.cached(KnownVerdicts).decide(number, function, seconds)
    verdict = step_verdict.verdict
    paths = None
    if verdict.result == "wrong" and verdict.before and verdict.after:
        before = _path_of("The path before", verdict.before, verdict.after)
        paths = before, _path_of("The path after", verdict.after, verdict.before)
    rewrite = verdict.rewrite
    is_undecided = verdict.result in ("bounded", "unknown")
    was_long_search = verdict.seconds >= step_verdict.seconds_allowed * _SHARE_OF_LONG_SEARCH
    return {
        "mark": _mark_of(step_verdict),
        "function": verdict.function,
        "reason": reason_on_screen(verdict),
        "inputs": [f"{name} = {value}" for name, value in verdict.inputs.items()],
        "memory": [f"{name} = {value}" for name, value in verdict.memory.items()],
        "rows": _rows_of_interest(_value_rows(verdict)),
        "paths": paths,
        "rewrite": (rewrite.number, rewrite.by, list(rewrite.stack)) if rewrite else None,
        "parts": [(part.function, part.result, reason_on_screen(part)) for part in verdict.parts],
        "pair": verdict.pair,
        "mayNeedMoreTime": is_undecided and was_long_search,
    }
