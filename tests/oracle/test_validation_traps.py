"""Pairs on which a validator easily errs. It may not know, but it must not say what is false."""

import re

import pytest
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
