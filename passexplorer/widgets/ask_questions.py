"""The questions of the Ask panel, as one table. A row gives a question its form and its view."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from passexplorer.pipeline.tuning import KNOBS
from passexplorer.probes.validation.steps import verdict_of
from passexplorer.programs.program import Program
from passexplorer.queries.minimizing import why_not_minimize
from passexplorer.queries.subjects import why_not_reduce
from passexplorer.queries.suggestions import why_not_suggest
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.trace.trace import Trace
from passexplorer.widgets.change_table import change_tables
from passexplorer.widgets.diagnose_answer import diagnose_program
from passexplorer.widgets.diagnosed_builds import why_not_built, why_project_not_built
from passexplorer.widgets.measure_answer import (
    WhatToMeasure,
    measure_call,
    measure_projects,
    why_project_not_measured,
)
from passexplorer.widgets.open_project import OpenProject
from passexplorer.widgets.pass_trials import try_every_pass
from passexplorer.widgets.reduction_answers import fewest_passes, smallest_program
from passexplorer.widgets.replies import Replies, Reply
from passexplorer.widgets.sought_text import CodeForm, SoughtText
from passexplorer.widgets.sweep_answer import sweep_knob
from passexplorer.widgets.text_answers import find_the_step
from passexplorer.widgets.validation_answer import validate_steps

_NO_RUN = "There is no run to ask about."
_NO_OPEN_FILE = "This is asked about one file. Click a tile or a row of the project to open one."


class QuestionInput(NamedTuple):
    """One input of a question: a menu if it has options, and otherwise a box for text."""

    name: str
    label: str
    # Each choice's label, and its value.
    options: Mapping[str, object] | None = None
    first_value: object = ""
    placeholder: str = ""
    # Given the value of every input by its name, returns whether this input should be shown.
    is_needed: Callable[[Mapping[str, Any]], bool] = lambda _: True
    # Whether its text needs a box of several lines to be seen whole.
    is_long: bool = False


class QuestionContext(NamedTuple):
    """Everything that the function which answers a question is given."""

    trace: Trace
    # The function that is chosen, or None for all.
    function: str | None
    # The value of each of the question's inputs, by its name.
    inputs: Mapping[str, Any]
    # Puts a program in the menu of programs, without opening it.
    keep_program: Callable[[Program], None]
    # The run that the viewer compares this one with, and the function that it shows.
    baseline: Trace | None
    viewed_function: str | None
    # Gives the complete answer to another question about the same run, by its title.
    answer_to: Callable[[str], Reply]
    # The Explorer's project, unless the run is of a program from elsewhere.
    project: OpenProject | None

    @property
    def sought_text(self) -> SoughtText:
        """The text that a question about text is to look for."""
        inputs = self.inputs
        return SoughtText(inputs["text"], inputs["present"], self.function, inputs.get("form"))


class AskQuestion(NamedTuple):
    """A question of the Ask panel."""

    title: str
    help: str
    button: str
    answer: Callable[[QuestionContext], Reply | Replies]
    inputs: tuple[QuestionInput, ...] = ()
    # Given a run: the text of the error that asking would raise, or "" if it would not.
    why_not: Callable[[RecordedRun], str] = lambda _: ""
    # Whether the answer depends on the chosen function. If not, it is about the whole module.
    takes_function: bool = True
    # Like `why_not`, for a question that can be asked about a whole project with no file open.
    why_not_of_project: Callable[[OpenProject], str] | None = None

    def why_unavailable(self, trace: Trace | None, project: OpenProject | None) -> str:
        """Return why it cannot be asked about a run, or about its project; "" if it can."""
        if project and self.why_not_of_project:
            return self.why_not_of_project(project)
        if trace is None:
            return _NO_OPEN_FILE if project else _NO_RUN
        return self.why_not(trace.recording)


_TEXT = QuestionInput("text", "Text", placeholder="as in <4 x or @memcpy")
_FORMS = {
    "the first code to have it": None,
    "the IR": CodeForm.IR,
    "the machine code": CodeForm.MACHINE_CODE,
    "the assembly": CodeForm.ASSEMBLY,
}
_REDUCTION_INPUTS = (
    _TEXT,
    QuestionInput("present", "Must", {"be there at the end": True, "be removed": False}, True),
    QuestionInput("form", "In", _FORMS, None),
)
_KNOB_NAMES = {knob.label.title: name for name, knob in KNOBS.items()}
_MEASURED = {
    "this run and the one before": WhatToMeasure.COMPARISON,
    "each change of Try changes": WhatToMeasure.CHANGES,
    "each value of Sweep": WhatToMeasure.SWEEP,
    "the two projects' programs": WhatToMeasure.PROJECTS,
}
_MEASURE_INPUTS = (
    QuestionInput("measured", "Compare", _MEASURED, WhatToMeasure.COMPARISON),
    QuestionInput(
        "call",
        "Call",
        placeholder='as in f(np.ones(1000, "float32"), 1000)',
        is_needed=lambda inputs: inputs["measured"] is not WhatToMeasure.PROJECTS,
        is_long=True,
    ),
    QuestionInput(
        "command",
        "Run",
        placeholder="as in {} input.txt",
        is_needed=lambda inputs: inputs["measured"] is WhatToMeasure.PROJECTS,
    ),
    QuestionInput("must_agree", "Results", {"must agree": True, "may differ": False}, True),
    QuestionInput("budget", "Seconds", placeholder="at most 3 for each run"),
)
_DIAGNOSE_INPUTS = (
    QuestionInput("command", "Run", placeholder="as in {} input.txt"),
    QuestionInput(
        "is_test", "Works if", {"it does as at -O0": False, "it exits with 0": True}, False
    ),
)
SMALLEST_IR = "Smallest IR"
MEASURE = "Measure"


def _measure(context: QuestionContext) -> Reply:
    """Answer *Measure*, about two programs or about a call."""
    if context.inputs["measured"] is WhatToMeasure.PROJECTS:
        return measure_projects(context.project, context.inputs)
    return measure_call(
        context.trace, context.viewed_function, context.inputs, context.baseline, context.answer_to
    )


QUESTIONS = (
    AskQuestion(
        "Find the step",
        "Which pass adds or removes some text?",
        "Find it",
        lambda context: find_the_step(context.trace, context.sought_text),
        (_TEXT, QuestionInput("present", "Where it", {"first appears": True, "goes": False}, True)),
    ),
    AskQuestion(
        "Validate",
        "Is each step right? Prove it, or find an input that breaks it.",
        "Validate each step",
        lambda context: validate_steps(context.trace, context.function, context.inputs["seconds"]),
        (QuestionInput("seconds", "Seconds", first_value="10", placeholder="for each step"),),
        lambda run: verdict_of.why_not(run, None),
    ),
    AskQuestion(
        WhatToMeasure.CHANGES.value,
        "What would get a loop vectorised, a load hoisted, a call inlined or a check removed?",
        "Search for changes",
        lambda context: change_tables(context.trace, context.function),
        why_not=lambda run: run.runner.why_not(Need.SAME_PASSES),
    ),
    AskQuestion(
        WhatToMeasure.SWEEP.value,
        "What does each value of a knob give?",
        "Run each value",
        lambda context: sweep_knob(
            context.trace, context.inputs["knob"], context.inputs["values"], context.function
        ),
        (
            QuestionInput("knob", "Knob", _KNOB_NAMES, "inliner_threshold"),
            QuestionInput(
                "values",
                "Values",
                first_value="-100 0 225 1000",
                placeholder="as in 0 100, or 0-1000",
                is_needed=lambda inputs: KNOBS[inputs["knob"]].least is not None,
            ),
        ),
        lambda run: run.runner.why_not(Need.NEW_RUN),
    ),
    AskQuestion(
        MEASURE,
        "Is it really faster? Time a call of the machine code.",
        "Run and time it",
        _measure,
        _MEASURE_INPUTS,
        takes_function=False,
        why_not_of_project=why_project_not_measured,
    ),
    AskQuestion(
        "Diagnose",
        "Why does the program fail when it is optimised? This runs it many times.",
        "Build and run it",
        lambda context: diagnose_program(context.trace, context.inputs, context.project),
        _DIAGNOSE_INPUTS,
        why_not_built,
        takes_function=False,
        why_not_of_project=why_project_not_built,
    ),
    AskQuestion(
        "Try every pass",
        "Which passes would change the IR next?",
        "Run each pass",
        lambda context: try_every_pass(context.trace),
        why_not=why_not_suggest,
        takes_function=False,
    ),
    AskQuestion(
        "Fewest passes",
        "Which passes are needed for some text to appear or go, or for a crash?",
        "Cut the pipeline down",
        lambda context: fewest_passes(context.trace, context.sought_text),
        _REDUCTION_INPUTS,
        why_not_minimize,
    ),
    AskQuestion(
        SMALLEST_IR,
        "How little of the program is needed for some text to appear or go, or for a crash?",
        "Cut the program down",
        lambda context: smallest_program(context.trace, context.sought_text, context.keep_program),
        _REDUCTION_INPUTS,
        why_not_reduce,
    ),
)
