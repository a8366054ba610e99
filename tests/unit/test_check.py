"""How an answer is marked."""

import itertools
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import passexplorer as px
from passexplorer.course import check, one_of, one_pass, passes_in, require


@pytest.mark.parametrize(
    ("answer", "truth"),
    [
        ("%if.end", "if.end"),
        ("ret i32 1", "ret i32 1"),
        ("6", "6"),
        ("a, %b", {"a", "b"}),
        (("b", "a"), frozenset({"%a", "%b"})),
        ([], set()),
        ([2, 1], {1, 2}),
        ("6", np.int64(6)),
        (" -1.5", -1.5),
        ("No", np.False_),
        (1, True),
        ("[1, 2]", [1, 2]),
        ("30", lambda number: number > 20),
        ("30", lambda text: text == "30"),
        ("x", lambda _: "any true value"),
    ],
)
def test_a_right_answer_however_it_is_typed(answer, truth, capsys):
    mark = check(answer, truth)
    assert (bool(mark), mark + 1, repr(mark)) == (True, 2, "True")
    assert capsys.readouterr().out == "✓ Right.\n"


@pytest.mark.parametrize(
    ("answer", "truth", "words"),
    [
        (
            ["a", "c", "d"],
            {"a", "b"},
            "Your answer has 2 items that do not belong there, and is missing 1 item.",
        ),
        (3, {"a"}, "Your answer has 1 item that does not belong there, and is missing 1 item."),
        ("a b", "a", "The answer is one name."),
        ("5", 6, "The right answer is something else."),
        ("", 6, "The answer is a number."),
        (np.array([6, 6]), 6, "The answer is a number."),
        (True, 1, "The answer is a number."),
        (None, False, "The answer is True or False."),
        ("x", lambda _: False, "That does not do what the exercise asks."),
        ("x", lambda _: require(False, "Too long."), "Too long."),
        ("x", lambda number: number + 1, "Trying it raised TypeError"),
        ("gnv", lambda name: px.run(px.example("gvn"), name), "Did you mean 'gvn'"),
    ],
)
def test_a_wrong_answer_is_told_why(answer, truth, words, capsys):
    mark = check(answer, truth)
    assert (bool(mark), mark + 1, repr(mark)) == (False, 1, "False")
    said = capsys.readouterr().out
    assert said.startswith("✗ Not yet. ")
    assert words in said


def test_no_answer_is_false_and_is_not_tried(capsys):
    assert not check(..., pytest.fail)
    assert "three dots" in capsys.readouterr().out


def test_passes_are_counted_as_llvm_reads_them():
    typed = [
        "function(add_sroa_pass, loop-mssa(licm))",
        "simplifycfg<no-keep-loops,forward-switch>",
    ]
    assert passes_in(typed) == ["sroa", "licm", "simplifycfg"]
    assert one_pass("-instcombine") == "instcombine"
    for wrong, words in (("", "not 0"), ("dce dce", "not 2"), ("dce,Os", "whole pipeline")):
        with pytest.raises(px.Error, match=words):
            one_pass(wrong)


