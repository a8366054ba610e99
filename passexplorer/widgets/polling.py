"""Has the browser make requests while work is under way, so that the outbox can be emptied."""

import functools
import time
import weakref
from typing import Any

from passexplorer.tasks.outbox import Outbox, kernel_outbox
from passexplorer.viewer.protocol import Poll

_SOON_MILLISECONDS = 100
# One viewer's requests serve them all. The others only look whether it is still there.
_LATER_MILLISECONDS = 2000
_SECONDS_TO_TAKE_OVER = 1.0


class _Polls:
    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox
        self._widgets: weakref.WeakSet[Any] = weakref.WeakSet()
        self._leader: str | None = None
        self._heard_at = 0.0
        outbox.on_work = self._wake

    def add(self, widget: Any) -> None:
        self._widgets.add(widget)
        widget.on_msg(self._receive)

    def _wake(self) -> None:
        for widget in list(self._widgets):
            widget.send(Poll(poll=_SOON_MILLISECONDS))

    def _receive(self, widget: Any, message: dict[str, object], _buffers: object) -> None:
        if "poll" not in message or not self._outbox.has_work:
            return
        now = time.monotonic()
        leads = self._leader == widget.model_id or now - self._heard_at > _SECONDS_TO_TAKE_OVER
        if leads:
            self._leader, self._heard_at = widget.model_id, now
        widget.send(Poll(poll=_SOON_MILLISECONDS if leads else _LATER_MILLISECONDS))


_polls_of = functools.cache(_Polls)


def enlist(widget: Any) -> None:
    """Have a widget that runs static/polling.js poll, if this kernel needs that."""
    if (outbox := kernel_outbox()) is not None:
        _polls_of(outbox).add(widget)
