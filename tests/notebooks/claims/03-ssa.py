for slot, blocks in {"n.addr": {"if.end", "while.cond"}, "steps": {"while.cond"}}.items():
    assert needs_phi(ir, slot) == blocks_with(step.after, rf"%{slot}\.\d+ = phi") == blocks
assert step.after.text().count(" = phi ") == 3
assert not blocks_with(step.after, "alloca|load|store")
stores = blocks_with(ir, "store .*, ptr %n.addr,")
assert set(ir.frontiers().query("block in @stores")["frontier"]) == {"if.end"}
assert blocks_with(other.final, r"%i\.\d+ = phi") == {"for.cond"}
