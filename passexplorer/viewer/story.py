"""Answers the viewer's questions about what the whole run made of a function."""

import contextlib

from passexplorer.analysis.function_spans import function_spans
from passexplorer.analysis.key_steps import key_steps, with_remarks
from passexplorer.analysis.output import output_of
from passexplorer.analysis.symbols import readable
from passexplorer.errors import Error
from passexplorer.probes.remarks import remarks_of
from passexplorer.runners.runner import RecordedRun
from passexplorer.viewer.code_protocol import FunctionSpan
from passexplorer.viewer.lines import shortened_text
from passexplorer.viewer.questions import slow_question
from passexplorer.viewer.step_protocol import Printouts, StepPrintout, Story, StoryStep
from passexplorer.viewer.timeline import Timeline

_MOST_PRINTOUTS = 40


class Stories:
    """Answers the questions that the viewer asks while it shows the whole run."""

    def __init__(self, run: RecordedRun, timeline: Timeline) -> None:
        self._run = run
        self._timeline = timeline

    @slow_question
    def story(self, function: str, has_remarks: bool) -> Story:
        """The steps that mattered most to a function. With `has_remarks`, they are read too."""
        run = self._run
        steps = run.cached(key_steps, function)
        if has_remarks:
            # If the remarks cannot be had, their own view says why.
            with contextlib.suppress(Error):
                steps = with_remarks(run, function, remarks_of(run))
        phrases = readable(*(step.phrase for step in steps))
        failing = run.data.failing_step
        has_failed_here = failing and (not failing.functions or function in failing.functions)
        return {
            "steps": [
                StoryStep(step.number, step.name, phrase, step.is_back_end)
                for step, phrase in zip(steps, phrases, strict=True)
            ],
            "failedPass": failing.name if failing and has_failed_here else "",
            "points": self._timeline.chart(function, None, "changes"),
        }

    @slow_question
    def spans(self, file: int) -> list[FunctionSpan]:
        """The lines that each function takes up in a source file, given the file's number."""
        return self._run.cached(function_spans, file)

    @slow_question
    def printouts(self) -> Printouts:
        """The output of the first few steps that printed or drew something."""
        data = self._run.data
        ends = [0, *data.steps["printed"].tolist()]
        printing = {number for number, end in enumerate(ends[1:]) if end > ends[number]}
        drawing = set(data.steps_with_files)
        numbers = sorted(printing | drawing)
        rows = []
        for number in numbers[:_MOST_PRINTOUTS]:
            step = data.step(number)
            [where] = readable(step.where)
            text = shortened_text(output_of(data, number), f"trace[{number}].output")
            rows.append(StepPrintout(number, f"{step.name} on {where}", text, number in drawing))
        return {"rows": rows, "total": len(numbers)}
