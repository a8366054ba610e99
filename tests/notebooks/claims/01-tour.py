from pathlib import Path

from passexplorer.course import vector_width

o2 = px.run(program)
assert Path("scale.c").read_text().strip() == SCALE
assert "hoisting add" in set(o2.remarks.query("name == 'licm'")["message"])
single = px.run(program, tuning=px.Tuning(loop_interleaving=False))
assert px.compare(o2, single).first_divergence[0].name == "loop-vectorize"
[home] = scale_trace.final.cfg().nodes.query("text.str.contains('add nsw i32 %x, %y')")["name"]
assert rotate.diff().cfg().nodes.set_index("name")["change"][home] == "new"
assert "mem2reg" in px.run(program, "loop-vectorize").hints[0]
assert "e-0" not in trace.steps.to_html()
assert 80 < len(o2) < 130
assert (licm.name, home) == ("licm", "for.body.lr.ph")
assert set(trace.steps["name"]) > {"mem2reg", "loop-rotate", "licm"}
assert len(rotate.diff().cfg().nodes.query("change == 'deleted'")) == 1
assert vector_width(o2) == 4
for run, vectors in ((o2, 2), (single, 1)):
    assert sum(load.type == "<4 x i32>" for load in instructions_in(run, "load")) == vectors
