def callees_of_main(trace):
    return [call.callee.name for call in instructions_in(trace.final, "call", function="main")]


def internal_symbols(step):
    return {
        line.split("@")[1].split("(")[0].split()[0]
        for line in step.diff().added
        if " internal " in line
    }


assert callees_of_main(alone) == ["scale", "scramble"]
assert [str(load.operands[0]) for load in instructions_in(alone.final, "load")] == ["@factor"]

assert (merge.before.functions, merge.after.functions) == (["main"], ["main", "scale", "scramble"])
assert internal_symbols(internalise) == {"factor", "scale", "scramble"}
assert (
    internalise.before.text("main").splitlines()[1:]
    == internalise.after.text("main").splitlines()[1:]
)
after_the_merge = full.remarks.query("name == 'inline' and step > @merge.number")
assert list(after_the_merge["kind"]) == ["passed", "passed"]
assert "'scramble' inlined into 'main' with (cost=-14" in after_the_merge["message"].iloc[1]
assert (full.final.functions, callees_of_main(full)) == (["main"], [])

assert thin.imports[["callee", "imported", "size", "limit"]].to_numpy().tolist() == [
    ["scale", True, 2, 100],
    ["scramble", False, 30 * 4 + 1, 100],
]
importing = step_named(thin, "lto-import")
assert importing.before.functions == ["main"]
assert importing.after.text("scale").startswith("define available_externally")
assert internal_symbols(step_named(thin, "lto-internalize")) == {"factor"}
shift, call, _ = thin.final.function("main").instructions
assert (shift.opcode, shift.operands[1].constant, call.callee.name) == ("shl", 3, "scramble")
for linked in (full, thin):
    propagation = step_named(linked, "ipsccp")
    sides = propagation.before, propagation.after
    assert [len(instructions_in(side, "load")) for side in sides] == [1, 0]
    assert "i32 noundef 8)" in propagation.after.text("main")

assert raised.imports["imported"].all()
assert raised.remarks["message"].str.contains("'scramble' not inlined .* too costly").any()
assert "spare" in library.final.functions
