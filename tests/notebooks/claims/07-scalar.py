predicted = ["mem2reg,instcombine", "mem2reg,sccp", "sccp,mem2reg"]
assert [returns_one(pipeline) for pipeline in predicted] == [False, True, False]
assert not px.run(program, "sccp")[0].changed
assert sccp.before.text().count(" = phi ") - 2 == sccp.after.text().count(" = phi ")
assert "%x." not in sccp.after.text()
assert list(sccp.diff().cfg().nodes.query("change == 'deleted'")["name"]) == ["if.then"]
assert list(cse.steps.query("name == 'early-cse' and changed")["function"]) == ["full"]
assert cse.final.text("full").count(" = mul ") == 1
assert [run.final.text("pre").count(" = load ") for run in (cse, gvn)] == [2, 1]
assert list(dead.steps["changed"]) == [False, True]
assert "%i" not in dead.final.text()
assert {
    str(value): [str(user) for user in value.users]
    for value in instructions_in(dead.initial, "phi", "add")
} == {"%i": ["%next"], "%next": ["%i"]}
