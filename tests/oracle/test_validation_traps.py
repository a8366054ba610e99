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
