"""Inferred copies, against tags that clones keep; and inlining, against the inliner's remarks."""

import functools
import itertools
import re
from collections import Counter, defaultdict

import pytest
from matrix import in_matrix
from oracles import EXAMPLES, opt
from real_code import real, real_trace

import passexplorer as px
from passexplorer.analysis.authors import Authors
from passexplorer.analysis.copies import copies_of, original_of
from passexplorer.analysis.inlining import absence, inlinings

INSTRUCTION = re.compile(r"^  (?![ \]]).*(?:\n(?:   +(?![ #])|  \]).*)*", re.MULTILINE)
TAG = re.compile(r", !tag !(\d+)")
# Tags are renewed before each of these, so that the copies of one instruction are told apart.
STAGES = [
    ("function(sroa,early-cse,instcombine,simplifycfg)", "cgscc(inline)"),
    ("function(sroa,early-cse)", "function(jump-threading)"),
    ("function(instcombine,simplifycfg)", "function(loop(loop-rotate))"),
    ("function(loop-mssa(licm))", "function(loop-mssa(simple-loop-unswitch<nontrivial>))"),
    ("function(simplifycfg,instcombine,loop(indvars))", "function(loop-unroll<O3;runtime>)"),
]


def tagged(ir):
    """The same IR, with a metadata node of its own on each instruction."""
    ir = TAG.sub("", ir)
    first, tags = max(map(int, re.findall(r"^!(\d+) =", ir, re.MULTILINE)), default=0) + 1, []

    def tag(match):
        tags.append(f'!{first + len(tags)} = !{{!"{first + len(tags)}"}}\n')
        return f"{match[0]}, !tag !{first + len(tags) - 1}"

    return px.from_source(INSTRUCTION.sub(tag, ir) + "".join(tags))


def bare(program):
    """Its IR without debug information, and without the names of its values and blocks."""
    return opt(program, "-S", "-passes=strip")[0]


def new_instructions(run):
    """Each instruction that a step made: the version after the step, its function, and itself."""
    history, seen = run.history, set()
    for state in history.between(0, run.data.last_version):
        for block in history.listing(state).blocks if state.is_defined else []:
            for instruction in block.instructions:
                if instruction.id not in seen and state.version > 1:
                    yield state.version, state.name, instruction
                seen.add(instruction.id)


def tag_of(instruction):
    return next(iter(TAG.findall(instruction.text)), None)


def verdicts(trace):
    """For each new instruction that is a clone, or is said to be: how the inference did."""
    run = trace.recording

    @functools.cache
    def instructions(function, version):
        (state,) = (
            candidate
            for candidate in run.history.states(run.history.entities_named(function), version)
            if candidate.name == function
        )
        return {e.id: e for block in run.history.listing(state).blocks for e in block.instructions}

    for version, function, copy in new_instructions(run):
        origin, name = original_of(run, function, copy.id), run.cached(Authors).name(version)
        if origin is None:
            if tag_of(copy):
                yield "missed", name, copy, None
            continue
        original = instructions(origin.function, origin.version)[origin.key]
        # A call loses its tag when it becomes an invoke, and what a pass made never had one.
        is_converted = " invoke " in copy.text and " invoke " not in original.text
        if not tag_of(copy) and (is_converted or not tag_of(original)):
            yield "unknown", name, copy, original
        else:
            yield "right" if tag_of(copy) == tag_of(original) else "wrong", name, copy, original


def whole_run(ir):
    return [px.run(tagged(ir), "default<O3>")]


def staged_runs(ir):
    for preparation, cloning in STAGES:
        trace = px.run(tagged(px.run(px.from_source(ir), preparation).final.module), cloning)
        ir = trace.final.module
        yield trace


@pytest.mark.parametrize(
    ("libraries", "runs", "is_bare"),
    [
        (["containers"], whole_run, False),
        in_matrix(["rects"], staged_runs, True),
        *(
            pytest.param(["rects", "bmp-g", "containers"], *variant, marks=pytest.mark.matrix)
            for variant in itertools.product([whole_run, staged_runs], [False, True])
        ),
    ],
)
def test_inferred_copies_have_their_originals_tags(libraries, runs, is_bare):
    precision, recall = (0.99, 0.9) if is_bare else (0.995, 0.97)
    counts = Counter()
    for program in [*map(px.example, EXAMPLES), *map(real, libraries)]:
        for trace in runs(bare(program) if is_bare else program.ir):
            counts.update(verdict for verdict, *_ in verdicts(trace))
    assert counts["right"] > 500
    assert counts["right"] >= precision * (counts["right"] + counts["wrong"]), counts
    assert counts["right"] >= recall * (counts.total() - counts["unknown"]), counts


def originals(trace):
    run = trace.recording
    created = ((function, instruction.id) for _, function, instruction in new_instructions(run))
    return {copy: original for copy in created if (original := original_of(run, *copy))}


def test_the_tags_play_no_part():
    ir = bare(px.example("calls"))
    plain = originals(px.run(px.from_source(ir), "default<O3>"))
    assert plain == originals(px.run(tagged(ir), "default<O3>")) != {}


