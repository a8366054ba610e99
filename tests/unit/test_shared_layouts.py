"""Controls share their layouts and styles, so that the browser has fewer models to build."""

import ipywidgets
import pytest
from ipywidgets.widgets.widget import _instances

import passexplorer as px
from passexplorer.widgets import controls, toolkit


def test_few_of_an_explorers_models_are_layouts_or_styles():
    before = set(_instances)
    px.Explorer(px.example("ssa"), "mem2reg")
    opened = [_instances[model] for model in set(_instances) - before]
    parts = [model for model in opened if isinstance(model, ipywidgets.Layout | ipywidgets.Style)]
    assert len(parts) < len(opened) / 4


def test_hiding_or_closing_a_control_leaves_the_others_as_they_are():
    one, other = controls.plain_text("one"), controls.plain_text("other")
    controls.set_visible(one, when=False)
    assert (one.layout.display, one.layout.flex, other.layout.display) == ("none", "1 1 auto", None)
    controls.set_visible(one, when=True)
    assert one.layout is other.layout
    with pytest.raises(AttributeError, match="share"):
        one.layout.width = "1px"
    controls.replace_children(toolkit.HBox([one]), [])
    assert (one.comm, other.layout.comm is None, other.style.comm is None) == (None, False, False)


def test_a_user_may_change_the_layout_of_one_widget():
    first, second = px.Picker(), px.Picker()
    first.layout.width = "50%"
    assert second.layout.width is None
