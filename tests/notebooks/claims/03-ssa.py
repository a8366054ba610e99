def blocks_with_a_phi(snapshot, slot_name):
    """mem2reg names a slot's phis after it, as in x.0 and x.1."""
    phis = instructions_in(snapshot, "phi")
    return {phi.block.name for phi in phis if phi.name.rpartition(".")[0] == slot_name}


for slot, blocks in {"n.addr": {"if.end", "while.cond"}, "steps": {"while.cond"}}.items():
    assert needs_phi(ir.function(), slot) == blocks_with_a_phi(step.after, slot) == blocks
assert len(instructions_in(step.after, "phi")) == 3
assert not instructions_in(step.after, "alloca", "load", "store")
stores = [store for store in instructions_in(ir, "store") if store.operands[1].name == "n.addr"]
assert {block.name for store in stores for block in store.block.frontier} == {"if.end"}
for slot, blocks in {"x": {"if.end", "for.cond"}, "i": {"for.cond"}, "n.addr": set()}.items():
    assert needs_phi(other.initial.function(), slot) == blocks
    assert blocks_with_a_phi(other.final, slot) == blocks
