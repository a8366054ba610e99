"""Small ipywidgets that the panels share."""

import html
from collections.abc import Callable
from typing import Any

import ipywidgets as w

from passexplorer.viewer.protocol import FrameMessage
from passexplorer.widgets.scripted import ScriptedWidget

AS_IN_OPT = "default"
NO_REPLAY = "This runs the passes again, which cannot be done from a log"


class Frame(ScriptedWidget):
    """Shows nothing, but brings the style sheets to the box around it, and keeps keys inside that.

    `acts` are called by name: undo and redo for their keys, and others for links, by their data.
    """

    def __init__(self, **acts: Callable[..., None]) -> None:
        self._acts = acts
        super().__init__("frame.js", layout={"display": "none"})
        self.on_msg(self._receive)

    def _receive(self, _: object, message: FrameMessage, _buffers: object) -> None:
        if act := self._acts.get(message["act"]):
            act(*message["given"])


def display(widget: Any) -> None:
    """What `_ipython_display_` does.

    anywidget switches Colab's custom widget manager on, but Colab then names it only in what is
    displayed, and not in a cell's result.
    """
    import IPython.display

    bundle = widget._repr_mimebundle_()
    data, metadata = bundle if isinstance(bundle, tuple) else (bundle, {})
    IPython.display.display(data, metadata=metadata, raw=True)  # type: ignore[no-untyped-call]


def on_input(control: Any, act: Callable[[Any], object]) -> None:
    """Call `act` with each value that the user gives a control. Setting it here calls nothing."""
    take = control.set_state

    def set_state(sync_data: dict[str, object]) -> None:
        before = control.value
        take(sync_data)
        if control.value != before:
            act(control.value)

    control.set_state = set_state


def show(*widgets: Any, when: bool) -> None:
    """Show some widgets, or hide them."""
    for widget in widgets:
        widget.layout.display = None if when else "none"


def styled(widget: Any, *classes: str) -> Any:
    """The widget, with these classes of static/controls.css."""
    for name in classes:
        widget.add_class(f"px-{name}")
    return widget


def set_class(widget: Any, name: str, *, is_on: bool) -> None:
    """Give a widget one of the classes of static/controls.css, or take it away."""
    if is_on:
        widget.add_class(f"px-{name}")
    else:
        widget.remove_class(f"px-{name}")


def plain(text: str = "", *classes: str) -> Any:
    """Text that wraps, and that is never read as markup or as a formula."""
    return styled(w.HTML(html.escape(text), layout={"flex": "1 1 auto"}), *classes)


def button(label: str, tip: str, act: Callable[[], object], **more: Any) -> Any:
    """A button that calls `act`."""
    widget = w.Button(description=label, tooltip=tip, **more)
    widget.on_click(lambda _: act())
    return widget


def needing_replay(*buttons: Any) -> Callable[[bool], None]:
    """Gives a function that switches these buttons on, or off with the reason for a tooltip."""
    tips = [each.tooltip for each in buttons]

    def offer(can_replay: bool) -> None:
        for each, tip in zip(buttons, tips, strict=True):
            each.disabled, each.tooltip = not can_replay, tip if can_replay else NO_REPLAY

    return offer


def row(title: str, *parts: Any) -> Any:
    """A line of a panel."""
    label = w.HTML(f"<b>{title}</b>", layout={"width": "132px", "flex": "none"})
    return styled(w.HBox([label, *parts]), "row")


def entry(value: str = "", placeholder: str = "", width: str = "auto", **more: Any) -> Any:
    """A line of text that counts as changed on Enter, or when it is left."""
    layout = {"width": width, "flex": "1 1 auto" if width == "auto" else "none"}
    text = w.Text(value, placeholder=placeholder, continuous_update=False, layout=layout, **more)
    return styled(text, "monospace")


def choice(options: dict[str, str], value: str = "", *, has_default: bool = True) -> Any:
    """A small menu. Its default, "", leaves things as they are."""
    choices = {AS_IN_OPT: "", **options} if has_default else options
    own = value if value in choices.values() else None
    return w.Dropdown(options=choices, value=own, layout={"width": "84px", "flex": "none"})


def replace_children(box: Any, children: list[Any]) -> None:
    """Give a box new children, and free those that go, which the browser would otherwise keep."""
    old = [child for child in box.children if child not in children]
    box.children = children
    for widget in old:
        old += getattr(widget, "children", ())
        for part in (widget, widget.layout, getattr(widget, "style", None)):
            if part is not None:
                part.close()
