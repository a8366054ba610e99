"""Run in a kernel, this stands in for as much of `google.colab` as anywidget and we look for."""

import sys
import types

from IPython import get_ipython

_WIDGET = "application/vnd.jupyter.widget-view+json"


def _name_the_manager(message):
    if _WIDGET in message["content"].get("data", {}):
        message["content"]["metadata"][_WIDGET] = {"colab": {"custom_widget_manager": "ours"}}
    return message


def _enable():
    _output._widgets._installed_url = "ours"
    get_ipython().display_pub.register_hook(_name_the_manager)


_output = types.ModuleType("google.colab.output")
_output._widgets = types.SimpleNamespace(_installed_url=None)
_output.enable_custom_widget_manager = _enable
sys.modules["google.colab"] = types.ModuleType("google.colab")
sys.modules["google.colab.output"] = _output
