"""The Explorer's Ask panel: a form for each question, of which one is open."""

import functools
from typing import Any

from passexplorer.errors import InputError
from passexplorer.trace.trace import Trace
from passexplorer.viewer.functions import Functions
from passexplorer.widgets import controls
from passexplorer.widgets import toolkit as w
from passexplorer.widgets.ask_questions import MEASURE, QUESTIONS, SMALLEST_IR, QuestionContext
from passexplorer.widgets.asked_questions import AskedQuestions
from passexplorer.widgets.background_answer import PanelQuestion
from passexplorer.widgets.catalogue import Catalogue
from passexplorer.widgets.measure_answer import WhatToMeasure
from passexplorer.widgets.open_project import OpenProject
from passexplorer.widgets.question_forms import QuestionForm
from passexplorer.widgets.replies import Replies, Reply
from passexplorer.widgets.session import Session
from passexplorer.widgets.session_viewer import SessionViewer

# No function has an empty name, so "" can stand for all of them.
_ALL_FUNCTIONS = ("all", "")


class QueryPanel(w.VBox):  # type: ignore[misc]
    """The controls of the Ask panel. The questions are in ask_questions.py."""

    def __init__(self, session: Session, viewer: SessionViewer, catalogue: Catalogue) -> None:
        self._session = session
        self._viewer = viewer
        self._catalogue = catalogue
        # Each question shows this same menu, which is the viewer's choice of a function.
        self._function_menu: Any = w.Dropdown(options=[_ALL_FUNCTIONS], description="Function")
        self._last_suggesting_reply: Reply | None = None
        self.answers = AskedQuestions(session, viewer, self._follow_answers)
        self.forms = {
            question.title: QuestionForm(
                question,
                self._function_menu,
                on_open=session.input_handler(functools.partial(self._set_open, question.title)),
                on_ask=functools.partial(self.ask, question.title),
                on_show=functools.partial(self.answers.show, question.title),
            )
            for question in QUESTIONS
        }
        self._last_opened = self.forms[QUESTIONS[0].title]
        super().__init__(list(self.forms.values()))
        controls.styled(self, "controls-panel", "questions")
        self._set_open(QUESTIONS[0].title, is_open=True)
        controls.on_input(self._function_menu, session.input_handler(self._choose_function))
        viewer.observe(lambda _: self._show_function(), ["trace", "function"])
        # A question about the project that was asked while no file was open.
        self._waiting_title = ""
        session.watch(lambda view: view.trace, self._follow_trace)
        if session.project:
            session.project.watch_overview(lambda _: self._show_availability())

    def _set_open(self, title: str, is_open: bool) -> None:
        """Open one question, which folds the others; or fold it."""
        for other_title, form in self.forms.items():
            form.set_open(is_open and other_title == title)
        if is_open:
            self.forms[title].fill_empty_boxes(self._last_opened.values)
            self._last_opened = self.forms[title]

    @property
    def _project(self) -> OpenProject | None:
        """The Explorer's project, unless a program from elsewhere is on screen."""
        project = self._session.project
        if project and (project.is_overview_shown or project.open_file_name):
            return project
        return None

    def _show_availability(self) -> None:
        for form in self.forms.values():
            form.show_availability(
                form.question.why_unavailable(self._session.view.trace, self._project)
            )

    def _follow_trace(self, trace: Trace | None) -> None:
        """Show which questions can be asked, and ask one that has waited for a file to open."""
        self._show_availability()
        if trace is not None and self._waiting_title:
            title, self._waiting_title = self._waiting_title, ""
            self.ask(title)

    def _show_function(self) -> None:
        """List the functions of the viewer's run in the menu, and choose the one that it has."""
        trace = self._viewer.trace
        symbols = [] if trace is None else trace.recording.cached(Functions).defined()
        options = (_ALL_FUNCTIONS, *((symbol.label, symbol.name) for symbol in symbols))
        if options != self._function_menu.options:
            self._function_menu.options = options
        self._function_menu.value = self._viewer.function or ""

    def _choose_function(self, name: str) -> None:
        self._viewer.function = name or None

    def _follow_answers(self) -> None:
        """Show which questions have answers, and mark passes for as long as their answer holds."""
        marks: dict[str, str] = {}
        for title, asked in self.answers.by_title.items():
            is_working = asked.answer.is_working
            self.forms[title].show_answer_state(has_answer=True, is_working=is_working)
            self._offer_suggested_inputs(title, asked.answer.reply)
            if asked.answer.reply.marks and asked.is_about_shown_run:
                marks |= asked.answer.reply.marks
        self._catalogue.set_marks(marks)

    def _offer_suggested_inputs(self, title: str, reply: Reply) -> None:
        """Put a reply's suggestions in its question's boxes, once, so that they can be deleted."""
        if reply.suggested_inputs and reply is not self._last_suggesting_reply:
            self._last_suggesting_reply = reply
            self.forms[title].fill_empty_boxes(reply.suggested_inputs)

    def _question_as_filled_in(self, title: str) -> PanelQuestion:
        """A question, with its inputs and the chosen function as they are now."""
        question, inputs = self.forms[title].question, self.forms[title].values
        viewed_function = self._viewer.function

        def answer(trace: Trace) -> Reply | Replies:
            """Answer about a trace, which is a later one when the question is asked again."""
            project = self._project
            if reason := question.why_unavailable(trace, project):
                raise InputError(reason)
            is_in_trace = viewed_function in trace.recording.cached(Functions).defined_names
            function = viewed_function if is_in_trace else None
            context = QuestionContext(
                trace=trace,
                function=function if question.takes_function else None,
                inputs=inputs,
                keep_program=self._session.add_to_menu,
                baseline=self._session.view.baseline,
                viewed_function=function,
                answer_to=functools.partial(self._complete_answer, trace),
                project=project,
            )
            return question.answer(context)

        return answer

    def _complete_answer(self, trace: Trace, title: str) -> Reply:
        """The whole answer to a question about a trace, which is worked out unless it has been."""
        asked = self.answers.by_title.get(title)
        if asked and asked.run.trace is trace and not asked.answer.reply.is_partial:
            return asked.answer.reply
        answer = self._question_as_filled_in(title)(trace)
        return answer if isinstance(answer, Reply) else list(answer)[-1]

    def ask(self, title: str) -> None:
        """Ask a question, with its inputs and the chosen function as they are now."""
        with self._session.drawing():
            project = self._project if self.forms[title].question.why_not_of_project else None
            if project and self._session.view.shown is None:
                # Answers are shown in the viewer, which needs a run.
                self._waiting_title = title
                project.open_file(project.current.build.linked_units[0].name)
                return
            if project:
                project.leave_overview()
            earlier_title = self.forms[title].values.get("measured", "")
            self.answers.ask(title, self._question_as_filled_in(title), earlier_title)

    def measure(self, view_title: str) -> None:
        """Open *Measure*, and ask it about a comparison or the answer that has this title."""
        with self._session.drawing():
            self._set_open(MEASURE, is_open=True)
            self.forms[MEASURE].choose("measured", WhatToMeasure(view_title))
            self.ask(MEASURE)

    def reduce(self) -> None:
        """Open *Smallest IR*, and ask it."""
        with self._session.drawing():
            self._set_open(SMALLEST_IR, is_open=True)
            self.ask(SMALLEST_IR)
