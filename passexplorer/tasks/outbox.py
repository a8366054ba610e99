"""Decides when a kernel may send a widget's messages and the updates of an output.

No kernel may once it has begun to exit: see `ExitGate`.

Colab shows what a widget sends while the kernel handles a request, and not what a thread sends
afterwards. So there, such messages wait in an `Outbox`, and go out in order as the next request
begins. A viewer makes requests for as long as work is under way.
"""

import functools
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any

_REQUESTS = {"execute_request", "comm_msg"}
_DISPLAY_UPDATE = "update_display_data"
_HELD = {"comm_open", "comm_msg", "comm_close", _DISPLAY_UPDATE}
_Header = dict[str, Any]


def _subject(kind: str, content: dict[str, Any]) -> Hashable:
    """A message makes an earlier one with the same subject needless."""
    if kind == _DISPLAY_UPDATE:
        return kind, content["transient"]["display_id"]
    data = content.get("data")
    if isinstance(data, dict) and data.get("method") == "update":
        return content["comm_id"], *data.get("state", ()), repr(data.get("buffer_paths"))
    return object()


class Outbox:
    """Stands in for the `send` of a kernel's session, where it also sees each request's status.

    `request` is the header of the one that is being handled.
    """

    def __init__(self, send: Callable[..., Any], request: _Header) -> None:
        self._send = send
        # No message may slip out between the check for a request and that request's end.
        self._lock = threading.RLock()
        # Each subshell handles one at a time.
        self._requests = {request.get("subshell_id"): request} if request else {}
        self._held: OrderedDict[Hashable, Callable[[_Header], object]] = OrderedDict()
        self._work: set[object] = set()
        # Called when work begins, and there was none.
        self.on_work: Callable[[], None] = lambda: None

    def send(
        self,
        stream: object,
        msg_or_type: Any,
        content: Any = None,
        parent: Any = None,
        *others: Any,
        **options: Any,
    ) -> Any:
        """As `jupyter_client.session.Session.send`."""
        send = functools.partial(self._send, stream, msg_or_type, content, parent)
        kind = msg_or_type
        if isinstance(msg_or_type, dict):
            kind, content = msg_or_type["header"]["msg_type"], msg_or_type["content"]
            parent = msg_or_type["parent_header"]
            options.setdefault("metadata", msg_or_type.get("metadata"))
        if kind != "status" and kind not in _HELD:
            return send(*others, **options)

        def send_in(request: _Header) -> Any:
            return self._send(stream, kind, content, request, *others, **options)

        header = (parent or {}).get("header", parent or {})
        with self._lock:
            if kind == "status":
                sent = send(*others, **options)
                self._follow(header, is_busy=content["execution_state"] == "busy")
                return sent
            if self._requests:
                request = self._requests.get(header.get("subshell_id"))
                request = request or next(iter(self._requests.values()))
                self._flush(request)
                return send_in(request)
            self._held[subject := _subject(kind, content)] = send_in
            self._held.move_to_end(subject)
            # It does no harm twice, and there may be no widget to ask for it.
            return send(*others, **options) if kind == _DISPLAY_UPDATE else None

    def _follow(self, request: _Header, *, is_busy: bool) -> None:
        if request.get("msg_type") not in _REQUESTS:
            return
        if is_busy:
            self._requests[request.get("subshell_id")] = request
            self._flush(request)
        else:
            self._requests.pop(request.get("subshell_id"), None)

    def _flush(self, request: _Header) -> None:
        while self._held:
            self._held.popitem(last=False)[1](request)

    @property
    def has_work(self) -> bool:
        """Whether more messages are to be expected."""
        return bool(self._work)

    def expecting(self, work: Callable[[], None]) -> Callable[[], None]:
        """The same work, which counts as under way from now until it has been done."""
        with self._lock:
            is_first = not self._work
            self._work.add(token := object())
        if is_first:
            self.on_work()

        def counted() -> None:
            try:
                work()
            finally:
                self._work.discard(token)

        return counted


class ExitGate:
    """Stands in for the `send` of a kernel's session, and drops widgets' messages once closed.

    As Python exits, pyzmq stops the helper that it needs for a message of 64 KiB or more. Such a
    message is then torn, and the server reads its first half as part of the next.
    """

    def __init__(self, send: Callable[..., Any]) -> None:
        self._send = send
        self._lock = threading.RLock()
        self._is_closed = False

    def send(self, stream: object, msg_or_type: Any, *others: Any, **options: Any) -> Any:
        """As `jupyter_client.session.Session.send`."""
        kind = msg_or_type if isinstance(msg_or_type, str) else msg_or_type["header"]["msg_type"]
        if kind not in _HELD:
            return self._send(stream, msg_or_type, *others, **options)
        with self._lock:
            if self._is_closed:
                return None
            return self._send(stream, msg_or_type, *others, **options)

    def close(self) -> None:
        """Wait for a message that is being sent, and let no other follow it."""
        with self._lock:
            self._is_closed = True


def _running_kernel() -> Any:
    """The ipykernel that this process is, or None. IPython is not imported to find that out."""
    if "IPython" not in sys.modules:
        return None
    kernel = getattr(sys.modules["IPython"].get_ipython(), "kernel", None)
    return kernel if hasattr(kernel, "session") else None


@functools.cache
def _install_exit_gate(kernel: Any) -> None:
    gate = ExitGate(kernel.session.send)
    kernel.session.send = gate.send
    # A request to shut down or restart sets this before it does anything else, and so does exit().
    kernel.shell.observe(lambda _: gate.close(), "exit_now")


def stop_sending_at_exit() -> None:
    """In a kernel, see to it that no widget or output is updated once the kernel begins to exit."""
    if (kernel := _running_kernel()) is not None:
        _install_exit_gate(kernel)


@functools.cache
def _installed_in(kernel: Any) -> Outbox:
    # The gate comes first, so that the messages that were held pass through it too.
    _install_exit_gate(kernel)
    outbox = Outbox(kernel.session.send, kernel.get_parent("shell").get("header", {}))
    kernel.session.send = outbox.send
    return outbox


def kernel_outbox() -> Outbox | None:
    """This kernel's outbox, if it is Colab's. It is installed when it is first asked for."""
    kernel = _running_kernel() if "google.colab" in sys.modules else None
    return None if kernel is None else _installed_in(kernel)


def reporting(work: Callable[[], None]) -> Callable[[], None]:
    """Wrap work in this before giving it to a thread, if it changes a widget or an output."""
    stop_sending_at_exit()
    outbox = kernel_outbox()
    return work if outbox is None else outbox.expecting(work)
