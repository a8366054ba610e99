"""The top bar's field for the compiler's command."""

from passexplorer.errors import InputError
from passexplorer.support import shell
from passexplorer.trace.trace import Trace
from passexplorer.widgets import controls
from passexplorer.widgets import toolkit as w
from passexplorer.widgets.commands import command_to_show, with_command_run_again
from passexplorer.widgets.edited_source import EditedSource
from passexplorer.widgets.session import Session
from passexplorer.widgets.session_view import SessionView
from passexplorer.widgets.state import State, TraceWithoutProgram, TypedCommand, original_of

_EXAMPLES_BY_LANGUAGE = {"c": "clang -O3 -ffast-math", "c++": "clang++ -O3", "rust": "rustc -O"}
_FOR_ANOTHER_PROGRAM = "Paste a command, such as clang -O2 -c f.c"


def _placeholder(view: SessionView) -> str:
    """Return what an empty field says: a command that would suit the open program."""
    chosen = view.state.program
    if isinstance(chosen, TraceWithoutProgram) or chosen.language not in _EXAMPLES_BY_LANGUAGE:
        return _FOR_ANOTHER_PROGRAM
    return f"None yet. Try {_EXAMPLES_BY_LANGUAGE[chosen.language]}"


def _is_from_saved_trace(view: SessionView) -> bool:
    """Whether the field has a command that came in a saved trace, and has not been run here."""
    original = original_of(view.state.program)
    if view.state.command or isinstance(original, TraceWithoutProgram):
        return False
    return bool(original.origin.saved_command.text)


def _has_failed(view: SessionView) -> bool:
    """Whether the field has a command that was tried, and gave an error in place of a program."""
    return bool(view.state.command and view.result.error and not view.result.is_running)


class CommandField:
    """Shows the open program's command in `box`, and runs the command that the user types.

    static/settings.js keeps Enter from making a new line, and has `submit` called for it.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        # The command that the field was last given. What is being typed stays until that changes.
        self._shown = ""
        self.box = w.Textarea(description="Command", rows=1, continuous_update=False)
        controls.styled(self.box, "command", "monospace")
        controls.on_input(self.box, session.input_handler(self._submit_on_blur))
        session.watch(
            lambda view: (view.state.program, view.state.command, view.result.program),
            lambda _: self._show_if_changed(),
        )
        session.watch(_placeholder, lambda text: setattr(self.box, "placeholder", text))
        session.watch(_has_failed, lambda is_on: self._set_class("failed", is_on=is_on))
        session.watch(_is_from_saved_trace, lambda is_on: self._set_class("received", is_on=is_on))

    def _set_class(self, name: str, *, is_on: bool) -> None:
        controls.set_class(self.box, name, is_on=is_on)

    def _show_if_changed(self) -> None:
        if command_to_show(self._session.view) != self._shown:
            self._show()

    def _show(self) -> None:
        self.box.value = self._shown = command_to_show(self._session.view)

    def submit(self, typed: str) -> None:
        """Run a command. If it is the one that has run, read its files again and run it again."""
        with self._session.drawing():
            # The browser's text is replaced only if the value changes.
            self.box.value = typed
            command = shell.on_one_line(typed)
            if not command:
                self._drop_pending_command()
            elif command != shell.on_one_line(self._shown):
                self._session.change(lambda state: state.replace(command=TypedCommand(command)))
            elif self._session.view.state.command:
                self._session.run()
            else:
                self._session.run(lambda state: self._read_again(self._shown, state))
            self._show()

    def _submit_on_blur(self, typed: str) -> None:
        """Run an edited command when the field is left. A saved trace's command waits for Enter."""
        if shell.on_one_line(typed) == shell.on_one_line(self._shown):
            self._show()
        elif not _is_from_saved_trace(self._session.view):
            self.submit(typed)

    def _drop_pending_command(self) -> None:
        self._session.change(lambda state: state.replace(command=None))

    def _read_again(self, command: str, state: State) -> State | Trace:
        """Return a state with its files as they are now. An edit takes in its file's changes."""
        edit = state.program
        if isinstance(edit, EditedSource):
            try:
                state = state.with_program(self._session.versions.as_read_again(edit))
            except InputError as problem:
                raise InputError(f"{edit.original.name} was not read again: {problem}.") from None
        return with_command_run_again(command, state)