EDGES = {("entry", "for.cond"), ("for.cond", "for.end")}
COUNTS = pd.Series({"add": 2, "load": 3})
# Each truth, with answers that are right and answers that are wrong.
PLAIN_TRUTHS = [
    (
        "%for.body",
        ["for.body", "%for.body", "for.body:", "label %for.body", ["for.body"], "`%for.body`"],
        ["@for.body", "for.bod", "for.body for.end", "%For.Body", "", None, [], True, 0],
    ),
    ("for.cond", ["for.cond:", "%for.cond", "'for.cond'", "['for.cond']"], ["for_cond", "cond"]),
    ("MayAlias", ["mayalias", "may alias", "MAY_ALIAS"], ["MustAlias", "alias", "may"]),
    ("yes", ["%yes", "Yes", True], ["true", 1, False]),
    ({"n.addr#2", "a[0]"}, ["%a[0], %n.addr#2"], ["a[0] n.addr#1", "a[1] n.addr#2"]),
    ("n", ["%n"], ["N", "no"]),
    ("%3", [3, "3", "%3"], [4, 3.5, "@3"]),
    ('%"a name"', ['%"a name"'], ["a", "name"]),
    ("loop-rotate", ["LoopRotatePass", "-loop-rotate", "loop rotate"], ["licm", "loop-rotate,dce"]),
    (
        "%r = sub i32 %x, %y",
        ["  %r=sub i32 %x,%y", "%r = SUB i32 %x, %y"],
        ["%r = sub i32 %y, %x", "%r = sub i32 %X, %y", "%r = sub i32 %x, @y"],
    ),
    ("ret i32 1", ["ret  i32 1"], ["ret i32 10", "ret i32 -1", "ret i321"]),
    (1000, ["1,000", "1_000", "1e3", "0x3e8", "i32 1000", [1000], 1000.0], ["1.000", 1000.0001]),
    (np.int8(-3), ["\u22123", -3.0, np.array(-3)], [3, 253, "%3", "inf", "1/0"]),
    (2**63 + 1, [str(2**63 + 1)], [2**63, float(2**63)]),
    (1e15, [10**15], [10**15 + 1]),
    (0.1 + 0.2, [0.3, "3/10", "30%", Fraction(3, 10), Decimal("0.3")], [0.31, 0.3001, "30"]),
    (np.float32(0.1), [0.1, np.float32(0.1)], [0.11]),
    (0.0, [0, "-0.0"], [1e-30, False, "", None]),
    (float("inf"), ["inf"], ["-inf", "nan", 1e308]),
    (np.array(True), ["Yes.", "TRUE", 1], ["no", 2, "maybe", []]),
    (None, [None, "None"], [0, False, "entry"]),
    (
        ["a", "b", "c"],
        [["c", "a", "b"], {"a", "%b", "c"}, "c b a", "{%a, %b, %c}", "a, b and c", "a -> b -> c"],
        ["abc", ["a", "b"], ["a", "b", "c", "c"], "c -> b -> a", {"a": 1, "b": 1, "c": 1}],
    ),
    (["add", "add", "mul"], ["mul add add"], ["add mul", "add mul mul", {"add", "mul"}]),
    (["add", "and", "or"], ["add and or", "or, and, add"], ["add or"]),
    ({"a", "b"}, ["a a b", "a and b", "a;b", "a\nb"], ["a a", "a, b, and"]),
    ({"sum", "Sum"}, ["Sum sum"], ["sum sum", "sum SUM"]),
    (["ret i32 1", "br label %a"], ["br label %a\nret i32 1"], ["ret i32 1"]),
    ((3, 5), [[3, 5], "3, 5", "(3 5)"], [(5, 3), {3, 5}, 35]),
    ([True, False], ["yes no"], [[False, True]]),
    (np.array([1, 2, 3]), [[1, 2, 3], range(1, 4)], [[3, 2, 1], [1, 2]]),
    (np.array([[1, 2], [3, 4]]), [[[1, 2], [3, 4]]], [[[2, 1], [3, 4]], [1, 2, 3, 4]]),
    (np.array(["x", "y"]), [["y", "x"]], [["x"]]),
    (pd.Index(["%x", "%y"]), ["y x", pd.Series(["y", "x"])], ["x", "x y z"]),
    (pd.Series(["x", "y"], index=[7, 9]), ["y x", {"x", "y"}], [[7, 9], "x"]),
    (pd.Series([4], index=[7]), [4, "4", [4]], [7, [4, 4]]),
    (pd.Series([None]), [None, "none"], [[], "x"]),
    (pd.Series(["x", None]), [["x", None]], [["x"]]),
    (COUNTS, [{"load": 3, "add": 2}, [2, 3], COUNTS[::-1]], [[3, 2], {"add": 3, "load": 2}]),
    (
        EDGES,
        [
            [["for.cond", "for.end"], ("%entry", "for.cond:")],
            "entry -> for.cond, for.cond -> for.end",
            "(entry, for.cond) (for.cond, for.end)",
            "entry for.cond; for.cond for.end",
            {"entry": "for.cond", "for.cond": "for.end"},
        ],
        [
            {("for.cond", "entry"), ("for.cond", "for.end")},
            "for.cond -> entry, for.cond -> for.end",
            "entry for.cond for.end",
            [{"entry", "for.cond"}, {"for.cond", "for.end"}],
        ],
    ),
    ({("a", "b")}, [("a", "b"), "a -> b", "(a, b)"], [("b", "a"), "b -> a", "a"]),
    (pd.DataFrame(sorted(EDGES)), [EDGES], [{("entry", "for.end")}]),
    ([{"a", "b"}, {"c"}], [[["c"], ["b", "a"]], "{a, b} {c}"], [[["a"], ["b", "c"]], "a b c"]),
    (
        {"%x": 1, "y": ["p", "q"]},
        [{"y": "q p", "x": "1"}, "x: 1, y: [q, p]", [("x", 1), ("y", {"p", "q"})]],
        [{"x": 1}, {"x": 2, "y": "p q"}, {"x": 1, "y": "p q", "z": 0}, ["x", "y"], 1],
    ),
    *(
        (empty, [[], set(), {}, (), "", "none", "{}", "set()", None], [0, False, "a", "->"])
        for empty in ([], set(), {}, pd.Series([]), np.array([]))
    ),
    ({"none"}, ["none", "%none"], ["", [], None]),
]


