"""The ipywidgets classes that we use, made to send every message through our one sender.

Import widgets from here, never from ipywidgets: in Colab, a plain one would lose whatever a
background thread does to it. ipywidgets' own classes, and the user's widgets, are left as they are.
"""

import functools
from typing import Any

import anywidget
import ipywidgets
from ipywidgets.comm import create_comm
from ipywidgets.widgets.trait_types import InstanceDict

from passexplorer.tasks.comms import SenderComm
from passexplorer.tasks.sender import kernel_sender


class _UsesSender(ipywidgets.Widget):  # type: ignore[misc]
    """A base class that gives a widget a `SenderComm`."""

    comm: SenderComm | None

    def open(self) -> None:
        """Open the widget's comm, as ipywidgets would. None of our traits holds binary data."""
        if self.comm is not None:
            return
        data = {"state": self.get_state(), "buffer_paths": []}
        metadata = {"version": ipywidgets.__protocol_version__}
        self.comm = SenderComm(
            lambda comm_id: create_comm(
                comm_id=comm_id, target_name="jupyter.widget", data=data, metadata=metadata
            )
        )


class _ReadOnly(ipywidgets.Widget):  # type: ignore[misc]
    """A base class for a layout or style that many controls share, which none may change."""

    _fixed_names: frozenset[str] = frozenset()

    def __init__(self, **values: object) -> None:
        super().__init__(**values)
        self._fixed_names = frozenset(self.keys)

    def __setattr__(self, name: str, value: object) -> None:
        if name in self._fixed_names:
            raise AttributeError(f"Other controls share this one's {name}. Assign a new layout.")
        super().__setattr__(name, value)


@functools.cache
def _read_only(kind: Any) -> Any:
    """Make the class of the shared layouts, or of one kind of shared style."""
    return type(kind.__name__, (_ReadOnly, _using_sender(kind)), {"__module__": __name__})


_shared_parts: dict[object, Any] = {}


def _shared_part(kind: Any, values: dict[str, object]) -> Any:
    """Return the one layout or style that has these values, and open it if it is not open.

    Each is a model that the kernel must send and the browser must build. With one for every
    control, they would be nearly two thirds of an Explorer's models.
    """
    key = (kernel_sender(), kind, frozenset(values.items()))
    if key not in _shared_parts or _shared_parts[key].comm is None:
        _shared_parts[key] = _read_only(kind)(**values)
    return _shared_parts[key]


def change_layout(widget: Any, **changes: str | None) -> None:
    """Set some CSS properties of a widget's layout. None takes a property away."""
    if not isinstance(widget.layout, _ReadOnly):
        for name, value in changes.items():
            setattr(widget.layout, name, value)
        return
    state = widget.layout.get_state() | changes
    widget.layout = {name: value for name, value in state.items() if value and name[0] != "_"}


def close_layout_and_style(widget: Any) -> None:
    """Close a widget's layout and its style, unless other widgets share them."""
    for part in (widget.layout, getattr(widget, "style", None)):
        if part is not None and not isinstance(part, _ReadOnly):
            part.close()


class _LayoutOrStyle(InstanceDict):  # type: ignore[misc]
    """A widget's `layout` or `style`, which is a widget too. One that it makes uses the sender.

    Plain controls share theirs. A subclass, such as the Explorer, has its own, for users to change.
    """

    def __init__(self, original: Any) -> None:
        super().__init__(original.klass)
        self.metadata = original.metadata
        self._make = _using_sender(original.klass)

    def validate(self, owner: object, value: object) -> object:
        """Turn a dict into a widget. A widget that the user gives is taken as it is."""
        if isinstance(value, dict):
            is_plain = type(owner).__module__ == __name__
            value = _shared_part(self.klass, value) if is_plain else self._make(**value)
        return super().validate(owner, value)

    def make_dynamic_default(self) -> object:
        """Return the values for a widget that was given none, which `validate` then gets."""
        return {}


def _using_sender(original: Any) -> Any:
    """Make a subclass of a widget class that uses the sender, as do its layout and its style."""
    traits = {
        name: _LayoutOrStyle(trait)
        for name, trait in original.class_traits().items()
        if isinstance(trait, InstanceDict)
    }
    return type(original.__name__, (original, _UsesSender), {"__module__": __name__, **traits})


AnyWidget = _using_sender(anywidget.AnyWidget)
Box = _using_sender(ipywidgets.Box)
Button = _using_sender(ipywidgets.Button)
Checkbox = _using_sender(ipywidgets.Checkbox)
Combobox = _using_sender(ipywidgets.Combobox)
Dropdown = _using_sender(ipywidgets.Dropdown)
FloatProgress = _using_sender(ipywidgets.FloatProgress)
GridBox = _using_sender(ipywidgets.GridBox)
HBox = _using_sender(ipywidgets.HBox)
HTML = _using_sender(ipywidgets.HTML)
Label = _using_sender(ipywidgets.Label)
Select = _using_sender(ipywidgets.Select)
Text = _using_sender(ipywidgets.Text)
Textarea = _using_sender(ipywidgets.Textarea)
ToggleButton = _using_sender(ipywidgets.ToggleButton)
VBox = _using_sender(ipywidgets.VBox)
