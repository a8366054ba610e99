import json
import re
from pathlib import Path

from passexplorer.ir.glossary import explanations

function = ir.function()
values = {str(instruction): instruction for instruction in function.instructions}

# The table and the excerpts quote the real IR, and the table leaves out only the attributes.
notebook = json.loads(Path(NOTEBOOK_PATH).read_text())
prose = "\n".join("".join(c["source"]) for c in notebook["cells"] if c["cell_type"] == "markdown")
[table] = re.findall(r"(?s)\| C \| IR \|\n.*?\n(.*?)\n\n", prose)
rows = [row.replace("&emsp;", "").replace("`", "").split("|")[1:3] for row in table.splitlines()]
first_line, *real_lines = [line.strip() for line in ir.text().splitlines() if line]
assert [in_ir.strip() for _, in_ir in rows[1:]] == real_lines
assert (
    re.sub(r"dso_local |(?<=ptr ).*?(?=%)|noundef |(?<=%n\)).*(?= \{)", "", first_line)
    == rows[0][1].strip()
)
assert {"noundef", "nounwind"} <= set(first_line.split())
assert all(in_c.strip() in source for in_c, _ in rows)
for excerpt in re.findall(r"(?s)```llvm\n(.*?)\n```", prose):
    code_lines = {line.split(";")[0].strip() for line in excerpt.splitlines()} - {""}
    assert code_lines
    assert code_lines <= set(real_lines)
from_line_five = {
    name for name, value in values.items() if value.location and value.location.line == 5
}
assert from_line_five == {"%idxprom", "%arrayidx", "%5", "%add"}

# Pointing explains every opcode and flag here, and the other words that the prose names.
for instruction in (*untidy.function().instructions, *function.instructions):
    assert {instruction.opcode, *instruction.flags} <= set(explanations())
assert {"slt", "align", "noundef", "nounwind"} <= set(explanations())

in_ir = px.from_source(
    "void f(int a, unsigned b, signed char c, long long d, float e, double g, char *h) {}", "c"
)
types = [argument.type for argument in px.run(in_ir, []).final.function().arguments]
assert types == ["i32", "i32", "i8", "i64", "float", "double", "ptr"]
assert (values["%cmp"].type, values["%idxprom"].type) == ("i1", "i64")

edges = ir.cfg().edges
assert (len(function.blocks), len(edges)) == (4, 4)
assert edges.query("back")[["source", "target"]].to_numpy().tolist() == [
    ["while.body", "while.cond"]
]
header = values["%cmp"].block
assert [block.name for block in header.successors] == ["while.body", "while.end"]
assert {block.name for block in header.predecessors} == {"entry", "while.body"}
assert [ir.call("sum", numbers, count) for count in (0, 1, 2)] == [0, 10, 30]

sums = px.run(unsigned_program, TIDYING).final.function().instructions
assert {str(add): (add.type, set(add.flags)) for add in sums if add.opcode == "add"} == {
    "%add": ("i32", set()),
    "%add1": ("i32", {"nsw"}),
}

by_the_front_end = untidy.function()
assert "phi" not in [instruction.opcode for instruction in by_the_front_end.instructions]
assert [b.name for b in by_the_front_end.blocks] == [b.name for b in function.blocks]
assert round(len(by_the_front_end.instructions) / len(function.instructions)) == 3
assert "llvm.lifetime.start" in untidy.text()
assert px.run(program, "mem2reg").final.text().splitlines()[1:] == ir.text().splitlines()[1:]
in_c = px.run(px.from_source("int f(int x, int y) { return 3 * x - y; }", "c"), "mem2reg").final
assert [set(instruction.flags) for instruction in in_c.function().instructions[:2]] == [{"nsw"}] * 2
