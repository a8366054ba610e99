from pathlib import Path

o2 = px.run(program)
assert Path("scale.c").read_text().strip() == SCALE
assert "hoisting add" in set(o2.remarks.query("name == 'licm'")["message"])
single = px.run(program, tuning=px.Tuning(loop_interleaving=False))
assert px.compare(o2, single).first_divergence[0].name == "loop-vectorize"
[home] = hoisted.final.cfg().nodes.query("text.str.contains('add nsw i32 %x, %y')")["name"]
assert rotate.diff().cfg().nodes.set_index("name")["change"][home] == "new"
assert "mem2reg" in px.run(program, "loop-vectorize").hints[0]
assert "e-0" not in trace.steps.to_html()