def assert_marks(truth, right, wrong, capsys):
    assert [answer for answer in right if not check(answer, truth)] == []
    assert [answer for answer in wrong if check(answer, truth)] == []
    assert "raised" not in capsys.readouterr().out


@pytest.mark.parametrize(("truth", "right", "wrong"), PLAIN_TRUTHS)
def test_each_kind_of_truth(truth, right, wrong, capsys):
    assert_marks(truth, [truth, *right], wrong, capsys)


OBJECTS = """
@x = global i32 0
define i32 @_ZN4Cart5totalEi(i32 %x, i32 %X) {
entry:
  %sum = sub i32 %x, 7
  %first = add i32 %x, %X
  %second = add i32 %x, %X
  store i32 %sum, ptr @x
  br label %loop
loop:
  %0 = icmp eq i32 %x, 0
  br i1 %0, label %loop, label %done
done:
  ret i32 %sum
}
define void @other() {
entry:
  ret void
}"""


def test_truths_that_are_objects_of_the_ir(capsys):
    trace = px.run(px.from_source(OBJECTS), "dce,instsimplify")
    function, later = trace.initial.function("total"), trace.final.function("total")
    other = trace.initial.function("other")
    entry, loop, done = function.blocks
    difference, first, _, store, _, unnamed, *_ = function.instructions
    for truth, right, wrong in [
        (entry, ["entry:", "%ENTRY", later.blocks[0], [entry]], [loop, other.blocks[0], "@entry"]),
        (function.arguments[0], ["x", "i32 %x"], ["X", "@x", "i8 %x", store.operands[1]]),
        (store.operands[1], ["@x", "x"], ["%x"]),
        (difference, ["sum", "%sum = sub i32 %x, 7", "sub i32 %x,7"], ["sub i32 7, %x", "sub"]),
        (first, ["first"], ["add i32 %x, %X", "%second = add i32 %x, %X"]),
        (store, ["store i32 %sum, ptr @x", later.instructions[1]], ["", "sum", "store"]),
        (unnamed, [0, "%0"], [1, False]),
        (difference.operands[1], [7, "i32 7"], [8, "%7"]),
        (function, ["total", "Cart::total(int)", "@_ZN4Cart5totalEi", later], ["other", "Cart"]),
        (other, ["other()", "@other"], ["%other"]),
        (function.loops[0], ["loop", loop, later.loops[0]], ["done"]),
        (loop.successors, ["done loop", [done, loop]], ["done", "done -> loop"]),
        ({(loop, done)}, ["loop -> done"], ["done -> loop"]),
        ({entry: {difference}, done: set()}, [{"entry": "sum", "done": []}], [{"entry": "sum"}]),
        ({"entry", "done"}, [[done, entry]], [[loop, entry]]),
        (difference.text, [difference], [first]),
        (trace[0], ["DCE", "DCEPass", 0, trace[0]], ["adce", 1, trace[2], "dce<a>,gvn", ""]),
        (trace[:2], ["instsimplify, dce"], ["dce dce"]),
    ]:
        assert_marks(truth, [truth, *right], wrong, capsys)


def test_no_two_passes_are_taken_for_each_other():
    names = px.passes().query("kind == 'transform' and scope != 'machine'")["name"].unique()
    assert [one_of(name, names) for name in names[::9]] == list(names[::9])


def test_order_matters_when_the_lecturer_says_so(capsys):
    assert check("a b", ["a", "b"], ordered=True)
    assert not check("b a", ["a", "b"], ordered=True)
    assert "their order matters" in capsys.readouterr().out
    assert not check({"a", "b"}, ["a", "b"], ordered=True)
    assert "a set has none" in capsys.readouterr().out
    assert check([5, 3], (3, 5), ordered=False)
    assert not check({"k": [2, 1]}, {"k": [1, 2]}, ordered=True)


