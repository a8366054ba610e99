assert list(plain.steps.query("name == 'licm' and changed")["function"]) == ["hoist"]
assert "hoisting mul" in set(plain.remarks["message"])
blocks = rotated.final.cfg("promote").nodes.set_index("name")["text"]
assert "for.body.lr.ph" not in plain.final.text("promote")
assert "load i32, ptr %sum" in blocks["for.body.lr.ph"]
assert "store" in blocks["for.cond.for.end_crit_edge"]
assert "%sum," not in blocks["for.body"]
assert "{0,+,1}" in evolution
assert "{%a,+,4}" in evolution
assert ["sext" in ir.text("many") for ir in (indvars.before, indvars.after)] == [True, False]
assert "%indvars.iv = phi i64" in indvars.after.text("many")
assert [len(unrolled.final.loops(function)) for function in ("four", "many")] == [0, 2]
assert "by a factor of 4" in unrolled.remarks.query("function == 'many'")["message"].item()
assert "<4 x float>" in vectorised.final.text("add")
assert "x float>" not in vectorised.final.text("sum")
assert vectorised.remarks["message"].str.contains("reorder floating-point").any()
assert [loop.preheader.name for loop in rotated.final.function("promote").loops] == [
    "for.body.lr.ph"
]
assert vector_width(vectorised, function="add") == 4
assert (
    vector_width(px.run(px.from_source(floats.source, "c", args=["-ffast-math"])), function="sum")
    > 1
)
