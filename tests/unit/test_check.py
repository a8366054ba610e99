"""How an answer is marked."""

import numpy as np
import pytest

import passexplorer as px
from passexplorer.course import check, one_pass, passes_in, require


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
        (["a", "c", "d"], {"a", "b"}, "2 too many, and 1 missing."),
        (3, {"a"}, "1 too many, and 1 missing."),
        ("a b", "a", "The answer is one name."),
        ("5", 6, "LLVM found something else."),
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
