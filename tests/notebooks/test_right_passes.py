"""The exercises in which a student writes a pass refuse the usual mistakes, and say why."""

import ast

import pytest
from kernels import exercises, read

import passexplorer as px
from passexplorer.course import check, require_right


def definitions_of(stem):
    """Returns all that a notebook's cells define, and the code of each exercise's solution."""
    notebook = read(stem)
    names = {"__name__": "lesson"}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            tree = ast.parse(cell.source)
            tree.body = [
                node
                for node in tree.body
                if not isinstance(node, ast.Expr | ast.Try) and "= may_" not in ast.unparse(node)
            ]
            exec(compile(tree, "lesson", "exec"), names)
    return names, [solution for _, solution in exercises(notebook)]


@pytest.fixture(scope="module")
def poison_lesson():
    return definitions_of("18-poison")


@pytest.mark.parametrize(
    ("right", "mistake", "objection"),
    [
        ("power == width - 1", "False", "in by_top_bit is wrong. For %x = 1,"),
        ("power == width - 1", "power == 7", "in wide is wrong. For %x = 1,"),
        ("power == width - 1", "True", "An nsw has gone"),
        ('{"nsw"}', '{"nsw", "nuw"}', "A nuw has gone"),
    ],
)
def test_a_solution_with_one_mistake(poison_lesson, capsys, right, mistake, objection):
    definitions, (_, solution, *_) = poison_lesson
    assert right in solution
    names = dict(definitions)
    exec(solution.replace(right, mistake), names)
    assert not check(names["answer"], names["shifts_rightly"])
    assert objection in capsys.readouterr().out


def test_a_mark_claims_only_what_was_shown(capsys):
    program = px.from_source("define i8 @f(i8 %x) {\n  %r = mul i8 %x, 2\n  ret i8 %r\n}")

    def is_right_within(seconds):
        def truth(pipeline):
            require_right(px.run(program, pipeline), seconds)
            return True

        return truth

    assert check("instcombine", is_right_within(60))
    assert "✓ Right. What it does to this code is proved right" in capsys.readouterr().out
    # No machine is fast enough for this.
    assert check("instcombine", is_right_within(1e-6))
    assert "✓ Accepted, but not proved in f. No input was found" in capsys.readouterr().out
    assert check(1, 1)
    assert capsys.readouterr().out == "✓ Right.\n"
    assert not check("instcombine", require_right)
    assert "takes a Trace, a Step or a Verdict" in capsys.readouterr().out
