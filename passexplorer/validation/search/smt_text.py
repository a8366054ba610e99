"""Writes terms as SMT-LIB text. The term with the id 7 is called `t7` there."""

from collections.abc import Container, Hashable, Iterable, Sequence

from passexplorer.validation import terms
from passexplorer.validation.terms import BOOL, FLOAT_OPS, FloatFormat, Term

_NAMES = {
    **{op: op for op in ("not", "and", "or", "ite", "concat")},
    **{op: f"bv{op}" for op in ("ult", "slt", "add", "sub", "mul", "shl", "lshr", "ashr")},
    **{op: f"bv{op}" for op in ("udiv", "urem", "sdiv", "srem")},
    **{f"bit{op}": f"bv{op}" for op in ("and", "or", "xor")},
    "equal": "=",
}
_ROUNDED = {
    "fadd": "fp.add",
    "fmul": "fp.mul",
    "fdiv": "fp.div",
    "fma": "fp.fma",
    "fsqrt": "fp.sqrt",
}


def is_costly(term: Term) -> bool:
    """Whether a term's operation takes a solver many gates, and is better left uninterpreted."""
    if term.op in ("mul", "overflows"):
        is_product = term.op == "mul" or term.params[0] == "mul"
        return is_product and term.args[1].value is None
    return term.op in FLOAT_OPS or term.op in ("udiv", "urem", "sdiv", "srem")


def _sort(sort: int) -> str:
    return "Bool" if sort == BOOL else f"(_ BitVec {sort})"


def name_of(term: Term) -> str:
    """How the text refers to a term."""
    if term.value is None:
        return f"t{term.id}"
    if term.sort == BOOL:
        return "true" if term.value else "false"
    return f"(_ bv{term.value} {term.sort})"


def _overflow(term: Term, left: str, right: str) -> str:
    """The test of whether a sum, a difference or a product overflows."""
    op, is_signed = term.params
    width = term.args[0].sort
    if op == "mul" and not is_signed:
        return f"(bvumulo {left} {right})"
    extra_bits = width if op == "mul" else 1
    extend = f"(_ {'sign' if is_signed else 'zero'}_extend {extra_bits})"
    exact = f"(bv{op} ({extend} {left}) ({extend} {right}))"
    return f"(distinct {exact} ({extend} (bv{op} {left} {right})))"


def _to_float(form: FloatFormat, *operands: str, is_signed: bool = True) -> str:
    """A float that is read from bits or, after a rounding mode, converted from a number."""
    name = "to_fp" if is_signed else "to_fp_unsigned"
    return f"((_ {name} {form.exponent_bits} {form.precision}) {' '.join(operands)})"


def _float_result(term: Term, operands: Sequence[str]) -> tuple[FloatFormat, str]:
    """The format and the value of an operation that gives a float."""
    form = term.params[0]
    if term.op == "int_to_float":
        return form, _to_float(form, "RNE", operands[0], is_signed=term.params[1])
    numbers = [_to_float(form, operand) for operand in operands]
    if term.op == "fconvert":
        return term.params[1], _to_float(term.params[1], "RNE", numbers[0])
    if term.op == "fround":
        return form, f"(fp.roundToIntegral {term.params[1]} {numbers[0]})"
    return form, f"({_ROUNDED[term.op]} RNE {' '.join(numbers)})"


def _expression(term: Term, operands: Sequence[str]) -> str:
    """A term's operation on its operands, for any but a function or one that gives a float."""
    if term.op in _NAMES:
        return f"({_NAMES[term.op]} {' '.join(operands)})"
    if term.op == "extract":
        return f"((_ extract {term.params[0] + term.sort - 1} {term.params[0]}) {operands[0]})"
    if term.op == "sign_extend":
        return f"((_ sign_extend {term.sort - term.args[0].sort}) {operands[0]})"
    if term.op == "overflows":
        return _overflow(term, *operands)
    form, is_signed = term.params
    name = "fp.to_sbv" if is_signed else "fp.to_ubv"
    return f"((_ {name} {term.sort}) RTZ {_to_float(form, operands[0])})"


def script_of(
    assertions: Iterable[Term], free: Container[Term], *, is_exact: bool
) -> tuple[str, list[Term]]:
    """The commands that assert some terms, and the terms whose values a model would choose.

    Each `free` term becomes a variable. Unless `is_exact`, costly operations become uninterpreted
    functions. Either only adds models, so what is then unsatisfiable was so before.
    """
    assertions = list(assertions)
    inner = terms.subterms(assertions, free)
    variables = {arg for term in inner for arg in term.args if arg in free}
    variables.update(term for term in assertions if term in free)
    lines = [
        f"(declare-const t{term.id} {_sort(term.sort)})"
        for term in sorted(variables, key=lambda term: term.id)
    ]
    functions: dict[Hashable, str] = {}
    chosen, bindings, conjuncts = [], [], [name_of(term) for term in assertions]
    for term in inner:
        if term.value is not None:
            continue
        name, sort = f"t{term.id}", _sort(term.sort)
        operands = [name_of(arg) for arg in term.args]
        if term.op == "apply":
            chosen.append(term)
        if not operands:
            lines.append(f"(declare-const {name} {sort})")
        elif term.op == "apply" or term.op == "frem" or (not is_exact and is_costly(term)):
            sorts = tuple(arg.sort for arg in term.args)
            key = term.op, term.params, sorts, term.sort
            if key not in functions:
                functions[key] = f"f{len(functions)}"
                lines.append(
                    f"(declare-fun {functions[key]} ({' '.join(map(_sort, sorts))}) {sort})"
                )
            lines.append(f"(declare-const {name} {sort})")
            conjuncts.append(f"(= {name} ({functions[key]} {' '.join(operands)}))")
            if term.op in ("mul", "overflows", "fadd", "fmul", "fma"):
                swapped = " ".join([operands[1], operands[0], *operands[2:]])
                conjuncts.append(f"(= {name} ({functions[key]} {swapped}))")
        elif term.op in FLOAT_OPS and term.op != "float_to_int":
            form, number = _float_result(term, operands)
            lines.append(f"(declare-const {name} {sort})")
            is_nan = f"(= {name} (_ bv{form.quiet_nan} {form.width}))"
            conjuncts.append(
                f"(ite (fp.isNaN {number}) {is_nan} (= {_to_float(form, name)} {number}))"
            )
        else:
            bindings.append(f"(let (({name} {_expression(term, operands)}))")
    lines += ["(assert", *bindings, f"(and true {' '.join(conjuncts)})", ")" * (len(bindings) + 1)]
    return "\n".join(lines), chosen
