"""The fast detector agrees with the reference detector, and both with what opt and llc print."""

import dataclasses
import itertools
import re

import numpy as np
import pytest
from matrix import in_matrix_except
from oracles import case, functions_in, llc, opt, renumbered, steps_named
from real_code import many_printfs
from unusual_code import KINDS, repeats, run_at_random, unusual

import passexplorer as px
from passexplorer.analysis.agreement import first_disagreement

_QUICK = ["computed-goto", "profiled", "amdgpu"]


_REPRESENTATIVE = ["exceptions", "funclets", "computed-goto", "openmp", "amdgpu", "asan"]


@pytest.mark.fast_detector
@pytest.mark.parametrize("kind", in_matrix_except(KINDS, _REPRESENTATIVE))
def test_they_agree_on_unusual_code_down_to_machine_code(kind, detector):
    detector("check")
    trace = px.run(unusual(kind), KINDS[kind][2], codegen=True)
    assert trace.steps.query("scope == 'machine'")["changed"].any()
    assert repeats(trace) == 0
    # Each of these is a replay, which must be found to take the same course.
    assert all(trace[len(trace) * n // 4 - 1].after.module for n in range(1, 5))
    assert len(trace.remarks)


@pytest.mark.fast_detector
@pytest.mark.parametrize("seed", in_matrix_except(range(48), range(15)))
def test_they_agree_under_random_pipelines(seed, detector):
    detector("check")
    trace = run_at_random(seed)
    assert trace.final.module if len(trace) < 2 else trace[len(trace) // 2].after.module


@pytest.mark.parametrize("kind", in_matrix_except(KINDS, _QUICK))
def test_after_each_step_the_functions_are_as_opt_prints_them(kind):
    program, pipeline = unusual(kind), KINDS[kind][2]
    printing = ["-disable-output", "-print-after-all", "-print-module-scope"]
    printed = opt(program, f"-passes={pipeline}", *printing)[1]
    dumps = re.split(r"; \*\*\* IR Dump After .* \*\*\*\n", printed)[1:]
    trace = px.run(program, pipeline)

    def plain(text):
        # The order of predecessors varies from one run of coro-split to the next.
        comments = " +; (preds =|No pred).*" if kind == "coroutine" else " +; No pred.*"
        return renumbered(re.sub(comments, "", text))

    for step, dump in zip(trace, dumps, strict=True):
        if step.changed or step.number % 20 == 0:
            theirs = functions_in(dump)
            for name in step.after.functions:
                assert plain(step.after.text(name, metadata=True)) == plain(theirs.pop(name)), step
            # LLVM keeps a dead function, without its code, until it has been through all the SCCs.
            assert all(text.endswith("{\n  unreachable\n}\n") for text in theirs.values()), step


def data_of(*arguments, **settings):
    return px.run(*arguments, **settings).recording.data


def test_the_comparison_notices_each_kind_of_difference():
    right = data_of(px.example("licm"), "mem2reg,no-op-function,loop-rotate")
    assert first_disagreement(right, right) is None

    def with_wrong(field, edit):
        edit(wrong := getattr(right, field).copy())
        return first_disagreement(dataclasses.replace(right, **{field: wrong}), right)

    def misspell(text):
        text[text.tobytes().rindex(b"phi")] = ord("f")

    def claim_a_change(steps):
        steps["changed"][2] = True

    def show_it_late(steps):
        steps["version_after"][0] = steps["version_before"][0]

    def drop_the_labels(numbers):
        links = right.nodes["links"].astype(int)
        ends = np.cumsum(links + right.nodes["children"])
        numbers[ends[links == 4] - 1] = 0

    assert re.match(r"after step \d+, loop-rotate.*\n.* fhi ", with_wrong("node_bytes", misspell))
    assert re.match("after step 2, .* in changed", with_wrong("steps", claim_a_change))
    assert with_wrong("steps", show_it_late).startswith("after step 0, mem2reg")
    assert "the edges of" in with_wrong("numbers", drop_the_labels)


@pytest.mark.parametrize("value", ["slow", "check:some", "reference:3"])
def test_an_unknown_detector_is_refused(value, detector):
    detector(value)
    with pytest.raises(px.PipelineError, match=f"PASSEXPLORER_DETECTOR is .* not '{value}'"):
        px.run(px.example("ssa"), "mem2reg")


@pytest.fixture(params=[pytest.param("fast", marks=pytest.mark.fast_detector), "reference"])
def _each_detector(request, detector):
    detector(request.param)


@pytest.mark.usefixtures("_each_detector")
class TestEachDetector:
    def test_unnamed_types_have_numbers_and_an_edited_node_shows(self):
        added = px.run(case("unnamed-type.ll"), "strip")[0].diff(metadata=True).added
        assert {"@0 = internal global %0 zeroinitializer", "!0 = !{ptr @0}"} <= set(added)

    def test_a_subprogram_that_coro_split_edits(self):
        trace = px.run(unusual("coroutine"), "coro-early,cgscc(coro-split)")
        [step] = (step for step in steps_named(trace, "coro-split") if step.changed)
        change = step.diff(metadata=True)
        was, now = (
            dict(re.findall(r"^(!\d+) = (distinct !DISubprogram.*)", "\n".join(side), re.MULTILINE))
            for side in (change.removed, change.added)
        )
        [edited] = was.keys() & now.keys()
        assert 'name: "squares"' in was[edited] != now[edited]

    def test_memory_operands_are_as_llc_prints_them(self):
        trace = px.run(program := case("memory-operand.ll"), [], codegen=True)
        [step] = steps_named(trace, "stack-coloring")
        printed = llc(program.ir, "-print-before=stack-coloring", "-print-after=stack-coloring")[1]
        ours = step.before.text(metadata=True) + step.after.text(metadata=True)
        theirs, recorded = (re.findall(r":: .*", renumbered(text)) for text in (printed, ours))
        assert [operand.count("noalias") for operand in recorded] == [1, 1, 0, 0]
        assert [re.sub(r"<\d+>", "", operand) for operand in recorded] == [
            re.sub(r"<\d+>", "", operand) for operand in theirs
        ]

    def test_a_pass_that_makes_the_same_text_again_has_changed_nothing(self):
        trace = px.run(unusual("exceptions"), ["strip-nonlinetable-debuginfo"] * 3)
        texts = [trace.initial.module, *(step.after.module for step in trace)]
        expected = [before != after for before, after in itertools.pairwise(texts)]
        assert list(trace.steps["changed"]) == expected
        assert (expected[0], expected[-1]) == (True, False)

    def test_a_function_at_the_address_of_one_that_was_erased(self):
        source = "".join(
            f"static int g{n}(int *p) {{ return *p; }} int f{n}(int x) {{ return g{n}(&x); }}\n"
            for n in range(20)
        )
        trace = px.run(px.from_source(source, "c"), "function(mem2reg),cgscc(argpromotion)")
        assert sum(step.changed for step in steps_named(trace, "argpromotion")) == 20
        assert {len(step.after.functions) for step in trace} == {40}

    def test_only_the_unnamed_function_that_was_inlined_goes(self):
        program = px.from_source(
            "define internal i32 @0() {\n  ret i32 1\n}\n"
            "define internal void @1() {\n  ret void\n}\n"
            "define i32 @f() {\n  %r = call i32 @0()\n  ret i32 %r\n}"
        )
        [step] = (step for step in px.run(program, "cgscc(inline)") if step.changed)
        assert step.after.functions == ["1", "f"]


def test_locations_outlast_the_merging_of_nodes_when_the_back_end_reads_the_module():
    plain, lowered = (px.run(unusual("coroutine"), "default<O1>", codegen=c) for c in (False, True))
    viewers = px.Viewer(plain), px.Viewer(lowered)
    one, other = (
        viewer._answers.answer(["ir", 1, "_Z3sumi", False])["value"] for viewer in viewers
    )
    assert one == other
    assert len({line[3] for line in one[0]["lines"]}) > 4


@pytest.mark.fast_detector
def test_what_is_logged_grows_in_proportion_when_passes_add_globals():
    def logged(count):
        data = data_of(many_printfs(count), "instcombine")
        assert data.steps["changed"].sum() == count
        return sum(table.nbytes for table in vars(data).values() if isinstance(table, np.ndarray))

    assert logged(800) < 4.2 * logged(200)


@pytest.mark.fast_detector
def test_an_alias_may_take_the_name_of_a_deleted_function(detector):
    detector("check")
    trace = px.run(case("twins.ll"), "mergefunc,instcombine", flags=["-mergefunc-use-aliases"])
    assert (trace[0].before.functions, trace[0].after.functions) == (["first", "second"], ["first"])
    assert "+@second = unnamed_addr alias i32 (i32), ptr @first" in trace[0].diff().text
    assert "-define i32 @second" in trace[0].diff().text
