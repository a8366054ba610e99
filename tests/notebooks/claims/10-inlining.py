costs = decisions(trace)
assert list(costs["caller"]) == ["digits", *["top"] * 5]
constant, general = costs.query("callee == 'digits'").itertuples()
assert constant.cost < 0 < general.cost
assert (general.threshold, constant.threshold) == (225, 225 * 3 // 2)
assert set(costs.query("cost < 0")["callee"]) == {"twice", "digits"}
# mix has ten instructions more than twice.
by_callee = costs.groupby("callee")["cost"].max()
counts = trace.steps.query("name == 'mem2reg'").set_index("function")["instructions_after"]
assert by_callee["mix"] - by_callee["twice"] == 5 * (counts["mix"] - counts["twice"])
start, dip, stair, end = sizes["instructions"].drop_duplicates()
assert dip < start < stair < end > 2 * start
at = sizes.groupby("instructions")["inliner_threshold"].max()
assert [called_by_top(int(at[size])) for size in (dip, stair, end)] == [
    {"mix", "digits"},
    {"digits"},
    set(),
]
assert any(
    "'mix' inlined into 'top' with (cost=20, threshold=337)" in message
    for message in trace.remarks["message"]
)
