"""What the search proves of loops and calls, and the traps in which it must prove nothing."""

import itertools
import math
import random

import pytest

import passexplorer as px
from passexplorer.validation import terms
from passexplorer.validation.search.conditions import ALWAYS, Conditions
from passexplorer.validation.search.lemmas import arithmetic_lemmas
from passexplorer.validation.search.solver import Solver

_ROTATED = "sroa,instcombine<no-verify-fixpoint>,simplifycfg,loop-rotate"
_SUM = "int f(int *a, int n) { int s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }"
# A program, the passes that prepare it, and the pass whose change is to be proved.
_PROVABLE = {
    "slots become phis": (_SUM, "simplifycfg", "sroa"),
    "rotation": (_SUM, "sroa", "loop-rotate"),
    "widening": (_SUM, _ROTATED, "indvars"),
    "a hoisted load": (
        "void f(float *a, int *k, int n) { for (int i = 0; i < n; i++) a[i] = *k; }",
        _ROTATED,
        "loop-mssa(licm)",
    ),
    "a sunk store": (
        "void f(float *a, int *k, int n) { for (int i = 0; i < n; i++) *k += a[i] > 0; }",
        _ROTATED,
        "loop-mssa(licm)",
    ),
    "full unrolling": (_SUM.replace("i < n", "i < 5"), _ROTATED, "loop-unroll-full"),
    "a deleted loop": ("void f(int n) { for (int i = 0; i < n; i++); }", _ROTATED, "loop-deletion"),
    "inlining": (
        f"static {_SUM} int g(int *a) {{ return f(a, a[0]) + 1; }}",
        "sroa",
        "cgscc(inline)",
    ),
}


@pytest.mark.parametrize("name", _PROVABLE)
def test_a_change_to_a_loop_is_proved_for_all_trip_counts(name):
    source, preparation, change = _PROVABLE[name]
    prepared = px.run(px.from_source(source, "c"), preparation).final
    table = px.run(prepared, change).validate(seconds=60)
    assert set(table["result"]) == {"proved"}, table["reason"].tolist()


def _loop(name, body, *, before="", test="icmp ult i32 %next, %n", mark="", result="%t"):
    """Returns a function whose loop counts in %i, and whose body makes %t from the sum %s."""
    return f"""
    define i32 @{name}(i32 noundef %n, i32 %x, ptr noundef %p, ptr noundef %q) {{
    entry:
      {before}
      br label %loop
    loop:
      %i = phi i32 [ 0, %entry ], [ %next, %loop ]
      %s = phi i32 [ 0, %entry ], [ %t, %loop ]
      {body}
      %next = add i32 %i, 1
      %more = {test}
      br i1 %more, label %loop, label %end{mark}
    end:
      ret i32 {result}
    }}"""


def _verdict(source, target):
    module = f"""{source} {target}
    declare void @use(i32)
    !0 = distinct !{{!0, !1}}
    !1 = !{{!"llvm.loop.mustprogress"}}"""
    return px.validate(px.from_source(module), seconds=30)


_ADD = "%t = add i32 %s, %i"
_LATE = "%late = icmp eq i32 %i, 100\n %u = add i32 %s, %i\n %t = select i1 %late, i32 0, i32 %u"
_LOAD, _STORE = "%v = load i32, ptr %p", "store i32 %i, ptr %q\n %t = add i32 %s, %v"
_FREEZE, _USE = "%v = freeze i32 %x", "call void @use(i32 %v)\n %t = add i32 %s, 1"
_WRONG = {
    "one turn more": ({"body": _ADD}, {"body": _ADD, "test": "icmp ule i32 %next, %n"}),
    "a load hoisted past a store": (
        {"body": f"{_LOAD}\n {_STORE}"},
        {"body": _STORE, "before": _LOAD},
    ),
    "a freeze sunk into the loop": (
        {"body": _USE, "before": _FREEZE},
        {"body": f"{_FREEZE}\n {_USE}"},
    ),
    "a division hoisted past a call": (
        {"body": "call void @use(i32 0)\n %v = udiv i32 1, %n\n %t = add i32 %s, %v"},
        {"body": "call void @use(i32 0)\n %t = add i32 %s, %v", "before": "%v = udiv i32 1, %n"},
    ),
}


@pytest.mark.parametrize("name", _WRONG)
def test_a_mistake_in_a_loop_is_shown(name):
    source, target = _WRONG[name]
    verdict = _verdict(_loop("src", **source), _loop("tgt", **target))
    assert verdict.result == "wrong", verdict


def test_a_mistake_in_a_late_turn_is_shown_with_the_fewest_turns():
    verdict = _verdict(_loop("src", _ADD), _loop("tgt", _LATE))
    assert (verdict.result, verdict.inputs["%n"]) == ("wrong", 101)


def test_a_mistake_beyond_any_run_is_only_bounded():
    verdict = _verdict(_loop("src", _ADD), _loop("tgt", _LATE.replace("100", "1000000")))
    assert verdict.result == "bounded"
    assert f"more than {verdict.bound} times" in verdict.reason


