"""Reads the call that a user types to be measured, such as `sum(np.ones(1000, "f4"), 1000)`.

The text is never given to `eval`. It can make arrays, and name the notebook's variables.
"""

import ast
import functools
import operator
import sys
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from passexplorer.analysis.module_state import ModuleState
from passexplorer.errors import InputError, did_you_mean
from passexplorer.ir.module_text import ModuleText
from passexplorer.probes.calls.callable_code import code_to_call, input_program
from passexplorer.probes.calls.signatures import Parameter, signature_of
from passexplorer.programs import types_of_programs
from passexplorer.runners.llvm_setup import setup_of
from passexplorer.runners.runner import RecordedRun
from passexplorer.viewer.functions import Functions

_ARRAY_MAKERS = ("arange", "array", "full", "linspace", "ones", "zeros")
_RANDOM_ARRAY_MAKERS = ("permutation", "rand", "randint", "randn", "random", "uniform")
_CONSTANTS = (
    *(f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)),
    *("float16", "float32", "float64", "inf", "nan", "pi"),
)
_NUMPY = {
    **{f"np.{name}": getattr(np, name) for name in (*_ARRAY_MAKERS, *_CONSTANTS)},
    **{f"np.random.{name}": getattr(np.random, name) for name in _RANDOM_ARRAY_MAKERS},
}
_OPERATORS: dict[type[ast.AST], Callable[..., object]] = {
    ast.USub: operator.neg,
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
}
_LARGEST_POWER = 128
_EXAMPLE_LENGTH = 1000


class TypedCall(NamedTuple):
    """A function as the user names it, and the values of its arguments."""

    function: str
    arguments: tuple[object, ...]


def _notebook_variables() -> Mapping[str, object]:
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    return shell.user_ns if shell else {}


def _value_of(node: ast.expr, variables: Mapping[str, object]) -> Any:
    """The value of one argument. Raises `InputError` for what a typed call cannot have."""
    value_of = functools.partial(_value_of, variables=variables)
    match node:
        case ast.Constant(value):
            return value
        case ast.List(items) | ast.Tuple(items):
            return [value_of(item) for item in items]
        case ast.Name(name):
            if name not in variables:
                advice = did_you_mean(name, variables)
                raise InputError(f"The notebook has no variable {name}.{advice}")
            return variables[name]
        case ast.Attribute() if ast.unparse(node) in _NUMPY:
            return _NUMPY[ast.unparse(node)]
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](value_of(operand))
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            operands = value_of(left), value_of(right)
            if isinstance(sign, ast.Pow | ast.LShift) and np.max(operands[1]) > _LARGEST_POWER:
                raise InputError(f"{ast.unparse(node)} is too large for any argument.")
            return _OPERATORS[type(sign)](*operands)
        case ast.Call(ast.Name("len"), [array], []):
            return len(value_of(array))
        case ast.Call(ast.Attribute(array, "astype"), [dtype], []):
            return np.asarray(value_of(array)).astype(value_of(dtype))
        case ast.Call(maker, arguments, keywords) if ast.unparse(maker) in _NUMPY:
            options = {str(keyword.arg): value_of(keyword.value) for keyword in keywords}
            return _NUMPY[ast.unparse(maker)](*map(value_of, arguments), **options)
    raise InputError(
        f"A call here cannot have {ast.unparse(node)}. It takes numbers, strings, the notebook's "
        f"variables, np.random.rand and the like, and np.{', np.'.join(_ARRAY_MAKERS)}. Make "
        "anything else in a cell, and give its name."
    )


def parse_call(text: str) -> TypedCall:
    """Read a call. Raises `InputError` if it is none, or if an argument cannot be made."""
    function, bracket, rest = text.strip().removesuffix(";").partition("(")
    try:
        call = ast.parse(f"f({rest}" if bracket else "f()", mode="eval").body
    except (SyntaxError, ValueError) as problem:
        raise InputError(f"{text} cannot be read as a call: {problem.args[0]}.") from None
    is_plain_call = isinstance(call, ast.Call) and isinstance(call.func, ast.Name)
    if not (is_plain_call and function.strip()) or getattr(call, "keywords", None):
        raise InputError(f"{text} is not a function's name and its arguments, as f(1, 2) is.")
    assert isinstance(call, ast.Call)
    values = []
    for argument in call.args:
        try:
            values.append(_value_of(argument, _notebook_variables()))
        except (ArithmeticError, MemoryError, TypeError, ValueError) as problem:
            raise InputError(f"{ast.unparse(argument)} failed: {problem}") from None
    return TypedCall(function.strip(), tuple(values))


def _example_argument(parameter: Parameter) -> str:
    """Text for a value that a parameter can take."""
    source, element = parameter.type, parameter.type.element
    if source.kind == "float":
        return "1.5"
    if parameter.ir_type != "ptr":
        return str(_EXAMPLE_LENGTH) if source.size > 1 else "1"
    if element and element.is_character:
        return '"some text"'
    kinds = {"float": "float", "signed": "int", "integer": "int", "unsigned": "uint"}
    if element and element.kind in kinds:
        return f'np.ones({_EXAMPLE_LENGTH}, "{kinds[element.kind]}{8 * element.size}")'
    return "an_array"


def example_call(run: RecordedRun, function: str) -> str:
    """A call of a function that shows what it takes. Raises `InputError` if it cannot be called."""
    label = run.cached(Functions).labels.get(function, function).partition("(")[0]
    final = ModuleState.final(run)
    module = ModuleText(code_to_call(final, final.find(function).name).text)
    declaration = None
    if program := run.cached(input_program, function):
        declaration = types_of_programs.declaration_of(program, function, setup_of(run).limits)
    parameters = signature_of(module, function, label, declaration).parameters
    # The length of a Rust slice is filled in.
    examples = (
        _example_argument(parameter)
        for previous, parameter in zip([None, *parameters], parameters, strict=False)
        if not (previous and previous.slice_name)
    )
    return f"{label}({', '.join(examples)})"
