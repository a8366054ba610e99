"""The controls of one question of the Ask panel: its title, its inputs and its button."""

import html
from collections.abc import Callable, Mapping
from typing import Any

from passexplorer.widgets import controls
from passexplorer.widgets import toolkit as w
from passexplorer.widgets.ask_questions import AskQuestion, QuestionInput


def _make_control(description: QuestionInput) -> Any:
    """Make the menu or the box of text for an input."""
    if description.is_long:
        control = w.Textarea(placeholder=description.placeholder, rows=3, continuous_update=False)
        controls.styled(control, "monospace")
    elif description.options is None:
        control = controls.text_box(str(description.first_value), description.placeholder)
    else:
        options = dict(description.options)
        index = list(options.values()).index(description.first_value)
        control = w.Dropdown(options=options, index=index)
    control.description = description.label
    return controls.styled(control, f"input-{description.name}")


class QuestionForm(w.VBox):  # type: ignore[misc]
    """A question's title and help and, while it is open, its inputs and its buttons."""

    def __init__(
        self,
        question: AskQuestion,
        function_menu: Any,
        *,
        on_open: Callable[[bool], None],
        on_ask: Callable[[], None],
        on_show: Callable[[], None],
    ) -> None:
        self.question = question
        self.inputs = {
            description.name: _make_control(description) for description in question.inputs
        }
        self.opener = controls.styled(w.ToggleButton(description=question.title), "form-opener")
        self.button = controls.styled(controls.button(question.button, "", on_ask), "submit")
        self._show_button = controls.button("Show the answer", "Bring it on screen", on_show)
        # A tooltip would not do: neither a finger nor a key brings one up on a disabled button.
        self.why_off = controls.plain_text("", "help", "why-off")
        fields = list(self.inputs.values())
        if question.takes_function:
            fields.append(function_menu)
        buttons = controls.styled(w.HBox([self.button, self._show_button]), "form-buttons")
        self._body = controls.styled(w.VBox([*fields, buttons, self.why_off]), "form")
        super().__init__([self.opener, controls.plain_text(question.help, "help"), self._body])
        controls.styled(self, "question")
        controls.on_input(self.opener, on_open)
        for control in self.inputs.values():
            controls.on_input(control, lambda _: self._show_needed_inputs())
        self._show_needed_inputs()
        self.show_answer_state(has_answer=False, is_working=False)

    @property
    def values(self) -> dict[str, Any]:
        """The value of each input, by its name."""
        return {name: control.value for name, control in self.inputs.items()}

    def _show_needed_inputs(self) -> None:
        for description in self.question.inputs:
            is_needed = description.is_needed(self.values)
            controls.set_visible(self.inputs[description.name], when=is_needed)

    def choose(self, name: str, value: object) -> None:
        """Give an input a value, as the user would."""
        self.inputs[name].value = value
        self._show_needed_inputs()

    def set_open(self, is_open: bool) -> None:
        """Show the inputs and the buttons, or fold them away."""
        self.opener.value = is_open
        controls.set_visible(self._body, when=is_open)

    def fill_empty_boxes(self, texts: Mapping[str, Any]) -> None:
        """Give each box that is empty the text that is under its name, if there is one."""
        for name in self.inputs.keys() & texts.keys():
            if self.inputs[name].value == "":
                self.inputs[name].value = texts[name]

    def show_availability(self, reason: str) -> None:
        """Grey the button, and say why, if there is a reason that the question cannot be asked."""
        self.button.disabled = bool(reason)
        self.button.tooltip = reason or self.question.help
        self.why_off.value = html.escape(reason)
        controls.set_visible(self.why_off, when=bool(reason))
        controls.set_class(self, "unavailable", is_on=bool(reason))

    def show_answer_state(self, *, has_answer: bool, is_working: bool) -> None:
        """Offer the question's answer if it has one, and mark the title while it is worked on."""
        controls.set_visible(self._show_button, when=has_answer)
        controls.set_class(self, "working", is_on=is_working)
