"""Modules that are put together from a recording, held against those of a replay."""

import random
import re

import pytest
from oracles import CASES, body
from real_code import real_trace

import passexplorer as px
from passexplorer.analysis.excerpt import Bodies, excerpt_of
from passexplorer.ir.declarations import declaration_of
from passexplorer.probes import analyses, value_facts
from passexplorer.probes.readable_ir import printed_by_llvm
from passexplorer.probes.value_facts import ValueRef
from passexplorer.probes.whole_module import rebuilt_module
from passexplorer.runners.replays import Replays
from passexplorer.store.points import Point


def _sample(trace, count):
    """Steps, in order, that changed one function of IR."""
    steps = [s for s in trace if s.changed and s.function and s.scope != "machine"]
    steps = [step for step in steps if step.function in step.after.functions]
    chosen = random.Random(len(trace)).sample(steps, min(count, len(steps)))
    return sorted(chosen, key=lambda step: step.number)


def _check_facts(trace, count):
    states = [(step.after.state, step.function) for step in _sample(trace, count)]
    refs = [ValueRef(state, state.find(function), -1) for state, function in states]
    for ref, replayed in zip(
        refs, value_facts.facts_from_replay(trace.recording, refs), strict=True
    ):
        assert value_facts.facts_from_recording(ref) == replayed, (ref.state.when, ref.function)


def _check_aliasing(trace, count):
    chooser = random.Random(1)
    for step in _sample(trace, count):
        state = step.after.state
        function = state.find(step.function)
        values = value_facts.values_of(trace.recording, function)
        accesses = [at for at, v in enumerate(values) if "load " in v.text or "store " in v.text]
        if len(accesses) > 1:
            asked = state, function, *chooser.sample(accesses, 2)
            assert value_facts.alias_from_recording(*asked) == value_facts.alias_from_replay(*asked)


@pytest.mark.parametrize(
    "name",
    ["every-part.ll", "rare-forms.ll", "unnamed-type.ll", "unnamed-blocks.ll", "computed-goto.c"],
)
def test_the_whole_module_is_that_of_a_replay(name):
    trace = px.run(CASES / name)
    steps = [step for step in trace if step.changed][::3][:4]
    printed = Replays(trace.recording).modules([Point(step.number, True) for step in steps])
    for step, module in zip(steps, printed, strict=True):
        assert body(rebuilt_module(step.after.state).text) == body(module)


def test_the_whole_module_holds_what_the_inliner_has_emptied():
    trace = px.record("clang-22 -O2 -g -c exceptions.cpp", cwd=CASES)
    last_on_scc = max(step.number for step in trace if step.scope == "cgscc")
    steps = [step for step in trace if step.name == "inline" and step.changed]
    steps += trace[last_on_scc : last_on_scc + 2]
    printed = Replays(trace.recording).modules([Point(step.number, True) for step in steps])
    assert "{\n  unreachable\n}" in printed[-2]
    assert [rebuilt_module(step.after.state).text for step in steps] == printed


@pytest.mark.parametrize(
    "command",
    [
        "clang-22 -O2 -g -c exceptions.cpp",
        "clang-22 -O3 -march=haswell -fveclib=libmvec -fdiscard-value-names -c kernel.c",
        "clang-22 -O2 --target=aarch64-linux-gnu -fno-builtin -c computed-goto.c",
    ],
)
def test_facts_and_aliasing_are_those_of_a_replay(command):
    trace = px.record(command, cwd=CASES)
    _check_facts(trace, 6)
    _check_aliasing(trace, 2)


@pytest.mark.matrix
@pytest.mark.parametrize("name", ["bmp-g", "containers", "stb"])
def test_facts_of_real_code_are_those_of_a_replay(name):
    _check_facts(real_trace(name), 150)
    _check_aliasing(real_trace(name), 4)


