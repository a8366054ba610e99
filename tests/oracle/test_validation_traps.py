"""Pairs on which a validator easily errs. It may not know, but it must not say what is false."""

import re
import subprocess

import pytest
from compilers import clang_words
from oracles import CASES

import passexplorer as px

TRAPS = (CASES / "traps.ll").read_text()
TARGETS = re.findall(r"^define .*@(\w+)\.(right|wrong)\(", TRAPS, re.M)


@pytest.mark.parametrize(("name", "truth"), TARGETS)
def test_no_verdict_contradicts_the_truth(name, truth):
    text = TRAPS.replace(f"@{name}.src(", "@src(").replace(f"@{name}.{truth}(", "@tgt(")
    text = re.sub(r"^define [^@]*@\w+\.(?s:.*?)^}", "", text, flags=re.M)
    verdict = px.validate(px.from_source(text), seconds=30)
    allowed = ("proved", "unknown") if truth == "right" else ("wrong", "unknown")
    assert verdict.result in allowed, verdict.reason


@pytest.mark.parametrize(("attribute", "result"), [("", "proved"), ('"no-builtins"', "unknown")])
def test_an_inlined_call_keeps_its_meaning(attribute, result):
    callee = f"""declare i32 @abs(i32)
    define i32 @size(i32 %x) {attribute} {{
      %r = call i32 @abs(i32 %x)
      ret i32 %r
    }}"""
    before, after = (
        px.from_source(f"{callee}\ndefine i32 @f() {{\n {body}\n}}")
        for body in ("%r = call i32 @size(i32 -1)\n ret i32 %r", "ret i32 1")
    )
    assert px.validate(before, after, "f", seconds=30).result == result


_MODULE = """@variable = global i32 1
@table = constant i32 2
declare void @outside()
define i32 @callee() {
  ret i32 3
}
define i32 @f() {
  call void @outside()
  %a = load i32, ptr @variable
  %b = load i32, ptr @table
  %c = call i32 @callee()
  %d = add i32 %a, %b
  %e = add i32 %c, %d
  ret i32 %e
}"""


@pytest.mark.parametrize(
    ("old", "new", "result"),
    [
        ("%c, %d", "%d, %c", "proved"),
        ("ret i32 3", "ret i32 4", "wrong"),
        ("global i32 1", "global i32 0", "unknown"),
        ("constant i32 2", "constant i32 0", "unknown"),
        ("= global", "= unnamed_addr global", "unknown"),
        ("= constant", "= local_unnamed_addr constant", "unknown"),
        ("= global", "= dso_local global", "unknown"),
        ("@outside()\ndefine", "@outside() nounwind\ndefine", "unknown"),
        ("@callee() {", "@callee() unnamed_addr {", "unknown"),
        ("@callee() {", '@callee() section "other" {', "unknown"),
        ("define i32 @callee", "define weak i32 @callee", "unknown"),
        ("define i32 @callee", "define available_externally i32 @callee", "unknown"),
        ("define i32 @callee", "define hidden i32 @callee", "unknown"),
    ],
)
def test_a_change_outside_the_function_counts(old, new, result):
    before, after = px.from_source(_MODULE), px.from_source(_MODULE.replace(old, new))
    assert px.validate(before, after, seconds=30).result == result


@pytest.mark.parametrize(
    ("function", "attribute"),
    [
        ("void f(int *p, int x) { p[0] = x * 2; p[1] = 0; }", "initializes"),
        (
            "void *malloc(unsigned long); void *f(long n) { return malloc(n * 2); }",
            "noalias noundef ptr @f",
        ),
        ("void f(int *restrict p, int *q) { *p = 1; *q = 2; *p += *q; }", "ptr noalias"),
    ],
)
def test_promises_that_are_plainly_kept_are_proved(function, attribute):
    passes = "function(sroa),inferattrs,function-attrs,instcombine<no-verify-fixpoint>"
    trace = px.run(px.from_source(function, language="c"), passes)
    (step,) = (trace[number] for number in trace.steps.query("name == 'instcombine'").index)
    assert attribute in step.before.text()
    assert step.validate(seconds=30).result == "proved"


_FLAG = '!llvm.module.flags = !{!0}\n!0 = !{i32 1, !"wchar_size", i32 4}'
_IN_COMDAT = "$g = comdat any\ndefine linkonce_odr void @g() comdat {\n ret void\n}"
_OF_STRUCT = "%pair = type { i8, i32 }\n@g = global %pair zeroinitializer"
_OFFERED = "define available_externally i32 @g(ptr noundef %p, i32 %0) nounwind {\n ret i32 1\n}"


@pytest.mark.parametrize(
    ("old", "new", "result"),
    [
        (_OFFERED, "declare i32 @g(ptr noundef, i32) nounwind", "proved"),
        (_OFFERED, "declare i32 @g(ptr noundef, i32) nounwind noreturn", "unknown"),
        (_OFFERED, "declare i32 @g(ptr noundef, i32 noundef) nounwind", "unknown"),
        (_OFFERED, "declare extern_weak i32 @g(ptr noundef, i32) nounwind", "unknown"),
        ('target triple = "x86_64-linux-gnu"', 'target triple = "x86_64-freebsd"', "unknown"),
        ('module asm "nop"', 'module asm "nop"', "proved"),
        ('module asm "nop"', 'module asm "ud2"', "unknown"),
        ('module asm "nop"', "", "unknown"),
        (_FLAG, _FLAG, "proved"),
        (_FLAG, f"!other = !{{!1}}\n!1 = !{{}}\n{_FLAG}", "proved"),
        (_FLAG, _FLAG.replace("i32 4", "i32 2"), "unknown"),
        (_FLAG, "", "unknown"),
        (_OF_STRUCT, _OF_STRUCT, "proved"),
        (_OF_STRUCT, _OF_STRUCT.replace("i32", "i64"), "unknown"),
        ("declare void @g() willreturn", "declare void @g() willreturn mustprogress", "proved"),
        ("declare void @g() nounwind", "declare void @g() nounwind mustprogress", "unknown"),
        ("declare void @g() memory(none)", "declare void @g() memory(none) nosync", "proved"),
        ("declare void @g() memory(read)", "declare void @g() memory(read) nosync", "unknown"),
        (_IN_COMDAT, _IN_COMDAT, "proved"),
        (_IN_COMDAT, _IN_COMDAT.replace("any", "nodeduplicate"), "unknown"),
    ],
)
def test_a_change_beside_a_right_one_counts(old, new, result):
    before = px.from_source(f"{old}\n{_MODULE}")
    after = px.from_source(f"{new}\n{_MODULE.replace('%c, %d', '%d, %c')}")
    assert px.validate(before, after, seconds=30).result == result


