"""A real kernel, which is shut down while our background work is going on."""

from jupyter_client.manager import start_new_kernel

WORKING = """
import atexit, threading, time
import comm, ipywidgets
import passexplorer as px
from passexplorer.tasks.cancellation import Task
from passexplorer.tasks.executor import run_in_background
from passexplorer.tasks.progress import tick

def parts_of_the_kernel():
    session = get_ipython().kernel.session
    return session.send, comm.create_comm, ipywidgets.Widget.open, ipywidgets.Widget._send

original_parts = parts_of_the_kernel()
viewer, has_stopped = px.Viewer(), threading.Event()

@atexit.register
def report():
    is_untouched = parts_of_the_kernel() == original_parts
    print(f"the end: stopped {has_stopped.is_set()}, untouched {is_untouched}", flush=True)

def work_until_cancelled():
    viewer.send({"when": "before", "padding": "x" * 100_000})
    try:
        while True:
            tick()
            time.sleep(0.01)
    finally:
        viewer.send({"when": "during", "padding": "x" * 100_000})
        viewer.layout.width = "1px"
        has_stopped.set()

run_in_background(Task(), work_until_cancelled)
"""


def test_work_stops_and_nothing_is_sent_once_the_kernel_has_begun_to_exit(tmp_path, monkeypatch):
    for variable in ("JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(variable, str(tmp_path))
    manager, client = start_new_kernel()
    sent = []
    try:
        client.execute(WORKING)
        while True:
            content = client.get_iopub_msg(timeout=60)["content"]
            assert "traceback" not in content
            if "the end" in content.get("text", ""):
                break
            data = content.get("data", {})
            if data.get("method") == "custom":
                sent.append(data["content"]["when"])
                client.shutdown()
            elif sent and data.get("method") == "update":
                sent.append(data["state"])
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert sent == ["before"]
    assert content["text"].strip() == "the end: stopped True, untouched True"
