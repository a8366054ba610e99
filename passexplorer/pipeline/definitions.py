"""Freezes Python passes as they are now, so that a run's settings can keep them."""

import inspect
import itertools
import pickle
import re
import sys
from collections.abc import Iterable, Sequence

from passexplorer.engine.limits import DEFAULT_LIMITS, Limits
from passexplorer.pipeline import registry
from passexplorer.pipeline.copying import pickled_pass
from passexplorer.pipeline.nesting import ADAPTORS
from passexplorer.pipeline.plugins import Plugin, in_python, with_newer
from passexplorer.pipeline.python_passes import Definition, PythonPass, PythonPassItem

# How long one call of a pass may take, unless the user has set a time limit.
PATIENCE = 10.0
_PREFIX = "python-"


def _is_taken_by_llvm(name: str) -> bool:
    """Returns whether pipeline text already gives this name a meaning."""
    return bool(registry.built_in().find(name)) or name in (*ADAPTORS, "require", "invalidate")


class Definer:
    """Freezes the Python passes of one run, and gives each a distinct word in pipeline text."""

    def __init__(self) -> None:
        self._definitions: dict[PythonPass, Definition] = {}

    def _unused_word(self, name: str) -> str:
        """Returns the name, with a prefix or a number if LLVM or another pass already has it."""
        stem = _PREFIX + name if _is_taken_by_llvm(name) else name
        taken = {definition.word for definition in self._definitions.values()}
        words = (f"{stem}-{number}" if number > 1 else stem for number in itertools.count(1))
        return next(word for word in words if word not in taken)

    def definition_of(self, python_pass: PythonPass | Definition) -> Definition:
        """Returns the frozen form of a Python pass. A Definition is returned unchanged."""
        if isinstance(python_pass, Definition):
            return python_pass
        if python_pass not in self._definitions:
            summary = (inspect.getdoc(python_pass.function) or "").partition("\n")[0]
            self._definitions[python_pass] = Definition(
                name=python_pass.name,
                word=self._unused_word(python_pass.name),
                scope=python_pass.scope,
                parameters=python_pass.parameters,
                summary=summary or "Written in Python.",
                code=pickled_pass(python_pass),
            )
        return self._definitions[python_pass]

    def item(self, item: object) -> object:
        """Returns an item of a list of passes, with a Python pass frozen and named by its word."""
        if isinstance(item, PythonPass):
            item = item()
        if not isinstance(item, PythonPassItem):
            return item
        definition = self.definition_of(item.python_pass)
        _, bracket, parameters = item.partition("<")
        return PythonPassItem(definition.word + bracket + parameters, definition)

    def prefer_python_passes(self, text: str, passes: Iterable[object]) -> str:
        """Rewrites pipeline text so that a name which is also LLVM's means the Python pass.

        Only the Python passes among `passes` count.
        """
        for plugin in passes:
            if not isinstance(plugin, PythonPass):
                continue
            definition = self.definition_of(plugin)
            if definition.word.startswith(_PREFIX) and not isinstance(text, PythonPassItem):
                whole_name = rf"(?<![\w<;=-]){re.escape(definition.name)}(?![\w(-])"
                text = re.sub(whole_name, definition.word, text)
        return text


def with_pipeline_passes(
    pipeline: str | Sequence[str], plugins: tuple[Plugin, ...]
) -> tuple[Plugin, ...]:
    """Returns the plugins, plus the Python passes that are items of a pipeline's list.

    Each of those replaces any plugin that has the same word.
    """
    items = () if isinstance(pipeline, str) else pipeline
    passes = (item.python_pass for item in items if isinstance(item, PythonPassItem))
    return with_newer(plugins, (frozen for frozen in passes if isinstance(frozen, Definition)))


def code_for(plugins: Sequence[Plugin], limits: Limits) -> bytes:
    """Returns the pickle of a run's Python passes that engine/python_jobs.py loads, or b""."""
    patience = PATIENCE if limits.seconds == DEFAULT_LIMITS.seconds else limits.seconds
    by_word = {definition.word: definition for definition in in_python(plugins)}
    return pickle.dumps((by_word, sys.path, limits.seconds, patience)) if by_word else b""
