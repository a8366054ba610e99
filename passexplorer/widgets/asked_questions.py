"""The answers of the Ask panel: which runs each holds for, and which one the viewer shows."""

import functools
from collections.abc import Callable
from typing import NamedTuple

from passexplorer.viewer.session_protocol import AnswerStatus, ShownAnswer
from passexplorer.widgets.background_answer import CANCELLED, BackgroundAnswer, PanelQuestion
from passexplorer.widgets.replies import Reply, RowAction, SelectStep, TryChange
from passexplorer.widgets.session import Session
from passexplorer.widgets.session_view import SessionView, ShownRun
from passexplorer.widgets.session_viewer import SessionViewer
from passexplorer.widgets.state import State

_STALE = "This is about an earlier run."
_ROW_IN_USE = "The marked row is in use. Another takes its place; to add to it, ask again."


def _program_and_settings(state: State) -> object:
    """A state's program and settings, without `skip`, whose numbers only the run will tell."""
    return state.program, state.settings.replace(skip=frozenset())


def _have_same_change(first: RowAction, second: RowAction | None) -> bool:
    """Whether two rows lead to one run, and differ only in what they then select."""
    if isinstance(first, TryChange) and isinstance(second, TryChange):
        return first.change is second.change
    return False


class _AnsweredRun(NamedTuple):
    """A run for which an answer holds, and the key of the row that led to it, if one did."""

    run: ShownRun
    row_key: str | None


class _TriedRun(NamedTuple):
    """Identifies the run that a tried change led to, without keeping its trace alive."""

    inputs: object
    outline: object
    row_key: str | None


class _AwaitedRun(NamedTuple):
    """A change that was tried, and whose run is yet to be shown."""

    program_and_settings: object
    row_key: str | None
    then: SelectStep | None


class AskedQuestion:
    """A question about one run. Its answer also holds for the runs that its rows lead to."""

    def __init__(
        self,
        session: Session,
        question: PanelQuestion,
        run: ShownRun,
        on_change: Callable[[], None],
    ) -> None:
        self._session = session
        self.question = question
        self.run = run
        self.answer = BackgroundAnswer(session, on_change)
        self.has_acted = False
        self.tried_runs: list[_TriedRun] = []
        self._awaited: list[_AwaitedRun] = []

    def add_tried_runs_of(self, other: "AskedQuestion") -> None:
        """Make this answer also hold for the runs that were tried from another question's rows."""
        self.tried_runs += other.tried_runs

    def _row_changes(self) -> dict[str, TryChange]:
        rows = self.answer.reply.rows
        actions = rows.actions if rows else {}
        return {key: action for key, action in actions.items() if isinstance(action, TryChange)}

    def _has_user_moved_on(self, view: SessionView) -> bool:
        """Whether the controls have a change whose run is not shown, and which a row would undo."""
        if not view.is_behind:
            return False
        if view.result.error or view.state.command:
            return True
        return all(
            awaited.program_and_settings != _program_and_settings(view.state)
            for awaited in self._awaited
        )

    @property
    def answered_run(self) -> _AnsweredRun | None:
        """The shown run and the row that is in use in it, or None if the answer is stale."""
        view = self._session.view
        shown = view.shown
        if shown is None or self._has_user_moved_on(view):
            return None
        for key, change in self._row_changes().items():
            if change.is_in_use and change.is_in_use(self.run.state, shown.state):
                return _AnsweredRun(shown, key)
        for tried in reversed(self.tried_runs):
            if tried.inputs == shown.state.inputs and tried.outline == shown.outline:
                return _AnsweredRun(shown, tried.row_key)
        return _AnsweredRun(shown, None) if self.run.is_same_as(shown) else None

    @property
    def is_about_shown_run(self) -> bool:
        """Whether the run that was asked about is shown, and not one that a row has made of it."""
        return self.answered_run is not None and self.run.is_same_as(self._session.view.shown)

    def follow_run(self) -> SelectStep | None:
        """Have the answer hold for the shown run, if that is the run of a change that was tried.

        Returns what that change wants to be selected in it, if anything.
        """
        shown = self._session.view.shown
        if shown is None:
            return None
        selection = None
        for awaited in self._awaited.copy():
            if awaited.program_and_settings == _program_and_settings(shown.state):
                tried = _TriedRun(shown.state.inputs, shown.outline, awaited.row_key)
                self.tried_runs.append(tried)
                self._awaited.remove(awaited)
                selection = awaited.then
        return selection

    def try_change(self, change: TryChange, row_key: str | None) -> None:
        """Run a change. It is made to the run that was asked about, whatever was tried since."""

        def changed_state(present: State) -> State:
            run = ShownRun(self.run.trace, self.run.state.replace(selection=present.selection))
            state = change.change(run, self._session.versions)
            self._awaited.append(_AwaitedRun(_program_and_settings(state), row_key, change.then))
            return state

        self._session.run(changed_state)

    def status(self, title: str, titles: list[str]) -> AnswerStatus:
        """What the viewer says above this answer. `titles` are those of all that were asked."""
        answered = self.answered_run
        row_key = answered.row_key if answered else None
        change = self._row_changes().get(row_key or "")
        if self.answer.is_working:
            text = self.answer.progress
        elif answered is None:
            text = _STALE
        elif self.answer.is_cancelled:
            text = CANCELLED
        elif change and change.selects_step:
            text = _ROW_IN_USE
        else:
            text = ""
        return {
            "question": title,
            "asked": titles,
            "text": text,
            "isWorking": self.answer.is_working,
            "isStale": answered is None,
            "canAskAgain": not self.answer.is_working,
            "rowInUse": row_key,
        }


