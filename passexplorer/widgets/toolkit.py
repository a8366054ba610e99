"""The ipywidgets classes that we use, made to send every message through our one sender.

Import widgets from here, never from ipywidgets: in Colab, a plain one would lose whatever a
background thread does to it. ipywidgets' own classes, and the user's widgets, are left as they are.
"""

from typing import Any

import anywidget
import ipywidgets
from ipywidgets.comm import create_comm
from ipywidgets.widgets.trait_types import InstanceDict

from passexplorer.tasks.comms import SenderComm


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


class _LayoutOrStyle(InstanceDict):  # type: ignore[misc]
    """A widget's `layout` or `style`, which is a widget too. One that it makes uses the sender."""

    def __init__(self, original: Any) -> None:
        super().__init__(original.klass)
        self.metadata = original.metadata
        self._make = _using_sender(original.klass)

    def validate(self, owner: object, value: object) -> object:
        """Turn a dict into a widget. A widget that the user gives is taken as it is."""
        return super().validate(owner, self._make(**value) if isinstance(value, dict) else value)

    def make_dynamic_default(self) -> object:
        """Make the layout or style of a widget that was given none."""
        return self._make()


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
ToggleButton = _using_sender(ipywidgets.ToggleButton)
VBox = _using_sender(ipywidgets.VBox)
