"""The objects of a Python pass: they read as a Snapshot's do, and they edit."""

import json
import re

import pytest
from matrix import in_matrix
from oracles import case
from real_code import real

import passexplorer as px
from passexplorer.ir import Builder, Constant

IR = """
%pair = type { i32, double }
@g = global i32 5
@both = external global %pair
declare void @sink(i32)
define i32 @other(i32 %y) {
  ret i32 %y
}
define i32 @f(i32 %x, ptr %p) {
entry:
  %a = add nsw i32 %x, 1
  %c = icmp sgt i32 %a, 0
  br i1 %c, label %then, label %join
then:
  %b = mul i32 %a, %a
  br label %join
join:
  %r = phi i32 [ %a, %entry ], [ %b, %then ]
  ret i32 %r
}"""
PROGRAM = px.from_source(IR)


class Named:
    """A function's values as attributes."""

    def __init__(self, function):
        values = (*function.arguments, *function.blocks, *function.instructions)
        vars(self).update(
            {value.name: value for value in values}, f=function, module=function.module
        )


def edited(edit, make=px.function_pass):
    def apply(unit):
        function = unit.get("f") if make is px.module_pass else unit
        if function.name == "f":
            edit(Named(function))

    return px.run(PROGRAM, [make(apply)])


def described(function):
    def names(values):
        return [str(value) for value in values]

    def of_value(v):
        return [str(v), v.name, v.type, repr(v.constant), v.known_bits, v.element_type]

    rows = [function.name, function.return_type, sorted(function.attributes)]
    rows += ([*of_value(a), names(a.users), sorted(a.attributes)] for a in function.arguments)
    rows += (
        [str(o.header), names(o.blocks), o.depth, str(o.preheader), names(o.exits)]
        for o in function.loops
    )
    first = function.instructions[len(function.instructions) // 2]
    for block in function.blocks:
        edges = names(block.predecessors), names(block.successors), names(block.frontier)
        rows.append([block.name, *edges, str(block.immediate_dominator), block.dominates(first)])
        for i in block.instructions:
            effects = i.may_read_memory, i.may_write_memory, i.has_side_effects, i.can_be_speculated
            properties = (
                i.opcode,
                i.predicate,
                sorted(i.flags),
                sorted(i.attributes),
                i.is_terminator,
            )
            operands = [[str(v), v.type, repr(v.constant), type(v).__name__] for v in i.operands]
            links = (
                names(i.users),
                names(b for _, b in i.incoming),
                str(i.callee),
                i.dominates(first),
            )
            rows.append(
                [i.text, *of_value(i), *properties, *effects, operands, *links, repr(i.location)]
            )
    return json.loads(json.dumps(rows))


@pytest.mark.parametrize(
    ("name", "pipeline"),
    [
        ("blocked.c", "default<O2>"),
        in_matrix("containers", "sroa,instcombine"),
        ("sum.rs", "sroa"),
        ("unnamed-blocks.ll", "simplifycfg"),
    ],
)
def test_a_pass_sees_what_a_snapshot_shows(name, pipeline):
    @px.function_pass
    def describe(function):
        print(json.dumps(described(function)))

    program = real(name) if "." not in name else px.from_source(case(name).ir)
    trace = px.run(program, [pipeline, describe])
    steps = [step for step in trace if step.name == "describe"]
    for step in steps[:12]:
        for live, recorded in zip(
            json.loads(step.output), described(trace.final.function(step.function)), strict=True
        ):
            assert live == recorded
    assert steps


def test_a_snapshot_is_only_to_read():
    function = px.run(PROGRAM, []).final.function("f")
    with pytest.raises(px.InputError, match="Snapshot cannot be edited"):
        function.instructions[0].erase()
    with pytest.raises(px.InputError, match="Snapshot cannot be edited"):
        Builder(before=function.instructions[0]).add(function.arguments[0], 1)
    assert px.function_pass(lambda given: len(given.blocks))(function) == 3
    assert function.alias(function.arguments[1], function.module.get("g")) == "MayAlias"
    assert function.module.get("g").element_type == "i32"
    assert [defined.name for defined in function.module.functions] == ["other", "f"]


def _to_a_loop(v):
    after = v.then.split(v.then.terminator, "after")
    builder = Builder(before=v.b)
    count = builder.phi("i32", "count")
    builder.position_before(v.then.terminator)
    more = builder.add(count, 1, "more")
    count.add_incoming(0, v.entry)
    count.add_incoming(more, v.then)
    v.then.terminator.replace_with(
        builder.cbranch(builder.icmp_signed("<", more, 10), v.then, after)
    )
    v.b.set_operand(1, count)
    [loop] = v.f.loops
    assert (loop.header, loop.exits, after.immediate_dominator) == (v.then, (after,), v.then)


def _through_memory(v):
    builder = Builder(before=v.join.terminator)
    slot = builder.alloca("%pair")
    field = builder.gep(slot, [0, 1], inbounds=True)
    builder.store(builder.fmul(builder.sitofp(v.r, "double"), 0.5, flags=["fast"]), field)
    assert v.f.alias(field, v.p) == "NoAlias"
    back = builder.fptosi(builder.extract_value(builder.load(slot), 1), "i32")
    v.join.terminator.set_operand(0, builder.add(back, builder.load(v.module.get("g"))))


def _a_switch(v):
    extra = v.f.add_block("extra")
    Builder(extra).ret(42)
    switch = Builder(before=v.entry.terminator).switch(v.x, v.join)
    switch.add_case(3, extra)
    v.entry.terminator.replace_with(switch)
    v.then.erase()


def _a_call(v):
    largest = v.module.declare("llvm.smax.i32", "i32 (i32, i32)")
    builder = Builder(after=v.r)
    v.r.replace_uses_with(builder.call(largest, [v.r, 100]))
    builder.call(
        v.module.declare("printf", "i32 (ptr, ...)"), [v.module.add_global("s", "é%d\n"), v.x]
    )


def _through_a_vector_and_a_struct(v):
    builder = Builder(v.join)
    builder.position_after(v.r)
    lanes = builder.insert_element(Constant("<2 x i32>", None), builder.not_(v.r), 1)
    pair = builder.insert_value(Constant("%pair", None), builder.extract_element(lanes, 1), 0)
    v.join.terminator.set_operand(0, builder.extract_value(pair, 0))


def _a_bit_for_each_comparison(v):
    builder, bits = Builder(before=v.join.terminator), Constant("i32", 0)
    nan = builder.fdiv(Constant("double", 0.0), 0.0)
    for holds in (
        builder.icmp_unsigned("<", v.x, -1),
        builder.icmp_signed("<", v.x, -1),
        builder.fcmp_unordered("<", nan, 1.0),
        builder.fcmp_ordered("<", nan, 1.0),
    ):
        bits = builder.or_(builder.shl(bits, 1), builder.zext(holds, "i32"))
    v.join.terminator.set_operand(0, bits)


def _known_bits_follow(v):
    assert v.b.known_bits.endswith("???")
    v.b.set_operand(-1, 8)
    assert v.b.known_bits.endswith("000")


@pytest.mark.parametrize(
    ("edit", "result"),
    [
        (lambda v: v.b.replace_with(7), 7),
        (lambda v: v.b.move_before(v.c), 16),
        (lambda v: v.b.set_operand(0, v.b.clone()), 64),
        (lambda v: v.a.replace_uses_with(Builder(after=v.a).neg(v.a)), -4),
        (
            lambda v: (
                v.entry.terminator.set_successor(0, v.join),
                v.r.add_incoming(v.a, v.entry),
                v.f.erase_unreachable_blocks(),
            ),
            4,
        ),
        (
            lambda v: v.b.replace_with(
                Builder(before=v.b).select(v.c, Constant("i32", 2**32 - 1), v.x)
            ),
            -1,
        ),
        (_to_a_loop, 36),
        (_through_memory, 13),
        (_a_switch, 42),
        (_a_call, 100),
        (_through_a_vector_and_a_struct, ~16),
        (_a_bit_for_each_comparison, 0b1010),
        (_known_bits_follow, 32),
    ],
)
def test_an_edit_computes_what_it_should(edit, result):
    trace = edited(edit)
    assert trace.steps.changed.any()
    assert trace.final.call("f", 3, None) == result


def test_flags_attributes_and_names():
    def edit(v):
        v.a.flags, v.b.name = v.a.flags - {"nsw"} | {"nuw"}, "square"
        v.f.attributes |= {"noinline", "memory(read)", '"a"="b c"'}
        v.p.attributes = {"noalias", "align 16"}

    assert px.diff((trace := edited(edit)).initial, trace.final, "f").added[:3] == [
        'define i32 @f(i32 %x, ptr noalias align 16 %p) noinline memory(read) "a"="b c" {',
        "  %a = add nuw i32 %x, 1",
        "  %square = mul i32 %a, %a",
    ]


def test_a_module_pass_may_edit_and_erase_any_function():
    def edit(v):
        v.module.get("other").erase()
        v.module.get("g").erase()
        v.b.replace_with(1)

    final = edited(edit, px.module_pass).final
    assert (final.functions, "@g" in final.module) == (["f"], False)


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda v: v.a.erase(), "ValueError: %a cannot be erased, since it is still used by"),
        (
            lambda v: (v.b.replace_with(1), v.b.opcode),
            "ReferenceError: This mul, %b, has been erased by replace_with",
        ),
        (lambda v: (v.b.replace_with(1), v.a.set_operand(0, v.b)), "ReferenceError"),
        (
            lambda v: v.b.replace_with(v.c),
            "TypeError: The replacement for %b must be i32, but %c is i1",
        ),
        (lambda v: v.b.replace_with(1.5), "TypeError: Expected i32, and 1.5 is not an integer"),
        (lambda v: v.b.replace_with(2**32), "ValueError: 4294967296 does not fit in i32"),
        (lambda v: v.b.replace_with(None), "TypeError: Expected a value, not None"),
        (lambda v: v.b.replace_with(Builder(after=v.b).neg(v.b)), "call replace_uses_with"),
        (lambda v: Builder(before=v.b).add(v.a, v.c), "second operand of add must be i32"),
        (lambda v: Builder(before=v.b).fadd(v.a, v.a), "fadd takes floating-point numbers"),
        (lambda v: Builder(before=v.b).add(1, 2), "px.ir.Constant"),
        (lambda v: Builder(before=v.b).zext(v.a, "i8"), "zext cannot turn i32 into i8"),
        (lambda v: Builder(before=v.b).zext(v.a, "long"), "'long' is not a type"),
        (lambda v: Builder(before=v.b).load(v.p), "Give load typ="),
        (lambda v: Builder(before=v.b).call(v.module.get("sink"), []), "was given 0 arguments"),
        (lambda v: Builder(before=v.r).neg(v.a), "Only a phi can come before a phi"),
        (lambda v: Builder(v.then).neg(v.a), "has its terminator already"),
        (lambda v: v.b.set_operand(2, 1), "IndexError"),
        (lambda v: v.b.set_operand(0, v.module.get("other").arguments[0]), "belongs to @other"),
        (lambda v: v.module.get("other").instructions[0].erase(), "write a px.module_pass"),
        (lambda v: v.then.erase(), "%entry still leads to it"),
        (lambda v: setattr(v.b, "flags", {"exact"}), "It can have nuw, nsw"),
        (lambda v: setattr(v.f, "attributes", {"speedy"}), "cannot read the attributes speedy"),
        (lambda v: (v.f.add_block("open"), v.f.loops), "%open has no terminator yet"),
        (lambda v: (Builder(before=v.b).ret(0), v.f.loops), "%then has code after its ret"),
        (lambda v: v.r.move_after(v.b), "ValueError: A phi must come first in its block"),
        (lambda v: v.b.move_before(v.r), "Only a phi can come before a phi"),
        (lambda v: Builder(before=v.b).select(v.c, v.then, v.join), "select takes no block"),
        (lambda v: (v.a.move_before(v.b), v.b.known_bits), "does not dominate all uses"),
        (
            lambda v: (v.r.remove_incoming(v.then), v.f.alias(v.p, v.p)),
            "have left @f invalid. Its verifier says:\nPHINode should have one entry",
        ),
    ],
)
def test_a_mistake_raises_at_its_line(edit, words):
    with pytest.raises(px.RunError) as caught:
        edited(edit)
    assert words in str(caught.value)
    assert re.search(r"test_editing.py\", line \d+, in <lambda>\n", str(caught.value))
    assert "passexplorer/ir" not in str(caught.value)


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda v: v.a.move_before(v.b), "does not dominate all uses"),
        (lambda v: v.r.remove_incoming(v.then), "one entry for each predecessor"),
        (lambda v: v.then.terminator.erase(), "does not have terminator"),
    ],
)
def test_the_ir_is_verified_after_the_pass(edit, words):
    with pytest.raises(px.RunError, match=f"(?s)apply on f .* left IR that is not valid.*{words}"):
        edited(edit)
