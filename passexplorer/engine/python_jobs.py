"""Runs Python passes in a worker's child. native/ir/IRBinding.cpp calls these."""

import json
import pickle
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
# Of the time limit: what is kept back, so that the pass can still say where it is.
_SPARE_SHARE, _MOST_SPARE_SECONDS = 0.25, 1.0
_ir: Any = native.ir
_objects = Objects(_ir)
_passes: dict[str, tuple[Any, Any]] = {}
_clock: dict[str, float] = {}


def load(code: bytes) -> None:
    """Before any pass runs, so that no step is charged for imports."""
    definitions, path, seconds, patience = pickle.loads(code)
    spare = min(seconds * _SPARE_SHARE, _MOST_SPARE_SECONDS)
    deadline = time.monotonic() - time.process_time() + seconds - spare
    _clock.update(deadline=deadline, seconds=seconds, patience=patience)
    sys.path += [folder for folder in path if folder not in sys.path]
    # By the line, so that what was printed before a crash is kept.
    sys.stdout = sys.stderr = open(2, "w", 1, "utf-8", "backslashreplace", closefd=False)  # noqa: SIM115
    signal.signal(signal.SIGALRM, _give_up)
    for word, definition in definitions.items():
        try:
            _passes[word] = definition, pickle.loads(definition.code)
        except Exception as problem:
            _passes[word] = definition, problem


def _own(frames: Iterable[tuple[FrameType, int]]) -> list[tuple[str, int, str]]:
    """The user's frames, outermost first."""
    places = ((frame.f_code.co_filename, line, frame.f_code.co_name) for frame, line in frames)
    return [each for each in places if not each[0].startswith((_PACKAGE, "<frozen"))]


def stack() -> list[str]:
    """Those of the pass that is running, innermost first."""
    return [f"{name}, line {line}" for _, line, name in _own(traceback.walk_stack(sys._getframe()))]  # noqa: SLF001


def _give_up(_: int, frame: FrameType | None) -> None:
    """It does not raise, since the loop may catch everything."""
    sys.stdout.flush()
    is_late = time.monotonic() >= _clock["deadline"]
    seconds = _clock["seconds" if is_late else "patience"]
    _ir.fail(json.dumps({"frames": _own(traceback.walk_stack(frame))[::-1], "seconds": seconds}))


def run(text: str, handle: int) -> str:
    """Returns "", or the detail that engine/python_failures.py puts in words."""
    word, _, parameters = text.removesuffix(">").partition("<")
    definition, function = _passes[word]
    left = min(_clock["deadline"] - time.monotonic(), _clock["patience"])
    signal.setitimer(signal.ITIMER_REAL, min(max(left, 0.01), 2**31 - 1))
    try:
        if isinstance(function, Exception):
            raise function
        arguments = definition.arguments([each for each in parameters.split(";") if each])
        function(_objects.module if handle < 0 else _objects.of(handle), **arguments)
    except BaseException as problem:
        words = "".join(traceback.format_exception_only(problem)).rstrip()
        return json.dumps(
            {"frames": _own(traceback.walk_tb(problem.__traceback__)), "error": words}
        )
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        sys.stdout.flush()
    return ""
