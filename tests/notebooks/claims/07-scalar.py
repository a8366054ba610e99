assert list(found.values()) == [False, True, False]
assert not px.run(program, "sccp")[0].changed
assert sccp.before.text().count(" = phi ") - 2 == sccp.after.text().count(" = phi ")
assert "%x." not in sccp.after.text()
assert list(sccp.diff().cfg().nodes.query("change == 'deleted'")["name"]) == ["if.then"]
assert list(cse.steps.query("name == 'early-cse' and changed")["function"]) == ["full"]
assert cse.final.text("full").count(" = mul ") == 1
assert [each.final.text("pre").count(" = load ") for each in (cse, gvn)] == [2, 1]
assert list(dead.steps["changed"]) == [False, True]
assert "%i" not in dead.final.text()
