"""Takes Python passes as they are now, for a run's settings to keep."""

import inspect
import io
import itertools
import marshal
import pickle
import re
import sys
from collections import ChainMap
from collections.abc import Iterable, Sequence
from types import CodeType
from typing import ClassVar

from passexplorer.engine.limits import DEFAULT_LIMITS, Limits
from passexplorer.errors import PipelineError
from passexplorer.pipeline import registry
from passexplorer.pipeline.nesting import ADAPTORS
from passexplorer.pipeline.plugins import Plugin, in_python, with_newer
from passexplorer.pipeline.python_passes import Definition, Named, PythonPass, parts_of

# How long one call of a pass may take, unless the user has set a time limit.
PATIENCE = 10.0
_PREFIX = "python-"


def _dumps(value: object) -> bytes:
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        # cloudpickle drops the name of a function's file, by which a traceback finds its lines.
        dispatch_table: ClassVar[object] = ChainMap(
            {CodeType: lambda code: (marshal.loads, (marshal.dumps(code),))},
            cloudpickle.Pickler.dispatch_table,
        )

    Pickler(written := io.BytesIO()).dump(value)
    return written.getvalue()


def _pickled(name: str, function: object) -> bytes:
    try:
        return _dumps(function)
    except Exception as problem:
        used = inspect.getclosurevars(function)  # type: ignore[arg-type]
        names = []
        for key, value in {**used.globals, **used.nonlocals}.items():
            try:
                _dumps(value)
            except Exception:
                names.append(key)
        through = f" It uses {' and '.join(names)}." * bool(names)
        raise PipelineError(
            f"{name} runs in another process, and something that it needs cannot be copied "
            f"there: {problem}.{through}"
        ) from None


def _is_llvms(name: str) -> bool:
    return bool(registry.built_in().find(name)) or name in (*ADAPTORS, "require", "invalidate")


class Definer:
    """Gives each of the passes of one run a word of its own."""

    def __init__(self) -> None:
        self._made: dict[PythonPass, Definition] = {}

    def definition_of(self, own: PythonPass | Definition) -> Definition:
        """One that is a Definition already stays as it is."""
        if isinstance(own, Definition):
            return own
        if own not in self._made:
            name, scope, parameters, function = parts_of(own)
            stem, taken = _PREFIX * _is_llvms(name) + name, {d.word for d in self._made.values()}
            words = (f"{stem}-{n}" if n > 1 else stem for n in itertools.count(1))
            word = next(each for each in words if each not in taken)
            summary = (inspect.getdoc(function) or "").partition("\n")[0] or "Written in Python."
            self._made[own] = Definition(
                name, word, scope, parameters, summary, _pickled(name, function)
            )
        return self._made[own]

    def item(self, given: object) -> object:
        """An item of a list of passes. A Python pass becomes its word."""
        given = given() if isinstance(given, PythonPass) else given
        if not isinstance(given, Named):
            return given
        own = self.definition_of(given.own)
        return Named(own.word + "".join(given.partition("<")[1:]), own)

    def preferring(self, text: str, passes: Iterable[object]) -> str:
        """Pipeline text in which a name that is both LLVM's and one of these means the latter."""
        for own in (self.definition_of(each) for each in passes if isinstance(each, PythonPass)):
            if own.word.startswith(_PREFIX) and not isinstance(text, Named):
                text = re.sub(rf"(?<![\w<;=-]){re.escape(own.name)}(?![\w(-])", own.word, text)
        return text


def with_those_of(pipeline: str | Sequence[str], plugins: tuple[Plugin, ...]) -> tuple[Plugin, ...]:
    """The plugins, with the Python passes of a list in the place of any that have their words."""
    items = () if isinstance(pipeline, str) else pipeline
    own = (each.own for each in items if isinstance(each, Named))
    return with_newer(plugins, (each for each in own if isinstance(each, Definition)))


def code_for(plugins: Sequence[Plugin], limits: Limits) -> bytes:
    """What engine/python_jobs.py loads."""
    patience = PATIENCE if limits.seconds == DEFAULT_LIMITS.seconds else limits.seconds
    own = {each.word: each for each in in_python(plugins)}
    return pickle.dumps((own, sys.path, limits.seconds, patience)) if own else b""
