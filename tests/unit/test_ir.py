"""IR as objects, on examples. oracle/test_parsing.py holds the parser against LLVM's own."""

import pytest
from oracles import case

import passexplorer as px
from passexplorer.ir.tokens import KINDS, TokenKind, tokens_of


def function_in(ir, name=None):
    return px.run(px.from_source(ir), []).final.function(name)


@pytest.fixture(scope="module")
def f():
    return px.run(case("every-part.ll"), []).final.function("f")


def test_values_are_linked_both_ways(f):
    named = {value.name: value for value in (*f.arguments, *f.blocks, *f.instructions)}
    total = named["sum"]
    assert (total.opcode, total.type, total.block) == ("add", "i32", named["entry"])
    assert total.operands == (named["loaded"], named["x"])
    assert total.users == (named["product"], named["merged"])
    assert named["merged"].incoming == ((total, named["left"]), (named["product"], named["right"]))
    assert named["left"].predecessors == (named["entry"], named["right"])
    assert named["entry"].successors == (named["left"], named["right"])
    assert [str(operand) for operand in named["call"].operands][1:] == ["@g"]
    assert (total.text, repr(named["x"])) == ("%sum = add i32 %loaded, %x", "<Argument i32 %x>")


def test_nothing_can_be_edited(f):
    for thing, name in ((f, "blocks"), (f.blocks[0], "instructions")):
        with pytest.raises(AttributeError):
            setattr(thing, name, ())
    with pytest.raises(px.InputError):
        f.instructions[0].name = "other"


@pytest.mark.parametrize(
    ("typed", "number"),
    [
        ("i8 255", -1),
        ("i128 170141183460469231731687303715884105727", 2**127 - 1),
        ("i1 true", True),
        ("float 0.5", 0.5),
        ("float 0x3FB99999A0000000", 0.10000000149011612),
        ("half 0xH3C00", 1.0),
        ("double 0xFFF0000000000000", float("-inf")),
        ("ptr null", None),
        ("i32 poison", None),
        ("<2 x i32> splat (i32 1)", None),
    ],
)
def test_constants(typed, number):
    [store, _] = function_in(
        f"define void @f(ptr %p) {{\n store {typed}, ptr %p\n ret void\n}}"
    ).instructions
    constant = store.operands[0].constant
    assert (constant, type(constant)) == (number, type(number))


def test_names_that_read_as_ir_are_only_names():
    name = "x = call i32 @g(%1), !dbg !0 ; \\22"
    f = function_in(
        f'define i32 @f(i32 %"{name}") {{\n %"1" = add i32 %"{name}", 2\n ret i32 %"1"\n}}'
    )
    assert f.arguments[0].name == name.replace("\\22", '"')
    assert [(instruction.opcode, instruction.location) for instruction in f.instructions] == [
        ("add", None),
        ("ret", None),
    ]
    assert f.instructions[0].operands[0] is f.arguments[0]
    assert f.instructions[0].users == f.instructions[1:]


def test_a_location_has_its_file_column_and_chain_of_inlining(tmp_path):
    (tmp_path / "inner é.h").write_text("static int inner(int x) {\n  return x * x;\n}\n")
    (tmp_path / "f.c").write_text(
        '#include "inner é.h"\n'
        "static int middle(int x) { { return inner(x); } }\n"
        "int outer(int x) {\n    return middle(x);\n}\n"
    )
    product = px.run(tmp_path / "f.c").final.function("outer").instructions[0]
    chain, at = [], product.location
    while at:
        chain.append((at.file.rpartition("/")[2], at.line, at.column, at.function))
        at = at.inlined_at
    assert product.opcode == "mul"
    assert chain == [
        ("inner é.h", 2, 12, "inner"),
        ("f.c", 2, 37, "middle"),
        ("f.c", 4, 12, "outer"),
    ]


def test_the_table_of_instructions():
    final = px.run(px.example("licm"), "mem2reg").final
    table = final.instructions()
    assert list(table["function"].unique()) == final.functions
    of_hoist = final.instructions("hoist")
    assert of_hoist["opcode"].value_counts().to_dict() == dict(final.opcodes("hoist").to_numpy())
    row = of_hoist.query("name == 'mul'").iloc[0]
    assert (row["type"], row["block"], row["users"]) == ("i32", "for.body", 1)
    assert row["text"] == f"%mul = mul nsw i32 {', '.join(row['operands'])}"
    assert px.example("licm").source.splitlines()[row["line"] - 1][row["column"] - 1] == "*"


def test_a_function_keeps_the_numbers_that_it_has_in_diffs():
    after = px.run(case("renumbering.ll"), "dce")[0].after
    lines = [line.strip() for line in after.text().splitlines()]
    assert [instruction.text for instruction in after.function().instructions] == lines[1:-1]
    assert "2" not in [instruction.name for instruction in after.function().instructions]


def test_machine_code():
    trace = px.run(
        px.from_source("int f(int a, int b) { return a * b; }", "c"), codegen=True, target="x86_64"
    )
    f = next(step for step in trace if step.name == "x86-isel").after.function()
    [product] = (instruction for instruction in f.instructions if instruction.opcode == "IMUL32rr")
    assert (product.type, product.location.column) == ("gr32", 32)
    assert [instruction.opcode for instruction in (*product.operands[:2], *product.users)] == [
        "COPY"
    ] * 3


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (
            "  %a = tail call i32 @f(i32 1)",
            "DEFINED_VALUE %a|WORD tail|OPCODE call|TYPE i32|GLOBAL @f",
        ),
        ('  br label %"a ; b"  ; c', 'OPCODE br|TYPE label|BLOCK %"a ; b"|COMMENT ; c'),
        (
            "define void @f(ptr %p) {",
            "OPCODE define|TYPE void|DEFINED_GLOBAL @f|TYPE ptr|DEFINED_VALUE %p",
        ),
        ("for.body:  ; preds = %x", "LABEL for.body:|COMMENT ; preds = |BLOCK %x"),
        (
            "  frame-setup PUSH64r killed $rbp",
            "WORD frame|WORD setup|OPCODE PUSH64r|WORD killed|GLOBAL $rbp",
        ),
    ],
)
def test_tokens(line, expected):
    pieces, at = [], 0
    for length, kind in (divmod(token, KINDS) for token in tokens_of(line)):
        if kind:
            pieces.append(f"{TokenKind(kind).name} {line[at : at + length]}")
        at += length
    assert at == len(line)
    assert pieces[: expected.count("|") + 1] == expected.split("|")
