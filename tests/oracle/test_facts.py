"""Facts, held against LLVM's printers, and against what the code computes."""

import random
import re

import numpy as np
import pandas as pd
import pytest
from oracles import CASES, case, opt, steps_named
from real_code import real_trace

import passexplorer as px
from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.provenance import Provenance, keys_called
from passexplorer.ir.lent_names import local_at, locals_of
from passexplorer.ir.recorded import RecordedModule
from passexplorer.probes.overlays import notes_on


def printed(snapshot, printer, function):
    """By opt itself, with each value named as our text names it."""
    names = {}
    module = snapshot.module
    theirs = re.search(rf"^define [^@]*@{function}\(.*?^}}", module, re.M | re.S)[0]
    for a, b in zip(
        *(re.findall(r"^  (%[\w.]+) = ", text, re.M) for text in (theirs, snapshot.text(function))),
        strict=True,
    ):
        names[a] = b
    # The other functions stay, as declarations.
    module = re.sub(
        rf"^define (?![^@]*@{function}\()(?:internal )?(.*?)"
        rf"(?: personality .*?)?(?: !dbg !\d+)? {{\n.*?^}}",
        r"declare \1",
        module,
        flags=re.M | re.S,
    )
    passes = f"-passes=function({printer})"
    text = opt(px.from_source(module), "-disable-output", passes)[1]
    return re.sub(r"%[\w.]+", lambda m: names.get(m[0], m[0]), text)


@pytest.fixture(scope="module")
def blocked():
    return px.run(CASES / "blocked.c")


