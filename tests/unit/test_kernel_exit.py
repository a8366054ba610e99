"""A real kernel, which is shut down while a thread of ours is sending large messages."""

from jupyter_client.manager import start_new_kernel

SENDING = """
import atexit, threading
import passexplorer as px
from passexplorer.widgets.reruns import in_background

viewer, is_exiting, has_sent = px.Viewer(), threading.Event(), threading.Event()

def send_during_exit():
    viewer.send({"when": "before", "padding": "x" * 100_000})
    is_exiting.wait()
    viewer.send({"when": "during", "padding": "x" * 100_000})
    has_sent.set()

@atexit.register
def let_it_send():
    is_exiting.set()
    has_sent.wait()
    print("the end", flush=True)

in_background(send_during_exit)
"""


def test_nothing_is_sent_once_the_kernel_has_begun_to_exit(tmp_path, monkeypatch):
    for variable in ("JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(variable, str(tmp_path))
    manager, client = start_new_kernel()
    sent = []
    try:
        client.execute(SENDING)
        while True:
            content = client.get_iopub_msg(timeout=60)["content"]
            if "the end" in content.get("text", ""):
                break
            if content.get("data", {}).get("method") == "custom":
                sent.append(content["data"]["content"]["when"])
                client.shutdown()
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert sent == ["before"]
