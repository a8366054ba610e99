assert [is_vectorised(trace) for trace in traces.values()] == [False, False, True, False]
for name, mend in {
    "total": "fastmath=True",
    "divide": 'error_model="numpy"',
    "add, any stride": "[::1]",
}.items():
    assert mend in traces[name].hints[0]
scalar = traces["divide"].final
[body] = scalar.loops()["blocks"]
assert len(scalar.cfg().edges.query("source in @body and target not in @body")) == 2
assert is_vectorised(mended)
assert "fcmp" in scalar.text()
assert "fcmp" not in mended.final.text()
assert all("NRT_" in line for line in set(prune.diff().removed) - set(prune.diff().added))
assert "NRT_" not in mended.final.text()
strided = px.load(numba.njit(add), "(float64[:], float64[:], float64[:])")
assert is_vectorised(px.run(strided, "numba", target=px.Target(cpu="znver4")))
assert by_hand[0].name == "instcombine"
assert " = shl " in by_hand.final.text()
assert "fcmp" in compiled(divide, fastmath=True).final.text()
