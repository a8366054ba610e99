"""The table of operations, against plain Python, LLVM's constant folder and the solver."""

import itertools
import math
import random
import re
import subprocess

import pytest
from matrix import in_matrix
from meanings import POISON, UNDEFINED, Formula
from oracles import tool

from passexplorer.validation import terms
from passexplorer.validation.search.solver import Solver
from passexplorer.validation.semantics.float_classes import FORMATS, is_nan
from passexplorer.validation.semantics.floating_point import PREDICATES


class Number(int):
    """An unsigned value of some width. `s` is the same bits read as signed."""

    def __new__(cls, value, width):
        number = super().__new__(cls, value)
        number.width = width
        number.s = value - (1 << width) if value >> (width - 1) else value
        number.digits = format(value, f"0{width}b")
        return number

    def fits(self, value):
        return 0 <= value < 1 << self.width

    def fits_signed(self, value):
        return self.fits(value + (1 << (self.width - 1)))

    def clamp(self, value):
        return max(0, min(value, (1 << self.width) - 1))

    def clamp_signed(self, value):
        half = 1 << (self.width - 1)
        return self.clamp(value + half) - half


def unless(is_poison, value):
    return POISON if is_poison else value


def divide(a, b, exact=False, remainder=False):
    if b == 0:
        return UNDEFINED
    return a % b if remainder else unless(exact and a % b, a // b)


def divide_signed(a, b, exact=False, remainder=False):
    if b == 0 or not a.fits_signed(quotient := math.trunc(a.s / b.s)):
        return UNDEFINED
    rest = a.s - quotient * b.s
    return rest if remainder else unless(exact and rest, quotient)


def rotated(a, b, start):
    return int((a.digits + b.digits)[start : start + a.width], 2)


def call(name, *operands, returns="T", types="T"):
    return f"call {returns} @llvm.{name}.{types}({', '.join(operands or ('T %a', 'T %b'))})"


ARITHMETIC = {"add": int.__add__, "sub": int.__sub__, "mul": int.__mul__}
ORDERS = {"lt": int.__lt__, "le": int.__le__, "gt": int.__gt__, "ge": int.__ge__}
# An instruction on %a, %b and %c, which are of the type T, and what it gives. W is twice as wide.
MEANINGS = {
    "and T %a, %b": lambda a, b: a & b,
    "or T %a, %b": lambda a, b: a | b,
    "or disjoint T %a, %b": lambda a, b: unless(a & b, a | b),
    "xor T %a, %b": lambda a, b: a ^ b,
    "udiv T %a, %b": divide,
    "udiv exact T %a, %b": lambda a, b: divide(a, b, exact=True),
    "urem T %a, %b": lambda a, b: divide(a, b, remainder=True),
    "sdiv T %a, %b": divide_signed,
    "sdiv exact T %a, %b": lambda a, b: divide_signed(a, b, exact=True),
    "srem T %a, %b": lambda a, b: divide_signed(a, b, remainder=True),
    "shl T %a, %b": lambda a, b: unless(b >= a.width, a << b),
    "shl nuw T %a, %b": lambda a, b: unless(b >= a.width or not a.fits(a << b), a << b),
    "shl nsw T %a, %b": lambda a, b: unless(b >= a.width or not a.fits_signed(a.s << b), a << b),
    "lshr T %a, %b": lambda a, b: unless(b >= a.width, a >> b),
    "lshr exact T %a, %b": lambda a, b: unless(b >= a.width or a % 2**b, a >> b),
    "ashr T %a, %b": lambda a, b: unless(b >= a.width, a.s >> b),
    "ashr exact T %a, %b": lambda a, b: unless(b >= a.width or a % 2**b, a.s >> b),
    "icmp eq T %a, %b": lambda a, b: a == b,
    "icmp ne T %a, %b": lambda a, b: a != b,
    "icmp samesign ult T %a, %b": lambda a, b: unless((a.s < 0) != (b.s < 0), a < b),
    "zext T %a to W": lambda a: a,
    "zext nneg T %a to W": lambda a: unless(a.s < 0, a),
    "sext T %a to W": lambda a: a.s,
    "trunc T %a to i1": lambda a: a,
    "trunc nuw T %a to i1": lambda a: unless(a > 1, a),
    "trunc nsw T %a to i1": lambda a: unless(a.s not in (0, -1), a),
    call("umin"): min,
    call("umax"): max,
    call("smin"): lambda a, b: min(a.s, b.s),
    call("smax"): lambda a, b: max(a.s, b.s),
    call("ucmp", returns="W", types="W.T"): lambda a, b: (a > b) - (a < b),
    call("scmp", returns="W", types="W.T"): lambda a, b: (a.s > b.s) - (a.s < b.s),
    call("uadd.sat"): lambda a, b: a.clamp(a + b),
    call("usub.sat"): lambda a, b: a.clamp(a - b),
    call("sadd.sat"): lambda a, b: a.clamp_signed(a.s + b.s),
    call("ssub.sat"): lambda a, b: a.clamp_signed(a.s - b.s),
    call("ushl.sat"): lambda a, b: unless(b >= a.width, a.clamp(a << b)),
    call("sshl.sat"): lambda a, b: unless(b >= a.width, a.clamp_signed(a.s << b)),
    call("abs", "T %a", "i1 false"): lambda a: abs(a.s),
    call("abs", "T %a", "i1 true"): lambda a: unless(not a.fits_signed(abs(a.s)), abs(a.s)),
    call("ctpop", "T %a"): lambda a: a.digits.count("1"),
    call("bitreverse", "T %a"): lambda a: int(a.digits[::-1], 2),
    call("ctlz", "T %a", "i1 false"): lambda a: a.width - len(a.digits.lstrip("0")),
    call("cttz", "T %a", "i1 false"): lambda a: a.width - len(a.digits.rstrip("0")),
    call("ctlz", "T %a", "i1 true"): lambda a: unless(a == 0, a.digits.find("1")),
    call("fshl", "T %a", "T %b", "T %c"): lambda a, b, c: rotated(a, b, c % a.width),
    call("fshr", "T %a", "T %b", "T %c"): lambda a, b, c: rotated(a, b, a.width - c % a.width),
}
for name, op in ARITHMETIC.items():
    MEANINGS |= {
        f"{name} T %a, %b": op,
        f"{name} nuw T %a, %b": lambda a, b, op=op: unless(not a.fits(op(a, b)), op(a, b)),
        f"{name} nsw T %a, %b": lambda a, b, op=op: unless(
            not a.fits_signed(op(a.s, b.s)), op(a, b)
        ),
        call(f"u{name}.with.overflow", returns="{ T, i1 }"): lambda a, b, op=op: (
            not a.fits(op(a, b))
        ),
        call(f"s{name}.with.overflow", returns="{ T, i1 }"): (
            lambda a, b, op=op: not a.fits_signed(op(a.s, b.s))
        ),
    }
for name, op in ORDERS.items():
    MEANINGS[f"icmp u{name} T %a, %b"] = op
    MEANINGS[f"icmp s{name} T %a, %b"] = lambda a, b, op=op: op(a.s, b.s)


class Case:
    """One instruction at one type, as a function @f and as lines with constant operands."""

    def __init__(self, template, kind, wide):
        self.names = sorted(set(re.findall(r"%[abc]\b", template)))
        self.kind = kind
        self.text = re.sub(r"\bW\b", wide, re.sub(r"\bT\b", kind, template))
        self.returns = re.match(r"call (\{.*?}|\w+)|.* to (\w+)|", self.text)
        self.returns = self.returns[1] or self.returns[2] or kind
        self.pair = self.returns if self.returns[0] == "{" else ""
        if self.pair or template[1:4] == "cmp":
            self.returns = "i1"
        parameters = ", ".join(f"{kind} {name}" for name in self.names)
        body = self.lines("%r", {})
        self.formula = Formula(
            f"define {self.returns} @f({parameters}) {{\n{body}  ret {self.returns} %r\n}}"
        )

    def lines(self, result, constants):
        text = re.sub(r"%[abc]\b", lambda match: constants.get(match[0], match[0]), self.text)
        if self.pair:
            flag = f"extractvalue {self.pair} {result}.both, 1"
            return f"  {result}.both = {text}\n  {result} = {flag}\n"
        return f"  {result} = {text}\n"

    def expected(self, meaning, arguments):
        width = self.formula.widths[0]
        if POISON in arguments:
            if not re.match(r"[us](div|rem)", self.text):
                return POISON
            is_minus_one = self.text[0] == "s" and arguments[1] == (1 << width) - 1
            return UNDEFINED if arguments[1] in (0, POISON) or is_minus_one else POISON
        value = meaning(*(Number(argument, width) for argument in arguments))
        return value if isinstance(value, str) else value % (1 << self.formula.result.bits.sort)


def integer_cases(width):
    for template, meaning in MEANINGS.items():
        if width > 1 or not template.startswith("trunc"):
            case = Case(template, f"i{width}", f"i{2 * width}")
            values = [*range(1 << min(width, 3 if len(case.names) == 3 else 8)), POISON]
            yield case, meaning, list(itertools.product(values, repeat=len(case.names)))


WIDTHS = [1, 3, in_matrix(2), in_matrix(4), in_matrix(5)]


@pytest.mark.parametrize("width", WIDTHS)
def test_each_integer_operation_gives_what_plain_python_does(width):
    for case, meaning, inputs in integer_cases(width):
        for arguments in inputs:
            expected = case.expected(meaning, arguments)
            assert case.formula.folded(arguments) == expected, (case.text, arguments)
            assert case.formula.evaluated(arguments) == expected, (case.text, arguments)


@pytest.mark.parametrize("width", [3, in_matrix(4), in_matrix(5)])
def test_a_constant_operand_changes_no_meaning(width):
    """A constant takes other ways through the rewrites than an unknown does."""
    for template, meaning in MEANINGS.items():
        if "%b" in template and "%c" not in template:
            for fixed in range(1 << width):
                case = Case(template.replace("%b", str(fixed)), f"i{width}", f"i{2 * width}")
                for value in range(1 << width):
                    expected = case.expected(meaning, (value, fixed))
                    assert case.formula.evaluated([value]) == expected, (case.text, value)


def solver_disagrees(formula, outcomes):
    """Returns whether the solver finds that any of some arguments has another outcome."""
    wrongs = []
    for arguments, outcome in outcomes.items():
        pairs = zip(formula.unknowns, formula.scalars(arguments), strict=True)
        is_here = [terms.equal(*fields) for pair in pairs for fields in zip(*pair, strict=True)]
        if outcome == UNDEFINED:
            is_right = formula.ub
        elif outcome == POISON:
            is_right = terms.and_(terms.not_(formula.ub), formula.result.poison)
        else:
            is_equal = terms.equal(
                formula.result.bits, terms.constant(outcome, formula.result.bits.sort)
            )
            is_right = terms.and_(
                terms.not_(terms.or_(formula.ub, formula.result.poison)), is_equal
            )
        wrongs.append(terms.and_(*is_here, terms.not_(is_right)))
    given = {field for unknown in formula.unknowns for field in unknown}
    choices = [term for term in terms.subterms(wrongs, given) if term.op == "apply"]
    return Solver(math.inf).is_satisfiable([terms.or_(*wrongs), *map(terms.is_zero, choices)])


@pytest.mark.parametrize("width", [2, in_matrix(1), in_matrix(3), in_matrix(4)])
def test_the_solver_sees_each_integer_operation_as_plain_python_does(width):
    for case, meaning, inputs in integer_cases(width):
        outcomes = {arguments: case.expected(meaning, arguments) for arguments in inputs}
        assert solver_disagrees(case.formula, outcomes) is False, case.text


def folded_by_llvm(jobs, spell):
    """Returns what instsimplify makes of each case on its arguments. None means not folded."""
    lines = []
    for number, (case, arguments) in enumerate(jobs):
        constants = dict(zip(case.names, map(spell, arguments), strict=True))
        bits = f"i{case.formula.result.bits.sort}"
        lines.append(case.lines(f"%r{number}", constants))
        lines.append(f"  %bits{number} = bitcast {case.returns} %r{number} to {bits}\n")
        lines.append(f"  call void (...) @use({bits} %bits{number})\n")
    text = f"declare void @use(...)\ndefine void @f() {{\n{''.join(lines)}  ret void\n}}"
    command = [tool("opt"), "-S", "-passes=instsimplify"]
    output = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
    results = []
    for width, word in re.findall(r"@use\(i(\d+) (\S+)\)", output):
        word = {"true": "1", "false": "0"}.get(word, word)
        is_number = word.lstrip("-").isdigit()
        results.append(int(word) % (1 << int(width)) if is_number else {POISON: POISON}.get(word))
    return results


@pytest.mark.parametrize("width", [3, in_matrix(4), in_matrix(5)])
def test_llvm_folds_integers_to_what_the_table_gives(width):
    jobs = [(case, values) for case, _, inputs in integer_cases(width) for values in inputs]
    results = folded_by_llvm(jobs, str)
    assert results.count(None) < len(jobs) // 10
    for (case, arguments), theirs in zip(jobs, results, strict=True):
        # The folder may put anything in the place of poison, and it ignores most flags.
        assert theirs is None or case.formula.folded(arguments) in (theirs, POISON, UNDEFINED)


ONE_FLOAT = ("fabs", "floor", "ceil", "trunc", "round", "rint", "roundeven", "sqrt")
TWO_FLOATS = ("copysign", "minimum", "maximum", "minimumnum", "maximumnum")
FLOAT_TEMPLATES = [
    *(f"{opcode} T %a, %b" for opcode in ("fadd", "fsub", "fmul", "fdiv", "frem")),
    *(f"fcmp {predicate} T %a, %b" for predicate in PREDICATES),
    *(call(name, "T %a", types="F") for name in ONE_FLOAT),
    *(call(name, types="F") for name in TWO_FLOATS),
    *(call("is.fpclass", "T %a", f"i32 {1 << bit}", returns="i1", types="F") for bit in range(10)),
    *(call(f"fpto{sign}i.sat", "T %a", returns="i8", types="i8.F") for sign in "su"),
    call("fma", "T %a", "T %b", "T %c", types="F"),
    *("fneg T %a", "fptosi T %a to i8", "fptoui T %a to i8", "fpext T %a to W"),
]


def float_jobs(kind, count):
    form = FORMATS[kind]
    generator = random.Random(count)
    numbers = (0.0, 0.5, 1.0, 1.5, 2.5, 3.0, 127.5, 128.0, 129.0, 255.5, 256.0, math.inf, math.nan)
    edges = [1, form.infinity - 1, form.infinity + 1, *map(form.encode, numbers)]
    edges += [edge | form.sign_bit for edge in edges]
    for template in FLOAT_TEMPLATES:
        suffix = f"f{form.width}"
        case = Case(template.replace(".F(", f".{suffix}("), kind, "fp128")
        if len(case.names) == 1:
            yield from ((case, (edge,)) for edge in edges)
        for _ in range(count):
            pool = [*generator.sample(edges, 2), generator.getrandbits(form.width)]
            yield case, tuple(generator.choice(pool) for _ in case.names)


@pytest.mark.parametrize(
    ("kind", "count"), [("half", 25), in_matrix("float", 500), in_matrix("double", 500)]
)
def test_llvm_folds_floats_to_what_the_table_gives(kind, count):
    jobs = list(float_jobs(kind, count))
    width = FORMATS[kind].width
    results = folded_by_llvm(jobs, lambda bits: f"bitcast (i{width} {bits} to {kind})")
    assert results.count(None) < len(jobs) // 10
    for (case, arguments), theirs in zip(jobs, results, strict=True):
        ours = case.formula.folded(arguments)
        assert case.formula.evaluated(arguments) == ours
        if theirs not in (None, ours):
            form = FORMATS[case.returns]
            are_nans = {is_nan(form, terms.constant(bits, form.width)) for bits in (ours, theirs)}
            assert are_nans == {terms.TRUE}, (case.text, arguments)


@pytest.mark.parametrize("count", [in_matrix(2)])
def test_the_solver_sees_floats_as_they_are_folded(count):
    for case, jobs in itertools.groupby(float_jobs("half", count), key=lambda job: job[0]):
        if case.text.startswith("frem"):
            # The solver is given it as an unknown function.
            continue
        for _, arguments in jobs:
            outcomes = {arguments: case.formula.folded(arguments)}
            assert solver_disagrees(case.formula, outcomes) is False, (case.text, arguments)
