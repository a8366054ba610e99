assert (found.step.name, found.function, found.blame) == ("early-cse", "wraps", "program")
assert found.step.number < 15 < 200 < len(found.trace)
assert history.query("event == 'replaced'")["text"].item() == "i1 false"
assert "add nsw" in found.step.before.text("wraps")
assert verdict.result == "proved"
assert (found.flag, wrapping.fails) == ("-fwrapv", False)
assert (dangling.step.name, dangling.function) == ("stack-coloring", "pick")
assert "`buffer` is used after its scope" in dangling.cause
assert len(times) == 3
assert (times["low"] <= times["ratio"]).all()
assert (times["ratio"] <= times["high"]).all()
assert (culprit.name, culprit.function) == ("early-cse", "wraps")
without = px.run(program, skip=[culprit.number])
heir = px.bisect(without, is_wrong)
assert ["icmp" in ir.text("wraps") for ir in (heir.before, heir.after)] == [True, False]
