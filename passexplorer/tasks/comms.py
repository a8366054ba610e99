"""The two ways from our code to a front end, a widget's comm and a cell's output.

Each hands its messages to the one sender.
"""

import functools
import uuid
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from passexplorer.tasks.sender import kernel_sender


class SenderComm:
    """A widget's comm, as ipywidgets uses one, whose every message goes through the sender.

    `open_comm` is given an id, and opens the kernel's own comm. That is a message too, so it may
    have to wait, and the widget can be changed and closed meanwhile.
    """

    def __init__(self, open_comm: Callable[[str], Any]) -> None:
        self.comm_id = uuid.uuid4().hex
        self._sender = kernel_sender()
        self._kernel_comm: Any = None
        self._receive: Callable[[Any], None] = lambda _: None
        self._sender.send(functools.partial(self._open, open_comm))

    def _open(self, open_comm: Callable[[str], Any]) -> None:
        self._kernel_comm = open_comm(self.comm_id)
        self._kernel_comm.on_msg(self._pass_on)

    def _pass_on(self, message: Any) -> None:
        """Give a message from the front end to the function that `on_msg` was given."""
        self._receive(message)

    def on_msg(self, receive: Callable[[Any], None]) -> None:
        """Have a function called with each message from the front end."""
        self._receive = receive

    def send(self, data: Mapping[str, Any], buffers: Sequence[bytes] | None = None) -> None:
        """Send a message. Of the updates to the same traits that wait, only the last is kept."""
        subject: Hashable | None = None
        if data.get("method") == "update":
            subject = (self.comm_id, *data["state"], repr(data.get("buffer_paths")))
        self._sender.send(lambda: self._kernel_comm.send(data=data, buffers=buffers), subject)

    def close(self) -> None:
        """Close the comm, after the messages that are waiting."""
        self._sender.send(lambda: self._kernel_comm.close())


class CellOutput:
    """An output of the running cell, whose contents can be replaced later, from any thread."""

    def __init__(self) -> None:
        # Only a notebook asks for this.
        from IPython.display import DisplayHandle

        self._handle: Any = DisplayHandle()  # type: ignore[no-untyped-call]
        self._is_displayed = False

    def show(self, bundle: Mapping[str, str]) -> None:
        """Show some contents, by MIME type. The first call adds the output; others replace it."""
        if self._is_displayed:
            update = functools.partial(self._handle.update, bundle, raw=True)
            kernel_sender().send_repeatable(update, subject=self._handle.display_id)
        else:
            self._is_displayed = True
            kernel_sender().send_from_cell(lambda: self._handle.display(bundle, raw=True))
