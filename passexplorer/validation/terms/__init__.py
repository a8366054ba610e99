"""A graph of terms over truth values and bit-vectors, which folds constants as it is built.

The same code on both sides of a step gives the very same term, with no solver. Constants in give
constants out, so the table of operations also runs a function. These are all the ops:

| op | params | Meaning |
|---|---|---|
| constant | value | |
| apply | its name, in parts | an uninterpreted function, or with no arguments a variable |
| not, and, or, ite, equal | | `and` and `or` take any number of arguments |
| ult, slt, add, sub, mul, udiv, urem, sdiv, srem | | as SMT-LIB's bvult and so on |
| bitand, bitor, bitxor, shl, lshr, ashr | | as SMT-LIB's bvand and so on |
| concat, sign_extend | | the first argument of `concat` has the high bits |
| extract | lowest bit | the sort says how many bits |
| overflows | "add", "sub" or "mul"; is signed | whether the true result does not fit |
| fadd, fmul, fdiv, fma, fsqrt | FloatFormat | rounded to nearest even |
| frem | FloatFormat | C's fmod, which is not SMT-LIB's fp.rem |
| fround | FloatFormat; RNE, RNA, RTP, RTN or RTZ | rounded to a whole number |
| fconvert | FloatFormat from; FloatFormat to | |
| int_to_float | FloatFormat; is signed | |
| float_to_int | FloatFormat; is signed | toward zero; of no meaning if it does not fit |

A float is its bit pattern, and every NaN that an op gives is the format's `quiet_nan`.
"""

from passexplorer.validation.terms.bits import (
    ashr,
    bit_and,
    bit_not,
    bit_or,
    bit_xor,
    concat,
    differs,
    distance,
    equal,
    extract,
    is_negative,
    is_zero,
    lshr,
    resize,
    shl,
    sign_extend,
    signed,
    sle,
    slt,
    ule,
    ult,
    zero_extend,
)
from passexplorer.validation.terms.core import (
    BOOL,
    FALSE,
    TRUE,
    Term,
    and_,
    apply,
    constant,
    from_truth,
    iff,
    implies,
    ite,
    not_,
    or_,
    to_truth,
    truth,
    variable,
)
from passexplorer.validation.terms.division import overflows, sdiv, srem, udiv, urem
from passexplorer.validation.terms.floats import FLOAT_OPS, float_operation
from passexplorer.validation.terms.rewriting import evaluate, rebuild, substitute, subterms
from passexplorer.validation.terms.soft_float import FloatFormat
from passexplorer.validation.terms.sums import (
    add,
    known_zeros,
    mul,
    negate,
    plus,
    split_offset,
    sub,
)

__all__ = [
    "BOOL",
    "FALSE",
    "FLOAT_OPS",
    "TRUE",
    "FloatFormat",
    "Term",
    "add",
    "and_",
    "apply",
    "ashr",
    "bit_and",
    "bit_not",
    "bit_or",
    "bit_xor",
    "concat",
    "constant",
    "differs",
    "distance",
    "equal",
    "evaluate",
    "extract",
    "float_operation",
    "from_truth",
    "iff",
    "implies",
    "is_negative",
    "is_zero",
    "ite",
    "known_zeros",
    "lshr",
    "mul",
    "negate",
    "not_",
    "or_",
    "overflows",
    "plus",
    "rebuild",
    "resize",
    "sdiv",
    "shl",
    "sign_extend",
    "signed",
    "sle",
    "slt",
    "split_offset",
    "srem",
    "sub",
    "substitute",
    "subterms",
    "to_truth",
    "truth",
    "udiv",
    "ule",
    "ult",
    "urem",
    "variable",
    "zero_extend",
]
