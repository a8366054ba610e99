def parents(tree):
    return dict(zip(tree.edges["target"], tree.edges["source"], strict=True))


assert parents(ir.domtree())["if.end"] == "while.body"
assert ir.cfg().edges.query("back")[["source", "target"]].to_numpy().tolist() == [
    ["if.end", "while.cond"]
]
assert {parents(ir.postdomtree())[block] for block in ("if.then", "if.else", "while.body")} == {
    "if.end"
}
assert len(ir.frontiers().query("block == frontier == 'while.cond'")) == 1
assert parents(ir.domtree())["while.end"] == "while.cond"
assert list(ir.loops()["header"]) == ["while.cond"]
assert list(ir.frontiers().query("block == 'if.then'")["frontier"]) == ["if.end"]
assert list(other.cfg().edges.query("target == 'for.end'")["source"]) == ["for.cond"]
assert list(other.cfg().edges.query("back")["source"]) == ["for.inc"]
TITLES = {"dot-cfg": "CFG", "dot-dom": "Dominator tree", "dot-post-dom": "Post dominator tree"}
for name, title in TITLES.items():
    full, bare = drawn_by(name), drawn_by(f"{name}-only")
    assert full.title == bare.title == f"{title} for 'collatz' function"
    assert "icmp" in full.dot
    assert "icmp" not in bare.dot
assert drawn_by("dot-callgraph").title.startswith("Call graph")
assert drawn_by("dot-ddg").title == "DDG for 'many.for.cond'"
