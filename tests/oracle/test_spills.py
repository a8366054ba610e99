"""Why values are spilled, and register pressure, held against llc and the live intervals."""

import math
import re

import pytest
from logged import answer
from oracles import CASES, llc, steps_named, tool

import passexplorer as px
from passexplorer.probes.variables.debug_run import is_quick_to_repeat, known_debug_run

X86 = px.Target("x86_64-linux-gnu")
CROWDED = CASES / "crowded.c"
RUST = """
extern "C" { fn report(x: i32) -> i32; }
#[no_mangle]
pub unsafe fn f(p: &[i32; 8]) -> i32 {
    let (a, b, c, d, e, g, h, last) = (p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7]);
    let first = report(a ^ b ^ c ^ d ^ e ^ g ^ h ^ last);
    (((((((first ^ a) + b) ^ c) + d) ^ e) + g) ^ h) + last
}
"""


def on_x86(program, allocator=None):
    return px.run(program, codegen=px.Codegen(register_allocator=allocator), target=X86)


@pytest.fixture(scope="module")
def crowded():
    command = f"{tool('clang-22')} -O2 --target=x86_64-linux-gnu -c {CROWDED}"
    return px.record(command, codegen=True)


def allocation_of(trace, function):
    steps = (step for step in steps_named(trace, "greedy") if step.changed)
    return next(step for step in steps if step.function == function)


def test_the_two_lightest_values_are_spilled_across_a_call():
    trace = on_x86(px.example("regalloc"))
    spills = trace[-1].after.spills()
    assert list(spills.columns[5:9]) == ["variable", "line", "weight", "reason"]
    assert list(zip(spills.kind, spills.variable, spills.line, strict=True)) == [
        ("spill", "i", 3),
        ("spill", "j", 3),
        ("reload", "i", 3),
        ("reload", "j", 3),
    ]
    assert set(spills.reason) == {
        "no register free: of 15 in gr32, 9 clobbered by the call to g, 6 held by other values"
    }
    # LLVM divides the count of uses by the interval's length and 25 instructions more, with 16
    # slots to an instruction. These two intervals are 20 and 21 instructions long.
    assert list(spills.weight[:2]) == pytest.approx([2 / (16 * 45), 2 / (16 * 46)])
    allocated = allocation_of(trace, "f").after.spills()
    assert list(allocated.variable) == list(spills.variable)


def test_values_that_share_a_slot_keep_their_own_names():
    def crowd(prefix):
        loads = "".join(f"int {prefix}{n} = p[{n}]; " for n in range(8))
        return loads + "g(); " + "".join(f"p[0] = {prefix}{n}; " for n in range(8))

    source = f"void g(void);\nvoid f(volatile int *p) {{\n{crowd('a')}\n{crowd('b')}\n}}"
    spills = on_x86(px.from_source(source, "c", args=["-g"]))[-1].after.spills()
    assert spills.slot.nunique() == spills.variable.nunique() / 2 == 3
    assert list(spills.variable.str[0]) == ["a"] * 6 + ["b"] * 6
    assert list(spills.line) == [3] * 6 + [4] * 6


RESULTS = """double h(double);
double f(double x, double y) {
  double r = h(x);
  double q = h(y);
  double s = h(r);
  return r + q * s + x;
}
double other(double z) { return h(1) + z; }
"""


@pytest.mark.parametrize("target", ["x86_64-linux-gnu", "riscv64-linux-gnu"])
def test_values_that_arrive_in_one_register_keep_their_own_names(target):
    program = px.from_source(RESULTS, "c", args=["-g", f"--target={target}"])
    trace = px.run(program, codegen=px.Codegen(register_allocator="fast"))
    spills = trace[-1].after.spills("f").query("kind == 'spill'")
    named = sorted(zip(spills.line, spills.variable, strict=True))
    assert named == [(2, "x"), (2, "y"), (3, "r"), (4, "q")]


def test_a_large_run_is_repeated_for_one_function_and_then_for_all():
    filler = "".join(f"int filler{n}(int x) {{ return x + {n}; }}\n" for n in range(15))
    trace = on_x86(px.from_source(RESULTS + filler, "c"))
    assert not is_quick_to_repeat(trace.recording)
    assert set(trace[-1].after.spills("f").variable) == set("xyrq")
    assert known_debug_run(trace.recording) is None
    assert set(trace[-1].after.spills("other").variable) == {"z"}
    assert known_debug_run(trace.recording) is not None


def test_callee_saved_registers_as_reasons(tmp_path):
    (tmp_path / "f.c").write_text(RESULTS)
    command = f"{tool('clang-22')} -O2 --target=x86_64-windows-msvc -c {tmp_path / 'f.c'}"
    restored = px.record(command, codegen=True)[-1].after.spills("other")
    assert list(restored.slot) == ["%fixed-stack.0"]
    assert restored.reason[0].startswith("$xmm6 is callee-saved")

    source = "void g(void);\nint f(int x) { if (__builtin_expect(x, 0)) g(); return x; }"
    flags = ["-regalloc-csr-first-time-cost=100"]
    trace = px.run(px.from_source(source, "c"), codegen=True, target=X86, flags=flags)
    spills = trace[-1].after.spills()
    assert list(spills.variable) == ["x", "x"]
    assert spills.reason.str.contains("only callee-saved registers were free").all()


