"""Notebook 16 refuses each usual mistake in a pass, and accepts other passes that are right.

Each case is an exercise's solution with one piece of its code replaced.
"""

import ast

import pytest
from kernels import exercises, read

import passexplorer as px
from passexplorer.course import check

TRUTHS = {
    1: "removes_zeros",
    2: "replaces_nearby_loads",
    4: "removes_needless_phis",
    5: "numbers_values",
    6: "propagates",
}
OPERANDS, FLAGS = "instruction.operands,", "instruction.flags,"
ALL_SAME = "all(operand is candidate for operand in phi.operands)"
ARITHMETIC = '{"add": operator.add,'


def unordered_for(*opcodes):
    """Returns code for a key in which the operands of these opcodes have no order."""
    return f"(frozenset if instruction.opcode in {opcodes} else tuple)(instruction.operands),"


@pytest.fixture(scope="module")
def mark():
    """A function that marks an exercise's solution after a replacement in its code."""
    notebook = read("16-python-pass")
    definitions = {"__name__": "lesson"}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            tree = ast.parse(cell.source)
            tree.body = [node for node in tree.body if not isinstance(node, ast.Expr | ast.Try)]
            exec(compile(tree, "lesson", "exec"), definitions)

    def mark_variant(exercise, old, new):
        _, solution = exercises(notebook)[exercise - 1]
        assert old in solution
        names = dict(definitions)
        exec(solution.replace(old, new), names)
        return check(names["answer"], names[TRUTHS[exercise]])

    mark_variant.definitions = definitions
    return mark_variant