class AskedQuestions:
    """The latest answer to each question, by its title. One of them is the viewer's Answer view.

    `on_change` is called, with the controls' lock held, after any answer or its status has changed.
    """

    def __init__(
        self, session: Session, viewer: SessionViewer, on_change: Callable[[], None]
    ) -> None:
        self._session = session
        self._viewer = viewer
        self._on_change = on_change
        self.by_title: dict[str, AskedQuestion] = {}
        self._shown_title = ""
        self._sent: tuple[str, Reply] | None = None
        for name, action in (
            ("show_answer", self.show),
            ("ask_again", self._ask_again),
            ("cancel_answer", self._cancel),
            ("follow_row", self._follow_row),
        ):
            viewer.offer(name, action, is_about_run=False)
        session.watch(lambda view: (view.trace, view.result.error), self._follow_run)
        session.watch(lambda view: view.state.inputs, lambda _: self._draw_if_asked())

    def ask(self, title: str, question: PanelQuestion, earlier_title: str = "") -> None:
        """Ask about the shown run, and open the answer. Other questions' answers stay.

        If the answer with `earlier_title` still holds, the question is about that answer's run.
        """
        with self._session.drawing():
            run = self._session.view.shown
            if run is None:
                return
            earlier = self.by_title.get(earlier_title)
            if earlier and earlier.answered_run is None:
                earlier = None
            if earlier:
                run = earlier.run
            if title in self.by_title:
                self._cancel(title)
            on_change = functools.partial(self._follow_answer, title)
            asked = self.by_title[title] = AskedQuestion(self._session, question, run, on_change)
            if earlier:
                asked.add_tried_runs_of(earlier)
            self._shown_title = title
            asked.answer.ask(question, run.trace)
            self.show(title)

    def show(self, title: str) -> None:
        """Bring the answer to a question on screen."""
        with self._session.drawing():
            self._shown_title = title
            self._draw()
            self._viewer.open_view("answer")

    def _ask_again(self, title: str) -> None:
        self.ask(title, self.by_title[title].question)

    def _cancel(self, title: str) -> None:
        self.by_title[title].answer.cancel()

    def _follow_row(self, title: str, key: str) -> None:
        """Do what a row does. If its answer no longer holds, show that answer, which says so."""
        asked = self.by_title[title]
        rows = asked.answer.reply.rows
        answered = asked.answered_run
        if answered is None or rows is None or key not in rows.actions:
            self.show(title)
            return
        view = self._session.view
        action = rows.actions[key]
        has_same_change = _have_same_change(action, rows.actions.get(answered.row_key or ""))
        is_settled = not (view.is_behind or view.result.is_running)
        is_in_use = is_settled and (key == answered.row_key or has_same_change)
        if not is_in_use:
            self._act(asked, action, key)
        elif isinstance(action, TryChange) and action.then:
            self._select(action.then)

    def _select(self, selection: SelectStep) -> None:
        """Select a step of the shown run, and any line."""
        viewer = self._viewer
        assert viewer.trace is not None
        run, step = viewer.trace.recording, selection.step
        number = step if isinstance(step, int) else step(run)
        if number is None:
            return
        viewer.reveal(number)
        if selection.place:
            viewer.go_to(viewer.trace[number].function, number, selection.place(run), "")
        if selection.view:
            viewer.open_view(selection.view)

    def _act(self, asked: AskedQuestion, action: RowAction, key: str | None) -> None:
        """Select a step, or try a change."""
        if isinstance(action, SelectStep):
            self._select(action)
            return
        if action.selects_step:
            self._viewer.show_selected_step()
        asked.try_change(action, key)

    def _follow_answer(self, title: str) -> None:
        """Draw an answer that has changed. If it is complete and still holds, do its action."""
        asked = self.by_title[title]
        reply = asked.answer.reply
        self._draw()
        if reply.has_verdicts:
            self._viewer.send_verdict_marks()
        if reply.action is None or reply.is_partial or asked.has_acted:
            return
        asked.has_acted = True
        if asked.answered_run is not None:
            if title != self._shown_title:
                self.show(title)
            self._act(asked, reply.action, reply.action_key)

    def _follow_run(self, _: object) -> None:
        for asked in self.by_title.values():
            if selection := asked.follow_run():
                self._select(selection)
        self._draw_if_asked()

    def _draw_if_asked(self) -> None:
        if self.by_title:
            self._draw()

    def _draw(self) -> None:
        """Send the viewer the shown answer's status, and the answer itself if that has changed."""
        title = self._shown_title
        asked = self.by_title[title]
        reply = asked.answer.reply
        with self._viewer.hold_sync():
            if self._sent is None or self._sent[0] != title or self._sent[1] is not reply:
                self._sent = title, reply
                shown = ShownAnswer(
                    question=title,
                    heading=reply.heading,
                    detail=reply.detail,
                    notes=list(reply.notes),
                    table=reply.rows.table if reply.rows else None,
                    canMeasure=bool(reply.measurable) and not reply.is_partial,
                )
                self._viewer.show_part("answer", shown)
            self._viewer.show_part("answerStatus", asked.status(title, list(self.by_title)))
        self._on_change()
