"""Works an Explorer through its controls, as a browser's messages would."""

import contextlib
import queue
import re

import passexplorer as px


class User:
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

    def edit(self, text):
        self.source._editor._receive(None, {"text": text}, None)
        return self.wait()

    def ask(self, name, until=lambda reply: not reply.is_partial, answer=None):
        """Gives the answer's HTML: that in the Ask panel, unless another `answer` is given."""
        answer = answer or self.answer
        body, answers = answer._body, queue.Queue()

        def note(change):
            if change.new and until(answer._reply):
                answers.put(change.new)

        body.observe(note, "value")
        self.press(name)
        text = answers.get(timeout=120)
        self.wait()
        return text

    def try_it(self, *words):
        """Presses the link in the first row that has these words."""
        rows = self.answer._body.value.split("<tr>")
        row = next(row for row in rows if all(word in row for word in words))
        self.explorer._tabs.queries.try_change(int(re.search(r'data-change="(\d+)', row)[1]))
        return self.wait()

    @property
    def answer(self):
        return self.explorer._tabs.queries._answer

    @property
    def is_stale(self):
        return "px-stale" in self.answer._dom_classes

    @property
    def messages(self):
        rows = self.explorer._status.notes.children
        return " ".join(getattr(row, "children", [row])[0].value for row in rows)
