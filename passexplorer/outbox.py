"""Keeps what a kernel sends between requests, for a front end that would drop it.

Colab shows what a widget sends while the kernel handles a request, and not what a thread sends
afterwards. So there, such messages wait, and go out in order as the next request begins. A viewer
makes requests for as long as work is under way. In any other kernel, nothing here takes effect.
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


@functools.cache
def _installed_in(kernel: Any) -> Outbox:
    outbox = Outbox(kernel.session.send, kernel.get_parent("shell").get("header", {}))
    kernel.session.send = outbox.send
    return outbox


def kernel_outbox() -> Outbox | None:
    """This kernel's, if it needs one. It is installed when it is first asked for."""
    if "google.colab" not in sys.modules or "IPython" not in sys.modules:
        return None
    kernel = getattr(sys.modules["IPython"].get_ipython(), "kernel", None)
    return None if kernel is None else _installed_in(kernel)


def reporting(work: Callable[[], None]) -> Callable[[], None]:
    """Wrap work in this before giving it to a thread, if it changes a widget or an output."""
    outbox = kernel_outbox()
    return work if outbox is None else outbox.expecting(work)
