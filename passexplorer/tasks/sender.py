"""The one sender of our kernel messages: those of widgets, and the updates of a cell's output.

It sends nothing once the kernel has begun to exit. As Python exits, pyzmq stops the helper that it
needs for a message of 64 KiB or more. Such a message is then torn, and the server reads its first
half as part of the next.

In Colab the sender works in another mode: see `PollingSender`.
"""

import contextvars
import functools
import sys
import threading
import time
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, Protocol

# Hands one message to the kernel, which sends it as part of the request that it is handling.
Publish = Callable[[], object]

_POLL_SOON_MILLISECONDS = 100
# One viewer's requests serve them all. The others only check that this leader is still there.
_POLL_LATER_MILLISECONDS = 2000
_SECONDS_TO_TAKE_OVER = 1.0


class Poller(Protocol):
    """A widget whose script can make requests, and so give the kernel a chance to send."""

    def ask_to_poll(self, milliseconds: int) -> None:
        """Tell the script to make one request after this time."""


class Sender:
    """Sends each message at once, from whichever thread has it, until the kernel begins to exit."""

    # Whether the front end has to make requests in order to hear from background work.
    needs_polling = False

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._is_closed = False
        self._close_callbacks: list[Callable[[], None]] = []

    def send(self, publish: Publish, subject: Hashable | None = None) -> None:
        """Send a message, after all those that were given before it.

        If it has to wait, a later message with the same `subject` takes its place.
        """
        del subject
        self._publish(publish)

    def send_repeatable(self, publish: Publish, subject: Hashable) -> None:
        """Send a message that does no harm if it arrives twice, or ahead of earlier ones."""
        self.send(publish, subject)

    def send_from_cell(self, publish: Publish) -> None:
        """Send a new output of the running cell, which cannot wait for a later request."""
        self._publish(publish)

    def _publish(self, publish: Publish) -> None:
        """Hand a message to the kernel now, unless the sender has been closed."""
        with self._lock:
            if not self._is_closed:
                publish()

    def work_began(self) -> None:
        """Note that a piece of background work has begun, which may send messages."""

    def work_ended(self) -> None:
        """Note that a piece of background work has sent its last message."""

    def add_poller(self, poller: Poller) -> None:
        """Offer a widget that can be asked to make requests while background work goes on."""

    def answer_poll(self, poller: Poller) -> None:
        """Ask a widget that has just polled to poll again, if more messages are to be expected."""

    def on_close(self, callback: Callable[[], None]) -> None:
        """Have a function called when the sender is closed."""
        self._close_callbacks.append(callback)

    def close(self) -> None:
        """Wait for a message that is being sent, and let no other follow it."""
        with self._lock:
            self._is_closed = True
        for callback in self._close_callbacks:
            callback()


class PollingSender(Sender):
    """The sender for Colab, which drops whatever a kernel sends between two requests.

    Such messages are held, and go out in order as the next request begins. For as long as there is
    background work, a viewer is asked to make requests.
    """

    needs_polling = True

    def __init__(self) -> None:
        super().__init__()
        # The requests that are being handled, by thread: each subshell handles one at a time. The
        # kernel reads from a request's context which request a message is part of.
        self._requests: dict[int, contextvars.Context] = {}
        self._held: OrderedDict[Hashable, Publish] = OrderedDict()
        self._work_count = 0
        self._pollers: weakref.WeakSet[Poller] = weakref.WeakSet()
        self._leader: weakref.ref[Poller] | None = None
        self._leader_heard_at = -_SECONDS_TO_TAKE_OVER

    def request_began(self) -> None:
        """Note that this thread is handling a request, and send the held messages as part of it."""
        with self._lock:
            self._requests[threading.get_ident()] = contextvars.copy_context()
            self._send_held()

    def request_ended(self) -> None:
        """Note that this thread's request is over. No message slips out after this returns."""
        with self._lock:
            self._requests.pop(threading.get_ident(), None)

    def _send_held(self) -> None:
        """Send all the messages that were held back, from the front of the queue."""
        while self._held:
            _, publish = self._held.popitem(last=False)
            self._publish(publish)

    def send(self, publish: Publish, subject: Hashable | None = None) -> None:
        """Send a message as part of a request that is being handled, or else hold it."""
        with self._lock:
            key = object() if subject is None else subject
            self._held[key] = publish
            self._held.move_to_end(key)
            if threading.get_ident() in self._requests:
                self._send_held()
            elif self._requests:
                request = next(iter(self._requests.values()))
                request.copy().run(self._send_held)

    def send_repeatable(self, publish: Publish, subject: Hashable) -> None:
        """Hold a message between requests, but also send it: there may be no viewer to poll."""
        with self._lock:
            if not self._requests:
                self._publish(publish)
            self.send(publish, subject)

    def send_from_cell(self, publish: Publish) -> None:
        """Send a new output, after the held messages, which may open the widgets that it shows."""
        with self._lock:
            if threading.current_thread() is threading.main_thread():
                self._send_held()
            self._publish(publish)

    def work_began(self) -> None:
        """Count a piece of background work. The first sets the viewers polling."""
        with self._lock:
            self._work_count += 1
            if self._work_count == 1:
                for poller in list(self._pollers):
                    poller.ask_to_poll(_POLL_SOON_MILLISECONDS)

    def work_ended(self) -> None:
        """Stop counting a piece of background work. After the last, no more polls are asked for."""
        with self._lock:
            self._work_count -= 1

    def add_poller(self, poller: Poller) -> None:
        """Offer a widget that can be asked to make requests while background work goes on."""
        with self._lock:
            self._pollers.add(poller)

    def answer_poll(self, poller: Poller) -> None:
        """Ask for another poll while there is work: soon from one viewer, later from the others."""
        with self._lock:
            if not self._work_count:
                return
            now = time.monotonic()
            is_leader = self._leader is not None and self._leader() is poller
            if is_leader or now - self._leader_heard_at > _SECONDS_TO_TAKE_OVER:
                self._leader = weakref.ref(poller)
                self._leader_heard_at = now
                poller.ask_to_poll(_POLL_SOON_MILLISECONDS)
            else:
                poller.ask_to_poll(_POLL_LATER_MILLISECONDS)


def _kernel_shell() -> Any:
    """The IPython shell of the kernel that this process is, or None. It does not import IPython."""
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    return shell if hasattr(shell, "kernel") else None


def is_in_kernel() -> bool:
    """Whether this process is a Jupyter kernel."""
    return _kernel_shell() is not None


def _polling_sender(shell: Any) -> PollingSender:
    """A new PollingSender that IPython tells when each request begins and ends."""
    sender = PollingSender()
    # IPython announces these two around each cell, and around each message to a widget.
    shell.events.register("pre_execute", sender.request_began)
    shell.events.register("post_execute", sender.request_ended)
    if threading.current_thread() is threading.main_thread():
        # We are being called from a cell, whose beginning was announced before we listened.
        sender.request_began()
    return sender


@functools.cache
def _sender_of(shell: Any) -> Sender:
    """The one sender of a kernel's shell or, with None, of a process that is no kernel."""
    if shell is None:
        return Sender()
    sender = _polling_sender(shell) if "google.colab" in sys.modules else Sender()
    # A request to shut down or restart sets this before it does anything else, and so does exit().
    shell.observe(lambda _: sender.close(), "exit_now")
    return sender


def kernel_sender() -> Sender:
    """The sender of this process, in the mode that its front end needs."""
    return _sender_of(_kernel_shell())
