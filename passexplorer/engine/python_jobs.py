"""Runs Python passes in a worker's child. native/ir/IRBinding.cpp calls these."""

import io
import json
import pickle
import resource
import signal
import sys
import time
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import FrameType
from typing import Any

from passexplorer.engine import native
from passexplorer.ir.values import Objects

_PACKAGE = str(Path(__file__).parent.parent)
# The part of the time limit that is kept back, so that a stopped pass can still say where it was.
_SPARE_SHARE, _MOST_SPARE_SECONDS = 0.25, 1.0
# The share of the memory limit that the passes may print. An endless loop can print 1 GB a second.
_PRINTED_SHARE = 1 / 64
_ir: Any = native.ir
_objects = Objects(_ir)
_passes: dict[str, tuple[Any, Any]] = {}
# The run's "deadline" and its limit in "seconds", and the limit for one call, which is "patience".
_clock: dict[str, float] = {}


class _LimitedOutput(io.FileIO):
    """The job's output, with no buffer: nothing is lost in a crash, or left half written."""

    def __init__(self) -> None:
        super().__init__(2, "w", closefd=False)
        self._most_bytes = resource.getrlimit(resource.RLIMIT_FSIZE)[0] * _PRINTED_SHARE
        self._written = 0

    def write(self, data: Any) -> int:
        """Write the data, and stop the job once it has printed more than its limit."""
        count = super().write(data)
        self._written += count
        if self._written > self._most_bytes:
            _stop(sys._getframe(), megabytes=self._most_bytes / 2**20)  # noqa: SLF001
        return count


def load(code: bytes) -> None:
    """Unpickle the Python passes, and set up their time limit and their output.

    This is called before any pass runs, so that no step's time includes imports.
    """
    definitions, path, seconds, patience = pickle.loads(code)
    spare = min(seconds * _SPARE_SHARE, _MOST_SPARE_SECONDS)
    deadline = time.monotonic() - time.process_time() + seconds - spare
    _clock.update(deadline=deadline, seconds=seconds, patience=patience)
    sys.path += [folder for folder in path if folder not in sys.path]
    stream = io.TextIOWrapper(_LimitedOutput(), "utf-8", "backslashreplace", write_through=True)
    sys.stdout = sys.stderr = stream
    signal.signal(signal.SIGALRM, _give_up)
    for word, definition in definitions.items():
        try:
            _passes[word] = definition, pickle.loads(definition.code)
        except Exception as problem:
            _passes[word] = definition, problem


def _user_frames(frames: Iterable[tuple[FrameType, int]]) -> list[tuple[str, int, str]]:
    """The file, line and function of each frame that is in the user's code."""
    places = ((frame.f_code.co_filename, line, frame.f_code.co_name) for frame, line in frames)
    return [place for place in places if not place[0].startswith((_PACKAGE, "<frozen"))]


def stack() -> list[str]:
    """The user's frames in the pass that is running, innermost first."""
    frames = _user_frames(traceback.walk_stack(sys._getframe()))  # noqa: SLF001
    return [f"{name}, line {line}" for _, line, name in frames]


def _stop(frame: FrameType | None, **limit: float) -> None:
    """End the run for passing a limit. It does not raise, since the loop may catch everything."""
    _ir.fail(json.dumps({"frames": _user_frames(traceback.walk_stack(frame))[::-1], **limit}))


def _give_up(_: int, frame: FrameType | None) -> None:
    """Handle the alarm signal, by ending the run for passing its time limit."""
    is_late = time.monotonic() >= _clock["deadline"]
    _stop(frame, seconds=_clock["seconds" if is_late else "patience"])


def run(text: str, handle: int) -> str:
    """Run a Python pass on the IR with this handle, or on the module if the handle is negative.

    Returns "" on success, and otherwise the detail that engine/python_failures.py puts in words.
    """
    word, _, parameters = text.removesuffix(">").partition("<")
    definition, function = _passes[word]
    seconds_left = min(_clock["deadline"] - time.monotonic(), _clock["patience"])
    signal.setitimer(signal.ITIMER_REAL, min(max(seconds_left, 0.01), 2**31 - 1))
    try:
        if isinstance(function, Exception):
            raise function
        arguments = definition.arguments(
            [parameter for parameter in parameters.split(";") if parameter]
        )
        function(_objects.module if handle < 0 else _objects.of(handle), **arguments)
    except BaseException as problem:
        message = "".join(traceback.format_exception_only(problem)).rstrip()
        return json.dumps(
            {"frames": _user_frames(traceback.walk_tb(problem.__traceback__)), "error": message}
        )
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    return ""
