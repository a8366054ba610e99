assert (trace.initial.call("main"), trace.final.call("main")) == (1, 0)
assert (culprit.name, culprit.function) == ("early-cse", "wraps")
assert culprit.number < 10
assert results.query("result == 0").index[0] == culprit.number
assert history.query("event == 'replaced'")["text"].item() == "i1 false"
assert least == ["early-cse"]
assert "add nsw" in culprit.before.text("wraps")
assert px.run(wrapping, "default<O2>").final.call("main") == 1
without = px.run(program, skip=[culprit.number])
heir = px.bisect(without, is_wrong)
assert ["icmp" in ir.text("wraps") for ir in (heir.before, heir.after)] == [True, False]
assert (trace[heir.number].name, trace[heir.number].changed) == (heir.name, True)
