"""LLVM's registry of passes, as a list that can be searched."""

import html
from collections.abc import Callable
from typing import Any

import pandas as pd

from passexplorer.pipeline import registry
from passexplorer.pipeline.plugins import Plugin, in_python
from passexplorer.widgets import controls
from passexplorer.widgets import toolkit as w


class Catalogue(w.VBox):  # type: ignore[misc]
    """A search box, two filters, the passes that match, and a button that hands one to `on_add`."""

    def __init__(self, plugins: tuple[Plugin, ...], on_add: Callable[[str], None]) -> None:
        self._read_registry(plugins)
        self._is_for_mir = False
        self._marks: dict[str, str] = {}
        self._on_add = on_add
        self._search = w.Text(
            description="Search passes",
            placeholder="Search passes",
            layout={"flex": "1 1 90px", "width": "auto"},
        )
        self._scope = self._filter_menu("scope")
        self._kind = self._filter_menu("kind")
        self._match_list = w.Select(
            description="Passes that match", rows=6, layout={"width": "auto"}
        )
        controls.styled(self._match_list, "found")
        self._description = controls.plain_text("", "help")
        add = controls.button("Add", "Add it to the pipeline", self._add_selected, icon="plus")
        super().__init__(
            [
                controls.group_title("LLVM's passes"),
                w.HBox([self._search, controls.styled(add, "add-pass")]),
                w.HBox([self._scope, self._kind]),
                self._match_list,
                self._description,
            ]
        )
        for control in (self._search, self._scope, self._kind):
            control.observe(lambda _: self._list_matches(), "value")
        self._search.on_msg(self._add_on_enter)
        self._match_list.observe(lambda _: self._describe_selected(), "value")
        self._list_matches()

    def _read_registry(self, plugins: tuple[Plugin, ...]) -> None:
        self.table = registry.table_of(registry.with_plugins(plugins))
        self._python_passes = {python_pass.word for python_pass in in_python(plugins)}

    def _filter_menu(self, column: str) -> Any:
        """Make a menu of a column's values, whose first option lets them all through."""
        options = [f"any {column}", *self.table[column].unique()]
        return w.Dropdown(
            options=options,
            description=f"Filter by {column}",
            layout={"flex": "1", "width": "auto"},
        )

    def set_plugins(self, plugins: tuple[Plugin, ...]) -> None:
        """List the passes of these plugins too. Those that are written in Python come first."""
        self._read_registry(plugins)
        self._list_matches()

    def set_for_mir(self, is_for_mir: bool) -> None:
        """List the passes that run on MIR if this is true, and those that run on IR otherwise."""
        if is_for_mir != self._is_for_mir:
            self._is_for_mir = is_for_mir
            self._list_matches()

    def set_marks(self, marks: dict[str, str]) -> None:
        """List these passes first, each with a short label that says what it would do."""
        if marks != self._marks:
            self._marks = marks
            self._list_matches()

    def _label(self, name: str, summary: str) -> str:
        """Return a pass's entry in the list: its name, and under that its summary."""
        marked_name = f"[{self._marks[name]}] {name}" if name in self._marks else name
        # ipywidgets makes plain spaces unbreakable. settings.css starts a line at the line feed.
        return f"{marked_name}\n{summary}".replace(" ", "\N{FOUR-PER-EM SPACE}")

    def _matching_rows(self) -> pd.DataFrame:
        """The rows of the registry that pass the filters and the search, in the order to list."""
        # Machine passes run only on MIR, so they are listed for that, or when asked for.
        wants_machine = self._is_for_mir or self._scope.value == "machine"
        rows = self.table[(self.table["scope"] == "machine") == wants_machine]
        for column, menu in (("scope", self._scope), ("kind", self._kind)):
            if menu.index:
                rows = rows[rows[column] == menu.value]
        rows = registry.search(rows, self._search.value).drop_duplicates("name")
        if self._search.value:
            return rows
        first_names = [*sorted(self._python_passes), *self._marks]
        rank = {name: position for position, name in enumerate(first_names)}
        return rows.sort_values("name", key=lambda names: names.map(rank), kind="stable")

    def _list_matches(self) -> None:
        """Fill the list with the passes that match the search, and select the first."""
        rows = self._matching_rows()
        labels = map(self._label, rows["name"], rows["summary"])
        self._match_list.options = list(zip(labels, rows.index, strict=True))
        self._match_list.index = 0 if len(rows) else None
        self._describe_selected()

    def _describe_selected(self) -> None:
        """Show the selected pass's summary, scope and kind, or say that no pass matches."""
        if self._match_list.value is None:
            self._description.value = "No pass matches."
            return
        row = self.table.loc[self._match_list.value]
        self._description.value = html.escape(f"{row['summary']} ({row['scope']} {row['kind']})")

    def _add_on_enter(self, _: object, message: object, _buffers: object) -> None:
        if message == {"event": "submit"}:
            self._add_selected()

    def _add_selected(self) -> None:
        """Give the selected pass to `on_add`, with `<O2>` if it is a pipeline with levels."""
        if self._match_list.value is None:
            return
        row = self.table.loc[self._match_list.value]
        needs_level = row["kind"] == "pipeline" and "O2" in row["parameters"]
        self._on_add(f"{row['name']}<O2>" if needs_level else str(row["name"]))
