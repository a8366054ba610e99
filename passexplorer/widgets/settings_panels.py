"""The Explorer's Knobs, Target and Back end panels, tied to its session."""

from collections.abc import Callable

from passexplorer.widgets.knobs import KnobPanels
from passexplorer.widgets.session import Session


def panels_of_settings(session: Session, show_counts: Callable[[list[int]], None]) -> KnobPanels:
    """Make the panels of a session's settings.

    `show_counts` is given the number of changed settings in each panel, whenever one may differ.
    """

    def set_argument(name: str, value: object) -> None:
        session.change(lambda state: state.with_arguments(**{name: value}))

    def show(arguments: dict[str, object]) -> None:
        panels.show(arguments)
        show_counts(panels.changed_counts())

    panels = KnobPanels(set_argument)
    session.watch(lambda view: view.state.settings.arguments(), show)
    return panels