def test_copies_are_the_other_way_round():
    trace, expected = real_trace("rects"), defaultdict(list)
    for copy, original in originals(trace).items():
        expected[original.function, original.key].append((original.step, *copy))
    assert len(expected) > 100
    for original, copies in expected.items():
        inferred = copies_of(trace.recording, *original)
        assert [(copy.step, copy.function, copy.key) for copy in inferred] == copies


def run(source, pipeline):
    return px.run(px.from_source(source), pipeline)


NESTED = """
define internal i32 @twice(i32 %x) {
  %sum = add i32 %x, %x
  ret i32 %sum
}
define internal i32 @outer(i32 %x) {
  %r = call i32 @twice(i32 %x)
  ret i32 %r
}
define i32 @main(i32 %x) {
  %a = call i32 @outer(i32 %x)
  %b = call i32 @twice(i32 %a)
  ret i32 %b
}
"""


def test_a_history_goes_on_through_copies_of_copies():
    trace = run(NESTED, "cgscc(inline),instcombine")
    plain, full = (
        trace.history("twice", "%sum", copies=with_copies) for with_copies in (False, True)
    )
    assert list(full) == [*plain, "function"] == ["step", "name", "event", "text", "function"]
    assert list(plain["event"]) == ["created", "deleted"]
    assert [(e.event, e.function, e.text.split()[0]) for e in full.itertuples()][:7] == [
        ("created", "twice", "%sum"),
        ("copied", "outer", "%sum.i"),
        ("copied", "main", "%sum.i"),
        ("deleted", "twice", "%sum"),
        ("created", "outer", "%sum.i"),
        ("copied", "main", "%sum.i.i"),
        ("deleted", "outer", "%sum.i"),
    ]
    assert list(full.query("name == 'instcombine'")["function"].unique()) == ["main"]


def test_a_specialised_function_has_copies():
    source = """
    define internal i32 @add(i32 %x, i32 %y) { %sum = add i32 %x, %y \n ret i32 %sum }
    define i32 @f(i32 %x) { %r = call i32 @add(i32 %x, i32 4) \n ret i32 %r }
    define i32 @g(i32 %x) { %r = call i32 @add(i32 %x, i32 %x) \n ret i32 %r }
    """
    trace = px.run(px.from_source(source), "ipsccp<func-spec>", flags=["-force-specialization"])
    copied = trace.history("add", "%sum", copies=True).query("event == 'copied'")
    assert list(copied["function"]) == ["add.specialized.1"]


def test_nothing_is_claimed_where_two_originals_fit():
    source = """
    define internal void @a(ptr %0) { store i32 1, ptr %0 \n ret void }
    define internal void @b(ptr %0) { store i32 1, ptr %0 \n ret void }
    define void @f(ptr %0) { call void @a(ptr %0) \n call void @b(ptr %0) \n ret void }
    """
    assert not originals(run(source, "cgscc(inline)"))
    assert len(originals(run(source.replace("call void @b", "call void @a"), "cgscc(inline)"))) == 2


@pytest.mark.parametrize("name", ["rects", "containers"])
def test_what_was_inlined_is_what_the_inliner_says(name):
    trace = real_trace(name)
    recording = trace.recording
    said = {
        (remark.step, *match.groups())
        for remark in trace.remarks.itertuples()
        if (match := re.match(r"'(.*?)' inlined into '(.*?)'", remark.message))
    }
    inferred = {
        (recording.cached(Authors).step(inlining.after), callee.name, inlining.caller.name)
        for inlining in inlinings(recording)
        for callee in inlining.callees
    }
    assert inferred == said != set()


CALLS_F = "define void @g() { call void @f() \n ret void }\n"
BODY = "void @f() { ret void }\n"


@pytest.mark.parametrize(
    ("source", "pipeline", "function", "text"),
    [
        (
            NESTED,
            "cgscc(inline)",
            "twice",
            "twice was inlined into outer and main, and step 2 (inline) deleted it.",
        ),
        (
            f"define internal {BODY}",
            "globalopt",
            "f",
            "step 0 (globalopt) deleted f, which nothing called directly.",
        ),
        (
            f"define internal {BODY}" + CALLS_F.replace("define", "define internal"),
            "globaldce",
            "f",
            "step 0 (globaldce) deleted f, along with g, which called it.",
        ),
        (
            f"define available_externally {BODY}{CALLS_F}",
            "elim-avail-extern",
            "f",
            "step 0 (elim-avail-extern) removed the body of f, which left a declaration.",
        ),
        (f"define internal {BODY}", "strip", "f", "step 0 (strip) renamed f to 0."),
        (f"define internal {BODY}", "strip", "0", "0 is called f until step 0 (strip) renames it."),
        (
            f"define {BODY}",
            "asan",
            "asan.module_ctor",
            "asan.module_ctor is only defined later, when step 0 (asan) makes it.",
        ),
    ],
)
def test_why_a_function_is_missing(source, pipeline, function, text):
    recording = run(f'target triple = "x86_64-linux-gnu"\n{source}', pipeline).recording
    reasons = [
        absence(recording, function, version) for version in (1, recording.data.last_version)
    ]
    assert set(reasons) == {None, (text, int(re.search(r"step (\d+)", text)[1]))}
    assert absence(recording, "never", 1) is None
