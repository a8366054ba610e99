"""`functions=` on LLVM 22: a trace of some functions, held against the trace of all."""

import pickle
import re

import pytest
from compilers import clang_words
from oracles import CASES
from real_code import real

import passexplorer as px

# `scale` is inlined and deleted, `peek` gets a new signature, and `other` comes to call puts.
_SOURCE = """
int printf(const char *, ...);
int table[3];
static int scale(int x) { return x * 8; }
__attribute__((noinline)) static int peek(int *p) { return *p + 1; }
void other(int *a, int n) { for (int i = 0; i < n; i++) a[i] += table[0]; printf("hi\\n"); }
int sum(int *a, int n) {
  int total = 0;
  for (int i = 0; i < n; i++) total += scale(a[i]) + table[1];
  return total + peek(&n);
}
void last(int *a) { other(a, sum(a, 4)); }
"""
_COLUMNS = ["name", "scope", "function", "skipped"]


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    path = tmp_path_factory.mktemp("followed") / "sum.c"
    path.write_text(_SOURCE)
    return clang_words("-O3", "-g", "-c", path)


@pytest.fixture(scope="module")
def whole(command):
    return px.record(command, codegen=True)


@pytest.fixture(scope="module")
def followed(command):
    return px.record(command, functions="sum", codegen=True)


def steps_on(trace, function):
    data = trace.recording.data
    units = (data.step(number).functions for number in range(len(trace)))
    return [step for step, unit in zip(trace, units, strict=True) if not unit or function in unit]


def without_node_numbers(text):
    return re.sub(r"!\d+", "!", text)


def assert_follows(followed, whole, function):
    """The steps are those of the whole trace on the function, and leave it with the same text."""
    expected = steps_on(whole, function)
    assert [(s.name, s.unit) for s in followed] == [(s.name, s.unit) for s in expected]
    for step, counterpart in zip(followed, expected, strict=True):
        if step.function == function:
            assert step.changed == counterpart.changed or step.scope == "cgscc"
        if step.changed and function in counterpart.after.functions:
            texts = (without_node_numbers(s.after.text(function)) for s in (step, counterpart))
            assert next(texts) == next(texts)
    assert followed.final.module == whole.final.module
    assert followed.recording.repeats <= whole.recording.repeats


def test_it_has_the_steps_of_one_function_and_the_compilers_result(followed, whole):
    assert_follows(followed, whole, "sum")
    assert followed.assembly == whole.assembly
    assert set(followed.steps["function"].dropna()) == {"sum"}
    assert len(followed) < len(whole) / 2
    assert any("follows only sum" in hint for hint in followed.hints)


def test_other_functions_are_declarations_with_current_attributes(followed):
    assert followed.final.functions == ["sum"]
    with pytest.raises(px.InputError, match="follows only sum, so it has no code for 'other'"):
        followed.final.text("other")
    history = followed.recording.history
    texts = {
        state.name: history.listing(state).header
        for state in history.globals(followed.recording.data.final_version)
    }
    assert "scale" not in texts
    assert re.match(r"declare dso_local fastcc .*@peek\(i32.*memory\(none\)", texts["peek"])


def test_the_assembly_of_later_functions_is_not_taken_for_its_own(followed, whole):
    assert followed.cycles("sum").equals(whole.cycles("sum"))


def test_the_inliner_shows_its_edits_in_the_function_and_none_in_the_callee(followed):
    inline = next(s for s in followed if s.name == "inline" and s.changed)
    assert set(inline.edits["function"]) == {"sum"}


def test_remarks_are_those_of_the_function(followed, whole):
    columns = ["name", "kind", "message"]
    expected = whole.remarks.query("function == 'sum'")[columns]
    assert len(expected) > 3
    assert followed.remarks[columns].values.tolist() == expected.values.tolist()


def test_questions_have_the_same_answers_live_saved_and_pickled(followed, whole, tmp_path):
    def answers(trace):
        steps = [s for s in trace if s.function == "sum" and s.changed]
        combine = next(s for s in steps if s.name == "instcombine")
        return (
            combine.after.facts("sum").to_csv(),
            trace.final.module,
            len(combine.edits),
            len(combine.inside()),
        )

    followed.save(tmp_path / "sum.pxtrace")
    expected = answers(whole)
    assert answers(followed) == expected
    assert answers(pickle.loads(pickle.dumps(followed))) == expected
    reopened = px.read_trace(tmp_path / "sum.pxtrace")
    assert reopened.steps[_COLUMNS].equals(followed.steps[_COLUMNS])
    assert answers(reopened) == expected


@pytest.mark.parametrize("name", ["loop-vectorize", "block-placement"])
def test_skip_takes_the_numbers_of_the_trace_that_has_the_same_functions(followed, whole, name):
    def without_step(trace, **settings):
        step = next(s for s in trace if s.name == name and s.function == "sum")
        return px.run(trace.program, skip=[step], codegen=True, **settings).assembly

    assert without_step(followed, functions="sum") == without_step(whole) != whole.assembly


def test_a_step_has_only_its_own_output():
    program = px.from_source(px.from_source(_SOURCE, "c").ir)
    pipeline = "function(print<domtree>,print<loops>)"
    whole = px.run(program, pipeline)
    followed = px.run(program, pipeline, functions=["sum"])
    assert [s.output for s in followed] == [s.output for s in steps_on(whole, "sum")]


def test_a_failure_in_another_function_says_so():
    ir = (CASES / "instcombine-fixpoint.ll").read_text() + "\ndefine void @quiet() { ret void }\n"
    with pytest.raises(px.RunError, match="a function that this trace does not follow"):
        px.run(px.from_source(ir), "instcombine<verify-fixpoint>", functions="quiet")


def test_wrong_names_and_python_passes_are_refused(command):
    with pytest.raises(px.InputError, match=r"no function 'summ'.*Did you mean 'sum'"):
        px.record(command, functions="summ")

    @px.function_pass
    def nothing(function):
        pass

    with pytest.raises(px.PipelineError, match="Leave functions out"):
        px.run(px.example("licm"), [nothing], functions="f")


@pytest.mark.fast_detector
def test_the_two_detectors_agree(command, detector):
    detector("check")
    assert len(px.record(command, functions=["sum", "peek"], codegen=True)) > 300


@pytest.mark.matrix
@pytest.mark.parametrize("name", ["bmp-g", "containers"])
def test_functions_of_real_code(name):
    whole = px.run(real(name), codegen=True)
    for function in whole.initial.functions[::7]:
        assert_follows(px.run(real(name), codegen=True, functions=function), whole, function)