def test_a_number_may_be_out_by_the_tolerance(capsys):
    assert not check(0.33, 1 / 3)
    assert "more digits" in capsys.readouterr().out
    assert check("1/3", 1 / 3)
    assert check(0.33, 1 / 3, tolerance=0.005)
    assert not check(0.32, 1 / 3, tolerance=0.005)
    # 1.1 is near both, and must leave 1.0 to the 0.9.
    assert check([1.1, 0.9], [1.0, 1.2], tolerance=0.1)


def test_a_generator_is_the_same_truth_each_time():
    names = (name for name in "ab")
    assert [check(answer, names) for answer in ("b a", "b a", [])] == [True, True, False]


def used_up_generator():
    names = (name for name in "ab")
    list(names)
    return names


@pytest.mark.parametrize(
    ("truth", "options", "words"),
    [
        (object(), {}, "truth is a value of type object"),
        ([1, px.Limits()], {}, "truth holds a value of type Limits"),
        (..., {}, "three dots"),
        (COUNTS.to_frame(), {}, "reset_index"),
        (itertools.count(), {}, "may not end"),
        (used_up_generator(), {}, "used up"),
        ({1, 2}, {"ordered": True}, "not a set"),
        (1, {"tolerance": -1}, "from 0 up"),
        (lambda: 1, {}, "as its one argument"),
        (lambda _: (yield), {}, "every answer"),
        (int, {}, "is a class"),
        (px.function_pass(lambda _: None), {}, "is a pass"),
        (lambda _: True, {"ordered": True}, "do nothing"),
    ],
)
def test_the_lecturer_is_told_of_an_unusable_truth_before_any_answer(truth, options, words):
    with pytest.raises(px.InputError, match=words):
        check(..., truth, **options)


def test_a_function_is_also_given_the_plain_spelling():
    for answer in ("%q", "q:", " q", "'q'"):
        assert check(answer, lambda name: name == "q")
    assert check("REASSOC", lambda flag: flag == "reassoc")
    assert not check("Q", lambda name: name == "q")
    assert not check("%Sum", lambda name: name == "sum")
    assert one_of("q", ["%p", "%q"]) == "%q"
    assert one_of("sum", ["Sum", "sum"]) == "sum"
    with pytest.raises(px.Error, match="is one of p"):
        one_of("r", ["p", "q"])


def test_a_wrong_verdict_is_no_true_result(capsys):
    def constant(number):
        return px.from_source(f"define i8 @f() {{\n  ret i8 {number}\n}}")

    assert not check(2, lambda number: px.validate(constant(1), constant(number)))
    assert "is wrong" in capsys.readouterr().out
    for other in (
        "define i16 @f() {\n  ret i16 1\n}",
        'target datalayout = "E"\n' + constant(2).ir,
    ):
        assert not check(px.from_source(other), lambda program: px.validate(constant(1), program))
        assert "cannot take the place of the old" in capsys.readouterr().out


def test_an_answer_that_raises_is_shown_its_own_line(capsys):
    def helper(numbers):
        return pd.Series(numbers).loc["missing"]

    def students(numbers):
        return helper(numbers) + 1

    def between(function):
        return function([1])

    assert not check(students, lambda function: between(function) == "the secret")
    said = capsys.readouterr().out.splitlines()
    assert said[0] == "✗ Not yet. Trying it raised KeyError: 'missing'"
    assert f"line {students.__code__.co_firstlineno + 1}, in students" in said[1]
    assert said[2::2] == [
        "    return helper(numbers) + 1",
        '    return pd.Series(numbers).loc["missing"]',
    ]
    assert len(said) == 5

    def endless(number):
        return endless(number)

    assert not check(endless, lambda function: function(1))
    assert len(capsys.readouterr().out.splitlines()) == 3
    assert not check((1 // number for number in [0]), [1])
    assert "1 // number" in capsys.readouterr().out
    assert not check(lambda: px.example("nonesuch"), lambda function: function())
    assert 'px.example("nonesuch")' in capsys.readouterr().out


def test_one_of_offers_the_choice_that_was_nearly_spelled():
    with pytest.raises(px.Error, match=r"Did you mean 'legalize'\?$"):
        one_of("legalise", ["build", "combine", "select", "schedule", "legalize"])


def test_a_function_that_is_not_a_pass_is_named(capsys):
    def undecorated(function):
        pass

    check(undecorated, lambda answer: px.run(px.example("ssa"), [answer]))
    assert "Not yet. undecorated is not a pass. Put @px.function_pass" in capsys.readouterr().out
