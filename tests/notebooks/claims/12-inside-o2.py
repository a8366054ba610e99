assert 200 < len(steps) < 250
assert 0.2 < steps["changed"].mean() < 0.3
assert (by_pass["changes"] == 0).mean() > 0.5
assert set(by_pass["runs"].nlargest(2).index) == {"instcombine", "simplifycfg"}
assert {"instcombine", "simplifycfg"} <= set(by_pass["changes"].nlargest(3).index)
size = many["instructions_after"]
assert size.idxmin() < size.idxmax()
assert size.min() < size.iloc[0] < size.iloc[-1]
assert steps.query("not changed")["seconds"].sum() > 0
assert "analysis" in set(o2.timings["kind"])
assert len(set(oz.steps["name"]) ^ set(steps["name"])) < 5
assert [(step.name, step.changed) for step in comparison.first_divergence] == [
    ("loop-rotate", True),
    ("loop-rotate", False),
]
assert " x i32>" not in oz.final.module
code = levels.set_index("pipeline")["code_bytes"]
assert code["default<Oz>"] < code["default<Os>"] < code["default<O2>"] / 3
small, fast = px.sweep([program], ["default<Oz>", "default<O2>"], code_size=True)["code_bytes"]
assert small < fast / 3
assert px.run(program, "default<Os>").final.text("many") == o2.final.text("many")
marked = [px.run(source, f"default<O{level}>").initial.text("many") for level in "2sz"]
assert [("optsize" in text) + ("minsize" in text) for text in marked] == [0, 1, 2]
assert o2.final.text("four").count(" = load <4 x i32>") == 1
assert " x i32>" in px.run(program, tuning=px.Tuning(loop_vectorization=False)).final.text("four")
assert len(o2.final.loops("many")) == 2
assert not px.bisect(o2, four_has_vectors).before.function("four").loops
