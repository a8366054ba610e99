table = alias_table(program)
assert list(table["stores"]) == ["MayAlias", "NoAlias", "NoAlias", "NoAlias", "MustAlias"]
assert table["after gvn"]["same_type"].startswith("ret i32 %")
assert list(table["after gvn"][1:]) == ["ret i32 1", "ret i32 1", "ret i32 1", "ret i32 2"]
by_address, by_type = (
    alias_table(program, aa_pipeline=aa)["stores"] for aa in ("basic-aa", "tbaa")
)
assert list(table.index[by_address != table["stores"]]) == ["other_type"]
assert list(table.index[by_type != "MayAlias"]) == ["other_type"]
assert "noalias" in px.run(program, []).final.text("promised")
assert "!tbaa" in program.ir
assert "!tbaa" not in px.from_source(SOURCE, "c", args=["-fno-strict-aliasing"]).ir
loose = alias_table(without_types)
assert list(loose["after gvn"].str.contains("%")) == list(loose["stores"] == "MayAlias")
printed = ir.analysis("memoryssa", "walk", steady_numbers=True)
assert printed.count("MemoryPhi(") == printed.count(")\n; MemoryUse(") == 2
assert "; MemoryUse(1)" in printed
assert list(clobbers["clobber"]) == ["store i32 1, ptr %p, align 4", "MemoryPhi in %if.end3"]
blocks = gvn.after.cfg().nodes.set_index("name")["text"]
assert list(blocks.index[blocks.str.contains(" = load ")]) == ["if.then2"]
assert "ptr %q" in blocks["if.then2"]
assert " = phi " in blocks["if.end3"]
as_float = px.from_source(WALK.replace("int *q", "float *q"), "c")
assert "ret i32 2" in px.run(as_float, "mem2reg,gvn").final.text()
