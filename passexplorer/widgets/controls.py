"""Small controls that the panels share, and ways to show, hide and style them."""

import html
from collections.abc import Callable
from typing import Any

from passexplorer.tasks.sender import kernel_sender
from passexplorer.viewer.session_protocol import FrameMessage
from passexplorer.widgets import toolkit as w
from passexplorer.widgets.scripted import ScriptedWidget

# What a control says while its setting is left as opt would have it.
DEFAULT_LABEL = "default"


class KeysAndLinks(ScriptedWidget):
    """An invisible widget that reports the keys pressed, and resets clicked, in the box around it.

    It also brings the style sheets to that box, and keeps its keys from the notebook. `actions` are
    called by name: `undo` and `redo` for their keys, and others for static/settings.js.
    """

    def __init__(self, **actions: Callable[..., None]) -> None:
        self._actions = actions
        super().__init__("frame.js", layout={"display": "none"})
        self.on_msg(self._receive)

    def _receive(self, _: object, message: FrameMessage, _buffers: object) -> None:
        if action := self._actions.get(message["act"]):
            action(*message["given"])


def display(widget: Any) -> None:
    """Add a widget to the running cell's output. Call this from `_ipython_display_`.

    anywidget switches Colab's custom widget manager on, but Colab then names it only in what is
    displayed, and not in a cell's result.
    """
    import IPython.display

    bundle = widget._repr_mimebundle_()
    data, metadata = bundle if isinstance(bundle, tuple) else (bundle, {})
    kernel_sender().send_from_cell(
        lambda: IPython.display.display(data, metadata=metadata, raw=True)  # type: ignore[no-untyped-call]
    )


def on_input(control: Any, handle: Callable[[Any], object]) -> None:
    """Call `handle` with each value that the user gives a control, but none that Python sets."""
    set_state_as_usual = control.set_state

    def set_state(sync_data: dict[str, object]) -> None:
        """Apply an update from the browser, and call `handle` if it changed the value."""
        before = control.value
        set_state_as_usual(sync_data)
        if control.value != before:
            handle(control.value)

    control.set_state = set_state


def set_visible(*widgets: Any, when: bool) -> None:
    """Show some widgets if `when` is true, and hide them otherwise."""
    for widget in widgets:
        w.change_layout(widget, display=None if when else "none")


def styled(widget: Any, *classes: str) -> Any:
    """Give a widget some classes of static/controls.css, and return it."""
    for name in classes:
        widget.add_class(f"px-{name}")
    return widget


def set_class(widget: Any, name: str, *, is_on: bool) -> None:
    """Give a widget one of the classes of static/controls.css, or take it away."""
    if is_on:
        widget.add_class(f"px-{name}")
    else:
        widget.remove_class(f"px-{name}")


def plain_text(text: str = "", *classes: str) -> Any:
    """Make a piece of text that wraps, and that is never read as markup or as a formula."""
    return styled(w.HTML(html.escape(text), layout={"flex": "1 1 auto"}), *classes)


def button(label: str, tooltip: str, on_click: Callable[[], object], **traits: Any) -> Any:
    """Make a button that calls a function."""
    widget = w.Button(description=label, tooltip=tooltip, **traits)
    widget.on_click(lambda _: on_click())
    return widget


def text_box(value: str = "", placeholder: str = "", width: str = "auto") -> Any:
    """Make a box for one line of text, which counts as changed on Enter, or when it is left."""
    layout = {"width": width, "flex": "1 1 auto" if width == "auto" else "none"}
    box = w.Text(value, placeholder=placeholder, continuous_update=False, layout=layout)
    return styled(box, "monospace")


def group_title(title: str) -> Any:
    """Make the heading of a group of controls in a panel."""
    heading = w.HTML(f'<span role="heading" aria-level="3">{html.escape(title)}</span>')
    return styled(heading, "group-title")


def small_menu(options: dict[str, str], value: str = "", *, has_default: bool = True) -> Any:
    """Make a narrow menu from labels and their values. "default", which is "", comes first."""
    choices = {DEFAULT_LABEL: "", **options} if has_default else options
    selected = value if value in choices.values() else None
    return w.Dropdown(options=choices, value=selected, layout={"width": "84px", "flex": "none"})


def _close_with_parts(widget: Any) -> None:
    """Close a widget, its layout and style, and all its descendants."""
    widget.close()
    w.close_layout_and_style(widget)
    for child in getattr(widget, "children", ()):
        _close_with_parts(child)


def replace_children(box: Any, children: list[Any]) -> None:
    """Give a box new children, and free those that go, which the browser would otherwise keep."""
    removed = [child for child in box.children if child not in children]
    box.children = children
    for child in removed:
        _close_with_parts(child)
