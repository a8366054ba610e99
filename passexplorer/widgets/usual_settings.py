"""The settings that an Explorer marks changes against: its command's, or else the defaults."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field

from passexplorer.pipeline.settings import Settings
from passexplorer.programs.commands import settings_of_command
from passexplorer.programs.program import Program
from passexplorer.runners.knob_values import values_in_force, values_of_command
from passexplorer.runners.runner import RecordedRun
from passexplorer.widgets.session_view import SessionView


@dataclass(frozen=True)
class UsualSettings:
    """The settings before the user changed any, and the value of each knob that is not set."""

    settings: Settings = field(default_factory=Settings)
    # Whether they are those of a command, and not just the defaults.
    has_command: bool = False
    # The value that each knob has in the shown run if it is not set, as far as that is known.
    values_in_force: Mapping[str, object] = field(default_factory=dict)
    # The same for the command's own run, whose level or runner may be another.
    values_of_command: Mapping[str, object] = field(default_factory=dict)

    @property
    def title(self) -> str:
        """What to call these settings in a sentence."""
        return "the command" if self.has_command else "the defaults"


def _values_of_run(run: RecordedRun) -> dict[str, object]:
    return values_in_force(run.runner)


def usual_settings_of(program: Program | None) -> UsualSettings:
    """Return the settings of a program's command, or the defaults if it has none."""
    settings = settings_of_command(program) if program else None
    if program is None or settings is None:
        return UsualSettings()
    return UsualSettings(settings, has_command=True, values_of_command=values_of_command(program))


def with_values_in_force(usual: UsualSettings, view: SessionView) -> UsualSettings:
    """Return a copy with the values that the knobs have in the run that a session shows.

    Those of an earlier run stay while the next is under way, and go if that fails.
    """
    if view.trace is None or (view.is_behind and not view.result.is_running):
        return usual
    values = view.trace.recording.cached(_values_of_run)
    usual_values = usual.values_of_command if usual.has_command else values
    return dataclasses.replace(usual, values_in_force=values, values_of_command=usual_values)
