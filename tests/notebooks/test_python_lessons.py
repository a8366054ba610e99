"""The passes of the notebook on Python passes keep what seeded programs compute."""

import ast
import random
import re
from pathlib import Path

import nbformat
import numpy as np
import pytest
from matrix import in_matrix_except
from real_code import real

import passexplorer as px

NOTEBOOK = Path(__file__).parents[2] / "notebooks/16-python-pass.ipynb"
PASSES = ["shifts", "dead_code", "numbering", "constants", "hoist", "to_ssa", "count_calls"]
# The solutions of the short exercises, which a program need not give anything to do.
SHORT_PASSES = ["forward_stores", "to_ssa", "simplify_phis", "without_zeros"]


def _sources():
    for cell in nbformat.read(NOTEBOOK, 4).cells:
        yield from (
            [cell.source]
            if cell.cell_type == "code"
            else re.findall(r"```python\n(.*?)```", cell.source, re.S)
        )


@pytest.fixture(scope="module")
def lesson():
    """All that the notebook and its solutions define."""
    names = {"__name__": "lesson"}
    for source in _sources():
        tree = ast.parse(source)
        tree.body = [node for node in tree.body if not isinstance(node, ast.Expr | ast.Try)]
        exec(compile(tree, "lesson", "exec"), names)
    return names


def test_each_pass_is_short():
    for name in PASSES:
        [source] = (code for code in _sources() if f"def {name}(" in code)
        assert len(source.splitlines()) <= 60


def _expression(dice, depth, names):
    if not depth:
        return dice.choice(
            [*names, *names, f"{dice.choice([0, 1, 3, 8, 65537, 2**32 - 5])}u", "*p"]
        )
    a, b = (_expression(dice, dice.randrange(depth), names) for _ in "ab")
    forms = [f"({a} {o} {b})" for o in ("+", "-", "*", "&", "|", "^", "<", "==")]
    forms += [f"({a} * 16u)", f"({a} / 4u)", f"({a} / ({b} | 1u))", f"((int){a} > (int){b})"]
    return dice.choice([*forms, f"(({a} + {b}) ^ ({a} + {b}) * 3u)", f"mix({a})"])


def _statements(dice, depth):
    names = ["x", "y", "a", "b", "k"]
    for _ in range(dice.randint(2, 4)):
        value, kind = _expression(dice, 3, names), dice.randrange(6 if depth else 3)
        inner, other = (" ".join(_statements(dice, depth - 1)) if kind > 2 else "" for _ in "ab")
        yield [
            f"{dice.choice('ab')} = {value};",
            f"{dice.choice(['a', 'b'])} += {value};",
            f"{dice.choice(['q[a & 3]', 'q[1]', 'unused'])} = {value};",
            f"if ({dice.choice([value, 'k > 2u'])}) {{ {inner} }} else {{ {other} }}",
            f"for (unsigned i = 0; i < (y & 3); i++) {{ a += x * y + *p; {inner} }}",
            f"switch ({value} & 3) {{ case 0: case 2: {inner} break; case 1: {other} }}",
        ][kind]


def seeded_program(seed, count=8):
    """`all` runs each function on some inputs, with p apart from q and inside it."""
    dice = random.Random(seed)
    functions = "".join(
        f"unsigned f{n}(unsigned x, unsigned y, unsigned *p, "
        f"unsigned *{'restrict' if n % 2 else ''} q) {{"
        f"unsigned a = 1, b = y, k = {dice.randrange(5)}, unused; {' '.join(_statements(dice, 2))}"
        "return a ^ b; }\n"
        for n in range(count)
    )
    calls = "".join(
        f"*out++ = f{n}(x, y, q + {4 if n % 2 else 1}, q); *out++ = q[1];" for n in range(count)
    )
    source = f"""unsigned mix(unsigned v) {{ return v * 31u + 7u; }}\n{functions}
    void all(unsigned *in, unsigned *out) {{ unsigned q[5] = {{1, 2, 3, 4, 5}};
      for (int n = 0; n < 16; n++) {{ unsigned x = in[2 * n], y = in[2 * n + 1]; {calls} }} }}"""
    ir = px.from_source(source, "c", args=["-Xclang", "-disable-lifetime-markers"]).ir
    return px.from_source(ir)


def results(snapshot, seed):
    inputs = np.random.default_rng(seed).integers(0, 2**32, 32, np.uint32)
    snapshot.call("all", inputs, out := np.zeros(16 * 16, np.uint32))
    return out.tolist()


@pytest.mark.parametrize("seed", in_matrix_except(range(30), [0]))
def test_each_pass_keeps_the_behaviour(lesson, seed):
    program = seeded_program(seed)
    expected = results(px.run(program, []).final, seed)
    assert len(set(expected)) > 20
    for name in PASSES:
        before = {"to_ssa": [], "hoist": ["mem2reg", "loop-rotate"]}.get(name, ["mem2reg"])
        trace = px.run(program, [*before, lesson[name]])
        assert trace.steps.query("name == @name").changed.any(), name
        assert results(trace.final, seed) == expected, name
    assert results(px.run(program, [lesson[n] for n in SHORT_PASSES]).final, seed) == expected
    together = [lesson[name] for name in ("to_ssa", *PASSES[:5], "dead_code")]
    assert results(px.run(program, together).final, seed) == expected


def test_they_leave_real_code_valid(lesson):
    names = ("to_ssa", *PASSES[:5], "count_calls")
    for program in (real("containers"), real("rects")):
        steps = px.run(program, [lesson[name] for name in names]).steps
        assert {"to_ssa", "dead_code", "numbering"} <= set(steps.query("changed").name)


def test_what_the_text_says(lesson):
    step = px.run(lesson["program"], [lesson["shifts"]])[0]
    assert step.diff().added == ["  %a = shl i32 %x, 3", "  %c = lshr i32 %a, 2"]
    inside = px.run(lesson["program"], [lesson["dead_code"]])[0].inside()
    assert [rewrite.name for rewrite in inside] == ["erase %unused", "erase %b"]
    assert "alloca" not in px.run(px.example("ssa"), [lesson["to_ssa"]]).final.text()
    hoisted = px.run(px.example("licm"), [lesson["to_ssa"], "loop-rotate", lesson["hoist"]])
    assert "hoisted mul" in set(hoisted.remarks.message)
    assert hoisted.hints == []
    phis = (
        px.run(px.example("ssa"), [lesson["to_ssa"]]).final.instructions().query("opcode == 'phi'")
    )
    assert sorted(phis.block) == ["if.end", "while.cond", "while.cond"]
    assert px.run(lesson["program"], [lesson["wrong_way"]])[0].validate().result == "wrong"
    # fib(10) takes 177 calls.
    assert px.run(lesson["counted"], [lesson["count_calls"]]).final.call("report", 10) == 178
