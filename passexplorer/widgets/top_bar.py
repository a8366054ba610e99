"""The Explorer's top bar: the command, the pipeline, the presets, and the Reset buttons."""

import dataclasses
import functools
import html
from collections.abc import Callable

from passexplorer.errors import Error
from passexplorer.support import shell
from passexplorer.support.markup import counted
from passexplorer.toolchains.table import is_command
from passexplorer.widgets import controls
from passexplorer.widgets import toolkit as w
from passexplorer.widgets.command_field import CommandField
from passexplorer.widgets.commands import program_with_command
from passexplorer.widgets.link_levels import level_of_linked_build, with_build_at_level
from passexplorer.widgets.pass_list import PassList
from passexplorer.widgets.picker import PickerParts, level_of_preset
from passexplorer.widgets.session import Session
from passexplorer.widgets.session_view import SessionView
from passexplorer.widgets.settings_panels import SessionSettings
from passexplorer.widgets.source_menu import SourceMenu
from passexplorer.widgets.state import State, TraceWithoutProgram


def why_settings_are_locked(view: SessionView) -> str:
    """Return why the pipeline and the knobs cannot be changed; "" if they can."""
    chosen = view.state.program
    return chosen.reason if isinstance(chosen, TraceWithoutProgram) else ""


class TopBar:
    """The `row` at the top of an Explorer, with the `picker` and the `settings` that it sums up.

    `show_counts` is given the number of changed settings in each panel, whenever one may differ.
    """

    def __init__(self, session: Session, show_counts: Callable[[list[int]], None]) -> None:
        self._session = session
        self._show_counts = show_counts
        self.command = CommandField(session)
        self.sources = SourceMenu(session)
        self.settings = SessionSettings(session, self._mark_changes)
        picker = self.picker = PickerParts(
            session.view.state.settings.plugins,
            on_text=self._take_typed_text,
            on_preset=self._choose_preset,
            on_list=self._choose_passes,
        )
        self._reset_all = controls.button("Reset", "", self.settings.reset_all, icon="undo")
        self._reset_pipeline = controls.button("", "", self._choose_command_pipeline, icon="undo")
        self._why_locked = controls.styled(w.HTML(), "help", "why-off")
        parts = [
            self.command.box,
            self.sources.menu,
            controls.styled(self._reset_all, "reset-all"),
            picker.text,
            controls.styled(self._reset_pipeline, "reset-pipeline"),
            picker.presets,
            self._why_locked,
        ]
        self.row = controls.styled(w.HBox(parts), "top-bar")

        session.watch(lambda view: view.state.settings.plugins, picker.set_plugins)
        session.watch(
            lambda view: (view.state.passes, view.result.is_cancelled, view.state.command),
            lambda _: self._show_pipeline(),
        )
        session.watch(
            lambda view: view.state.program.language == "mir", picker.catalogue.set_for_mir
        )
        session.watch(level_of_linked_build, lambda _: self._show_pipeline())
        self.settings.start_watching()
        session.watch(why_settings_are_locked, self._lock_pipeline)

    def _show_pipeline(self) -> None:
        """Show the session's passes. No preset is lit for a run that has not been made."""
        view = self._session.view
        has_run = not view.result.is_cancelled and view.state.command is None
        linked_level = ""
        if view.state.passes.text == self._compiler_pipeline():
            linked_level = level_of_linked_build(view)
        self.picker.show(view.state.passes, has_run=has_run, linked_level=linked_level)

    def _compiler_pipeline(self) -> str:
        """Return the pipeline that the open program's compiler builds; "" if it has none."""
        program = program_with_command(self._session.view)
        return program.front_end.pipeline if program and program.front_end else ""

    def _mark_changes(self) -> None:
        """Mark the pipeline if it is not the command's, and count all the changes."""
        view = self._session.view
        usual = self.settings.usual
        counts = self.settings.form.changed_counts()
        self._show_counts(counts)
        command_pipeline = str(usual.settings.pipeline) if usual.has_command else None
        has_other_pipeline = command_pipeline not in (None, view.state.passes.text)
        self.picker.mark_command_pipeline(
            command_pipeline,
            is_changed=has_other_pipeline,
            is_linked=bool(level_of_linked_build(view)),
        )
        self._reset_pipeline.tooltip = f"Go back to the command's pipeline, {command_pipeline}"
        controls.set_visible(self._reset_pipeline, when=has_other_pipeline)

        has_steps_off = usual.has_command and bool(view.state.settings.skip)
        count = sum(counts)
        if has_other_pipeline or has_steps_off:
            count += 1
        self._reset_all.description = f"Reset {counted(count, 'change')}"
        self._reset_all.tooltip = f"Take back {counted(count, 'change')}, and go by {usual.title}"
        # The pipeline has a button of its own.
        is_only_pipeline_changed = has_other_pipeline and count == 1
        is_needed = count > 0 and not is_only_pipeline_changed and not why_settings_are_locked(view)
        controls.set_visible(self._reset_all, when=is_needed)

    def _lock_pipeline(self, reason: str) -> None:
        """Given a reason, show it in the place of the pipeline."""
        self._why_locked.value = html.escape(reason)
        controls.set_visible(self.picker.text, self.picker.presets, when=not reason)
        controls.set_visible(self._why_locked, when=bool(reason))
        self._mark_changes()

    def _change_pipeline(self, next_state: Callable[[State], State]) -> None:
        """Change the pipeline. That drops a command that has failed, but keeps one under way."""
        is_running = self._session.view.result.is_running

        def with_command_kept(state: State) -> State:
            """Return the next state, in which a command that is being opened keeps its pipeline."""
            changed = next_state(state)
            if is_running and state.command:
                command = dataclasses.replace(state.command, keeps_pipeline=True)
                return changed.replace(command=command)
            return changed

        self._session.change(with_command_kept)

    def _choose_passes(self, passes: PassList) -> None:
        self._change_pipeline(lambda state: state.with_passes(passes))

    def _choose_preset(self, pipeline: str) -> None:
        """Run a preset's pipeline. With link-time optimisation, build all at its level instead."""
        if level_of_linked_build(self._session.view):
            level = level_of_preset(pipeline)
            self._session.run(
                functools.partial(with_build_at_level, level, self._compiler_pipeline())
            )
        else:
            self._run_whole_pipeline(pipeline)

    def _run_whole_pipeline(self, pipeline: str) -> None:
        """Run the whole of a pipeline: no step stays switched off."""
        self._change_pipeline(
            lambda state: state.with_every_step().with_arguments(pipeline=pipeline)
        )

    def _choose_command_pipeline(self) -> None:
        self._run_whole_pipeline(str(self.settings.usual.settings.pipeline))

    def _take_typed_text(self, typed: str) -> None:
        """Run what was typed as the pipeline. A compiler's command moves to its own field."""
        line = shell.on_one_line(typed)
        try:
            if is_command(line):
                self.command.submit(line)
            else:
                # A line of opt's may have been pasted with its prompt and its line ends.
                pipeline = line if "\\" in typed or typed.startswith("$ ") else typed
                self._change_pipeline(lambda state: state.with_arguments(pipeline=pipeline))
        except Error as problem:
            # No state can hold this text, so the field goes back to the pipeline that has run.
            self._session.show_error(problem)
        with self._session.drawing():
            self._show_pipeline()
