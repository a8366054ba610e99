"""No page of the manual holds an exercise's solution, even with other names or another layout.

A solution that is one number or one word cannot be told from a plain fact, so it counts only where
a page gives it as an `answer`.
"""

import ast
import re

import pytest
from kernels import NOTEBOOKS, ROOT, exercises, read

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
SOLUTIONS = {
    f"{path.stem}, exercise {number}": solution
    for path in NOTEBOOKS
    for number, (_, solution) in enumerate(exercises(read(path.stem)), 1)
}
# With fewer ingredients than this, unrelated code would have them all by chance.
FEWEST_INGREDIENTS = 5
SHARE_THAT_GIVES_IT_AWAY = 0.85


def python_in(page_text):
    """Yields the syntax tree of each block of Python in a page. A cell magic is not Python."""
    for block in re.findall(r"(?ms)^```python\n(.*?)^```", page_text):
        if not block.startswith("%%"):
            yield ast.parse(re.sub(r"(?m)^%load_ext .*", "", block))


def ingredients_of(tree):
    """Returns the attributes, keywords and single words that code uses, which renaming keeps."""
    ingredients = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            ingredients.add(f".{node.attr}")
        elif isinstance(node, ast.keyword):
            ingredients.add(f"{node.arg}=")
        elif isinstance(node, ast.Constant) and re.fullmatch(r"'\w+'", repr(node.value)):
            ingredients.add(repr(node.value))
    return ingredients


def function_shapes_in(tree):
    """Returns the body of each function as text, without its docstring or any variable's name."""
    shapes = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            body = node.body[1:] if ast.get_docstring(node) else node.body
            shapes.add(re.sub(r"id='\w+'", "", "".join(map(ast.dump, body))))
    return shapes


def holds_code(block, solution):
    """Returns whether a block has one of a solution's functions, or nearly all its ingredients."""
    if function_shapes_in(block) & function_shapes_in(solution):
        return True
    needed = ingredients_of(solution)
    shared = needed & ingredients_of(block)
    # All passes use much the same attributes. The opcodes that one names say what it is about.
    lacks_a_word = any(ingredient.startswith("'") for ingredient in needed - shared)
    if lacks_a_word or len(needed) < FEWEST_INGREDIENTS:
        return False
    return len(shared) >= SHARE_THAT_GIVES_IT_AWAY * len(needed)


def without_names_or_spaces(text):
    return re.sub(r"\s", "", re.sub(r"[%@][\w.]+", "%", text))


def holds_solution(page_text, solution_text):
    """Returns whether a page gives a solution away."""
    solution = ast.parse(solution_text)
    blocks = list(python_in(page_text))
    if function_shapes_in(solution):
        return any(holds_code(block, solution) for block in blocks)
    assignment = solution.body[-1]
    if any(ast.dump(node) == ast.dump(assignment) for block in blocks for node in block.body):
        return True
    answer = assignment.value.value if isinstance(assignment.value, ast.Constant) else None
    if not (isinstance(answer, str) and "," in answer):
        return False
    # It is a pipeline of several passes, or some IR.
    return without_names_or_spaces(answer) in without_names_or_spaces(page_text)


@pytest.mark.parametrize("page", PAGES, ids=lambda path: str(path.relative_to(ROOT)))
def test_a_page_holds_no_solution(page):
    text = page.read_text()
    assert [name for name, solution in SOLUTIONS.items() if holds_solution(text, solution)] == []


def test_every_solution_would_be_noticed():
    for name, solution in SOLUTIONS.items():
        renamed = re.sub(r"\binstruction\b", "i", solution)
        assert holds_solution(f"```python\n{renamed}\n```", solution), name


def test_a_solution_that_is_written_another_way_is_noticed():
    page = """```python
def transfer(block, stored):
    return stored | {i.operands[1] for i in block.instructions if i.opcode == "store"}

slots = {i for i in function.instructions if i.opcode == "alloca"}
px.dataflow(function, transfer, set.intersection, initial=slots, boundary=set())
```
Write `%b2 = freeze i1 %y` as in
    %b2 = freeze i1 %y
    %both = and i1 %x, %b2
"""
    noticed = {name[:2] for name, solution in SOLUTIONS.items() if holds_solution(page, solution)}
    assert noticed == {"05", "18"}
