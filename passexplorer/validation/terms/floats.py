"""Terms for floating-point arithmetic. Their operands and results are bit patterns."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from passexplorer.validation.terms import soft_float
from passexplorer.validation.terms.bits import signed
from passexplorer.validation.terms.core import Term, by_age, constant, node
from passexplorer.validation.terms.soft_float import FloatFormat


def _convert(source: FloatFormat, target: FloatFormat, pattern: int) -> int:
    """Returns the pattern of the nearest number in another format."""
    return target.encode(source.decode(pattern), source.is_negative(pattern))


def _truncate(form: FloatFormat, _is_signed: bool, pattern: int) -> int:
    """Returns a number's whole part, or 0 if it is not finite."""
    number = form.decode(pattern)
    return int(number) if isinstance(number, Fraction) else 0


# Each takes a term's params, and then the values of its arguments.
_FOLDERS: dict[str, Callable[..., int]] = {
    "fadd": soft_float.add,
    "fmul": soft_float.multiply,
    "fdiv": soft_float.divide,
    "frem": soft_float.remainder,
    "fma": soft_float.fused_multiply_add,
    "fsqrt": soft_float.square_root,
    "fround": soft_float.round_to_integer,
    "fconvert": _convert,
    "float_to_int": _truncate,
}
FLOAT_OPS = frozenset((*_FOLDERS, "int_to_float"))


def float_operation(op: str, sort: int, params: tuple[Any, ...], *args: Term) -> Term:
    """Returns one of the FLOAT_OPS, which the package's docstring describes."""
    values = [arg.value for arg in args if arg.value is not None]
    if len(values) < len(args):
        if op in ("fadd", "fmul", "fma"):
            args = (*sorted(args[:2], key=by_age), *args[2:])
        return node(op, sort, args, params)
    if op == "int_to_float":
        form, is_signed = params
        number = signed(values[0], args[0].sort) if is_signed else values[0]
        return constant(form.encode(Fraction(number)), sort)
    return constant(_FOLDERS[op](*params, *values), sort)