def _in_any_order(printout):
    """Addresses and attribute groups' numbers vary, and some printers sort by address or name."""
    lines = re.sub(r"0x[0-9a-f]+|#\d+|,", "", printout).splitlines()
    return sorted(sorted(line.split()) for line in lines)


@pytest.mark.matrix
@pytest.mark.parametrize("name", sorted(analyses.LOCAL_PRINTERS))
def test_a_local_printer_says_of_an_excerpt_what_it_does_of_the_module(name):
    trace = real_trace("rects")
    step = [step for step in trace if step.name == "licm" and step.changed][-1]
    asked = step.after.state, analyses._find_printer(trace.recording, name), step.function
    texts = analyses._print_from_recording(*asked), analyses._print_with_lent_names(*asked)
    ours, theirs = (_in_any_order(printout.text) for printout in texts)
    assert ours == theirs


_CHAIN = """
static int table[4] = {1, 2, 3, 4};
int unrelated(int x) { return x * 3; }
__attribute__((noinline)) static int leaf(int i) { return table[i & 3]++; }
__attribute__((noinline)) static int middle(int i) { return leaf(i) + 1; }
int top(int i) { return middle(i) * 2; }
"""


def test_an_excerpt_has_only_what_its_functions_reach():
    trace = px.run(px.from_source(_CHAIN, "c", args=["-g"]))
    state = trace.final.state
    for bodies, defined, declared in [
        (Bodies.NONE, {"top"}, {"middle"}),
        (Bodies.CALLEES, {"top", "middle"}, {"leaf"}),
        (Bodies.REACHABLE, {"top", "middle", "leaf"}, set()),
    ]:
        excerpt = excerpt_of(state, ["top"], bodies=bodies)
        assert (set(excerpt.definitions), set(excerpt.declarations)) == (defined, declared)
        text = printed_by_llvm(trace.recording, excerpt)
        assert "unrelated" not in text
        assert 'DISubprogram(name: "top"' in text
        assert ("[i32 1, i32 2, i32 3, i32 4]" in text) == (bodies is Bodies.REACHABLE)


@pytest.mark.parametrize(
    "settings", [{}, {"pipeline": "sroa"}, {"pipeline": "sroa", "codegen": True}]
)
def test_costs_follow_the_relocation_model_of_the_run(settings, tmp_path):
    source = "static int table[9]; int f(long i) { return table[i]++; }"
    trace = px.run(px.from_source(source, "c", args=["-fPIC"]), **settings)
    _check_facts(trace, 2)
    trace.save(tmp_path / "run.pxtrace")
    assert px.read_trace(tmp_path / "run.pxtrace").final.facts().equals(trace.final.facts())


def test_a_phi_keeps_both_its_flags_and_its_location():
    source = "float f(float *a, int n) { float s = 0; while (n--) s += a[n]; return s; }"
    trace = px.run(px.from_source(source, "c", args=["-ffast-math"]))
    snapshot = next(step for step in trace if step.name == "sroa").after
    assert re.search(r"= phi [a-z ]*nsz .*, !dbg", snapshot.module)
    assert rebuilt_module(snapshot.state).text == snapshot.module
    assert re.search("= phi [a-z ]*nsz", snapshot.analysis("cost-model", steady_numbers=True))


def test_a_static_function_is_not_taken_for_the_library_function_of_its_name():
    source = "static double fabs(double x) { return x; } double f(double x) { return fabs(x); }"
    _check_facts(px.run(px.from_source(source, "c", args=["-w"]), "sroa"), 2)


def test_a_declaration_keeps_attributes_and_drops_what_needs_a_body():
    header = (
        'define internal fastcc i32 @f(i32 %x) unnamed_addr nounwind "a"=" comdat !1 " '
        "comdat($g) align 2 personality ptr @p !dbg !7 {"
    )
    assert declaration_of(header) == (
        'declare dso_local fastcc i32 @f(i32 %x) unnamed_addr nounwind "a"=" comdat !1 " align 2'
    )