def test_no_bound_is_stated_that_no_execution_meets():
    test = "icmp ult i32 %next, 2000000"
    late = _LATE.replace("100", "1000000")
    verdict = _verdict(_loop("src", _ADD, test=test), _loop("tgt", late, test=test))
    assert verdict.result == "unknown"


def test_a_loop_that_may_not_end_can_be_neither_deleted_nor_promised_to_end():
    endless = {"body": _ADD, "test": "icmp ne i32 %n, 0", "result": "0"}
    promise = ", !llvm.loop !0"
    gone = "define i32 @tgt(i32 noundef %n, i32 %x, ptr noundef %p, ptr noundef %q) { ret i32 0 }"
    assert _verdict(_loop("src", **endless, mark=promise), gone).result == "proved"
    assert _verdict(_loop("src", **endless), gone).result != "proved"
    assert (
        _verdict(_loop("src", **endless), _loop("tgt", **endless, mark=promise)).result != "proved"
    )
    assert _verdict(gone.replace("tgt", "src"), _loop("tgt", **endless)).result != "proved"


def _holds_for_all(claim, variables):
    choices = itertools.product(*(range(1 << (variable.sort or 1)) for variable in variables))
    points = (dict(zip(variables, values, strict=True)) for values in choices)
    return all(terms.evaluate(claim, point.__getitem__) for point in points)


def test_path_conditions_mean_what_their_terms_do():
    generator = random.Random(1)
    number, *flags = variables = [terms.variable("n", 2), *(terms.variable(c, 0) for c in "abc")]
    conditions = Conditions(lambda: None)
    tests = [*flags, *(terms.equal(number, terms.constant(case, 2)) for case in range(3))]
    known = [(ALWAYS, terms.TRUE)]
    for _ in range(150):
        (one, one_term), (other, other_term) = generator.choices(known, k=2)
        test = generator.choice([*tests, *map(terms.not_, tests)])
        known.append((conditions.narrowed(one, test), terms.and_(one_term, test)))
        known.append((conditions.either(one, other), terms.or_(one_term, other_term)))
        given = conditions.term_of(conditions.simplified_within(one, other))
        projected = conditions.term_of(conditions.projected(one, set(flags[:2])))
        claim = terms.and_(
            terms.iff(conditions.term_of(one), one_term),
            terms.implies(other_term, terms.iff(given, one_term)),
            terms.implies(one_term, projected),
        )
        assert _holds_for_all(claim, variables)


def test_the_lemmas_of_arithmetic_hold_for_all_small_numbers():
    x, y, narrow = terms.variable("x", 4), terms.variable("y", 4), terms.variable("narrow", 2)
    operations = (terms.mul, terms.udiv, terms.urem, terms.sdiv, terms.srem)
    for right in (y, *(terms.constant(value, 4) for value in range(16))):
        lemmas = arithmetic_lemmas(operation(x, right) for operation in operations)
        assert _holds_for_all(terms.and_(*lemmas), [x, y] if right is y else [x])
    for is_signed in (True, False):
        lemmas = arithmetic_lemmas([terms.mul(x, terms.resize(narrow, 4, is_signed))])
        assert _holds_for_all(terms.and_(*lemmas), [x, narrow])


def test_the_solver_reads_each_operation_as_the_terms_fold_it():
    generator, solver = random.Random(2), Solver(math.inf)
    half, tiny = terms.FloatFormat(5, 11), terms.FloatFormat(3, 5)
    x, y = terms.variable("x", 16), terms.variable("y", 16)
    names = "add sub mul udiv urem sdiv srem bit_and bit_or bit_xor shl lshr ashr ult slt concat"
    operations = [
        *(getattr(terms, name)(x, y) for name in names.split()),
        *(terms.overflows(op, x, y, s) for op in ("add", "sub", "mul") for s in (True, False)),
        terms.sign_extend(terms.extract(x, 3, 7), 12),
        *(terms.float_operation(op, 16, (half,), x, y) for op in ("fadd", "fmul", "fdiv")),
        terms.float_operation("fma", 16, (half,), x, y, x),
        terms.float_operation("fsqrt", 16, (half,), x),
        terms.float_operation("fround", 16, (half, "RTN"), x),
        terms.float_operation("fconvert", 8, (half, tiny), x),
        terms.float_operation(
            "float_to_int", 32, (half, True), terms.bit_and(x, terms.constant(0xDFFF, 16))
        ),
        *(terms.float_operation("int_to_float", 16, (half, s), x) for s in (True, False)),
    ]
    for _ in range(6):
        point = {
            variable: generator.choice([0, 3, 0x8000, 0xFFFF, generator.getrandbits(16)])
            for variable in (x, y)
        }
        results = [
            terms.equal(term, terms.constant(terms.evaluate(term, point.__getitem__), term.sort))
            for term in operations
        ]
        fixed = [terms.equal(term, terms.constant(value, 16)) for term, value in point.items()]
        assert solver.is_satisfiable([*fixed, *results])
        assert solver.is_satisfiable([*fixed, terms.not_(terms.and_(*results))]) is False