@pytest.mark.parametrize(
    ("look", "result"), [("ptrtoint ptr %p to i64", "proved"), ("icmp eq ptr %p, %q", "unknown")]
)
def test_a_risk_to_captures_excuses_only_the_same_one(look, result):
    text = """define i8 @f(ptr noundef captures(none) %p, ptr noundef %q) {
      %look = LOOK
      ret i8 RESULT
    }"""
    before = text.replace("LOOK", "ptrtoint ptr %p to i64").replace("RESULT", "poison")
    after = text.replace("LOOK", look).replace("RESULT", "0")
    assert px.validate(px.from_source(before), px.from_source(after), seconds=30).result == result


def _verdict_on_edit(text: str, old: str, new: str) -> px.Verdict:
    """The verdict on the change of one piece of a module's text."""
    return px.validate(px.from_source(text), px.from_source(text.replace(old, new)), seconds=30)


@pytest.mark.parametrize(
    ("body", "liberty"),
    [
        ("*out = *in;", "copies bytes by a load and a store"),
        ("struct P p; p.c = 1; p.i = in->i; *out = p;", "does not write undef"),
    ],
)
def test_the_copy_of_a_padded_struct_is_not_called_wrong(body, liberty):
    text = f"struct P {{ char c; int i; }}; void f(struct P *out, struct P *in) {{ {body} }}"
    trace = px.run(px.from_source(text, language="c"), "sroa,instcombine<no-verify-fixpoint>")
    (number,) = trace.steps.query("name == 'instcombine'").index
    verdict = trace[number].validate(seconds=30)
    assert verdict.result == "unknown"
    assert f"a liberty that LLVM is known to take. It {liberty}" in verdict.reason


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("ret i8 undef", "ret i8 poison"),
        ("store i8 %x, ptr %p", ""),
        ("%x = load i8, ptr %q", "%w = load i16, ptr %q, align 1\n %x = trunc i16 %w to i8"),
    ],
)
def test_poison_that_is_no_liberty_of_llvms_is_wrong(old, new):
    text = """define i8 @f(ptr %p, ptr dereferenceable(2) %q) {
      %x = load i8, ptr %q
      store i8 %x, ptr %p
      ret i8 undef
    }"""
    assert _verdict_on_edit(text, old, new).result == "wrong"


def test_a_loop_that_is_split_off_gains_no_promise_to_end():
    before = """define void @f(i1 noundef %c, i1 noundef %d) {
    entry:
      br label %inner
    inner:
      br i1 %c, label %again, label %latch
    again:
      br label %inner
    latch:
      br i1 %d, label %inner, label %exit
    exit:
      ret void
    }"""
    after = (
        before.replace("entry:", "entry:\n br label %outer\nouter:")
        .replace("label %inner, label %exit", "label %outer, label %exit")
        .replace("again:\n      br label %inner", "again:\n br label %inner, !llvm.loop !0")
    ) + '\n!0 = distinct !{!0, !1}\n!1 = !{!"llvm.loop.mustprogress"}'
    verdict = px.validate(px.from_source(before), px.from_source(after), seconds=30)
    assert verdict.result == "bounded"


def test_a_zero_of_the_wrong_sign_is_found_before_any_nan():
    text = "define half @f(half %x) {\n %sum = fadd half %x, 0.0\n ret half %sum\n}"
    verdict = _verdict_on_edit(text, "ret half %sum", "ret half %x")
    assert (verdict.result, str(verdict.inputs["%x"])) == ("wrong", "-0.0")


def test_a_proof_says_what_a_log_leaves_out(tmp_path):
    (tmp_path / "f.c").write_text("int f(int *p) { return *p; }")
    words = clang_words("-O1", "-S", "-o", "-", "-mllvm", "-print-changed", tmp_path / "f.c")
    (tmp_path / "f.log").write_bytes(subprocess.run(words, capture_output=True, check=True).stderr)
    trace = px.read_log(tmp_path / "f.log")
    verdict = trace[trace.steps.query("changed and name == 'sroa'").index[0]].validate(seconds=30)
    assert verdict.result == "proved"
    assert "without what the log leaves out" in verdict.reason


@pytest.mark.parametrize(("place", "result"), [("inaccessiblemem:", "unknown"), ("", "wrong")])
def test_a_call_with_only_inaccessible_memory_may_be_passed(place, result):
    text = f"""declare void @own() nounwind willreturn memory({place} readwrite)
    declare void @other() nounwind willreturn
    define void @src() {{
      call void @own()
      call void @other()
      ret void
    }}
    define void @tgt() {{
      call void @other()
      call void @own()
      ret void
    }}"""
    assert px.validate(px.from_source(text), seconds=30).result == result
