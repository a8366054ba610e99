"""Works an Explorer through its controls, as a browser's messages would."""

import contextlib
import html
import queue
import re

from waiting import wait_until

import passexplorer as px


def line_of(row):
    """Returns a row of a table as text, with a bar before and after each cell."""
    return "|" + "".join(f"{'' if cell is None else cell}|" for cell in row["cells"])


def text_of(reply):
    """Returns a reply as text: its heading and detail, its notes, and a line for each row."""
    rows = reply.rows.table["rows"] if reply.rows else []
    return "\n".join([f"{reply.heading} {reply.detail}", *reply.notes, *map(line_of, rows)])


def records_of(reply):
    """Returns each row of a reply's table as a dict, by its columns' titles."""
    table = reply.rows.table
    titles = [column["title"] for column in table["columns"]]
    return [dict(zip(titles, row["cells"], strict=True)) for row in table["rows"]]


class User:
    """Opens an Explorer. Most methods act on it, wait for the run, and return the Explorer."""

    def __init__(self, *arguments, **settings):
        self.explorer = explorer = px.Explorer(*arguments, **settings)
        self.session, self.picker = explorer._session, explorer._tabs.picker
        self.source, self._news = explorer._tabs.source, queue.Queue()
        self.session.watch(lambda view: view.result, self._news.put)

    def wait(self, until=lambda result: not result.is_running):
        while True:
            with self.session.drawing():
                if until(self.session.view.result):
                    return self.explorer
            self._news.get(timeout=60)

    @contextlib.contextmanager
    def at_once(self):
        """No run gets anywhere between the things that the user does inside this block."""
        with self.session.drawing(), self.session._changing():
            yield

    def type(self, control, text):
        control.set_state({"value": text})
        return self.wait()

    def pick(self, menu, label):
        menu.set_state({"index": menu._options_labels.index(label)})
        return self.wait()

    def button(self, name):
        tabs = self.explorer._tabs
        parts = [self.explorer, self.source, self.picker.panel, tabs.queries, tabs.export]
        for part in parts:
            parts += getattr(part, "children", ())
        return next(p for p in parts if hasattr(p, "click") and p.description == name)

    def press(self, name):
        self.button(name).click()
        return self.wait()

    def edit(self, text, occasion="run", typed_in=None):
        """Sends typed text. `typed_in` is what the editor showed then, if not what it shows now."""
        editor = self.source.editor
        with self.session.drawing():
            editor.take_edit("an edit", (typed_in or editor.shown)["version"], text, occasion)
        return self.wait()

    def form(self, title):
        return self.explorer._tabs.queries.forms[title]

    def ask(self, title, until=lambda reply: not reply.is_partial, **inputs):
        """Fills in a question's inputs, menus by their labels, and gives the answer as text."""
        form = self.form(title)
        for name, value in inputs.items():
            is_menu = hasattr(form.inputs[name], "options")
            (self.pick if is_menu else self.type)(form.inputs[name], value)
        form.button.click()
        return self.wait_for_answer(until)

    def wait_for_answer(self, until=lambda reply: not reply.is_partial):
        def text_if_ready():
            with self.session.drawing():
                reply = self.answer.answer.reply
                return until(reply) and text_of(reply)

        wait_until(text_if_ready, "the answer")
        text = text_if_ready()
        self.wait()
        return text

    def act(self, action, *given):
        """Sends the viewer an action, as a view does."""
        self.explorer._viewer._receive(None, {"run": 0, "action": action, "given": given}, None)
        return self.wait()

    def try_it(self, *words):
        """Follows the first row of the shown answer that has a link and these words."""
        shown = self.explorer._viewer._part_answer
        rows = [row for row in shown["table"]["rows"] if "link" in row]
        row = next(row for row in rows if all(word in line_of(row) for word in words))
        return self.act("follow_row", shown["question"], row["key"])

    def export(self, button_name):
        """Presses a button of the Export panel, and gives what the panel then says."""
        rows = self.explorer._tabs.export._rows.values()
        row = next(row for row in rows if row.button.description == button_name)
        row.button.click()
        wait_until(lambda: not row.status.is_working, "the file to be written")
        with self.session.drawing():
            return html.unescape(re.sub("<.*?>", "", row.status.text.value))

    @property
    def answer_status(self):
        return self.explorer._viewer._part_answerStatus

    @property
    def answer(self):
        return self.explorer._tabs.queries.answers.by_title[self.answer_status["question"]]

    @property
    def is_stale(self):
        return self.answer_status["isStale"]

    @property
    def messages(self):
        rows = self.explorer._status.notes.children
        return " ".join(getattr(row, "children", [row])[0].value for row in rows)
