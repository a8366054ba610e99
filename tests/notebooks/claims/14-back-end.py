def growth(trace, name):
    row = trace.steps.loc[step_of(trace, name).number]
    return row["instructions_after"] - row["instructions_before"]


def opcodes_after(trace, name):
    return set(step_of(trace, name).after.opcodes()["opcode"])


assert all(word in selection.after.text() for word in ("IsSSA", "%1:gr32 = COPY $esi"))
assert "DIV" not in selection.after.text()
built = step_of(phases, "build").after.dag()
opcode_of = {name: text.split()[3].partition("<")[0] for name, text in built.nodes.to_numpy()}
assert opcode_of["t6"] == "udiv"
assert {
    ("udiv", "store", "data"),
    ("store", "CopyToReg", "chain"),
    ("CopyToReg", "X86ISD::RET_GLUE", "glue"),
} <= {(opcode_of[e.source], opcode_of[e.target], e.kind) for e in built.edges.itertuples()}
combined = step_of(phases, "combine").after.text()
assert all(word in combined for word in ("i64 = mul", "<3435973837>", "srl", "<35>"))
assert -(-(2**35) // 10) == 3435973837
assert (combines[0].name, len(combines) > 2) == ("visitUDIV", True)
assert {"uaddo", "uaddo_carry"} <= opcodes_after(wide, "legalize-types")
assert "IMUL64rr" in opcodes_after(phases, "select")
order = scheduler.schedule().set_index("node")
assert order.loc[load, "critical"]
assert order.loc[load, "after"] < order.loc[load, "before"]
assert [text.split()[2] for text in order["text"] if "COPY" not in text] == [
    *("LDRWui", "ADDWrr", "EORWrr", "ANDWrr")
]
assert list(edges[edges["target"] == order.index[-1]].query("kind == 'data'")["latency"]) == [1, 4]
nehalem = px.Target("x86_64-linux-gnu", cpu="nehalem")
count = "define i32 @f(i32 %x) {\n  %n = call i32 @llvm.ctpop.i32(i32 %x)\n  ret i32 %n\n}"
assert "POPCNT32rr" in opcodes_after(phases_of(count, nehalem), "select")
assert "CALL" in allocation.before.pressure_peaks()["text"].iloc[0]
assert set(allocation.after.spills()["variable"]) == {"i", "j"}
assert (growth(x86, "twoaddressinstruction"), growth(x86, "register-coalescer")) == (8, -8)
assert growth(arm, "twoaddressinstruction") == 0
assert (spilled(x86), spilled(arm)) == (2, 0)
reloads = allocation.after.spills().query("kind == 'reload'")["text"]
assert list(reloads.str.contains("XOR32rm|ADD32rm")) == [True, True]
assert {f"%{name}" for name in ("rbx", "rbp", "r12", "r13", "r14", "r15")} <= set(
    x86.assembly.split()
)
assert [
    "PUSH64r" in code.text()
    for code in (step_of(x86, "prologepilog").before, step_of(x86, "prologepilog").after)
] == [False, True]
before_call, after_call = arm.assembly.split("bl\tg")
assert (before_call.count("ldp\tw"), after_call.count("ldp\tx")) == (4, 4)
for name, opcode in (("aarch64-ldst-opt", "LDPWi"), ("prologepilog", "LDPXi")):
    first_with_it = px.bisect(arm, lambda code, opcode=opcode: opcode in code.text())
    assert (first_with_it.name, first_with_it.after.text().count(opcode)) == (name, 4)
