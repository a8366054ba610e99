assert (diagnosis.step.name, diagnosis.function, diagnosis.blame) == (
    "early-cse",
    "wraps",
    "program",
)
assert diagnosis.step.number < 15 < 200 < len(diagnosis.trace)
assert history.query("event == 'replaced'")["text"].item() == "i1 false"
assert "add nsw" in diagnosis.step.before.text("wraps")
assert verdict.result == "proved"
assert (diagnosis.flag, wrapping.fails) == ("-fwrapv", False)
assert (dangling.step.name, dangling.function) == ("stack-coloring", "pick")
assert "`buffer` is used after its scope" in dangling.cause
assert len(times) == 3
assert (times["low"] <= times["ratio"]).all()
assert (times["ratio"] <= times["high"]).all()
assert (culprit.name, culprit.function) == ("early-cse", "wraps")
without = px.run(program, skip=[culprit.number])
heir = px.bisect(without, is_wrong)
assert ["icmp" in ir.text("wraps") for ir in (heir.before, heir.after)] == [True, False]
assert "sanitizer" in diagnosis._repr_html_().lower()
assert "nsw" not in px.from_source(program.source, "c", args=["-fwrapv"]).ir
at_o3 = px.run(dot, "default<O3>").final.function().instructions
assert {addition.type for addition in at_o3 if addition.opcode == "fadd"} <= {"float"}
