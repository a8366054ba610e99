assert may_replace("%r = mul i8 %x, 2", "%r = add i8 %x, %x").result == "proved"
assert (wrapping.result, wrapping.inputs["%x"]) == ("wrong", 127)
assert [verdict.result for verdict in (promised, dropping, frozen)] == ["proved"] * 3
assert (adding.result, branching.result) == ("wrong", "wrong")
assert branching.inputs["%a"] == "poison"
assert may_hoist("add nsw").result == "proved"
assert may_hoist("udiv").inputs["%y"] == 0

# Poison may take the place only of poison.
for poisoned in (
    "add nsw i8 127, 1",
    "sub nuw i8 0, 1",
    "udiv exact i8 7, 2",
    "lshr exact i8 3, 1",
    "or disjoint i8 3, 1",
    "shl i8 1, 8",
):
    assert may_replace(f"%r = {poisoned}", "%r = add i8 poison, 0").result == "proved", poisoned
# Anything may take the place of undefined behaviour, even if its result is not used.
for undefined in ("%unused = udiv i8 1, 0", "%unused = load i8, ptr null", "store i8 0, ptr null"):
    assert may_replace(f"{undefined}\n%r = add i8 1, 0", "%r = add i8 2, 0").result == "proved"
assert may_replace("%r = add i8 0, 0", "%f = freeze i8 %x\n%r = sub i8 %f, %f").result == "proved"

sides = trace.initial, trace.final
assert [[side.call("by_top_bit", x) for side in sides] for x in (0, 1)] == [[0, 0], [-128, -128]]
assert list(trace.validate()["result"]) == ["proved", "wrong", "proved", "wrong"]
assert trace[1].validate().inputs == {"%x": 1}
assert later.initial.call("is_low", 1)
assert not later.final.call("is_low", 1)
assert list(later.validate()["result"]) == ["wrong", "proved"]
assert may_replace("%r = sub nsw i8 %x, -128", "%r = add nsw i8 %x, -128").result == "wrong"
assert "shl i8 %x, 7" in px.run(products, "instcombine").final.text("by_top_bit")
assert "add nsw" in px.from_source("int f(int x) { return x + 1; }", "c").ir
