"""What the sender does between requests, where a front end like Colab's would drop a message."""

import contextvars
import threading
from concurrent.futures import ThreadPoolExecutor

import ipywidgets
import pytest

import passexplorer as px
from passexplorer.tasks import comms, executor
from passexplorer.tasks.cancellation import Task
from passexplorer.tasks.comms import SenderComm
from passexplorer.tasks.sender import PollingSender, kernel_sender

# ipykernel keeps the request that it is handling in a variable like this.
REQUEST = contextvars.ContextVar("request", default=None)


class Kernel:
    """`sent` has each message, with the request that it was part of."""

    def __init__(self):
        self.sent = []
        self.sender = PollingSender()

    def publish(self, message):
        self.sent.append((message, REQUEST.get()))

    def send(self, message):
        self.sender.send(lambda: self.publish(message))

    def begin(self, request):
        REQUEST.set(request)
        self.sender.request_began()

    def end(self):
        self.sender.request_ended()
        REQUEST.set(None)


class KernelComm:
    def __init__(self, kernel):
        self.kernel = kernel
        kernel.publish("open")

    def on_msg(self, receive):
        pass

    def send(self, data, buffers):
        self.kernel.publish(data.get("state", data["method"]))

    def close(self):
        self.kernel.publish("close")


@pytest.fixture
def kernel(monkeypatch):
    # Work that other tests have left would report to this sender.
    assert executor.wait_for_background_work(60)
    kernel = Kernel()
    for module in (comms, executor):
        monkeypatch.setattr(module, "kernel_sender", lambda: kernel.sender)
    yield kernel
    kernel.end()


def on_another_thread(function):
    with ThreadPoolExecutor(1) as thread:
        thread.submit(function).result()


def test_messages_wait_in_order_for_a_request(kernel):
    comm = SenderComm(lambda _: KernelComm(kernel))
    comm.send({"method": "custom"})
    comm.send({"method": "custom"})
    comm.close()
    assert kernel.sent == []
    kernel.begin("click")
    assert kernel.sent == [(message, "click") for message in ("open", "custom", "custom", "close")]


def test_during_a_request_a_message_goes_at_once_as_part_of_it(kernel):
    kernel.begin("cell")
    on_another_thread(lambda: (kernel.begin("click in a subshell"), kernel.end()))
    on_another_thread(lambda: kernel.send("during"))
    kernel.end()
    kernel.send("after")
    assert kernel.sent == [("during", "cell")]


def test_only_the_last_value_of_a_trait_is_kept(kernel):
    bar, other = (SenderComm(lambda _: KernelComm(kernel)) for _ in range(2))
    for value in range(1000):
        bar.send({"method": "update", "state": {"value": value}})
        bar.send({"method": "update", "state": {"layout": value}})
    other.send({"method": "update", "state": {"value": 0}})
    bar.send({"method": "update", "state": {"value": -1}})
    kernel.begin("click")
    messages = [message for message, _ in kernel.sent]
    assert messages == ["open", "open", {"layout": 999}, {"value": 0}, {"value": -1}]


def test_an_output_is_updated_at_once_and_again_later(kernel):
    kernel.sender.send_repeatable(lambda: kernel.publish("update"), subject="output")
    kernel.begin("click")
    assert kernel.sent == [("update", None), ("update", "click")]


def test_nothing_is_lost_or_reordered_while_requests_come_and_go(kernel):
    thread = threading.Thread(target=lambda: [kernel.send(number) for number in range(20_000)])
    thread.start()
    while thread.is_alive():
        kernel.begin("poll")
        kernel.end()
    kernel.begin("poll")
    assert kernel.sent == [(number, "poll") for number in range(20_000)]


def test_what_is_held_when_the_kernel_begins_to_exit_is_never_sent(kernel):
    kernel.send("held")
    kernel.sender.close()
    kernel.begin("click")
    assert kernel.sent == []


class PollingViewer:
    def __init__(self):
        self.waits = []

    def ask_to_poll(self, milliseconds):
        self.waits.append(milliseconds)


def test_one_viewer_polls_often_and_only_until_the_work_ends_or_fails(kernel, monkeypatch):
    faults, may_fail = [], threading.Event()
    has_reported = threading.Event()
    monkeypatch.setattr(
        threading, "excepthook", lambda fault: (faults.append(fault.exc_type), has_reported.set())
    )
    viewers = [PollingViewer(), PollingViewer()]
    for viewer in viewers:
        kernel.sender.add_poller(viewer)
    executor.run_in_background(Task(), lambda: may_fail.wait(60) / 0)
    executor.run_in_background(Task(), lambda: None)
    for viewer in viewers:
        kernel.sender.answer_poll(viewer)
    may_fail.set()
    assert executor.wait_for_background_work(60)
    for viewer in viewers:
        kernel.sender.answer_poll(viewer)
    assert [viewer.waits for viewer in viewers] == [[100, 100], [100, 2000]]
    assert has_reported.wait(60)
    assert faults == [ZeroDivisionError]


def test_outside_colab_messages_are_not_held():
    sent = []
    kernel_sender().send(lambda: sent.append("at once"))
    assert (sent, kernel_sender().needs_polling) == (["at once"], False)


def test_every_widget_of_ours_uses_the_sender_and_no_other_does(monkeypatch):
    widgets = []
    monkeypatch.setattr(ipywidgets.Widget, "_widget_construction_callback", widgets.append)
    monkeypatch.setattr("passexplorer.widgets.toolkit._shared_parts", {})
    explorer = px.Explorer(px.example("licm"), "mem2reg,licm")
    px.Picker(), px.Knobs(), px.Viewer()
    assert executor.wait_for_background_work(60)
    assert {"Layout", "ButtonStyle", "Button"} <= {type(widget).__name__ for widget in widgets}
    assert {type(widget.comm) for widget in widgets if widget.comm} == {SenderComm}
    explorer.layout = ipywidgets.Layout(width="50%")
    assert not isinstance(explorer.layout.comm, SenderComm)