def _snapshots(trace, function):
    changes = [step for step in trace if step.changed and step.function == function]
    return [changes[0].after, changes[len(changes) // 2].before, trace.final]


def check_against_printers(snapshot, function):
    facts = snapshot.facts(function)
    facts = facts[~facts.index.duplicated()]
    evolutions = re.findall(
        r"^  (%[\w.]+) = .*\n  -->  (.*?) U: ",
        printed(snapshot, "print<scalar-evolution>", function),
        re.M,
    )
    assert dict(evolutions) == facts.scev.dropna().to_dict()

    costs = printed(snapshot, "print<cost-model>", function)
    printed_costs = re.findall(r"cost of (\d+) for instruction: ", costs)
    assert [*map(int, printed_costs)] == list(snapshot.facts(function).cost.dropna())

    masks = re.findall(
        r"^DemandedBits: 0x(\w+) for   (%[\w.]+) = ",
        printed(snapshot, "print<demanded-bits>", function),
        re.M,
    )
    for mask, name in masks:
        assert (
            int(facts.demanded_bits[name], 2) % 2**64 == int(mask, 16) % 2**64
            or len(facts.demanded_bits[name]) > 64
        )

    blocks = snapshot.facts(function, of="blocks")
    often = re.findall(r"float = ([\d.e+-]+),", printed(snapshot, "print<block-freq>", function))
    assert list(blocks.frequency) == pytest.approx([*map(float, often)], rel=1e-3, abs=1e-6)

    edges = snapshot.facts(function, of="edges").groupby(["source", "target"], sort=False)
    shares = re.findall(
        r"edge (\S+) -> (\S+) .* = ([\d.]+)%", printed(snapshot, "print<branch-prob>", function)
    )
    theirs = {(a, b): float(share) / 100 for a, b, share in shares}
    assert list(edges.probability.sum()) == pytest.approx(list(theirs.values()), abs=1e-4)

    walked = printed(snapshot, "print<memoryssa-walker>", function)
    writes = dict(re.findall(r"^; (\d+) = MemoryDef.*\n +(.*?)(?:, !.*| #\d+.*)?$", walked, re.M))
    for clobber, name in re.findall(
        r"^; MemoryUse.* clobbered by (\S+).*\n  (%[\w.]+) = ", walked, re.M
    ):
        expected = writes.get(
            clobber, "liveOnEntry" if clobber == "liveOnEntry" else "MemoryPhi in"
        )
        assert facts.clobber[name].startswith(expected)


@pytest.mark.parametrize("function", ["sum", "fill", "gather", "two"])
def test_facts_agree_with_the_printers(blocked, function):
    for snapshot in _snapshots(blocked, function):
        check_against_printers(snapshot, function)


@pytest.mark.matrix
def test_on_stb_image():
    final = real_trace("stb").final
    leaves = [
        name
        for name in final.functions
        if not re.search(r"call .*@(?!llvm)|, ptr @stb", final.text(name))
    ]
    for name in leaves[:12]:
        check_against_printers(final, name)


def test_trip_counts_and_exit_values():
    source = "int f(int *a) { int i = 0; for (; i < 10; i++) a[i] = 0; return i; }"
    final = px.run(px.from_source(source, "c"), "sroa,loop-rotate").final
    assert list(final.facts(of="loops").iloc[0]) == [10, 10, "9", "9"]
    assert list(final.facts().loc["%inc", ["range", "exit_value"]]) == ["[1, 10]", "10"]
    with pytest.raises(px.InputError, match="Did you mean 'loops'"):
        final.facts(of="loop")


_OPERATIONS = [
    "add",
    "sub",
    "mul",
    "and",
    "or",
    "xor",
    "shl",
    "lshr",
    "ashr",
    "udiv",
    "urem",
    "sdiv",
]


def _random_function(dice, count):
    """It stores each value, so a call shows them all. None is poison."""
    lines, values = [], ["%x", "%y"]
    for number in range(count):
        operation, a = dice.choice(_OPERATIONS), dice.choice(values[-4:])
        b = dice.choice([dice.choice(values), dice.randrange(256), dice.randrange(256)])
        if operation[-3:] in ("shl", "shr", "div", "rem"):
            b = dice.randrange(1, 8)
        lines += [
            f"%v{number} = {operation} i8 {a}, {b}",
            f"%p{number} = getelementptr i8, ptr %out, i64 {number}",
            f"store i8 %v{number}, ptr %p{number}",
        ]
        values.append(f"%v{number}")
    body = "\n".join(lines)
    return f"define void @one(i8 %x, i8 %y, ptr %out) {{\n{body}\nret void\n}}"


_DRIVER = """
define void @all(ptr %table) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = trunc i32 %i to i8
  %high = lshr i32 %i, 8
  %y = trunc i32 %high to i8
  %out = getelementptr [16 x i8], ptr %table, i32 %i
  call void @one(i8 %x, i8 %y, ptr %out)
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, 65536
  br i1 %done, label %exit, label %loop
exit:
  ret void
}"""


@pytest.mark.parametrize("seed", range(12))
def test_known_bits_and_ranges_hold_for_every_input(seed):
    initial = px.run(px.from_source(_random_function(random.Random(seed), 16) + _DRIVER), []).final
    table = np.zeros((65536, 16), np.uint8)
    initial.call("all", table)
    facts = initial.facts("one").loc[[f"%v{number}" for number in range(16)]]
    assert (facts.known_bits != "????????").any()
    for seen, (_, fact) in zip(table.T, facts.iterrows(), strict=True):
        ones, known = (
            int(fact.known_bits.replace("0", zero).replace("?", "0"), 2) for zero in "01"
        )
        assert ((seen & known) == ones).all()
        for values, text in ((seen, fact.range), (seen.view(np.int8), fact.signed_range)):
            least, most = map(int, text.strip("[]").split(", "))
            assert least <= values.min() <= values.max() <= most


_POINTERS = """
@g = global i32 0
define i32 @f(ptr %p, ptr noalias %q) {
  %next = getelementptr i8, ptr %p, i64 4
  %half = getelementptr i8, ptr %p, i64 2
  %same = getelementptr i8, ptr %p, i64 0
  store i32 0, ptr %p
  store i32 0, ptr %q
  store i32 0, ptr %next
  store i32 0, ptr %half
  store i32 0, ptr %same
  %r = load i32, ptr @g
  ret i32 %r
}"""


def test_alias_agrees_with_aa_eval():
    program = px.from_source(_POINTERS)
    said = opt(program, "-disable-output", "-passes=aa-eval", "-print-all-alias-modref-info")[1]
    pairs = re.findall(r"(\w+Alias).*:\ti32\* (\S+), i32\* (\S+)", said)
    final = px.run(program, []).final
    assert {kind for kind, *_ in pairs} == {"NoAlias", "MayAlias", "PartialAlias", "MustAlias"}
    assert [final.alias("f", a, b) for _, a, b in pairs] == [kind for kind, *_ in pairs]
    assert px.run(program, [], aa_pipeline="").final.alias("f", "%p", "%q") == "MayAlias"
    with pytest.raises(px.InputError, match=r"has no value '%nxt'.*%next"):
        final.alias("f", "%p", "%nxt")


def test_a_values_facts_over_the_steps(blocked):
    course = blocked.facts("sum", "%inc")
    assert pd.isna(course.step[0])
    assert list(course.name[1:]) == ["sroa", "loop-rotate"]
    for step, scev in zip(course.step[1:], course.scev[1:], strict=True):
        assert blocked[step].after.facts("sum").scev["%inc"] == scev


def test_a_name_is_found_as_if_the_whole_function_were_followed(blocked):
    run = blocked.recording
    whole = Provenance(run, "sum")
    several = 0
    for event in {change for key, events in whole.events.items() if key for change in events}:
        if event.kind in ("created", "changed") and event.text:
            for value in (event.text, event.text.partition(" = ")[0]):
                for version in (None, event.version):
                    keys = keys_called(run, "sum", value, version)
                    assert list(keys) == whole.called(value, version), (value, version)
                    several += len(keys) > 1
    assert several


def test_a_position_is_the_same_with_no_decoding(blocked):
    history = blocked.recording.history
    for state in history.life(history.entities_named("fill")[0])[0]:
        values = locals_of(listing := history.listing(state))
        assert [local_at(listing, at) for at in range(len(values))] == values
        inside = [local.key for local in values if local.key]
        assert [history.position(state, key) for key in inside] == list(range(len(inside)))
        assert history.position(state, state.entity) is None


def test_instructions_that_hand_a_name_on_are_listed_in_turn():
    program = px.from_source("""define i32 @f(i32 %x) {
      %y = mul i32 %x, 8
      ret i32 %y
    }""")
    trace = px.run(program, "instcombine")
    course = trace.facts("f", "%y")
    assert list(course.text) == ["%y = mul i32 %x, 8", "%y = shl i32 %x, 3"]
    assert list(trace.facts("f", "%y", at=trace.initial).text) == ["%y = mul i32 %x, 8"]
    assert set(trace.facts("f", "%x").text) == {"i32 %x"}


def test_values_that_are_there_at_once_each_have_their_own_facts():
    program = px.from_source("""define void @f(ptr %p) {
      %unused = add i8 1, 1
      store i8 0, ptr %p, align 1
      store i8 0, ptr %p, align 1
      ret void
    }""")
    course = px.run(program, "dce").facts("f", "store i8 0, ptr %p, align 1")
    assert list(course.text) == ["store i8 0, ptr %p, align 1"] * 2


def test_alias_parses_no_function_and_keeps_versions_and_pointers_apart(monkeypatch):
    program = px.from_source("""define void @f(ptr noalias %p, ptr %q) {
      %slot = alloca ptr
      store ptr %p, ptr %slot
      %r = load ptr, ptr %slot
      %s = getelementptr i8, ptr %r, i64 0
      %n = load i8, ptr %q
      store i8 %n, ptr %s
      store i8 %n, ptr %p
      ret void
    }""")
    trace = px.run(program, "mem2reg")
    store = trace.final.function("f").instructions[-2]
    monkeypatch.delattr(RecordedModule, "_read")
    for _ in range(2):
        assert trace[0].before.alias("f", "%s", "%p") == "MayAlias"
        assert trace[0].after.alias("f", "%s", "%p") == "MustAlias"
        assert trace[0].after.alias("f", "%s", "%q") == "NoAlias"
        assert trace[0].after.alias("f", store, "%s") == "MustAlias"
    with pytest.raises(px.InputError, match=r"%0 is not a pointer.* Its type is label"):
        trace.final.alias("f", "%0", "%p")


def test_printers_can_use_the_numbers_of_the_diff():
    program = px.load(CASES / "blocked.c", args=["-fdiscard-value-names"])
    final = px.run(program, "sroa,instcombine").final
    lines = set(final.text("fill").splitlines())

    def mentioned(**more):
        return set(
            re.findall(r"^  %\d+ = .*", final.analysis("scalar-evolution", "fill", **more), re.M)
        )

    assert set() < mentioned(steady_numbers=True) <= lines
    assert not mentioned() & lines


def test_a_printer_with_nothing_to_say_says_why(blocked):
    final = blocked.final
    assert "MayAlias" in final.analysis("aa-eval", "fill")
    assert "no two pointers" in final.analysis("aa-eval", "one")
    assert "only what a pass before it has asked for" in final.analysis("lazy-value-info", "fill")
    assert "There is no loop" in final.analysis("iv-users", "one")
    with pytest.raises(px.RunError, match=r"needs a vocabulary.*ir2vec-vocab-path"):
        final.analysis("ir2vec", "fill")


def test_remarks_keep_what_llvm_gave():
    trace = px.run(CASES / "clobbered.c")
    remark = trace.remarks.query("name == 'gvn'").iloc[0]
    assert (remark.line, remark.column, remark.identifier) == (3, 12, "LoadClobbered")
    assert remark.file.endswith("clobbered.c")
    assert remark.details == "because it is clobbered by store (line 3, column 10)"
    store = remark.arguments[-1]
    assert (store.key, store.value, store.line, store.column) == ("ClobberedBy", "store", 3, 10)
    for table in (trace.remarks, trace[remark.step].remarks, trace[0].remarks):
        assert (table.hotness.dtype, table.hotness.count()) == ("Int64", 0)


def test_remarks_have_hotness_where_there_is_a_profile():
    assert px.run(case("profiled.ll")).remarks.hotness.max() > 0


def test_the_items_of_a_call_add_up_to_the_inliners_cost(blocked):
    remark = blocked.remarks.query("identifier == 'TooCostly'").iloc[0]
    items = blocked[remark.step].before.inline_cost("listener", "chatty")
    assert f"cost={items.cost.sum()}," in remark.message
    assert (items.text.str.contains("@tell") & (items.cost > 25)).sum() == 20
    with pytest.raises(px.InputError, match="does not call"):
        steps_named(blocked, "inline")[0].before.inline_cost("sum", "chatty")


@pytest.mark.parametrize("has_profile", [True, False])
def test_a_frequency_is_called_a_guess_unless_there_is_a_profile(has_profile):
    ir = (CASES / "profiled.ll").read_text()
    trace = px.run(px.from_source(ir if has_profile else ir.replace(" !prof !0", "")), "verify")
    notes = notes_on(ModuleState.final(trace.recording), "callee", "Hot paths")
    said = [note.words for note in notes.values() if note.words]
    mark = "" if has_profile else " (a guess)"
    assert said == ["1 per call", f"0.001 per call{mark}", f"1 per call{mark}"]
