"""Ties the Knobs, Target and Back end panels to an Explorer's session."""

from collections.abc import Callable

from passexplorer.pipeline.codegen import Codegen
from passexplorer.programs.program import Program
from passexplorer.widgets.commands import program_with_command
from passexplorer.widgets.knob_form import KnobPanels
from passexplorer.widgets.session import Session
from passexplorer.widgets.state import State
from passexplorer.widgets.traits import KNOB_SETTINGS
from passexplorer.widgets.usual_settings import (
    UsualSettings,
    usual_settings_of,
    with_values_in_force,
)


def _with_usual_settings(state: State, usual: UsualSettings) -> State:
    """Return a state with every knob as usual, and with the pipeline and all steps of a command."""
    changes = {name: getattr(usual.settings, name) for name in KNOB_SETTINGS}
    if state.settings.codegen and not usual.settings.codegen:
        # The back end stays on, so that the assembly stays on screen.
        changes["codegen"] = Codegen()
    if usual.has_command:
        changes["pipeline"] = usual.settings.pipeline
        state = state.with_every_step()
    return state.with_settings(state.settings.replace(**changes))


class SessionSettings:
    """The `form` of a session's settings, which marks those that differ from the `usual` ones.

    `on_drawn` is called each time that the form has been drawn, from `start_watching` on.
    """

    def __init__(self, session: Session, on_drawn: Callable[[], None]) -> None:
        self._session = session
        self._on_drawn = on_drawn
        self.form = KnobPanels(self._set_argument)
        self.usual = UsualSettings()
        self._drawn: object = None

    def start_watching(self) -> None:
        """Draw the form now, and whenever the settings, the command or the run change."""
        self._session.watch(program_with_command, self._take_program)
        self._session.watch(
            lambda view: (view.state.settings, view.trace, view.result.is_running),
            lambda _: self._draw(),
        )

    def _take_program(self, program: Program | None) -> None:
        self.usual = usual_settings_of(program)
        self._draw()

    def _draw(self) -> None:
        """Draw the form, unless it would come out as it is. That would undo what is being typed."""
        view = self._session.view
        to_draw = view.state.settings, with_values_in_force(self.usual, view)
        if to_draw != self._drawn:
            self._drawn = settings, usual = to_draw
            self.form.show(settings.arguments(), usual)
            self._on_drawn()

    def _set_argument(self, name: str, value: object) -> None:
        self._session.change(lambda state: state.with_arguments(**{name: value}))

    def reset_all(self) -> None:
        """Go back to the usual settings, as one step for Undo."""
        self._session.change(lambda state: _with_usual_settings(state, self.usual))
