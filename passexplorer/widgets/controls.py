"""Small ipywidgets that the panels share."""

import html
from collections.abc import Callable
from typing import Any

import anywidget
import ipywidgets as w

from passexplorer.viewer import assets

AS_IN_OPT = "default"


class Styles(anywidget.AnyWidget):
    """Shows nothing, but brings the style sheets to a panel that is used without a viewer."""

    _esm = "export default {};"
    _css = assets.styles()

    def __init__(self) -> None:
        super().__init__(layout={"display": "none"})


def styled(widget: Any, *classes: str) -> Any:
    """The widget, with these classes of static/controls.css."""
    for name in classes:
        widget.add_class(f"px-{name}")
    return widget


def plain(text: str = "", *classes: str) -> Any:
    """Text that wraps, and that is never read as markup or as a formula."""
    return styled(w.HTML(html.escape(text), layout={"flex": "1 1 auto"}), *classes)


def button(label: str, tip: str, act: Callable[[], object], **more: Any) -> Any:
    """A button that calls `act`."""
    widget = w.Button(description=label, tooltip=tip, **more)
    widget.on_click(lambda _: act())
    return widget


def entry(value: str = "", placeholder: str = "", width: str = "auto", **more: Any) -> Any:
    """A line of text that counts as changed on Enter, or when it is left."""
    layout = {"width": width, "flex": "1 1 auto" if width == "auto" else "none"}
    text = w.Text(value, placeholder=placeholder, continuous_update=False, layout=layout, **more)
    return styled(text, "monospace")


def choice(options: dict[str, str], value: str = "") -> Any:
    """A small menu, whose first choice, "", leaves things as they are."""
    layout = {"width": "84px", "flex": "none"}
    return w.Dropdown(options={AS_IN_OPT: "", **options}, value=value, layout=layout)


def replace_children(box: Any, children: list[Any]) -> None:
    """Give a box new children, and free the old ones, which the browser would otherwise keep."""
    old, box.children = list(box.children), children
    for widget in old:
        old += getattr(widget, "children", ())
        for part in (widget, widget.layout, getattr(widget, "style", None)):
            if part is not None:
                part.close()