@pytest.mark.parametrize(
    ("exercise", "right", "mistake", "objection"),
    [
        (1, ' and instruction.opcode == "add"', "", "in negation is wrong"),
        (1, '("add", "sub")', '("add", "sub", "mul")', "in product is wrong"),
        (1, "right.constant == 0", "not right.constant", "is wrong"),
        (1, "left.constant == 0", "left.constant is not None", "in sums is wrong"),
        (1, "left.constant == 0", "False", "`%b = add i32 0, %x` is still there"),
        (1, "replace_with", "replace_uses_with", "is still there"),
        (2, "promotable_slots(function)", "function.instructions[:2]", "in given_away is wrong"),
        (2, "stored_earlier_in_block(slot, user)", "slot.users[0].operands[0]", "is wrong"),
        (2, "stored_earlier_in_block(slot, user)", "value_before(user, slot, {})", "in two_paths"),
        (2, "slot.users:", "slot.users[:2]:", "is still there"),
        (4, ALL_SAME, "phi.operands[-1] is candidate", "in three_ways is wrong"),
        (4, ALL_SAME, "phi.operands[:2][-1] is candidate", "in three_ways is wrong"),
        (4, "operand is candidate", "operand.name == candidate.name", "in three_ways is wrong"),
        (4, 'phi.opcode == "phi"', "len(phi.operands) > 1", "is wrong"),
        (4, ALL_SAME, f"len(phi.operands) > 1 and {ALL_SAME}", "is still there"),
        (5, OPERANDS, unordered_for("sub"), "in differences is wrong. For "),
        (5, OPERANDS, unordered_for("shl", "lshr"), "in shift_order is wrong"),
        (5, OPERANDS, unordered_for("icmp"), "in comparisons is wrong"),
        (5, OPERANDS, "tuple(value.name for value in instruction.operands),", "in near_misses"),
        (5, FLAGS, "", "in sums is wrong. For "),
        (5, FLAGS, '"nsw" in instruction.flags,', "in unsigned_sums is wrong"),
        (5, FLAGS, "bool(instruction.flags),", "in different_promises is wrong"),
        (5, FLAGS, 'instruction.flags & {"nsw", "nuw"},', "in halves is wrong"),
        (5, "instruction.predicate,", "", "in comparisons is wrong"),
        (5, "instruction.element_type,", "", "in addresses is wrong"),
        (5, "instruction.type,", "", "on widths"),
        (5, "        instruction.opcode,\n", "", "in near_misses is wrong"),
        (5, " or instruction.may_read_memory", "", "in memory is wrong"),
        (5, '"alloca", ', "", "in memory is wrong"),
        (5, '"phi", ', "", "in branches is wrong"),
        (
            5,
            "instruction.has_side_effects or instruction.may_read_memory",
            'instruction.opcode in ("load", "store")',
            "in calls is wrong",
        ),
        (
            5,
            "for block in function.blocks:\n        seen = {}",
            "seen = {}\n    for block in function.blocks:",
            "on branches",
        ),
        (5, "function.blocks:", "function.blocks[:1]:", "the same `icmp` twice"),
        (5, "not in special", 'in ("add", "mul")', "the same `icmp` twice"),
        (5, "instruction.replace_with(seen[key])", 'instruction.name = "renamed"', "twice"),
        (6, 'instruction.predicate.startswith("s")', "True", "_of_negative is wrong"),
        (6, 'instruction.predicate.startswith("s")', "False", "is wrong"),
        (6, '"le": operator.le', '"le": operator.lt', "le_of_equal is wrong"),
        (6, '"lt": operator.lt', '"lt": operator.le', "is wrong"),
        (6, '"ge": operator.ge', '"ge": operator.gt', "is wrong"),
        (6, 'int(instruction.operands[0].type.removeprefix("i"))', "32", "✗"),
        (6, ARITHMETIC, f'{ARITHMETIC} "sdiv": operator.floordiv,', "in quotient is wrong"),
        (6, ARITHMETIC, f'{ARITHMETIC} "srem": operator.mod,', "in remainder is wrong"),
        (6, ARITHMETIC, f'{ARITHMETIC} "udiv": operator.floordiv,', "in unsigned_quotient"),
        (6, ARITHMETIC, f'{ARITHMETIC} "lshr": operator.rshift,', "in unsigned_shift is wrong"),
        (6, "operands[0].constant else if_false", "operands else if_false", "in not_taken"),
        (6, "len(set(numbers)) == 1", "True", "in real_choice is wrong"),
        (6, "len(set(numbers)) == 1", "False", "can only be one constant"),
        (6, "function.erase_unreachable_blocks()", "pass", "can never run"),
        (6, 'instruction.opcode == "br"', "False", "still branches on a constant"),
        (6, '("icmp", *ARITHMETIC)', "ARITHMETIC", "can still be folded"),
    ],
)
def test_a_solution_with_one_mistake(mark, capsys, exercise, right, mistake, objection):
    assert not mark(exercise, right, mistake)
    assert objection in capsys.readouterr().out


@pytest.mark.parametrize(
    ("exercise", "solutions_way", "other_way"),
    [
        (1, "instruction.replace_with(left)", "instruction.replace_with(left); left.name += 'z'"),
        (2, "answer = forward_stores", "answer = to_ssa"),
        (5, OPERANDS, unordered_for("add", "mul", "xor")),
        (5, "key_of(instruction)\n", "instruction.text.partition(' = ')[2]\n"),
        (6, ARITHMETIC, f'{ARITHMETIC} "xor": operator.xor, "sdiv": lambda a, b: int(a / b),'),
    ],
)
def test_another_right_pass_is_proved(mark, capsys, exercise, solutions_way, other_way):
    assert mark(exercise, solutions_way, other_way)
    assert "proved right, for all inputs" in capsys.readouterr().out


@pytest.mark.parametrize("truth", TRUTHS.values())
def test_answers_that_avoid_the_work(mark, capsys, truth):
    @px.module_pass
    def delete_functions(module):
        for function in module.functions:
            function.erase()

    def undecorated(function):
        pass

    for answer in (px.function_pass(undecorated), delete_functions, "gvn", undecorated):
        assert not check(answer, mark.definitions[truth])
    said = capsys.readouterr().out
    assert "Trying it raised" not in said
    assert "function_pass" in said.splitlines()[-1]