def test_an_eviction_names_the_heavier_value_and_a_split_its_kind(crowded):
    spills = crowded[-1].after.spills("crowded")
    assembly, _ = llc(crowded.final.module, "-O2", "-relocation-model=pic")
    assert len(spills) == len(re.findall(r"-byte (?:Folded )?(?:Spill|Reload)", assembly))
    assert spills.reason.str.contains("no register free: of 15 in gr").all()
    assert set(spills.query("variable == 'p'").line) == {4}
    rare = spills[spills.variable == "rare"]
    assert (list(rare.kind), set(rare.line)) == (["spill", "reload"], {6})

    registers = set(allocation_of(crowded, "crowded").before.live_intervals("crowded").register)
    assert set(spills.register) <= registers
    evictions = spills.reason.str.extract(
        r"evicted from \$\w+ by (%\d+).*?, which is heavier \((\S+) against (\S+)\)"
    ).dropna()
    assert len(evictions) > 0
    assert set(evictions[0]) <= registers
    assert (evictions[1].astype(float) >= evictions[2].astype(float)).all()
    assert spills.reason.str.contains("split around a region").any()


def test_each_allocator_gives_its_own_reasons():
    program = px.from_source(px.load(CROWDED, args=["-g"]).ir)
    basic, pbqp = (on_x86(program, name)[-1].after.spills("crowded") for name in ("basic", "pbqp"))
    unoptimised = px.run(program, codegen=px.Codegen(level=0), target=X86)
    fast = unoptimised[-1].after.spills("crowded")
    assert basic.reason.str.match("no register free|evicted from").all()
    assert set(pbqp.reason) == {"PBQP's solution for the whole function puts it on the stack"}
    assert "rare" in {*basic.variable} & {*pbqp.variable}
    assert fast.weight.isna().all()
    assert fast.register.notna().all()
    assert fast.query("variable == 'n'").reason.iloc[0].startswith("live out of its block")

    across_a_call = on_x86(px.example("regalloc"), "fast")[-1].after.spills()
    assert set(across_a_call.variable) == set("abcdehij")
    assert set(across_a_call.reason) == {"live across the call to g, which takes its register"}


def test_rustc_and_a_link_have_reasons_too(tmp_path):
    (tmp_path / "f.rs").write_text(RUST)
    (tmp_path / "other.c").write_text("int g(int);\nint other(void) { return g(1); }\n")
    (tmp_path / "f.c").write_text(px.example("regalloc").source)
    link = "-O2 -flto=thin -fuse-ld=lld -shared -nostdlib -fPIC --target=x86_64-linux-gnu"
    files = f"{tmp_path / 'f.c'} {tmp_path / 'other.c'}"
    linked = px.record(
        f"{tool('clang-22')} {link} {files} -o f.so", file=str(tmp_path / "f.c"), codegen=True
    )
    assert linked[-1].after.spills("f").reason.str.contains("clobbered by the call to g").all()
    assert len(linked[-1].after.spills("f")) == 4

    rust = px.record(f"{tool('rustc')} -O --crate-type=lib {tmp_path / 'f.rs'}", codegen=True)
    peak = steps_named(rust, "machine-scheduler")[0].after.pressure_peaks("f").iloc[0]
    assert peak.pressure >= 9 * peak.register_weight
    assert rust[-1].after.spills("f").reason.str.contains("the call to report").all()


def test_what_is_not_known_is_missing_and_a_note_says_why(crowded, tmp_path):
    crowded.save(tmp_path / "run.pxtrace")
    live = crowded[-1].after.spills("crowded")
    saved = px.read_trace(tmp_path / "run.pxtrace")[-1].after.spills("crowded")
    assert saved.equals(live)

    without_source = on_x86(px.from_source(px.example("regalloc").ir))[-1].after.spills()
    assert list(without_source.line) == [3] * 4
    assert without_source.variable.isna().all()
    assert "The variables are not known." in repr(without_source)

    allocated = steps_named(on_x86(px.example("regalloc")), "virtregrewriter")[-1].after
    given = px.run(allocated, "stack-slot-coloring")
    for snapshot in (given.initial, given[-1].after):
        spills = snapshot.spills("f")
        assert list(spills.kind) == ["spill", "spill", "reload", "reload"]
        assert spills.reason.str.startswith("not known").all()
        assert all(map(math.isnan, spills.weight))


def test_pressure_counts_the_live_intervals():
    command = f"{tool('clang-22')} -O2 --target=aarch64-linux-gnu -c {CROWDED}"
    trace = px.record(command, codegen=True)
    snapshot = steps_named(trace, "machine-scheduler")[0].after
    intervals, pressure = snapshot.live_intervals("crowded"), snapshot.pressure("crowded")
    assert set(pressure.register_weight) == {1}
    # In the loop, away from the call and the ends of blocks, no physical register is live.
    in_loop = pressure[pressure.text.str.contains("MADD|EOR") & pressure.line.isin([9, 12])]
    assert len(in_loop) > 2
    for row in in_loop.itertuples():
        before = (intervals.start < row.position) & (intervals.end >= row.position)
        after = (intervals.start <= row.position) & (intervals.end > row.position)
        assert row.pressure == max(before.sum(), after.sum()), row.text
    (peak,) = snapshot.pressure_peaks("crowded").itertuples()
    assert peak.pressure == pressure.pressure.max() < peak.limit
    assert trace[-1].after.pressure("crowded").empty


def test_the_view_shows_the_code_that_the_allocator_was_given(crowded):
    last = crowded.recording.data.last_version
    given = answer(crowded, "registers", last, "crowded", True)
    peak = allocation_of(crowded, "crowded").before.pressure_peaks("crowded").iloc[0]
    assert max(given["pressure"][0]["amounts"]) == peak.pressure
    rare = next(mark for mark in given["spills"] if mark["name"] == "rare")
    assert rare["kind"] == "spilled"
    assert "from line 6, weight" in rare["details"]
    assert not answer(crowded, "registers", last, "crowded", False)["pressure"]
