"""The base class of the widgets that our own JavaScript draws.

anywidget gives a script 2 s to load. If the browser takes longer, as it may under Run All, the
script is still loaded and drawn, but its model drops every later message from the kernel. So we
use anywidget only to deliver the script. A widget's traits and messages belong to an ordinary
ipywidgets box, which has no such timer, and static/scripted.js gives the script that box's model.
"""

from typing import Any

import traitlets

from passexplorer.viewer import assets
from passexplorer.widgets import toolkit as w


class _Script(w.AnyWidget):  # type: ignore[misc]
    """Carries a script and the style sheets to the browser. It is sent nothing once it is open."""

    _esm = traitlets.Unicode().tag(sync=True)
    _css = assets.styles()
    # The id of the model that the script works with.
    _owner = traitlets.Unicode().tag(sync=True)


class ScriptedWidget(w.VBox):  # type: ignore[misc]
    """A widget that is drawn by `script`, a file in viewer/static/.

    The file's default export must be `scriptedWidget(render)`. `traits` are the first values of
    the widget's traits, which reach the browser before the script does.
    """

    def __init__(self, script: str, **traits: Any) -> None:
        super().__init__(**traits)
        self.add_class("px-scripted")
        self.children = [_Script(_esm=assets.script(script), _owner=self.model_id)]

    def close(self) -> None:
        """Free the widget and its script, in the kernel and in the browser."""
        for script in self.children:
            script.close()
        super().close()
