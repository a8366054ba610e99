def texts(ir):
    return [instruction.text for instruction in ir.function("f").instructions]


assert len(texts(step.before)) == 8
assert texts(step.after) == ["%b = shl i32 %x, 2", "%c = add i32 %b, 32", "ret i32 %c"]
assert [rewrite.diff().added[-1].strip() for rewrite in inside] == [
    "%a = add i32 %x, 3",
    "%b = add i32 %x, 8",
    "%c = shl i32 %b, 2",
    "%c = add i32 %b, 32",
    "%e = or i32 %c, 0",
    "%r = add i32 %c, %low",
    "%low = and i32 %b, 3",
    "%low = and i32 0, 3",
    "%r = add i32 %c, 0",
    "ret i32 %c",
]
assert known["known_bits"]["%c"] == "?" * 30 + "00"
assert not step.edits.query("event != 'deleted'")["text"].str.startswith("%a ").any()
swapped = step.edits.query("event == 'replaced' and text.str.contains('mul|shl')")
assert set(swapped["by"]) == {"InstCombinerImpl::run"}
assert {"InstCombinerImpl::FoldShiftByConstant", "InstCombinePass::run"} <= set(stack)
assert short_lived == "%neg = sub i32 0, %x"
assert "sub i32 %y, %x" in other.after.text()
