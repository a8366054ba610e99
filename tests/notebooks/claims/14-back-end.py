def growth(trace, name):
    row = trace.steps.loc[step_of(trace, name).number]
    return row["instructions_after"] - row["instructions_before"]


assert x86.steps.query("scope == 'machine' and changed")["name"].iloc[0] == "x86-isel"
assert all(word in selected.text() for word in ("IsSSA", "%1:gr32", "$edi = COPY"))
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
    made = px.bisect(arm, lambda code, opcode=opcode: opcode in code.text())
    assert (made.name, made.after.text().count(opcode)) == (name, 4)
