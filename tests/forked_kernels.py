"""Starts each Jupyter kernel by forking a process that has done the slow imports already.

A forked kernel is a new process that runs ipykernel's own launcher, so nothing passes from one
test to the next. It starts about two seconds sooner. The widgets are still imported in the kernel,
since ipywidgets registers itself with the kernel as it is imported.

Run as a program, this file is the process that is forked. It reads one line of JSON for each
kernel, and answers with that kernel's process id.
"""

import atexit
import contextlib
import functools
import importlib
import json
import os
import runpy
import signal
import subprocess
import sys
import threading
from unittest import mock

import psutil

_IMPORTED_ONCE = ["ipykernel.kernelapp", "ipykernel.ipkernel", "ipykernel.debugger"]
# Asking for these imports most of the package, and pandas.
_NAMES_IMPORTED_ONCE = ["compare", "dataflow", "record", "run", "sweep", "unblock"]


class _ForkedKernel(psutil.Process):
    """A kernel's process, with the parts of `subprocess.Popen` that jupyter_client uses."""

    stdin = stdout = stderr = None

    def poll(self):
        """Returns None while it runs, and then 0: only its parent could know its exit code."""
        return None if self.is_running() else 0

    def send_signal(self, sig):
        """Like Popen's, this does nothing to a process that has ended."""
        with contextlib.suppress(psutil.NoSuchProcess):
            super().send_signal(sig)


@functools.cache
def _parent_of_kernels():
    """Starts the process that is forked. It ends when its input closes, and its kernels with it."""
    process = subprocess.Popen(
        [sys.executable, "-P", __file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    atexit.register(process.communicate)
    return process


def _launch_kernel(command, *, env, cwd=None, **_options):
    """Does what jupyter_client's `launch_kernel` does, by a fork."""
    arguments = command[command.index("ipykernel_launcher") + 1 :]
    parent = _parent_of_kernels()
    folder = os.path.abspath(cwd or ".")  # noqa: PTH100
    print(json.dumps([arguments, dict(env), folder]), file=parent.stdin, flush=True)
    return _ForkedKernel(int(parent.stdout.readline()))


def forking_kernels():
    """Returns a patch, to enter or to `start`, under which jupyter_client forks its kernels."""
    return mock.patch("jupyter_client.provisioning.local_provisioner.launch_kernel", _launch_kernel)


def _become_a_kernel(arguments, environment, folder):
    """In a forked child: tells its process id, and runs the kernel until that is shut down."""
    # Jupyter interrupts and kills a kernel's whole process group.
    os.setsid()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    print(os.getpid(), flush=True)
    with open(os.devnull) as no_input:  # noqa: PTH123
        os.dup2(no_input.fileno(), 0)
    os.dup2(2, 1)
    os.environ.clear()
    os.environ.update(environment, JPY_PARENT_PID=str(os.getppid()))
    os.chdir(folder)
    sys.argv[1:] = arguments
    runpy.run_module("ipykernel_launcher", run_name="__main__", alter_sys=True)


def _serve():
    """Does the imports, and then forks a kernel for each line of input."""
    # ipykernel reads this as it is imported. A kernel ends when this process does.
    os.environ["JPY_PARENT_PID"] = str(os.getpid())
    for name in _IMPORTED_ONCE:
        importlib.import_module(name)
    for name in _NAMES_IMPORTED_ONCE:
        getattr(importlib.import_module("passexplorer"), name)
    assert "ipywidgets" not in sys.modules
    assert threading.active_count() == 1, "A fork would lose the other threads."
    # With this, a kernel that has ended leaves no zombie.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    for line in sys.stdin:
        if os.fork() == 0:
            _become_a_kernel(*json.loads(line))
            return


if __name__ == "__main__":
    _serve()
