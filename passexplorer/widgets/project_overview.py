"""The widget of a project's overview: it answers the browser's queries, and passes clicks on."""

from collections.abc import Callable
from typing import Any

import traitlets

from passexplorer.support import markup
from passexplorer.tasks.cancellation import Task
from passexplorer.tasks.executor import Lane, run_in_background
from passexplorer.viewer.project_protocol import ProjectMessage, ProjectStatus
from passexplorer.viewer.project_summary import ProjectContents
from passexplorer.widgets.scripted import ScriptedWidget

# A filter over millions of remarks must not hold up a click.
_queries = Lane(max_threads=1)
_MOST_STILL_ROWS = 15


class ProjectOverview(ScriptedWidget):
    """Shows `contents`, of which the browser has the summary, and only the rows that it asks for.

    `actions` are what static/project_widget.js may ask for, by name.
    """

    # The summary, with the answers to the first queries: a busy kernel answers nothing.
    _contents: Any = traitlets.Any(None).tag(sync=True)
    _status: Any = traitlets.Any(None).tag(sync=True)

    def __init__(
        self, contents: ProjectContents, status: ProjectStatus, **actions: Callable[..., object]
    ) -> None:
        self.contents = contents
        self._actions = actions
        super().__init__("project_widget.js", _contents=self._to_send(contents), _status=status)
        self.add_class("px-project-holder")
        self.on_msg(self._receive)

    @staticmethod
    def _to_send(contents: ProjectContents) -> dict[str, object]:
        answers = [(query, contents.find(query)) for query in contents.first_queries()]
        return {"summary": contents.summary, "answers": answers}

    def show_contents(self, contents: ProjectContents) -> None:
        """Show a project, or more of it."""
        self.contents = contents
        self._contents = self._to_send(contents)

    def show_status(self, status: ProjectStatus) -> None:
        """Show what is being done with the project."""
        self._status = status

    @property
    def is_shown(self) -> bool:
        """Whether the Explorer has the overview on screen, and not the viewer."""
        return bool(self._status["isShown"])

    def still_html(self) -> list[str]:
        """Return the pieces of HTML for a saved notebook: the totals, and the first functions."""
        summary, tables = self.contents
        functions = tables["functions"]
        titles = {column.name: column.title for column in functions.columns}
        rows = functions.rows.head(_MOST_STILL_ROWS)[list(titles)].rename(columns=titles)
        return [
            markup.heading(summary["title"], summary["detail"]),
            *map(markup.note, filter(None, [self._status["text"], *summary["notes"]])),
            markup.heading(functions.label, f"the first {len(rows)} of {len(functions.rows):,}"),
            markup.table(rows),
        ]

    def _receive(self, _: object, message: ProjectMessage, _buffers: object) -> None:
        """Handle a message from the browser: queries, an action, or a ping to echo."""
        if "queries" in message:
            run_in_background(Task(), lambda: self._answer(message), _queries)
        elif "action" in message:
            self._actions[message["action"]](*message["given"])
        else:
            self.send(message)

    def _answer(self, message: ProjectMessage) -> None:
        """Send the rows that were asked for. An error is sent too, or the browser would wait."""
        reply = ProjectMessage(request=message["request"])
        contents = self.contents
        try:
            reply["found"] = [contents.find(query) for query in message["queries"]]
        except Exception as fault:
            reply["error"] = f"{type(fault).__name__}: {fault}"
        self.send(reply)
