"""The registry as a list that can be searched."""

import html
from collections.abc import Callable

import ipywidgets as w

from passexplorer.pipeline import registry
from passexplorer.pipeline.plugins import Plugin, in_python
from passexplorer.widgets import controls

_EVERY_SCOPE, _EVERY_KIND = "any scope", "any kind"
_NAME_WIDTH = 26


class Catalogue(w.VBox):  # type: ignore[misc]
    """Search, two filters, the passes found, and a button that hands one to `add`."""

    def __init__(self, plugins: tuple[Plugin, ...], add: Callable[[str], None]) -> None:
        self.table = table = registry.table_of(registry.with_plugins(plugins))
        self._own = {each.word for each in in_python(plugins)}
        self._is_for_mir = False
        self._marks: dict[str, str] = {}
        self._add = add
        self._search = w.Text(
            placeholder="Search passes", layout={"flex": "1 1 90px", "width": "auto"}
        )
        self._scope, self._kind = (
            w.Dropdown(options=[every, *table[column].unique()], layout={"width": "104px"})
            for every, column in ((_EVERY_SCOPE, "scope"), (_EVERY_KIND, "kind"))
        )
        self._found = controls.styled(
            w.Select(rows=8, layout={"width": "auto"}), "monospace", "found"
        )
        self._about = controls.plain("", "help")
        adder = controls.button("Add", "Add it to the pipeline", self._add_chosen, icon="plus")
        super().__init__(
            [
                w.HBox([self._search, self._scope, self._kind]),
                self._found,
                w.HBox([self._about, adder], layout={"align_items": "center"}),
            ],
            layout={"flex": "1.2 1 380px", "min_width": "0"},
        )
        for control in (self._search, self._scope, self._kind):
            control.observe(lambda _: self._filter(), "value")
        self._search.on_msg(self._heard)
        self._found.observe(lambda _: self._describe(), "value")
        self._filter()

    def take(self, plugins: tuple[Plugin, ...]) -> None:
        """List these plugins' passes. Those in Python come first."""
        self.table = registry.table_of(registry.with_plugins(plugins))
        self._own = {each.word for each in in_python(plugins)}
        self._filter()

    def offer(self, machine: bool) -> None:
        """List the passes for MIR, or those for IR."""
        if machine != self._is_for_mir:
            self._is_for_mir = machine
            self._filter()

    def mark(self, marks: dict[str, str]) -> None:
        """List these passes first, each with a word on what it would do."""
        if marks != self._marks:
            self._marks = marks
            self._filter()

    def _label(self, name: str, summary: str) -> str:
        mark = f"[{self._marks[name]}] " if name in self._marks else ""
        return f"{mark + name:\N{NO-BREAK SPACE}<{_NAME_WIDTH}} {summary}"

    def _filter(self) -> None:
        # Machine passes run only on MIR, so they are listed for that, or when asked for.
        wants_machine = self._is_for_mir or self._scope.value == "machine"
        rows = self.table[(self.table["scope"] == "machine") == wants_machine]
        for column, choice in (("scope", self._scope), ("kind", self._kind)):
            rows = rows[rows[column] == choice.value] if choice.index else rows
        rows = registry.search(rows, self._search.value).drop_duplicates("name")
        if not self._search.value:
            rank = {
                name: position for position, name in enumerate([*sorted(self._own), *self._marks])
            }
            rows = rows.sort_values("name", key=lambda names: names.map(rank), kind="stable")
        labels = map(self._label, rows["name"], rows["summary"])
        self._found.options = list(zip(labels, rows.index, strict=True))
        self._found.index = 0 if len(rows) else None
        self._describe()

    def _heard(self, _: object, message: object, _buffers: object) -> None:
        if message == {"event": "submit"}:
            self._add_chosen()

    def _describe(self) -> None:
        if self._found.value is None:
            self._about.value = "No pass matches."
            return
        row = self.table.loc[self._found.value]
        self._about.value = html.escape(f"{row['summary']} ({row['scope']} {row['kind']})")

    def _add_chosen(self) -> None:
        if self._found.value is not None:
            row = self.table.loc[self._found.value]
            self._add(
                f"{row['name']}<O2>"
                if "O2" in row["parameters"] and row["kind"] == "pipeline"
                else str(row["name"])
            )
