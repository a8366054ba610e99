assert trace[0].name == "shifts"
replaced = [f"%{name} = " not in trace.final.text() for name in "abcd"]
assert replaced == [True, False, False, True]
assert not helps("instcombine")
assert not any(differs(x) for x in (0, 1, 7, 100))
assert trace[0].validate().result == "wrong"
assert " = shl " in px.run(program, "instcombine").final.text()
assert "mul i32 %x, 4" in px.run(program, "reassociate").final.text()
