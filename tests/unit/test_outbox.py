"""What a kernel sends between requests, where the front end would drop it."""

import sys
import threading
import types

import pytest

from passexplorer.tasks.outbox import Outbox, kernel_outbox, reporting
from passexplorer.widgets.polling import _Polls


def request(name, kind="comm_msg", **more):
    return {"msg_id": name, "msg_type": kind, **more}


class Kernel:
    """`sent` has the kind, the content and the request of all but the statuses."""

    def __init__(self):
        self.sent = []
        self.outbox = Outbox(self._send, {})

    def _send(self, _stream, kind, content=None, parent=None, **_):
        if isinstance(kind, dict):
            self.sent.append((kind["header"]["msg_type"], kind["content"], None))
        elif kind != "status":
            self.sent.append((kind, content, parent and parent["msg_id"]))

    def status(self, state, header):
        self.outbox.send(None, "status", {"execution_state": state}, parent={"header": header})

    def update(self, comm, **state):
        self.outbox.send(
            None, "comm_msg", {"comm_id": comm, "data": {"method": "update", "state": state}}
        )


@pytest.fixture
def kernel():
    return Kernel()


def test_messages_wait_in_order_for_a_request_of_the_notebook(kernel):
    kinds = ["comm_open", "comm_msg", "comm_msg", "comm_close"]
    for kind in kinds:
        kernel.outbox.send(None, kind, {"comm_id": "a"})
    kernel.status("busy", request("info", "kernel_info_request"))
    kernel.outbox.send(None, "stream", {})
    assert kernel.sent == [("stream", {}, None)]
    kernel.status("busy", request("click"))
    assert kernel.sent[1:] == [(kind, {"comm_id": "a"}, "click") for kind in kinds]


def test_during_a_request_a_message_goes_at_once_as_part_of_it(kernel):
    kernel.status("busy", request("cell", "execute_request"))
    kernel.status("busy", request("click", subshell_id="other"))
    kernel.status("idle", request("click", subshell_id="other"))
    kernel.outbox.send(None, "comm_msg", {}, parent={"header": request("long over")})
    kernel.status("idle", request("cell", "execute_request"))
    kernel.outbox.send(None, "comm_msg", {})
    assert kernel.sent == [("comm_msg", {}, "cell")]


def test_only_the_last_value_of_a_trait_is_kept(kernel):
    for value in range(1000):
        kernel.update("bar", value=value)
        kernel.update("bar", layout=value)
    kernel.update("other", value=0)
    kernel.update("bar", value=-1)
    kernel.status("busy", request("click"))
    states = [content["data"]["state"] for _, content, _ in kernel.sent]
    assert states == [{"layout": 999}, {"value": 0}, {"value": -1}]


def test_an_output_is_updated_at_once_and_again_later(kernel):
    content = {"transient": {"display_id": "a"}}
    header = {"msg_type": "update_display_data"}
    kernel.outbox.send(None, {"header": header, "content": content, "parent_header": {}})
    kernel.status("busy", request("click"))
    assert [each[1:] for each in kernel.sent] == [(content, None), (content, "click")]


def test_nothing_is_lost_or_reordered_while_requests_come_and_go(kernel):
    def report():
        for number in range(20_000):
            kernel.outbox.send(None, "comm_msg", {"number": number})

    (thread := threading.Thread(target=report)).start()
    while thread.is_alive():
        kernel.status("busy", request("poll"))
        kernel.status("idle", request("poll"))
    kernel.status("busy", request("poll"))
    assert [content["number"] for _, content, _ in kernel.sent] == list(range(20_000))


class Widget:
    def __init__(self, name):
        self.model_id, self.waits = name, []

    def on_msg(self, receive):
        self.poll = lambda: receive(self, {"poll": 0}, None)

    def send(self, message):
        self.waits.append(message["poll"])


def test_one_viewer_polls_often_and_only_until_the_work_ends_or_fails(kernel):
    polls, widgets = _Polls(kernel.outbox), [Widget("a"), Widget("b")]
    for widget in widgets:
        polls.add(widget)
    work, failing = (kernel.outbox.expecting(each) for each in (lambda: None, lambda: 1 / 0))
    work()
    for widget in widgets:
        widget.poll()
    with pytest.raises(ZeroDivisionError):
        failing()
    for widget in widgets:
        widget.poll()
    assert [widget.waits for widget in widgets] == [[100, 100], [100, 2000]]


def test_outside_colab_the_kernel_is_left_alone(monkeypatch):
    shell = types.SimpleNamespace(kernel=object())
    monkeypatch.setitem(sys.modules, "IPython", types.SimpleNamespace(get_ipython=lambda: shell))
    assert kernel_outbox() is None
    assert reporting(print) is print
