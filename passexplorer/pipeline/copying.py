"""Pickles a Python pass for the worker, or finds the variable and the line that prevent that."""

import dis
import functools
import inspect
import io
import marshal
from collections import ChainMap
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType, MethodType, SimpleNamespace
from typing import ClassVar, NamedTuple

from passexplorer.errors import PipelineError, traceback_of
from passexplorer.ir.values import Loop, Module, Value
from passexplorer.pipeline.python_passes import PythonPass

# A file, a line in it, and the function that the line is in.
CodeLine = tuple[str, int, str]
_MOST_NAMED = 4
_READS_A_VARIABLE = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF")


class _UncopyableUse(NamedTuple):
    """A value that cannot be pickled, what it is called, and the lines that lead to its use."""

    label: str
    value: object
    lines: tuple[CodeLine, ...]


def _dumps(value: object) -> bytes:
    """Pickles a value with cloudpickle, keeping the file names of its functions."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        """A cloudpickle pickler that keeps the file name of each code object."""

        # cloudpickle drops the name of a function's file, by which a traceback finds its lines.
        dispatch_table: ClassVar[object] = ChainMap(
            {CodeType: lambda code: (marshal.loads, (marshal.dumps(code),))},
            cloudpickle.Pickler.dispatch_table,
        )

    written = io.BytesIO()
    Pickler(written).dump(value)
    return written.getvalue()


def _can_copy(value: object) -> bool:
    """Returns whether a value can be pickled."""
    try:
        _dumps(value)
    # An object's own __reduce__ may raise anything.
    except Exception:
        return False
    return True


def _outer_names_read(code: CodeType, free_names: set[str]) -> Iterator[tuple[str, int]]:
    """Yields each global or name of `free_names` that code reads, with the line that reads it.

    That includes the comprehensions, lambdas and functions inside it.
    """
    for instruction in dis.get_instructions(code):
        if instruction.opname in _READS_A_VARIABLE and instruction.positions:
            is_outer = instruction.opname != "LOAD_DEREF" or instruction.argval in free_names
            if is_outer:
                yield instruction.argval, instruction.positions.lineno or code.co_firstlineno
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _outer_names_read(constant, free_names & set(constant.co_freevars))


def _variables_of(function: FunctionType) -> Iterator[tuple[str, object, int]]:
    """Yields the name, value and first line of each outer variable and default of a function."""
    code = function.__code__
    values = dict(function.__globals__)
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        try:
            values[name] = cell.cell_contents
        except ValueError:
            # The variable has not been assigned yet.
            values.pop(name, None)
    first_lines: dict[str, int] = {}
    for name, line in _outer_names_read(code, set(code.co_freevars)):
        first_lines[name] = min(line, first_lines.get(name, line))
    for name, line in sorted(first_lines.items(), key=lambda entry: entry[1]):
        if name in values:
            yield name, values[name], line
    for parameter in inspect.signature(function, follow_wrapped=False).parameters.values():
        if parameter.default is not parameter.empty:
            yield f"the default of {parameter.name}", parameter.default, code.co_firstlineno


def _parts_of(label: str, value: object, users_module: str) -> list[tuple[str, object]]:
    """Returns what a container, a method or an object of the user's holds, each with its label."""
    if isinstance(value, PythonPass):
        return [(label, value.function)]
    if isinstance(value, MethodType):
        return [(label, value.__func__), ("self", value.__self__)]
    if isinstance(value, functools.partial):
        held = (value.func, *value.args, *value.keywords.values())
        return [(f"an argument of {label}", part) for part in held]
    if isinstance(value, Mapping):
        keys = [(f"a key of {label}", key) for key in value]
        return keys + [(f"{label}[{key!r}]", item) for key, item in value.items()]
    if isinstance(value, list | tuple):
        return [(f"{label}[{index}]", item) for index, item in enumerate(value)]
    if isinstance(value, set | frozenset):
        return [(f"a member of {label}", member) for member in value]
    is_class = isinstance(value, type)
    owner = value if is_class else type(value)
    if owner.__module__ != users_module and not isinstance(value, SimpleNamespace):
        return []
    attributes = getattr(value, "__dict__", {})
    parts = [
        (f"{label}.{name}", part)
        for name, part in attributes.items()
        if name not in ("__dict__", "__weakref__")
    ]
    return parts if is_class else [*parts, (type(value).__name__, owner)]


def _uncopyable_uses(
    use: _UncopyableUse, users_module: str, seen: set[int]
) -> Iterator[_UncopyableUse]:
    """Yields the innermost values that keep a value from being pickled, through any helpers."""
    label, value, lines = use
    if id(value) in seen:
        return
    seen.add(id(value))
    if isinstance(value, FunctionType):
        for name, variable, line in _variables_of(value):
            if not _can_copy(variable):
                place = (value.__code__.co_filename, line, value.__name__)
                inner = _UncopyableUse(name, variable, (*lines, place))
                yield from _uncopyable_uses(inner, users_module, seen)
        return
    for part_label, part in _parts_of(label, value, users_module):
        if not _can_copy(part):
            # One member is enough to show what is wrong with a collection.
            inner = _UncopyableUse(part_label, part, lines)
            if uses := list(_uncopyable_uses(inner, users_module, seen)):
                yield from uses
                return
            label = ""
    if label:
        yield use


def _explain(use: _UncopyableUse, python_pass: PythonPass) -> str:
    """Returns the sentences that name one variable, show its line, and say what to do."""
    kind = type(use.value).__name__
    lines = traceback_of(use.lines)
    if not isinstance(use.value, Value | Loop | Module):
        return (
            f"It uses {use.label}, which is of the type {kind}:\n{lines}"
            "Make that inside the pass, or first take what you need from it, such as numbers and "
            "text, and use those."
        )
    argument = next(iter(inspect.signature(python_pass.function).parameters))
    return (
        f"It uses {use.label}, which is a snapshot's {kind}, and not part of the IR that the pass "
        f"is given:\n{lines}"
        f"Start from the pass's own argument, `{argument}`, and hand that to any helper. To carry "
        "something over from a snapshot, keep its name or its text."
    )


def pickled_pass(python_pass: PythonPass) -> bytes:
    """Returns the pickle of a pass's function, with all that it refers to.

    Raises `PipelineError` if something cannot be pickled, and names its variable and its line.
    """
    function = python_pass.function
    try:
        return _dumps(function)
    # An object's own __reduce__ may raise anything.
    except Exception as problem:
        whole = _UncopyableUse(python_pass.name, function, ())
        uses = list(_uncopyable_uses(whole, function.__module__, set()))
        reasons = [_explain(use, python_pass) for use in uses[:_MOST_NAMED]]
        if rest := uses[_MOST_NAMED:]:
            reasons.append(f"It also uses {', '.join(use.label for use in rest)}.")
        explanation = "\n".join(reasons) or f"Python says: {problem}."
        raise PipelineError(
            f"{python_pass.name} runs in another process, and something that it needs cannot be "
            f"copied there. {explanation}"
        ) from None
